"""The one box in which any tokenizer is found by its name, its path or its address."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, cast

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QLineEdit,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.sources import hub_address, listing, loading
from tokviz.engine.sources.listing import ACCESS_WORDS, Listed
from tokviz.engine.tokenizer.labels import printable
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state import settings
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table_model import Index
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label
from tokviz.ui.window.files.tokenizer_opening import TokenizerOpening
from tokviz.workspace.file import SUFFIX

_SIZE = QSize(760, 540)
_KEYS = "Enter opens · Shift+Enter compares · a path or an address works too"
_LOGIN = (
    "This model is gated. Accept its terms on its page on the Hub, and sign in with "
    "`hf auth login`. It then opens like any other."
)
_COPY = "Someone else's upload, with no login. Its template and special tokens may differ."
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Line(NamedTuple):
    """A line of the list. One with no action is a heading."""

    title: str
    about: str = ""
    access: str = ""
    action: Callable[[], object] | None = None
    hint: str = _KEYS


class Picker(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, opening: TokenizerOpening) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open a tokenizer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._opening = workspace, opening
        recent = [each for each in settings.recent_sources() if not each.endswith(SUFFIX)]
        self._known = listing.known_models(recent)
        self._from_hub: list[Line] = []
        self._compares = False
        self._slot = workspace.jobs.slot_for_long_jobs()
        self.lines: list[Line] = []
        self.field = QLineEdit(placeholderText="A model's name, such as Llama 3 or GPT-4o")
        self.field.setAccessibleName("Name, path or address")
        self.field.setProperty("role", "lead")
        self.list = QListWidget()
        self.list.setAccessibleName("Tokenizers")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the field passes the arrow keys on
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setItemDelegate(_Delegate(self, workspace))
        self.hint = label(role="muted", wraps=True)
        files = button("File…", partial(self._leave_for, opening.choose_file))
        folders = button("Model folder…", partial(self._leave_for, opening.choose_folder))
        foot = row(files, folders, self.hint, spacing=8)
        foot.setStretchFactor(self.hint, 1)
        self.setLayout(column(Card("Open a tokenizer", self.field, self.list, foot), margin=6))
        self.resize(_SIZE.boundedTo(parent.window().size() - QSize(40, 40)))
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._follow_query)
        self.list.itemClicked.connect(self._activate)
        self.list.currentRowChanged.connect(self._show_hint)
        self.finished.connect(self._slot.forget)
        self._refresh()

    @property
    def _query(self) -> str:
        return self.field.text().strip()

    def _follow_query(self) -> None:
        self._slot.forget()
        self._from_hub = []
        self._refresh()

    def _line_of(self, model: Listed) -> Line:
        words = ACCESS_WORDS[model.access]
        access = f"✓ {words}" if model.access == "offline" else words
        hint = _COPY if model.copy_of else _KEYS
        if model.access == "login":
            hint = _LOGIN
        return Line(model.name, model.about, access, partial(self._open, model.source), hint)

    def _refresh(self) -> None:
        query = self._query
        found = listing.found_by(query, self._known)
        here = [self._line_of(each) for each in found if each.access == "offline"]
        # The whole catalogue reads better without its copies, which typing a name brings up.
        others = [
            self._line_of(m) for m in found if m.access != "offline" and (query or not m.copy_of)
        ]
        typed = Line(f"Open “{query}”", "As you typed it", action=partial(self._open, query))
        is_place = bool(query) and (loading.exists(query) or "/" in query or "\\" in query)
        is_listed = any(
            query.lower() in map(str.lower, each.names) for each in found if "/" in query
        )
        elsewhere = self._from_hub
        if query and not elsewhere:
            title = f"Search the Hugging Face Hub for “{query}”"
            elsewhere = [Line(title, "Only these words are sent", action=self._search_hub)]
            if not is_place and hub_address.parse(query):
                elsewhere.append(typed)
        sections = {
            "A path or an address": [typed] if is_place and not is_listed else [],
            "On this computer": here,
            "Well-known models": others,
            "On the Hub" if self._from_hub else "Elsewhere": elsewhere,
        }
        self._show(
            [each for title, lines in sections.items() if lines for each in (Line(title), *lines)]
        )
        # Enter takes the closest name, unless that needs a login and another is at hand.
        is_closest_below = bool(query and here and others) and found[0].access == "download"
        if is_closest_below and not self._from_hub and not sections["A path or an address"]:
            self.list.setCurrentRow(self.lines.index(others[0]))

    def _show(self, lines: Sequence[Line]) -> None:
        self.list.clear()
        self.lines = list(lines)
        for line in lines:
            self.list.addItem(", ".join(filter(None, line[:3])))  # for screen readers
            if not line.action:
                self.list.item(self.list.count() - 1).setFlags(Qt.ItemFlag.NoItemFlags)
        first = len(lines) - len(self._from_hub) if self._from_hub else 1
        self.list.setCurrentRow(first)
        if self._from_hub:
            self.list.scrollToItem(self.list.item(first - 1), QListWidget.ScrollHint.PositionAtTop)

    def _show_hint(self, number: int) -> None:
        self.hint.setText(self.lines[number].hint if 0 <= number < len(self.lines) else "")

    def _search_hub(self) -> None:
        def show(lines: list[Line]) -> None:
            self._from_hub = lines
            self._refresh()

        def succeed(models: list[Listed]) -> None:
            show(list(map(self._line_of, models)) or [Line("The Hub has no model of that name.")])

        def fail(error: TokvizError) -> None:
            show([Line("Search again", "The search failed", "", self._search_hub, str(error))])

        show([Line("Searching…")])
        self._slot.run(Job(listing.on_the_hub, (self._query,), succeed, fail))

    def _open(self, source: str) -> None:
        if self._compares:
            self._workspace.show_view("compare")
        self._leave_for(partial(self._opening.open, source))

    def _leave_for(self, action: Callable[[], object]) -> None:
        self.accept()
        action()

    def _activate(self) -> None:
        number = self.list.currentRow()
        if number >= 0 and (action := self.lines[number].action):
            action()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress:
            return False
        press = cast(QKeyEvent, event)
        if press.key() in _LIST_KEYS:
            return QApplication.sendEvent(self.list, event)
        if press.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            return False
        self._compares = bool(press.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        self._activate()
        return True


class _Delegate(QStyledItemDelegate):
    def __init__(self, picker: Picker, workspace: Workspace) -> None:
        super().__init__(picker)
        self._picker, self._look = picker, workspace.theme.look

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        height = 46 if self._picker.lines[index.row()].action else 30
        return QSize(1, round(height * self._look.zoom))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line, look, flags = self._picker.lines[index.row()], self._look, Qt.AlignmentFlag
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, look.colour("tint"))
        area = option.rect.adjusted(8, 4, -8, -4)

        def write(text: str, place: Qt.AlignmentFlag, colour: str, font: QFont) -> None:
            painter.setFont(font)
            painter.setPen(look.colour(colour))
            short = painter.fontMetrics().elidedText(
                printable(text), Qt.TextElideMode.ElideMiddle, area.width()
            )
            painter.drawText(area, place, short)

        plain, bold = look.prose(), look.prose(14)
        bold.setWeight(QFont.Weight.DemiBold)
        if not line.action:
            write(line.title, flags.AlignBottom, "muted", plain)
            return
        tone = "good" if line.access.startswith("✓") else "muted"
        write(line.access, flags.AlignRight | flags.AlignVCenter, tone, plain)
        area.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(line.access) - 12, 0)
        write(line.title, flags.AlignTop, "text", bold)
        write(line.about, flags.AlignBottom, "muted", plain)
