"""The live cross-check."""

import sys
from dataclasses import replace

import pytest

from tests.support import compare, small
from tokviz.engine.sources.cross_check import Reference
from tokviz.engine.tokenizer.tokenizer import EncodeOptions


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("bytes.json", "tokenizers 0.23.3"),
        ("wordpiece-files", "tokenizers 0.23.3"),
        ("small.tiktoken", "tiktoken 0.14.0"),
        ("unigram.model", "sentencepiece 0.2.3"),
    ],
)
@pytest.mark.parametrize("specials", ["parse", "plain"])
def test_agreement_names_the_version(name, library, specials, made):
    verdict = Reference(compare.load_quietly(made / name)._inner).check(
        small.CORPUS, EncodeOptions(True, specials)
    )
    assert (verdict.same, verdict.message) == (True, f"same ids as {library}")


def test_first_difference_is_pointed_at(made):
    spoiled = replace(compare.load_quietly(made / "wordpiece.json")._inner, pre_tokenizers=())
    verdict = Reference(spoiled).check("the text", EncodeOptions())
    assert (verdict.same, verdict.position) == (False, 1)


def test_missing_library_is_no_error(made, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    verdict = Reference(compare.load_quietly(made / "bytes.json")._inner).check(
        "a", EncodeOptions()
    )
    assert verdict.same is None
    assert "not installed" in verdict.message


def test_with_tokenizers_1(made):
    code = (
        "import tokviz; from tokviz.engine.sources.cross_check import Reference\n"
        "from tokviz.engine.tokenizer.tokenizer import EncodeOptions\n"
        "result = Reference(tokviz.load(given)._inner).check('a <s>', EncodeOptions()).message"
    )
    assert (
        compare.with_tokenizers_1(code, str(made / "bytes.json")) == "same ids as tokenizers 1.0.0"
    )
