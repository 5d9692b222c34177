"""Characters whose bytes lie in several tokens, beside a count of bytes."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from tokviz.engine.tokenizer.labels import label_of_bytes
from tokviz.report.style.split_characters import split_characters


def found_in(*tokens):
    found = split_characters([label_of_bytes(each) for each in tokens])
    return [(each.character, each.first.token, each.last.token) for each in found]


@given(st.text("a \né我ि🤗\u200d\ufffd", max_size=8), st.sets(st.integers(1, 24)))
def test_every_character_with_a_cut_inside_is_found(text, cuts):
    data = text.encode()
    edges = sorted({0, len(data), *(cut for cut in cuts if cut < len(data))})
    owners = [token for token, span in enumerate(pairwise(edges)) for _ in range(*span)]
    starts = [len(text[:at].encode()) for at in range(len(text) + 1)]
    spans = [(text[at], owners[a], owners[b - 1]) for at, (a, b) in enumerate(pairwise(starts))]
    expected = [(char, first, last) for char, first, last in spans if first != last]
    assert found_in(*(data[start:end] for start, end in pairwise(edges))) == expected


def test_bytes_that_make_no_character_give_none():
    assert found_in(b"\xe6", b"a", b"\x88\x91") == []
    assert found_in(b"\xed", b"\xa0", b"\x80") == []  # a surrogate
    assert found_in(b"\x91", b"\xe6", b"\xc3", b"\xa9", b"\xa9") == [("é", 2, 3)]
