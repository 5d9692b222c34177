"""Everything that tokviz computes. Internal: programs use the names in `tokviz`."""
