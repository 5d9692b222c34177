"""What each stage made of a text, and the steps that the model took on each piece."""

from dataclasses import asdict, dataclass
from typing import Any

from tokviz.engine.models.trace import ModelStep, Trace
from tokviz.engine.pipeline.added_tokens import AddedTokenMatcher, Specials
from tokviz.engine.pipeline.pieces import Pieces
from tokviz.engine.pipeline.pre_tokenizers import MarkedWords
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer import Tokenizer


@dataclass(frozen=True)
class StageResult:
    stage: str  # "added tokens", "normalizer", "pre-tokenizer" or "model"
    name: str
    pieces: list[str]


@dataclass(frozen=True)
class ExplainedPiece:
    text: str  # as it stands in the input
    spelling: str  # as the model was given it
    span: tuple[int, int]
    ids: list[int]
    steps: list[ModelStep]


@dataclass(frozen=True)
class Explanation:
    stages: list[StageResult]
    pieces: list[ExplainedPiece]
    ids: list[int]  # with what the post-processor adds

    def as_json(self) -> dict[str, Any]:
        pieces = [
            vars(piece) | {"steps": [{"kind": s.kind, **asdict(s)} for s in piece.steps]}
            for piece in self.pieces
        ]
        return {"stages": list(map(asdict, self.stages)), "pieces": pieces, "ids": self.ids}


def stage_title(tokenizer: Tokenizer, stage: Stage | AddedTokenMatcher) -> tuple[str, str]:
    """Which of the five stages this belongs to, and its own name."""
    if isinstance(stage, AddedTokenMatcher):
        late = any(token.normalized for token in stage.by_spelling.values())
        return "added tokens", "in the normalized text" if late else "in the raw text"
    if isinstance(stage, MarkedWords):
        return "model", "cut where no token can reach across"
    normalizes = any(stage is normalizer for normalizer in tokenizer.normalizers)
    return "normalizer" if normalizes else "pre-tokenizer", type(stage).__name__


def piece_texts(pieces: Pieces) -> list[str]:
    found = iter(pieces.found)
    return [text or next(found).text for text in pieces.texts]


def explain(tokenizer: Tokenizer, text: str, specials: Specials = "parse") -> Explanation:
    results = list(tokenizer.stages(text, specials, locate=True))
    stages = [StageResult(*stage_title(tokenizer, s), piece_texts(p)) for s, p in results]
    last = results[-1][1]
    found = iter(last.found)
    pieces = []
    for spelling, (start, end) in zip(last.texts, last.spans().tolist(), strict=True):
        trace = Trace()
        if spelling:
            ids = [token[0] for token in tokenizer.model.tokenize(spelling, trace)]
        else:
            added = next(found)
            spelling, ids = added.text, [added.token.id]
        pieces.append(ExplainedPiece(text[start:end], spelling, (start, end), ids, trace.steps))
    whole = tokenizer.post_process(
        [tokenizer.tokenize(last)], add_special_tokens=True, locate=False
    )
    return Explanation(stages, pieces, whole.ids.tolist())
