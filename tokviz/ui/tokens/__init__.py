"""Whatever paints tokens."""
