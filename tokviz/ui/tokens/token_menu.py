"""What a right click on tokens offers, wherever they are shown."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu

from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.search import Query
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import add_action
from tokviz.workspace.options import VocabularyOptions


def owner_of(label: Label, workspace: Workspace) -> Tokenizer | None:
    """Returns the open tokenizer whose token this is.

    A piece of text has a label too, but no id.
    """
    owners = (each for each in workspace.tokenizers if labels_of(each).has_made(label))
    return next(owners, None)


def text_of(labels: Iterable[Label]) -> str:
    r"""Joins the tokens' text. Half a character comes as an escape, such as `\xe4`."""
    return b"".join(label.data for label in labels).decode(errors="backslashreplace")


def add_copying(
    menu: QMenu,
    tokenizer: Tokenizer | None,
    labels: Callable[[], Sequence[Label]],
    *,
    several: bool,
    text: Callable[[], str] | None = None,
) -> None:
    """Adds the entries that copy tokens.

    The labels are asked for only on a click, as a selection can hold millions.
    """

    def add(title: str, make: Callable[[], str]) -> None:
        add_action(menu, title, lambda: clipboard.copy(make()))

    def add_each(noun: str, value: Callable[[Label], object]) -> None:
        if several:
            add(f"Copy {noun}s", lambda: repr([value(label) for label in labels()]))
        else:
            add(f"Copy {noun}", lambda: str(value(labels()[0])))

    add("Copy text", text or (lambda: text_of(labels())))
    if tokenizer:
        add_each("id", lambda label: label.id)
        add_each("spelling", lambda label: tokenizer.spell(label.id))
        add("Copy bytes", lambda: b"".join(label.data for label in labels()).hex(" ").upper())


def add_token_actions(menu: QMenu, workspace: Workspace, label: Label) -> None:
    """Adds the entries for one token that has no place in the text, as in a list."""
    tokenizer = owner_of(label, workspace)
    add_copying(menu, tokenizer, lambda: [label], several=False)
    add_look_ups(menu, workspace, label)


def add_look_ups(menu: QMenu, workspace: Workspace, label: Label) -> None:
    tokenizer = owner_of(label, workspace)
    if not tokenizer or label.kind == "invalid":
        return
    menu.addSeparator()
    if workspace.view != "vocabulary" or tokenizer is not workspace.tokenizer:
        add_action(menu, "Show in Vocabulary", partial(_look_up, workspace, tokenizer, label.id))
    if tokenizer is workspace.document.tokenizer:
        places = (workspace.document.ids == label.id).nonzero()[0]
        for title, view in (("Find in the text", "inspect"), ("Step through it", "merges")):
            if len(places):
                add_action(menu, title, partial(_show_at, workspace, int(places[0]), view))


def add_text_actions(menu: QMenu, workspace: Workspace, tokens: range) -> None:
    """Adds the entries for tokens of the text that all views share."""
    document, labels = workspace.document, labels_of(workspace.document.tokenizer)
    add_copying(
        menu,
        document.tokenizer,
        lambda: [labels[each] for each in document.ids[tokens.start : tokens.stop].tolist()],
        several=len(tokens) > 1,
        text=lambda: document.text[slice(*document.span(tokens))],
    )
    menu.addSeparator()
    views = {"inspect": "Show in Inspect", "vocabulary": "Show in Vocabulary"}
    if document.piece_text(tokens[0]) is not None:
        views["merges"] = "Step through its merges" if document.tokenizer.bpe else "Step through it"
    for view, title in views.items():
        if view != workspace.view:
            add_action(menu, title, partial(_show_at, workspace, tokens[0], view))
    add_action(menu, "Go to its next use", partial(_go_to_next_use, workspace, tokens[0]))


def _show_at(workspace: Workspace, index: int, view: str) -> None:
    workspace.select(range(index, index + 1))
    workspace.show_view(view)


def _go_to_next_use(workspace: Workspace, index: int) -> None:
    ids = workspace.document.ids
    if index >= len(ids):  # the text changed behind the menu
        return
    places = (ids == ids[index]).nonzero()[0]
    following = int(places[places.searchsorted(index, "right") % len(places)])
    workspace.select(range(following, following + 1))
    if following == index:
        workspace.notify(Notice("The text uses this token only once.", "info"))


def _look_up(workspace: Workspace, tokenizer: Tokenizer, token_id: int) -> None:
    if entry := workspace.opened.holding(tokenizer):
        workspace.opened.use(entry)
    workspace.show_view("vocabulary")
    workspace.options.vocabulary.set(VocabularyOptions(Query(search=str(token_id), mode="id")))
