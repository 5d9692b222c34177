"""The frames of a run of merges: BPE or WordPiece."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import Phrase
from tokviz.engine.training.common.frames import Candidate, Frame, Word, corpus_title, listed
from tokviz.engine.training.common.options import Pair
from tokviz.engine.training.merges.merge_log import LearnedMerge, MergeLog

_MOST_TIES_NAMED, _MOST_TERMS = 2, 6


class MergeFrames:
    """Follows the recorded merges through the log's words. It chooses nothing itself."""

    def __init__(self, log: MergeLog) -> None:
        self._log, self._label = log, log.label
        self._by_likelihood = log.options.score == "likelihood"
        self._counts = list(log.words.values())
        self._rows = [log.start.model.ids(word) for word in log.words]
        used = {symbol for row in self._rows for symbol in row}
        self._alphabet = tuple(map(self._label, sorted(used)))

    def __iter__(self) -> Iterator[Frame]:
        rows = self._rows
        for step, merge in enumerate(self._log.merges):
            yield self._frame(step, rows, merge)
            rows = [_merged(row, merge, self._log.first_id + step) for row in rows]
        yield self._frame(len(self._log.merges), rows, None)

    def _frame(self, step: int, rows: list[list[int]], merge: LearnedMerge | None) -> Frame:
        log = self._log
        words = tuple(
            Word(times, tuple(map(self._label, row)), _places(row, merge) if merge else ())
            for times, row in zip(self._counts, rows, strict=True)
        )
        unshown = len(log.start.model.vocab) - len(self._alphabet) - bool(log.start.model.unk_token)
        return Frame(
            f"Step {step + 1:,} of {len(log.merges):,}: merge #{log.first_rank + step}"
            if merge
            else f"After {counted(step, 'merge')}",
            corpus_title(len(words), log.distinct_words),
            words,
            ("Scores" if self._by_likelihood else "Pairs") if merge else "Merges, in order",
            self._candidates(merge) if merge else self._merges(),
            f"Vocabulary, besides {counted(unshown, 'token')} not used here"
            if unshown > 0
            else "Vocabulary",
            self._alphabet,
            tuple(map(self._label, range(log.first_id, log.first_id + step))),
            self._label(log.first_id + step) if merge else None,
            "Which pair merges next?" if merge else "",
            self._sentence(rows, merge) if merge else [self._summary()],
        )

    def _candidate(self, pair: Pair, score: Fraction, remark: str, *, chosen: bool) -> Candidate:
        tokens = tuple(map(self._label, pair))
        return Candidate(tokens, float(score), score_text(score), remark, chosen)

    def _candidates(self, merge: LearnedMerge) -> tuple[Candidate, ...]:
        remark = "seen first" if self._log.options.ties == "first" else "lowest ids"
        remark = "your pick" if merge.is_picked else remark if merge.ties else ""
        return tuple(
            self._candidate(
                pair, score, remark if pair == merge.pair else "", chosen=pair == merge.pair
            )
            for pair, score in merge.scores.items()
        )

    def _merges(self) -> tuple[Candidate, ...]:
        return tuple(
            self._candidate(each.pair, each.scores.get(each.pair, Fraction()), "", chosen=False)
            for each in self._log.merges
            if each.scores
        )

    def _summary(self) -> str:
        log = self._log
        if not log.merges:
            return "No pair was merged."
        before, *_, after = log.token_counts(held_out=False).tolist()
        how = "" if log.start.bpe else ", when each word is cut by the longest tokens that fit"
        return (
            f"{counted(len(log.merges), 'merge')} took the corpus from {before:,} tokens to "
            f"{after:,}{how}."
        )

    def _sentence(self, rows: list[list[int]], merge: LearnedMerge) -> Phrase:
        found = [list(pairwise(row)).count(merge.pair) for row in rows]
        if self._by_likelihood:
            count = self._likelihood(rows, merge)
        else:
            count = f" occurs {self._sum(found, merge.times)}"
            if sum(found) > sum(len(_places(row, merge)) for row in rows):
                count += ", with overlaps"
        pair = self._named(merge.pair)
        if merge.source:
            why = f"This merge is for {merge.source}, whose parallel text is dear. There, "
            return [why, *pair, count, *self._reason(merge)]
        return [*pair, count, *self._reason(merge)]

    def _sum(self, found: list[int], total: int) -> str:
        """Writes the count out, as in "6 + 2 = 8 times"."""
        parts = [(n, times) for n, times in zip(found, self._counts, strict=True) if n]
        terms = [f"{n} × {times:,}" if n > 1 < times else f"{n * times:,}" for n, times in parts]
        written = " + ".join(terms)
        if not self._log.is_small or len(terms) > _MOST_TERMS or written == f"{total:,}":
            return "once" if total == 1 else f"{total:,} times"
        return f"{written} = {total:,} times"

    def _likelihood(self, rows: list[list[int]], merge: LearnedMerge) -> str:
        if not merge.scores:
            return f" occurs {counted(merge.times, 'time')}"
        score = score_text(merge.scores[merge.pair])
        if not self._log.is_small:
            return f" scores {score}: its count, over the counts of its halves"
        symbols: Counter[int] = Counter()
        for row, times in zip(rows, self._counts, strict=True):
            for symbol in row:
                symbols[symbol] += times
        halves = f"{symbols[merge.left]:,} × {symbols[merge.right]:,}"
        return (
            f" scores {merge.times:,} / ({halves}) = {score}: its count, over the counts of its "
            "halves"
        )

    def _reason(self, merge: LearnedMerge) -> Phrase:
        log, ties = self._log, merge.ties
        if merge.is_picked:
            best, score = next(iter(merge.scores.items()))
            return [
                ". You picked it. Training would take ",
                *self._named(best),
                f", with {score_text(score)}.",
            ]
        if not ties:
            other = "other pair"
            if log.options.max_token_length or log.continues_a_base:
                other += " that the limits allow"
            if self._by_likelihood:
                return [f". No {other} scores {'as high' if merge.scores else 'higher'}."]
            return [f", more than any {other}." if merge.scores else "."]
        may_be_more = not log.is_small and len(ties) == len(merge.scores) - 1
        others: Phrase = [f"{'at least ' * may_be_more}{counted(len(ties), 'other pair')}"]
        if len(ties) <= _MOST_TIES_NAMED and not may_be_more:
            others = listed([self._named(pair) for pair in ties])
        first = log.options.ties == "first"
        why = "comes first in the corpus" if first else "has the lowest ids"
        return [". It ties with ", *others, f", and {why}."]

    def _named(self, pair: Pair) -> Phrase:
        """Keeps the halves as tokens. As Latin text, a lone mark gets a second dotted circle."""
        left, right = map(self._label, pair)
        return [left, " + ", right]


def score_text(score: Fraction) -> str:
    above, below = score.as_integer_ratio()
    return f"{above:,}" if below == 1 else f"{above:,}/{below:,}"


def _places(row: Sequence[int], merge: LearnedMerge) -> tuple[range, ...]:
    """Finds where the pair is replaced: from the left, so `aaa` has one place for (a, a)."""
    places: list[range] = []
    for place, pair in enumerate(pairwise(row)):
        if pair == merge.pair and not (places and place in places[-1]):
            places.append(range(place, place + 2))
    return tuple(places)


def _merged(row: Sequence[int], merge: LearnedMerge, new_id: int) -> list[int]:
    merged = list(row)
    for place in reversed(_places(row, merge)):
        merged[place.start : place.stop] = [new_id]
    return merged
