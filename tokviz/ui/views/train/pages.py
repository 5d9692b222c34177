"""The right side of Train: a replay, the three models side by side, or what new tokens buy."""

from typing import Literal

from PySide6.QtWidgets import QStackedWidget, QWidget

from tokviz.engine.training.log import TrainingLog
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.corpus_choice import CorpusChoice
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.views.train.gains import GainsPanel, bases_of_current
from tokviz.ui.views.train.replay import ReplayPanel
from tokviz.ui.views.train.rounds import RoundsPanel
from tokviz.ui.views.train.side_by_side import SideBySide
from tokviz.ui.widgets.controls import Segment, Segments
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label

Page = Literal["training", "side by side", "gains"]
_SEGMENTS: dict[Page, Segment] = {
    "training": Segment("Training", "The run, step by step"),
    "side by side": Segment("Side by side", "The three models on the same corpus"),
    "gains": Segment("New tokens", "What the tokens that were learned or added buy"),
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
    "Choose a corpus and press Train. You can watch the run, and then replay it."
)


class Pages(QWidget):
    def __init__(self, workspace: Workspace, corpus: CorpusChoice) -> None:
        super().__init__()
        self._workspace = workspace
        self.merges, self.rounds = ReplayPanel(workspace.theme), RoundsPanel(workspace.theme)
        self.side_by_side, self.gains = SideBySide(workspace.theme), GainsPanel(workspace, corpus)
        self._introduction = Card("How training works", label(_INTRODUCTION, wraps=True), None)
        self._training: QWidget = self._introduction
        self.segments, self._stack = Segments(_SEGMENTS), QStackedWidget()
        for page in (self._introduction, self.merges, self.rounds, self.side_by_side, self.gains):
            self._stack.addWidget(page)
        self.setLayout(column(row(self.segments, None), self._stack))
        self.segments.chosen.connect(self.show_page)
        self.side_by_side.replay_wanted.connect(self._replay)
        WhenVisible(self, self._offer_pages, workspace.tokenizers_changed)

    def show_introduction(self) -> None:
        self._training = self._introduction
        self.show_page("training")

    def show_log(
        self, log: TrainingLog, *, planned: int | None = None, step: int | None = None
    ) -> None:
        panel = self.rounds if log.options.model == "unigram" else self.merges
        is_new = self._training is not panel or panel.log is not log
        self._training = panel
        panel.show_log(log, planned=planned, step=step)
        if is_new:
            self.show_page("training")

    def show_page(self, page: Page) -> None:
        pages = {"training": self._training, "side by side": self.side_by_side, "gains": self.gains}
        self._stack.setCurrentWidget(pages[page])
        self.segments.choose(page)
        if page != "training":
            self._offer_pages()

    def _replay(self, log: TrainingLog) -> None:
        self.merges.earlier = None
        self.show_log(log, step=0)
        self.show_page("training")

    def _offer_pages(self) -> None:
        offered: dict[Page, bool] = {
            "side by side": bool(self.side_by_side.logs),
            "gains": bool(bases_of_current(self._workspace)),
        }
        for page, is_offered in offered.items():
            self.segments.buttons[page].setVisible(is_offered)
        self.segments.setVisible(any(offered.values()))
        if not offered.get(self.segments.value, True):
            self.show_page("training")
