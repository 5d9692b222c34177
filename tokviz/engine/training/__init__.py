"""Training a vocabulary: the entry point, the replay of a run, and what the new tokens gain."""
