"""Searches for a text on which two tokenizers give different ids, and names the stage at fault."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tokviz.engine.difference import probes
from tokviz.engine.difference.pair import TokenizerPair
from tokviz.engine.errors import TokvizError
from tokviz.engine.labels import label_of_text, labels_of
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.text.corpus import Corpus, CorpusReader, lines_in
from tokviz.engine.tokenizer import NOTHING_ADDED, Tokenizer
from tokviz.engine.wording import counted

_SHRUNK = 8  # differing texts, of which the shortest result is reported
_ENTRIES_A_TEXT = 30
_LINES_A_TEXT = 20


@dataclass(frozen=True)
class DifferenceSearch:
    texts: int
    characters: int
    example: str | None = None
    ids: tuple[list[int] | None, ...] = ()
    stage: str = ""
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        if self.example is None:
            return (
                f"No difference found, in {counted(self.texts, 'text')} of "
                f"{counted(self.characters, 'character')} in all."
            )
        return (
            f"The ids differ on “{label_of_text(self.example)}”. The first stage that differs is "
            f"the {self.stage}."
        )


def _probes(first: Tokenizer, second: Tokenizer, reader: CorpusReader) -> Iterator[str]:
    yield from filter(
        None, [*probes.ordinary(), *probes.rare(first), *probes.rare(second), *probes.characters()]
    )
    entries = iter(dict.fromkeys([*probes.entries(first), *probes.entries(second)]))
    while group := list(islice(entries, _ENTRIES_A_TEXT)):
        yield "\n".join(group)
    for _, chunks in reader.texts():
        lines = lines_in(chunks)
        while group := list(islice(lines, _LINES_A_TEXT)):
            yield "\n".join([*group, ""])


def search_difference(
    first: Tokenizer, second: Tokenizer, corpus: Corpus, report: Report = silent
) -> DifferenceSearch:
    """Post-processors come last, as a start token that only one adds would hide all else."""
    pair, reader = (
        TokenizerPair(first, second, NOTHING_ADDED),
        CorpusReader(corpus, report),
    )
    examples: list[str] = []
    texts = characters = 0
    for texts, text in enumerate(_probes(first, second, reader), 1):
        characters += len(text)
        if texts % 500 == 0:
            report(Progress(f"Tried {texts:,} texts"))
        if pair.differ(text):
            examples.append(pair.shrink(text))
            if len(examples) == _SHRUNK or len(examples[-1]) == 1:
                break
    if not examples and (wrapped := TokenizerPair(first, second)).differ("a"):
        return DifferenceSearch(texts, characters, "a", tuple(wrapped.ids("a")), "post-processor")
    if not examples:
        return DifferenceSearch(texts, characters, notes=tuple(reader.notes))
    example = min(examples, key=len)
    return DifferenceSearch(
        texts, characters, example, tuple(pair.ids(example)), _first_stage(first, second, example)
    )


def _first_stage(first: Tokenizer, second: Tokenizer, text: str) -> str:
    """Formats put the same work into different stages, so results are compared as plain bytes."""

    def results(tokenizer: Tokenizer) -> dict[str, object]:
        pieces = tokenizer.split(text)
        normalized = tokenizer.normalize(text).replace("▁", " ").removeprefix(" ")
        cut = list(map(labels_of(tokenizer).bytes_of, pieces.texts))
        found = [each.token.id for each in pieces.found]
        return {"matching of added tokens": found, "normalizer": normalized, "pre-tokenizer": cut}

    try:
        ours, theirs = results(first), results(second)
    except TokvizError:
        return "pre-tokenizer"
    if ours["pre-tokenizer"] == theirs["pre-tokenizer"]:
        del ours["normalizer"]
    return next((stage for stage in ours if ours[stage] != theirs[stage]), "model")
