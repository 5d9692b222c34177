"""How two tokenizers differ: in their tokens, in their stages, and in the ids that they give."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tokviz.engine.arrays import IntArray
from tokviz.engine.difference import probes
from tokviz.engine.difference.pair import TokenizerPair
from tokviz.engine.errors import TokvizError, counted, first_few
from tokviz.engine.labels import label_of_text, labels_of
from tokviz.engine.metadata import ROLES
from tokviz.engine.pipeline import byte_level
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.text.corpus import Corpus, CorpusReader, lines_in
from tokviz.engine.tokenizer import Tokenizer
from tokviz.present.overview import stage_names
from tokviz.present.token_facts import Facts

_SHRUNK = 8  # differing texts, of which the shortest result is reported
_ENTRIES_A_TEXT = 30
_LINES_A_TEXT = 20


@dataclass(frozen=True, eq=False)
class Overlap:
    """Each group holds rows of (id in the first, id in the second), with -1 for none."""

    groups: dict[str, IntArray]
    differences: Facts


def _by_meaning(tokenizer: Tokenizer) -> dict[tuple[bytes, bool], int]:
    """Tokens by the bytes that they stand for, so that `Ġthe`, `▁the` and BERT's `the` meet."""
    labels, model, found = labels_of(tokenizer), tokenizer.model, {}
    for token_id, spelling in sorted(tokenizer.spellings.items(), reverse=True):
        data, added = labels.data_of(token_id), token_id in tokenizer.added_by_id
        prefix, _, suffix = labels.split_marks(spelling)
        opens_word = bool(model.continuing_subword_prefix) and not prefix and not added
        is_spare = (
            byte_level.fallback_byte(spelling) is not None
            and data.decode("latin-1") in model.vocab.ids
        )
        spaced = (b" " if opens_word else b"") + data + (b" " if suffix else b"")
        found[spaced, is_spare and data.isascii()] = token_id
    return found


def overlap(first: Tokenizer, second: Tokenizer) -> Overlap:
    ours, theirs = _by_meaning(first), _by_meaning(second)
    rows = np.array(
        sorted((ours.get(key, -1), theirs.get(key, -1)) for key in ours | theirs), np.int64
    )
    a, b = (rows := rows.reshape(-1, 2)).T
    shared = (a >= 0) & (b >= 0)
    groups = {
        "shared": rows[shared],
        "first": rows[b < 0],
        "second": rows[a < 0],
        "moved": rows[shared & (a != b)],
    }
    return Overlap(groups, _differences(first, second))


def _differences(first: Tokenizer, second: Tokenizer) -> Facts:
    facts: Facts = {}

    def contrast(title: str, one: str, other: str) -> None:
        facts[title] = f"{one}  ≠  {other}" if one != other else f"{one}, with other settings"

    if first.summary != second.summary:
        contrast("Model", first.summary, second.summary)
    for title, name in {
        "Normalizer": "normalizers",
        "Pre-tokenizer": "pre_tokenizers",
        "Post-processor": "post_processors",
        "Decoder": "decoders",
    }.items():
        if (one := getattr(first, name)) != (other := getattr(second, name)):
            contrast(title, stage_names(one), stage_names(other))
    for role in ROLES:
        one, other = (
            str(labels_of(t)[t.meta.roles[role].id]) if role in t.meta.roles else "none"
            for t in (first, second)
        )
        if one != other:
            contrast(role, one, other)
    ours, theirs = ({token.content: token for token in t.added_tokens} for t in (first, second))
    specials = {
        "Special in first only": [text for text in ours if text not in theirs],
        "Special in second only": [text for text in theirs if text not in ours],
        "Other id or flags": [text for text in ours if theirs.get(text, ours[text]) != ours[text]],
    }
    for title, texts in specials.items():
        if texts:
            shown = [str(label_of_text(text)) for text in texts[:5]]
            facts[title] = f"{len(texts):,}: {first_few(shown, 4, ' ')}"
    return facts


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
        TokenizerPair(first, second, add_special_tokens=False),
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
