"""Vocabulary: every entry, its relatives, and the tokenizer as a whole."""

from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QWidget

from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.lineage import Lineage, trace_lineage
from tokviz.engine.vocabulary.search import VocabularyIndex, index_vocabulary
from tokviz.report.overview import overview
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.prune_dialog import PruneDialog
from tokviz.ui.views.shared.view import View, WhenVisible, hide_while_presenting
from tokviz.ui.views.vocabulary.entries import EntriesCard
from tokviz.ui.views.vocabulary.entry import EntryCard
from tokviz.ui.views.vocabulary.scores import ScoresCard
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.facts import FactList
from tokviz.ui.widgets.layout import Card, scrolling, splitter


class VocabularyView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        prune = button("Prune…", lambda: PruneDialog(self, workspace).open(), hint="To a corpus")
        self.entries, self.entry = EntriesCard(workspace, prune), EntryCard(workspace)
        self.scores, self.summary = ScoresCard(workspace), FactList("Tokenizer")
        overall = Card("Tokenizer", self.summary, None)
        side = scrolling(self.scores, self.entry, self.entry.tree, overall)
        self.fill_with(splitter({self.entries: 68, side: 32}, across=True))
        hide_while_presenting(self.theme, overall)
        self.focus_on(self.entries.search, while_presenting=self.entries.table)
        self._indexes: WeakKeyDictionary[Tokenizer, VocabularyIndex] = WeakKeyDictionary()
        self._lineages: WeakKeyDictionary[Tokenizer, Lineage] = WeakKeyDictionary()
        self._slot = workspace.jobs.slot_for_long_jobs()
        self._token_id: int | None = None
        self.entries.chosen.connect(self._show_entry)
        self.entry.chosen.connect(self._go_to)
        self.scores.chosen.connect(self._go_to)
        changes = (workspace.tokenizers_changed, workspace.document_changed, self.scores.changed)
        WhenVisible(self, self._refresh, *changes)
        WhenVisible(
            self, self._follow_selection, workspace.selection_changed, workspace.tokenizers_changed
        )

    def typing_field(self) -> QWidget:
        return self.entries.search

    def step(self, by: int) -> bool:
        return self.entries.table.step(by)

    def _refresh(self) -> None:
        tokenizer = self.workspace.tokenizer
        index, lineage = self._indexes.get(tokenizer), self._lineages.get(tokenizer)
        self.scores.refresh()
        self.entries.show_index(index, lineage, self.scores.found)
        self.summary.show_facts(overview(tokenizer, index))
        self._show_entry(self._token_id)
        function, store = (
            (trace_lineage, self._lineages) if index else (index_vocabulary, self._indexes)
        )
        if lineage is None and not self._slot.has_run(function, (tokenizer,)):

            def keep(result: object) -> None:
                store[tokenizer] = result  # type: ignore[assignment]
                self._refresh()

            self._slot.run(Job(function, (tokenizer,), keep, self.workspace.report))

    def _follow_selection(self) -> None:
        selection = self.workspace.selection
        self._go_to(self.workspace.document[selection[0]].id if selection else None)

    def _go_to(self, token_id: int | None) -> None:
        self.entries.select(token_id)
        self._show_entry(token_id)

    def _show_entry(self, token_id: int | None) -> None:
        tokenizer = self.workspace.tokenizer
        self._token_id = token_id if token_id is not None and tokenizer.has_id(token_id) else None
        self.entry.show_token(
            self._token_id, self._indexes.get(tokenizer), self._lineages.get(tokenizer)
        )
