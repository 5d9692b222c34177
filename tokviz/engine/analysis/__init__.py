"""Questions about tokenizers and their results."""
