"""Uses the window with keys and mouse."""

import time

from PySide6.QtCore import QEvent, QEventLoop, QMimeData, QPointF, QProcess, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QMenu,
    QPlainTextEdit,
    QWidget,
)

import tokviz
from tests.support.local_worker import LocalWorker
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.widgets import clipboard

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def discard_unsaved(window):
    """So that closing asks nothing."""
    for entry in window.workspace.opened.unsaved:
        window.workspace.opened.mark_saved(entry.tokenizer)


def wait_until(condition):
    """Runs the event loop, and looks every millisecond, where `qtbot.waitUntil` takes ten."""
    deadline, loop = time.monotonic() + 120, QEventLoop()
    timer = QTimer(interval=1)
    timer.timeout.connect(loop.quit)
    timer.start()
    while not condition():
        assert time.monotonic() < deadline
        loop.exec()


class Driver:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.monkeypatch = qtbot, monkeypatch
        self.window = tokviz.show(block=False)
        self.window.activateWindow()
        wait_until(self.window.isActiveWindow)
        self.workspace, self.inspect = self.window.workspace, self.window.inspect
        self.editor = self.window.findChild(QPlainTextEdit, "text-input")
        self.chips = self.inspect.tokens.canvas

    def close(self):
        discard_unsaved(self.window)
        assert self.window.close()
        assert not self.processes()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def processes(self):
        """The workers that have not ended, whether they are real or local."""
        real = [each for each in self.window.findChildren(QProcess) if each.processId()]
        return real + [each for each in self.window.findChildren(LocalWorker) if each.is_running]

    def settle(self):
        wait_until(lambda: not self.workspace.jobs.busy)
        QApplication.processEvents()

    @property
    def ids(self):
        return self.workspace.document.ids.tolist()

    @property
    def count_text(self):
        return self.window.findChild(QLabel, "token-count").text()

    @property
    def notice(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""

    def click(self, widget, point=None, modifiers=PLAIN):
        assert widget.isVisible()
        assert widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, modifiers, point or widget.rect().center())

    def click_token(self, canvas, index, modifiers=PLAIN):
        self.click(canvas.viewport(), canvas.area_of(index).center().toPoint(), modifiers)

    def key(self, key, modifiers=PLAIN):
        self.qtbot.keyClick(QApplication.focusWidget() or self.window, key, modifiers)

    def type(self, text, widget=None):
        """Key by key. Qt's own helper types only ASCII."""
        for char in text:
            key = Qt.Key.Key_Return if char == "\n" else Qt.Key.Key_unknown
            QApplication.sendEvent(
                widget or self.editor, QKeyEvent(QEvent.Type.KeyPress, key, PLAIN, char)
            )

    def retype(self, text, widget=None):
        widget = widget or self.editor
        widget.setFocus()
        self.key(Qt.Key.Key_A, CTRL)
        self.key(Qt.Key.Key_Delete)
        self.type(text, widget)

    def paste(self, text):
        self.editor.insertFromMimeData(clipboard.mime_data(text))

    def tab(self, name):
        tabs = self.window.top_bar.tabs
        self.click(tabs, tabs.tabRect(VIEWS.index(name)).center())
        return self.window.views[name]

    def choose(self, owner: QWidget, text):
        """The entry of a menu, of a button's menu or of a combo box whose text begins so."""
        if isinstance(owner, QComboBox):
            owner.setCurrentIndex(owner.findText(text, Qt.MatchFlag.MatchStartsWith))
            assert owner.currentText().startswith(text)
            owner.activated.emit(owner.currentIndex())
            return
        for menu in owner.findChildren(QMenu):
            menu.aboutToShow.emit()
        next(a for a in owner.findChildren(QAction) if a.text().startswith(text)).trigger()

    def menu(self, text):
        self.choose(self.window.menuBar(), text)

    def pick(self, query):
        """Opens the picker and types into it."""
        self.menu("Open by name")
        picker = QApplication.activeModalWidget()
        self.qtbot.waitUntil(picker.field.hasFocus)
        self.type(query, picker.field)
        return picker

    def drop(self, *paths):
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        details = (Qt.DropAction.CopyAction, content, LEFT, PLAIN)
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(9, 9), *details))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(9, 9), *details))
        self.settle()

    def files_are(self, path):
        """What the next file dialogs answer."""
        answers = {
            "getOpenFileName": (str(path), ""),
            "getOpenFileNames": ([str(path)] if path else [], ""),
            "getSaveFileName": (str(path), ""),
            "getExistingDirectory": str(path),
        }
        for name, answer in answers.items():
            self.monkeypatch.setattr(QFileDialog, name, lambda *_, answer=answer: answer)

    def in_next_dialog(self, act):
        QTimer.singleShot(0, lambda: act(QApplication.activeModalWidget()))

    def answer(self, text):
        """Presses this button of the next message box, or types it into the next question."""

        def act(dialog):
            if hasattr(dialog, "setTextValue"):
                dialog.setTextValue(text)
                dialog.accept()
            else:
                next(each for each in dialog.buttons() if text in each.text()).click()

        self.in_next_dialog(act)


def cells(table, column):
    return [table.model().index(row, column).data() for row in range(table.count)]
