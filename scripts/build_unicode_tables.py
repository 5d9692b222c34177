"""Rebuild resources/unicode.json by asking the installed tokenizers about every code point.

Its parts know four different Unicode versions, and none is Python's or the regex package's.
Run this in the test environment after a change of the pinned version.
"""

import json
import tempfile
import unicodedata
from pathlib import Path

import sentencepiece
import tokenizers
from sentencepiece import sentencepiece_model_pb2
from tokenizers import Regex, normalizers, pre_tokenizers

CATEGORIES = (
    "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co Cn"
)
EVERY = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]


def edges(chars):
    """Gaps between the points at which membership flips: 'abd' gives 97 2 1 1."""
    codes = set(map(ord, chars))
    flips = sorted(codes ^ {code + 1 for code in codes})
    return " ".join(str(b - a) for a, b in zip([0, *flips], flips, strict=False))


def removed_by(normalizer):
    return {char for char in EVERY if not normalizer.normalize_str(char)}


def matched_by(pattern):
    rest = normalizers.Replace(Regex(pattern), "").normalize_str("".join(EVERY))
    return set(EVERY) - set(rest)


def isolated_by(pre_tokenizer):
    return {char for char in EVERY if len(pre_tokenizer.pre_tokenize_str(f"a{char}")) == 2}


def grapheme_joining():
    """A character map replaces a short grapheme whole, so whatever joins an `a` vanishes."""
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.tsv")
        rules.write_text("61\t62\n")
        spec = sentencepiece.SentencePieceNormalizer(rule_tsv=str(rules))
    charsmap = sentencepiece_model_pb2.NormalizerSpec.FromString(
        spec.serialized_normalizer_spec()
    ).precompiled_charsmap
    normalize = normalizers.Precompiled(charsmap).normalize_str
    return {char for char in EVERY if normalize(f"a{char}") == "b"}


def normalization_tables():
    nfd, nfkd = normalizers.NFD().normalize_str, normalizers.NFKD().normalize_str
    composites = [char for char in EVERY if len(nfd(char)) > 1]
    # U+0345 has the highest combining class and U+0334 the lowest, so any mark moves past one.
    marks = {
        char
        for char in EVERY
        if unicodedata.combining(char) and nfd(f"\u0345{char}\u0334")[0] != "\u0345"
    }
    later_parts = {part for char in composites for part in nfd(char)[1:]}
    return {
        "normalization_changes": {c for c in EVERY if nfkd(c) != c} | marks | later_parts,
        "normalization_bases": {nfd(char)[0] for char in composites},
    }


def scripts():
    """Start of each run of code points in one script, and a number for it; 0 joins any."""
    split = pre_tokenizers.UnicodeScripts().pre_tokenize_str
    examples, runs = [], []
    for char in EVERY:
        number = 0
        if split(char):
            same = (n for n, other in enumerate(examples, 1) if len(split(other + char)) == 1)
            number = next(same, len(examples) + 1)
            if number > len(examples):
                examples.append(char)
        if not runs or runs[-1][1] != number:
            runs.append((ord(char), number))
    return runs


def main():
    bert = {"clean_text": False, "handle_chinese_chars": False, "lowercase": False}
    sets = {name: matched_by(rf"\p{{{name}}}") for name in [*CATEGORIES.split(), "Alphabetic"]}
    sets |= normalization_tables()
    sets["punctuation"] = isolated_by(pre_tokenizers.Punctuation())
    sets["numeric"] = isolated_by(pre_tokenizers.Digits())
    sets["accent"] = removed_by(normalizers.StripAccents())
    sets["bert_accent"] = removed_by(normalizers.BertNormalizer(**bert, strip_accents=True))
    sets["bert_control"] = removed_by(normalizers.BertNormalizer(**bert | {"clean_text": True}))
    sets["grapheme_joining"] = grapheme_joining()
    lower = normalizers.Lowercase().normalize_str
    tables = {
        "source": f"tokenizers {tokenizers.__version__}",
        **{name: edges(chars) for name, chars in sets.items()},
        "lowercase": " ".join(char + lower(char) for char in EVERY if lower(char) != char),
        "scripts": " ".join(f"{start}:{number}" for start, number in scripts()),
    }
    target = Path(__file__).parent.parent / "resources" / "unicode.json"
    target.write_text(json.dumps(tables, indent=0) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
