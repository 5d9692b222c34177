"""Reads the rows of a live Trainer through its collator, and the rows of a collator's batch.

Tensors are asked only for `tolist`, so torch is not imported.
"""

from collections.abc import Iterator, Mapping
from copy import copy
from itertools import islice
from typing import Any, NamedTuple

from tokviz.engine.audit.forms import PACKING
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.model_input.batch import IGNORED

_MOST_STREAMED = 10_000  # rows of a data set with no length, which may never end
Row = dict[str, Any]
_MADE_FROM_POSITIONS = ("cu_seq_lens_q", "cu_seq_lens_k", "seq_idx")  # by trl, with the padding


class Prepared(NamedTuple):
    """What a trainer's settings say about the rows that it has prepared."""

    trainer: str  # its class
    cut_at: int | None
    is_chopped: bool  # whether a document may go on in another row
    most_rows: int | None  # that are read
    unread: tuple[str, ...]  # its other sets


def is_trainer(given: object) -> bool:
    return hasattr(given, "train_dataset") and hasattr(given, "data_collator")


def tokenizer_of(trainer: Any) -> object:
    holders = ((trainer, "processing_class"), (trainer, "tokenizer"))
    for holder, name in (*holders, (trainer.data_collator, "tokenizer")):
        if (found := getattr(holder, name, None)) is not None:
            return getattr(found, "tokenizer", found)  # a processor holds one
    raise TokvizError("This trainer has no tokenizer. Call `tokviz.audit(tok, trainer)`.")


def prepared_by(trainer: Any) -> Prepared:
    if trainer.train_dataset is None:
        raise TokvizError("This trainer has no train_dataset. Give it one.")
    config = getattr(getattr(trainer, "model", None), "config", None)
    if getattr(config, "is_encoder_decoder", False):
        raise TokvizError("The audit judges the labels of causal models, and this has an encoder.")
    settings = getattr(trainer, "args", None)
    strategy = getattr(settings, "packing", False) and getattr(settings, "packing_strategy", "")
    cut_at = None if strategy else getattr(settings, "max_length", None)
    most_rows = None if hasattr(trainer.train_dataset, "__len__") else _MOST_STREAMED
    has_eval_set = getattr(trainer, "eval_dataset", None) is not None
    unread = ("the trainer's `eval_dataset`",) if has_eval_set else ()
    is_chopped = strategy in ("wrapped", "bfd_split")
    return Prepared(type(trainer).__name__, cut_at, is_chopped, most_rows, unread)


def rows_of_trainer(trainer: Any) -> Iterator[Row]:
    """Yields each row of the training set as the collator gives it, less any sound padding."""
    collate = trainer.data_collator
    if hasattr(trainer, "_get_collator_with_removed_columns"):  # as its own data loader does
        collate = trainer._get_collator_with_removed_columns(collate)
    size = getattr(getattr(trainer, "args", None), "per_device_train_batch_size", 8)
    data = trainer.train_dataset
    # torch's data sets need not end a loop by themselves.
    rows = islice(data, len(data) if hasattr(data, "__len__") else _MOST_STREAMED)
    done = 0
    while batch := list(islice(rows, size)):
        yield from _collated(collate, batch, done)
        done += len(batch)


def _collated(collate: Any, batch: list[Row], first: int) -> list[Row]:
    try:
        output = collate(list(map(copy, batch)))
    except Exception as error:  # a collator is the user's own code
        raise TokvizError(
            f"The collator fails on rows {first + 1:,} to {first + len(batch):,}, and training "
            f"would too: {type(error).__name__}: {error}"
        ) from error
    rows, count = rows_of_batch(output), len(batch)
    if (
        isinstance(batch[0], Mapping) and "chosen_ids" in batch[0] and len(rows) == 2 * count
    ):  # all chosen, and then all rejected
        sides = [_unpadded(row, None) for row in rows]
        return list(map(_as_pair, sides[:count], sides[count:]))
    if len(rows) == count:
        return list(map(_unpadded, rows, batch))
    if count == 1:
        raise TokvizError(f"The collator makes {len(rows)} rows of one. Audit its batches instead.")
    # A collator that joins a batch into one row is asked for each by itself.
    return [_collated(collate, [row], first + at)[0] for at, row in enumerate(batch)]


def _unpadded(row: Row, given: Row | None) -> Row:
    """Takes off padding that has no labels, since it depends on the other rows of the batch."""
    size = len(row["input_ids"])
    real = row.get("attention_mask")
    if real is None:
        own = (
            len(given["input_ids"]) if isinstance(given, Mapping) and "input_ids" in given else size
        )
        real = [at < own for at in range(size)]
    labels = row.get("labels") or [IGNORED] * size
    if not (len(real) == len(labels) == size):
        return row
    kept = [at for at in range(size) if real[at] or labels[at] != IGNORED] or [0]
    return {
        name: values[kept[0] : kept[-1] + 1] if len(values) == size else values
        for name, values in row.items()
        if name not in _MADE_FROM_POSITIONS or "position_ids" not in row
    }


def _as_pair(chosen: Row, rejected: Row) -> Row:
    pair = {}
    for name, side in (("chosen", chosen), ("rejected", rejected)):
        scored = zip(side["input_ids"], side["completion_mask"], strict=True)
        pair[f"{name}_input_ids"] = side["input_ids"]
        pair[f"{name}_labels"] = [token if is_scored else IGNORED for token, is_scored in scored]
    return pair


def rows_of_batch(batch: object) -> list[Row]:
    """Divides a mapping of tensors, arrays or lists into its rows. Lone numbers are left out."""
    if not isinstance(batch, Mapping) or "input_ids" not in batch:
        raise TokvizError(
            f"A batch is a mapping with input_ids, and this {type(batch).__name__} is not."
        )
    ids = _listed(batch["input_ids"])
    if not isinstance(ids, list):
        raise TokvizError("The input_ids of a batch must be a tensor, an array or a list.")
    is_one_row = bool(ids) and not isinstance(ids[0], list)
    rows: list[Row] = [{}] if is_one_row else [{} for _ in ids]
    for name, value in batch.items():
        if name.startswith(("pixel_values", "input_features")):  # far too large to be listed
            for row in rows:
                row[name] = []
            continue
        if not isinstance(values := _listed(value), list):
            continue
        is_of_one_row = is_one_row or any(name in each for each in PACKING.values())
        if len(rows) == 1 and is_of_one_row and not any(isinstance(v, list) for v in values[:1]):
            values = [values]
        if len(values) == len(rows) and not (name.startswith("cu_") and len(rows) > 1):
            for row, each in zip(rows, values, strict=True):
                row[name] = each
    return rows


def _listed(value: Any) -> Any:
    if isinstance(value, list | tuple) and value and hasattr(value[0], "tolist"):
        return [each.tolist() for each in value]
    return value.tolist() if hasattr(value, "tolist") else value
