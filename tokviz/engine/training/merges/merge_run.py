"""A run that learns by merging, from counted words to its log: BPE or WordPiece."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count, islice
from operator import sub
from time import monotonic

import numpy as np

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import (
    CorpusSize,
    StepsTaken,
    TrainingStarted,
    size_with_special_tokens,
)
from tokviz.engine.training.common.options import Pair, ReplayOptions, TrainingOptions
from tokviz.engine.training.common.token_rules import rules_of
from tokviz.engine.training.common.untrained import untrained
from tokviz.engine.training.common.word_counts import CountedCorpus
from tokviz.engine.training.merges.merge_log import LearnedMerge, MergeLog
from tokviz.engine.training.merges.merging_text import MergingText
from tokviz.engine.training.merges.missing_characters import missing_characters
from tokviz.engine.training.merges.parity import RecentSources

LEADERS = 8
_REPORT_SECONDS = 0.1
_LABEL = "Learning merges"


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


class _Texts:
    """All the texts of a run. Every merge is made in each of them."""

    def __init__(
        self,
        corpus: CountedCorpus,
        start: Tokenizer,
        options: TrainingOptions,
        wanted: int,
        report: Report,
    ) -> None:
        self.sources, self.held_out, self.parallel = (
            {name: MergingText(start, each, options, wanted, report) for name, each in part.items()}
            for part in (corpus.sources, corpus.held_out, corpus.parallel)
        )
        self._all = [*self.sources.values(), *self.held_out.values(), *self.parallel.values()]
        self._recent = RecentSources()

    def token_counts(self) -> list[int]:
        """Gives the tokens of the training text, and then those of each held-out source."""
        training = sum(each.tokens for each in self.sources.values())
        return [training, *(each.tokens for each in self.held_out.values())]

    def by_need(self) -> Iterable[str]:
        """Orders the sources by their claim to the next merge."""
        if not self.parallel:
            return self.sources
        return self._recent.by_need({name: each.tokens for name, each in self.parallel.items()})

    def merge(self, pair: Pair, new_id: int, spelling: str, source: str) -> None:
        for text in self._all:
            text.merge(pair, new_id, spelling)
        if self.parallel:
            self._recent.add(source)


def learn_merges(
    corpus: CountedCorpus,
    start: Tokenizer,
    options: TrainingOptions,
    replay_options: ReplayOptions,
    count_again: Callable[[Tokenizer], CountedCorpus],
    report: Report,
) -> MergeLog:
    """Learns merges until there are enough or no pair is left, and reports them as they come.

    Superwords (arXiv 2503.13423) come last, from the corpus as `count_again` cuts it for them.
    """
    report(Progress("Counting pairs"))
    wanted = options.tokens_to_learn(size_with_special_tokens(start, options))
    characters = _characters_to_add(start, corpus.training.pieces, options)[:wanted]
    if characters:
        new = dict(enumerate(characters, start.highest_id + 1))
        start = replace(start, model=start.model.extended(new, np.zeros((0, 3), np.int64)))
    texts = _Texts(corpus, start, options, wanted, report)
    log = _new_log(corpus, start, options, texts, len(characters))
    report(TrainingStarted(_LABEL, log=replace(log, merges=[])))
    leaders = LEADERS if replay_options.records_leaders else 0
    if log.is_small:  # all its pairs, as there are no more of them than symbols
        leaders = sum(len(word) + 1 for word in log.words)
    picks, total = iter(replay_options.picks), wanted - len(characters)
    merges = _merges(texts, texts.token_counts(), start, options, picks, leaders)
    _record(islice(merges, total - options.superwords), log, total, report)
    if options.superwords:
        counts = texts.token_counts()
        del texts, merges  # the longer pieces need their memory
        grown = replace(untrained(options.for_superwords), model=log.model(len(log.merges)))
        texts = _Texts(count_again(grown), grown, options, wanted, report)
        merges = _merges(texts, counts, grown, options, picks, leaders)
        superwords = (each._replace(is_superword=True) for each in merges)
        _record(islice(superwords, options.superwords), log, total, report)
    log.notes += _shortfall(log, options, wanted)
    return log


def _new_log(
    corpus: CountedCorpus,
    start: Tokenizer,
    options: TrainingOptions,
    texts: _Texts,
    characters: int,
) -> MergeLog:
    held_out = {
        name: CorpusSize(text.bytes, text.tokens, corpus.loss(start.model, name))
        for name, text in texts.held_out.items()
    }
    return MergeLog(
        start,
        replace(options, base=None, parallel=None),
        options.as_record(),
        CorpusSize(corpus.training.bytes, texts.token_counts()[0], corpus.loss(start.model)),
        held_out,
        corpus.sample,
        list(corpus.notes),
        characters,
        words=corpus.shown_words,
        distinct_words=len(corpus.training.pieces),
    )


def _characters_to_add(
    start: Tokenizer, words: Mapping[str, int], options: TrainingOptions
) -> list[str]:
    if not (options.base and start.bpe):
        return []
    missing = missing_characters(start.bpe, words, options.min_count)
    return [symbol for symbol in missing if start.token_to_id(symbol) is None]


def _merges(
    texts: _Texts,
    token_counts: list[int],
    start: Tokenizer,
    options: TrainingOptions,
    picks: Iterator[Pair],
    leaders_recorded: int,
) -> Iterator[LearnedMerge]:
    """Merges the best pair, for as long as there is one. Savings count from `token_counts`."""
    tokens = _NewTokens(start, options)

    def allowed(pair: Pair) -> bool:
        return trainer.count(pair) >= options.min_count and tokens.allows(pair)

    for new_id in count(start.highest_id + 1):
        for source in texts.by_need():
            trainer = texts.sources[source].trainer
            if leaders := trainer.best(max(leaders_recorded, 1), allowed):
                break
        else:
            return
        pair, times = leaders[0]
        if pick := next(picks, None):
            pair, times = pick, trainer.count(pick)
            if not (times and allowed(pair)):  # it comes from a damaged workspace
                raise TokvizError("A pair that was picked is not in this corpus. Train again.")
        numbers: tuple[int, ...] = ()
        divisors: tuple[int, ...] = ()
        if leaders_recorded:
            numbers = tuple(number for each, score in leaders for number in (*each, score))
            divisors = tuple(trainer.divisor(each) for each, _ in leaders)
        spelling = tokens.add(pair, new_id)
        texts.merge(pair, new_id, spelling, source)
        before, token_counts = token_counts, texts.token_counts()
        saved, *held_out = map(sub, before, token_counts)
        yield LearnedMerge(
            *pair, spelling, times, saved, sum(held_out), numbers, divisors, tuple(held_out), source
        )


def _record(merges: Iterator[LearnedMerge], log: MergeLog, wanted: int, report: Report) -> None:
    reported, reported_at = len(log.merges), monotonic()
    for merge in merges:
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
