"""Counted words as the merges so far leave them, in the trainer that suits them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, islice, pairwise, repeat

from tokviz.engine.common.arrays import edges_of, lengths
from tokviz.engine.common.progress import Report
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.many_texts import encode_pieces
from tokviz.engine.encoding.piece_counts import PieceCounts
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.options import Pair, TrainingOptions
from tokviz.engine.training.common.untrained import BYTE_TOKENS
from tokviz.engine.training.merges.compiled_trainer import CompiledTrainer
from tokviz.engine.training.merges.likelihood_trainer import LikelihoodTrainer
from tokviz.engine.training.merges.longest_matches import LongestMatches
from tokviz.engine.training.merges.trainer import Trainer

_WORK_A_SYMBOL = 12  # of the distinct words; see `tiers.LARGE_JOB`

Rows = list[tuple[Sequence[int], int]]  # ids that may merge, and how often they occur


class MergingText:
    """One text of a run: a source to train on, a held-out one, or a parallel one."""

    trainer: Trainer | CompiledTrainer

    def __init__(
        self,
        start: Tokenizer,
        counts: PieceCounts,
        options: TrainingOptions,
        wanted: int,
        report: Report,
    ) -> None:
        self._matches: LongestMatches | None = None  # for WordPiece
        rows, unmergeable = self._rows(start, counts.pieces, options)
        self.bytes = counts.bytes
        self.tokens = sum(len(ids) * n for ids, n in rows) + unmergeable + counts.added_tokens
        work, first_seen = (
            _WORK_A_SYMBOL * sum(len(ids) for ids, _ in rows),
            options.ties == "first",
        )
        suits_kernel = not first_seen and tiers.has_narrow_ids(start, wanted)
        if options.score == "likelihood":
            self.trainer = LikelihoodTrainer(rows, first_seen=first_seen)
        elif suits_kernel and tiers.kernel_pays(work, report):
            self.trainer = CompiledTrainer(rows)
        else:
            self.trainer = Trainer(rows, first_seen=first_seen)

    def _rows(
        self, start: Tokenizer, words: Counter[str], options: TrainingOptions
    ) -> tuple[Rows, int]:
        """Gives the words as ids, and the number of tokens that can take part in no merge."""
        if options.starts_from_bytes and not start.model.merge_count:  # the ids are the bytes
            data, edges = byte_level.unspell("".join(words)), edges_of(lengths(words))
            spelled = (data[first:stop] for first, stop in pairwise(edges.tolist()))
            return list(zip(spelled, words.values(), strict=True)), 0
        if options.model != "wordpiece":
            return _mergeable_runs(start, words)
        known = _wordpiece_ids(start, words)
        rows: Rows = [(ids, words[word]) for word, ids in known.items()]
        self._matches = LongestMatches({word: words[word] for word in known}, start.model.vocab.ids)
        return rows, words.total() - sum(times for _, times in rows)

    def merge(self, pair: Pair, new_id: int, spelling: str) -> None:
        saved = self.trainer.merge(pair, new_id)
        self.tokens -= self._matches.add(spelling) if self._matches else saved


def _wordpiece_ids(start: Tokenizer, words: Mapping[str, int]) -> dict[str, list[int]]:
    """Gives each word's first ids, but for words that stay unknown whatever is learned."""
    ids, gives_up_on = start.model.vocab.ids, start.model.gives_up_on
    inner = {symbol[2:]: token_id for symbol, token_id in ids.items() if symbol.startswith("##")}
    spelled = {
        word: [ids.get(word[0], -1), *map(inner.get, word[1:], repeat(-1))] for word in words
    }
    return {word: row for word, row in spelled.items() if -1 not in row and not gives_up_on(word)}


def _mergeable_runs(start: Tokenizer, words: Mapping[str, int]) -> tuple[Rows, int]:
    """Gives the words as the vocabulary has them, and the number of tokens that join nothing.

    Those are unknown text, fallback bytes and tokens that are matched whole.
    """
    model = start.model
    byte_tokens = BYTE_TOKENS if model.byte_fallback else ()
    barriers = {*model.unmergeable_ids, *map(model.vocab.ids.get, byte_tokens)}
    rows: Rows = []
    unmergeable = 0
    tokens = encode_pieces(model, list(words))
    ids = iter(tokens.ids.tolist())
    for size, times in zip(tokens.counts.tolist(), words.values(), strict=True):
        for stops, run in groupby(islice(ids, size), barriers.__contains__):
            if stops:
                unmergeable += len(list(run)) * times
            else:
                rows.append((list(run), times))
    return rows, unmergeable
