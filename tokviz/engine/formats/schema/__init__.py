"""What readers and writers share: JSON with typed access, and how stages and merges are spelled."""
