"""One training run, from a corpus to its log."""

from dataclasses import replace

from tokviz.engine.common.garbage import collection_paused
from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.common.progress import Report, silent
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.named_sources import distinct_source_names, pooled_unless_few, repeatable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import TrainingLog, size_with_special_tokens
from tokviz.engine.training.common.mixture import require_parallel, require_sources
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.common.untrained import untrained
from tokviz.engine.training.common.word_counts import CountedCorpus, count_words
from tokviz.engine.training.gains import resplit_notes
from tokviz.engine.training.merges.merge_run import learn_merges
from tokviz.engine.training.unigram.round_run import learn_in_rounds


def learn(
    corpus: Corpus, options: TrainingOptions, replay_options: ReplayOptions, report: Report = silent
) -> TrainingLog:
    """Counts the corpus's words, trains the chosen model on them, and gives the run's log."""
    options.validate()
    held_out = replay_options.held_out
    if isinstance(held_out, Corpus):
        held_out = pooled_unless_few(held_out)
    if options.shares_among_sources:
        corpus, options = _by_source(corpus, options)
    else:  # the names then serve only the share that is held out
        corpus = pooled_unless_few(corpus)
    if options.superwords:  # which read everything twice
        corpus = repeatable(corpus)
        held_out = repeatable(held_out) if isinstance(held_out, Corpus) else held_out
        options = replace(options, parallel=options.parallel and repeatable(options.parallel))

    def count(pipeline: Tokenizer) -> CountedCorpus:
        splitter = pipeline.with_special_tokens(options.special_tokens)
        return count_words(corpus, splitter, options, held_out, report)

    splitter = untrained(options)
    with recording_inputs(splitter.meta.inputs) as inputs:
        counted = count(splitter)
    with collection_paused():  # only now, as the collector frees the files that have been read
        start = untrained(options, counted.training.pieces).with_metadata(inputs=frozenset(inputs))
        if options.base:
            counted.notes.extend(resplit_notes(start, options.base))
        else:
            smallest = size_with_special_tokens(start, options)
            with_bytes = ", the 256 bytes" if options.lossless else ""
            options.require_room(smallest, f"the corpus's characters{with_bytes}")
        if options.model == "unigram":
            return learn_in_rounds(counted, start, options, report)
        return learn_merges(counted, start, options, replay_options, count, report)


def _by_source(corpus: Corpus, options: TrainingOptions) -> tuple[Corpus, TrainingOptions]:
    """Checks the sources' names before any long work, and has the corpora read under them."""
    names = distinct_source_names(corpus)
    require_sources(names, options.mix)
    if parallel := options.parallel:
        require_parallel(names, distinct_source_names(parallel))
        options = replace(options, parallel=replace(parallel, by_source=True))
    return replace(corpus, by_source=True), options


def train_reporting(
    corpus: Corpus, options: TrainingOptions, replay_options: ReplayOptions, report: Report
) -> list[str]:
    """Trains and gives only the notes, for a caller that builds the log from the reports."""
    return learn(corpus, options, replay_options, report).notes
