"""How well tokenizers compress a corpus."""
