"""A run that learns by merging, from counted words to its log: BPE or WordPiece."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby, islice, pairwise, repeat
from time import monotonic
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.arrays import edges_of, lengths
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.common.wording import counted
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.many_texts import encode_pieces
from tokviz.engine.encoding.piece_counts import PieceCounts
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import (
    CorpusSize,
    StepsTaken,
    TrainingStarted,
    size_with_special_tokens,
)
from tokviz.engine.training.common.options import Pair, ReplayOptions, TrainingOptions
from tokviz.engine.training.common.token_rules import rules_of
from tokviz.engine.training.common.word_counts import CountedCorpus
from tokviz.engine.training.merges.compiled_trainer import CompiledTrainer
from tokviz.engine.training.merges.likelihood_trainer import LikelihoodTrainer
from tokviz.engine.training.merges.longest_matches import LongestMatches
from tokviz.engine.training.merges.merge_log import LearnedMerge, MergeLog
from tokviz.engine.training.merges.missing_characters import missing_characters
from tokviz.engine.training.merges.trainer import Trainer

LEADERS = 8
_REPORT_SECONDS = 0.1
_WORK_A_SYMBOL = 12  # of the distinct words; see `tiers.LARGE_JOB`
_LABEL = "Learning merges"

Rows = list[tuple[Sequence[int], int]]  # ids that may merge, and how often they occur


class _Text(NamedTuple):
    """The training text or the held-out one, as the merges so far leave it."""

    size: CorpusSize
    trainer: Trainer | CompiledTrainer
    matches: LongestMatches | None = None  # for WordPiece

    def merge(self, pair: Pair, new_id: int, spelling: str) -> int:
        """Returns the number of tokens saved."""
        saved = self.trainer.merge(pair, new_id)
        return self.matches.add(spelling) if self.matches else saved


class _NewTokens:
    """Spells pairs, and says which of them may become tokens."""

    def __init__(self, start: Tokenizer, options: TrainingOptions) -> None:
        self._prefix = start.model.continuing_subword_prefix
        self._suffix = start.model.end_of_word_suffix
        self._spellings = dict(start.model.vocab.spellings)
        added = (token.content for token in start.added_tokens)
        self._taken = {*self._spellings.values(), *options.special_tokens, *added}
        self._rules = list(rules_of(options.base).values()) if options.base else []
        if longest := options.max_token_length:
            self._rules.append(lambda token: len(token) <= longest)

    def spell(self, pair: Pair) -> str:
        return self._spellings[pair[0]] + self._spellings[pair[1]][len(self._prefix) :]

    def allows(self, pair: Pair) -> bool:
        spelling = self.spell(pair)
        if spelling in self._taken:
            return False
        core = spelling.removeprefix(self._prefix).removesuffix(self._suffix)
        return not self._rules or all(rule(core) for rule in self._rules)

    def add(self, pair: Pair, new_id: int) -> str:
        spelling = self._spellings[new_id] = self.spell(pair)
        self._taken.add(spelling)
        return spelling


def learn_merges(
    corpus: CountedCorpus,
    start: Tokenizer,
    options: TrainingOptions,
    replay_options: ReplayOptions,
    report: Report,
) -> MergeLog:
    """Learns merges until there are enough or no pair is left, and reports them as they come."""
    report(Progress("Counting pairs"))
    wanted = options.tokens_to_learn(size_with_special_tokens(start, options))
    characters = _characters_to_add(start, corpus.training.pieces, options)[:wanted]
    if characters:
        new = dict(enumerate(characters, start.highest_id + 1))
        start = replace(start, model=start.model.extended(new, np.zeros((0, 3), np.int64)))
    training, held_out = (
        _text(start, each, options, wanted, report) for each in (corpus.training, corpus.held_out)
    )
    log = MergeLog(
        start,
        replace(options, base=None),
        options.base is not None,
        training.size,
        held_out.size,
        corpus.sample,
        list(corpus.notes),
        len(characters),
        words=corpus.shown_words,
        distinct_words=len(corpus.training.pieces),
    )
    report(TrainingStarted(_LABEL, log=replace(log, merges=[])))
    leaders = LEADERS if replay_options.records_leaders else 0
    if log.is_small:  # all its pairs, as there are no more of them than symbols
        leaders = sum(len(word) + 1 for word in log.words)
    merges = _merges(training, held_out, start, options, replay_options.picks, leaders)
    _record(merges, log, wanted - len(characters), report)
    log.notes += _shortfall(log, options, wanted)
    return log


def _characters_to_add(
    start: Tokenizer, words: Mapping[str, int], options: TrainingOptions
) -> list[str]:
    if not (options.base and start.bpe):
        return []
    missing = missing_characters(start.bpe, words, options.min_count)
    return [symbol for symbol in missing if start.token_to_id(symbol) is None]


def _text(
    start: Tokenizer, counts: PieceCounts, options: TrainingOptions, wanted: int, report: Report
) -> _Text:
    matches = None
    if options.starts_from_bytes:  # the ids are the bytes themselves
        data, edges = byte_level.unspell("".join(counts.pieces)), edges_of(lengths(counts.pieces))
        words = (data[first:stop] for first, stop in pairwise(edges.tolist()))
        rows: Rows = list(zip(words, counts.pieces.values(), strict=True))
        unmergeable = 0
    elif options.model == "wordpiece":
        known = _wordpiece_ids(start, counts.pieces)
        rows = [(ids, counts.pieces[word]) for word, ids in known.items()]
        unmergeable = counts.pieces.total() - sum(times for _, times in rows)
        matches = LongestMatches(
            {word: counts.pieces[word] for word in known}, start.model.vocab.ids
        )
    else:
        rows, unmergeable = _mergeable_runs(start, counts.pieces)
    tokens = sum(len(ids) * times for ids, times in rows) + unmergeable + counts.added_tokens
    size, work = CorpusSize(counts.bytes, tokens), _WORK_A_SYMBOL * sum(len(ids) for ids, _ in rows)
    if options.score == "likelihood":
        return _Text(size, LikelihoodTrainer(rows, first_seen=options.ties == "first"), matches)
    suits_kernel = options.ties == "lowest" and tiers.has_narrow_ids(start, wanted)
    if suits_kernel and tiers.kernel_pays(work, report):
        return _Text(size, CompiledTrainer(rows), matches)
    return _Text(size, Trainer(rows, first_seen=options.ties == "first"), matches)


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
    byte_tokens = [f"<0x{byte:02X}>" for byte in range(256) if model.byte_fallback]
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


def _merges(
    training: _Text,
    held_out: _Text,
    start: Tokenizer,
    options: TrainingOptions,
    picks: Sequence[Pair],
    leaders_recorded: int,
) -> Iterator[LearnedMerge]:
    """Merges the best pair, for as long as there is one."""
    trainer, tokens, picked = training.trainer, _NewTokens(start, options), iter(picks)

    def allowed(pair: Pair) -> bool:
        return trainer.count(pair) >= options.min_count and tokens.allows(pair)

    for new_id in count(start.highest_id + 1):
        leaders = trainer.best(max(leaders_recorded, 1), allowed)
        if not leaders:
            return
        pair, times = leaders[0]
        if pick := next(picked, None):
            pair, times = pick, trainer.count(pick)
            if not (times and allowed(pair)):  # it comes from a damaged workspace
                raise TokvizError("A pair that was picked is not in this corpus. Train again.")
        numbers: tuple[int, ...] = ()
        divisors: tuple[int, ...] = ()
        if leaders_recorded:
            numbers = tuple(number for each, score in leaders for number in (*each, score))
            divisors = tuple(trainer.divisor(each) for each, _ in leaders)
        spelling = tokens.add(pair, new_id)
        saved = training.merge(pair, new_id, spelling)
        held_out_saved = held_out.merge(pair, new_id, spelling) if held_out.size.bytes else 0
        yield LearnedMerge(*pair, spelling, times, saved, held_out_saved, numbers, divisors)


def _record(merges: Iterator[LearnedMerge], log: MergeLog, wanted: int, report: Report) -> None:
    reported, reported_at = 0, monotonic()
    for merge in islice(merges, wanted):
        log.merges.append(merge)
        if monotonic() - reported_at > _REPORT_SECONDS:
            report(StepsTaken(_LABEL, len(log.merges), wanted, steps=log.merges[reported:]))
            reported, reported_at = len(log.merges), monotonic()
    report(StepsTaken(_LABEL, len(log.merges), wanted, steps=log.merges[reported:]))


def _shortfall(log: MergeLog, options: TrainingOptions, wanted: int) -> list[str]:
    size = log.first_size + len(log.merges)
    if options.base and not wanted:
        return [
            f"{options.base.meta.name} already has {size:,} tokens, so nothing was learned. The "
            f"size counts them too: to learn {options.vocab_size:,} more, ask to add that many "
            f"(add={options.vocab_size}, or --add {options.vocab_size})."
        ]
    if log.new_characters == wanted > 0:
        return ["Characters that the base lacked took all the room. Add more to learn merges too."]
    if not (short := wanted - log.new_characters - len(log.merges)):
        return []
    within = " within the limits" if options.min_count > 1 or options.max_token_length else ""
    return [
        f"The text ran out of pairs{within} after {counted(len(log.merges), 'merge')}, so the "
        f"vocabulary has {size:,} tokens and not {size + short:,}. "
        "More text, or less splitting, gives more."
    ]
