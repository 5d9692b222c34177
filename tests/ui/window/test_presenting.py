"""Full screen, a clicker's keys, and the zoom of bars and forms."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPlainTextEdit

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


def present(app, view):
    app.tab(view)
    app.key(Key.Key_F11)
    app.qtbot.waitUntil(app.window.isActiveWindow)
    app.settle()
    return app.window.views[view]


def press_keys(app, text):
    """Sends each key through the window, as a keyboard does, so that shortcuts have their say."""
    for char in text:
        QTest.keyClick(app.window.windowHandle(), char)


@pytest.mark.parametrize("view", ["inspect", "merges", "compare", "specials", "compression"])
def test_typing_reaches_the_text_and_then_the_keys_step_again(app, view):
    app.workspace.set_text("the")
    present(app, view)
    press_keys(app, "n now")
    assert app.workspace.text == "then now"
    assert QApplication.focusWidget().isVisible()
    app.key(Key.Key_Escape)
    press_keys(app, " ")
    assert (app.window.isFullScreen(), app.workspace.text) == (True, "then now")
    press_keys(app, "!")
    app.key(Key.Key_PageDown)
    press_keys(app, " ")
    assert app.workspace.text == "then now!"
    app.key(Key.Key_Escape)
    assert not app.window.isFullScreen()


def test_typing_searches_the_vocabulary(app):
    entries = present(app, "vocabulary").entries
    press_keys(app, "ing")
    assert (entries.search.isVisible(), entries.search.text()) == (True, "ing")


def test_one_line_of_text_takes_little_of_a_slide_and_all_is_as_before_afterwards(app):
    corpus_box = app.tab("train").findChild(QPlainTextEdit)
    app.workspace.set_text("one line")
    app.tab("inspect")
    app.settle()
    before = (app.inspect.text.height(), corpus_box.viewport().font().pixelSize())
    present(app, "inspect")
    app.workspace.theme.step_zoom(1)
    app.settle()
    assert app.editor.viewport().height() < 2.2 * app.editor.fontMetrics().lineSpacing()
    app.key(Key.Key_Escape)
    app.settle()
    assert corpus_box.viewport().font().pixelSize() == before[1]
    assert abs(app.inspect.text.height() - before[0]) < 12
