"""One row, read again from its file. Beside it is the other side of a pair, or its packed row."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from tokviz.engine.audit.rows import CheckedRow
from tokviz.engine.audit.sequences import CheckedSequence
from tokviz.engine.audit.trained_rows import AuditedRows, packed_tokens
from tokviz.engine.audit.trl.packing import Pack
from tokviz.engine.common.arrays import shared_length
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.model_input.batch import IGNORED
from tokviz.engine.tokenizer.labels import Labels, labels_of, printable
from tokviz.report.pages.trained_html import LEGEND
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.theme import Theme
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.views.data.live_audit import LiveAudit
from tokviz.ui.views.data.row_tokens import RowCanvas, RowCells, ShownTokens
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import ShortLabel, label


class Pane(QWidget):
    """Tokens under a caption."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.caption, self.canvas = ShortLabel("strong"), RowCanvas(theme, name)
        self.setLayout(column(self.caption, self.canvas, spacing=2))

    def show_tokens(self, caption: str, labels: Labels, shown: ShownTokens, focus: int) -> None:
        cells = RowCells(labels, shown)
        self._caption_with(caption, "No tokens.")
        self.canvas.show_around(cells, cells.cell_of(focus))

    def show_hint(self, hint: str, caption: str = "") -> None:
        self._caption_with(caption, hint)
        self.canvas.show_cells(ListedCells([]))

    def _caption_with(self, caption: str, hint: str) -> None:
        self.canvas.hint = hint
        self.caption.setText(caption)
        self.caption.setVisible(bool(caption))


class RowCard(Card):
    def __init__(self, workspace: Workspace, live: LiveAudit) -> None:
        self._workspace, self._live = workspace, live
        self._slot = workspace.jobs.slot_for_short_jobs()
        self._number: int | None = None
        self._rule: str | None = None
        self._limit: int | None = None
        self._pack: Pack = []
        self._read: dict[int, CheckedRow] = {}  # the row, and those that it is packed with
        self.pane = Pane(workspace.theme, "Tokens of the row")
        self.beside = Pane(workspace.theme, "Tokens of the rejected answer or the packed row")
        self.canvas, self.remark, self.legend = self.pane.canvas, label(wraps=True), ShortLabel()
        self.specials = button("Open in Specials", self._open_in_specials, hint="To try fixes.")
        panes, controls = row(spacing=12), [form(workspace.theme, row(self.specials))]
        for side, each in enumerate((self.pane, self.beside)):
            panes.addWidget(each, 1)
            each.canvas.activated.connect(lambda *_, side=side: self._open_in_specials(side))
        super().__init__("Row", self.remark, panes, self.legend, controls=controls)
        self.body.setStretchFactor(panes, 1)
        self._show_nothing("")

    @property
    def row(self) -> CheckedRow | None:
        return None if self._number is None else self._read.get(self._number)

    def show_row(self, number: int | None, rule: str | None) -> None:
        live, before = self._live, (self._number, self._pack, self._rule, self._limit)
        pack = live.verdict.pack_holding(number) if number is not None and live.is_whole else []
        self._number, self._pack, self._rule = number, pack, rule
        self._limit = live.verdict.cut.cuts_at
        self.title.setText("Row" if number is None else f"Row {live.verdict.row_name(number)}")
        if (number, pack) != before[:2]:
            self._slot.forget()
            self._show_nothing("" if number is None else "Reading the row…")
            if number is not None:
                numbers = [number, *(stretch.row for stretch in pack)]
                self._slot.run(
                    Job(AuditedRows.checked, (live.rows, numbers), self._take, self._fail)
                )
        elif (rule, self._limit) != before[2:]:
            self._show()

    def _take(self, read: dict[int, CheckedRow]) -> None:
        self._read = read
        self._show()

    def _fail(self, error: TokvizError) -> None:
        self._show_nothing(str(error))

    def _show_nothing(self, hint: str) -> None:
        self._read = {}
        self.pane.show_hint(hint)
        self.specials.setEnabled(False)
        self.beside.hide()
        self.remark.hide()
        for each in (self.note, self.legend):
            each.clear()

    def _show(self) -> None:
        if not (checked := self.row):
            return
        sequences, measured = checked.sequences, checked.measured
        about = [f for f in checked.all_findings if f.rule == self._rule or measured.ids is None]
        self.remark.setText(printable(about[0].message.replace("`", ""))[:400] if about else "")
        self.remark.setVisible(bool(about))
        self.specials.setEnabled(sequences[0].prompt is not None)
        self.note.setText(checked.record.place)
        self.legend.setText("" if measured.ids is None else LEGEND)
        self.beside.setVisible(len(sequences) > 1 or bool(self._pack))
        if len(sequences) > 1:
            encoded = [each.ids for each in sequences if each.ids is not None]
            parting = shared_length(encoded[0], encoded[-1]) if encoded else 0
            self._show_sequence(self.pane, "Chosen", sequences[0], parting)
            self._show_sequence(self.beside, "Rejected", sequences[1], parting)
        elif self._pack:
            self._show_sequence(self.pane, "By itself", measured)
            self._show_pack()
        else:
            self._show_sequence(self.pane, "", measured)
            if measured.ids is not None:
                self.note.setText(f"{counted(measured.length, 'token')} · {checked.record.place}")

    @property
    def _labels(self) -> Labels:
        return labels_of(self._live.rows.given.tokenizer)

    def _show_sequence(
        self, pane: Pane, name: str, sequence: CheckedSequence, usual: int = 0
    ) -> None:
        """Shows it at the chosen finding or the cut, and otherwise at the `usual` position."""
        assert self.row
        if sequence.ids is None:
            pane.show_hint(printable(self.row.excerpt(600)), name)
            return
        rule, limit, caption = self._rule, self._limit, counted(sequence.length, "token")
        lines, cut = sequence.lines(limit), sequence.cut_at(limit).lost
        shown = ShownTokens(sequence.ids, sequence.trained, lines, cut, set(sequence.flagged(rule)))
        focus = sequence.focus(rule, limit) or usual
        pane.show_tokens(name and f"{name}: {caption}", self._labels, shown, focus)

    def _show_pack(self) -> None:
        verdict, pack = self._live.verdict, self._pack
        assert verdict.trl
        assert verdict.max_length
        names = {stretch.row: verdict.row_name(stretch.row) for stretch in pack}
        ids, labels, documents = packed_tokens(pack, self._read, names, verdict.trl)
        starts = dict(zip(names, documents, strict=False))
        padding = verdict.max_length - len(ids)
        caption = f"Packed: {counted(len(pack), 'document')}, padding {padding:,}"
        shown = ShownTokens(ids, labels != IGNORED, documents)
        self.beside.show_tokens(caption, self._labels, shown, starts.get(self._number or 0, 0))

    def _open_in_specials(self, side: int | None = None) -> None:
        """Opens this side of a pair, or by default the one that shows the chosen finding."""
        if not (checked := self.row):
            return
        sides = checked.sequences
        sequence = checked.showing(self._rule) if side is None else sides[min(side, len(sides) - 1)]
        if not (prompt := sequence.prompt):
            return
        workspace = self._workspace
        options = workspace.options.specials
        chosen = replace(options.value, max_length=self._limit, train_on=prompt.train_on)
        if prompt.chat:
            chosen = replace(
                chosen, kind="chat", chat=prompt.chat, body="", add_special_tokens_to_chat=False
            )
        else:
            chosen = replace(chosen, kind="text", pair="", prompt_template="")
            if prompt.completion is not None:
                chosen = replace(chosen, kind="completion", completion=prompt.completion)
        workspace.before_replacing(options.value.typed, chosen.typed)
        if not prompt.chat:
            workspace.set_text(prompt.text)
            workspace.set_add_special_tokens(True)
        options.set(chosen)
        workspace.set_specials("parse")
        workspace.show_view("specials")
