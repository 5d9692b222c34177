"""Reads ids from a log, and shows what they say."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted, first_few
from tokviz.engine.compare.id_review import IdReport, StreamStep, StreamSteps, review_ids
from tokviz.engine.corpus.id_lists import IGNORED_LABEL, IdList, id_lists
from tokviz.engine.tokenizer.labels import Label, label_of_text, labels_of
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import Cell, ListedCells
from tokviz.ui.tokens.rows import ChipRows
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.widgets.controls import Choice, button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, restyle

_NO_IDS = IdList("", [])


class _MaskedCells(ListedCells):
    def __init__(self, shown: list[Label], flagged: set[int], mask: list[int] | None) -> None:
        super().__init__(shown, flagged)
        self._mask = mask

    def make(self, start: int, stop: int) -> list[Cell]:
        cells, mask = super().make(start, stop), self._mask
        if not mask:
            return cells
        return [cell._replace(underlined=mask[cell.start] != IGNORED_LABEL) for cell in cells]


class PasteIds(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle("Paste ids")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._decoded = workspace, ""
        self._pasted, self._shown = _NO_IDS, list[Label]()
        self._steps = StreamSteps(workspace.tokenizer, [])
        self.field = QPlainTextEdit(tabChangesFocus=True)
        self.field.setPlaceholderText(
            "[1, 2]   tensor([[1, 2]])   1 2   or a log line or dict with input_ids and labels"
        )
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        for editor, name in ((self.field, "Ids"), (self.text, "Their text")):
            editor.setAccessibleName(name)
            editor.setFont(workspace.theme.look.mono(13))
        self.which = Choice("", {"": _NO_IDS})
        self.which.setAccessibleName("List that holds the ids")
        self.tokens, self.again = (
            Canvas(workspace.theme, name, lambda *given: ChipRows(*given, with_ids=True))
            for name in ("Tokens", "Tokens when encoded again")
        )
        self.stream = Table(workspace.theme, "One id at a time", [], "Each id gets a row here.")
        self.verdict = label(wraps=True)
        self.use = button("Use this text", self._use, "primary")
        self._place_parts()
        self.field.textChanged.connect(self._read)
        self.which.chosen.connect(self._show)
        self.field.setFocus()
        self._read()

    def _place_parts(self) -> None:
        for canvas in (self.tokens, self.again):
            canvas.setMinimumHeight(round(72 * self._workspace.theme.look.zoom))
        self._tokens_card = Card("Tokens", self.tokens)
        self._again_card = Card("That text, encoded again", self.again)
        title = f"Ids for {self._workspace.tokenizer.meta.name}"
        top = row(
            Card(title, self.field, controls=[self.which]), Card("Text", self.text), spacing=10
        )
        chips = row(self._tokens_card, self._again_card, spacing=10)
        stream = Card("One id at a time", self.stream)
        stream.note.setText("A server that streams should send what each id adds.")
        buttons = row(None, button("Close", self.reject), self.use)
        layout = column(top, chips, stream, self.verdict, buttons, spacing=10, margin=10)
        for place, share in enumerate((3, 3, 5)):
            layout.setStretch(place, share)
            top.setStretch(place, 1)
            chips.setStretch(place, 1)
        self.setLayout(layout)
        self.resize(900, 660)

    def _read(self) -> None:
        try:
            lists = id_lists(self.field.toPlainText())
        except TokvizError as error:
            self.which.hide()
            self._show(_NO_IDS)
            self._tell(str(error), "error")
            return
        self.which.set_options({"Choose a list": _NO_IDS} | {each.name: each for each in lists})
        self.which.setVisible(len(lists) > 1)
        self._show(self.which.value if len(lists) > 1 else lists[0])

    def _show(self, pasted: IdList) -> None:
        tokenizer, ids = self._workspace.tokenizer, pasted.ids
        report, labels = review_ids(tokenizer, ids), labels_of(tokenizer)
        self.stream.set_count(0)
        self._pasted, self._steps = pasted, StreamSteps(tokenizer, ids)
        self._shown = [labels[token_id] for token_id in ids]
        for at in report.ignored:
            self._shown[at] = Label((("ignored", "faint"),), b"", "normal", ids[at])
        self.tokens.show_cells(_MaskedCells(self._shown, report.differing, pasted.mask))
        self._tokens_card.note.setText("Underlined: trained on." if pasted.mask else "")
        self.again.show_cells(
            ListedCells([labels[i] for i in report.again], report.differing_again)
        )
        self._again_card.setVisible(bool(report.differing or report.differing_again))
        self.stream.set_columns(self._columns())
        self.stream.set_count(len(ids))
        self._decoded = report.text
        self.text.setPlainText(report.text[:20_000])
        self.use.setEnabled(bool(report.text))
        if not ids and not self.which.isHidden():
            self._tell("Several lists here could be the ids. Choose one above.", "caution")
        else:
            self._tell(*_verdict(pasted, report))

    def _columns(self) -> list[Column]:
        ids, mask = self._pasted.ids, self._pasted.mask
        labelled = [Column("Label", lambda n: str(mask[n]), 70, True)] if mask else []
        return [
            Column("Id", lambda n: str(ids[n]), 70, True),
            *labelled,
            Column("Token", lambda n: [self._shown[n]], 150),
            Column("Decodes alone to", lambda n: _visible(self._step(n).alone), 150),
            Column("Adds to the text", lambda n: _visible(self._step(n).added), 150),
            Column("Why they differ", lambda n: self._step(n).remark, 0),
        ]

    def _step(self, position: int) -> StreamStep:
        return self._steps[position] or StreamStep("", "")

    def _tell(self, verdict: str, tone: str) -> None:
        self.verdict.setText(verdict)
        restyle(self.verdict, "tone", tone)

    def _use(self) -> None:
        self._workspace.set_text(self._decoded)
        self.accept()


def _visible(text: str) -> str:
    return f"“{label_of_text(text)}”" if text else "nothing"


def _verdict(pasted: IdList, report: IdReport) -> tuple[str, str]:
    if not (ids := pasted.ids):
        return "", ""
    joined = f", from {pasted.rows:,} rows that were joined" if pasted.rows > 1 else ""
    parts, tone = [f"{counted(len(ids), 'id')}{joined}."], "good"
    if report.ignored:
        parts.append(f"{len(report.ignored):,} of them are -100, which training leaves out.")
    if pasted.labels:
        sentence, is_usual = _about_labels(ids, pasted.labels)
        parts.append(sentence)
        tone = tone if is_usual else "caution"
    if report.differing or report.differing_again:
        parts.append("Encoding their text again gives other ids where the outlines are dashed.")
        tone = "caution"
    else:
        parts.append("Encoding their text again gives the same ids.")
    if report.invalid:
        listed = first_few([str(ids[at]) for at in report.invalid], 5)
        parts.append(f"Not in this vocabulary: {listed}.")
        tone = "error"
    return " ".join(parts), tone


def _about_labels(ids: list[int], labels: list[int]) -> tuple[str, bool]:
    """Returns a sentence, and whether the labels are as a causal model expects them."""
    if len(labels) != len(ids):
        return f"There are {counted(len(labels), 'label')}, so they are no mask for them.", False
    trained = [at for at, each in enumerate(labels) if each != IGNORED_LABEL]
    if not trained:
        return "Every label is -100, so nothing is trained on.", False
    sentence = f"The labels train on {len(trained):,} of them"
    if other := sum(labels[at] != ids[at] for at in trained):
        return f"{sentence}, and are not the id itself for {other:,}.", False
    return f"{sentence}.", True
