"""The trainers that learn by merging pairs: BPE and WordPiece."""
