"""What each stage made of a text, and the steps that the model took on each piece."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import whole_document
from tokviz.engine.explain.boundaries import reason_before
from tokviz.engine.explain.causes import Cause
from tokviz.engine.models.trace import ModelStep, Trace
from tokviz.engine.pipeline.added_tokens import AddedTokenMatcher
from tokviz.engine.pipeline.pre_tokenizers import MarkedWords
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer.labels import plain
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, EncodeOptions, Tokenizer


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
    added: bool  # an added or special token, which the model never sees


@dataclass(frozen=True)
class Boundary:
    offset: int  # where the token after it starts, in code points
    cause: Cause
    sentence: str


@dataclass(frozen=True)
class _Steps:
    stages: list[StageResult]
    pieces: list[ExplainedPiece]
    ids: list[int]  # with what the post-processor adds


class Explanation(_Steps):
    """The stages, pieces and ids of one text.

    The tokenizer is no field, so that `dataclasses.asdict` gives plain data.
    """

    def __init__(
        self, tokenizer: Tokenizer, text: str, options: EncodeOptions = DEFAULT_OPTIONS
    ) -> None:
        super().__init__(**vars(_record(tokenizer, text, options)))
        self._tokenizer, self._text, self._options = tokenizer, text, options

    @cached_property
    def boundaries(self) -> list[Boundary]:
        """The boundary before each of the `ids`. They take longer than all the rest."""
        document = whole_document(Encoder(self._tokenizer, self._options), self._text)
        reasons = (reason_before(document, index) for index in range(len(document)))
        return [
            Boundary(token.start, reason.cause, plain(reason.sentence))
            for token, reason in zip(document.tokens(0, len(document)), reasons, strict=True)
        ]

    def as_json(self) -> dict[str, Any]:
        pieces = [
            vars(piece) | {"steps": [{"kind": s.kind, **asdict(s)} for s in piece.steps]}
            for piece in self.pieces
        ]
        return {
            "stages": list(map(asdict, self.stages)),
            "pieces": pieces,
            "ids": self.ids,
            "boundaries": list(map(asdict, self.boundaries)),
        }


def stage_title(tokenizer: Tokenizer, stage: Stage | AddedTokenMatcher) -> tuple[str, str]:
    """Says which of the five stages this belongs to, and its own name."""
    if isinstance(stage, AddedTokenMatcher):
        late = any(token.normalized for token in stage.by_spelling.values())
        return "added tokens", "in the normalized text" if late else "in the raw text"
    if isinstance(stage, MarkedWords):
        return "model", "cut where no token can reach across"
    normalizes = any(stage is normalizer for normalizer in tokenizer.normalizers)
    return "normalizer" if normalizes else "pre-tokenizer", type(stage).__name__


def _record(tokenizer: Tokenizer, text: str, options: EncodeOptions) -> _Steps:
    results = list(tokenizer.stages(text, options.specials, locate=True))
    stages = [StageResult(*stage_title(tokenizer, stage), left.spelled) for stage, left in results]
    _, last = results[-1]
    pieces = []
    for piece, (start, end) in zip(last, last.spans().tolist(), strict=True):
        trace = Trace()
        added = not isinstance(piece, str)
        if isinstance(piece, str):
            spelling, ids = piece, [token.id for token in tokenizer.model.tokenize(piece, trace)]
        else:
            spelling, ids = piece.text, [piece.token.id]
        pieces.append(
            ExplainedPiece(text[start:end], spelling, (start, end), ids, trace.steps, added)
        )
    whole = tokenizer.post_process(
        [tokenizer.tokenize(last)], add_special_tokens=options.add_special_tokens, locate=False
    )
    return _Steps(stages, pieces, whole.ids.tolist())
