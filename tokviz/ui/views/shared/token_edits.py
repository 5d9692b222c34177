"""Adding tokens to the current tokenizer, and removing them."""

from PySide6.QtWidgets import QInputDialog, QWidget

from tokviz.engine.editing.changes import garbled_tokens
from tokviz.engine.editing.edits import with_tokens
from tokviz.engine.editing.removal import without_token
from tokviz.engine.labels import labels_of
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import counted
from tokviz.ui.state.jobs import Job, JobSlot
from tokviz.ui.state.workspace import Notice, Workspace


def ask_for_tokens(parent: QWidget, workspace: Workspace, *, special: bool) -> None:
    kind = "special token" if special else "token"
    question = "One on each line. Each becomes a single token wherever it occurs, even in a word."
    text, accepted = QInputDialog.getMultiLineText(parent, f"Add {kind}s", question)
    spellings = list(dict.fromkeys(filter(None, workspace.cleaned(text).split("\n"))))
    if accepted and spellings:
        before = workspace.tokenizer
        changed = with_tokens(before, spellings, special=special)
        workspace.opened.edit(changed, f"Add {counted(len(spellings), kind)}")
        for sentence in garbled_tokens(before, changed):
            workspace.notify(Notice(sentence))


def remove_token(workspace: Workspace, slot: JobSlot, token_id: int) -> None:
    """In the background, since finding what BPE builds from a token takes seconds."""
    tokenizer = workspace.tokenizer
    shown = labels_of(tokenizer)[token_id]

    def keep(changed: Tokenizer) -> None:
        workspace.opened.edit(changed, f"Remove {shown}", tokenizer)
        others = tokenizer.vocab_size - changed.vocab_size - 1
        if others > 0 or (others == 0 and token_id < tokenizer.highest_id):
            also = f", and {counted(others, 'token')} built from it" if others else ""
            moved = "Later ids have moved down, so a model's embedding rows must move too."
            workspace.notify(Notice(f"Removed {shown}{also}. {moved}"))

    slot.run(Job(without_token, (tokenizer, token_id), keep, workspace.report))
