"""The Specials tab."""
