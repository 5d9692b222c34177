"""Finds the distinct contents among the spans of a buffer, with Arrow's hash table."""

from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import BoolArray, IntArray


class DistinctSpans(NamedTuple):
    data: bytes  # each content once, laid end to end in the order of first appearance
    edges: IntArray  # where each of those begins, and where the last ends
    which: IntArray  # for each span, the place of its content among those; any number if unwanted


def distinct_spans(data: bytes, edges: IntArray, wanted: BoolArray) -> DistinctSpans:
    """Span n reaches from `edges[n]` to `edges[n + 1]`."""
    import pyarrow as pa  # a tenth of a second, which short texts are spared

    if not wanted.any():
        return DistinctSpans(b"", np.zeros(1, np.int64), np.zeros(len(wanted), np.int64))
    buffers = map(pa.py_buffer, (np.packbits(wanted, bitorder="little"), edges, data))
    found = pa.Array.from_buffers(pa.large_binary(), len(wanted), list(buffers)).dictionary_encode()
    _, offsets, contents = found.dictionary.buffers()
    new_edges = np.frombuffer(offsets, np.int64, len(found.dictionary) + 1)
    which = np.frombuffer(found.indices.buffers()[1], np.int32, len(wanted))
    return DistinctSpans(contents.to_pybytes()[: new_edges[-1]], new_edges, which.astype(np.int64))
