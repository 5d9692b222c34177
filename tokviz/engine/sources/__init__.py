"""From a path, a preset or a Hub id to a tokenizer."""
