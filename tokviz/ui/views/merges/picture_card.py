"""The merge tree or the lattice, which can be zoomed and saved."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QMargins, QObject
from PySide6.QtWidgets import QScrollArea

from tokviz.engine.explain.walkthrough.base import Walkthrough
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.report.token_facts import merges_remark
from tokviz.ui.state.theme import Look
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.tree import Drawing, DrawingView, Forest
from tokviz.ui.views.merges.lattice import Lattice
from tokviz.ui.views.shared.view import hide_while_presenting
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.export_actions import offer_of
from tokviz.ui.widgets.folding import FoldingCard
from tokviz.ui.widgets.plain import tip

Walk = Walkthrough | TextWalkthrough

_OPENS_FROM = 600  # pixels of the window's height
_TITLES = {"Unigram": "Lattice", "WordPiece": "Attempts"}
_HINTS = {
    "Unigram": "Each token that fits, with its score. The path in question is filled.",
    "WordPiece": "From each start, the longest is tried first. Matches are filled.",
}
# When presenting. A lattice need not fit, as it scrolls to the step's own bar.
_SMALLEST_TREE, _SMALLEST_LATTICE, _LARGEST = 0.6, 0.9, 1.4


class PictureCard(FoldingCard):
    def __init__(self, workspace: Workspace) -> None:
        self.view, self._area = DrawingView(workspace.theme), QScrollArea(widgetResizable=True)
        self._area.setWidget(self.view)
        self._area.setMinimumHeight(1)  # in a small, zoomed window, the sentences come first
        self.view.hint = "A picture of the steps grows here."
        self.zoom_out = button("−", partial(self._zoom, 0.8), hint="Zoom out")
        self.zoom_in = button("+", partial(self._zoom, 1.25), hint="Zoom in")
        self.zoom_out.setAccessibleName("Zoom out")
        self.zoom_in.setAccessibleName("Zoom in")
        self.save = button("Save picture…", offer_of(self.view).save)
        fit = button("Fit", partial(self._zoom, 0), hint="Fit the picture to the panel")
        controls = (self.zoom_out, fit, self.zoom_in, self.save)
        super().__init__(
            workspace.theme, "Merge tree", self._area, opens_from=_OPENS_FROM, controls=controls
        )
        self._workspace, self._theme = workspace, workspace.theme
        self._walk: Walk | None = None
        self._chosen_zoom: float | None = None
        self._area.installEventFilter(self)
        self._theme.changed.connect(self._rescale)
        hide_while_presenting(self._theme, *controls)

    def show_step(self, walk: Walk | None, index: int) -> None:
        kind = self._workspace.tokenizer.model.kind
        self.set_title(_TITLES.get(kind, "Merge tree"))
        self.view.setAccessibleName(self.title.text())
        self.note.setText(_HINTS.get(kind) or merges_remark(self._workspace.tokenizer))
        self.note.setToolTip(tip(self.note.text()))
        is_new, self._walk = walk is not self._walk, walk
        self.view.show_drawing(self._drawing_at(index))
        self.save.setEnabled(not self.view.drawing.size.isEmpty())
        if is_new:
            self._rescale()
        self._reveal_step()

    def _reveal_step(self) -> None:
        if isinstance(lattice := self.view.drawing, Lattice) and (focus := lattice.focus):
            point = (focus * self.view.scale).toPoint()
            self._area.ensureVisible(point.x(), point.y(), 120, 0)

    def _drawing_at(self, index: int) -> Callable[[Look], Drawing]:
        walk = self._walk
        if isinstance(walk, Walkthrough) and walk.model.kind in _TITLES:
            return partial(Lattice, walk.first_symbols, walk.candidates(index))
        return partial(Forest, [] if walk is None else walk.trees(index))

    def _zoom(self, factor: float) -> None:
        self._chosen_zoom = min(max(self.view.scale * factor, 0.2), 5) if factor else None
        self._rescale()

    def _rescale(self) -> None:
        self.view.room = self._area.size().shrunkBy(QMargins(2, 2, 12, 12))
        self.view.zoom = self._presented_zoom() if self._theme.presenting else self._chosen_zoom
        self.view.refit()
        self._reveal_step()

    def _presented_zoom(self) -> float | None:
        """Returns the zoom at which the last step fills the panel, as a clicker cannot scroll."""
        size = self._drawing_at(len(self._walk or ()))(self._theme.look).size
        if size.isEmpty() or not (room := self.view.room):
            return None
        filling = min(room.width() / size.width(), room.height() / size.height())
        smallest = _SMALLEST_LATTICE if isinstance(self.view.drawing, Lattice) else _SMALLEST_TREE
        return min(max(filling, smallest), _LARGEST)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._rescale()
        return False
