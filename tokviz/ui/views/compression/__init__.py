"""The Compression tab."""
