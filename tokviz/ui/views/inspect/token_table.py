"""The tokens as a table, which a screen reader can read."""

from collections.abc import Callable

from PySide6.QtWidgets import QMenu

from tokviz.engine.tokenizer.labels import Label, Phrase, is_partial, kind_of, labels_of, printable
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.tokens.token_menu import add_text_actions
from tokviz.ui.views.shared.view import WhenVisible


class TokenTable(Table):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._document = workspace, workspace.document

        def of_id(show: Callable[[int], str]) -> Callable[[int], str]:
            return lambda row: show(self._document[row].id)

        columns = [
            Column("#", lambda row: f"{row + 1:,}", 56, numeric=True),
            Column("Token", self._token, 150),
            Column("Id", of_id(str), 70, numeric=True),
            Column("Spelling", of_id(lambda i: printable(self._document.tokenizer.spell(i))), 120),
            Column("Kind", of_id(lambda i: kind_of(self._document.tokenizer, i)), 80, minor=True),
            Column(
                "Span",
                lambda row: "{}–{}".format(*self._document.reported_span(row)),
                90,
                minor=True,
            ),
            Column("Bytes", lambda row: self._label(row).data[:64].hex(" ").upper(), 0),
        ]
        super().__init__(workspace.theme, "Tokens", columns, "Tokens appear here as you type.")
        self.setSelectionMode(self.SelectionMode.ContiguousSelection)
        self.setMouseTracking(True)
        self.entered.connect(lambda index: workspace.set_hover(index.row()))
        self.rows_selected.connect(lambda rows: workspace.select(rows, self))
        workspace.selection_changed.connect(self._follow_selection)
        workspace.hover_changed.connect(self._follow_hover)
        WhenVisible(self, self._refresh, workspace.document_changed)
        self._showing = WhenVisible(self, lambda: self.select_rows(workspace.selection))

    def add_row_actions(self, menu: QMenu, rows: range, column: int | None) -> None:
        add_text_actions(menu, self._workspace, rows)

    def _label(self, row: int) -> Label:
        return labels_of(self._document.tokenizer)[self._document[row].id]

    def _token(self, row: int) -> Phrase:
        """Gives the token's chip, and after loose bytes the characters that they are part of."""
        label, token = self._label(row), self._document[row]
        if not is_partial(label.data):
            return [label]
        return [label, f" of {printable(self._document.text[token.start : token.end])}"]

    def _refresh(self) -> None:
        self._document, place = self._workspace.document, self.verticalScrollBar().value()
        self.set_count(len(self._document))
        self.updateGeometries()  # or the scroll bar would keep the range of the last text
        self.verticalScrollBar().setValue(place)
        self.select_rows(self._workspace.selection)

    def _follow_selection(self, source: object) -> None:
        if source is not self and self._document is self._workspace.document:
            self._showing.request()

    def _follow_hover(self) -> None:
        self.hover = -1 if self._workspace.hover is None else self._workspace.hover
        self.viewport().update()
