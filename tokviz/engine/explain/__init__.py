"""Why a text gets its tokens: stages, steps, merge trees and the causes of boundaries."""
