"""Train: learn a vocabulary, watch it grow, and replay how."""

from collections import deque
from collections.abc import Callable, Iterator

from PySide6.QtWidgets import QStackedWidget, QWidget

from tokviz.engine.errors import TokvizError
from tokviz.engine.labels import labels_of
from tokviz.engine.progress import Progress
from tokviz.engine.training.log import TrainingLog
from tokviz.engine.training.trainer import Pair
from tokviz.engine.wording import counted
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.views.train.form import TrainingForm
from tokviz.ui.views.train.replay import ReplayPanel
from tokviz.ui.views.train.run import LiveTraining
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row, scrolling, splitter
from tokviz.ui.widgets.plain import label, restyle
from tokviz.ui.widgets.progress import ProgressLine

_PREVIEW_LENGTH = 600
_INTRODUCTION = (
    "BPE starts from single bytes. It counts every pair of neighbours in the corpus, makes the "
    "most frequent pair a new token, and repeats until the vocabulary has the size that you ask "
    "for.\n\nChoose a corpus and press Train. You can watch the merges come, and then replay them."
)


class TrainView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.form, self.run, self.replay = (
            TrainingForm(workspace),
            LiveTraining(workspace),
            ReplayPanel(self.theme),
        )
        self.result: OpenTokenizer | None = None
        self._picked: OpenTokenizer | None = None
        self._branched_at: int | None = None
        self._then: Callable[[], None] | None = None
        self._opening: Iterator[object] | None = None  # the work left to open a finished run
        self.start = button("Train", self.train, "primary")
        self.save = button("Save…", self._save_result)
        self.progress, self.outcome = ProgressLine(self.run.stop, "Stop"), label(wraps=True)
        self.progress.label.setMinimumWidth(260)
        self.preview = Canvas(self.theme, "Pieces of the text")
        self.preview.setMinimumHeight(60)
        self._preview_card = Card("The text, split this way", self.preview)
        self._pages = QStackedWidget()
        self._pages.addWidget(Card("How training works", label(_INTRODUCTION, wraps=True), None))
        self._pages.addWidget(self.replay)
        right = QWidget()
        right.setLayout(column(self.progress, self._pages))
        form_card = Card("Vocabulary", self.form, row(self.start, self.save), self.outcome)
        left = scrolling(form_card, self._preview_card)
        left.setMinimumWidth(300)
        self.fill_with(splitter({left: 26, right: 74}, across=True))
        self.setFocusProxy(self.start)
        self.run.progressed.connect(self._show_progress)
        self.run.ended.connect(self._end)
        self.replay.picked.connect(lambda choice: self._branch(*choice))
        self.replay.taken.connect(self._take_step)
        WhenVisible(
            self, self._show_preview, workspace.options.train.changed, workspace.document_changed
        )
        WhenVisible(self, self._show_result, workspace.tokenizers_changed)

    def train(self) -> None:
        options = self.form.training_options()
        try:
            options.validate()
        except TokvizError as error:
            self._say(str(error), "error")
            return
        self.replay.earlier = self._branched_at = None
        self.run.start(self.form.chosen_corpus(), options, self.form.replay_options())

    @property
    def is_training(self) -> bool:
        """True from the start of a run until its result is open."""
        return self.run.slot.busy or self._opening is not None

    def stop_and_keep(self) -> None:
        """Stops, and opens what has been learned as an unsaved tokenizer before it returns."""
        if self.run.slot.busy:
            self.run.stop()
        deque(self._opening or (), maxlen=0)

    def train_for_lesson(self, then: Callable[[], None]) -> None:
        self._then = then
        self.train()

    def abandon(self) -> None:
        """For the end of a lesson."""
        self.run.slot.cancel()
        self.run.log = self._then = None
        self._end(None)
        self._say("")
        self._pages.setCurrentIndex(0)

    def _branch(self, step: int, pair: Pair) -> None:
        if self.run.log is self.replay.log and self.run.log:
            self.replay.earlier, self._branched_at = self.run.log.bytes_per_token(), step
            self.run.branch(step, pair)

    def _say(self, text: str, tone: str = "") -> None:
        self.outcome.setText(text)
        self.outcome.setVisible(bool(text))
        restyle(self.outcome, "tone", tone)

    def _show_preview(self) -> None:
        try:
            tokenizer = self.form.training_options().untrained()
            texts = tokenizer.split(self.workspace.text[:_PREVIEW_LENGTH], "plain").spelled
            pieces = list(map(labels_of(tokenizer).of_spelling, texts))
            self.preview.hint = "Type some text in Inspect, and its pieces appear here."
        except TokvizError as error:
            pieces, self.preview.hint = [], str(error)
        self.preview.show_cells(ListedCells(pieces))

    def _save_result(self) -> None:
        assert self.result
        self.workspace.save_wanted.emit(self.result.tokenizer)

    def _show_result(self) -> None:
        self.save.setVisible(self.result in list(self.workspace.opened))

    def _show_progress(self, progress: Progress) -> None:
        self._say("")
        self.progress.show_progress(progress)
        if self.start.hasFocus():
            self.progress.cancel.setFocus()
        self.start.setEnabled(False)
        if self.run.log and self._branched_at is None:
            self._pages.setCurrentWidget(self.replay)
            self.replay.show_log(self.run.log, planned=progress.total)

    def _end(self, error: TokvizError | None) -> None:
        log, self._opening = self.run.log, None
        self.start.setEnabled(True)
        if self.progress.cancel.hasFocus():
            self.start.setFocus()
        self.progress.hide()
        if error:
            self.workspace.report(error)
        if not log:
            return
        self._pages.setCurrentWidget(self.replay)
        self.replay.show_log(log, step=self._branched_at)
        if not log.merges and (error or log.notes):
            self._say(" ".join(log.notes), "caution")
            return
        self._opening = self._open_result(log, failed=bool(error))
        self.workspace.jobs.in_turns(self._opening)

    def _open_result(self, log: TrainingLog, *, failed: bool) -> Iterator[object]:
        """In turns, as each step takes a while with a large vocabulary."""
        tokenizer, opened = log.tokenizer(), self.workspace.opened
        yield from tokenizer.warm_up()
        if log is not self.run.log:  # another run has begun, or its lesson has ended
            return
        self._opening = None
        if self._branched_at is None:
            self.result, self._picked = opened.add(tokenizer, unsaved=True), None
        else:  # picks take each other's place, and the first result stays
            varied = tokenizer.named(f"{log.start.meta.name}-picked")
            self.result = self._picked = opened.add(varied, instead_of=self._picked, unsaved=True)
        merges = counted(len(log.merges), "merge")
        summary = f"Learned {merges}, and opened the result as “{self.result.name}”."
        self._say(" ".join([summary, *log.notes]), "caution" if log.notes or failed else "good")
        self._show_result()
        if then := self._then:
            self._then = None
            then()

    def _take_step(self) -> None:
        assert self.replay.log
        tokenizer = self.replay.log.tokenizer(self.replay.transport.position)
        named = tokenizer.named(f"{tokenizer.meta.name}-{tokenizer.vocab_size}")
        taken = self.workspace.opened.add(named, unsaved=True)
        self.workspace.notify_all([], f"{taken.name} is now open, and in use.")
