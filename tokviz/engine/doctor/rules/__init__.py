"""The doctor's checks, by subject. Each module lists its own in `CHECKS`."""
