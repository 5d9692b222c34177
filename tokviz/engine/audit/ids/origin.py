"""Tells whether ids were made by another tokenizer.

A tokenizer's own ids come back when their text is encoded again. Another's decode to a jumble,
of which some tokens in a hundred do not.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from tokviz.engine.audit.ids.given import GivenIds
from tokviz.engine.audit.ids.turns import chat_marks
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer

FIX = "Audit with the tokenizer that made the ids, or encode the data again with this one."
_LOOKED_AT, _MOST_TRIED, _LEAST_TRIED = 400, 96, 12  # tokens of one row
_LEAST_PROMPT = 4  # tokens; a chopped row may begin with the end of a header
_EDGE = 2  # tokens at each end, which may change for want of their neighbours
_LEAST_CHANGED, _LEAST_SHARE = 3, 0.02


def tokens_changed(tokenizer: Tokenizer, ids: IntArray) -> tuple[int, int]:
    """Encodes some of the row's text again, and returns how many of how many tokens changed."""
    unusual = {*tokenizer.added_by_id, tokenizer.model.unk_id, 0}  # 0 fills arrays
    groups = groupby(ids[:_LOOKED_AT].tolist(), unusual.__contains__)
    run = max((list(each) for is_unusual, each in groups if not is_unusual), key=len, default=[])
    run = run[:_MOST_TRIED]
    if len(run) < _LEAST_TRIED:
        return 0, 0
    text = tokenizer.decode(run)
    if text.startswith("\ufffd") or text.endswith("\ufffd"):  # a character was cut in two
        return 0, 0
    again = Counter(tokenizer.plain_ids(text, NOTHING_ADDED))
    return (Counter(run[_EDGE:-_EDGE]) - again).total(), len(run) - 2 * _EDGE


def are_foreign(changed: int, tried: int) -> bool:
    return changed >= max(_LEAST_CHANGED, _LEAST_SHARE * tried)


def without_markers(tokenizer: Tokenizer, given: GivenIds) -> Iterator[Finding]:
    """Reports a prompt and its answer for a chat model that hold none of its special tokens."""
    ids, trained = given.ids, given.trained
    has_prompt = len(ids) >= _LEAST_TRIED and trained.any() and not trained[:_LEAST_PROMPT].any()
    if not (has_prompt and chat_marks(tokenizer)):
        return
    if tokenizer.added_by_id.keys().isdisjoint(ids.tolist()):
        yield finding(
            "foreign-ids",
            f"The row has a prompt and an answer, but no special token of {tokenizer.meta.name}. "
            f"It reads {code(tokenizer.decode(ids[:_LEAST_TRIED].tolist()))}.",
            f"{FIX} If this one did, add its end token.",
            "the ids",
        )
