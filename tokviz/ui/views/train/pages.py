"""The right side of Train: a replay, the three models side by side, or what new tokens buy."""

from functools import partial
from typing import Literal

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.report.pages.training import training_page
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice
from tokviz.ui.views.shared.view import WhenVisible, hide_while_presenting
from tokviz.ui.views.train.blackboard import BoardPanel
from tokviz.ui.views.train.gains import GainsPanel, bases_of_current
from tokviz.ui.views.train.replay import ReplayPanel
from tokviz.ui.views.train.rounds import RoundsPanel
from tokviz.ui.views.train.scorecard import Run, ScorecardPanel
from tokviz.ui.views.train.side_by_side import SideBySide
from tokviz.ui.views.train.steps import StepPanel
from tokviz.ui.widgets.controls import Segment, Segments, button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label
from tokviz.ui.widgets.saving import save_as
from tokviz.ui.widgets.transport import Transport

Page = Literal["board", "training", "side by side", "gains", "scorecard"]
_SEGMENTS: dict[Page, Segment] = {
    "board": Segment("Worked example", "A small corpus, set out as in the textbooks"),
    "training": Segment("Training", "The run, step by step, with its curves"),
    "side by side": Segment("Side by side", "The three models on the same corpus"),
    "gains": Segment("New tokens", "What the tokens that were learned or added buy"),
    "scorecard": Segment("Your runs", "What each run so far buys and costs, source by source"),
}
_INTRODUCTION = (
    "BPE starts from single bytes. It counts every pair of neighbours in the corpus, makes the "
    "most frequent pair a new token, and repeats until the vocabulary has the size that you ask "
    "for.\n\n"
    "WordPiece merges pairs too, starting from characters, and marks with ## each token that "
    "continues a word. It then forgets the merges, and encodes by taking the longest token that "
    "fits.\n\n"
    "Unigram goes the other way. It starts with far too many tokens, and in each round drops those "
    "that the corpus misses least.\n\n"
    "Choose a corpus and press Train. You can watch the run, and then replay it. Or step through "
    "one of the textbooks' examples:"
)
_PAGE_HINT = "One HTML file that steps through this run in any browser, and prints as a handout."


class Pages(QWidget):
    moved = Signal()  # another run is shown, or another step of it
    example_wanted = Signal(object)  # its name

    def __init__(self, workspace: Workspace, corpus: CorpusChoice) -> None:
        super().__init__()
        self._workspace = workspace
        self.merges, self.rounds = ReplayPanel(workspace.theme), RoundsPanel(workspace.theme)
        self.side_by_side, self.gains = SideBySide(workspace.theme), GainsPanel(workspace, corpus)
        self.examples = {
            name: button(book.title, partial(self.example_wanted.emit, name), "link")
            for name, book in TEXTBOOKS.items()
        }
        self._introduction = Card(
            "How training works", label(_INTRODUCTION, wraps=True), *self.examples.values(), None
        )
        self.board, self.scorecard = BoardPanel(workspace), ScorecardPanel(workspace)
        self._panel: StepPanel | None = None
        self.segments, self._stack = Segments(_SEGMENTS), QStackedWidget()
        replays = (self.board, self.merges, self.rounds)
        for page in (self._introduction, *replays, self.side_by_side, self.gains, self.scorecard):
            self._stack.addWidget(page)
        self._head = QWidget()
        self.save_page = button("Save page…", self._save_page, hint=_PAGE_HINT)
        self._head.setLayout(row(self.segments, None, self.save_page))
        self.setLayout(column(self._head, self._stack))
        hide_while_presenting(workspace.theme, self._head)
        bind(workspace.options.train, "hide_later", self.merges.hide_later)
        self._is_loading = False
        for each in replays:
            each.transport.moved.connect(self._follow_step)
        self.segments.chosen.connect(self.show_page)
        self.side_by_side.replay_wanted.connect(self._replay)
        self.show_introduction()
        WhenVisible(self, self._offer_pages, workspace.tokenizers_changed)

    @property
    def log(self) -> TrainingLog | None:
        return self._panel.log if self._panel else None

    @property
    def _has_board(self) -> bool:
        return self.log is not None and self.board.log is self.log

    @property
    def shows_board(self) -> bool:
        return self._stack.currentWidget() is self.board

    @property
    def transport(self) -> Transport:
        return self.board.transport if self.shows_board else (self._panel or self.merges).transport

    def step(self, by: int) -> bool:
        if self.shows_board:
            return self.board.step(by)
        is_replaying = self._stack.currentWidget() is self._panel and self.transport.isEnabled()
        return is_replaying and self.transport.step(by)

    def _follow_step(self, step: int) -> None:
        """Keeps the worked example and the curves at the same step."""
        if self._is_loading or not self._panel:
            return
        if self._has_board:
            self.board.transport.slider.setValue(step)
            self._panel.transport.slider.setValue(step)
        self.moved.emit()

    def show_introduction(self) -> None:
        self._panel = None
        self.show_page("training")

    def show_log(
        self, log: TrainingLog, *, planned: int | None = None, step: int | None = None
    ) -> None:
        """Shows a run. A worked example opens at its start, and any other run at its end."""
        is_new, is_example = self.log is not log, log.is_small and planned is None
        stays = step is not None and self._has_board and not self.shows_board
        self._panel = self.rounds if log.options.model == "unigram" else self.merges
        log.write_end_mark(as_underscore=self.board.underscore.isChecked())
        self._is_loading = True
        if is_example:
            self.board.show_log(log, step := step or 0)
        self._panel.show_log(log, planned=planned, step=step)
        self._is_loading = False
        self.save_page.setEnabled(planned is None)
        if is_new:
            self.show_page("board" if is_example and not stays else "training")
        self.moved.emit()

    def show_page(self, page: Page) -> None:
        pages = {
            "board": self.board,
            "training": self._panel or self._introduction,
            "side by side": self.side_by_side,
            "gains": self.gains,
            "scorecard": self.scorecard,
        }
        self._stack.setCurrentWidget(pages[page])
        self.save_page.setVisible(bool(self.log) and page in ("board", "training"))
        self.segments.choose(page)
        self._offer_pages()

    def add_run(self, run: Run) -> None:
        self.scorecard.add(run)
        self._offer_pages()

    def _replay(self, log: TrainingLog) -> None:
        self.merges.earlier = None
        self.show_log(log, step=0)
        self.show_page("board" if self._has_board else "training")

    def _save_page(self) -> None:
        log = self.log
        assert log

        def page(kind: str) -> bytes:
            return training_page(log).encode()

        save_as(self, self._workspace, "training", "html", page)

    def _offer_pages(self) -> None:
        offered: dict[Page, bool] = {
            "board": self._has_board,
            "side by side": bool(self.side_by_side.logs),
            "gains": bool(bases_of_current(self._workspace)),
            "scorecard": self.scorecard.has_runs,
        }
        for page, is_offered in offered.items():
            self.segments.buttons[page].setVisible(is_offered)
        self.segments.setVisible(any(offered.values()))
        if not offered.get(self.segments.value, True):
            self.show_page("training")
