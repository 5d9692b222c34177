"""Train: learn a vocabulary, watch it grow, and replay how."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.frames import Frame
from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.common.options import MODEL_TITLES, Pair, TrainingOptions
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.report.scorecard import ScoredText, recipe_title
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.view import View, WhenVisible, hide_while_presenting
from tokviz.ui.views.train.choices import with_model
from tokviz.ui.views.train.form import TrainingForm
from tokviz.ui.views.train.pages import Pages
from tokviz.ui.views.train.preview import SplitPreview
from tokviz.ui.views.train.run import LiveTraining
from tokviz.ui.views.train.saved_replay import ReplayKeeper
from tokviz.ui.views.train.scorecard import Run
from tokviz.ui.widgets.controls import MenuButton, add_action, button
from tokviz.ui.widgets.layout import Card, column, row, scrolling, splitter
from tokviz.ui.widgets.plain import label, restyle
from tokviz.ui.widgets.progress import ProgressLine
from tokviz.ui.widgets.transport import Transport
from tokviz.workspace.options import with_example

_EXAMPLES_HINT = "A textbook's corpus and rules. Undo in the box brings your own corpus back."
_ALL_THREE_HINT = "Train BPE, WordPiece and Unigram on this corpus, and see them side by side."
_COUNTS_AS_TEXT = "The corpus was read as text. If its numbers are counts, tick “Word counts”."


class TrainView(View):
    moved = Signal()  # another run is shown, or another step of it

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.form, self.run = TrainingForm(workspace), LiveTraining(workspace)
        self.pages = Pages(workspace, self.form.corpus)
        self.replay = self.pages.merges
        self.result: OpenTokenizer | None = None
        self._picked: OpenTokenizer | None = None
        self._branched_at: int | None = None
        self._then: Callable[[], None] | None = None
        self._opening: Iterator[object] | None = None  # the work left to open a finished run
        self._waiting: deque[Callable[[], None]] = deque()  # starts the runs that are to follow
        self._all_three = self._counts_as_text = False
        self._example = ""  # the name of the one that is being trained
        self._opened_example: OpenTokenizer | None = None
        self._offers_example = False
        entries = {book.title: partial(self.show_example, name) for name, book in TEXTBOOKS.items()}
        self.examples = MenuButton("Examples", entries, hint=_EXAMPLES_HINT)
        self.examples.entries.addSeparator()
        add_action(self.examples.entries, "Back to the usual options", self.form.take_usual_choices)
        self.start = button("Train", self.train, "primary")
        self.start_all = button("Train all three", self.train_all, hint=_ALL_THREE_HINT)
        self.use = button("Use it", self._use_example, hint="Open this example as a tokenizer.")
        self.save = button("Save…", self._save_result)
        self.progress, self.outcome = ProgressLine(self._stop, "Stop"), label(wraps=True)
        self.preview = SplitPreview(workspace, self.form)
        self._lay_out()
        self.run.progressed.connect(self._show_progress)
        self.run.ended.connect(self._end)
        self.pages.moved.connect(self.moved)
        self.pages.example_wanted.connect(self.show_example)
        self.pages.board.underscore.toggled.connect(self._follow_end_mark)
        for picker in (self.replay, self.pages.board):
            picker.picked.connect(lambda choice: self._branch(*choice))
        for panel in (self.replay, self.pages.rounds):
            panel.taken.connect(self._take_step)
        self._keeper = ReplayKeeper(workspace, self.run, self.pages, self._forget_result)
        WhenVisible(self, self._keeper.restore, workspace.options.train.changed)
        WhenVisible(
            self, self._show_buttons, workspace.tokenizers_changed, workspace.options.train.changed
        )

    def _lay_out(self) -> None:
        self.progress.label.setMinimumWidth(260)
        self.outcome.hide()
        right = QWidget()
        right.setLayout(column(self.progress, self.pages))
        form_card = Card("Vocabulary", self.form, controls=[self.examples])
        choices = scrolling(form_card, Card("Text, split this way", self.preview))
        left = QWidget()  # the buttons stay in sight, however long the form is
        left.setLayout(
            column(choices, self.outcome, row(self.start, self.start_all, self.use, self.save))
        )
        left.setMinimumWidth(300)
        self.fill_with(splitter({left: 26, right: 74}, across=True))
        hide_while_presenting(self.theme, left)
        self.setFocusProxy(self.start)

    @property
    def shown_log(self) -> TrainingLog | None:
        return self.pages.log

    @property
    def transport(self) -> Transport:
        return self.pages.transport

    @property
    def frame(self) -> Frame | None:
        """What the worked example shows, if it is on screen."""
        return self.pages.board.board.frame if self.pages.shows_board else None

    def step(self, by: int) -> bool:
        return self.pages.step(by)

    def show_example(self, name: str) -> None:
        if self.is_training:  # as its links show until a run has its first merges
            return
        options = self.workspace.options.train
        self.workspace.before_replacing(options.value.own_text, TEXTBOOKS[name].corpus)
        options.set(with_example(options.value, name))
        self.form.forget_files()
        self._begin([self.form.training_options()], example=name)
        self.transport.setFocus()

    def _follow_end_mark(self) -> None:
        """Shows the run again with the chosen mark, which its result takes to every other view."""
        log, result, opened = self.shown_log, self.result, self.workspace.opened
        if not log or self.is_training:
            return
        self.pages.show_log(log, step=self.transport.position)
        if result and result in opened and not result.can_undo:
            current = opened.current
            marked = result.tokenizer.with_metadata(end_mark=log.start.meta.end_mark)
            opened.add(marked, instead_of=result, unsaved=result.unsaved, base=result.base)
            opened.use(current)

    def _forget_result(self) -> None:
        self.replay.earlier = self.result = self._picked = None
        self._counts_as_text = self._offers_example = False
        self._say("")
        self._show_buttons()

    def train(self) -> None:
        self.form.sources.finish_listing()
        self._begin([self.form.training_options()])

    def train_all(self) -> None:
        self.form.sources.finish_listing()
        chosen = self.form.training_options()
        self._begin([with_model(chosen, model) for model in MODEL_TITLES])

    def _begin(self, runs: list[TrainingOptions], example: str = "") -> None:
        try:
            for options in runs:
                options.validate()
        except TokvizError as error:
            self._say(str(error), "error")
            return
        self.workspace.notify(None)  # such as the error of the run before
        self._say("")
        self.replay.earlier = self._branched_at = None
        self._all_three, self._example = len(runs) > 1, example
        self.form.fill_box()
        self._counts_as_text = self.form.takes_counts_for_text
        if self._all_three:
            self.pages.side_by_side.clear()
        corpus, recording = self.form.chosen_corpus(), self.form.replay_options()
        self._waiting = deque(partial(self.run.start, corpus, each, recording) for each in runs)
        self._waiting.popleft()()

    @property
    def is_training(self) -> bool:
        """True from the start of a run until its result is open."""
        return self.run.slot.busy or self._opening is not None

    def stop_and_keep(self) -> None:
        """Stops, and opens what has been learned as an unsaved tokenizer before it returns."""
        self._stop()
        deque(self._opening or (), maxlen=0)

    def _stop(self) -> None:
        self._waiting.clear()
        if self.run.slot.busy:
            self.run.stop()

    def train_for_lesson(
        self, options: TrainingOptions, name: str, then: Callable[[], None]
    ) -> None:
        self._then = then
        self._begin([options], example=name)

    def abandon(self) -> None:
        """Cancels the run and clears the view, as at the end of a lesson."""
        self.run.slot.cancel()
        self._waiting.clear()
        self.run.log = self._then = None
        self._end(None)
        self._say("")
        self.pages.show_introduction()

    def _branch(self, step: int, pair: Pair) -> None:
        if (log := self.replay.log) and not self.is_training:
            self.replay.earlier, self._branched_at = log.bytes_per_token(), step
            self._all_three = False
            self.run.branch(log, step, pair)

    def _say(self, text: str, tone: str = "") -> None:
        self.outcome.setText(text)
        self.outcome.setVisible(bool(text))
        restyle(self.outcome, "tone", tone)

    def _save_result(self) -> None:
        assert self.result
        self.workspace.save_wanted.emit(self.result.tokenizer)

    def _use_example(self) -> None:
        assert self.shown_log
        self.result = self.workspace.opened.add(self.shown_log.tokenizer().named(self._example))
        self._offers_example = False
        self._show_buttons()

    def _show_buttons(self) -> None:
        self.use.setVisible(self._offers_example and not self.is_training)
        self.save.setVisible(self.result in list(self.workspace.opened))
        self.start_all.setVisible(self.form.training_options().base is None)

    def _show_progress(self, progress: Progress) -> None:
        self._say("")
        self.progress.show_progress(progress)
        if self.start.hasFocus() or self.start_all.hasFocus():
            self.progress.cancel.setFocus()
        self._enable_starting(False)
        if self.run.log and self._branched_at is None and not self.run.log.is_small:
            self.pages.show_log(self.run.log, planned=progress.total)

    def _enable_starting(self, enabled: bool) -> None:
        self.start.setEnabled(enabled)
        self.start_all.setEnabled(enabled)
        self.examples.setEnabled(enabled)

    def _end(self, error: TokvizError | None) -> None:
        log, self._opening = self.run.log, None
        self._enable_starting(True)
        if self.progress.cancel.hasFocus():
            self.start.setFocus()
        self.progress.hide()
        if error:
            self._waiting.clear()
            self.workspace.report(error)
        if not log:
            return
        self.pages.show_log(log, step=self._branched_at)
        if log.is_empty and (error or log.notes) and not self._waiting:
            self._say(" ".join(log.notes), "caution")
            return
        self._opening = self._open_result(log, failed=bool(error))
        self.workspace.jobs.in_turns(self._opening)

    def _open_result(self, log: TrainingLog, *, failed: bool) -> Iterator[object]:
        """Opens the result in turns, as each step takes a while with a large vocabulary."""
        tokenizer, opened = log.tokenizer(), self.workspace.opened
        yield from tokenizer.warm_up()
        if log is not self.run.log:  # another run has begun, or its lesson has ended
            return
        self._opening, base = None, self.run.base_of(log)
        is_example = bool(self._example) and self._branched_at is None
        self._offers_example = is_example and not self._then  # a lesson needs its result open
        if self._offers_example:  # a toy would make nonsense of the user's text in every view
            self.result = self._picked = None
        elif is_example:
            # It can be had again at any time, and replaces the last one unless that was edited.
            last = self._opened_example
            spare = last if last and not (last.can_undo or last.tokenizer.meta.path) else None
            self.result = opened.add(tokenizer.named(self._example), instead_of=spare)
            self._opened_example = self.result
        elif self._branched_at is None:
            self.result, self._picked = opened.add(tokenizer, unsaved=True, base=base), None
        else:  # picks take each other's place, and the first result stays
            varied = tokenizer.named(f"{log.start.meta.name}-picked")
            self.result = self._picked = opened.add(
                varied, instead_of=self._picked, unsaved=True, base=base
            )
        summary = f"Learned {log.outcome}."
        if self.result:
            summary = f"Learned {log.outcome}, and opened the result as “{self.result.name}”."
        # First, as a small window shows only the first lines.
        warnings = [_COUNTS_AS_TEXT] if self._counts_as_text else []
        is_good = not (warnings or log.notes or failed)
        self._say(" ".join([*warnings, summary, *log.notes]), "good" if is_good else "caution")
        self._show_buttons()
        self._go_on(log, tokenizer)

    def _go_on(self, log: TrainingLog, tokenizer: Tokenizer) -> None:
        corpus, options, recording = self.run.recipe_of(log)
        is_scored = not (log.is_small or options.word_counts or self._then)
        if is_scored and self.result and self._branched_at is None:
            text = ScoredText.of(corpus, recording.held_out)
            self.pages.add_run(Run(recipe_title(options), self.result, tokenizer, log.start, text))
        if self._all_three:
            self.pages.side_by_side.add(log, tokenizer)
        if self._waiting:
            self._waiting.popleft()()
        elif self._all_three:
            self.pages.show_page("side by side")
        elif log.continues_a_base and self._branched_at is None:
            self.pages.show_page("gains")
        elif len(log.held_out_sources) > 1 and self._branched_at is None:
            self.pages.show_page("scorecard")
        if then := self._then:
            self._then = None
            then()

    def _take_step(self, log: TrainingLog, step: int) -> None:
        tokenizer = log.tokenizer(step)
        named = tokenizer.named(f"{tokenizer.meta.name}-{tokenizer.vocab_size}")
        taken = self.workspace.opened.add(named, unsaved=True, base=self.run.base_of(log))
        self.workspace.notify_all([], f"{taken.name} is now open, and in use.")
