"""What each stage changed in a text, dropped from it or added to it."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from tokviz.engine.common.wording import counted
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.explain.explanation import stage_title
from tokviz.engine.models.trace import Fallback, Trace
from tokviz.engine.pipeline.columns import INSERTED
from tokviz.engine.pipeline.pieces import Pieces

# "token" is an added token that was cut out of the text.
Change = Literal["same", "changed", "added", "dropped", "token"]
ChangedText = tuple[str, Change]


@dataclass(frozen=True)
class StageChanges:
    stage: str
    name: str
    summary: str
    pieces: list[list[ChangedText]]


def _characters(pieces: Pieces) -> list[tuple[str, int, int]]:
    """Returns each character, where in the original it came from, and the number of its piece."""
    assert pieces.origins is not None
    owners = [(char, number) for number, text in enumerate(pieces.texts) for char in text]
    origins = pieces.origins[:, 0].tolist()
    return [(char, at, number) for (char, number), at in zip(owners, origins, strict=True)]


def _by_origin(pieces: Pieces) -> dict[int, str]:
    texts: dict[int, str] = defaultdict(str)
    for char, origin, _ in _characters(pieces):
        texts[origin] += char
    return texts


def _changes(old: str, new: str) -> list[Change]:
    """Says for each character of `new` whether it is the same, changed or added."""
    at = new.rfind(old)
    if at < 0:
        return ["changed"] * len(new)
    return ["same" if at <= place < at + len(old) else "added" for place in range(len(new))]


def _compare(before: Pieces, after: Pieces) -> list[list[ChangedText]]:
    old, new = _by_origin(before), _by_origin(after)
    changes = {origin: iter(_changes(old.get(origin, ""), text)) for origin, text in new.items()}
    entries: list[tuple[int, int | None, str, Change]] = [
        (origin, number, char, next(changes[origin])) for char, origin, number in _characters(after)
    ]
    for number, piece in enumerate(after):
        if not isinstance(piece, str):
            entries.append((piece.span[0], number, piece.text, "token"))
    taken = {at for found in after.found for at in range(*found.span)}
    entries += [(at, None, old[at], "dropped") for at in old.keys() - new.keys() - taken]
    entries.sort(key=lambda entry: entry[0])
    pieces: dict[int, list[ChangedText]] = defaultdict(list)
    current = 0
    for _, owner, text, change in entries:
        current = current if owner is None else owner
        pieces[current].append((text, change))
    return [
        [
            ("".join(text for text, _ in run), change)
            for change, run in groupby(runs, lambda r: r[1])
        ]
        for _, runs in sorted(pieces.items())
    ]


def _summary(pieces: list[list[ChangedText]], opening: list[str]) -> str:
    totals: dict[Change, int] = defaultdict(int)
    for text, change in (run for piece in pieces for run in piece):
        totals[change] += len(text)
    kinds: tuple[Change, ...] = ("changed", "added", "dropped")
    parts = [f"{counted(totals[kind], 'character')} {kind}" for kind in kinds if totals[kind]]
    return ", ".join(opening + parts) or "no change"


def stage_changes(encoder: Encoder, text: str) -> list[StageChanges]:
    tokenizer, results = encoder.tokenizer, []
    before = Pieces.of(text, track=True)
    for stage, after in tokenizer.stages(text, encoder.options.specials, locate=True):
        pieces, (title, name) = _compare(before, after), stage_title(tokenizer, stage)
        if title == "added tokens":
            summary = f"{len(after.found) - len(before.found) or 'none'} found"
        else:
            summary = _summary(
                pieces, [counted(len(after.texts), "piece")] if title != "normalizer" else []
            )
        results.append(StageChanges(title, name, summary, pieces))
        before = after
    return [*results, *_model_and_after(encoder, before)]


def _model_and_after(encoder: Encoder, pieces: Pieces) -> list[StageChanges]:
    tokenizer = encoder.tokenizer
    tokens: list[list[ChangedText]] = []
    for each in pieces:
        if not isinstance(each, str):
            tokens.append([(each.token.content, "token")])
            continue
        trace = Trace()
        ids = [token.id for token in tokenizer.model.tokenize(each, trace)]
        fallbacks = [step for step in trace.steps if isinstance(step, Fallback)]
        fallback_ids = {tokenizer.model.unk_id, *(i for step in fallbacks for i in step.ids)}
        tokens += [[(tokenizer.spell(i), "changed" if i in fallback_ids else "same")] for i in ids]
        tokens += [[(step.text, "dropped")] for step in fallbacks if not step.ids]
    columns = tokenizer.tokenize(pieces)
    add = encoder.options.add_special_tokens
    final = tokenizer.post_process([columns], add_special_tokens=add, locate=False)
    wrapped: list[list[ChangedText]] = [
        [(tokenizer.spell(i), "added" if piece == INSERTED else "same")]
        for i, piece in zip(final.ids.tolist(), final.pieces.tolist(), strict=True)
    ]
    new = int((final.pieces == INSERTED).sum())
    names = ", ".join(type(each).__name__ for each in tokenizer.post_processors) or "none"
    summary = f"{counted(new, 'token')} added" if new else "no change"
    return [
        StageChanges("model", tokenizer.model.kind, counted(len(columns), "token"), tokens),
        StageChanges("post-processor", names, summary, wrapped),
    ]
