"""What each stage changed in a text, dropped from it or added to it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Literal

from tokviz.engine.common.wording import counted
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.explain.explanation import stage_title
from tokviz.engine.explain.split_marks import SplitMarks, split_marks
from tokviz.engine.models.trace import Fallback, Trace
from tokviz.engine.pipeline.columns import INSERTED
from tokviz.engine.pipeline.pieces import Pieces
from tokviz.engine.pipeline.pre_tokenizers import ByteLevel
from tokviz.engine.pipeline.steps import Stage

# "token" is an added token that was cut out of the text.
Change = Literal["same", "changed", "added", "dropped", "token"]
ChangedText = tuple[str, Change]


@dataclass(frozen=True)
class StageChanges:
    stage: str
    name: str
    summary: str
    pieces: list[list[ChangedText]]
    subject: object = None  # the stage itself or the model, whose settings can be shown
    line_starts: frozenset[int] = frozenset()  # the pieces that open a line of the text
    ids: Sequence[int | None] = ()  # of the pieces, once they are tokens
    marks: SplitMarks | None = None  # if it cuts by a pattern
    place: int = 0  # among the pre-tokenizers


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
        return ["same" if new in old else "changed"] * len(new)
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
    parts = [f"{totals[kind]:,} {kind}" for kind in kinds if totals[kind]]
    return ", ".join(opening + parts) or "no change"


def _effect(text: str, before: Pieces, after: Pieces, title: str, name: str) -> StageChanges:
    pieces, starts = _compare(before, after), after.spans()[:, 0].tolist()
    if title == "added tokens":
        summary = f"{len(after.found) - len(before.found) or 'none'} found"
    else:
        has_cut = len(after.texts) != len(before.texts)
        summary = _summary(pieces, [counted(len(after.texts), "piece")] if has_cut else [])
    lines = (n for n, (last, own) in enumerate(pairwise(starts), 1) if "\n" in text[last:own])
    return StageChanges(title, name, summary, pieces, line_starts=frozenset(lines))


def stage_changes(encoder: Encoder, text: str) -> list[StageChanges]:
    """Lists every stage with its effect. GPT-2's ByteLevel is two: its pattern, and its letters."""
    tokenizer, results = encoder.tokenizer, []
    before = Pieces.of(text, track=True)
    for stage, after in tokenizer.stages(text, encoder.options.specials, locate=True):
        title, name = stage_title(tokenizer, stage)
        marks = split_marks(stage, before) if isinstance(stage, Stage) else None
        if marks:
            cut = before.through(stage.steps[:-1]) if isinstance(stage, ByteLevel) else after
            place = [each is stage for each in tokenizer.pre_tokenizers].index(True)
            effect = _effect(text, before, cut, title, name)
            results.append(replace(effect, subject=stage, marks=marks, place=place))
            before = cut
        if not marks or isinstance(stage, ByteLevel):
            results.append(replace(_effect(text, before, after, title, name), subject=stage))
        if len(results) == 1 and not tokenizer.normalizers:
            results.append(
                replace(_effect(text, after, after, "normalizer", "none"), summary="none")
            )
        before = after
    return [*results, *_model_and_after(encoder, before)]


def _model_and_after(encoder: Encoder, pieces: Pieces) -> list[StageChanges]:
    tokenizer = encoder.tokenizer
    tokens: list[list[ChangedText]] = []
    token_ids: list[int | None] = []
    for each in pieces:
        if not isinstance(each, str):
            tokens.append([(each.token.content, "token")])
            token_ids.append(each.token.id)
            continue
        trace = Trace()
        ids = [token.id for token in tokenizer.model.tokenize(each, trace)]
        fallbacks = [step for step in trace.steps if isinstance(step, Fallback)]
        fallback_ids = {tokenizer.model.unk_id, *(i for step in fallbacks for i in step.ids)}
        tokens += [[(tokenizer.spell(i), "changed" if i in fallback_ids else "same")] for i in ids]
        tokens += [[(step.text, "dropped")] for step in fallbacks if not step.ids]
        token_ids += [*ids, *(None for step in fallbacks if not step.ids)]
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
    count = counted(len(columns), "token")
    return [
        StageChanges("model", tokenizer.model.kind, count, tokens, tokenizer.model, ids=token_ids),
        StageChanges("post-processor", names, summary, wrapped, ids=final.ids.tolist()),
    ]
