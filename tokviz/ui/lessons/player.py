"""Runs a lesson in a strip under the views, and puts the user's work back afterwards."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.document.blocks import Encoder
from tokviz.engine.sources import loading
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.examples import examples
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.training.options import TrainingOptions
from tokviz.ui.lessons.script import LESSONS, LessonStep, LessonTraining
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.inspect.tokens_card import MODES
from tokviz.ui.views.inspect.view import InspectView
from tokviz.ui.views.merges.view import MergesView
from tokviz.ui.views.shared.view import View
from tokviz.ui.views.train.view import TrainView
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column
from tokviz.ui.widgets.plain import label


class LessonPlayer(QWidget):
    about_to_begin = Signal()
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
        self._before: tuple[str, Encoder] | None = None
        self._own: list[Tokenizer] = []  # opened for the lesson, and closed after it
        self._trained: tuple[LessonTraining, str] | None = None
        workspace.theme.changed.connect(lambda: self.words.setFont(workspace.theme.look.prose(15)))
        self.words.setFont(workspace.theme.look.prose(15))
        self.hide()

    def begin(self, title: str) -> None:
        self.end()
        self.about_to_begin.emit()
        self._before = (self._workspace.text, self._workspace.encoder)
        self.steps = LESSONS[title]
        self.toggled.emit()
        self._card.title.setText(title)
        self.show()
        self._go(0)

    def end(self) -> None:
        if not self._before:
            return
        workspace, (text, encoder) = self._workspace, self._before
        self._before = self._trained = None
        self.hide()
        cast("TrainView", self._view_named("train")).abandon()
        self.toggled.emit()
        workspace.set_text(text)
        workspace.set_specials(encoder.specials)
        if encoder.tokenizer in workspace.tokenizers:
            workspace.use(encoder.tokenizer)
        self._close_own()

    def _close_own(self, keep: Tokenizer | None = None) -> None:
        for tokenizer in self._own:
            if tokenizer is not keep and tokenizer in self._workspace.tokenizers[-1:0:-1]:
                self._workspace.close(tokenizer)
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
        self._stage(step)

    def _use_starter(self) -> None:
        workspace = self._workspace
        if starter := next((t for t in workspace.tokenizers if t.meta.name == "starter"), None):
            workspace.use(starter)
        else:
            self._own.append(workspace.add(loading.load(None)))

    def _train(self, training: LessonTraining, text: str) -> None:

        view = cast("TrainView", self._view_named("train"))

        def trained() -> None:
            if self._before and view.result:
                self._workspace.mark_saved(view.result)  # it can be had again at any time
                self._close_own(view.result)
                self._stage(self.steps[self.number])

        self._trained = (training, text)
        corpus = Corpus(list(examples().values()) if training.on_samples else [text])
        view.train_for_lesson(corpus, TrainingOptions(training.vocab_size, training.split), trained)

    def _stage(self, step: LessonStep) -> None:
        workspace = self._workspace
        workspace.view_wanted.emit(step.view)
        view, at = self._view_named(step.view), workspace.text.find(step.select)
        workspace.select(
            workspace.document.covering(at, at + 1)[:1] if step.select else range(0), self
        )
        if isinstance(view, InspectView):
            view.tokens.modes.choose(MODES.index(step.mode))
        elif step.view == "merges":
            merges = cast("MergesView", view)
            merges.scope.choose(step.mode == "Whole text")
            merges.guess.setChecked(step.mode == "Guess")
            merges.transport.go(step.position or 0)
        elif step.view == "train":
            cast("TrainView", view).replay.transport.go(step.position or 0)
