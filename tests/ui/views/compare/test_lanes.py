"""Where Compare starts a new row."""

import pytest

from tests.support.compare import both, bpe
from tokviz.engine.compare.alignment import align
from tokviz.ui.views.compare.lanes import SegmentCells

LETTERS = ["a", "b", "."]


@pytest.mark.parametrize(
    "other", [bpe([*LETTERS, "\n"]), bpe(LETTERS) | {"pre_tokenizer": {"type": "Whitespace"}}]
)
def test_a_full_stop_and_the_next_word_stay_on_their_lines(other):
    joins = bpe([*LETTERS, "\n", ".\n"], [[".", "\n"]])
    pair = [both(each)[0]._inner for each in (joins, other)]
    found = align(pair, "a.\nba", "parse")
    cells = SegmentCells(found, pair, [0, 1]).make(0, len(found))
    (row_start,) = (found.edges[cell.start] for cell in cells if cell.starts_line)
    assert row_start == len("a.\n")
