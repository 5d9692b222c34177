"""One row of a data set, as the Data view and the saved report show it."""

import pytest

import tokviz
from tests.support import compare
from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.audit.rows import check_rows
from tokviz.engine.corpus.records import Record


@pytest.mark.parametrize("max_length", [3, 6, 9, 10, 11])
def test_the_cut_spares_the_closing_tokens_as_tokenizers_does(made, max_length):
    path, text = made / "wordpiece.json", "a b c d e f g h"
    record = Record(0, {"text": text}, None, "row 0")
    (row,) = check_rows(tokviz.load(path)._inner, [record], RowSettings())
    cut = row.measured.cut_at(max_length).lost
    kept = [token for at, token in enumerate(row.measured.ids.tolist()) if at not in cut]
    theirs = compare.theirs_from(path)
    theirs.enable_truncation(max_length)
    assert kept == theirs.encode(text).ids
