"""Rows of texts as the rectangular arrays that a model takes, as tokenizers makes them."""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Literal, get_args

import numpy as np

from tokviz.engine.common.arrays import IntArray, lengths
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted, quoted
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.pipeline.post_processors import TemplateProcessing
from tokviz.engine.tokenizer import settings
from tokviz.engine.tokenizer.settings import Side
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, EncodeOptions, Tokenizer

Padding = Literal["longest", "max_length"]
TruncationStrategy = Literal["longest_first", "only_first", "only_second"]
MaskBy = Literal["position", "id"]
IGNORED = -100
_MOST_CELLS = 2 * 10**8


@dataclass(frozen=True)
class BatchOptions:
    max_length: int | None = None
    padding: Padding = "longest"
    pad_token: str | int | None = None
    stride: int | None = None
    padding_side: Side | None = None  # None is the tokenizer's own
    truncation_side: Side | None = None
    truncation: TruncationStrategy = "longest_first"
    wrap: bool = False
    skip: tuple[str, ...] = ()

    def validate(self) -> None:
        kinds = {
            "padding": Padding,
            "padding_side": Side,
            "truncation_side": Side,
            "truncation": TruncationStrategy,
        }
        for name, kind in kinds.items():
            if (value := getattr(self, name)) not in get_args(kind):
                raise TokvizError(
                    f"{name} must be one of {', '.join(get_args(kind))}, not {quoted(value)}."
                )
        for name in ("max_length", "stride"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, int | np.integer) or value < 0):
                raise TokvizError(f"{name} must be a whole number from 0, not {quoted(value)}.")
        if self.max_length is None and (self.padding == "max_length" or self.stride is not None):
            raise TokvizError("Padding to a fixed length, and a stride, both need a max_length.")


@dataclass(frozen=True, eq=False)
class BatchArrays:
    input_ids: IntArray
    attention_mask: IntArray
    token_type_ids: IntArray
    keep_mask: IntArray  # the attention mask, less the skipped tokens
    lengths: IntArray  # without padding
    sources: IntArray  # the text that each row came from; a stride gives a text several
    cut: list[list[int]]  # for each row, the ids that truncation left out
    pad_id: int | None

    def labels(self, mask_by: MaskBy = "position") -> IntArray:
        """Returns the ids with -100 for padding.

        Masking by id is what many collators do. It also hides a real token with the pad's id.
        """
        if mask_by not in get_args(MaskBy):
            raise TokvizError(f'mask_by must be "position" or "id", not {quoted(mask_by)}.')
        hidden = (
            self.attention_mask == 0 if mask_by == "position" else self.input_ids == self.pad_id
        )
        return np.where(hidden, IGNORED, self.input_ids)

    def shifted(self, mask_by: MaskBy = "position") -> tuple[IntArray, IntArray]:
        """Returns inputs and targets for a causal model. Padding predicts nothing either."""
        targets = np.where(self.attention_mask[:, :-1] == 0, IGNORED, self.labels(mask_by)[:, 1:])
        return self.input_ids[:, :-1], targets

    def named(self) -> dict[str, IntArray]:
        names = ("input_ids", "attention_mask", "token_type_ids", "keep_mask", "lengths", "sources")
        return {name: getattr(self, name) for name in names}


def file_content(arrays: Mapping[str, IntArray], kind: str) -> bytes:
    """Returns the arrays as the bytes of a file whose `kind` is "json" or "npz"."""
    if kind == "json":
        return json.dumps({name: array.tolist() for name, array in arrays.items()}).encode()
    if kind != "npz":
        raise TokvizError(f"A batch is saved as .json or .npz, not as {quoted(kind)}.")
    output = io.BytesIO()
    # Not numpy's savez, whose own parameters would clash with the names of arrays.
    with zipfile.ZipFile(output, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return output.getvalue()


def make_batch(
    tokenizer: Tokenizer,
    texts: Sequence[str],
    pairs: Sequence[str] | None,
    options: BatchOptions,
    encode_options: EncodeOptions,
) -> BatchArrays:
    options = replace(
        options,
        padding_side=options.padding_side or settings.padding_side(tokenizer),
        truncation_side=options.truncation_side or settings.truncation_side(tokenizer),
    )
    options.validate()
    if pairs is not None and len(pairs) != len(texts):
        raise TokvizError(
            f"There are {counted(len(texts), 'text')} and {counted(len(pairs), 'pair')}. Give as "
            "many of each."
        )
    tokenizer = _wrapping(tokenizer) if options.wrap else tokenizer
    add = encode_options.add_special_tokens or options.wrap
    room = _room(tokenizer, options.max_length, pairs is not None, add)
    rows: list[Columns] = []
    sources, cut, widest = [], [], 0
    for number, text in enumerate(texts):
        given = [text] if pairs is None else [text, pairs[number]]
        parts = [
            tokenizer.tokenize(tokenizer.split(each, encode_options.specials), n)
            for n, each in enumerate(given)
        ]
        limits = _limits(list(map(len, parts)), room, options, number)
        windows_of = [
            _windows(len(part), n, options) for part, n in zip(parts, limits, strict=True)
        ]
        widest = max(sum(limits), widest)
        _require_room(len(rows) + prod(map(len, windows_of)), widest)
        for windows in _combinations(windows_of):
            kept = [part.sliced(w.start, w.stop) for part, w in zip(parts, windows, strict=True)]
            rows.append(tokenizer.post_process(kept, add_special_tokens=add, locate=False))
            sources.append(number)
            rest = (np.delete(part.ids, w).tolist() for part, w in zip(parts, windows, strict=True))
            cut.append([i for ids in rest for i in ids] if options.stride is None else [])
    return _padded(tokenizer, rows, options, np.array(sources, np.int64), cut)


def length_notes(tokenizer: Tokenizer, arrays: BatchArrays) -> list[str]:
    """Reports the rows that the model cannot take. Nothing is cut unless that was asked for."""
    limit = settings.model_max_length(tokenizer)
    if limit is None or not (beyond := int((arrays.lengths > limit).sum())):
        return []
    return [
        f"{tokenizer.meta.name} takes {limit:,} tokens at most, and that is too few for "
        f"{counted(beyond, 'row')}. To cut there, give max_length={limit}."
    ]


def _require_room(rows: int, width: int) -> None:
    if rows * width > _MOST_CELLS:
        raise TokvizError(
            f"{rows:,} rows of {width:,} tokens are too many. Lower max_length or the stride, or "
            "give fewer texts."
        )


def _wrapping(tokenizer: Tokenizer) -> Tokenizer:
    """Returns a tokenizer that puts a start and an end token around each row.

    GPT-2 and Qwen have no start token of their own, so the end token serves for both.
    """
    roles, (before, after) = tokenizer.meta.roles, tokenizer.surroundings() or ([], [])
    if after:
        return tokenizer
    if "eos" not in roles:
        raise TokvizError(
            f"{tokenizer.meta.name} has no end token to wrap rows in. Leave them unwrapped."
        )
    start = roles.get("bos") or roles.get("turn_start") or roles["eos"]
    return replace(
        tokenizer,
        post_processors=(
            TemplateProcessing.around(tuple(before or [start.id]), (roles["eos"].id,)),
        ),
    )


def _room(tokenizer: Tokenizer, max_length: int | None, paired: bool, add: bool) -> int | None:
    if max_length is None:
        return None
    extra = len(tokenizer.encode("", "" if paired else None, add_special_tokens=add))
    if max_length < (least := extra + 1 + paired):
        raise TokvizError(
            f"A max_length of {max_length} leaves no room for {'both texts' if paired else 'text'} "
            f"beside {counted(extra, 'special token')}. The minimum is {least}."
        )
    return max_length - extra


def _limits(sizes: list[int], room: int | None, options: BatchOptions, number: int) -> list[int]:
    """Returns how many tokens each of a row's texts may keep."""
    if room is None or sum(sizes) <= room:
        return sizes
    if options.truncation == "longest_first" and len(sizes) == 2:
        shorter = min(*sizes, room // 2)
        return [room - shorter, shorter] if sizes[0] > sizes[1] else [shorter, room - shorter]
    which = int(options.truncation == "only_second")
    if which >= len(sizes) or (left := room - sum(sizes) + sizes[which]) < 1:
        raise TokvizError(
            f"Row {number + 1} does not fit in {options.max_length} tokens by cutting only its "
            f"{('first', 'second')[which]} text. Raise max_length, or truncate the longest first."
        )
    return [left if place == which else size for place, size in enumerate(sizes)]


def _windows(size: int, limit: int, options: BatchOptions) -> list[range]:
    """Returns the token positions of each window.

    A stride is the number of tokens that a window shares with the one before it.
    """
    starts = range(1)
    if options.stride is not None and size > limit:
        if options.stride >= limit:
            raise TokvizError(
                f"A stride of {options.stride} needs windows of more than {limit} tokens. Lower "
                "it, or raise max_length."
            )
        starts = range(0, size - options.stride, limit - options.stride)
    if options.truncation_side == "left":
        return [range(max(size - start - limit, 0), size - start) for start in starts]
    return [range(start, min(start + limit, size)) for start in starts]


def _combinations(windows: list[list[range]]) -> list[tuple[range, ...]]:
    """Pairs the windows in tokenizers' order, where the first one's further partners come last."""
    if len(windows) == 1:
        return [(window,) for window in windows[0]]
    (first, *later), seconds = windows
    middle = [(a, b) for a in later for b in seconds]
    return [(first, seconds[0]), *middle, *((first, b) for b in seconds[1:])]


def _pad_id(tokenizer: Tokenizer, token: str | int | None) -> int | None:
    if token is None:
        return role.id if (role := tokenizer.meta.roles.get("pad")) else None
    token_id = tokenizer.token_to_id(token) if isinstance(token, str) else token
    if token_id is None or not tokenizer.has_id(token_id):
        raise TokvizError(
            f"{tokenizer.meta.name} has no token {quoted(token)} to pad with. Choose another."
        )
    return token_id


def _padded(
    tokenizer: Tokenizer,
    rows: list[Columns],
    options: BatchOptions,
    sources: IntArray,
    cut: list[list[int]],
) -> BatchArrays:
    sizes, pad_id = lengths(rows), _pad_id(tokenizer, options.pad_token)
    width = int(sizes.max(initial=0))
    if options.padding == "max_length":
        width = max(width, options.max_length or 0)
    if pad_id is None and (sizes < width).any():
        raise TokvizError(
            f"{tokenizer.meta.name} has no pad token, and the rows need padding. Choose a "
            "pad_token."
        )
    _require_room(len(rows), width)
    mask = np.arange(width) < sizes[:, None]
    mask = mask[:, ::-1] if options.padding_side == "left" else mask
    ids, type_ids = np.full(mask.shape, pad_id or 0, np.int64), np.zeros(mask.shape, np.int64)
    joined = Columns.joined(rows)
    ids[mask], type_ids[mask] = joined.ids, joined.type_ids
    # As in ColBERT, each entry is encoded by itself, and its first token is the one to skip.
    skipped = [i for text in options.skip for i in tokenizer.plain_ids(text, NOTHING_ADDED)[:1]]
    keep = mask & ~np.isin(ids, skipped)
    return BatchArrays(
        ids, mask.astype(np.int64), type_ids, keep.astype(np.int64), sizes, sources, cut, pad_id
    )
