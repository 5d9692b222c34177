"""The ids, and copying them."""

from functools import partial
from typing import get_args

from tokviz.engine.common.wording import counted
from tokviz.report.tables import Notation, listed
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import IdCells
from tokviz.ui.tokens.rows import IdRows
from tokviz.ui.views.shared.view import WhenVisible, hide_while_presenting, link
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import MenuButton
from tokviz.ui.widgets.folding import FoldingCard

_OPENS_FROM = 640  # pixels of the window's height


class IdsCard(FoldingCard):
    def __init__(self, workspace: Workspace) -> None:
        self.canvas = Canvas(workspace.theme, "Ids", IdRows)
        self.canvas.hint = "The ids that the model receives appear here."
        entries = {
            f"{what.capitalize()}s as {notation}": partial(self.copy, what, notation)
            for what in ("id", "token")
            for notation in get_args(Notation)
        }
        self.copy_button = MenuButton("Copy", entries, hint="The selected tokens, or else all")
        super().__init__(
            workspace.theme, "Ids", self.canvas, opens_from=_OPENS_FROM, controls=[self.copy_button]
        )
        self._workspace = workspace
        hide_while_presenting(workspace.theme, self.copy_button)
        self._refresh()
        link(self.canvas, workspace)
        WhenVisible(self, self._refresh, workspace.document_changed)

    def _refresh(self) -> None:
        self.canvas.show_cells(IdCells(self._workspace.document))
        self.note.clear()

    def copy(self, what: str, notation: Notation) -> None:
        """Copies the ids or spellings of the selection if it is several tokens, or else of all."""
        document, selection = self._workspace.document, self._workspace.selection
        part = len(selection) > 1
        ids = (document.ids[selection.start : selection.stop] if part else document.ids).tolist()
        values = ids if what == "id" else list(map(document.tokenizer.spell, ids))
        clipboard.copy(listed(values, what, notation))
        ending = "" if part or document.complete else ", all that there are so far"
        copied = counted(len(ids), f"selected {what}" if part else what)
        self.note.setText(f"Copied {copied}{ending}.")
