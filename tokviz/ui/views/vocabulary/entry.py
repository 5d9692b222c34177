"""One entry, with its parents, the tokens built from it, and its twins."""

from PySide6.QtCore import Signal

from tokviz.engine.tokenizer.labels import Phrase, labels_of
from tokviz.engine.vocabulary.lineage import Lineage
from tokviz.engine.vocabulary.search import VocabularyIndex
from tokviz.report.token_facts import occurrences_text, token_facts
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.tokens.phrase import PhraseView
from tokviz.ui.tokens.tree import TokenTree
from tokviz.ui.views.shared.forms import form
from tokviz.ui.views.shared.token_edits import remove_token
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.facts import FactList
from tokviz.ui.widgets.layout import Card, row
from tokviz.ui.widgets.plain import label

_RELATIONS = ("Parents", "Built from it", "Twins in case or leading space")


class EntryCard(Card):
    chosen = Signal(object)  # the id of a relative

    def __init__(self, workspace: Workspace) -> None:
        self.chip, self.facts = PhraseView(workspace.theme, 24), FactList("Entry")
        self.hint = label("Choose a row to see its entry here.", "muted", wraps=True)
        self.tree = TokenTree(workspace.theme)
        self.relatives = {name: Canvas(workspace.theme, name) for name in _RELATIONS}
        self._titles = {name: label(role="muted") for name in _RELATIONS}
        lists = (
            widget for name in _RELATIONS for widget in (self._titles[name], self.relatives[name])
        )
        self.remove = button(
            "Remove", self._remove, hint="In a copy, and with the tokens that are built from it."
        )
        controls = [form(workspace.theme, row(self.remove))]
        super().__init__("Entry", self.hint, self.chip, self.facts, *lists, controls=controls)
        self._workspace, self._slot = workspace, workspace.jobs.slot_for_long_jobs()
        self._token_id: int | None = None
        workspace.theme.changed.connect(self._fit_relatives)
        for canvas in self.relatives.values():
            canvas.setToolTip("Double-click a token, or press Enter, to go to it.")
            canvas.activated.connect(lambda canvas=canvas: self._follow(canvas))

    def _remove(self) -> None:
        if self._token_id is not None:
            remove_token(self._workspace, self._slot, self._token_id)

    def _follow(self, canvas: Canvas) -> None:
        if canvas.selection:
            self.chosen.emit(next(canvas.cells.onwards(canvas.selection[0])).label.id)

    def show_token(
        self, token_id: int | None, index: VocabularyIndex | None, lineage: Lineage | None
    ) -> None:
        tokenizer, related = self._workspace.tokenizer, dict[str, list[int]]()
        labels, facts = labels_of(tokenizer), {}
        phrase: Phrase = []
        if token_id is not None:
            phrase = [labels[token_id]]
            facts = token_facts(tokenizer, token_id)
            if labels[token_id].data.isascii():  # their names would only repeat the chip
                facts.pop("Code points", None)
            facts["In this text"] = occurrences_text(self._workspace.document, token_id)
            if lineage:
                related = dict(
                    zip(
                        _RELATIONS,
                        (lineage.parents(token_id), lineage.children(token_id)),
                        strict=False,
                    )
                )
                if token_id in lineage.unreachable:
                    facts["Kind"] += ", unreachable"
            if index and (row := index.row_of(token_id)) is not None:
                related[_RELATIONS[2]] = index.twins(row)
        self._token_id = token_id
        self.remove.setVisible(token_id is not None)
        self.hint.setVisible(token_id is None)
        self.tree.setVisible(token_id is not None)
        self.tree.show_token(tokenizer, token_id)
        self.chip.show_phrase(phrase)
        self.facts.show_facts(facts)
        for name, canvas in self.relatives.items():
            ids = related.get(name, [])
            self._titles[name].setText(f"{name}: {len(ids):,}" if ids else f"{name}: none")
            self._titles[name].setVisible(name in related)
            canvas.setVisible(bool(ids))
            canvas.set_selection(range(0), reveal=False)
            cells = ListedCells([labels[i] for i in ids], breaks_lines=False)
            cells.is_running_text = False
            canvas.show_cells(cells)
            canvas.rewind()
        self._fit_relatives()

    def _fit_relatives(self) -> None:
        for canvas in self.relatives.values():
            canvas.setFixedHeight(canvas.rows.height * min(1 + canvas.cells.count // 3, 3) + 4)
