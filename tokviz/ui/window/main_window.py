"""The window, which places and connects the parts, keeps their layout, and asks before closing."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox, QSplitter, QWidget

from tokviz.engine.common.wording import first_few
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.lessons.player import LessonPlayer
from tokviz.ui.state import settings
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.inspect.view import InspectView
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.views.train.view import TrainView
from tokviz.ui.widgets.dialogs import ask, question_box
from tokviz.ui.widgets.layout import column
from tokviz.ui.window import menus
from tokviz.ui.window.banner import Banner
from tokviz.ui.window.files.autosave import Autosave
from tokviz.ui.window.files.file_jobs import FileJobs
from tokviz.ui.window.files.file_routing import FileRouting
from tokviz.ui.window.files.lesson_files import LessonFiles
from tokviz.ui.window.files.tokenizer_opening import TokenizerOpening
from tokviz.ui.window.files.tokenizer_saving import TokenizerSaving
from tokviz.ui.window.files.workspace_files import WorkspaceFiles
from tokviz.ui.window.focus import FocusRing, move_focus
from tokviz.ui.window.help import about
from tokviz.ui.window.presenting import Presenting, PresentingFooter
from tokviz.ui.window.status_bar import StatusBar
from tokviz.ui.window.top_bar import TopBar
from tokviz.ui.window.view_stack import ViewStack
from tokviz.ui.window.welcome import Welcome

_KEEP, _SAVE = "Stop and keep it", "Save…"
_LOOK_EVERY = 50  # milliseconds
_SMALLEST = QSize(900, 560)
_FRAME = QSize(16, 48)  # the title bar and borders, whose size is unknown until the window shows


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self, tokenizers: Sequence[Tokenizer], text: str) -> None:
        super().__init__()
        self.setWindowTitle("tokviz")
        self.setWindowIcon(about.icon())
        self.setAcceptDrops(True)
        # Without a fixed least size, zooming would make the window grow.
        self.setMinimumSize(_SMALLEST.boundedTo(self.room_on_screen()))
        self.workspace = workspace = Workspace(self, tokenizers, text)
        self._restyle()

        self.file_jobs = FileJobs(workspace)
        self.opening = TokenizerOpening(self, workspace, self.file_jobs)
        self.saving = TokenizerSaving(self, workspace)
        self.workspace_files = WorkspaceFiles(self, workspace, self.file_jobs)
        self.top_bar = TopBar(workspace, self.opening)
        self.banner, self.status = Banner(), StatusBar(workspace)
        self._stack = ViewStack(workspace)
        self.views = self._stack.views
        self.inspect = cast(InspectView, self._stack.view_named("inspect"))
        self.lesson_player = LessonPlayer(workspace, self._stack.view_named)
        self.welcome = Welcome(workspace, self.top_bar.pick, self.lesson_player)
        self.autosave = Autosave(workspace, self.file_jobs, self.lesson_player.users_work)
        self._routing = FileRouting(
            self, workspace, self._stack, self.opening, self.workspace_files, self.lesson_player
        )
        self._saved_layout: SavedLayout | None = None

        self._place_parts()
        bars = (self.menuBar(), self.top_bar)
        self.presenting = Presenting(
            self,
            workspace.theme,
            bars,
            self._step,
            self._footer,
            lambda: self._stack.view_named(workspace.view),
        )
        self._add_menus()
        self._connect_parts()
        for entry in list(workspace.opened)[::-1]:
            self.opening.tell_about(entry)

    def room_on_screen(self) -> QSize:
        """Gives the largest size at which the window, with its frame, lies within the screen."""
        if QApplication.platformName() == "offscreen":  # whose screen is a mere 800 pixels wide
            return self.maximumSize()
        return self.screen().availableSize() - _FRAME

    def _place_parts(self) -> None:
        content = QWidget()
        parts = (self.top_bar, self.banner, self.welcome, self._stack, self.lesson_player)
        layout = self._parts = column(*parts, spacing=0)
        self._footer = PresentingFooter(self.workspace)
        layout.addWidget(self._footer)
        layout.setStretchFactor(self._stack, 1)
        content.setLayout(layout)
        self.focus_ring = FocusRing(content, self.workspace.theme)
        self.setCentralWidget(content)
        self.setStatusBar(self.status)
        self.status.add_progress(self.file_jobs.progress, self.top_bar.saves)

    def _add_menus(self) -> None:
        workspace = self.workspace
        files = (self.opening, self.saving, self.workspace_files, self.autosave)
        menus.add_file_menu(self, workspace, *files, self.top_bar)
        menus.add_edit_menu(self, workspace)
        menus.add_tokens_menu(self, workspace, self.inspect)
        menus.add_view_menu(self, workspace, self.presenting)
        menus.add_learn_menu(
            self, self.lesson_player, LessonFiles(self, workspace, self.lesson_player)
        )
        menus.add_help_menu(self, workspace)

    def _connect_parts(self) -> None:
        workspace = self.workspace
        self.top_bar.tabs.currentChanged.connect(lambda number: workspace.show_view(VIEWS[number]))
        self.lesson_player.toggled.connect(self._stack.swap_lesson_views)
        for signal in (self.lesson_player.asking_changed, workspace.theme.changed):
            signal.connect(self._hide_answers)
        workspace.diagnosis.examined.connect(self.top_bar.show_findings)
        self.opening.python_chosen.connect(self.status.check_again)
        workspace.view_changed.connect(self._follow_view)
        workspace.about_to_restore.connect(self.lesson_player.end)
        workspace.open_wanted.connect(lambda source: self._routing.open([source]))
        workspace.save_wanted.connect(self.saving.choose_save)
        workspace.noticed.connect(self.banner.show_notice)
        workspace.theme.changed.connect(self._restyle)

    def remember_between_launches(self, *, resume: bool, view: str | None = None) -> None:
        """Restores and keeps the layout and the session.

        Only the program does this. A window that a script opened keeps nothing.
        """
        self._saved_layout = SavedLayout(self, self._stack)
        self._saved_layout.restore()
        self.welcome.show_once()
        self.autosave.start(resume=resume, view=view)

    def _follow_view(self) -> None:
        if (name := self.workspace.view) not in VIEWS:  # as from a damaged workspace file
            self.workspace.show_view(VIEWS[0])
            return
        with QSignalBlocker(self.top_bar.tabs):
            self.top_bar.tabs.setCurrentIndex(VIEWS.index(name))
        self._stack.setCurrentWidget(self._stack.view_named(name))
        if not self.top_bar.tabs.hasFocus():
            self.views[name].setFocus()

    def _hide_answers(self) -> None:
        """Gives an open exercise the room of the views and of the counts, which would answer it."""
        is_asking, is_presenting = self.lesson_player.is_asking, self.workspace.theme.presenting
        self._stack.setHidden(is_asking)
        self.status.setHidden(is_asking or is_presenting)
        self._footer.subject.setHidden(is_asking)
        self._parts.setStretchFactor(self.lesson_player, int(is_asking))

    def _step(self, by: int) -> None:
        if self.lesson_player.isVisible():
            self.lesson_player.step(by)
        else:
            self.views[self.workspace.view].step(by)

    def _restyle(self) -> None:
        look = self.workspace.theme.look
        if (style_sheet := look.style_sheet(self.size())) != self.styleSheet():
            self.setPalette(look.qt_palette())
            self.setStyleSheet(style_sheet)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self, forwards=forwards)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._restyle()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.angleDelta().y():
            self.workspace.theme.step_zoom(1 if event.angleDelta().y() > 0 else -1)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self._routing.open([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    @property
    def _users_train_view(self) -> TrainView | None:
        return self._stack.users_train_view(in_lesson=self.lesson_player.isVisible())

    def keep_unasked(self) -> None:
        """Puts all work in the session, a running training too, when nobody can be asked."""
        if (train := self._users_train_view) and train.is_training:
            train.stop_and_keep()
        self.autosave.keep_now()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not _may_close(self, self.workspace, self._users_train_view, self.autosave):
            event.ignore()
            return
        self.presenting.leave()
        self.autosave.finish()
        self.lesson_player.end()
        self.workspace.jobs.shut_down()
        if self._saved_layout:
            self._saved_layout.save()
        self.closed.emit()


class SavedLayout:
    """Keeps the window's geometry and its splitters' positions in the settings."""

    def __init__(self, window: QWidget, stack: ViewStack) -> None:
        self._window, self._stack = window, stack

    def restore(self) -> None:
        """Restores the layout now, and in each view that is built later."""
        if isinstance(geometry := settings.store().value("layout/window"), QByteArray):
            self._window.restoreGeometry(geometry)
        for view in self._stack.views:
            self._restore_view(view)
        self._stack.built.connect(self._restore_view)

    def save(self) -> None:
        store = settings.store()
        store.setValue("layout/window", self._window.saveGeometry())
        for view in self._stack.views:
            for key, splitter in self._splitters(view).items():
                store.setValue(key, splitter.saveState())

    def _splitters(self, view: str) -> dict[str, QSplitter]:
        found = self._stack.views[view].findChildren(QSplitter)
        return {f"layout/{view}-{number}": each for number, each in enumerate(found)}

    def _restore_view(self, view: str) -> None:
        for key, splitter in self._splitters(view).items():
            if isinstance(state := settings.store().value(key), QByteArray):
                usual, orientation = splitter.saveState(), splitter.orientation()
                splitter.restoreState(state)
                if splitter.orientation() != orientation:  # it was stored for another arrangement
                    splitter.restoreState(usual)


def _may_close(
    window: QWidget, workspace: Workspace, train: TrainView | None, autosave: Autosave
) -> bool:
    """Asks about whatever closing would lose, and gives False if the window is to stay."""
    if workspace.jobs.saves and not _wait_for_saves(window, workspace):
        return False
    if train and train.is_training:
        question = "Training is still going. Stop it, and keep what has been learned so far?"
        if (answer := ask(window, question, _KEEP, "Discard it")) is None:
            return False
        if answer == _KEEP and train.is_training:  # it may have ended meanwhile
            train.stop_and_keep()
    kept = autosave.keeping and autosave.keep_now()
    if not (unsaved := workspace.opened.unsaved):
        failed = autosave.keeping and not kept
        return not failed or bool(
            ask(window, "The session could not be kept. Close all the same?", "Close")
        )
    fate = "It stays under File → Recent sessions." if kept else "It will be lost."
    question = f"Not saved: {', '.join(each.name for each in unsaved)}. {fate} Close all the same?"
    answer = ask(window, question, _SAVE, "Close without saving")
    if answer == _SAVE:
        workspace.save_wanted.emit(unsaved[-1].tokenizer)
    return answer not in (None, _SAVE)


def _wait_for_saves(window: QWidget, workspace: Workspace) -> bool:
    """Waits, and gives False if a save fails, so that the user sees why and can save elsewhere."""
    jobs, failures = workspace.jobs, list[Notice]()
    text = f"Still saving {first_few(jobs.saves, 3)}. tokviz closes as soon as that is done."
    box = question_box(window, text, "Keep tokviz open")
    abandon = box.addButton("Close without saving", QMessageBox.ButtonRole.DestructiveRole)

    def note_failure(notice: Notice | None) -> None:
        if notice and notice.level == "error":
            failures.append(notice)

    def end_if_saved() -> None:
        # A save may have a question of its own open, whose answer starts it again.
        if not jobs.saves and QApplication.activeModalWidget() is box:
            box.accept()

    timer = QTimer(box, interval=_LOOK_EVERY)
    timer.timeout.connect(end_if_saved)
    timer.start()
    workspace.noticed.connect(note_failure)
    box.exec()
    workspace.noticed.disconnect(note_failure)
    timer.stop()
    box.deleteLater()
    if box.clickedButton() is None:
        return not failures and not jobs.saves
    return box.clickedButton() is abandon
