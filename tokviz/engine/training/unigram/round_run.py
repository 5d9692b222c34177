"""A Unigram run, from counted words to its log."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from math import ceil, log

import numpy as np

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.encoding import tiers
from tokviz.engine.encoding.many_texts import encode_pieces
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import (
    CorpusSize,
    StepsTaken,
    TrainingStarted,
    size_with_special_tokens,
)
from tokviz.engine.training.common.options import USUAL, TrainingOptions
from tokviz.engine.training.common.substrings import common_substrings
from tokviz.engine.training.common.token_rules import LONGEST_TOKEN, script_runs
from tokviz.engine.training.common.word_counts import CountedCorpus
from tokviz.engine.training.unigram.compiled_lattice import CompiledLattice
from tokviz.engine.training.unigram.counting_trainer import CountingTrainer, strict_substrings
from tokviz.engine.training.unigram.lattice import Lattice
from tokviz.engine.training.unigram.round_log import Round, RoundLog, unigram_model
from tokviz.engine.training.unigram.unigram_trainer import NOTHING_DROPPED, Dropped, UnigramTrainer

_SEEDS_A_TOKEN = 20
_FEWEST_SEEDS = 20_000  # unless the corpus has no more
_LONGEST_RUN = 1000  # characters. The lattice takes one step for each, so longer words are divided
_MOST_BY_COUNTS = 5000  # characters of distinct words. Each round cuts them all for every token
_WORK_A_CHARACTER = 20  # of the distinct words; see `tiers.LARGE_JOB`
_LABEL = "Dropping tokens"


def learn_in_rounds(
    corpus: CountedCorpus, start: Tokenizer, options: TrainingOptions, report: Report
) -> RoundLog:
    """Starts from many substrings, and drops some in each round until the size is reached."""
    report(Progress("Finding repeated substrings"))
    wanted = options.tokens_to_learn(size_with_special_tokens(start, options))
    characters = [token for token in start.model.vocab.ids if len(token) == 1]
    by_counts = options.estimate == "counts"
    as_sentencepiece = options.split == USUAL and not (by_counts or options.lossless)
    words = _runs(corpus.training.pieces, one_script=as_sentencepiece)
    if by_counts:
        seeds = _all_seeds(words, options)
    else:
        # A weight must not make a substring that occurs once look repeated.
        plain = (
            _runs(corpus.unweighted.pieces, one_script=as_sentencepiece) if options.mix else words
        )
        most = max(_SEEDS_A_TOKEN * wanted, _FEWEST_SEEDS)
        seeds = _seeds(words, plain, characters, options, most)
    report(Progress("Estimating probabilities"))
    if by_counts:
        trainer: UnigramTrainer = CountingTrainer(words, seeds)
    else:
        is_large = tiers.kernel_pays(_WORK_A_CHARACTER * sum(map(len, words)), report)
        mean_weight = corpus.training.bytes / corpus.unweighted.bytes
        trainer = UnigramTrainer(
            words, seeds, CompiledLattice if is_large else Lattice, mean_weight
        )
    tokens, size = list(seeds), len(characters) + wanted
    first = _finish_round(trainer, tokens, corpus, options, NOTHING_DROPPED)
    held_out = {
        name: CorpusSize(counts.bytes, first_tokens, corpus.loss(start.model, name))
        for (name, counts), first_tokens in zip(
            corpus.held_out.items(), first.held_out_tokens, strict=True
        )
    }
    run_log = RoundLog(
        start,
        options,
        options.as_record(),
        CorpusSize(corpus.training.bytes, first.tokens, corpus.loss(start.model)),
        held_out,
        corpus.sample,
        corpus.notes,
        tokens,
        [first],
        words=corpus.shown_words,
        distinct_words=len(corpus.training.pieces),
    )
    report(TrainingStarted(_LABEL, log=replace(run_log, rounds=[first])))
    while len(trainer.kept) > size:
        run_log.rounds.append(_finish_round(trainer, tokens, corpus, options, trainer.drop(size)))
        done, left = run_log.step_count, ceil(log(size / len(trainer.kept), trainer.kept_share))
        report(StepsTaken(_LABEL, done, done + left, steps=run_log.rounds[-1:]))
    run_log.notes += _shortfall(run_log, size - len(trainer.kept))
    return run_log


def _runs(words: Mapping[str, int], *, one_script: bool) -> dict[str, int]:
    """Cuts the words at the places that no token may cross."""
    runs: defaultdict[str, int] = defaultdict(int)
    for word, count in words.items():
        for run in script_runs(word) if one_script else [word]:
            for start in range(0, len(run), _LONGEST_RUN):
                runs[run[start : start + _LONGEST_RUN]] += count
    return runs


def _seeds(
    words: Mapping[str, int],
    unweighted: Mapping[str, int],
    characters: list[str],
    options: TrainingOptions,
    most: int,
) -> dict[str, int]:
    """Gives the characters, and the repeated substrings that cover most text, with their counts."""
    longest = options.max_token_length or LONGEST_TOKEN
    repeated = common_substrings(unweighted, max(options.min_count, 2), longest)
    counts = repeated if unweighted is words else common_substrings(words, 2, longest)
    taken = {"<unk>", *characters, *options.special_tokens}
    longer = [text for text in repeated if text not in taken]
    longer.sort(key=lambda text: -counts[text] * len(text))
    return {text: counts.get(text, 1) for text in [*characters, *longer[:most]]}


def _all_seeds(words: Mapping[str, int], options: TrainingOptions) -> dict[str, int]:
    if (length := sum(map(len, words))) > _MOST_BY_COUNTS:
        raise TokvizError(
            f"Estimating by counts is for small examples, with up to {_MOST_BY_COUNTS:,} "
            f"characters in their distinct words, and this corpus has {length:,}. Estimate by EM."
        )
    counts = strict_substrings(words, options.max_token_length or LONGEST_TOKEN)
    taken = {"<unk>", *options.special_tokens}
    return {
        text: times
        for text, times in counts.items()
        if len(text) == 1 or (times >= options.min_count and text not in taken)
    }


def _finish_round(
    trainer: UnigramTrainer,
    seeds: list[str],
    corpus: CountedCorpus,
    options: TrainingOptions,
    dropped: Dropped,
) -> Round:
    trainer.estimate()
    loss, uses = trainer.loss_and_uses()
    tokens = int(uses.sum()) + corpus.training.added_tokens
    held_out = []
    if corpus.held_out:
        model = unigram_model(seeds, trainer.kept, trainer.scores, lossless=options.lossless)
        for counts in corpus.held_out.values():
            sizes = encode_pieces(model, list(counts.pieces)).counts
            times = np.fromiter(counts.pieces.values(), np.int64)
            held_out.append(int(sizes @ times) + counts.added_tokens)
    return Round(trainer.kept, trainer.scores, loss, tokens, tuple(held_out), dropped)


def _shortfall(run_log: RoundLog, short: int) -> list[str]:
    size = run_log.vocab_sizes()[-1]
    note = (
        f"The text ran out of repeated substrings, so the vocabulary has {size:,} tokens and not "
        f"{size + short:,}. More text gives more."
    )
    return [note] if short else []
