"""Messages under the top bar. They never block the work."""

from PySide6.QtWidgets import QFrame

from tokviz.engine.labels import printable
from tokviz.ui.state.workspace import Notice
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import label, literal, restyle

_LONGEST = 1200


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.notice: Notice | None = None
        self.message = label(wraps=True)
        self.action = button("", self._act)
        self.copy = button("Copy details", self._copy)
        layout = row(self.message, self.action, self.copy, button("Dismiss", self.hide))
        layout.setStretchFactor(self.message, 1)
        layout.setContentsMargins(14, 6, 14, 6)
        self.setLayout(layout)
        self.hide()

    def show_notice(self, notice: Notice | None) -> None:
        self.setVisible(notice is not None)
        if notice:
            self.notice = notice
            self.message.setText(printable(notice.text[:_LONGEST]))
            self.action.setText(literal(notice.action[0]) if notice.action else "")
            self.action.setVisible(bool(notice.action))
            self.copy.setVisible(bool(notice.details))
            restyle(self, "level", notice.level)

    def _act(self) -> None:
        if self.notice and self.notice.action:
            self.notice.action[1]()

    def _copy(self) -> None:
        assert self.notice
        clipboard.copy(f"{self.notice.text}\n\n{self.notice.details}")
