"""BPE, WordPiece, Unigram and WordLevel as plain loops, which can record each of their steps."""
