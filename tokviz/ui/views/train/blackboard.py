"""A small corpus, replayed as the textbooks set it out. The class can guess each step."""

from collections.abc import Sequence

from PySide6.QtCore import QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tokviz.engine.tokenizer.labels import Label, plain
from tokviz.engine.training.common.frames import Candidate, Frame
from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.replay import frames_of
from tokviz.report.table_formats import TextTable
from tokviz.ui.state.theme import Theme
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.views.train.slide import Room, Slide, Target, room_for
from tokviz.ui.widgets.controls import button, check_box
from tokviz.ui.widgets.export_actions import offer_picture, offer_table
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.transport import Transport

_NARROWEST = 1080  # a slide's width, in its own lengths
_LARGEST_IN_A_WINDOW = 0.8  # times the zoom
_SHRINKING, _SMALLEST = 0.96, 0.1
_ARROWS: dict[int, int] = {
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Right: 1,
    Qt.Key.Key_Down: 1,
}
_GUESS_HINT = "Hide each step's answer until it is clicked, or shown."


class Board(QWidget):
    """One frame, as large as there is room for."""

    clicked = Signal(object)  # a Target

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Worked example")
        self.setMinimumSize(320, 200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._theme = theme
        self._pointed = 0  # the target that Enter chooses
        self.frame: Frame | None = None
        self._frames: Sequence[Frame] = ()
        self._fit: tuple[float, Room] | None = None
        self._slide: Slide | None = None
        theme.changed.connect(self._forget_fit)
        offer_picture(self, when=lambda: self.frame)

    def make_room_for(self, frames: Sequence[Frame]) -> None:
        """Fits the layout to all these frames, so that nothing moves from one to the next."""
        self._frames = frames
        self._forget_fit()

    def show_frame(self, frame: Frame) -> None:
        self.frame, self._slide = frame, None
        self.setAccessibleDescription(f"{frame.title}. {plain(frame.sentence)}")
        self.update()

    def _forget_fit(self) -> None:
        self._fit = self._slide = None
        self.update()

    def _fitted(self) -> tuple[float, Room]:
        """Returns the largest scale at which every frame fits, and the room that the parts need
        there.
        """
        look, scale = self._theme.look, self.width() / _NARROWEST
        if not look.presenting:
            scale = min(scale, _LARGEST_IN_A_WINDOW * look.zoom)
        while not self._fit:
            size = QSizeF(self.size()) / scale
            room = room_for(self._frames, look, size)
            if room.height <= size.height() or scale < _SMALLEST:
                self._fit = scale, room
            # A smaller scale also wraps fewer rows, so it takes only part of the step at once.
            scale *= min((size.height() / room.height) ** 0.4, _SHRINKING)
        return self._fit

    @property
    def scale(self) -> float:
        return self._fitted()[0]

    @property
    def slide(self) -> Slide:
        assert self.frame
        scale, room = self._fitted()
        self._slide = self._slide or Slide(
            self.frame, self._theme.look, QSizeF(self.size()) / scale, room
        )
        return self._slide

    def _target_of(self, event: QMouseEvent) -> Target | None:
        if not self.frame:
            return None
        point = event.position() / self.scale
        return next((each for each in self.slide.targets if each.area.contains(point)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (target := self._target_of(event)):
            self.clicked.emit(target)

    @property
    def _choices(self) -> list[Target]:
        """Each pair or token once, as its bar if it has one."""
        targets = self.slide.targets if self.frame else []
        return list({each.tokens: each for each in targets}.values())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        choices = self._choices
        if choices and event.key() in _ARROWS:
            self._pointed = (self._pointed + _ARROWS[event.key()]) % len(choices)
            self.update()
        elif choices and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clicked.emit(choices[self._pointed % len(choices)])
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._forget_fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.frame:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self._theme.look.colour("border"))
            painter.setBrush(self._theme.look.colour("paper"))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            painter.scale(self.scale, self.scale)
            self.slide.paint(painter)
            if self.hasFocus() and (choices := self._choices):
                painter.setPen(QPen(self._theme.look.colour("text"), 2, Qt.PenStyle.DashLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(choices[self._pointed % len(choices)].area, 6, 6)


class BoardPanel(QWidget):
    picked = Signal(object)  # a step, and the pair to merge there

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._options = workspace.options.train
        self.log: TrainingLog | None = None
        self._frames: list[Frame] = []
        self._guesses: list[Candidate] = []
        self._answered = False
        self.board, self.transport = Board(workspace.theme), Transport()
        self.guessing = check_box("Let the class guess", _GUESS_HINT)
        self.underscore = check_box("Show </w> as _")
        self.answer = button("Show the answer", self._answer)
        bind(self._options, "guessing", self.guessing)
        bind(self._options, "underscore", self.underscore)
        controls, switches = QWidget(), row(self.guessing, self.answer, None, self.underscore)
        controls.setLayout(column(self.transport, switches))
        self.setLayout(column(self.board, controls))
        hide_while_presenting(workspace.theme, controls)
        offer_table(self.board, self._table)
        self.transport.moved.connect(self._ask_again)
        self.guessing.toggled.connect(self._ask_again)
        self.board.clicked.connect(self._follow_click)

    def show_log(self, log: TrainingLog, step: int) -> None:
        self.log = log
        self.underscore.setVisible(bool(log.start.model.end_of_word_suffix))
        self._frames = list(frames_of(log))
        self.board.make_room_for(self._frames)
        self.transport.reset(log.step_count, step)

    @property
    def _frame(self) -> Frame:
        return self._frames[self.transport.position]

    @property
    def _is_asking(self) -> bool:
        return self.guessing.isChecked() and bool(self._frame.question) and not self._answered

    def step(self, by: int) -> bool:
        """Takes a step. For a class that guesses, each is a question and then its answer."""
        if by > 0 and self._is_asking:
            self._answer()
        elif by < 0 and self._answered:
            self._ask_again()
        elif not self.transport.step(by):
            return False
        elif by < 0 and self._is_asking:
            self._answer()
        return True

    def _ask_again(self) -> None:
        self._guesses, self._answered = [], False
        self._show()

    def _answer(self) -> None:
        self._answered = True
        self._show()

    def _show(self) -> None:
        if not self._frames:
            return
        frame = self._frame
        if self._is_asking:
            frame = frame.asked(self._guesses)
        elif self._guesses and self._guesses[-1].chosen:
            frame = frame.guessed()
        self.answer.setVisible(self.guessing.isChecked())
        self.answer.setEnabled(self._is_asking)
        self.board.show_frame(frame)

    def _follow_click(self, target: Target) -> None:
        found = (each for each in self._frame.candidates if each.tokens == target.tokens)
        if not (candidate := next(found, None)):
            return
        if self._is_asking:
            self._guesses = [*(each for each in self._guesses if each != candidate), candidate]
            self._answered = candidate.chosen
            self._show()
        elif target.is_bar and self._frame.new and not candidate.chosen:
            pair = tuple(token.id for token in candidate.tokens)
            self.picked.emit((self.transport.position, pair))

    def _table(self) -> TextTable:
        """Returns the steps so far, as the books print them."""

        def spaced(tokens: Sequence[Label]) -> str:
            return " ".join(map(str, tokens))

        steps = self._frames[: self.transport.position + (not self._is_asking)]
        headings = ["Step", "Merge" if self._frames[0].new else "Dropped", "Score"]
        rows = [
            [str(number), spaced(each.tokens), each.score, *(spaced(w.tokens) for w in after.words)]
            for number, (frame, after) in enumerate(zip(steps, self._frames[1:], strict=False), 1)
            for each in frame.candidates
            if each.chosen
        ]
        words = self._frames[0].words
        first = ["0", "", "", *(spaced(word.tokens) for word in words)]
        headings += [f"{word.times:,} ×" for word in words]
        return TextTable(headings, [first, *rows], {0, 2}, "the steps so far")
