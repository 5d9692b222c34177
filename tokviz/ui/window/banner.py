"""Messages, which never block the work.

One that asks for something stays under the top bar. One that only says what was done, such as
"Saved", floats over the view for a moment and moves nothing.
"""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from tokviz.engine.tokenizer.labels import printable
from tokviz.ui.state.workspace import Notice
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import label, literal, restyle

_LONGEST = 1200
_LEAST_TIME, _TIME_PER_CHARACTER = 3000, 60  # milliseconds
_FLOATING_STYLE = "Banner {{ border: 1px solid {}; border-radius: 8px; }}"


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.notice: Notice | None = None
        self.message = label(wraps=True)
        self.action = button("", self._act)
        self.copy = button("Copy details", self._copy)
        self.dismiss = button("Dismiss", self.hide)
        layout = row(self.message, self.action, self.copy, self.dismiss)
        layout.setStretchFactor(self.message, 1)
        layout.setContentsMargins(14, 6, 14, 6)
        self.setLayout(layout)
        self.expiry = QTimer(self, singleShot=True)
        self.expiry.timeout.connect(self.hide)
        self._home: int | None = None  # its place in the window's layout, while it floats
        self.hide()

    def show_notice(self, notice: Notice | None) -> None:
        self.expiry.stop()
        self.hide()
        if not notice:
            return
        self.notice, text = notice, printable(notice.text[:_LONGEST])
        floats = notice.level == "info" and not (notice.action or notice.details)
        self.message.setText(text)
        self.message.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, floats)
        self.action.setText(literal(notice.action[0]) if notice.action else "")
        self.action.setVisible(bool(notice.action))
        self.copy.setVisible(bool(notice.details))
        self.dismiss.setVisible(not floats)
        restyle(self, "level", notice.level)
        self._set_floating(floats)
        self.show()
        if floats:
            self._float_into_place()
            if not text.endswith("…"):  # that is work in progress, whose outcome will follow
                self.expiry.start(_LEAST_TIME + _TIME_PER_CHARACTER * len(text))

    @property
    def _page(self) -> QWidget:
        page = self.parentWidget()
        assert page
        return page

    def _set_floating(self, floats: bool) -> None:
        layout = self._page.layout()
        assert isinstance(layout, QBoxLayout)
        if floats and self._home is None:
            self._home = layout.indexOf(self)
            layout.removeWidget(self)
            self._page.installEventFilter(self)
        elif not floats and self._home is not None:
            layout.insertWidget(self._home, self)
            self._page.removeEventFilter(self)
            self._home = None
        accent = self.window().palette().link().color().name()
        self.setStyleSheet(_FLOATING_STYLE.format(accent) if floats else "")

    def _float_into_place(self) -> None:
        page, text = self._page, self.message.fontMetrics().size(0, self.message.text())
        width = min(text.width() + 40, page.width() * 2 // 3)
        height = self.heightForWidth(width)
        self.setGeometry((page.width() - width) // 2, page.height() - height - 18, width, height)
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._float_into_place()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._home is not None:
            self.hide()

    def _act(self) -> None:
        if self.notice and self.notice.action:
            self.notice.action[1]()

    def _copy(self) -> None:
        assert self.notice
        clipboard.copy(f"{self.notice.text}\n\n{self.notice.details}")
