"""The open tokenizers' studies of a corpus. Each is made once, in the background."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.common.progress import Progress
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.study import Method, Studied, Study, study_each
from tokviz.ui.jobs.jobs import Job, JobSlot
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import column
from tokviz.ui.widgets.progress import ProgressLine

_MOST_JOBS = 2  # so that a tokenizer can still be opened while a large corpus is read
_CANCELLED = "Cancelled."


class LiveStudies(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, method: Method) -> None:
        super().__init__(workspace)
        self._workspace, self._method = workspace, method
        self.progress = ProgressLine(self.cancel)
        self.again = button("Measure what is unfinished", self.resume, "link")
        self.status = QWidget()
        self.status.setLayout(column(self.progress, self.again))
        self.status.hide()
        self.studies: list[Study] = []  # in the order of the tokenizers, under the user's labels
        self.numbers: tuple[int, ...] = ()  # of their colours
        self.whole = False  # whether every open tokenizer is measured to the end
        self.problem = ""  # why some are not, and will not be unasked
        self._corpus: Corpus | None = None
        self._found: dict[Tokenizer, Study] = {}
        self._running: dict[JobSlot, list[Tokenizer]] = {}
        self._stopped: set[Tokenizer] = set()
        workspace.tokenizer_released.connect(self._drop_closed)

    @property
    def hint(self) -> str:
        return self.problem or "Measuring…"

    def request(self, corpus: Corpus) -> None:
        if corpus != self._corpus:
            self.forget()
            self._corpus = corpus
        if not self._stopped.issubset(self._workspace.tokenizers):
            self._stopped.clear()  # the one that was closed may have been the cause
        self._update()

    def forget(self) -> None:
        """Drops the studies and their jobs, so that the same files are read again."""
        for slot in list(self._running):
            self._end(slot)
        self._corpus, self._found, self._stopped = None, {}, set()

    def cancel(self) -> None:
        self._stopped = {each for each in self._workspace.tokenizers if self._is_wanted(each)}
        self.problem = _CANCELLED
        for slot in list(self._running):
            self._end(slot)
        self._update()

    def resume(self) -> None:
        self._stopped.clear()
        self._update()

    def _is_wanted(self, tokenizer: Tokenizer) -> bool:
        study = self._found.get(tokenizer)
        return tokenizer in self._workspace.tokenizers and not (study and study.whole)

    def _end(self, slot: JobSlot) -> list[Tokenizer]:
        slot.forget()
        return self._running.pop(slot)

    def _drop_closed(self) -> None:
        opened = self._workspace.tokenizers
        self._found = {each: self._found[each] for each in opened if each in self._found}

    def _update(self) -> None:
        opened = self._workspace.tokenizers
        self._drop_closed()
        for slot, tokenizers in list(self._running.items()):
            if not any(each in opened for each in tokenizers):
                self._end(slot)
        taken = self._stopped.union(*self._running.values())
        missing = [each for each in opened if self._is_wanted(each) and each not in taken]
        if missing and self._corpus and len(self._running) < _MOST_JOBS:
            self._start(missing)
        self.progress.setVisible(bool(self._running))
        self.problem = self.problem if self._stopped else ""
        self.again.setVisible(self.problem == _CANCELLED)
        self.status.setVisible(bool(self._running) or self.problem == _CANCELLED)
        self._publish()

    def _start(self, tokenizers: list[Tokenizer]) -> None:
        if not self._running:
            self.progress.show_progress(Progress("Measuring"))
        slot = self._workspace.jobs.slot_for_long_jobs()
        self._running[slot] = tokenizers
        arguments = (self._method, tokenizers, self._corpus)
        finish, follow = partial(self._finish, slot), partial(self._follow, slot)
        slot.run(Job(study_each, arguments, finish, finish, follow))

    def _follow(self, slot: JobSlot, progress: Progress) -> None:
        if isinstance(progress, Studied):
            tokenizer = self._running[slot][progress.place]
            self._found[tokenizer] = progress.study
            if tokenizer not in self._workspace.tokenizers and not progress.study.whole:
                self._end(slot)  # it was closed, and those behind it need not wait
            self._update()
        elif slot is next(iter(self._running)):
            self.progress.show_progress(progress)

    def _finish(self, slot: JobSlot, error: Exception | None) -> None:
        tokenizers = self._end(slot)
        if error:
            self._stopped.update(filter(self._is_wanted, tokenizers))
            self.problem = str(error)
        self._update()

    def _publish(self) -> None:
        labels = self._workspace.options.compression.value.labels
        entries = [each for each in self._workspace.opened if each.tokenizer in self._found]
        for each in entries:
            study, name = self._found[each.tokenizer], str(labels.get(each.handle) or each.name)
            self._found[each.tokenizer] = study if study.name == name else replace(study, name=name)
        self.studies = [self._found[each.tokenizer] for each in entries]
        self.numbers = tuple(each.colour for each in entries)
        self.whole = not any(map(self._is_wanted, self._workspace.tokenizers))
        self.changed.emit()
