"""Text before any tokenizer sees it: Unicode tables, text files and corpora."""
