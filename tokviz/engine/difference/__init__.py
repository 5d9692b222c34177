"""Probe texts, and shrinking one on which two tokenizers differ."""
