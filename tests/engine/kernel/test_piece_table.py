"""The table of distinct pieces numbers them as a dict would."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tokviz.engine.encoding.compiled_split import packed
from tokviz.engine.kernel import piece_table
from tokviz.engine.kernel.piece_table import PieceTable

pieces = st.lists(st.text("a\0é😎", max_size=12), max_size=30)


def check(*batches):
    table, expected = PieceTable(), {}
    for batch in batches:
        numbers = table.numbers_of(*packed(batch))
        assert numbers.tolist() == [expected.setdefault(each, len(expected)) for each in batch]
    assert table.strings(np.arange(table.count, dtype=np.int32)).texts() == list(expected)


@given(pieces, pieces)
def test_pieces_are_numbered_in_order(first, second):
    check(first, second)


def test_the_table_grows():
    check([str(number**3 % 50_021) * (number % 3) for number in range(60_000)])


def test_long_pieces_with_the_same_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(piece_table, "_find_keys", lambda text, pieces, keys: keys.fill(-1))
    check(["eight by" + end for end in ("a", "b", "a", "", "ab", "b", "")])
