"""BPE on one piece, merge by merge."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from tokviz.engine.common.wording import counted
from tokviz.engine.explain.causes import Reason
from tokviz.engine.explain.merge_tree import MergeNode, built_from, forest
from tokviz.engine.explain.walkthrough.base import Candidate, Exercise, Frame, Walkthrough
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.trace import Fallback, LookUp, Merge
from tokviz.engine.tokenizer.labels import Label, Phrase

_RIVALS = 4


def ranked_pairs(model: BPE, symbols: list[int]) -> list[int | None]:
    """Returns the rank of each pair of neighbours."""
    joins = map(model.join, symbols, symbols[1:])
    return [rank for rank, _ in (found or (None, None) for found in joins)]


def rank_labels(model: BPE, ranks: Iterable[int | None]) -> list[str]:
    return ["–" if rank is None else model.ranking.label(rank) for rank in ranks]


def rivals_of(model: BPE, symbols: list[Label], ranks: list[int | None], winner: int) -> Phrase:
    """Names the best few of the other pairs that could merge now."""
    pairs = {
        (rank, symbols[at], symbols[at + 1]) for at, rank in enumerate(ranks) if rank is not None
    }
    others = sorted(pairs - {(ranks[winner], *symbols[winner : winner + 2])})
    phrase: Phrase = []
    for rank, left, right in others[:_RIVALS]:
        phrase += [", " if phrase else "Rivals: ", left, " + ", right]
        phrase.append(f" {model.ranking.label(rank)}")
    return phrase


def judge_guess(model: BPE, frame: Frame, gap: int) -> tuple[bool, Phrase]:
    """Tells whether the pair at this gap is the next to join, and why."""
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
    better = model.ranking.why_later
    return False, ["Not yet: ", *pair, f" can merge ({rank}), but another pair has {better}."]


class BPEWalkthrough(Walkthrough):
    model: BPE
    after_look_up = ", so no merge is needed"

    @property
    def skips_merges(self) -> bool:
        return len(self.piece) > 1 and any(isinstance(step, LookUp) for step in self.steps)

    @property
    def first_symbols(self) -> list[Label]:
        return list(map(self.labels.of_symbol, self.trace.symbols)) or super().first_symbols

    @property
    def merges_agree(self) -> bool:
        """Whether the merges, with `merges_anyway`, end in the token that the look-up found."""
        return self.symbols_before(len(self)) == [token.id for token in self.tokens]

    def summary(self, index: int) -> tuple[Phrase, str]:
        if isinstance(step := self.steps[index], Merge):
            return self._pair(step), self.model.ranking.label(step.rank)
        return super().summary(index)

    def trees(self, index: int) -> list[MergeNode]:
        if self.trace.symbols:
            return forest(self.tokenizer, self.trace.symbols, self.steps[:index])
        # It was found whole, so show how the merges would go.
        return built_from(self.tokenizer, self.tokens[0].id) if self.tokens else []

    def candidates(self, index: int) -> list[Candidate]:
        """Returns the merges before this step. Those that no later one has used are chosen."""
        edges, spans = list(range(len(self.trace.symbols) + 1)), []
        for step in self.steps[:index]:
            if isinstance(step, Merge):
                del edges[step.position + 1]
                spans.append((edges[step.position], edges[step.position + 1], step))
        standing = set(pairwise(edges))
        return [
            Candidate(
                start,
                end,
                self.labels[step.id],
                note=self.model.ranking.label(step.rank),
                chosen=(start, end) in standing,
                current=False,
            )
            for start, end, step in spans
        ]

    def exercise(self) -> Exercise | None:
        merges = [at for at, step in enumerate(self.steps) if isinstance(step, Merge)]
        if not merges:
            return None
        pairs = set()
        for symbols in map(self.symbols_before, merges):
            ranked = zip(ranked_pairs(self.model, symbols), pairwise(symbols), strict=True)
            pairs |= {(rank, *pair) for rank, pair in ranked if rank is not None}
        label, ranking = self.labels.of_symbol, self.model.ranking
        return Exercise(
            "Join the pair of neighbours that comes first in this list, the leftmost of equals, "
            "and write the new row. Repeat until no pair is in the list.",
            [([label(a), " + ", label(b)], ranking.label(rank)) for rank, a, b in sorted(pairs)],
            lines=len(merges),
        )

    def symbols_before(self, index: int) -> list[int]:
        symbols = list(self.trace.symbols)
        for step in self.steps[:index]:
            if isinstance(step, Merge):
                symbols[step.position : step.position + 2] = [step.id]
        return symbols

    def why_merge(self, step: Merge, ranks: list[int | None]) -> Phrase:
        ranking = self.model.ranking
        figure = f"{ranking.ordered_by.lower()} {ranking.label(step.rank)}"
        if len(ranks) - ranks.count(None) == 1:
            return [*self._pair(step), f" is the only pair that can merge ({figure}), so it joins."]
        tie = " Among equals, the leftmost goes first." if ranks.count(step.rank) > 1 else ""
        ending = f" {ranking.why_first} ({figure}), so it joins next.{tie}"
        return ["Of the neighbouring pairs, ", *self._pair(step), ending]

    def reason_before(self, place: int) -> Reason:
        """Replays the merges, watching the pair that lies across the boundary."""
        left, right = self.tokens[place - 1 : place + 1]
        symbols, loss = list(self.trace.symbols), Phrase()
        # The place in the row of the first symbol after the boundary.
        after = sum(start < right.start for _, start, _ in self.model.symbols(self.piece))

        def ranked_pair(at: int, rank: int) -> Phrase:
            first, second = map(self.labels.of_symbol, symbols[at : at + 2])
            return [first, " + ", second, f" ({self.model.ranking.label(rank)})"]

        for step in (step for step in self.steps if isinstance(step, Merge)):
            on_the_left = step.position < after
            takes_half = step.position in (after - 2, after)
            if takes_half and (across := self.model.join(symbols[after - 1], symbols[after])):
                rank, _ = across
                half = self.labels.of_symbol(symbols[after - on_the_left])
                loss = [*ranked_pair(after - 1, rank), " crossed here, but lost ", half]
                loss += [" to the earlier merge ", *ranked_pair(step.position, step.rank), ". "]
            symbols[step.position : step.position + 2] = [step.id]
            after -= on_the_left
        ending: Phrase = [
            "No merge joins ",
            self.labels[left.id],
            " and ",
            self.labels[right.id],
            ".",
        ]
        return Reason("lost half" if loss else "no merge", [*loss, *ending])

    def _pair(self, step: Merge) -> Phrase:
        ids = self.model.vocab.ids
        left, right = (
            self.labels[ids[text]] if text in ids else self.labels.of_spelling(text)
            for text in (step.left, step.right)
        )
        return [left, " + ", right]

    def _step_frame(self, index: int) -> Frame:
        step, symbols = self.steps[index], self.symbols_before(index)
        assert isinstance(step, Merge)
        labels, ranks = list(map(self.labels.of_symbol, symbols)), ranked_pairs(self.model, symbols)
        return Frame(
            labels,
            self.why_merge(step, ranks),
            active=(step.position, step.position + 1),
            gaps=rank_labels(self.model, ranks),
            joins=(step.position,),
            rivals=rivals_of(self.model, labels, ranks, step.position),
        )

    def _why_replaced(self, step: LookUp | Fallback) -> Phrase:
        sentence = super()._why_replaced(step)
        if self.merges_anyway and isinstance(step, LookUp):
            sentence.append(" The next steps show what the merges would do without the look-up.")
        return sentence

    def _verdict_on_merges(self) -> Frame:
        (token,), symbols = self.tokens, self.symbols_before(len(self))
        found, labels = self.labels[token.id], list(map(self.labels.of_symbol, symbols))
        if self.merges_agree:
            return Frame(labels, ["The merges reach the same token as the look-up: ", found, "."])
        sentence: Phrase = [
            f"Merges alone stop at {counted(len(symbols), 'token')}. Only the look-up reaches ",
            found,
            f", and that one token, id {token.id}, is what this tokenizer gives.",
        ]
        return Frame(labels, sentence, gaps=["–"] * (len(symbols) - 1))

    def _last_frame(self) -> Frame:
        if self.merges_anyway:
            return self._verdict_on_merges()
        if self.steps and not isinstance(self.steps[-1], Merge):
            return super()._last_frame()
        if len(self.tokens) == 1:
            return self._result_frame("The whole piece is one token, so nothing is left to merge.")
        result = counted(len(self.tokens), "token")
        frame = self._result_frame(
            f"The vocabulary has no merge for any pair that is left, so the piece is {result}."
        )
        return replace(frame, gaps=["–"] * (len(self.tokens) - 1))
