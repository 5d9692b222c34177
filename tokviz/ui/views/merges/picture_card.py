"""The merge tree or the lattice, which can be zoomed and saved."""

from functools import partial

from PySide6.QtCore import QMargins
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea

from tokviz.engine.explain.walkthrough.base import Walkthrough
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.engine.labels import labels_of
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.tree import DrawingView, Forest
from tokviz.ui.views.merges.lattice import Lattice
from tokviz.ui.views.shared import saving
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card

_TITLES = {"Unigram": "Lattice", "WordPiece": "Attempts"}
_HINTS = {
    "Unigram": "Each token that fits, with its score. The path in question is filled.",
    "WordPiece": "From each start, the longest is tried first. Matches are filled.",
}


class PictureCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        self.view, self._area = DrawingView(workspace.theme), QScrollArea(widgetResizable=True)
        self._area.setWidget(self.view)
        self._area.setMinimumHeight(1)  # in a small, zoomed window, the sentences come first
        self.view.hint = "A picture of the steps grows here."
        self.zoom_out = button("−", partial(self._zoom, 0.8), hint="Zoom out")
        self.zoom_in = button("+", partial(self._zoom, 1.25), hint="Zoom in")
        self.zoom_out.setAccessibleName("Zoom out")
        self.zoom_in.setAccessibleName("Zoom in")
        save = button(
            "Save picture…",
            lambda: saving.save_as(self, workspace, "merges", "png svg", self.rendered),
        )
        controls = (
            self.zoom_out,
            button("Fit", partial(self._zoom, 0), hint="Fit the picture to the panel"),
            self.zoom_in,
            save,
        )
        super().__init__("Merge tree", self._area, controls=controls)
        self._workspace = workspace

    def show_step(self, walk: Walkthrough | TextWalkthrough | None, index: int) -> None:
        kind = self._workspace.tokenizer.model.kind
        self.title.setText(_TITLES.get(kind, "Merge tree"))
        self.note.setText(_HINTS.get(kind, ""))
        if isinstance(walk, Walkthrough) and kind in _TITLES:
            characters = list(map(labels_of(walk.tokenizer).of_spelling, walk.piece))
            self.view.show_drawing(partial(Lattice, characters, walk.candidates(index)))
            if isinstance(lattice := self.view.drawing, Lattice) and (x := lattice.focus):
                self._area.ensureVisible(round(x * self.view.scale), 0, 120, 0)
        else:
            self.view.show_drawing(partial(Forest, [] if walk is None else walk.trees(index)))

    def rendered(self, kind: str) -> bytes:
        drawing = self.view.drawing
        return saving.picture(kind, drawing.size, drawing.paint, self._workspace.theme.look)

    def _zoom(self, factor: float) -> None:
        self.view.zoom = min(max(self.view.scale * factor, 0.2), 5) if factor else None
        self.view.refit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.view.room = self._area.size().shrunkBy(QMargins(2, 2, 12, 12))
        self.view.refit()
