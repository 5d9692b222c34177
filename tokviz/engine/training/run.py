"""One training run, from a corpus to its log."""

from tokviz.engine.common.garbage import collection_paused
from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.common.progress import Report, silent
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.training.common.log import TrainingLog, size_with_special_tokens
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.common.untrained import untrained
from tokviz.engine.training.common.word_counts import count_words
from tokviz.engine.training.merges.merge_run import learn_merges
from tokviz.engine.training.unigram.round_run import learn_in_rounds


def learn(
    corpus: Corpus, options: TrainingOptions, replay_options: ReplayOptions, report: Report = silent
) -> TrainingLog:
    """Counts the corpus's words, trains the chosen model on them, and gives the run's log."""
    options.validate()
    splitter = untrained(options).with_special_tokens(options.special_tokens)
    with collection_paused():
        with recording_inputs(splitter.meta.inputs) as inputs:
            counted = count_words(corpus, splitter, options, replay_options.held_out, report)
        start = untrained(options, counted.training.pieces).with_metadata(inputs=frozenset(inputs))
        if not options.base:
            smallest = size_with_special_tokens(start, options)
            options.require_room(smallest, "the corpus's characters")
        if options.model == "unigram":
            return learn_in_rounds(counted, start, options, report)
        return learn_merges(counted, start, options, replay_options, report)


def train_reporting(
    corpus: Corpus, options: TrainingOptions, replay_options: ReplayOptions, report: Report
) -> list[str]:
    """Trains and gives only the notes, for a caller that builds the log from the reports."""
    return learn(corpus, options, replay_options, report).notes
