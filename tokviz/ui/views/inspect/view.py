"""Inspect: the text, its tokens and ids, and all about the selected one."""

from PySide6.QtWidgets import QWidget

from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.inspect.details import Details
from tokviz.ui.views.inspect.ids_card import IdsCard
from tokviz.ui.views.inspect.text_card import TextCard
from tokviz.ui.views.inspect.tokens_card import TokensCard
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.widgets.layout import splitter

_USUAL_SIZES, _SIZES_WITH_STAGES = [2400, 5700, 1900], [2000, 8000, 1900]  # in proportion
_MOST_PRESENTED_LINES = 4
_ANY_HEIGHT = 2**24 - 1  # Qt's own limit


class InspectView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.text, self.tokens = TextCard(workspace), TokensCard(workspace)
        self.ids, self.details = IdsCard(workspace), Details(workspace)
        shares: dict[QWidget, int] = {self.text: 24, self.tokens: 57, self.ids: 19}
        self._cards, self._usual_sizes = splitter(shares), list[int]()
        self.fill_with(splitter({self._cards: 71, self.details: 29}, across=True))
        self.focus_on(self.text.editor, while_presenting=self.tokens.pages)
        self._is_slide = False
        workspace.options.inspect.changed.connect(self._show_panes)
        self._sizes_before_presenting: list[int] = []
        fit_soon = workspace.jobs.later(0, self._fit_text)  # once the editor has been laid out
        lines_changed = self.text.editor.document().documentLayout().documentSizeChanged
        fitting = WhenVisible(self, fit_soon.start, self.theme.changed)
        lines_changed.connect(lambda: fitting.request() if self.theme.presenting else None)

    def set_slide(self, is_slide: bool) -> None:
        """Leaves out the ids and the selected token's details, for a presented lesson."""
        self._is_slide = is_slide
        self._show_panes()

    def _show_panes(self) -> None:
        """Gives the stages the room of the ids and of the selected token."""
        shows_stages = self.workspace.options.inspect.value.mode == "stages"
        if shows_stages and not self._usual_sizes:
            self._usual_sizes = self._cards.sizes() if self.isVisible() else _USUAL_SIZES
            self._cards.setSizes(_SIZES_WITH_STAGES)
        self.ids.setHidden(shows_stages or self._is_slide)
        if self._usual_sizes and not shows_stages:
            self._cards.setSizes(self._usual_sizes)
            self._usual_sizes = []
        self.details.setHidden(shows_stages or self._is_slide)

    def _fit_text(self) -> None:
        """Gives a presented text only the height of its lines, and the tokens the rest."""
        card, editor = self.text, self.text.editor
        if self.theme.presenting:
            self._sizes_before_presenting = self._sizes_before_presenting or self._cards.sizes()
            lines = min(editor.document().size().height(), _MOST_PRESENTED_LINES) + 0.8
            around = max(card.height() - editor.viewport().height(), 0)
            card.setFixedHeight(round(around + lines * editor.fontMetrics().lineSpacing()))
        elif self._sizes_before_presenting:
            card.setMinimumHeight(0)
            card.setMaximumHeight(_ANY_HEIGHT)
            self._cards.setSizes(self._sizes_before_presenting)
            self._sizes_before_presenting = []

    def typing_field(self) -> QWidget:
        return self.text.editor

    def step(self, by: int) -> bool:
        if self.tokens.stages.isVisible():
            return self.tokens.stages.step(by)
        selection = self.workspace.selection
        index = selection.stop if by > 0 else selection.start - 1
        if not 0 <= index < len(self.workspace.document):
            return False
        self.workspace.select(range(index, index + 1), self)
        return True
