"""Texts on which tokenizers that are nearly the same tend to part."""

from tokviz.engine.examples import examples
from tokviz.engine.tokenizer import Tokenizer

AWKWARD = (
    *("", " ", "  two  spaces  ", "\ttab\n\n line\r\nend \n ", " hello", "a" * 67, " " * 37 + "x"),
    *(
        "I'm, we'LL; don't! (x != y)/\n",
        "1234567 3.14159 ٣٤٥ x²",
        "camelCase HTTPServer snake_case",
    ),
    *("cafe\u0301 café Å \u212b", "ΟΔΟΣ İstanbul ß", "ﬁ ｆｕｌｌ ① ㎏ ｶﾞ", "nooooo !!!!!!! ......"),
    *(
        "👩\u200d👩\u200d👧 🇫🇷 😎",
        "a\u00a0b\u2028c\u3000d\u0085e\ufefff",
        "\x00\x01\x1c\x7f",
        "▁x Ġy ##z",
    ),
)
_VOCABULARY_SAMPLES = 1500


def ordinary() -> list[str]:
    """Lines of the bundled examples: prose, code, numbers and several scripts."""
    texts = (text for title, text in examples().items() if title != "Lookalikes")
    return [line for text in texts for line in text.split("\n") if line]


def from_vocabulary(tokenizer: Tokenizer) -> list[str]:
    """The text of tokens from all over the vocabulary, which reaches merges that prose does not."""
    ids = sorted(tokenizer.model.vocab.spellings.keys() - tokenizer.added_by_id.keys())
    return [tokenizer.decode([i]) for i in ids[:: len(ids) // _VOCABULARY_SAMPLES + 1]]


def around_added_tokens(tokenizer: Tokenizer) -> list[str]:
    tokens = tokenizer.added_tokens
    return [f"a{t.content}b {t.content} c" for t in tokens[:20] + tokens[20:][-20:]]
