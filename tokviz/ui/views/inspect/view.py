"""Inspect: the text, its tokens and ids, and all about the selected one."""

from PySide6.QtWidgets import QWidget

from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.inspect.details import Details
from tokviz.ui.views.inspect.ids_card import IdsCard
from tokviz.ui.views.inspect.text_card import TextCard
from tokviz.ui.views.inspect.tokens_card import TokensCard
from tokviz.ui.views.shared.view import View
from tokviz.ui.widgets.layout import splitter


class InspectView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.text, self.tokens = TextCard(workspace), TokensCard(workspace)
        self.ids, self.details = IdsCard(workspace), Details(workspace)
        shares: dict[QWidget, int] = {self.text: 24, self.tokens: 57, self.ids: 19}
        self.fill_with(splitter({splitter(shares): 71, self.details: 29}, across=True))
        self.focus_on(self.text.editor, while_presenting=self.tokens.pages)
        self._shows_stages = False
        workspace.options.inspect.changed.connect(self._follow_mode)

    def _follow_mode(self) -> None:
        """Gives the stages the room of the ids and of the selected token."""
        if (
            shows_stages := self.workspace.options.inspect.value.mode == "stages"
        ) != self._shows_stages:
            self._shows_stages = shows_stages
            self.ids.setHidden(shows_stages)
            self.details.setHidden(shows_stages)

    def step(self, by: int) -> bool:
        if self.tokens.stages.isVisible():
            return self.tokens.stages.step(by)
        selection = self.workspace.selection
        index = selection.stop if by > 0 else selection.start - 1
        if not 0 <= index < len(self.workspace.document):
            return False
        self.workspace.select(range(index, index + 1), self)
        return True
