"""Tests whether two tokenizers give the same ids, on probe texts and on their own entries."""
