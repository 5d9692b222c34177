"""The curves, and the user's own text at the size under the marker."""

from PySide6.QtGui import QResizeEvent

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.views.compression.chart_card import ChartCard
from tokviz.ui.views.shared.corpus_choice import CorpusChoice
from tokviz.ui.views.shared.view import WhenVisible, hide_while_presenting
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import label

_PREVIEW_LENGTH = 1000


class SizeCard(ChartCard):
    def __init__(self, workspace: Workspace, corpus: CorpusChoice) -> None:
        super().__init__(
            workspace, "By vocabulary size", "Bytes per token by vocabulary size", corpus
        )
        self.caption = label(role="muted", wraps=True)
        self.preview = Canvas(workspace.theme, "The text at that size")
        self.preview.hint = "Your text appears here, as the vocabulary of that size cuts it."
        self.keep = button(
            "Keep this size", self._keep, hint="Open the tokenizer as cut to this size."
        )
        caption = row(self.caption, self.keep)
        caption.setStretchFactor(self.caption, 1)
        self.body.addLayout(caption)
        self.body.addWidget(self.preview)
        hide_while_presenting(workspace.theme, self.keep)
        workspace.theme.changed.connect(self._fit_preview)
        self._fit_preview()
        self._slot = workspace.jobs.slot_for_long_jobs()
        self._truncation: Truncation | None = None
        self.size_chosen: int | None = None
        self._size = 0
        self.chart.pointed.connect(self._move_marker)
        WhenVisible(self, self._refresh, workspace.document_changed)

    def _fit_preview(self) -> None:
        """Gives the preview two rows of tokens, or one where the chart has too little room."""
        zoom = self._workspace.theme.look.zoom
        self.preview.setFixedHeight(round(zoom * (61 if self.height() > 380 * zoom else 30)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_preview()

    def _move_marker(self, size: float) -> None:
        self.size_chosen = round(size)
        self._refresh()

    def _refresh(self) -> None:
        tokenizer, text = self._workspace.tokenizer, self._workspace.text[:_PREVIEW_LENGTH]
        size, cuts = tokenizer.vocab_size, bool(tokenizer.bpe)
        try:
            if cuts and self.size_chosen is not None:
                if self._truncation is None or self._truncation.tokenizer is not tokenizer:
                    self._truncation = Truncation(tokenizer)
                size = min(max(self.size_chosen, self._truncation.smallest), size)
                ids = self._truncation.preview(text, size)
            else:
                ids = tokenizer.plain_ids(text, NOTHING_ADDED)
        except TokvizError:  # Inspect says why
            ids = []
        self._size = size
        self.chart.set_marker(size if cuts else None)
        self.preview.show_cells(ListedCells([labels_of(tokenizer)[token_id] for token_id in ids]))
        self.keep.setEnabled(size < tokenizer.vocab_size)
        whose = "Your text" if len(text) == len(self._workspace.text) else "The start of your text"
        advice = " Drag the dashed line." if cuts and ids and self.size_chosen is None else ""
        cut = f", if its vocabulary is cut to {size:,}" if size < tokenizer.vocab_size else ""
        count = f"{counted(len(ids), 'token')} with “{tokenizer.meta.name}”"
        around = tokenizer.surroundings(self._workspace.encoder.options.add_special_tokens)
        if added := sum(map(len, around or ())):
            count += f", not counting the {counted(added, 'special token')} put around it"
        self.caption.setText(f"{whose} takes {count}{cut}.{advice}")

    def _keep(self) -> None:
        workspace, base = self._workspace, self._workspace.tokenizer
        job = Job(
            Truncation.truncated,
            (self._truncation, self._size),
            lambda cut: workspace.opened.add(cut, unsaved=True, base=base),
            workspace.report,
        )
        self._slot.run(job)
