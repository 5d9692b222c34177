"""The window's worker processes, and their messages."""
