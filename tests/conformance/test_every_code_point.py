"""Every code point through every stage that knows about Unicode. Run with `-m sweep`."""

import base64
import json

import pytest
import sentencepiece
import tiktoken

import tokviz
from tests.support import compare
from tests.support.compare import words_with
from tests.support.pipelines import character_map
from tokviz.engine.patterns import splits

pytestmark = pytest.mark.sweep


def batches(around="a{0}b {0}{0}1 A{0}\u0301\n", size=2048):
    codes = [code for code in range(0x110000) if not 0xD800 <= code <= 0xDFFF]
    for start in range(0, len(codes), size):
        yield "".join(around.format(chr(code)) for code in codes[start : start + size])


@pytest.mark.parametrize(
    "kind",
    [
        *("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "Nmt", "StripAccents", "BertNormalizer"),
        "Precompiled",
    ],
)
def test_normalizers(kind, made):
    options = {
        "BertNormalizer": dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase"), True),
        "Precompiled": {"precompiled_charsmap": character_map(made)},
    }
    ours, theirs = words_with(normalizer={"type": kind, **options.get(kind, {})})
    for text in batches():
        assert ours._inner.normalize(text).split("\n") == theirs.normalizer.normalize_str(
            text
        ).split("\n")


@pytest.mark.parametrize(
    "stage",
    [
        *({"type": kind} for kind in ("BertPreTokenizer", "Whitespace", "UnicodeScripts")),
        {"type": "Digits", "individual_digits": True},
        *(
            {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
            for regex in (splits.GPT2, splits.GPT4, splits.O200K, r"\w+|\d", r"[[:punct:]]|\p{S}+")
        ),
    ],
    ids=lambda stage: json.dumps(stage)[:70],
)
def test_pre_tokenizers(stage):
    ours, theirs = words_with(pre_tokenizer=stage)
    for text in batches("a{0}b !{0}1"):
        expected = [piece for piece, _ in theirs.pre_tokenizer.pre_tokenize_str(text)]
        assert ours._inner.split(text).texts == expected


@pytest.mark.parametrize("name", ["cl100k", "o200k"])
def test_tiktoken_patterns(name, tmp_path):
    """With every pair of bytes a token, a cut in another place gives other ids."""
    tokens = [bytes([n]) for n in range(256)]
    tokens += [bytes(pair) for n in range(128, 256) for m in b"a!1B" for pair in ((m, n), (n, m))]
    lines = (b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))
    (tmp_path / "r").write_bytes(b"".join(lines))
    ours, ranks = tokviz.load(tmp_path / "r", pattern=name), {t: n for n, t in enumerate(tokens)}
    theirs = tiktoken.Encoding(
        "r", pat_str=splits.BY_NAME[name], mergeable_ranks=ranks, special_tokens={}
    )
    for text in batches("a{0}B !{0}1"):
        assert compare.ids(ours, text) == theirs.encode_ordinary(text)


@pytest.mark.parametrize("name", ["bpe", "folded"])
def test_sentencepiece_character_maps(name, made):
    path = made / f"{name}.model"
    ours, theirs = tokviz.load(path), sentencepiece.SentencePieceProcessor(str(path))
    for text in batches("a{0} {0}\u0301"):
        assert ours._inner.normalize(text) == theirs.normalize(text)
