"""Learning a BPE, WordPiece or Unigram vocabulary from a corpus."""
