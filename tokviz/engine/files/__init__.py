"""Turns the bytes of a file into text, and holds the rule for what a save may replace."""
