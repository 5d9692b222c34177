"""Gets a tokenizer from a path, a preset, a Hub id or another library, and checks it there."""
