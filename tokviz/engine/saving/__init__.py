"""Saves a tokenizer: where its files go, a model folder's content, its base, and its weights."""
