"""Opening the window."""

from typing import TYPE_CHECKING

from tokviz.api.arguments import checked
from tokviz.api.loading import inner_or_live

if TYPE_CHECKING:
    from PySide6.QtWidgets import QMainWindow


def show(
    tok: object = None, text: str | None = None, view: str = "inspect", block: bool = True
) -> "QMainWindow":
    """Opens the window and returns it. A running `QApplication` is reused.

    Args:
        tok: A tokenizer of tokviz, transformers, tokenizers, tiktoken or sentencepiece.
        text: The text to show.
        view: "inspect", "merges", "train", "compression", "compare", "specials", "vocabulary" or
            "data".
        block: Whether to return only when the window has been closed. In IPython, use `%gui qt` and
            `block=False`.

    >>> window = tokviz.show(tokviz.load(), "the cat", block=False)
    >>> window.close()
    True
    """
    from tokviz.ui.display import check_libraries

    check_libraries()
    tokenizers = [] if tok is None else [inner_or_live(tok)]
    from tokviz.ui.app import open_window, wait_until_closed

    window = open_window(tokenizers, None if text is None else checked(text), view)
    if block:
        wait_until_closed(window)
    return window
