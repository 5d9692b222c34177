"""Opening the window."""

from typing import TYPE_CHECKING

from tokviz.api.arguments import checked
from tokviz.api.loading import inner_or_live

if TYPE_CHECKING:
    from PySide6.QtWidgets import QMainWindow


def show(
    tok: object = None, text: str | None = None, view: str = "inspect", block: bool = True
) -> "QMainWindow":
    """Open the window and return it. With `block`, return only when it has been closed.

    `tok` is a tokenizer of tokviz, transformers, tokenizers, tiktoken or sentencepiece.
    """
    from tokviz.ui.display import check_libraries

    check_libraries()
    tokenizers = [] if tok is None else [inner_or_live(tok)]
    from tokviz.ui.app import open_window, wait_until_closed

    window = open_window(tokenizers, None if text is None else checked(text), view)
    if block:
        wait_until_closed(window)
    return window
