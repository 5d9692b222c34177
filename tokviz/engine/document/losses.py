"""What a text loses on its way to ids and back."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from os.path import commonprefix

from rapidfuzz.distance import Levenshtein

from tokviz.engine.common import unicode
from tokviz.engine.document.document import Document, DocumentToken
from tokviz.engine.pipeline import byte_level, normalizers
from tokviz.engine.pipeline.unicode_forms import UnicodeForm
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_COMPARED_LENGTH = 3000  # aligning two texts takes quadratic time
_BYTES_OF_UTF8 = byte_level.spell(bytes([*range(0xC0), *range(0xC2, 0xF5)]))


@dataclass(frozen=True)
class DecodingDifference:
    start: int
    original: str
    decoded: str


def decodes_exactly(document: Document) -> bool:
    return all(block.decoded is None for block in document.blocks)


def differences(document: Document, limit: int = 200) -> list[DecodingDifference]:
    """Gives the first places where the decoded text departs from the text."""

    found: list[DecodingDifference] = []
    for block, start in document.placed_blocks():
        if block.decoded is not None and len(found) < limit:
            text, decoded = document.text[start : start + block.length], block.decoded
            same = len(commonprefix([text, decoded]))  # noqa: RUF071 - these are not paths
            cut_short = max(len(text), len(decoded)) > same + _COMPARED_LENGTH
            text, decoded = (each[same : same + _COMPARED_LENGTH] for each in (text, decoded))
            unlike = _unlike_spans(text, decoded)
            found += [
                DecodingDifference(start + same + old.start, text[old], decoded[new])
                for old, new in unlike[: max(len(unlike) - cut_short, 1)]
            ]
    return found[:limit]


def _unlike_spans(first: str, second: str) -> list[tuple[slice, slice]]:
    runs = groupby(Levenshtein.opcodes(first, second), lambda edit: edit.tag == "equal")
    return [
        (slice(run[0].src_start, run[-1].src_end), slice(run[0].dest_start, run[-1].dest_end))
        for run in (list(edits) for equal, edits in runs if not equal)
    ]


@lru_cache(maxsize=8)
def keeps_every_character(tokenizer: Tokenizer) -> bool:
    """Settles the question for most vocabularies, as trying each character of a corpus is slow."""
    harmless = normalizers.ByteLevel | normalizers.Prepend | UnicodeForm
    if not all(step.keeps_characters or isinstance(step, harmless) for step in tokenizer.steps):
        return False
    model = tokenizer.model
    if not (model.can_drop_text and tokenizer.is_byte_level):
        return not model.can_drop_text
    has_marks = model.continuing_subword_prefix or model.end_of_word_suffix
    ends_with_bytes = isinstance(tokenizer.steps[-1], normalizers.ByteLevel)
    return ends_with_bytes and not has_marks and not model.drops_part_of(_BYTES_OF_UTF8)


@lru_cache(maxsize=20_000)
def drops(tokenizer: Tokenizer, char: str) -> bool:
    """Tells whether a character is lost. It is tried after a letter, which may take it in."""
    if keeps_every_character(tokenizer):
        return False
    if tokenizer.split(f"a{char}").texts == tokenizer.split("a").texts:
        return True
    return any(map(tokenizer.model.drops_part_of, tokenizer.split(char).for_model))


def dropped_characters(document: Document, start: int, end: int) -> list[int]:
    """Gives the positions of characters, other than whitespace, that no token stands for."""
    if decodes_exactly(document):
        return []
    tokenizer, positions = document.tokenizer, set(range(start, min(end, len(document.text))))
    tokens = document.covering(start, end)
    # A BPE model that drops characters lets the offsets slip, so they prove nothing there.
    if not tokenizer.model.can_drop_text:
        for token in document.tokens(tokens.start, tokens.stop):
            # A token's span also takes in what was dropped from its middle, which is no letter.
            inside = range(token.start, token.end)
            positions.difference_update(at for at in inside if document.text[at].isalnum())
    return [
        at
        for at in sorted(positions)
        if document.text[at] not in unicode.WHITESPACE and drops(tokenizer, document.text[at])
    ]


def collides(document: Document, token: DocumentToken) -> bool:
    """Tells whether a byte was given an id that the vocabulary also uses for a merge."""
    if not document.tokenizer.model.has_id_collisions or token.start == token.end:
        return False
    data = labels_of(document.tokenizer)[token.id].data
    return data not in document.text[token.start : token.end].encode()


def lost_spans(document: Document, start: int, end: int) -> list[tuple[int, int]]:
    """Gives the spans that are dropped, unknown, or given a colliding id."""
    labels, tokens = labels_of(document.tokenizer), document.covering(start, end)
    return [(at, at + 1) for at in dropped_characters(document, start, end)] + [
        (token.start, token.end)
        for token in document.tokens(tokens.start, tokens.stop)
        if labels[token.id].kind == "unknown" or collides(document, token)
    ]
