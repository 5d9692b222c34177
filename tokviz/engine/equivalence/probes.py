"""Texts on which tokenizers that are nearly the same tend to part."""

from tokviz.engine.corpus.examples import examples
from tokviz.engine.tokenizer.tokenizer import Tokenizer

AWKWARD = (
    "", " ", "  two  spaces  ", "\ttab\n\n line\r\nend \n ", " hello", "a" * 67, " " * 37 + "x",
    "I'm, we'LL; don't! (x != y)/\n", "1234567 3.14159 ٣٤٥ x²",
    "camelCase HTTPServer snake_case", "cafe\u0301 café Å \u212b", "ΟΔΟΣ İstanbul ß",
    "ﬁ ｆｕｌｌ ① ㎏ ｶﾞ", "nooooo !!!!!!! ......", "👩\u200d👩\u200d👧 🇫🇷 😎",
    "a\u00a0b\u2028c\u3000d\u0085e\ufefff", "\x00\x01\x1c\x7f", "▁x Ġy ##z",
)  # fmt: skip
_VOCABULARY_SAMPLES = 1500


def ordinary() -> list[str]:
    """Gives the lines of the bundled examples: prose, code, numbers and several scripts."""
    texts = (text for title, text in examples().items() if title != "Lookalikes")
    return [line for text in texts for line in text.split("\n") if line]


def rare(tokenizer: Tokenizer, samples: int = _VOCABULARY_SAMPLES) -> list[str]:
    """Gives awkward text, text around added tokens, and so many of the vocabulary's entries.

    The entries reach merges that prose does not.
    """
    added = tokenizer.added_tokens
    around = [
        text
        for token in added[:20] + added[20:][-20:]
        for text in (token.content, f"a{token.content}b {token.content} c\n{token.content}\n d")
    ]
    return [*AWKWARD, *around, *entries(tokenizer, tokenizer.vocab_size // samples + 1)]


def entries(tokenizer: Tokenizer, step: int = 1) -> list[str]:
    ids = sorted(tokenizer.model.vocab.spellings.keys() - tokenizer.added_by_id.keys())
    return [tokenizer.decode([token_id]) for token_id in ids[::step]]


def characters() -> list[str]:
    """Gives the Basic Multilingual Plane, for normalizers and patterns to disagree on."""
    codes = [*range(0xD800), *range(0xE000, 0x10000)]
    return [" a".join(map(chr, codes[at : at + 128])) for at in range(0, len(codes), 128)]
