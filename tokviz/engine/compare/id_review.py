"""What a list of ids says, and whether its text would be encoded the same way."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from tokviz.engine.text.id_lists import IGNORED_LABEL
from tokviz.engine.tokenizer import Tokenizer


@dataclass(frozen=True)
class IdReport:
    text: str
    invalid: list[int]  # positions of ids that the vocabulary lacks
    ignored: list[int]  # positions of the label that training leaves out of the loss
    again: list[int]  # the ids of the text
    differing: set[int]  # positions among the given ids
    differing_again: set[int]  # positions in `again`


def review_ids(tokenizer: Tokenizer, ids: list[int]) -> IdReport:
    places = [at for at, token_id in enumerate(ids) if tokenizer.has_id(token_id)]
    valid = [ids[at] for at in places]
    ignored = [at for at, token_id in enumerate(ids) if token_id == IGNORED_LABEL]
    invalid = sorted(set(range(len(ids))).difference(places, ignored))
    text = tokenizer.decode(valid)
    again: list[int] = tokenizer.encode(text, add_special_tokens=False).ids.tolist()
    differing, differing_again = set(places), set(range(len(again)))
    # Its shortcut for common items keeps difflib quick on long lists.
    matcher = SequenceMatcher(None, valid, again, autojunk=len(valid) > 2000)
    for a, b, size in [(0, 0, len(valid))] if valid == again else matcher.get_matching_blocks():
        differing.difference_update(places[a : a + size])
        differing_again.difference_update(range(b, b + size))
    return IdReport(text, invalid, ignored, again, differing, differing_again)
