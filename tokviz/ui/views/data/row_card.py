"""One row, read again from its file."""

from dataclasses import replace

from tokviz.engine.audit.rows import CheckedRow, CheckedSequence
from tokviz.engine.audit.run import row_again
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import labels_of, printable
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.views.data.live_audit import LiveAudit
from tokviz.ui.views.data.row_tokens import RowCanvas, RowCells
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets.controls import Segment, Segments, button
from tokviz.ui.widgets.layout import Card, row
from tokviz.ui.widgets.plain import ShortLabel, label

_LEGEND = "Coloured and underlined: trained on. Grey: not trained on."
_ANSWERS = {
    0: Segment("Chosen", "The prompt with the chosen answer"),
    1: Segment("Rejected", "The prompt with the rejected answer"),
}


class RowCard(Card):
    def __init__(self, workspace: Workspace, live: LiveAudit) -> None:
        self._workspace, self._live = workspace, live
        self._slot = workspace.jobs.slot_for_short_jobs()
        self._number: int | None = None
        self._rule: str | None = None
        self._limit: int | None = None
        self.row: CheckedRow | None = None
        self.canvas, self.answers = RowCanvas(workspace.theme), Segments(_ANSWERS)
        self.remark, self.legend = label(wraps=True), ShortLabel()
        self.specials = button("Open in Specials", self._open_in_specials, hint="To try fixes.")
        controls = (self.answers, form(workspace.theme, row(self.specials)))
        super().__init__("Row", self.remark, self.canvas, self.legend, controls=controls)
        self.body.setStretchFactor(self.canvas, 1)
        self.answers.chosen.connect(self._show)
        self.canvas.activated.connect(self.specials.click)
        self._show_nothing("")

    @property
    def sequence(self) -> CheckedSequence:
        assert self.row
        return self.row.sequences[min(self.answers.value, len(self.row.sequences) - 1)]

    def show_row(self, number: int | None, rule: str | None) -> None:
        live, shown = self._live, (self._rule, self._limit)
        self._rule, self._limit = rule, live.verdict.max_length
        if number != self._number:
            self._number = number
            self._slot.forget()
            self._show_nothing("" if number is None else "Reading the row…")
            if number is not None:
                arguments = (live.input, live.audit.files, number)
                self._slot.run(Job(row_again, arguments, self._take, self._fail))
        elif self.row and rule != shown[0]:
            self._take(self.row)
        elif self._limit != shown[1]:
            self._show()

    def _take(self, row: CheckedRow) -> None:
        self.row = row
        self.answers.choose(row.sequences.index(row.showing(self._rule)))
        self._show()

    def _fail(self, error: TokvizError) -> None:
        self._show_nothing(str(error))

    def _show_nothing(self, hint: str) -> None:
        self.row, self.canvas.hint = None, hint
        name = "" if self._number is None else self._live.verdict.row_name(self._number)
        self.title.setText(f"Row {name}".strip())
        self.canvas.show_cells(ListedCells([]))
        self.specials.setEnabled(False)
        self.answers.hide()
        self.remark.hide()
        for each in (self.note, self.legend):
            each.clear()

    def _show(self) -> None:
        if not (self.row and self._live.input):
            return
        sequence, record = self.sequence, self.row.record
        about = [f for f in sequence.findings if f.rule == self._rule or sequence.ids is None]
        self.remark.setText(printable(about[0].message.replace("`", ""))[:400] if about else "")
        self.remark.setVisible(bool(about))
        self.answers.setVisible(len(self.row.sequences) > 1)
        self.specials.setEnabled(sequence.prompt is not None)
        if sequence.ids is None:
            self.note.setText(record.place)
            self.canvas.hint = printable(self.row.excerpt(600))
            self.canvas.show_cells(ListedCells([]))
            return
        self.note.setText(f"{counted(sequence.length, 'token')} · {record.place}")
        self.legend.setText(_LEGEND)
        labels, flagged = labels_of(self._live.input.tokenizer), set(sequence.flagged(self._rule))
        self.canvas.hint = "No tokens."
        cells = RowCells(labels, sequence, self._limit, flagged)
        self.canvas.show_around(cells, sequence.focus(self._rule, self._limit))

    def _open_in_specials(self) -> None:
        workspace, prompt = self._workspace, self.sequence.prompt
        assert prompt
        options = workspace.options.specials
        chosen = replace(options.value, max_length=self._limit, train_on=prompt.train_on)
        if prompt.chat:
            chosen = replace(
                chosen, kind="chat", chat=prompt.chat, add_special_tokens_to_chat=False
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
