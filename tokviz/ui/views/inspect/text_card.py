"""The editor, linked to the tokens."""

from functools import partial

from PySide6.QtGui import QTextCharFormat

from tokviz.engine.corpus.examples import examples
from tokviz.engine.document import losses
from tokviz.ui.editor.text_input import TextInput
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.inspect.paste_ids import PasteIds
from tokviz.ui.views.shared import text_files
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets.controls import MenuButton, button
from tokviz.ui.widgets.layout import Card, row
from tokviz.ui.widgets.plain import tip

_MOST_MARKED = 4000  # characters


class TextCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        self.editor = TextInput(workspace)
        samples = {title: partial(workspace.set_text, text) for title, text in examples().items()}
        controls = (
            MenuButton("Examples", samples, hint="Replace the text with a sample."),
            button("Open text…", lambda: text_files.choose(self, workspace)),
            button("Paste ids…", self.paste_ids, hint="See the tokens of ids from a log."),
        )
        super().__init__("Text", self.editor, controls=[form(workspace.theme, row(*controls))])
        self._workspace = workspace
        self._marking = workspace.jobs.later(0, self._mark)
        self._following = workspace.jobs.later(0, self._select_at_caret)
        self.editor.caret_moved.connect(self._following.start)
        self.editor.hovered.connect(self._hover)
        self.editor.state_changed.connect(self._show_state)
        self.editor.verticalScrollBar().valueChanged.connect(lambda: self._marking.start())
        workspace.selection_changed.connect(self._follow_selection)
        for signal in (
            workspace.hover_changed,
            workspace.document_changed,
            workspace.theme.changed,
        ):
            signal.connect(self._marking.start)
        self._show_state()
        self._marking.start()

    def paste_ids(self) -> None:

        PasteIds(self, self._workspace).open()

    def _show_state(self) -> None:
        path = self._workspace.text_path
        self.note.setText(self.editor.state or (path.name if path else ""))
        self.note.setToolTip(tip(self.note.text()))

    def _select_at_caret(self) -> None:
        """Selects the tokens of the editor's selection, or the one that the caret has passed."""
        start, end = self.editor.caret_span()
        covering = self._workspace.document.covering
        tokens = covering(start, end) if start < end else covering(max(end - 1, 0), end or 1)[-1:]
        self._workspace.select(tokens, self.editor)

    def _hover(self, position: int | None) -> None:
        document = self._workspace.document
        tokens = range(0) if position is None else document.covering(position, position + 1)
        self._workspace.set_hover(tokens[0] if tokens else None)

    def _follow_selection(self, source: object) -> None:
        workspace = self._workspace
        if source not in (self.editor, None) and workspace.selection:
            self._following.stop()
            self.editor.reveal(workspace.document[workspace.selection[0]].start)
        self._marking.start()

    def _mark(self) -> None:
        workspace, marks = self._workspace, []
        document, look = workspace.document, workspace.theme.look
        selected, hovered, lost = QTextCharFormat(), QTextCharFormat(), QTextCharFormat()
        selected.setBackground(look.colour("accent", 55))
        hovered.setBackground(look.colour("muted", 60))
        lost.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        lost.setUnderlineColor(look.colour("error"))
        if workspace.selection:
            marks.append((*document.span(workspace.selection), selected))
        if workspace.hover is not None:
            marks.append((*document.span(range(workspace.hover, workspace.hover + 1)), hovered))
        if not losses.decodes_exactly(document):
            start, end = self.editor.visible_span()
            spans = losses.lost_spans(document, start, min(end, start + _MOST_MARKED))
            marks += [(*span, lost) for span in spans]
        self.editor.mark(marks)
