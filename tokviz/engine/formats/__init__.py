"""Tokenizer files: reading them, writing them, and the parts of the formats that both need."""
