"""WordPiece on one piece, attempt by attempt."""

from tokviz.engine.explain.causes import Reason
from tokviz.engine.explain.walkthrough.base import Candidate, Frame, Walkthrough
from tokviz.engine.labels import Phrase
from tokviz.engine.models.trace import Attempt


class WordPieceWalkthrough(Walkthrough):
    def candidates(self, index: int) -> list[Candidate]:
        return [
            Candidate(
                step.start,
                step.end,
                self.labels.of_spelling(step.text),
                note="no" if step.id is None else "yes",
                chosen=step.id is not None,
                current=number == index,
            )
            for number, step in enumerate(self.steps[: index + 1])
            if isinstance(step, Attempt)
        ]

    def reason_before(self, place: int) -> Reason:
        words = " is the longest token that fits where it starts, and WordPiece takes the longest."
        return Reason("longest match", [self.labels[self.tokens[place - 1].id], words])

    def _step_frame(self, index: int) -> Frame:
        step = self.steps[index]
        assert isinstance(step, Attempt)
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
