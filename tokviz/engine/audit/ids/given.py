"""A row of ids with its labels and the columns that say how it is padded and packed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tokviz.engine.audit.forms import MASKS, PACKING
from tokviz.engine.chat.stops import stop_ids
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.common.errors import Damaged
from tokviz.engine.model_input.batch import IGNORED
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_LOOKED_BACK = 3  # tokens; templates may write a line feed after the end of a turn
_LARGEST_EXACT = 2**53  # of the whole numbers that a float can hold


@dataclass(frozen=True, eq=False)
class GivenIds:
    ids: IntArray
    labels: IntArray  # perhaps of another length
    attended: BoolArray
    is_labelled: bool  # or else the labels follow from the masks
    has_attention_mask: bool
    packing: Mapping[str, IntArray]  # those of the parts in `PACKING` that the row has

    @staticmethod
    def of(parts: Mapping[str, list[Any]]) -> "GivenIds":
        arrays = {part: whole_numbers(part, values) for part, values in parts.items()}
        ids = arrays["input_ids"]
        masks = {part: arrays.get(part, np.ones_like(ids)) != 0 for part in MASKS}
        for part, mask in masks.items():
            if len(mask) != len(ids):
                raise Damaged(f"has {len(ids):,} ids, and {len(mask):,} values in its {part}")
        labels = arrays.get("labels")
        if labels is None:
            labels = np.where(np.all(list(masks.values()), axis=0), ids, IGNORED)
        elif len(labels) == len(ids):  # the trainers that have a loss mask apply it to labels
            labels = np.where(masks["loss_mask"], labels, IGNORED)
        packing = {part: arrays[part] for part in PACKING if part in arrays}
        if arrays.get("attention_mask", ids[:0]).max(initial=0) > 1:  # it numbers the documents
            packing["attention_mask"] = arrays["attention_mask"]
        given = ("labels" in arrays, "attention_mask" in arrays)
        return GivenIds(ids, labels, masks["attention_mask"], *given, packing)

    @property
    def trained(self) -> BoolArray:
        trained = np.zeros(len(self.ids), bool)
        trained[: len(self.labels)] = self.labels[: len(self.ids)] != IGNORED
        return trained

    def unpadded(self, tokenizer: Tokenizer) -> range:
        """Returns the positions between the padding at either end."""
        is_real = self.attended
        if not self.has_attention_mask and (pad := tokenizer.meta.roles.get("pad")):
            is_real = (self.ids != pad.id) | self.trained
        real = np.flatnonzero(is_real)
        return range(real[0], real[-1] + 1) if len(real) else range(0)


def whole_numbers(part: str, values: list[Any]) -> IntArray:
    """Reads a list of whole numbers, which a table may have stored as floats.

    A loss mask may hold weights, of which all but 0 count as 1.
    """
    kinds = set(map(type, values))
    try:
        if kinds <= ({int, bool} if part in MASKS else {int}):
            return np.array(values, np.int64)
        if kinds <= {int, float}:
            floats = np.array(values, np.float64)
            if part == "loss_mask":
                return np.array(floats != 0, np.int64)
            if ((floats == floats.round()) & (abs(floats) < _LARGEST_EXACT)).all():
                return floats.astype(np.int64)
    except OverflowError:
        pass
    raise Damaged(f"has {part} that are not one list of whole numbers")


@lru_cache(maxsize=8)
def end_ids(tokenizer: Tokenizer) -> list[int]:
    roles = tokenizer.meta.roles
    return [*stop_ids(tokenizer), *([roles["eos"].id] if "eos" in roles else [])]


def document_ends(tokenizer: Tokenizer) -> list[int]:
    """Lists the tokens that may end a document. A chat model's own end token only ends a turn."""
    of_texts = map(tokenizer.token_to_id, ("<|endoftext|>", "<|end_of_text|>"))
    return [*(each for each in of_texts if each is not None), *reversed(end_ids(tokenizer))]


def visible_before(tokenizer: Tokenizer, ids: IntArray, position: int) -> int:
    """Returns the position of the nearest token before this one that is not white space."""
    labels, before = labels_of(tokenizer), range(position - 1, -1, -1)[:_LOOKED_BACK]
    return next((at for at in before if labels[int(ids[at])].data.strip()), position - 1)


def require_known_ids(tokenizer: Tokenizer, given: GivenIds) -> None:
    if unknown := [i for i in np.unique(given.ids).tolist() if not tokenizer.has_id(i)]:
        raise Damaged(
            f"has the id {unknown[0]}, which is no token of {tokenizer.meta.name}, so another "
            "tokenizer may have made it"
        )
