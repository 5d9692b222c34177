"""Lessons as files: reading and writing them, their captions and exercises, and their web page."""
