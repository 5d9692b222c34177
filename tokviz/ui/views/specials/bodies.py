"""A request or response as its JSON, and a second one to compare with."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.serving.bodies import pasted_body
from tokviz.engine.serving.served import chat_in
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import column, row

_SECOND_HINT = "Paste another request, a response or a training row, to see where the two part."


def take_bodies(workspace: Workspace, *texts: str) -> bool:
    """Shows one or two pasted bodies in Chat. False if the first is none."""
    if not (body := pasted_body(texts[0])):
        return False
    old, second = workspace.options.specials.value, "".join(texts[1:2])
    new = replace(old, kind="chat", body=texts[0], second_body=second or old.second_body)
    if body.kind == "row":  # its messages can be edited in the form
        with suppress(TokvizError):
            new = replace(new, body="", chat=chat_in(body, ""))
    workspace.before_replacing(old.typed, new.typed)
    workspace.options.specials.set(new)
    return True


class _BodyField(ExactField):
    """A whole body that is pasted takes the place of the one that is there."""

    def take_paste(self, text: str) -> bool:
        if pasted_body(text):
            self.selectAll()
        return False


class BodyEditors(QWidget):
    """Holds the form of a chat too, which a pasted request takes the place of."""

    def __init__(self, workspace: Workspace, chat_form: QWidget) -> None:
        super().__init__()
        self._workspace, self._options = workspace, workspace.options.specials
        self._form, self._is_comparing = chat_form, False
        self.first = _BodyField(workspace.theme, "Request or response")
        self.second = _BodyField(workspace.theme, "Second input", _SECOND_HINT)
        self.back = button("Back to the messages", self._go_back, "link")
        self.compare = button("", self.toggle_comparing, "link")
        self._links = QWidget()
        self._links.setLayout(row(self.back, None, self.compare))
        inputs = row(chat_form, self.first, self.second)
        for widget, share in ((chat_form, 2), (self.first, 1), (self.second, 1)):
            inputs.setStretchFactor(widget, share)
        self.setLayout(column(inputs, self._links, spacing=2))
        self.first.hide()  # or the card would keep room for all three until Chat is first shown
        self.second.hide()
        bind(self._options, "body", self.first)
        bind(self._options, "second_body", self.second)
        self.second.edited.connect(self._keep_second_open)
        WhenVisible(self, self._refresh, self._options.changed)

    @property
    def _shows_second(self) -> bool:
        return self._is_comparing or bool(self._options.value.second_body)

    def toggle_comparing(self) -> None:
        self._is_comparing = not self._shows_second
        self._clear("second_body")
        if self._is_comparing:
            self.second.setFocus()

    def _keep_second_open(self) -> None:
        """Keeps the field from vanishing when all its text is deleted."""
        self._is_comparing = True
        self._refresh()

    def _go_back(self) -> None:
        self.back.setFocus()
        self._clear("body")

    def _clear(self, name: str) -> None:
        old = self._options.value
        new = replace(old, **{name: ""})  # type: ignore[arg-type]
        self._workspace.before_replacing(old.typed, new.typed)
        self._options.set(new)
        self._refresh()

    def _refresh(self) -> None:
        has_body = bool(self._options.value.body) or self.first.hasFocus()
        self._form.setVisible(not has_body)
        self.first.setVisible(has_body)
        self.back.setVisible(has_body)
        self.second.setVisible(self._shows_second)
        self._links.setVisible(has_body or self._shows_second)
        self.compare.setText("Stop comparing" if self._shows_second else "Compare with another…")
