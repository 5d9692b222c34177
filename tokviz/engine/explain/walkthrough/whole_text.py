"""BPE on a whole text in rank order: each step is one merge, wherever it applies."""

from collections import Counter
from heapq import merge as interleave
from itertools import groupby

from tokviz.engine.common.wording import counted
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.explain.merge_tree import MergeNode, forest
from tokviz.engine.explain.walkthrough.base import Candidate, Frame
from tokviz.engine.explain.walkthrough.bpe import (
    BPEWalkthrough,
    rank_labels,
    ranked_pairs,
    rivals_of,
)
from tokviz.engine.models.trace import Merge
from tokviz.engine.tokenizer.labels import Phrase, labels_of


class TextWalkthrough:
    """The merges of all pieces, interleaved by rank, as pieces do not affect each other."""

    def __init__(self, encoder: Encoder, text: str, *, merges_anyway: bool = False) -> None:
        self.tokenizer = tokenizer = encoder.tokenizer
        assert tokenizer.bpe
        self.model, self._labels = tokenizer.bpe, labels_of(tokenizer)
        self._walks: list[BPEWalkthrough | None] = []  # None for an added token
        self._results: list[list[int]] = []
        for each in tokenizer.split(text, encoder.options.specials):
            if isinstance(each, str):
                self._walks.append(BPEWalkthrough(tokenizer, each, merges_anyway=merges_anyway))
                self._results.append(self.model.ids(each))
            else:
                self._walks.append(None)
                self._results.append([each.token.id])
        self._found_whole = [w for w in self._walks if w is not None and w.skips_merges]
        self.skips_merges = bool(self._found_whole)
        self.merges_anyway = merges_anyway and self.skips_merges
        queues = [
            [(step, piece, at) for at, step in enumerate(walk.steps) if isinstance(step, Merge)]
            for piece, walk in enumerate(self._walks)
            if walk is not None
        ]
        ordered = interleave(*queues, key=lambda entry: entry[0].rank)
        same_pair = groupby(ordered, lambda entry: (entry[0].left, entry[0].right))
        self._groups = [list(group) for _, group in same_pair]

    def __len__(self) -> int:
        return len(self._groups)

    def summary(self, index: int) -> tuple[Phrase, str]:
        _, piece, at = self._groups[index][0]
        walk, times = self._walks[piece], len(self._groups[index])
        assert walk is not None
        phrase, rank = walk.summary(at)
        return [*phrase, f"  × {times}" if times > 1 else ""], rank

    def _progress(self, index: int) -> dict[int, int]:
        """Counts how many of its own steps each piece has taken."""
        return {piece: at + 1 for group in self._groups[:index] for _, piece, at in group}

    def frame(self, index: int) -> Frame:
        done, last = self._progress(index), index == len(self)
        symbols: list[int] = []
        ranks: list[int | None] = []
        gaps: list[str] = []
        firsts = []
        for piece, walk in enumerate(self._walks):
            own = self._results[piece]
            if walk is not None and walk.trace.symbols and not last:
                own = walk.symbols_before(done.get(piece, 0))
            own_ranks = ranked_pairs(self.model, own) if not last else [None] * (len(own) - 1)
            firsts.append(len(symbols))
            symbols += own
            ranks += [*own_ranks, None] if own else []
            gaps += [*rank_labels(self.model, own_ranks), ""] if own else []
        labels = list(map(self._labels.of_symbol, symbols))
        if last:
            return Frame(labels, [self._ending(len(labels))], gaps=gaps[:-1])
        joins, earlier = [], Counter[int]()
        for step, piece, _ in self._groups[index]:  # each join shifts the later ones of its piece
            joins.append(firsts[piece] + step.position + earlier[piece])
            earlier[piece] += 1
        active = {at + half for at in joins for half in (0, 1)}
        rivals = rivals_of(self.model, labels, ranks, joins[0])
        return Frame(labels, self._sentence(index, ranks), active, gaps[:-1], joins, rivals)

    def _sentence(self, index: int, ranks: list[int | None]) -> Phrase:
        (step, piece, _), times = self._groups[index][0], len(self._groups[index])
        walk = self._walks[piece]
        assert walk is not None
        # Equal pairs all join in this step, so they are no tie.
        others = [rank for rank in ranks if rank != step.rank]
        sentence = walk.why_merge(step, [step.rank, *others]) + (
            [f" It does so in {times} places."] if times > 1 else []
        )
        return [self._look_ups(), *sentence] if self.skips_merges and not index else sentence

    def _look_ups(self) -> str:
        then = "but the merges are shown anyway" if self.merges_anyway else "with no merging"
        return f"The look-up found {counted(len(self._found_whole), 'piece')} whole, {then}. "

    def _ending(self, tokens: int) -> str:
        result = counted(tokens, "token")
        ending = f"No pair inside a piece has a merge, so the text is {result}."
        if not self.merges_anyway:
            return self._look_ups() + ending if self.skips_merges and not len(self) else ending
        if short := sum(not walk.merges_agree for walk in self._found_whole):
            return (
                f"In {counted(short, 'piece')}, merges alone stop short of the token that the "
                f"look-up finds. With the look-up, as shown here, the text is {result}."
            )
        return f"{ending} The merges reach the same tokens as the look-up."

    def trees(self, index: int) -> list[MergeNode]:
        done, trees = self._progress(index), []
        for piece, walk in enumerate(self._walks):
            if walk is not None and walk.trace.symbols:
                trees += walk.trees(done.get(piece, 0))
            else:
                trees += forest(self.tokenizer, self._results[piece], ())
        return trees

    def candidates(self, index: int) -> list[Candidate]:
        return []
