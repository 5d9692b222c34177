"""Runs a lesson in a strip under the views, and puts the user's work back afterwards."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.sources import loading
from tokviz.engine.training.options import TrainingOptions
from tokviz.ui.lessons.script import LESSONS, LessonStep, LessonTraining
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.text_history import TextHistory
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.merges.view import MergesView
from tokviz.ui.views.shared.view import View
from tokviz.ui.views.train.view import TrainView
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column
from tokviz.ui.widgets.plain import label
from tokviz.workspace_file.contents import Choices, SavedWorkspace
from tokviz.workspace_file.options.train import TrainViewOptions


class _PutAside(NamedTuple):
    choices: Choices
    history: TextHistory
    text_path: Path | None


class LessonPlayer(QWidget):
    toggled = Signal()  # a lesson began or ended

    def __init__(self, workspace: Workspace, view_named: Callable[[str], View]) -> None:
        super().__init__()
        self._workspace, self._view_named = workspace, view_named
        self.words = label(wraps=True)
        self.back = button("Previous", lambda: self._go(self.number - 1))
        self.next = button("Continue", lambda: self._go(self.number + 1), "primary")
        self._card = Card(
            "", self.words, controls=[self.back, self.next, button("End lesson", self.end)]
        )
        layout = column(self._card)
        layout.setContentsMargins(10, 0, 10, 10)
        self.setLayout(layout)
        self.steps: tuple[LessonStep, ...] = ()
        self.number = 0
        self._before: _PutAside | None = None
        self._own: list[OpenTokenizer] = []  # opened for the lesson, and closed after it
        self._trained: tuple[LessonTraining, str] | None = None
        workspace.theme.changed.connect(lambda: self.words.setFont(workspace.theme.look.prose(15)))
        self.words.setFont(workspace.theme.look.prose(15))
        self.hide()

    def begin(self, title: str = next(iter(LESSONS))) -> None:
        self.end()
        workspace = self._workspace
        self._before = _PutAside(
            workspace.as_saved().choices, workspace.history, workspace.text_path
        )
        workspace.history = TextHistory()
        self.steps = LESSONS[title]
        self.toggled.emit()
        self._card.title.setText(title)
        self.show()
        self._go(0)

    def step(self, by: int) -> None:
        self._go(max(self.number + by, 0))

    def end(self) -> None:
        if not self._before:
            return
        workspace, (before, history, text_path) = self._workspace, self._before
        self._before = self._trained = None
        self.hide()
        cast(TrainView, self._view_named("train")).abandon()
        self.toggled.emit()
        workspace.set_text(before.text)
        workspace.history, workspace.text_path = history, text_path
        workspace.set_encode_options(before.encode_options)
        workspace.options.set(before.view_options)
        if earlier := workspace.opened.find(before.current):
            workspace.opened.use(earlier)
        self._close_own()

    def users_work(self) -> SavedWorkspace:
        """The workspace as it will be after any lesson."""
        work, own = self._workspace.as_saved(), {entry.handle for entry in self._own}
        if not self._before:
            return work
        tokenizers = [each for each in work.tokenizers if each.handle not in own]
        return SavedWorkspace(self._before.choices, tokenizers)

    def _close_own(self, keep: OpenTokenizer | None = None) -> None:
        opened = self._workspace.opened
        for entry in self._own:
            if entry is not keep and entry in opened and len(opened) > 1:
                opened.close(entry)
        self._own = [keep] if keep else []

    def _go(self, number: int) -> None:
        if number == len(self.steps):
            self.end()
            return
        self.number, so_far, workspace = number, self.steps[: number + 1], self._workspace
        step = so_far[-1]
        self._card.note.setText(f"{number + 1} of {len(self.steps)}")
        self.words.setText(step.words)
        self.back.setEnabled(number > 0)
        self.next.setText("Continue" if number + 1 < len(self.steps) else "Finish")
        text = [each.text for each in so_far if each.text is not None][-1]
        if text != workspace.text:
            workspace.set_text(text)
        workspace.set_specials(step.specials)
        training = next((each.training for each in reversed(so_far) if each.training), None)
        if training is None:
            self._use_starter()
        elif self._trained != (training, text):
            self._train(training, text)
            return
        self._set_up(step)

    def _use_starter(self) -> None:
        opened = self._workspace.opened
        if starter := next((each for each in opened if each.name == "starter"), None):
            opened.use(starter)
        else:
            self._own.append(opened.add(loading.load(None)))

    def _train(self, training: LessonTraining, text: str) -> None:

        view = cast(TrainView, self._view_named("train"))

        def trained() -> None:
            if self._before and view.result:
                self._workspace.opened.mark_saved(
                    view.result.tokenizer
                )  # it can be had again at any time
                self._close_own(view.result)
                self._set_up(self.steps[self.number])

        self._trained = (training, text)
        options = TrainingOptions(training.vocab_size, training.split)
        corpus: Literal["text", "samples"] = "samples" if training.on_samples else "text"
        self._workspace.options.train.set(TrainViewOptions(corpus, training=options))
        view.train_for_lesson(trained)

    def _set_up(self, step: LessonStep) -> None:
        workspace = self._workspace
        workspace.show_view(step.view)
        view, at = self._view_named(step.view), workspace.text.find(step.select)
        workspace.select(
            workspace.document.covering(at, at + 1)[:1] if step.select else range(0), self
        )
        workspace.options.inspect.change(mode=step.mode)
        workspace.options.merges.set(step.merges)
        if isinstance(view, MergesView):
            view.transport.go(step.position or 0)
        elif isinstance(view, TrainView):
            view.replay.transport.go(step.position or 0)
