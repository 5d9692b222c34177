"""What to ask before the window closes."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from tokviz.engine.common.wording import first_few
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.train.view import TrainView
from tokviz.ui.widgets.dialogs import ask, question_box
from tokviz.ui.window.files.autosave import Autosave

_KEEP, _SAVE = "Stop and keep it", "Save…"
_LOOK_EVERY = 50  # milliseconds


def may_close(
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
