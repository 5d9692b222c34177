"""The one way to encode or count much text, with the same results as the plain loop.

- `many_texts.encode_many` gives ids, and on request offsets and the edges of pieces.
- `piece_counts.count_pieces` gives each distinct piece with its count.
- `corpus_scan.scan_corpus` streams a corpus, and adds up whatever its caller makes of each batch.

`tiers.py` chooses between the plain loop and the kernel.
"""
