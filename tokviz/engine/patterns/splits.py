"""The split patterns of well-known vocabularies."""

SPACES = r"\s+(?!\S)|\s+"
LINES = rf"\s*[\r\n]+|{SPACES}"
LEAD = r"[^\r\n\p{L}\p{N}]?"
ENDING = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_MARKED_WORD = r"[\p{L}\p{M}]+"
WITHIN_SUPERWORDS = " ,;-"  # of the characters that a safe cut may stand before


def _by_letters(digits: str) -> str:
    return rf"{ENDING}|{LEAD}\p{{L}}+|{digits}|{SYMBOLS}[\r\n]*|{LINES}"


def _with_marks(words: str, digits: str) -> str:
    """Counts combining marks as letters. GPT-4's pattern cuts Hindi at each vowel sign."""
    return rf"{words}|{digits}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{LINES}"


def by_case(ending: str, digits: str) -> str:
    words = f"{LEAD}{_UPPER}*{_LOWER}+{ending}|{LEAD}{_UPPER}+{_LOWER}*{ending}"
    return rf"{words}|{digits}|{SYMBOLS}[\r\n/]*|{LINES}"


GPT2 = rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+| ?\p{{N}}+|{SYMBOLS}|{SPACES}"
GPT4 = _by_letters(r"\p{N}{1,3}")  # also Llama 3's
QWEN = _by_letters(r"\p{N}")
O200K = by_case(f"{ENDING}?", r"\p{N}{1,3}")
TEKKEN = by_case("", r"\p{N}")
MARKS = _with_marks(f"{ENDING}|{LEAD}{_MARKED_WORD}", r"\p{N}{1,3}")
QWEN35 = _with_marks(f"{ENDING}|{LEAD}{_MARKED_WORD}", r"\p{N}")
# Words stay together across a space, a comma or the like, up to a digit or the end of a sentence.
SUPERWORDS = _with_marks(
    rf"{LEAD}{_MARKED_WORD}(?:(?:[,;]? |['\p{{Pf}}-]){_MARKED_WORD})*", r"\p{N}{1,3}"
)
# tiktoken's own form of GPT-4's pattern keeps the whitespace at the end of a text in one piece.
CL100K = GPT4.replace(LINES, rf"\s++(?![\s\S])|{LINES}")

BY_NAME = {
    "marks": MARKS,
    "gpt2": GPT2,
    "gpt4": GPT4,
    "cl100k": CL100K,
    "o200k": O200K,
    "qwen": QWEN,
    "qwen35": QWEN35,
    "tekken": TEKKEN,
    "superwords": SUPERWORDS,
}
# All of them mean the same in every dialect, match every character and run in linear time.
PORTABLE = LINEAR = frozenset(BY_NAME.values())
