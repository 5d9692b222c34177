"""Rows that are already ids with labels, and the rules for them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tokviz.engine.audit.forms import MASKS
from tokviz.engine.chat.stops import stop_ids
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.common.errors import Damaged
from tokviz.engine.doctor.findings import Finding, and_more, finding, named
from tokviz.engine.model_input.batch import IGNORED
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_LOOKED_BACK = 3  # tokens; templates may write a line feed after the end of a turn


@dataclass(frozen=True, eq=False)
class GivenIds:
    ids: IntArray
    labels: IntArray  # perhaps of another length
    attended: BoolArray
    is_labelled: bool  # or else the labels follow from the masks

    @staticmethod
    def of(parts: Mapping[str, list[Any]]) -> "GivenIds":
        arrays = {part: _numbers(part, values) for part, values in parts.items()}
        ids = arrays["input_ids"]
        masks = {part: arrays.get(part, np.ones_like(ids)) != 0 for part in MASKS}
        for part, mask in masks.items():
            if len(mask) != len(ids):
                raise Damaged(f"has {len(ids):,} ids, and {len(mask):,} values in its {part}")
        unmasked = np.where(np.all(list(masks.values()), axis=0), ids, IGNORED)
        labels = arrays.get("labels", unmasked)
        return GivenIds(ids, labels, masks["attention_mask"], "labels" in arrays)

    @property
    def trained(self) -> BoolArray:
        trained = np.zeros(len(self.ids), bool)
        trained[: len(self.labels)] = self.labels[: len(self.ids)] != IGNORED
        return trained


def _numbers(part: str, values: list[Any]) -> IntArray:
    try:
        if set(map(type, values)) <= ({int, bool} if part in MASKS else {int}):
            return np.array(values, np.int64)
    except OverflowError:
        pass
    raise Damaged(f"has {part} that are not one list of whole numbers")


@lru_cache(maxsize=8)
def end_ids(tokenizer: Tokenizer) -> list[int]:
    roles = tokenizer.meta.roles
    return [*stop_ids(tokenizer), *([roles["eos"].id] if "eos" in roles else [])]


def require_known_ids(tokenizer: Tokenizer, given: GivenIds) -> None:
    if unknown := [i for i in np.unique(given.ids).tolist() if not tokenizer.has_id(i)]:
        raise Damaged(f"has the id {unknown[0]}, which is no token of {tokenizer.meta.name}")


def findings_of(tokenizer: Tokenizer, given: GivenIds) -> list[Finding]:
    wrong = next(_wrong_labels(tokenizer, given), None)
    found = [*([wrong] if wrong else []), *_double_bos(tokenizer, given)]
    if not given.trained.any():
        message = f"No label is other than {IGNORED}, so the row teaches the model nothing."
        fix = "Check how the labels are made, or leave the row out."
        found.append(finding("nothing-trained", message, fix, "the labels"))
    return found


def _labels_wrong(message: str, fix: str, positions: IntArray) -> Finding:
    where = f"position {positions[0]:,}" if len(positions) else "the labels"
    return finding("labels-wrong", message, fix, where, tuple(positions.tolist()))


def _wrong_labels(tokenizer: Tokenizer, given: GivenIds) -> Iterator[Finding]:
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
        yield _labels_wrong(
            "Padding has labels, so the model is trained to write it.",
            f"Set the labels to {IGNORED} at the padding, where attention_mask should be 0.",
            padding,
        )


def _padding(tokenizer: Tokenizer, given: GivenIds) -> BoolArray:
    """Marks the padding.

    Where no mask tells, it is a run of pad tokens at either end. One alone may end a text.
    """
    pad = tokenizer.meta.roles.get("pad")
    if not (pad and given.is_labelled and given.attended.all()):
        return ~given.attended
    is_pad = given.ids == pad.id
    leading = np.logical_and.accumulate(is_pad)
    trailing = np.logical_and.accumulate(is_pad[::-1])[::-1]
    # The first of the trailing run may be the row's own end token.
    padding: BoolArray = np.zeros_like(is_pad)
    padding[1:] = trailing[:-1]
    padding[:-1] |= leading[1:]
    return padding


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
    ids, trained, labels = given.ids, given.trained, labels_of(tokenizer)
    is_end = np.isin(ids, end_ids(tokenizer))

    def follows_an_end(position: int) -> bool:
        before = range(position - 1, -1, -1)[:_LOOKED_BACK]
        visible = (at for at in before if labels[int(ids[at])].data.strip())
        return bool(is_end[next(visible, position - 1)])

    after_trained = np.flatnonzero(trained[:-1] & (is_end & ~trained & given.attended)[1:]) + 1
    return np.array([at for at in after_trained.tolist() if not follows_an_end(at)], np.int64)


def _double_bos(tokenizer: Tokenizer, given: GivenIds) -> Iterator[Finding]:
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
