"""The Merges tab."""
