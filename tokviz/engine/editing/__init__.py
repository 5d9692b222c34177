"""Edits that give a changed copy of a tokenizer, and the saving of a tokenizer to disk."""
