"""Plain Qt helpers, which know nothing of tokens."""
