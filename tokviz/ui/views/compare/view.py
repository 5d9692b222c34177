"""Compare: where the open tokenizers part, on this text and on any."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut

from tokviz.engine.compare.alignment import Alignment, align
from tokviz.engine.errors import TokvizError
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import counted
from tokviz.present.differences import cause_in_text
from tokviz.ui.state.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.tokens.rows import ChipRows
from tokviz.ui.views.compare.lanes import LaneRows, SegmentCells
from tokviz.ui.views.compare.pair import PairPanel
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.widgets.controls import button, check_box
from tokviz.ui.widgets.layout import Card, splitter
from tokviz.ui.widgets.plain import label

_LONGEST = 1_000_000  # characters
_ALONE = (
    "Open a second tokenizer, and the text appears here under each, with the differences marked."
)


class CompareView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.alignment: Alignment | None = None
        self.lanes = Canvas(self.theme, "The text under each tokenizer")
        self.counts = label(wraps=True)
        self.cause = label(wraps=True)
        self.cause.hide()
        self.previous = button("Previous", lambda: self.go_to_difference(backwards=True), hint="P")
        self.next = button("Next difference", self.go_to_difference, hint="N")
        self.only_pair = check_box("Only the two chosen below")
        bind(workspace.options.compare, "only_pair", self.only_pair)
        self._card = Card(
            "The same text",
            self.counts,
            self.cause,
            self.lanes,
            controls=[self.only_pair, self.previous, self.next],
        )
        self._card.body.setStretchFactor(self.lanes, 1)
        self.pair = PairPanel(workspace)
        self.pair.setVisible(len(workspace.tokenizers) > 1)
        self.fill_with(splitter({self._card: 56, self.pair: 44}))
        self.setFocusProxy(self.lanes)
        QShortcut(QKeySequence("N"), self, self.go_to_difference)
        QShortcut(QKeySequence("P"), self, lambda: self.go_to_difference(backwards=True))
        self._slot = workspace.jobs.slot_for_long_jobs()
        self._cause_slot = workspace.jobs.slot_for_long_jobs()
        self.pair.pair_changed.connect(self._refresh)
        self.lanes.selected.connect(self._share_selection)
        workspace.tokenizers_changed.connect(
            lambda: self.pair.setVisible(len(workspace.tokenizers) > 1)
        )
        WhenVisible(
            self,
            self._refresh,
            workspace.tokenizers_changed,
            workspace.document_changed,
            workspace.options.compare.changed,
        )
        workspace.selection_changed.connect(self._follow_selection)

    def _refresh(self) -> None:
        workspace, shown = self.workspace, list(self.workspace.opened)
        self.only_pair.setVisible(len(shown) > 2)
        chosen = [each for each in shown if each.tokenizer in self.pair.tokenizers]
        if workspace.options.compare.value.only_pair and len(chosen) == 2:
            shown = chosen
        tokenizers = [each.tokenizer for each in shown]
        arguments = (tokenizers, workspace.text[:_LONGEST], workspace.encoder.options.specials)
        if len(tokenizers) < 2:
            self._slot.forget()
            self._clear(_ALONE)
        elif not self._slot.has_run(align, arguments):
            self._clear("Encoding…")
            show = partial(self._show, tokenizers, [each.colour for each in shown])
            self._slot.run(Job(align, arguments, show, self._fail))
        self._find_cause()

    def _find_cause(self) -> None:
        """For the chosen pair, where an id means the same in both."""
        pair, workspace = self.pair.tokenizers, self.workspace
        arguments = (*pair, workspace.text[:_LONGEST], workspace.encoder.options)
        if len(workspace.tokenizers) < 2 or not pair:
            self._cause_slot.forget()
            self.cause.hide()
        elif not self._cause_slot.has_run(cause_in_text, arguments):
            self.cause.hide()
            self._cause_slot.run(Job(cause_in_text, arguments, self._show_cause, lambda _: None))

    def _show_cause(self, sentence: str) -> None:
        self.cause.setText(sentence)
        self.cause.setVisible(bool(sentence))

    def _clear(self, hint: str) -> None:
        self._slot.cancel()
        self.alignment, self.lanes.hint = None, hint
        self.lanes.show_cells(ListedCells([]), ChipRows)
        self.counts.clear()
        self._card.note.clear()
        for control in (self.previous, self.next):
            control.setEnabled(False)

    def _fail(self, error: TokvizError) -> None:
        self._clear(str(error))

    def _show(self, tokenizers: list[Tokenizer], numbers: list[int], alignment: Alignment) -> None:
        self.alignment, self.lanes.hint = alignment, "Type some text in Inspect."
        self.lanes.show_cells(SegmentCells(alignment, tokenizers, numbers), LaneRows)
        counts = (
            f"{t.meta.name}: {counted(len(ids), 'token')}"
            for t, ids in zip(tokenizers, alignment.ids, strict=True)
        )
        self.counts.setText("      ".join(counts))
        places = int(alignment.differs.sum())
        part = (
            f", in the first {_LONGEST:,} characters" if len(self.workspace.text) > _LONGEST else ""
        )
        self._card.note.setText(
            f"The tokens differ in {counted(places, 'place')}{part}. No special tokens are added."
        )
        for control in (self.previous, self.next):
            control.setEnabled(places > 0)
        self._follow_selection(None)

    def go_to_difference(self, *, backwards: bool = False) -> None:
        here = self.lanes.selection.start if self.lanes.selection else -1
        if (
            self.alignment
            and (at := self.alignment.next_difference(here, backwards=backwards)) is not None
        ):
            self.lanes.set_selection(range(at, at + 1), reveal=True)
            self._share_selection(self.lanes.selection)

    def _share_selection(self, segments: range) -> None:
        assert self.alignment
        start, end = self.alignment.edges[[segments.start, segments.stop]].tolist()
        self.workspace.select(self.workspace.document.covering(start, end), self)

    def _follow_selection(self, source: object) -> None:
        if source is not self and self.alignment and (selection := self.workspace.selection):
            start, end = self.workspace.document.span(selection)
            edges = self.alignment.edges
            first, stop = int(edges.searchsorted(start, "right")) - 1, int(edges.searchsorted(end))
            self.lanes.set_selection(range(first, min(stop, len(self.alignment))), reveal=True)
