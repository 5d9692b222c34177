"""Two tokenizers side by side: their tokens, their stages, and whether their ids ever differ."""

from functools import partial

from PySide6.QtWidgets import QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.compare.difference_search import DifferenceSearch, search_difference
from tokviz.engine.compare.overlap import Overlap
from tokviz.engine.tokenizer.labels import Phrase, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.differences import contrast
from tokviz.report.token_facts import Facts
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.compare.difference_row import DifferenceRow
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.controls import Choice
from tokviz.ui.widgets.facts import FactList
from tokviz.ui.widgets.folding import NEVER, FoldingCard
from tokviz.ui.widgets.layout import Card, column, row, scrolling, splitter
from tokviz.ui.widgets.plain import label, restyle
from tokviz.ui.widgets.progress import ProgressLine

_GROUPS = {
    "shared": "Shared",
    "first": "Only in the first",
    "second": "Only in the second",
    "moved": "Id moved",
}


class PairPanel(FoldingCard):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, theme = workspace, workspace.theme
        self.first, self.second = (Choice("", {"": ""}) for _ in range(2))  # of handles
        self.first.setAccessibleName("First tokenizer")
        self.second.setAccessibleName("Second tokenizer")
        self.overlap: Overlap | None = None
        self.search: DifferenceSearch | None = None
        self.group = Choice("", {title: key for key, title in _GROUPS.items()})
        self.group.setAccessibleName("Group of tokens")
        self.facts = FactList("What differs in their set-up")
        columns = [
            Column("Token", self._token, 0),
            *(
                Column(t, partial(self._id, n), 64, True)
                for n, t in enumerate(("First id", "Second id"))
            ),
        ]
        self.table = Table(theme, "Tokens of the two", columns)
        self.table.setMinimumWidth(250)
        self.corpus = CorpusChoice(
            "Also try: ",
            {
                "nothing": ReadyCorpus("nothing more", list),
                "text": ReadyCorpus("the current text", lambda: [workspace.text]),
            },
        )
        self.progress = ProgressLine(lambda: self._fail(TokvizError("Cancelled.")))
        self.verdict = label(wraps=True)
        self.rows: list[DifferenceRow] = []
        self._rows_layout = column(spacing=10)
        body = (self.progress, self.verdict, self._rows_layout, row(self.corpus, None), None)
        cards: dict[QWidget, int] = {
            scrolling(Card("Do they give the same ids?", *body)): 33,
            scrolling(Card("What differs in their set-up", self.facts, None)): 38,
            Card("Tokens", self.table, controls=[self.group]): 29,
        }
        chooser = (label("First", "muted"), self.first, label("Second", "muted"), self.second)
        parts = splitter(cards, across=True)
        super().__init__(theme, "The two vocabularies", parts, opens_from=NEVER, controls=chooser)
        self._overlap_slot, self._search_slot = (
            workspace.jobs.slot_for_long_jobs() for _ in range(2)
        )
        self.tokenizers: tuple[Tokenizer, ...] = ()
        self._options = options = workspace.options.compare
        for choice in (self.first, self.second):  # the other may have been only a default
            choice.chosen.connect(
                lambda: options.change(first=self.first.value, second=self.second.value)
            )
        self._listed = {each.handle for each in workspace.opened}
        bind(options, "group", self.group)
        workspace.tokenizers_changed.connect(self._take_newly_opened)
        self.corpus.changed.connect(self._start_search)
        WhenVisible(self, self._refresh, workspace.tokenizers_changed, options.changed)

    def _take_newly_opened(self) -> None:
        """Compares a newly opened tokenizer with the one before it."""
        handles = [each.handle for each in self._workspace.opened]
        chosen, is_new = self._options.value, handles[-1] not in self._listed
        if (
            is_new
            and self._listed == set(handles[:-1])
            and handles[-1] not in (chosen.first, chosen.second)
        ):
            self._options.change(first=handles[-2], second=handles[-1], only_pair=False)
        self._listed = set(handles)

    @property
    def chosen(self) -> list[OpenTokenizer]:
        """The two chosen tokenizers, or the last two if one of those is closed."""
        opened, handles = self._workspace.opened, self._options.value
        first, second = opened.find(handles.first), opened.find(handles.second)
        return [first, second] if first and second else list(opened)[-2:]

    def _refresh(self) -> None:
        if len(opened := self._workspace.opened) < 2:
            self._overlap_slot.forget()
            self._search_slot.forget()
            self.tokenizers = ()
            self._show_contrast(None)
            self._show_search(None)
            return
        first, second = self.chosen
        for choice, entry in ((self.first, first), (self.second, second)):
            choice.set_options({each.name: each.handle for each in opened})
            choice.show_value(entry.handle)
        if (pair := (first.tokenizer, second.tokenizer)) != self.tokenizers:
            self.tokenizers = pair
            self._show_contrast(None)
            self._overlap_slot.run(Job(contrast, pair, self._show_contrast, self._workspace.report))
            self._start_search()
        self._show_group()

    def _show_contrast(self, result: tuple[Overlap, Facts] | None) -> None:
        found, facts = result or (None, {})
        self.overlap = found
        same = {"Nothing": "Their stages, added tokens, roles and templates are the same."}
        self.facts.show_facts((facts or same) if found else {})
        self.table.hint = "There are none in this group." if found else "Comparing…"
        if found:
            self.group.set_options(
                {f"{_GROUPS[key]}: {len(rows):,}": key for key, rows in found.groups.items()}
            )
        self._show_group()

    def _show_group(self) -> None:
        self.table.set_count(len(self.overlap.groups[self.group.value]) if self.overlap else 0)

    def _ids(self, number: int) -> list[int]:
        assert self.overlap
        return list(self.overlap.groups[self.group.value][number].tolist())

    def _id(self, side: int, number: int) -> str:
        return str(token_id) if (token_id := self._ids(number)[side]) >= 0 else "–"

    def _token(self, number: int) -> Phrase:
        side = int(self._ids(number)[0] < 0)
        return [labels_of(self.tokenizers[side])[self._ids(number)[side]]]

    def _start_search(self) -> None:
        self._show_search(None)
        self.progress.show_progress(Progress("Searching"))
        arguments = (*self.tokenizers, self.corpus.corpus())
        self._search_slot.run(
            Job(
                search_difference,
                arguments,
                self._show_search,
                self._fail,
                self.progress.show_progress,
            )
        )

    def _fail(self, error: TokvizError) -> None:
        self._search_slot.cancel()
        self._show_search(None)
        self.verdict.setText(str(error))

    def _show_search(self, found: DifferenceSearch | None) -> None:
        self.search = found
        self.progress.hide()
        self.verdict.setText(" ".join([found.summary, *found.notes]) if found else "")
        self.note.setText(found.summary if found else "")
        restyle(self.verdict, "tone", "good" if found and not found.differences else "")
        for old in self.rows:
            old.hide()
            old.deleteLater()
        differences = found.differences if found else ()
        self.rows = [DifferenceRow(self._workspace, self.tokenizers, each) for each in differences]
        for new in self.rows:
            self._rows_layout.addWidget(new)
