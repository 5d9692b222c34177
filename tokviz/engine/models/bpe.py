"""Byte-pair encoding: join the best-ranked pair of neighbours until no pair has a rank."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush

from tokviz.engine.models.base import Model, Token, Vocabulary
from tokviz.engine.models.ranking import Join, Ranking
from tokviz.engine.models.trace import Fallback, LookUp, Merge, Trace

Recorder = Callable[[int, int, int, int, int], None]  # slot of the right half, pair, rank, result


def merge(tokens: Sequence[Token], join: Join, record: Recorder | None = None) -> list[Token]:
    """Run BPE on a row of symbols. Of equally ranked pairs, the leftmost joins first.

    Symbols keep their slots and are linked to their neighbours. A heap holds the candidate
    pairs, so that a merge costs O(log n) and not a scan of the row.
    """
    size = len(tokens)
    ids: list[int | None] = [token[0] for token in tokens]
    before, after = list(range(-1, size)), list(range(1, size + 1))
    candidates: list[tuple[int, int, int, int, int]] = []

    def consider(slot: int) -> None:
        if slot >= 0 and after[slot] < size:
            left, right = ids[slot], ids[after[slot]]
            if left is not None and right is not None and (found := join(left, right)):
                heappush(candidates, (found[0], slot, left, right, found[1]))

    for slot in range(size - 1):
        consider(slot)
    while candidates:
        rank, slot, left, right, joined = heappop(candidates)
        partner = after[slot]
        if ids[slot] != left or partner == size or ids[partner] != right:
            continue  # a better pair has taken one of the halves
        if record:
            record(partner, left, right, rank, joined)
        ids[slot], ids[partner] = joined, None
        after[slot] = after[partner]
        before[after[slot]] = slot
        consider(before[slot])
        consider(slot)
    return [
        (symbol, tokens[slot][1], tokens[after[slot] - 1][2])
        for slot, symbol in enumerate(ids)
        if symbol is not None
    ]


@dataclass(frozen=True, eq=False)
class BPE(Model):
    vocab: Vocabulary
    ranking: Ranking
    unk_token: str | None = None
    continuing_subword_prefix: str = ""
    end_of_word_suffix: str = ""
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False  # look the whole piece up before merging
    dropout: float | None = None  # shown to the user, and never applied
    alphabet: dict[str, int] | None = None  # the starting ids, where they are not the vocabulary's

    kind = "BPE"

    def tokenize(self, piece: str, trace: Trace | None = None) -> list[Token]:
        if self.ignore_merges and (whole := self.vocab.ids.get(piece)) is not None:
            if trace:
                trace.steps.append(LookUp(piece, whole))
            return [(whole, 0, len(piece))]
        return self.run(self.symbols(piece, trace), trace)

    def run(self, symbols: list[Token], trace: Trace | None = None) -> list[Token]:
        return merge(symbols, self.join, self._recorder(symbols, trace) if trace else None)

    def symbols(self, piece: str, trace: Trace | None = None) -> list[Token]:
        """One symbol for each character."""
        alphabet = self.alphabet or self.vocab.ids
        spellings = [piece[0], *(self.continuing_subword_prefix + char for char in piece[1:])]
        spellings[-1] += self.end_of_word_suffix
        try:
            return [(alphabet[text], at, at + 1) for at, text in enumerate(spellings)]
        except KeyError:
            return self._symbols_with_unknowns(piece, spellings, trace)

    def symbols_of_token(self, spelling: str) -> list[Token]:
        """The symbols that a token is made of, in the place in a word that its marks imply."""
        prefix, suffix = self.continuing_subword_prefix, self.end_of_word_suffix
        core = spelling.removeprefix(prefix).removesuffix(suffix)
        if not (prefix or suffix) or not core:
            return self.symbols(spelling)
        texts = [prefix + char for char in core]
        texts[0] = texts[0] if spelling.startswith(prefix) else core[0]
        texts[-1] += suffix if spelling.endswith(suffix) else ""
        ids = self.vocab.ids
        return [(ids[text], at, at + 1) for at, text in enumerate(texts) if text in ids]

    @property
    def join(self) -> Join:
        return self.ranking.join

    def join_short_of(self, token: int) -> Join:
        """Every merge but those that make this token. What is left of its text are its halves."""
        join = self.join

        def held_back(left: int, right: int) -> tuple[int, int] | None:
            found = join(left, right)
            return found if found and found[1] != token else None

        return held_back

    @cached_property
    def word_mark(self) -> str | None:
        """Llama 2 has no pre-tokenizer, but none of its tokens runs on into the next `▁`."""
        marks_ends = self.continuing_subword_prefix or self.end_of_word_suffix
        if "▁" not in self.vocab.ids or marks_ends or self.ignore_merges or self.unk_id is None:
            return None
        return None if any("▁" in token.lstrip("▁") for token in self.vocab.ids) else "▁"

    def warm_up(self) -> Iterator[object]:
        yield from super().warm_up()
        yield from self.ranking.warm_up()

    def _recorder(self, symbols: list[Token], trace: Trace) -> Recorder:
        trace.symbols = [symbol[0] for symbol in symbols]
        slots = list(range(len(symbols)))

        def record(partner: int, left: int, right: int, rank: int, joined: int) -> None:
            place = bisect_left(slots, partner)
            del slots[place]
            step = Merge(
                place - 1, self.vocab.spelling(left), self.vocab.spelling(right), rank, joined
            )
            trace.steps.append(step)

        return record

    def _symbols_with_unknowns(
        self, piece: str, spellings: list[str], trace: Trace | None
    ) -> list[Token]:
        """Follows tokenizers, where an unknown token waits for the next known character."""
        sized: list[tuple[int, int]] = []  # each id, and how many bytes it covers
        waiting: list[tuple[int, int]] = []
        for char, text in zip(piece, spellings, strict=True):
            size = len(char.encode())
            if text in self.vocab.ids:
                sized += [*waiting, (self.vocab.ids[text], size)]
                waiting = []
                continue
            ids = self.vocab.fallback_ids(text) if self.byte_fallback else None
            if ids:
                sized += [(byte_id, 1) for byte_id in ids]
            elif self.unk_token is not None:
                ids = [self.require_unk(char)]
                if self.fuse_unk and waiting:
                    size += waiting.pop()[1]
                sized += waiting
                waiting = [(ids[0], size)]
            if trace:
                trace.steps.append(Fallback(char, tuple(ids or ())))
        # A dropped character takes up no bytes here, so later offsets slip as they do there.
        owners = [at for at, char in enumerate(piece) for _ in char.encode()]
        tokens, done = [], 0
        for symbol, size in sized + waiting:
            first, last = (owners[min(at, len(owners) - 1)] for at in (done, done + size - 1))
            tokens.append((symbol, first, last + 1))
            done += size
        return tokens
