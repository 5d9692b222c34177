"""Encodes or counts much text at once, with the same ids as the plain loop."""
