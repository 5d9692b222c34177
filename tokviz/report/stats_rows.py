"""The rows of `stats`, for the command and for Python."""

from collections.abc import Sequence

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.encoding.corpus_scan import COUNTED_BY
from tokviz.engine.stats import metrics
from tokviz.engine.stats.measuring import Measure
from tokviz.engine.stats.tally import Tally
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.languages import find_file


def at_sizes(
    tokenizers: Sequence[Tokenizer], sizes: Sequence[int] | None
) -> tuple[list[Tokenizer], list[str]]:
    """Cuts each BPE tokenizer to each size that it reaches, and notes those that stay whole."""
    if not sizes:
        return list(tokenizers), []
    notes = [
        f"{each.meta.name} is {each.model.kind}, and only BPE can be cut to a size."
        for each in tokenizers
        if not each.bpe
    ]
    if len(notes) == len(tokenizers) > 0:
        raise TokvizError(f"{notes[0]} Leave out the sizes, or train a vocabulary for each.")
    cut = [variant for each in tokenizers for variant in _at_sizes(each, sizes)]
    return cut, [f"{note} It is measured whole." for note in notes]


def _at_sizes(tokenizer: Tokenizer, sizes: Sequence[int]) -> list[Tokenizer]:
    if not tokenizer.bpe:
        return [tokenizer]
    truncation, own = Truncation(tokenizer), tokenizer.vocab_size
    reachable = dict.fromkeys(min(size, own) for size in sizes)
    return [
        truncation.truncated(n).named(tokenizer.meta.name) if n < own else tokenizer
        for n in reachable
    ]


def base_tally(found: Measure, relative_to: str) -> Tally:
    """Returns the tally that others are relative to. An empty file cannot be chosen."""
    return found.files[find_file((n for n, each in found.files.items() if each.bytes), relative_to)]


def rows_of(found: Measure, relative_to: str | None) -> list[metrics.Figures]:
    """Gives a row for each file."""
    rows = [metrics.figures(found, tally, name) for name, tally in found.files.items()]
    if relative_to:
        unit = max(base_tally(found, relative_to).ids.total(), 1)
        for row, tally in zip(rows, found.files.values(), strict=True):
            row["relative_tokens"] = tally.ids.total() / unit
    return [row | {"counted_by": COUNTED_BY} for row in rows]
