"""Reads ids from a log, and shows what they say."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from tokviz.engine.compare.id_review import IdReport, review_ids
from tokviz.engine.errors import TokvizError
from tokviz.engine.labels import Label, labels_of
from tokviz.engine.text.id_lists import parse_ids
from tokviz.engine.wording import counted, first_few
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.tokens.rows import ChipRows
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, restyle


class PasteIds(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle("Paste ids")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._decoded = workspace, ""
        self.field = QPlainTextEdit(tabChangesFocus=True)
        self.field.setPlaceholderText("[1, 2]   tensor([[1, 2]])   1 2   or one id on each line")
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        for editor, name in ((self.field, "Ids"), (self.text, "Their text")):
            editor.setAccessibleName(name)
            editor.setFont(workspace.theme.look.mono(13))
        self.tokens, self.again = (
            Canvas(workspace.theme, name, lambda *given: ChipRows(*given, with_ids=True))
            for name in ("Tokens", "Tokens when encoded again")
        )
        for canvas in (self.tokens, self.again):
            canvas.setMinimumHeight(90)
        self.verdict = label(wraps=True)
        self._again_card = Card("That text, encoded again", self.again)
        self.use = button("Use this text", self._use, "primary")
        cards = (
            Card(f"Ids for {workspace.tokenizer.meta.name}", self.field),
            Card("Tokens", self.tokens),
        )
        cards_below = (Card("Text", self.text), self._again_card)
        buttons = row(None, button("Close", self.reject), self.use)
        self.setLayout(column(*cards, *cards_below, self.verdict, buttons, spacing=10, margin=10))
        self.resize(760, 620)
        self.field.textChanged.connect(self._read)
        self.field.setFocus()
        self._read()

    def _read(self) -> None:
        tokenizer = self._workspace.tokenizer
        try:
            ids = parse_ids(self.field.toPlainText())
            report = review_ids(tokenizer, ids)
            verdict, tone = _verdict(ids, report)
        except TokvizError as error:
            ids, report, verdict, tone = [], review_ids(tokenizer, []), str(error), "error"
        labels = labels_of(tokenizer)
        shown = [labels[token_id] for token_id in ids]
        for at in report.ignored:
            shown[at] = Label((("ignored", "faint"),), b"", "normal", ids[at])
        self.tokens.show_cells(ListedCells(shown, report.differing))
        self.again.show_cells(
            ListedCells([labels[i] for i in report.again], report.differing_again)
        )
        self._again_card.setVisible(bool(report.differing or report.differing_again))
        self._decoded = report.text
        self.text.setPlainText(report.text[:20_000])
        self.use.setEnabled(bool(report.text))
        self.verdict.setText(verdict)
        restyle(self.verdict, "tone", tone)

    def _use(self) -> None:
        self._workspace.set_text(self._decoded)
        self.accept()


def _verdict(ids: list[int], report: IdReport) -> tuple[str, str]:
    if not ids:
        return "", ""
    parts, tone = [f"{counted(len(ids), 'id')}."], "good"
    if report.ignored:
        parts.append(f"{len(report.ignored):,} of them are -100, which training leaves out.")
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
