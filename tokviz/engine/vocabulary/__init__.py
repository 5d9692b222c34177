"""Questions about a vocabulary as a whole: search, and what is built from what."""
