"""Adding tokens to the current tokenizer, and removing them."""

from PySide6.QtWidgets import QInputDialog, QPlainTextEdit, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.editing.changes import surprises
from tokviz.engine.editing.edits import with_tokens
from tokviz.engine.editing.removal import without_tokens
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.jobs.jobs import Job, JobSlot
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets.plain import restyle


def ask_for_tokens(parent: QWidget, workspace: Workspace, *, special: bool) -> None:
    kind = "special token" if special else "token"
    text = workspace.cleaned(_asked_lines(parent, f"Add {kind}s"))
    if not (spellings := list(dict.fromkeys(filter(None, text.split("\n"))))):
        return
    before = workspace.tokenizer
    try:
        changed = with_tokens(before, spellings, special=special)
    except TokvizError as error:
        workspace.report(error)
        return
    if count := len(set(changed.added_tokens) - set(before.added_tokens)):
        workspace.opened.edit(changed, f"Add {counted(count, kind)}")
    workspace.notify_all(surprises(before, changed), _outcome(before, changed, len(spellings)))


def _asked_lines(parent: QWidget, title: str) -> str:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setOption(QInputDialog.InputDialogOption.UsePlainTextEditForTextInput)
    dialog.setLabelText(
        "One on each line, as it stands in a text. Spaces count.\n"
        "Each is cut out of a text before the rest is split, even from inside a word."
    )
    dialog.setOkButtonText("Add")
    for field in dialog.findChildren(QPlainTextEdit):
        restyle(field, "role", "field")
        field.setTabChangesFocus(True)  # or Tab would put an invisible character into a token
    text = dialog.textValue() if dialog.exec() else ""
    dialog.deleteLater()
    return text


def _outcome(before: Tokenizer, after: Tokenizer, asked: int) -> str:
    first, last = before.highest_id + 1, after.highest_id
    new = last - first + 1
    ids = f"id {first}" if new == 1 else f"ids {first} to {last}"
    added = f"Added {counted(new, 'token')}, with {ids}." if new else "No new id was needed."
    if new < asked:
        return f"{added} The vocabulary had {asked - new:,} of these already."
    return added


def remove_token(workspace: Workspace, slot: JobSlot, token_id: int) -> None:
    """Removes a token in the background, as finding what BPE builds from it takes seconds."""
    tokenizer = workspace.tokenizer
    shown = labels_of(tokenizer)[token_id]

    def keep(changed: Tokenizer) -> None:
        workspace.opened.edit(changed, f"Remove {shown}", tokenizer)
        others = tokenizer.vocab_size - changed.vocab_size - 1
        if others > 0 or (others == 0 and token_id < tokenizer.highest_id):
            also = f", and {counted(others, 'token')} built from it" if others else ""
            moved = "Later ids have moved down, so a model's embedding rows must move too."
            workspace.notify(Notice(f"Removed {shown}{also}. {moved}"))

    slot.run(Job(without_tokens, (tokenizer, [token_id]), keep, workspace.report))
