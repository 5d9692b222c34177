import pytest
import regex

import tokviz
from tests.support import compare, data, small, texts
from tokviz.engine.editing.changes import changes
from tokviz.engine.editing.splitting import with_stage_pattern
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.pattern import Pattern

TEXT = "We've paid 1234567 for it,  haven't we?"
SINGLE_DIGITS = r" ?\p{L}+|\p{N}"


@pytest.mark.parametrize("kind", small.KINDS)
@pytest.mark.parametrize("split", ["gpt2", "o200k", "none", SINGLE_DIGITS])
def test_tokenizers_gives_the_same_ids_for_the_saved_copy(made, tmp_path, kind, split):
    tok = tokviz.load(made / f"{kind}.json")
    changed = tok.with_split(split)
    changed.save(tmp_path / "split.json")
    theirs = compare.theirs_from(tmp_path / "split.json")
    for text in (TEXT, *texts.AWKWARD):
        assert changed.encode(text).ids.tolist() == theirs.encode(text).ids
    assert changed.with_split(split)._inner.pre_tokenizers == changed._inner.pre_tokenizers


@pytest.mark.parametrize(
    "name", ["hf/gpt2", "hf/falcon", "hf/llama2", "hf/mistral-v3", "sentencepiece/llama2.model"]
)
def test_the_pieces_are_the_matches_and_the_text_comes_back(name):
    data.need(data.ROOT / name, "the vocabulary")
    tok = data.load(name)
    changed = tok.with_split("gpt2")
    pieces = [piece.text.replace("▁", " ") for piece in changed.explain(TEXT).pieces]
    lead = " " if pieces[0].startswith(" ") else ""
    assert pieces == regex.findall(splits.GPT2, lead + TEXT)
    assert changed.decode(changed.encode(TEXT, add_special_tokens=False).ids) == TEXT


def test_a_space_that_goes_first_is_put_there_once(made):
    theirs = compare.theirs_from(made / "bytes.json")
    theirs.pre_tokenizer = pytest.importorskip("tokenizers").pre_tokenizers.ByteLevel(True)
    tok = tokviz.load(theirs)
    by_stage = with_stage_pattern(tok._inner, 0, Pattern(splits.GPT2))
    assert by_stage.encode(TEXT).ids.tolist() == theirs.encode(TEXT).ids
    assert tok.with_split("gpt2").encode(TEXT).ids.tolist() == theirs.encode(TEXT).ids


def test_the_edit_is_named_and_a_bad_pattern_refused():
    tok = tokviz.load()
    assert SINGLE_DIGITS in changes(tok._inner, tok.with_split(SINGLE_DIGITS)._inner)[0]
    for bad in ("gpt9", "(a"):
        with pytest.raises(tokviz.TokvizError, match="choose one of marks, gpt2"):
            tok.with_split(bad)
