"""One text on which two tokenizers differ: the stage at fault, and what kind of text it is."""

import unicodedata
from dataclasses import dataclass

from tokviz.engine.common import unicode
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import first_few
from tokviz.engine.equivalence.pair import TokenizerPair
from tokviz.engine.pipeline.added_tokens import Specials, longest_first
from tokviz.engine.tokenizer.labels import label_of_text, labels_of
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer

POST_PROCESSOR = "post-processor"
_BY_CATEGORY = {
    "L": "letters",
    "M": "combining marks",
    "N": "digits",
    "P": "punctuation and symbols",
    "S": "punctuation and symbols",
}


@dataclass(frozen=True)
class Difference:
    example: str
    ids: tuple[list[int] | None, ...]  # of each tokenizer; None where it refuses the text
    stage: str  # the first whose results differ
    kind: str  # of text, such as "whitespace"

    @property
    def code_points(self) -> list[str]:
        return [f"U+{ord(char):04X}" for char in self.example]

    @property
    def obscurity(self) -> tuple[bool, int]:
        """Ranks examples of one kind, so that one which a reader could type comes first."""
        return not self.example.isascii(), len(self.example)

    @property
    def heading(self) -> str:
        example = f"“{label_of_text(self.example[:60])}” ({first_few(self.code_points, 6, ' ')})"
        return f"{self.kind[0].upper()}{self.kind[1:]}, in the {self.stage}: {example}"


def difference_on(pair: TokenizerPair, text: str) -> Difference:
    """Describes a difference by the smallest part of the text that still shows it."""
    example = pair.shrink(pair.trim(text))
    ids = tuple(pair.ids(example))
    stage = _first_stage(pair.first, pair.second, example, pair.options.specials)
    renumbered = stage == "model" and _tokens(pair.first, ids[0]) == _tokens(pair.second, ids[1])
    kind = "the same tokens with other ids" if renumbered else _kind_of(example, pair)
    return Difference(example, ids, stage, kind)


def surrounding_difference(first: Tokenizer, second: Tokenizer) -> Difference | None:
    if first.wrap([-1]) == second.wrap([-1]):
        return None
    ids = tuple(TokenizerPair(first, second).ids("a"))
    return Difference("a", ids, POST_PROCESSOR, "the tokens put around a text")


def difference_in_text(
    first: Tokenizer, second: Tokenizer, text: str, options: EncodeOptions
) -> Difference | None:
    """Describes how the two differ on this text, or else in what they put around it."""
    pair = TokenizerPair(first, second, EncodeOptions(False, options.specials))
    if pair.differ(text):
        return difference_on(pair, text)
    return surrounding_difference(first, second) if options.add_special_tokens else None


def _tokens(tokenizer: Tokenizer, ids: list[int] | None) -> list[bytes]:
    return [labels_of(tokenizer).data_of(token_id) for token_id in ids or ()]


def _kind_of(example: str, pair: TokenizerPair) -> str:
    added = (*pair.first.added_tokens, *pair.second.added_tokens)
    rest = longest_first(t.content for t in added if t.content.strip()).sub("", example)
    if rest != example:
        return "text beside an added token" if rest else "an added token"
    if len(example) == 1 and all(map(pair.differ, "a1.")):
        return "almost any text"
    kinds = {_kind_of_character(char) for char in example}
    if len(kinds) > 1:  # a letter is usually there only to have something beside the rest
        kinds -= {"ASCII letters", "other letters"}
    return " with ".join(sorted(kinds)) or "letters"


def _kind_of_character(char: str) -> str:
    if char in unicode.WHITESPACE or char == "▁":  # which stands for a space
        return "whitespace"
    kind = _BY_CATEGORY.get(unicodedata.category(char)[0], "control and unassigned characters")
    return f"{'ASCII' if char.isascii() else 'other'} letters" if kind == "letters" else kind


def _first_stage(first: Tokenizer, second: Tokenizer, text: str, specials: Specials) -> str:
    """Formats put the same work into different stages, so results are compared as plain bytes."""

    def results(tokenizer: Tokenizer) -> dict[str, object]:
        pieces = tokenizer.split(text, specials)
        normalized = tokenizer.normalize(text).replace("▁", " ").removeprefix(" ")
        cut = list(map(labels_of(tokenizer).bytes_of, pieces.texts))
        found = [(each.token.id, each.text) for each in pieces.found]
        return {"matching of added tokens": found, "normalizer": normalized, "pre-tokenizer": cut}

    try:
        ours, theirs = results(first), results(second)
    except TokvizError:
        return "pre-tokenizer"
    if ours["pre-tokenizer"] == theirs["pre-tokenizer"]:
        del ours["normalizer"]
    return next((stage for stage in ours if ours[stage] != theirs[stage]), "model")
