"""Regular expressions as tokenizers use them: their dialects, a time-out and the known splits."""
