"""Places where a text can be cut with no change to its tokens.

A safe cut lies after a letter or digit and before punctuation, or before a space. It holds if every
step up to one that is sure to cut there looks no further than those two characters. The part after
a safe cut is encoded behind the one character before it, which takes up any prefix that is added.
"""

import unicodedata
from functools import cache, lru_cache
from typing import Literal

import regex

from tokviz.engine.common import unicode
from tokviz.engine.patterns import splits
from tokviz.engine.pipeline import normalizers
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.added_tokens import AddedTokenMatcher
from tokviz.engine.pipeline.character_map import Precompiled, SentencePieceNormalizer
from tokviz.engine.pipeline.steps import Cut, Rewrite, Step
from tokviz.engine.pipeline.unicode_forms import UnicodeForm
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# Not the apostrophe, which patterns keep in a word, nor <, = and >, which compose.
AFTER = ' \n\r\t,.;:!?"()[]{}-/\\*+%`_，。、'
# Letters that join no neighbour into one grapheme, and so compose with none either.
_BEFORE = r"[[0-9\p{Lu}\p{Ll}\p{Lo}]&&[\p{GCB=Other}\p{GCB=LV}\p{GCB=LVT}]]"
_CANDIDATE = regex.compile(f"(?<={_BEFORE})[{regex.escape(AFTER)}]", regex.V1)
_LINE_ENDS = (r"[\r\n]", "[\r\n]")
_ONLY_WHITESPACE = (r"\s+", r"[ \t]+", " {2,}", " +", r"\s{2,}")


def _may_be_safe(left: str, right: str) -> bool:
    """Tells whether a cut could be safe.

    Python's tables are older than the references', and so agree.
    """
    alphanumeric = left in "0123456789" or unicodedata.category(left) in ("Lu", "Ll", "Lo")
    return (alphanumeric and right in AFTER) or (right == " " and "!" <= left <= "~")


def _effect(step: Cut, left: str, right: str) -> Literal["cuts", "passes"] | None:
    """Says whether the step cuts here. Gives None if that may depend on text further off."""
    match step:
        case pre.WhitespaceSplit():
            return "cuts" if right in unicode.WHITESPACE or left == " " else "passes"
        case pre.MarkedWords():
            return "cuts" if right == "▁" != left else None
        case pre.Split(pattern, behavior, False) if (
            pattern.source in _LINE_ENDS and pattern.syntax != "literal"
        ):
            delimiters = (False, right in "\r\n")
        case pre.Split(pattern) if pattern.syntax != "literal":
            known = pattern.source in splits.LINEAR or (
                pattern.source == pre.WORDS_OR_SYMBOLS and right != "_"
            )
            sure = known and step.keeps_matches and _may_be_safe(left, right)
            may_join = pattern.source == splits.SUPERWORDS and right in splits.WITHIN_SUPERWORDS
            return "cuts" if sure and not may_join else None
        case pre.Split(pattern, behavior, False) if len(pattern.source) == 1:
            delimiters = (left == pattern.source, right == pattern.source)
        case pre.CutAtClass(table, behavior):
            delimiters = (unicode.contains(table, left), unicode.contains(table, right))
        case _:
            return None
    if delimiters[0]:
        return "cuts" if behavior == "Isolated" else None
    return "cuts" if delimiters[1] and behavior != "MergedWithPrevious" else "passes"


def _rewritten(step: Step, left: str, right: str) -> list[tuple[str, str]] | None:
    """Gives the characters that may stand on the two sides afterwards, or None if unknown."""
    match step:
        case normalizers.Prepend():
            return [(left, right)]
        case normalizers.Strip():
            return None if left in unicode.WHITESPACE else [(left, right)]
        case SentencePieceNormalizer():
            simple = not (step.precompiled_charsmap or step.treat_whitespace_as_suffix)
            simple = simple and not any(" " in piece for piece in step.protected)
            return [(left, right.replace(" ", step.space))] if simple else None
        case normalizers.Replace(pattern, content) if content and left not in unicode.WHITESPACE:
            if pattern.syntax != "literal":
                targets = unicode.WHITESPACE if pattern.source in _ONLY_WHITESPACE else ""
            else:
                targets = pattern.source
            if not targets or left in targets:
                return None
            if right not in targets:
                return [(left, right)]
            return [(left, content[0]), *([(left, right)] if len(targets) > 1 else [])]
        case UnicodeForm() | Precompiled() if step.rewrite(left) != left:
            return None
        case Rewrite() if step.context_free or isinstance(step, UnicodeForm | Precompiled):
            before, after = step.rewrite(left), step.rewrite(right)
            return [(before[-1], after[0])] if before and after else None
    return None


class SafeCuts:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._steps: list[Step | str] = []
        for stage in tokenizer.stages_before_model:
            if isinstance(
                stage, AddedTokenMatcher
            ):  # it stands here as its spellings, each ended by NUL
                self._steps.append("\0".join([*stage.by_spelling, ""]))
            else:
                self._steps += stage.steps
        self.holds = cache(self._holds)
        self.exist = any(self.holds(left, right) for left in "aeg" for right in " ,\n")

    def next(self, text: str, start: int, stop: int) -> int | None:
        """Gives the first safe cut from `start` on, and before `stop`."""
        for match in _CANDIDATE.finditer(text, start, stop) if self.exist else ():
            if self.holds(text[match.start() - 1], match[0]):
                return match.start()
        return None

    def _holds(self, left: str, right: str, first: int = 0) -> bool:
        if first == 0 and not (
            _may_be_safe(left, right) or (_may_be_safe(left, " ") and right == "\n")
        ):
            return False
        for place, step in enumerate(self._steps[first:], first):
            if isinstance(step, str):
                if left + right in step or f"{left}\0" in step:
                    return False
            elif isinstance(step, Cut):
                if (effect := _effect(step, left, right)) != "passes":
                    return effect == "cuts"
            else:
                pairs = _rewritten(step, left, right)
                return pairs is not None and all(self._holds(*p, place + 1) for p in pairs)
        return False


safe_cuts_of = lru_cache(maxsize=4)(SafeCuts)
