"""The widgets for one message of a chat, and for its parts."""

from collections.abc import Callable, Container, Iterable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from tokviz.engine.chat.chat import Message
from tokviz.engine.chat.message_fields import Part
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.theme import Theme
from tokviz.ui.views.specials import chat_form
from tokviz.ui.views.specials.chat_form import REMOVED, Field, Line, Path
from tokviz.ui.widgets.controls import Choice, MenuButton, WidthByFont, add_action, button
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import ShortLabel, label, restyle, tip

Change = Callable[[Path, object], None]
_HEADING_WIDTH, _NAME_WIDTH = 96, 150  # pixels, at the normal size
_ROLES = ("user", "assistant", "system", "tool")


class GrowingField(ExactField):
    """An editor that is as high as its text, up to six lines."""

    entered = Signal()

    def __init__(self, theme: Theme, name: str, hint: str = "") -> None:
        super().__init__(theme, name, hint)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.entered.emit()

    def show_value(self, value: object, field: Field) -> None:
        """Shows the value, unless what is being typed means the same."""
        if field.read(self.exact) != value:
            self.show_text("" if value is None else field.show(value))
        self._fit()

    def _fit(self) -> None:
        lines = min(max(self.document().size().height(), 1), 6)
        self.setFixedHeight(round(lines * self.fontMetrics().lineSpacing()) + 17)


def _dropped_mark() -> QLabel:
    mark = label("left out")
    mark.setToolTip(tip("The template does not write this, or not all of it."))
    restyle(mark, "tone", "error")
    mark.hide()
    return mark


def _remove_button(what: str, action: Callable[[], object]) -> QPushButton:
    remove = button("✕", action, "quiet", f"Remove this {what}")
    remove.setAccessibleName(f"Remove this {what}")
    return remove


class LineRow(QWidget):
    def __init__(self, theme: Theme, line: Line, change: Change) -> None:
        super().__init__()
        self.line, self.dropped = line, _dropped_mark()
        self.fields = [GrowingField(theme, each.name, each.hint) for each in line.fields]
        self.remove = _remove_button(line.title, partial(change, line.path, REMOVED))
        title = ShortLabel()
        title.setText(line.title)
        WidthByFont(title, _HEADING_WIDTH)
        title.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row(title, *self.fields, self.dropped, self.remove))
        for widget, field in zip(self.fields, line.fields, strict=True):
            widget.setToolTip(tip(field.name))
            widget.edited.connect(lambda w=widget, f=field: change(f.path, f.read(w.exact)))
            if field.narrow:
                WidthByFont(widget, _NAME_WIDTH)


class LineList(QWidget):
    entered = Signal()

    def __init__(self, theme: Theme, change: Change) -> None:
        super().__init__()
        self._theme, self._change = theme, change
        self.rows: list[LineRow] = []
        self._list = column(spacing=4)
        self.setLayout(self._list)

    def show_lines(self, lines: Iterable[Line], document: Mapping[str, Any]) -> None:
        if (wanted := list(lines)) != [each.line for each in self.rows]:
            self._rebuild(wanted)
        for each in self.rows:
            for widget, field in zip(each.fields, each.line.fields, strict=True):
                widget.show_value(chat_form.value_at(document, field.path), field)
        self.setVisible(bool(self.rows))

    def _rebuild(self, lines: list[Line]) -> None:
        for each in self.rows:
            each.hide()
            each.deleteLater()
        self.rows = [LineRow(self._theme, line, self._change) for line in lines]
        for each in self.rows:
            self._list.addWidget(each)
            each.show()
            for field in each.fields:
                field.entered.connect(self.entered)

    def mark_dropped(self, parts: Container[Part]) -> None:
        for each in self.rows:
            each.dropped.setVisible(each.line.part in parts)


class MessageRow(QWidget):
    entered = Signal()

    def __init__(self, theme: Theme, number: int, change: Change) -> None:
        super().__init__()
        path: Path = ("messages", number)
        self._number, self._change, self._path = number, change, path
        self._messages: tuple[Message, ...] = ()
        self._text = Field((*path, "content"), "Message")
        self.role = Choice("", {role: role for role in _ROLES})
        self.role.setAccessibleName("Role")
        WidthByFont(self.role, _HEADING_WIDTH)
        self.content, self.dropped = GrowingField(theme, "Message"), _dropped_mark()
        self.more = MenuButton("+", {}, "quiet", "Add reasoning, a tool call or a part")
        self.more.setAccessibleName("Add to this message")
        self.remove = _remove_button("message", partial(change, path, REMOVED))
        self.lines = LineList(theme, change)
        head = row(self.role, self.content, self.dropped, self.more, self.remove)
        self.setLayout(column(head, self.lines, spacing=4))
        self.role.chosen.connect(partial(change, (*path, "role")))
        self.content.edited.connect(lambda: change(self._text.path, self.content.exact))
        self.more.entries.aboutToShow.connect(self._list_additions)
        for source in (self.content, self.lines):
            source.entered.connect(self.entered)

    def show_message(self, document: Mapping[str, Any]) -> None:
        self._messages = tuple(document["messages"])
        message = self._messages[self._number]
        content, role = message.get("content"), str(message["role"])
        self.role.set_options({each: each for each in (*_ROLES, role)})
        self.role.show_value(role)
        plain = isinstance(content, str | None)
        other = "Its parts follow." if isinstance(content, list) else "Not text: see the JSON."
        self.content.setReadOnly(not plain)
        self.content.setPlaceholderText("" if plain else other)
        self.content.show_value(content if plain else None, self._text)
        self.remove.setEnabled(len(self._messages) > 1)
        self.lines.show_lines(chat_form.message_lines(message, self._number), document)

    def mark_dropped(self, parts: Container[Part]) -> None:
        """Marks the parts that the template leaves out, reasoning within the text included."""
        own = chat_form.text_part(self._messages[self._number], self._number)
        listed = {each.line.part for each in self.lines.rows}
        lost = [p for p in (own, Part(self._number, "reasoning")) if p in parts and p not in listed]
        self.dropped.setText("left out" if own in lost else "reasoning left out")
        self.dropped.setVisible(bool(lost))
        self.lines.mark_dropped(parts)

    def _list_additions(self) -> None:
        self.more.entries.clear()
        for title, message in chat_form.additions(self._messages, self._number).items():
            add_action(self.more.entries, title, partial(self._change, self._path, message))
