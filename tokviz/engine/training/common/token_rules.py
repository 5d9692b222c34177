"""The rules that SentencePiece's trainer puts on a token, and which of them a vocabulary obeys.

Llama 2 has no pre-tokenizer, so nothing in its file keeps "2024" or "word," from becoming one
token. Those rules were applied while it was trained, and show only in the tokens that it has.
"""

from collections.abc import Callable
from functools import cache

from tokviz.engine.common import unicode
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.tokenizer import Tokenizer

SPACE_MARK = "▁"
LONGEST_TOKEN = 16
_TOLERATED_SHARE = 0.001  # of tokens that break a rule, as some were put in by hand
_DIGITS = frozenset("0123456789０１２３４５６７８９")
_COMBINING_ACUTE = "\u0301"

Rule = Callable[[str], bool]


@cache
def _script(char: str) -> int:
    """Numbers a character's script, with 0 for any. Punctuation and digits count as one script."""
    is_punctuation = unicode.category(char).startswith("P")  # such as ፡, which is Ethiopic
    script = unicode.script_number("." if is_punctuation else char)
    return 0 if char == SPACE_MARK or script == unicode.script_number(_COMBINING_ACUTE) else script


def script_runs(word: str) -> list[str]:
    """Cuts where the script changes: "▁don't!" gives "▁don", "'", "t" and "!"."""
    letters = word.removeprefix(SPACE_MARK)
    if letters.isascii() and letters.isalpha():  # as most words are
        return [word]
    runs, start, current = [], 0, 0
    for place, script in enumerate(map(_script, word)):
        if script and current and script != current:
            runs.append(word[start:place])
            start = place
        current = script or current
    return [*runs, word[start:]]


RULES: dict[str, Rule] = {
    f"at most {LONGEST_TOKEN} characters": lambda token: len(token) <= LONGEST_TOKEN,
    "a space only at the start": lambda token: SPACE_MARK not in token[1:],
    "each digit alone": lambda token: len(token) == 1 or _DIGITS.isdisjoint(token),
    "one script, with punctuation apart": lambda token: len(script_runs(token)) == 1,
}


def rules_of(base: Tokenizer) -> dict[str, Rule]:
    """Gives the rules that a SentencePiece-style vocabulary obeys. Any other kind has none."""
    model = base.model
    if base.is_byte_level or SPACE_MARK not in model.vocab.ids:
        return {}
    not_learned = {*base.added_by_id, *model.unmergeable_ids}
    learned = [
        token
        for token, token_id in model.vocab.ids.items()
        if token_id not in not_learned
        and token.strip(SPACE_MARK)  # runs of spaces are allowed by an option of their own
        and byte_level.fallback_byte(token) is None
    ]
    return {
        name: rule
        for name, rule in RULES.items()
        if sum(not rule(token) for token in learned) <= _TOLERATED_SHARE * len(learned)
    }
