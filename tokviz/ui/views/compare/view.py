"""Compare: where the open tokenizers part, on this text and on any."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.compare.alignment import Alignment
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.differences import aligned_and_counted, cause_in_text
from tokviz.report.table_formats import TextTable
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.tokens.rows import ChipRows
from tokviz.ui.views.compare.lanes import LaneRows, SegmentCells
from tokviz.ui.views.compare.pair import PairPanel
from tokviz.ui.views.compare.text_slot import TextSlot
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.text_box import TextBox
from tokviz.ui.views.shared.view import View, WhenVisible, hide_while_presenting
from tokviz.ui.widgets.controls import button, check_box
from tokviz.ui.widgets.export_actions import offer_table
from tokviz.ui.widgets.layout import Card, splitter
from tokviz.ui.widgets.plain import label

_LONGEST = 1_000_000  # characters
_PATIENCE = 400  # milliseconds for which the last rows stay, so that typing does not flicker
_ALONE = (
    "Open a second tokenizer, and the text appears here under each, with the differences marked."
)


class CompareView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.alignment: Alignment | None = None
        self.text = TextBox(workspace)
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
            self.text,
            self.counts,
            self.cause,
            self.lanes,
            controls=[self.only_pair, self.previous, self.next],
        )
        self._card.body.setStretchFactor(self.lanes, 1)
        self.pair = PairPanel(workspace)
        self.fill_with(splitter({self._card: 56, self.pair: 44}))
        self.setFocusProxy(self.lanes)
        QShortcut(QKeySequence("N"), self, self.go_to_difference)
        QShortcut(QKeySequence("P"), self, lambda: self.go_to_difference(backwards=True))
        self._slot, self._cause_slot = TextSlot(workspace.jobs), TextSlot(workspace.jobs)
        self._say_encoding = workspace.jobs.later(_PATIENCE, partial(self._clear, "Encoding…"))
        offer_table(self.lanes, self._as_table)
        hide_while_presenting(self.theme, self.previous, self.next)
        self.text.left.connect(self.lanes.setFocus)
        self.lanes.selected.connect(self._share_selection)
        WhenVisible(self, self._show_forms, workspace.tokenizers_changed, self.theme.changed)
        WhenVisible(
            self,
            self._refresh,
            workspace.tokenizers_changed,
            workspace.document_changed,
            workspace.options.compare.changed,
        )
        workspace.selection_changed.connect(self._follow_selection)

    def step(self, by: int) -> bool:
        """Steps from one difference to the next, without going round."""
        if (at := self._next_difference(backwards=by < 0)) is None:
            return False
        if (at - self._selected_segment) * by <= 0:
            return False
        self._select(at)
        return True

    def _show_forms(self) -> None:
        count = 0 if self.theme.presenting else len(self.workspace.tokenizers)
        self.pair.setVisible(count > 1)
        self.only_pair.setVisible(count > 2)

    def _refresh(self) -> None:
        workspace, shown = self.workspace, list(self.workspace.opened)
        if len(shown) < 2:
            self._slot.forget()
            self._cause_slot.forget()
            self._clear(_ALONE)
            self.cause.hide()
            return
        text, options, pair = workspace.text[:_LONGEST], workspace.encoder.options, self.pair.chosen
        if workspace.options.compare.value.only_pair and pair[0] is not pair[1]:
            shown = [each for each in shown if each in pair]
        tokenizers = [each.tokenizer for each in shown]
        show = partial(self._show, tokenizers, [each.colour for each in shown])
        job = Job(aligned_and_counted, (tokenizers, text, options.specials), show, self._fail)
        if self._slot.run_if_new(job, text):
            cells = self.lanes.cells
            if isinstance(cells, SegmentCells) and cells.tokenizers == tokenizers:
                self._say_encoding.start()
            else:
                self._clear("Encoding…")
        arguments = (*(each.tokenizer for each in pair), text, options)
        job = Job(cause_in_text, arguments, self._show_cause, lambda _: None)
        if self._cause_slot.run_if_new(job, text):
            self.cause.hide()

    def _show_cause(self, sentence: str) -> None:
        self.cause.setText(sentence)
        self.cause.setVisible(bool(sentence))

    def _clear(self, hint: str) -> None:
        self._say_encoding.stop()
        self.alignment, self.lanes.hint = None, hint
        self.lanes.show_cells(ListedCells([]), ChipRows)
        self.counts.clear()
        self._card.note.clear()
        for control in (self.previous, self.next):
            control.setEnabled(False)

    def _fail(self, error: TokvizError) -> None:
        self._clear(str(error))

    def _show(
        self, tokenizers: list[Tokenizer], numbers: list[int], found: tuple[Alignment, list[str]]
    ) -> None:
        alignment, counts = found
        self._say_encoding.stop()
        self.alignment, self.lanes.hint = alignment, "The text appears here under each tokenizer."
        self.lanes.set_selection(range(0), reveal=False)
        self.lanes.show_cells(SegmentCells(alignment, tokenizers, numbers), LaneRows)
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

    def _as_table(self) -> TextTable:
        assert isinstance(self.lanes.cells, SegmentCells)
        return self.lanes.cells.as_table()

    @property
    def _selected_segment(self) -> int:
        return self.lanes.selection.start if self.lanes.selection else -1

    def _next_difference(self, *, backwards: bool) -> int | None:
        if not self.alignment:
            return None
        return self.alignment.next_difference(self._selected_segment, backwards=backwards)

    def go_to_difference(self, *, backwards: bool = False) -> None:
        if (at := self._next_difference(backwards=backwards)) is not None:
            self._select(at)

    def _select(self, segment: int) -> None:
        self.lanes.set_selection(range(segment, segment + 1), reveal=True)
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
