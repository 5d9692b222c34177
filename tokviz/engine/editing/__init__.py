"""Changed copies of a tokenizer."""
