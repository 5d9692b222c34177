"""A fine-tuning set, checked row by row."""
