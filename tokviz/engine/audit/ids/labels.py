"""The rules for the labels and the special tokens of given ids."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tokviz.engine.audit.ids.given import GivenIds, document_ends, end_ids, visible_before
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.doctor.findings import Finding, and_more, code, finding, named
from tokviz.engine.model_input.batch import IGNORED
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_LEAST_FILLED = 16  # equal ids in a row, which no text gives
_QUOTED = 12  # tokens


def _labels_wrong(message: str, fix: str, positions: IntArray) -> Finding:
    where = f"position {positions[0]:,}" if len(positions) else "the labels"
    return finding("labels-wrong", message, fix, where, tuple(positions.tolist()))


def wrong_labels(tokenizer: Tokenizer, given: GivenIds) -> Iterator[Finding]:
    """Yields the faults of the labels. Each test assumes that those before it found nothing."""
    ids, labels, trained = given.ids, given.labels, given.trained
    if len(labels) != len(ids):
        yield _labels_wrong(
            f"There are {len(labels):,} labels for {len(ids):,} ids.",
            "Give a causal model one label for each id.",
            ids[:0],
        )
    if len(differing := np.flatnonzero(trained & (labels != ids))):
        yield _differing(tokenizer, given, differing)
    if len(masked := _masked_ends(tokenizer, given)):
        yield _labels_wrong(
            f"The end token {named(tokenizer, int(ids[masked[0]]))} follows trained tokens, but "
            f"its label is {IGNORED}, so the model does not learn to stop.",
            "Mask padding by its position, and not by its id. Train on the end of each answer.",
            masked,
        )
    if len(padding := np.flatnonzero(trained & _padding(tokenizer, given))):
        cause = "Padding has labels" if given.is_labelled else "No mask leaves out the padding"
        token = named(tokenizer, int(ids[padding[0]]))
        yield _labels_wrong(
            f"{cause}, so the model is trained to write {token}.",
            f"Take the padding out, or give it the label {IGNORED} and the attention_mask 0."
            if ids[padding].any()
            else f"Cut an unfilled array to its real length, or give padding the label {IGNORED}.",
            padding,
        )


def _padding(tokenizer: Tokenizer, given: GivenIds) -> BoolArray:
    """Marks the padding: what the mask says, and runs of the pad token, an end token or 0."""
    ids, padding, pad = given.ids, ~given.attended, tokenizer.meta.roles.get("pad")
    # The shortest run that counts at an end of the row. Two end tokens are `double-eos`.
    least = {0: _LEAST_FILLED} | dict.fromkeys(document_ends(tokenizer), 3)
    if pad:
        least[pad.id] = 2
    repeats = np.concatenate([[False], ids[1:] == ids[:-1], [False]])
    for first, last in np.flatnonzero(np.diff(repeats)).reshape(-1, 2).tolist():
        if (token := int(ids[first])) not in least:
            continue
        is_at_an_end = first == 0 or last == len(ids) - 1
        if last - first + 1 >= (least[token] if is_at_an_end else _LEAST_FILLED):
            # The one beside the text may be its own start or end token.
            padding[slice(first + 1, last + 1) if first else slice(last)] = True
    return padding


def hidden_text(tokenizer: Tokenizer, given: GivenIds) -> Finding | None:
    """Reports an attention mask that is 0 on text. Any one id may serve as padding."""
    hidden = np.flatnonzero(~given.attended)
    words = set(given.ids[hidden].tolist()) - {0}
    if sum(each not in tokenizer.added_by_id for each in words) < 2:
        return None
    hidden = hidden[np.isin(given.ids[hidden], list(words - {*document_ends(tokenizer)}))]
    text = code(tokenizer.decode(given.ids[hidden[:_QUOTED]].tolist()))
    found = _labels_wrong(
        f"attention_mask is 0 on {text}, which is no padding, so the model never sees it.",
        f"Set it to 0 only on padding. To leave text out of the loss, use the label {IGNORED}.",
        hidden,
    )
    return replace(found, title="the attention mask hides text")


def _differing(tokenizer: Tokenizer, given: GivenIds, differing: IntArray) -> Finding:
    ids, labels, trained = given.ids, given.labels, given.trained
    for inner, step, side in ((slice(-1), -1, "next"), (slice(1, None), 1, "previous")):
        compared = trained[inner]
        if compared.sum() > 1 and (labels == np.roll(ids, step))[inner][compared].all():
            return _labels_wrong(
                f"The labels are shifted: each is the {side} id. Models in transformers shift "
                "them by themselves, and would learn to predict the wrong position.",
                "Put each label at the position of its own id.",
                differing,
            )
    token, label = (named(tokenizer, int(each[differing[0]])) for each in (ids, labels))
    return _labels_wrong(
        f"The id {token} has the label {label}.{and_more(len(differing))}",
        f"Make each label its own id, or {IGNORED}.",
        differing,
    )


def _masked_ends(tokenizer: Tokenizer, given: GivenIds) -> IntArray:
    """Finds the end tokens that follow trained tokens and are not trained themselves.

    One that follows a trained end token is padding.
    """
    ids, trained = given.ids, given.trained
    is_end = np.isin(ids, end_ids(tokenizer))
    after_trained = np.flatnonzero(trained[:-1] & (is_end & ~trained & given.attended)[1:]) + 1
    masked = (at for at in after_trained.tolist() if not is_end[visible_before(tokenizer, ids, at)])
    return np.fromiter(masked, np.int64)


def double_eos(
    tokenizer: Tokenizer, ids: IntArray, trained: BoolArray, fix: str
) -> Iterator[Finding]:
    """Reports a trained end token that follows the same one. A longer run is padding."""
    bos = tokenizer.meta.roles.get("bos")
    ends = np.flatnonzero(trained & np.isin(ids, end_ids(tokenizer))).tolist()
    pairs = [(visible_before(tokenizer, ids, at), at) for at in ends[1:]]
    repeats = {at: before for before, at in pairs if ids[before] == ids[at] and trained[before]}
    for at, before in repeats.items():
        opens_the_next = bos and bos.id == ids[at] and at < len(ids) - 1
        if not (opens_the_next or before in repeats or at + 1 in repeats):
            token = named(tokenizer, int(ids[at]))
            message = f"{token} comes twice in a row. The model was not trained on two."
            yield finding("double-eos", message, fix, f"position {at:,}", (before, at))
            return


def double_bos(tokenizer: Tokenizer, given: GivenIds) -> Iterator[Finding]:
    roles = {name: role.id for name, role in tokenizer.meta.roles.items()}
    first = np.flatnonzero(given.attended)[:2]
    bos = roles.get("bos")
    may_be_padding = bos in (roles.get("pad"), roles.get("eos"))
    if bos is not None and not may_be_padding and given.ids[first].tolist() == [bos, bos]:
        yield finding(
            "double-bos",
            f"The ids begin with {named(tokenizer, bos)} twice. The model was not trained on two.",
            "Encode rendered chats with `add_special_tokens=False`.",
            f"position {first[1]:,}",
            tuple(first.tolist()),
        )
