"""What every tab shares."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, SignalInstance
from PySide6.QtWidgets import QWidget

from tokviz.ui.state.theme import Theme
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.widgets.layout import column


class WhenVisible(QObject):
    """Refreshes a widget on these signals, or if it is hidden, when it is next shown."""

    def __init__(
        self, widget: QWidget, refresh: Callable[[], None], *signals: SignalInstance
    ) -> None:
        super().__init__(widget)
        self._widget, self._refresh, self._stale = widget, refresh, True
        self._has_shown = False
        widget.installEventFilter(self)
        for signal in signals:
            signal.connect(self.request)

    def request(self) -> None:
        self._stale = not self._widget.isVisible()
        if not self._stale:
            self._refresh()

    def catch_up(self) -> None:
        """Refreshes the widget now if that is due, even though it is hidden."""
        if self._stale and self._has_shown:
            self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self._has_shown |= event.type() == QEvent.Type.Show
        if event.type() == QEvent.Type.Show and self._stale:
            self.request()
        return False


class View(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.theme = workspace, workspace.theme

    def fill_with(self, content: QWidget) -> None:
        self.setLayout(column(content, margin=10))

    def focus_on(self, usual: QWidget, *, while_presenting: QWidget) -> None:
        """Chooses the widget that gets the view's focus, with another for presenting.

        A field would take a clicker's keys for typing, even while it is hidden.
        """

        def follow() -> None:
            wanted = while_presenting if self.theme.presenting else usual
            if self.focusProxy() is not wanted:
                self.setFocusProxy(wanted)
                if self.isVisible():
                    self.setFocus()

        self.theme.changed.connect(follow)
        follow()

    def typing_field(self) -> QWidget | None:
        """Returns the field that takes what is typed while presenting, if the view has one."""
        return None

    def step(self, by: int) -> bool:
        """Goes a step on or back, as a clicker asks. False if there is none that way."""
        return False


def hide_while_presenting(theme: Theme, *forms: QWidget) -> None:
    """Hides these widgets while presenting. Give it only those that nothing else hides."""

    def follow() -> None:
        for form in forms:
            # Showing a widget that has no parent yet would open it as a window.
            if theme.presenting or form.parent():
                form.setHidden(theme.presenting)

    theme.changed.connect(follow)
    if theme.presenting:
        follow()


def link(canvas: Canvas, workspace: Workspace) -> None:
    """Makes the canvas share its selection and hover with every other view of the tokens."""

    def follow(source: object) -> None:
        canvas.set_selection(workspace.selection, reveal=source is not canvas)

    canvas.selected.connect(lambda tokens: workspace.select(tokens, canvas))
    canvas.hovered.connect(workspace.set_hover)
    workspace.selection_changed.connect(follow)
    workspace.document_changed.connect(
        lambda: canvas.set_selection(workspace.selection, reveal=False)
    )
    workspace.hover_changed.connect(lambda: canvas.set_hover(workspace.hover))
    workspace.text_replaced.connect(canvas.rewind)
    follow(None)
