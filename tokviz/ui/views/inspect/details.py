"""All about the selected token."""

from PySide6.QtWidgets import QWidget

from tokviz.engine.explain.boundaries import reason_before
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.report.token_facts import occurrence_facts
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.phrase import PhraseView
from tokviz.ui.tokens.tree import TokenTree
from tokviz.ui.views.shared.forms import form
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.facts import FactList
from tokviz.ui.widgets.layout import Card, column, row, scrolling
from tokviz.ui.widgets.plain import label

_AFTER_TYPING = 30  # milliseconds, so that the tokens are painted first


class Details(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, theme = workspace, workspace.theme
        self.chip, self.facts = PhraseView(theme, 24), FactList("Selected token")
        self.hint = label(
            "Click a token, or move through the text, to see it here.", "muted", wraps=True
        )
        self.why, self.tree = PhraseView(theme), TokenTree(theme)
        self.step_link = button(
            "Step through this piece →", lambda: workspace.show_view("merges"), "link"
        )
        look_up = button("In vocabulary →", lambda: workspace.show_view("vocabulary"), "link")
        self._why_card = Card(
            "Why does it start here?", self.why, form(theme, row(self.step_link, None))
        )
        self._token_card = Card(
            "Selected token", self.hint, self.chip, self.facts, controls=[form(theme, row(look_up))]
        )
        self.code_points = label(wraps=True)
        points_card = Card("Code points", self.code_points, None)
        self._only_with_token = (self.chip, self.facts, self._why_card, look_up, points_card)
        self.setLayout(column(scrolling(self._token_card, self._why_card, self.tree, points_card)))
        soon = workspace.jobs.later(_AFTER_TYPING, self._refresh)
        WhenVisible(self, soon.start, workspace.document_changed, workspace.selection_changed)
        self._refresh()

    def _refresh(self) -> None:
        document, selection = self._workspace.document, self._workspace.selection
        self.hint.setVisible(not selection)
        self._token_card.title.setText(
            "First selected token" if len(selection) > 1 else "Selected token"
        )
        if selection:
            index, tokenizer = selection[0], document.tokenizer
            token_id = document[index].id
            self.chip.show_phrase([labels_of(tokenizer)[token_id]])
            facts = occurrence_facts(document, index)
            self.code_points.setText(facts.pop("Code points", "None."))
            self.facts.show_facts(facts)
            self.why.show_phrase(reason_before(document, index).sentence)
            self.step_link.setVisible(document.piece_text(index) is not None)
        self.tree.show_token(document.tokenizer, document[selection[0]].id if selection else None)
        for widget in self._only_with_token:  # last, as hidden ones are quicker to fill
            widget.setVisible(bool(selection))
