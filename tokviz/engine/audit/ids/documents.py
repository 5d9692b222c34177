"""Checks the columns that divide a packed row into documents against the row's ids."""

from collections.abc import Iterator

import numpy as np

from tokviz.engine.audit.ids.given import GivenIds, document_ends, visible_before
from tokviz.engine.audit.ids.turns import chat_marks
from tokviz.engine.common.arrays import IntArray, starts_of
from tokviz.engine.common.errors import Damaged
from tokviz.engine.doctor.findings import Finding, finding, named
from tokviz.engine.doctor.rule_table import Severity
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_FIX = "Make the column from the same documents as the ids, after any cut."


def _starts_by(part: str, values: IntArray, body: range, size: int) -> list[int]:
    """Reads from one column where documents start. `Damaged` says why it cannot be so."""
    if part in ("seq_lengths", "cu_seqlens"):
        sizes = values if part == "seq_lengths" else np.diff(values)
        if (sizes < 0).any() or not body.stop <= sizes.sum() <= size:
            raise Damaged(f"counts {sizes.sum():,} tokens, and there are {len(body):,} ids")
        starts = starts_of(sizes)
    elif len(values) != size:
        raise Damaged(f"has {len(values):,} values for {size:,} ids")
    elif part == "position_ids":
        inside = values[body.start : body.stop]
        starts = np.flatnonzero(np.diff(inside) != 1) + 1 + body.start
        if len(odd := starts[values[starts] > inside[:1]]):
            raise Damaged(f"jumps from {values[odd[0] - 1]:,} to {values[odd[0]]:,}")
    else:
        starts = np.flatnonzero(np.diff(values)) + 1
    return sorted({at for at in starts.tolist() if body.start < at < body.stop})


def _starts_in_ids(tokenizer: Tokenizer, given: GivenIds, body: range, is_chat: bool) -> list[int]:
    """Finds where the ids themselves show that a further document starts."""
    ids, bos = given.ids[body.start : body.stop], tokenizer.meta.roles.get("bos")
    is_end = np.isin(ids, document_ends(tokenizer))
    marks = chat_marks(tokenizer)
    if not marks or not (is_chat or marks.opener in ids):
        is_start = (is_end[:-1] | (ids[1:] == (bos.id if bos else -1))) & ~is_end[1:]
    elif bos and tokenizer.spell(bos.id) not in marks.between:
        is_start = (ids[1:] == bos.id) & ~is_end[1:]
    elif len(ids) > 2 and tokenizer.spell(int(ids[1])) == "system":
        is_start = (ids[1:-1] == ids[0]) & (ids[2:] == ids[1])
    else:
        return []
    starts: list[int] = (np.flatnonzero(is_start) + 1 + body.start).tolist()
    return [at for at in starts if at < body.stop - 1]  # a line feed may follow the last end


def _wrong(message: str, fix: str, at: list[int], severity: Severity = "error") -> Finding:
    where = f"position {at[0]:,}" if at else "the row"
    return finding("packing-wrong", message, fix, where, tuple(at), severity=severity)


def documents_of(
    tokenizer: Tokenizer, given: GivenIds, is_chat: bool
) -> tuple[list[int], list[Finding]]:
    """Returns where the columns start each document after the first, and what is wrong."""
    if not given.packing:
        return [], []
    body, by_part = given.unpadded(tokenizer), {}
    for part, values in given.packing.items():
        try:
            by_part[part] = _starts_by(part, values, body, len(given.ids))
        except Damaged as error:
            return [], [_wrong(f"`{part}` {error}.", _FIX, [])]
    (part, starts), *others = by_part.items()
    for other, its_starts in others:
        if differing := sorted(set(starts) ^ set(its_starts)):
            message = f"`{part}` and `{other}` divide the row in different places."
            return starts, [_wrong(message, _FIX, differing)]
    return starts, list(_against_the_ids(tokenizer, given, part, starts, is_chat))[:1]


def _against_the_ids(
    tokenizer: Tokenizer, given: GivenIds, part: str, starts: list[int], is_chat: bool
) -> Iterator[Finding]:
    ids, ends = given.ids, document_ends(tokenizer)

    def is_between_documents(at: int) -> bool:
        opens = ids[at] in tokenizer.added_by_id and ids[at] not in ends
        return opens or ids[visible_before(tokenizer, ids, at)] in ends

    inside = [at for at in starts if not is_between_documents(at)]
    if inside and np.isin(ids, ends).any():
        token = named(tokenizer, int(ids[inside[0]]))
        yield _wrong(f"`{part}` starts a document at {token}, where none has ended.", _FIX, inside)
    in_ids = _starts_in_ids(tokenizer, given, given.unpadded(tokenizer), is_chat)
    if joined := [at for at in in_ids if at not in starts and at + 1 not in starts]:
        yield _wrong(
            f"A new document starts at position {joined[0]:,}, but `{part}` runs on, so it sees "
            "the one before it.",
            "Start anew at each document.",
            joined,
            "warning",
        )
    # Other columns go to a collator, which masks these labels itself.
    crossing = [at for at in starts if given.trained[at]]
    if crossing and given.is_labelled and part == "position_ids":
        yield _wrong(
            "The first token of a document has a label, so the document before it is trained to "
            "predict that.",
            "Set the label to -100 wherever the positions restart.",
            crossing,
            "warning",
        )
