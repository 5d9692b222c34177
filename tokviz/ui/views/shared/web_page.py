"""Saves tokenizers and the text as a page that readers type into."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.files.output_kinds import PAGE
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.pages.encoding import encoding_page
from tokviz.report.pages.live import write_live_page
from tokviz.report.pages.tokenizer_data import NotInBrowser
from tokviz.ui.jobs.outputs import Output, check_for_own_kind
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets import saving


def save_page(parent: QWidget, workspace: Workspace, tokenizers: Sequence[Tokenizer]) -> None:
    if not (target := saving.choose_target(parent, "tokens", "html")):
        return
    path, text, options = target[0], workspace.text, workspace.encoder.options

    def tell(_result: object) -> None:
        names = ", ".join(each.meta.name for each in tokenizers)
        workspace.notify(Notice(f"Saved {path}. It holds the text, and all of {names}.", "info"))

    def save_replay(path: Path) -> None:
        saving.write(workspace, path, encoding_page(tokenizers[0], text, options).encode())

    def fail(error: TokvizError) -> None:
        if isinstance(error, NotInBrowser):
            action = f"Save only the steps of {tokenizers[0].meta.name}", partial(save_replay, path)
            workspace.notify(Notice(f"Nothing was saved. {error.cause}", "error", action))
        else:
            workspace.report(error)

    write = partial(write_live_page, path, tokenizers, text, options.specials != "plain")
    output = Output(path, write, partial(check_for_own_kind, path, PAGE))
    saving.Save(workspace, output, tell, fail).start()
