"""Full screen, a clicker's keys, and the zoom of bars and forms."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from tests.support.driver import CTRL
from tokviz.ui.window.presenting import PresentingFooter

Key = Qt.Key


def test_presenting_hides_the_bars_keeps_the_shortcuts_and_leaves_no_trace(app):
    window, theme = app.window, app.workspace.theme
    bars, footer = (
        (window.menuBar(), window.top_bar, window.status),
        window.findChild(PresentingFooter),
    )
    count, before = app.count_text, theme.look
    assert not footer.isVisible()

    app.key(Key.Key_F11)
    app.qtbot.waitUntil(window.isActiveWindow)
    assert window.isFullScreen()
    assert not any(bar.isVisible() for bar in bars)
    assert footer.subject.text() == f"starter: {count}"
    app.key(Key.Key_2, CTRL)
    assert app.workspace.view == "merges"
    zoom = theme.look.zoom
    app.key(Key.Key_Plus, CTRL)
    assert theme.look.zoom > zoom

    app.key(Key.Key_Escape)
    assert not window.isFullScreen()
    assert all(bar.isVisible() for bar in bars)
    assert not footer.isVisible()
    assert theme.look == before


def test_zoom_enlarges_the_controls_as_far_as_the_window_has_room(app):
    def sizes():
        return [
            each.fontMetrics().height()
            for each in (app.window.top_bar.tabs, app.window.findChild(QLabel, "token-count"))
        ]

    normal = sizes()
    app.window.resize(1920, 1080)
    for _ in range(4):
        app.key(Key.Key_Plus, CTRL)
    assert all(now > 1.5 * before for now, before in zip(sizes(), normal, strict=True))

    app.window.resize(1024, 700)
    app.settle()
    assert all(now > before for now, before in zip(sizes(), normal, strict=True))
    assert app.window.top_bar.minimumSizeHint().width() <= 1024
