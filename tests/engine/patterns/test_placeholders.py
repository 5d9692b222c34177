"""A character that `regex` classes otherwise than the references costs no slow tables."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, pre_tokenizers

from tests.support.pipelines import one
from tests.support.texts import any_text
from tokviz.engine.patterns import pattern, splits
from tokviz.engine.pipeline.pre_tokenizers import Split

BY_KIND = [*splits.BY_NAME.values(), r"\w+|\s", r"\p{Ll}+|\P{L}"]
BY_MORE = [r"\p{Latin}+", "[ɐ-ʀ]+", r"[\x{250}-\x{280}]+", "[[:lower:]]+"]
texts = st.lists(any_text | one("\U00016ebc", "\u088f", "ʕ", "ɐ", "\u0378", "'s"), max_size=8)


def pieces(source, text):
    theirs = pre_tokenizers.Split(Regex(source), "isolated").pre_tokenize_str(text)
    return Split(pattern.Pattern(source)).apply(text), [piece for piece, _ in theirs]


@given(one(*BY_KIND, *BY_MORE), texts)
def test_pieces_equal_the_references(source, parts):
    ours, theirs = pieces(source, "".join(parts) + "aʕ\U00016ebc")
    assert ours == theirs


@pytest.mark.parametrize("source", BY_KIND)
def test_usual_patterns_need_no_tables(source, monkeypatch):
    compile_pattern, targets = pattern._compile, set()

    def recorded(source, syntax, target):
        targets.add(target)
        return compile_pattern(source, syntax, target)

    monkeypatch.setattr(pattern, "_compile", recorded)
    ours, theirs = pieces(source, "a\U00016ebc's ʕ")
    assert (ours, targets) == (theirs, {"native"})
