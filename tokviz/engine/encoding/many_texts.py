"""The tokens of one long text, or of many texts at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Literal, NamedTuple, TypeVar, overload

import numpy as np

from tokviz.engine.common.arrays import IntArray, Integers
from tokviz.engine.common.parallel import run_interruptibly
from tokviz.engine.common.progress import Report, silent
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.compiled_models import compiled_tokens
from tokviz.engine.encoding.plain_split import SplitBatch
from tokviz.engine.encoding.segments import Segment, in_batches, segments_of
from tokviz.engine.kernel.strings import Strings
from tokviz.engine.models.base import Model, PieceTokens
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.pipeline.character_map import Precompiled
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer

Part = TypeVar("Part")

_BATCH_LENGTH = 2**17  # characters, so that a batch's arrays stay in the processor's cache


class Ids(NamedTuple):
    ids: IntArray
    type_ids: IntArray


@overload
def encode_many(
    tokenizer: Tokenizer, texts: Sequence[str], specials: Specials = ..., *, report: Report = ...
) -> list[IntArray]: ...


@overload
def encode_many(
    tokenizer: Tokenizer, texts: Sequence[str], specials: Specials = ..., *, locate: Literal[True]
) -> list[Columns]: ...


def encode_many(
    tokenizer: Tokenizer,
    texts: Sequence[str],
    specials: Specials = "parse",
    *,
    locate: bool = False,
    report: Report = silent,
) -> list[IntArray] | list[Columns]:
    """Gives each text's ids before the post-processors. `locate` adds offsets and piece edges."""
    if locate:
        return list(map(_joined, _parts(tokenizer, texts, specials, _columns, report, locate=True)))
    parts = _parts(tokenizer, texts, specials, _ids, report, locate=False)
    return [np.concatenate(each, dtype=np.int64) for each in parts]


def encode_ids(tokenizer: Tokenizer, text: str, pair: str | None, options: EncodeOptions) -> Ids:
    """Gives the ids that `Tokenizer.encode` gives. Those of a long text are copied only once."""
    texts = [text] if pair is None else [text, pair]
    parts = _parts(tokenizer, texts, options.specials, _ids, silent, locate=False)
    # The post-processors are shown -1 for the first text, and -2 for the second.
    marks = [Columns.inserted([~place], place) for place in range(len(texts))]
    layout = tokenizer.post_process(
        marks, add_special_tokens=options.add_special_tokens, locate=False
    )
    slots = [parts[~each] if each < 0 else [np.array([each])] for each in layout.ids.tolist()]
    ids = np.concatenate([layout.ids[:0], *chain.from_iterable(slots)], dtype=np.int64)
    if not layout.type_ids.any():
        return Ids(ids, np.zeros(len(ids), np.int64))  # which takes no memory until it is read
    return Ids(ids, layout.type_ids.repeat([sum(map(len, each)) for each in slots]))


def encode_located(
    tokenizer: Tokenizer, text: str, pair: str | None, options: EncodeOptions
) -> Columns:
    """Gives what `Tokenizer.encode` gives with `locate`, but for the texts of the pieces."""
    texts = [text] if pair is None else [text, pair]
    parts = encode_many(tokenizer, texts, options.specials, locate=True)
    for type_id, part in enumerate(parts):
        part.type_ids[:] = type_id
    return tokenizer.post_process(parts, add_special_tokens=options.add_special_tokens, locate=True)


def encode_pieces(model: Model, pieces: Sequence[str]) -> PieceTokens:
    """Runs the model alone, on pieces that have been through the pipeline."""
    if tiers.kernel_pays(tiers.WORK_A_NEW_CHARACTER * sum(map(len, pieces))):
        return run_interruptibly(partial(compiled_tokens, model, Strings.of(pieces)))
    return model.tokenize_all(pieces)


def _parts(
    tokenizer: Tokenizer,
    texts: Sequence[str],
    specials: Specials,
    divide: Callable[[SplitBatch, list[Segment]], list[Part]],
    report: Report,
    *,
    locate: bool,
) -> list[list[Part]]:
    """Encodes the texts in batches, and gives for each text the results of its segments."""
    splitter = tiers.splitter_for(tokenizer, tiers.work_in(texts), report)
    may_cut = splitter.is_compiled and _suits_segments(tokenizer, locate=locate)

    def segments() -> Iterator[Segment]:
        for text in texts:
            if may_cut and len(text) > _BATCH_LENGTH:
                yield from segments_of(tokenizer, [text], _BATCH_LENGTH)
            else:
                yield Segment("", text)

    def encode(batch: list[Segment]) -> list[tuple[Segment, Part]]:
        with splitter.split(tokenizer, batch, specials, locate=locate) as split:
            return list(zip(batch, divide(split, batch), strict=True))

    batches = in_batches(segments(), _BATCH_LENGTH)
    parts: list[list[Part]] = []
    for segment, part in chain.from_iterable(splitter.map(encode, batches)):
        if not segment.left_context:
            parts.append([])
        parts[-1].append(part)
    return parts


def _suits_segments(tokenizer: Tokenizer, *, locate: bool) -> bool:
    if tokenizer.model.can_refuse_text:  # as it may do with a left context by itself
        return False
    # As in tokenizers, a character map can shift all the offsets after a deleted character.
    return not (locate and any(isinstance(step, Precompiled) for step in tokenizer.steps))


def _ids(split: SplitBatch, _segments: list[Segment]) -> list[Integers]:
    ids, edges = split.ids()
    return [ids[start:end] for start, end in pairwise(edges.tolist())]


def _columns(split: SplitBatch, segments: list[Segment]) -> list[tuple[Segment, Columns]]:
    columns, edges = split.columns()
    return list(zip(segments, columns.divided(edges), strict=True))


def _joined(parts: list[tuple[Segment, Columns]]) -> Columns:
    done = 0
    for (left_context, text), columns in parts:
        if left_context:
            columns.offsets[:] += done - len(left_context)
        done += len(text)
    return Columns.joined([columns for _, columns in parts])
