"""Unigram on one piece, as each token that fits is weighed."""

from functools import cached_property
from math import inf

from tokviz.engine.common.wording import counted
from tokviz.engine.explain.causes import Reason
from tokviz.engine.explain.walkthrough.base import Candidate, Exercise, Frame, Walkthrough
from tokviz.engine.models.trace import Edge
from tokviz.engine.tokenizer.labels import Label, Phrase


class UnigramWalkthrough(Walkthrough):
    def summary(self, index: int) -> tuple[Phrase, str]:
        if isinstance(edge := self.steps[index], Edge):
            return [self._edge_label(edge)], f"{edge.total:.2f}" + (" best" if edge.best else "")
        return super().summary(index)

    def candidates(self, index: int) -> list[Candidate]:
        """Returns the lattice so far."""
        current = self.steps[index] if index < len(self.steps) else None
        last = current or self._arrivals.get(len(self.piece))
        path = self._path_through(last) if isinstance(last, Edge) else []
        return [
            Candidate(
                edge.start,
                edge.end,
                self._edge_label(edge),
                note=f"{edge.score:.1f}",
                chosen=edge in path,
                current=edge is current,
            )
            for edge in self.steps[: index + 1]
            if isinstance(edge, Edge)
        ]

    def exercise(self) -> Exercise | None:
        if len(self._edges) < 2:
            return None
        scores = {self._edge_label(edge): f"{edge.score:.2f}" for edge in self._edges}
        return Exercise(
            "These are all the tokens that fit somewhere, with their scores. Find the way to "
            "cover the piece whose scores have the highest sum.",
            [([label], score) for label, score in scores.items()],
            lines=3,
        )

    def reason_before(self, place: int) -> Reason:
        """Finds the best path that has no boundary here."""
        position, to_end = self.tokens[place].start, self._best_scores_to_end
        across = [edge for edge in self._edges if edge.start < position < edge.end]
        if not across:
            return Reason("best path", ["No token reaches across here, so every path is cut here."])
        rival = max(across, key=lambda edge: edge.total + to_end[edge.end])
        score, best = rival.total + to_end[rival.end], to_end[0]
        ending = f"scores {score:.2f}, against {best:.2f} for this one."
        if round(score, 2) == round(best, 2):
            ending = (
                f"scores about the same ({best:.2f}), and loses on rounding or by coming later."
            )
        opening = "Unigram takes the path with the best score. The best with no cut here uses "
        return Reason("best path", [opening, self.labels[rival.id], f" and {ending}"])

    @cached_property
    def _edges(self) -> list[Edge]:
        """The lattice's edges, ordered by their start."""
        return [step for step in self.steps if isinstance(step, Edge)]

    @cached_property
    def _best_scores_to_end(self) -> dict[int, float]:
        scores = {len(self.piece): 0.0}
        for edge in reversed(self._edges):
            scores[edge.start] = max(scores.get(edge.start, -inf), edge.score + scores[edge.end])
        return scores

    @cached_property
    def _arrivals(self) -> dict[int, Edge]:
        """The best token that ends at each place. It is settled before any edge leaves there."""
        return {edge.end: edge for edge in self._edges if edge.best}

    def _edge_label(self, edge: Edge) -> Label:
        text = self.piece[edge.start : edge.end]
        return self.labels[edge.id] if edge.id >= 0 else self.labels.of_spelling(text)

    def _path_through(self, edge: Edge) -> list[Edge]:
        """Returns the edge, and backwards from it the best path to its start."""
        path = [edge]
        while path[-1].start:
            path.append(self._arrivals[path[-1].start])
        return path

    def _step_frame(self, index: int) -> Frame:
        edge = self.steps[index]
        assert isinstance(edge, Edge)
        path = self._path_through(edge)
        verdict = (
            "the best path to here so far"
            if edge.best
            else "no better than an earlier path to here"
        )
        total = ""
        if len(path) > 1:
            total = f". With the tokens before it, the total is {edge.total:.2f}"
        sentence: Phrase = [self._edge_label(edge), f" scores {edge.score:.2f}{total}: {verdict}."]
        symbols = [*map(self._edge_label, reversed(path)), *self._rest(edge.end)]
        return Frame(symbols, sentence, range(len(path) - 1, len(path)))

    def _last_frame(self) -> Frame:
        if not isinstance(self.steps[-1], Edge):
            return super()._last_frame()
        result = counted(len(self.tokens), "token")
        return self._result_frame(
            f"No other way to cover the piece scores more than this one, in {result}."
        )
