"""What a list of ids says, and whether its text would be encoded the same way."""

from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Indel

from tokviz.engine.corpus.id_lists import IGNORED_LABEL
from tokviz.engine.explain.streaming import decode_stream
from tokviz.engine.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class IdReport:
    text: str
    invalid: list[int]  # positions of ids that the vocabulary lacks
    ignored: list[int]  # positions of the label that training leaves out of the loss
    again: list[int]  # the ids of the text
    differing: set[int]  # positions among the given ids
    differing_again: set[int]  # positions in `again`


def review_ids(tokenizer: Tokenizer, ids: list[int]) -> IdReport:
    """Decodes the ids, encodes that text again, and finds where the two lists differ."""
    places = [at for at, token_id in enumerate(ids) if tokenizer.has_id(token_id)]
    valid = [ids[at] for at in places]
    ignored = [at for at, token_id in enumerate(ids) if token_id == IGNORED_LABEL]
    invalid = sorted(set(range(len(ids))).difference(places, ignored))
    text = tokenizer.decode(valid)
    again = _encoded_again(tokenizer, valid)
    differing, differing_again = set(places), set(range(len(again)))
    for block in Indel.opcodes(valid, again).as_matching_blocks():
        a, b, size = block.a, block.b, block.size
        differing.difference_update(places[a : a + size])
        differing_again.difference_update(range(b, b + size))
    return IdReport(text, invalid, ignored, again, differing, differing_again)


def _encoded_again(tokenizer: Tokenizer, ids: list[int]) -> list[int]:
    """Encodes the decoded ids, with any start or end token either spelled or put around.

    The two ways differ where the tokenizer adds a space to each text, so the closer one counts.
    """

    def round_trip(part: list[int]) -> list[int]:
        again = tokenizer.encode(tokenizer.decode(part), add_special_tokens=False)
        return list(again.ids.tolist())

    spelled, around = round_trip(ids), set(tokenizer.encode("").ids.tolist())
    inner = [at for at, token_id in enumerate(ids) if token_id not in around]
    if spelled == ids or not inner:
        return spelled
    start, end = inner[0], inner[-1] + 1
    added = ids[:start] + round_trip(ids[start:end]) + ids[end:]
    return min(spelled, added, key=lambda again: Indel.distance(ids, again))


class StreamStep(NamedTuple):
    alone: str  # what the id decodes to by itself
    added: str  # what it adds behind the ids before it

    @property
    def remark(self) -> str:
        """Says why the two differ."""
        if self.alone == self.added:
            return ""
        if "\ufffd" in self.alone:
            return "Completes a character" if self.added else "Waits for the rest of a character"
        if "\ufffd" in self.added:
            return "Follows bytes that are no character"
        if self.added.lstrip(" ") == self.alone.lstrip(" "):
            return "Alone, it loses its space"
        return "Depends on the id before it"


class StreamSteps:
    """Each position's step, or None if it holds no token. Worked out only as far as asked."""

    def __init__(self, tokenizer: Tokenizer, ids: list[int]) -> None:
        self._tokenizer, self._ids = tokenizer, ids
        self._added = decode_stream(tokenizer, filter(tokenizer.has_id, ids))
        self._steps: list[StreamStep | None] = []

    def __getitem__(self, position: int) -> StreamStep | None:
        for token_id in self._ids[len(self._steps) : position + 1]:
            step = None
            if self._tokenizer.has_id(token_id):
                step = StreamStep(self._tokenizer.decode([token_id]), next(self._added))
            self._steps.append(step)
        return self._steps[position]
