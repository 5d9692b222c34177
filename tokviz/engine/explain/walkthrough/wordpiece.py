"""WordPiece on one piece, attempt by attempt."""

from itertools import combinations

from tokviz.engine.explain.causes import Reason
from tokviz.engine.explain.walkthrough.base import Candidate, Exercise, Frame, Walkthrough
from tokviz.engine.models.trace import Attempt
from tokviz.engine.tokenizer.labels import Label, Phrase


class WordPieceWalkthrough(Walkthrough):
    def candidates(self, index: int) -> list[Candidate]:
        return [
            Candidate(
                step.start,
                step.end,
                self._tried(step),
                note="no" if step.id is None else "yes",
                chosen=step.id is not None,
                current=number == index,
            )
            for number, step in enumerate(self.steps[: index + 1])
            if isinstance(step, Attempt)
        ]

    def exercise(self) -> Exercise | None:
        piece, ids = self.piece, self.model.vocab.ids
        if len(piece) < 2 or self.model.gives_up_on(piece):
            return None
        substrings = {
            (self.model.continuing_subword_prefix if start else "") + piece[start:end]
            for start, end in combinations(range(len(piece) + 1), 2)
        }
        return Exercise(
            "These are all the tokens that fit somewhere. From the left, take the longest that "
            "fits, and go on after it. If none fits, the whole piece is unknown.",
            [([self.labels[ids[text]]], "") for text in sorted(substrings) if text in ids],
            lines=1,
        )

    def reason_before(self, place: int) -> Reason:
        words = " is the longest token that fits where it starts, and WordPiece takes the longest."
        return Reason("longest match", [self.labels[self.tokens[place - 1].id], words])

    def _tried(self, step: Attempt) -> Label:
        if step.id is None:
            return self.labels.of_token(step.text, self.labels.of_spelling(step.text).id)
        return self.labels[step.id]

    def _step_frame(self, index: int) -> Frame:
        step = self.steps[index]
        assert isinstance(step, Attempt)
        done = [
            self.labels[s.id]
            for s in self.steps[:index]
            if isinstance(s, Attempt) and s.id is not None
        ]
        tried = self._tried(step)
        if step.id is None:
            then = "one character less" if step.end - step.start > 1 else "nothing more"
            sentence: Phrase = [tried, f" is not in the vocabulary, so WordPiece tries {then}."]
        else:
            sentence = [tried, " is the longest token that fits here, so WordPiece takes it."]
        return Frame(
            [*done, tried, *self._rest(step.end)], sentence, range(len(done), len(done) + 1)
        )
