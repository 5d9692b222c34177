"""A model's recorded steps on one piece, as frames that can be shown and put into words."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from tokviz.engine.errors import counted
from tokviz.engine.explain.merge_tree import MergeNode, built_from, forest
from tokviz.engine.labels import Label, Phrase, labels_of
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import JoinedRanks, Scores
from tokviz.engine.models.trace import Attempt, Edge, Fallback, LookUp, Merge, ModelStep, Trace
from tokviz.engine.tokenizer import Tokenizer

_RIVALS = 4


@dataclass(frozen=True)
class Frame:
    symbols: list[Label]
    sentence: Phrase
    active: Collection[int] = ()  # the symbols that the step is about
    gaps: list[str] = field(default_factory=list)  # for BPE, each pair's rank; empty between pieces
    joins: Collection[int] = ()  # the gaps that this step closes
    rivals: Phrase = field(default_factory=list)


@dataclass(frozen=True)
class Candidate:
    """Characters that WordPiece or Unigram considered as one token."""

    start: int
    end: int
    label: Label
    note: str
    chosen: bool
    current: bool


def ranked_pairs(model: BPE, symbols: list[int]) -> list[int | None]:
    return [found[0] if found else None for found in map(model.join, symbols, symbols[1:])]


def rank_labels(model: BPE, ranks: Iterable[int | None]) -> list[str]:
    return ["–" if rank is None else model.ranking.label(rank) for rank in ranks]


def rivals_of(model: BPE, symbols: list[Label], ranks: list[int | None], winner: int) -> Phrase:
    """The best few of the other pairs that could merge now."""
    others = {
        (rank, symbols[at], symbols[at + 1]) for at, rank in enumerate(ranks) if rank is not None
    }
    phrase: Phrase = []
    for rank, left, right in sorted(others - {(ranks[winner], *symbols[winner : winner + 2])})[
        :_RIVALS
    ]:
        phrase += [
            ", " if phrase else "Rivals: ",
            left,
            " + ",
            right,
            f" {model.ranking.label(rank)}",
        ]
    return phrase


def judge_guess(model: BPE, frame: Frame, gap: int) -> tuple[bool, Phrase]:
    """Whether the pair at this gap is the next to join, and why."""
    if gap in frame.joins:
        return True, ["Right. ", *frame.sentence]
    pair: Phrase = [frame.symbols[gap], " + ", frame.symbols[gap + 1]]
    rank, best = frame.gaps[gap], frame.gaps[min(frame.joins)]
    if not rank:
        return False, ["No: ", *pair, " lie in different pieces, and no merge crosses a cut."]
    if rank == "–":
        return False, ["No: the vocabulary has no merge for ", *pair, "."]
    if rank == best:
        return False, [
            "Nearly: ",
            *pair,
            " ties for first place, but the leftmost pair goes first.",
        ]
    better = (
        "a higher score"
        if isinstance(model.ranking, Scores)
        else "a lower number, and so comes first"
    )
    return False, ["Not yet: ", *pair, f" can merge ({rank}), but another pair has {better}."]


class Walkthrough:
    """Frame n shows the piece as step n finds it. One more frame shows the result."""

    def __init__(self, tokenizer: Tokenizer, piece: str) -> None:
        self.tokenizer, self.piece = tokenizer, piece
        self.model, self.labels = tokenizer.model, labels_of(tokenizer)
        self.trace = Trace()
        self.tokens = self.model.tokenize(piece, self.trace)
        self.steps = self.trace.steps

    def __len__(self) -> int:
        return len(self.steps)

    def spans(self, index: int) -> list[Candidate]:
        """What has been tried up to this step. For Unigram that is the lattice."""
        seen = [step for step in self.steps[: index + 1] if isinstance(step, Attempt | Edge)]
        current = self.steps[index] if index < len(self.steps) else None
        last = current or self._arrivals.get(len(self.piece))
        path = self._path_through(last) if isinstance(last, Edge) else []
        return [
            Candidate(
                s.start, s.end, self._edge_label(s), f"{s.score:.1f}", s in path, s is current
            )
            if isinstance(s, Edge)
            else Candidate(
                s.start, s.end, self.labels.of_spelling(s.text), *_outcome(s), s is current
            )
            for s in seen
        ]

    def summary(self, index: int) -> tuple[Phrase, str]:
        """A step in brief, and its rank or outcome."""
        labels = self.labels
        match self.steps[index]:
            case Merge() as step:
                assert isinstance(self.model, BPE)
                return self._pair(step), self.model.ranking.label(step.rank)
            case LookUp(text, token_id) | Attempt(_, _, text, token_id):
                if token_id is None:
                    return [labels.of_spelling(text)], "no token"
                return [labels[token_id]], f"id {token_id}"
            case Fallback(text, ids):
                result: Phrase = [labels[i] for i in ids[:8]] or ["dropped"]
                return [labels.of_spelling(text), " → ", *result], ""
            case Edge() as edge:
                return [self._edge_label(edge)], f"{edge.total:.2f}" + (
                    " best" if edge.best else ""
                )

    def frame(self, index: int) -> Frame:
        if index == len(self.steps):
            return self._last_frame()
        step = self.steps[index]
        match step:
            case Merge():
                return self.merge_frame(step, self.symbols_before(index))
            case Attempt():
                return self._attempt_frame(step, index)
            case Edge():
                return self._edge_frame(step)
        return Frame([self.labels.of_spelling(step.text)], self._why_replaced(step), range(1))

    def trees(self, index: int) -> list[MergeNode]:
        if self.trace.symbols:
            return forest(self.tokenizer, self.trace.symbols, self.steps[:index])
        if isinstance(self.model, BPE) and self.tokens:  # found whole: show how merges would go
            return built_from(self.tokenizer, self.tokens[0][0])
        return []

    def symbols_before(self, index: int) -> list[int]:
        symbols = list(self.trace.symbols)
        for step in self.steps[:index]:
            if isinstance(step, Merge):
                symbols[step.position : step.position + 2] = [step.id]
        return symbols

    def _labels(self, symbols: list[int]) -> list[Label]:
        return list(map(self.labels.of_symbol, symbols))

    def _pair(self, step: Merge) -> Phrase:
        ids = self.model.vocab.ids
        left, right = (
            self.labels[ids[text]] if text in ids else self.labels.of_spelling(text)
            for text in (step.left, step.right)
        )
        return [left, " + ", right]

    def merge_frame(self, step: Merge, symbols: list[int]) -> Frame:
        assert isinstance(self.model, BPE)
        labels, ranks, at = self._labels(symbols), ranked_pairs(self.model, symbols), step.position
        sentence, rivals = self.why_merge(step, ranks), rivals_of(self.model, labels, ranks, at)
        return Frame(labels, sentence, (at, at + 1), rank_labels(self.model, ranks), (at,), rivals)

    def why_merge(self, step: Merge, ranks: list[int | None]) -> Phrase:
        assert isinstance(self.model, BPE)
        ranking = self.model.ranking
        rank = ranking.label(step.rank)
        if isinstance(ranking, Scores):
            best, figure = "spells the token with the highest score", f"score {rank}"
        elif isinstance(ranking, JoinedRanks):
            best, figure = "spells the token with the lowest rank", f"rank {rank}"
        else:
            best, figure = "was learned first", f"merge {rank}"
        if len(ranks) - ranks.count(None) == 1:
            return [*self._pair(step), f" is the only pair that can merge ({figure}), so it joins."]
        tie = " Among equals, the leftmost goes first." if ranks.count(step.rank) > 1 else ""
        ending = f" {best} ({figure}), so it joins next.{tie}"
        return ["Of the neighbouring pairs, ", *self._pair(step), ending]

    def _why_replaced(self, step: LookUp | Fallback) -> Phrase:
        subject = self.labels.of_spelling(step.text)
        if isinstance(step, LookUp):
            if step.id is None:
                return [subject, " is not in the vocabulary, so it becomes the unknown token."]
            skipped = ", so no merge is needed" if isinstance(self.model, BPE) else ""
            return [
                "This tokenizer looks the whole piece up first. ",
                subject,
                f" is token {step.id}{skipped}.",
            ]
        if not step.ids:
            return [subject, " has no token, and there is no unknown token, so it is dropped."]
        if step.ids == (self.model.unk_id,):
            return [
                subject,
                " cannot be spelled with this vocabulary, so it becomes ",
                self.labels[step.ids[0]],
                ".",
            ]
        return [
            subject,
            f" has no token, so it falls back to its {counted(len(step.ids), 'byte')}.",
        ]

    def _rest(self, start: int) -> list[Label]:
        return [self.labels.of_spelling(char) for char in self.piece[start : start + 200]]

    def _attempt_frame(self, step: Attempt, index: int) -> Frame:
        done = [
            self.labels[s.id]
            for s in self.steps[:index]
            if isinstance(s, Attempt) and s.id is not None
        ]
        if step.id is None:
            tried = self.labels.of_spelling(step.text)
            then = "one character less" if step.end - step.start > 1 else "nothing more"
            sentence: Phrase = [tried, f" is not in the vocabulary, so WordPiece tries {then}."]
        else:
            tried = self.labels[step.id]
            sentence = [tried, " is the longest token that fits here, so WordPiece takes it."]
        return Frame(
            [*done, tried, *self._rest(step.end)], sentence, range(len(done), len(done) + 1)
        )

    @cached_property
    def _arrivals(self) -> dict[int, Edge]:
        """The best token that ends at each place. It is settled before any edge leaves there."""
        return {step.end: step for step in self.steps if isinstance(step, Edge) and step.best}

    def _edge_label(self, edge: Edge) -> Label:
        text = self.piece[edge.start : edge.end]
        return self.labels[edge.id] if edge.id >= 0 else self.labels.of_spelling(text)

    def _path_through(self, edge: Edge) -> list[Edge]:
        """The edge, and backwards from it the best path to its start."""
        path = [edge]
        while path[-1].start:
            path.append(self._arrivals[path[-1].start])
        return path

    def _edge_frame(self, edge: Edge) -> Frame:
        path = self._path_through(edge)
        verdict = (
            "the best path to here so far"
            if edge.best
            else "no better than an earlier path to here"
        )
        sentence: Phrase = [
            self._edge_label(edge),
            f" scores {edge.score:.2f}. With the tokens before it, the total is "
            f"{edge.total:.2f}: {verdict}.",
        ]
        symbols = [*map(self._edge_label, reversed(path)), *self._rest(edge.end)]
        return Frame(symbols, sentence, range(len(path) - 1, len(path)))

    def _last_frame(self) -> Frame:
        ids = [token[0] for token in self.tokens]
        result = counted(len(ids), "token")
        last: ModelStep | None = self.steps[-1] if self.steps else None
        gaps: list[str] = []
        if isinstance(last, Edge):
            sentence = f"No other way to cover the piece scores more than this one, in {result}."
        elif not isinstance(self.model, BPE) or isinstance(last, LookUp | Fallback):
            sentence = f"The piece is done: it is {result}."
        elif len(ids) == 1:
            sentence = "The whole piece is one token, so nothing is left to merge."
        else:
            gaps = ["–"] * (len(ids) - 1)
            sentence = (
                f"The vocabulary has no merge for any pair that is left, so the piece is {result}."
            )
        return Frame(self._labels(ids), [sentence], gaps=gaps)


def _outcome(attempt: Attempt) -> tuple[str, bool]:
    return ("no", False) if attempt.id is None else ("yes", True)
