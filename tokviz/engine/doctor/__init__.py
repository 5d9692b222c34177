"""Names the mistakes in a tokenizer's files and in an input. Each rule is a small function."""
