"""Learning a BPE vocabulary from a corpus."""
