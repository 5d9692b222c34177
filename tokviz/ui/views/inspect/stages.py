"""The text after each stage, with what the stage did marked."""

from html import escape

from PySide6.QtGui import QAbstractTextDocumentLayout, QPainter, QPalette
from PySide6.QtWidgets import QTextBrowser

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.explain.stage_changes import ChangedText, StageChanges, stage_changes
from tokviz.engine.tokenizer.labels import label_of_text
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.export_actions import offer_picture, offer_text
from tokviz.ui.widgets.pictures import Painting

_LONGEST = 600  # characters; more than that cannot be taken in once for every stage
_LOOKS = {
    "same": "",
    "changed": "color:{caution};background:{caution_fill};text-decoration:underline",
    "added": "color:{good};font-weight:bold;text-decoration:overline",
    "dropped": "color:{error};background:{error_fill};text-decoration:line-through",
    "token": "color:{on_special};background:{special}",
}


class Stages(QTextBrowser):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setAccessibleName("Stages")
        self._workspace = workspace
        self._shown: object = None
        signals = (workspace.document_changed, workspace.selection_changed, workspace.theme.changed)
        WhenVisible(self, self._refresh, *signals)
        offer_picture(self, self._painting)
        offer_text(self)

    def step(self, by: int) -> bool:
        """Scrolls by most of a page. False at the end."""
        bar = self.verticalScrollBar()
        before = bar.value()
        bar.setValue(before + by * bar.pageStep() * 3 // 4)
        return bar.value() != before

    def _painting(self) -> Painting:
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(QPalette.ColorRole.Text, self._workspace.theme.look.colour("text"))

        def paint(painter: QPainter) -> None:
            self.document().documentLayout().draw(painter, context)

        return Painting(self.document().size(), paint)

    def _excerpt(self) -> tuple[int, int]:
        """Returns the span to show: all of a short text, or from the selected token's line on."""
        document, selection = self._workspace.document, self._workspace.selection
        if len(document.text) <= _LONGEST or not selection:
            return 0, min(len(document.text), _LONGEST)
        position = document[selection[0]].start
        earliest = max(position - _LONGEST // 2, 0)
        start = document.text.rfind("\n", earliest, position) + 1 or earliest
        return start, min(start + _LONGEST, len(document.text))

    def _refresh(self) -> None:
        document, look = self._workspace.document, self._workspace.theme.look
        start, end = self._excerpt()
        if self._shown == (wanted := (document, start, look)):
            return
        self._shown = wanted
        try:
            stages = stage_changes(document.encoder, document.text[start:end])
        except TokvizError:  # the card says why
            stages = []
        key = " &nbsp; ".join(self._run((kind, kind)) for kind in ("changed", "added", "dropped"))
        if end - start < len(document.text):
            key += f" &nbsp; Characters {start:,}–{end:,}, as if they stood alone."
            key += " Select a token to see its part of the text."
        place = self.verticalScrollBar().value()
        self.setFont(look.prose())
        self.setHtml(
            f'<p style="color:{look.names["muted"]}">{key}</p>' + "".join(map(self._stage, stages))
        )
        self.verticalScrollBar().setValue(place)

    def _run(self, run: ChangedText) -> str:
        shown = "".join(
            str(label_of_text(run[0][at : at + 100])) for at in range(0, len(run[0]), 100)
        )
        style = _LOOKS[run[1]].format(**self._workspace.theme.look.names)
        return f'<span style="{style}">{escape(shown).replace("↵", "↵&#x200b;")}</span>'

    def _stage(self, stage: StageChanges) -> str:
        look = self._workspace.theme.look
        title = f"<b>{stage.stage.capitalize()}</b> {escape(stage.name)}"
        summary = f'<span style="color:{look.names["muted"]}">· {stage.summary}</span>'
        head = f'<p style="margin:12px 0 3px 0">{title} {summary}</p>'
        if stage.summary in ("no change", "none found"):
            return head
        fill, font = look.names["neutral"], look.mono(13)
        pieces = (
            f'<span style="background:{fill}">{"".join(map(self._run, runs))}</span>'
            for runs in stage.pieces
        )
        style = f"margin:0;font-family:'{font.families()[0]}';font-size:{font.pixelSize()}px"
        # The mark keeps pieces of right-to-left text in their logical order.
        return f'{head}<p dir="ltr" style="{style}">{"&#x200e; ".join(pieces)}</p>'
