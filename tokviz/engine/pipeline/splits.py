"""The split patterns of well-known vocabularies."""

_SPACES = r"\s+(?!\S)|\s+"
_LINES = rf"\s*[\r\n]+|{_SPACES}"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_ENDING = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"


def _by_letters(digits: str) -> str:
    return rf"{_ENDING}|{_LEAD}\p{{L}}+|{digits}|{_SYMBOLS}[\r\n]*|{_LINES}"


def _by_case(ending: str, digits: str) -> str:
    words = f"{_LEAD}{_UPPER}*{_LOWER}+{ending}|{_LEAD}{_UPPER}+{_LOWER}*{ending}"
    return rf"{words}|{digits}|{_SYMBOLS}[\r\n/]*|{_LINES}"


GPT2 = rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+| ?\p{{N}}+|{_SYMBOLS}|{_SPACES}"
GPT4 = _by_letters(r"\p{N}{1,3}")  # also Llama 3's
QWEN = _by_letters(r"\p{N}")
O200K = _by_case(f"{_ENDING}?", r"\p{N}{1,3}")
TEKKEN = _by_case("", r"\p{N}")
# tiktoken's own form of GPT-4's pattern keeps the whitespace at the end of a text in one piece.
CL100K = GPT4.replace(_LINES, rf"\s++(?![\s\S])|{_LINES}")

BY_NAME = {
    "gpt2": GPT2,
    "gpt4": GPT4,
    "cl100k": CL100K,
    "o200k": O200K,
    "qwen": QWEN,
    "tekken": TEKKEN,
}
# All of them mean the same in every dialect, match every character and run in linear time.
PORTABLE = LINEAR = frozenset(BY_NAME.values())
