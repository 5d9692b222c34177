"""Counts and measures the tokens of a corpus, for `count`, `stats` and the Compression view."""
