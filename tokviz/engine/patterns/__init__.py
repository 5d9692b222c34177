"""Regular expressions as tokenizers use them: dialects, a time-out, known splits, and DFAs."""
