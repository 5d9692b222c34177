"""Compare: where the open tokenizers part, on this text and on any."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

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
from tokviz.ui.views.compare.lanes import FlowingLaneRows, LaneRows, SegmentCells
from tokviz.ui.views.compare.pair import PairPanel
from tokviz.ui.views.compare.text_slot import TextSlot
from tokviz.ui.views.compare.ticks import Ticks
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.text_box import TextBox
from tokviz.ui.views.shared.view import View, WhenVisible, hide_while_presenting
from tokviz.ui.widgets.controls import Segment, Segments, button
from tokviz.ui.widgets.export_actions import offer_table
from tokviz.ui.widgets.layout import Card, splitter
from tokviz.ui.widgets.plain import label

_LONGEST = 1_000_000  # characters
_PATIENCE = 400  # milliseconds for which the last rows stay, so that typing does not flicker
_MOST_TYPED = 8  # characters by which typing changes the text between two alignments
_MODES = {
    "chips": Segment("Chips", "Each token in a box of its own, under its text"),
    "flowing": Segment("Flowing", "The text as it is normally set, with the colours behind it"),
}
_ALONE = (
    "Open a second tokenizer, and the text appears here under each, with the differences marked."
)


class CompareView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.alignment: Alignment | None = None
        self.text = TextBox(workspace)
        self.lanes = Canvas(self.theme, "The text under each tokenizer")
        self.lanes.setMinimumHeight(100)
        self.ticks, self.modes = Ticks(workspace), Segments(_MODES)
        self.counts = label(wraps=True)  # in place of the ticks, while presenting
        self.cause = label(wraps=True)
        self.cause.hide()
        self.previous = button("Previous", lambda: self.go_to_difference(backwards=True), hint="P")
        self.next = button("Next difference", self.go_to_difference, hint="N")
        bind(workspace.options.compare, "mode", self.modes)
        self._card = Card(
            "The same text",
            self.text,
            self.ticks,
            self.counts,
            self.cause,
            self.lanes,
            controls=[self.modes, self.previous, self.next],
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
        hide_while_presenting(self.theme, self.ticks, self.modes, self.previous, self.next)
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

    def typing_field(self) -> QWidget:
        return self.text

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
        self.counts.setVisible(self.theme.presenting)

    def _refresh(self) -> None:
        workspace = self.workspace
        if len(workspace.opened) < 2:
            self._slot.forget()
            self._cause_slot.forget()
            self._clear(_ALONE)
            self.cause.hide()
            self.ticks.set_widgets([])
            return
        text, options, pair = workspace.text[:_LONGEST], workspace.encoder.options, self.pair.chosen
        shown = self.ticks.show_choices(pair)
        tokenizers = [each.tokenizer for each in shown]
        show = partial(self._show, tokenizers, [each.colour for each in shown])
        job = Job(aligned_and_counted, (tokenizers, text, options.specials), show, self._fail)
        if self._slot.run_if_new(job, text):
            cells = self.lanes.cells
            if isinstance(cells, SegmentCells) and cells.tokenizers == tokenizers:
                self._say_encoding.start()
            else:
                self._clear("Encoding…")
        elif isinstance(self.lanes.cells, SegmentCells):
            self._arrange(self.lanes.cells)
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
        self.ticks.show_counts({})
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
        before = self.alignment.text if self.alignment else ""
        is_typed = abs(len(alignment.text) - len(before)) <= _MOST_TYPED
        self.alignment, self.lanes.hint = alignment, "The text appears here under each tokenizer."
        self.lanes.set_selection(range(0), reveal=False)
        self._arrange(SegmentCells(alignment, tokenizers, numbers))
        self.ticks.show_counts(dict(zip(tokenizers, counts, strict=True)))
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
        # After a paste the caret selects the last token, and a text is read from its start.
        is_at_end = self.workspace.selection.stop >= len(self.workspace.document) - 1
        if is_at_end and not is_typed:
            self.lanes.rewind()
        self._follow_selection(None, reveal=is_typed or not is_at_end)

    def _arrange(self, cells: SegmentCells) -> None:
        flows = self.workspace.options.compare.value.mode == "flowing"
        self.lanes.show_cells(cells, FlowingLaneRows if flows else LaneRows)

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

    def _follow_selection(self, source: object, *, reveal: bool = True) -> None:
        is_current = self.alignment and self.alignment.text == self.workspace.text[:_LONGEST]
        if (
            source is not self
            and self.alignment
            and is_current
            and (selection := self.workspace.selection)
        ):
            start, end = self.workspace.document.span(selection)
            edges = self.alignment.edges
            first, stop = int(edges.searchsorted(start, "right")) - 1, int(edges.searchsorted(end))
            self.lanes.set_selection(range(first, min(stop, len(self.alignment))), reveal=reveal)
