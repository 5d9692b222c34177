"""Checks a fine-tuning set row by row, and sums up its lengths and its findings."""
