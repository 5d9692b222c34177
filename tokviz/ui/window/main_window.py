"""The window, which only places the parts and connects them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from tokviz.engine.sources.loading import looks_like_text
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.lessons.player import LessonPlayer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.inspect.view import InspectView
from tokviz.ui.views.registry import VIEWS, build_view
from tokviz.ui.views.shared import text_files
from tokviz.ui.views.shared.view import View
from tokviz.ui.widgets.dialogs import ask
from tokviz.ui.widgets.layout import column
from tokviz.ui.window import about, menus
from tokviz.ui.window.autosave import Autosave
from tokviz.ui.window.banner import Banner
from tokviz.ui.window.status_bar import StatusBar
from tokviz.ui.window.tokenizer_files import TokenizerFiles
from tokviz.ui.window.top_bar import TopBar
from tokviz.ui.window.view_options import ViewOptions
from tokviz.ui.window.workspace_files import SUFFIX, WorkspaceFiles

_SMALLEST = QSize(1000, 620)
_MENUS = ("&File", "T&okens", "&View", "&Learn", "&Help")


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self, tokenizers: Sequence[Tokenizer], text: str) -> None:
        super().__init__()
        self.setWindowTitle("tokviz")
        self.setAcceptDrops(True)
        self.workspace = workspace = Workspace(self, tokenizers, text)
        self._restyle()
        self.files = TokenizerFiles(self, workspace)
        self.top_bar, self.banner = TopBar(workspace, self.files), Banner()
        self.status, self._pages = StatusBar(workspace), QStackedWidget()
        self.inspect = InspectView(workspace)
        self.views: dict[str, View] = {"inspect": self.inspect}
        self._pages.addWidget(self.inspect)
        self.view_options = ViewOptions(self, self.views)
        self.view_options.adopt("inspect")
        content = QWidget()
        self._layout = column(self.top_bar, self.banner, self._pages, spacing=0)
        self._layout.setStretchFactor(self._pages, 1)
        content.setLayout(self._layout)
        self.setCentralWidget(content)
        self.setStatusBar(self.status)
        self.setMinimumSize(_SMALLEST)  # or zooming would make the window grow
        self.workspace_files, self.autosave = WorkspaceFiles(self), Autosave(self)
        self._menus = [self.menuBar().addMenu(title) for title in _MENUS]
        workspace.jobs.after_first_paint(self._complete)
        self._other_train_view: View | None = None
        workspace.diagnosis.examined.connect(self.top_bar.show_findings)
        self.top_bar.tabs.currentChanged.connect(lambda number: self._turn_to(VIEWS[number]))
        workspace.view_wanted.connect(self.show_view)
        workspace.open_wanted.connect(self._open)
        workspace.save_wanted.connect(self.files.choose_save)
        workspace.noticed.connect(self.banner.show_notice)
        workspace.theme.changed.connect(self._restyle)
        for tokenizer in workspace.tokenizers[::-1]:
            self.files.tell_about(tokenizer)

    def _complete(self) -> None:

        self.setWindowIcon(about.icon())
        menus.fill(self, *self._menus)

    @cached_property
    def lesson_player(self) -> LessonPlayer:

        self._layout.addWidget(lesson_player := LessonPlayer(self.workspace, self.view_named))
        lesson_player.toggled.connect(self._swap_train_views)
        return lesson_player

    @property
    def view_name(self) -> str:
        return VIEWS[self.top_bar.tabs.currentIndex()]

    def show_view(self, name: str) -> View:
        self.top_bar.tabs.setCurrentIndex(VIEWS.index(name))
        self.views[name].setFocus()
        return self.views[name]

    def view_named(self, name: str) -> View:
        if name not in self.views:
            self.views[name] = build_view(name, self.workspace)
            self._pages.addWidget(self.views[name])
            self.autosave.restore_layout(name)
            self.view_options.adopt(name)
        return self.views[name]

    def _swap_train_views(self) -> None:
        """Lessons train in a view of their own, so that the user's settings and replay stay."""
        other, self._other_train_view = self._other_train_view, self.views.pop("train", None)
        self.views |= {"train": other} if other else {}
        self._turn_to(self.view_name)

    def _turn_to(self, name: str) -> None:
        self._pages.setCurrentWidget(self.view_named(name))
        if not self.top_bar.tabs.hasFocus():
            self.views[name].setFocus()

    def _restyle(self) -> None:
        look = self.workspace.theme.look
        self.setPalette(look.qt_palette())
        self.setStyleSheet(look.style_sheet())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.angleDelta().y():
            self.workspace.theme.step_zoom(1 if event.angleDelta().y() > 0 else -1)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self._open(Path(url.toLocalFile()))

    def _open(self, source: str | Path) -> None:
        if (path := Path(source)).name.endswith(SUFFIX):
            self.workspace_files.open(path)
        elif looks_like_text(path):
            text_files.open_text(self, self.workspace, path)
        else:
            self.files.open(source)

    def closeEvent(self, event: QCloseEvent) -> None:
        workspace = self.workspace
        unsaved = [each for each in workspace.tokenizers if each in workspace.unsaved]
        question = (
            f"Not saved: {', '.join(each.meta.name for each in unsaved)}. Close all the same?"
        )
        answer = ask(self, question, "Save…", "Close without saving") if unsaved else "close"
        if answer in (None, "Save…"):
            event.ignore()
            if answer:
                workspace.save_wanted.emit(unsaved[-1])
            return
        self.lesson_player.end()
        workspace.jobs.shut_down()
        self.autosave.finish()
        self.closed.emit()
