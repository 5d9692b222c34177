"""What to ask before the window closes."""

from PySide6.QtWidgets import QWidget

from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.train.view import TrainView
from tokviz.ui.widgets.dialogs import ask
from tokviz.ui.window.autosave import Autosave

_KEEP, _SAVE = "Stop and keep it", "Save…"


def may_close(
    window: QWidget, workspace: Workspace, train: TrainView | None, autosave: Autosave
) -> bool:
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
