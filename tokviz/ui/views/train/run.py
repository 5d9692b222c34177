"""A training run in a child process, and its log as it grows."""

from dataclasses import replace
from time import monotonic
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import StepsTaken, TrainingLog, TrainingStarted
from tokviz.engine.training.common.options import Pair, ReplayOptions, TrainingOptions
from tokviz.engine.training.merges.merge_log import MergeLog
from tokviz.engine.training.run import learn, train_reporting
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace

Recipe = tuple[Corpus, TrainingOptions, ReplayOptions]
_LONGEST_AT_ONCE = 300  # characters. Starting a process would take far longer than these


class LiveTraining(QObject):
    progressed = Signal(object)
    ended = Signal(object)  # an error, or None

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.slot = workspace.jobs.slot_for_long_jobs()
        self.log: TrainingLog | None = None
        self._recipe: Recipe  # of the latest run
        self._recipes: WeakKeyDictionary[TrainingLog, Recipe] = WeakKeyDictionary()
        self._marks: list[tuple[float, Progress]] = []

    def start(
        self, corpus: Corpus, options: TrainingOptions, replay_options: ReplayOptions
    ) -> None:
        self._recipe, self.log, self._marks = (corpus, options, replay_options), None, []
        if options.base or replay_options.held_out or not text_of(corpus, _LONGEST_AT_ONCE):
            self.slot.run(
                Job(train_reporting, self._recipe, self._finish, self.ended.emit, self._advance)
            )
            self.progressed.emit(Progress("Starting"))
            return
        self.slot.cancel()
        try:
            self.log = self.learn_at_once(self._recipe)
        except TokvizError as error:
            self.ended.emit(error)
        else:
            self.ended.emit(None)

    def learn_at_once(self, recipe: Recipe) -> TrainingLog:
        """Trains in this process, which suits only a small corpus."""
        log = learn(*recipe)
        self._recipes[log] = recipe
        return log

    def recipe_of(self, log: TrainingLog) -> Recipe:
        return self._recipes[log]

    def branch(self, log: TrainingLog, steps: int, pair: Pair) -> None:
        """Trains again, with the same merges up to here and then this pair."""
        assert isinstance(log, MergeLog)
        corpus, options, replay_options = self._recipes[log]
        picks = (*((each.left, each.right) for each in log.merges[:steps]), pair)
        self.start(corpus, options, replace(replay_options, picks=picks))

    def base_of(self, log: TrainingLog) -> Tokenizer | None:
        _, options, _ = self._recipes[log]
        return options.base

    def stop(self) -> None:
        self.slot.cancel()
        self._finish([*self.log.notes, self.log.stopped_note] if self.log else [])

    def _finish(self, notes: list[str]) -> None:
        if self.log:
            self.log.notes = notes
        self.ended.emit(None)

    def _advance(self, progress: Progress) -> None:
        if isinstance(progress, TrainingStarted):
            self.log = progress.log
            self._recipes[self.log] = self._recipe
        elif isinstance(progress, StepsTaken) and self.log:
            self.log.add_steps(progress.steps)
        self.progressed.emit(replace(progress, label=progress.label + self._time_left(progress)))

    def _time_left(self, progress: Progress) -> str:
        """Words the time left by the recent pace, as the steps get quicker during a run."""
        recent = [mark for mark in self._marks[-15:] if mark[1].total == progress.total]
        self._marks = [*recent, (monotonic(), Progress("", progress.done, progress.total))]
        then, earlier = self._marks[0]
        if progress.done <= earlier.done or not progress.total:
            return ""
        seconds = (
            (monotonic() - then) * (progress.total - progress.done) / (progress.done - earlier.done)
        )
        left = f"{seconds / 60:.0f} min" if seconds > 100 else f"{max(seconds, 1):.0f} s"
        return f": {progress.done / progress.total:.0%}, about {left} left"


def text_of(corpus: Corpus, longest: int) -> str:
    """Returns the corpus, if it is one text of at most this length."""
    match corpus.sources:
        case [str(text)] if len(text) <= longest:
            return text
    return ""
