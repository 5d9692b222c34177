"""Prunes the current tokenizer to a corpus."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.corpus.examples import examples
from tokviz.engine.editing.pruning import Pruned, prune
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.corpus_choice import CorpusChoice, ReadyCorpus
from tokviz.ui.widgets.controls import button, number_field
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, restyle
from tokviz.ui.widgets.progress import ProgressLine


class PruneDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace, self._tokenizer = workspace, workspace.tokenizer
        name, size = self._tokenizer.meta.name, self._tokenizer.vocab_size
        self.setWindowTitle(f"Prune {name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        ready = {
            "text": ReadyCorpus("The current text", lambda: [workspace.text]),
            "samples": ReadyCorpus("The bundled samples", lambda: list(examples().values())),
        }
        self.corpus = CorpusChoice("", ready)
        self.corpus.setAccessibleName("Corpus")
        self.vocab_size = number_field("Tokens to keep", 1, size)
        self.vocab_size.setValue(size // 2)
        self.problem = label(wraps=True)
        restyle(self.problem, "tone", "error")
        self._slot, self.progress = (
            workspace.jobs.slot_for_long_jobs(),
            ProgressLine(self._stop, "Stop"),
        )
        self.start = button("Prune", self._start, "primary")
        self.start.setDefault(True)
        self._place_parts(size)
        self.finished.connect(self._slot.forget)

    def _place_parts(self, size: int) -> None:
        form = QFormLayout()
        form.addRow(label("Corpus", "muted"), self.corpus)
        sizes = row(self.vocab_size, label(f"of {size:,}", "muted"), None)
        form.addRow(label("Tokens to keep", "muted"), sizes)
        meaning = (
            "The tokens that the corpus uses least are removed, and the rest are numbered anew. "
            "Added tokens and the characters that the corpus needs always stay. Saving the result "
            "also writes each token's old id, by which to pick a model's embedding rows."
        )
        card = Card("Prune to a corpus", label(meaning, wraps=True), form, self.problem, None)
        buttons = row(None, button("Cancel", self.reject), self.start)
        self.setLayout(column(card, self.progress, buttons, spacing=10, margin=10))
        self.resize(500, 290)

    def _start(self) -> None:
        self.problem.clear()
        self.start.setEnabled(False)
        self.progress.show_progress(Progress("Reading the corpus"))
        arguments = (self._tokenizer, self.corpus.corpus(), self.vocab_size.value())
        self._slot.run(Job(prune, arguments, self._keep, self._refuse, self.progress.show_progress))

    def _stop(self) -> None:
        self._slot.cancel()
        self.progress.hide()
        self.start.setEnabled(True)

    def _refuse(self, error: TokvizError) -> None:
        self._stop()
        self.problem.setText(str(error))

    def _keep(self, result: Pruned) -> None:
        step = f"Prune to {result.tokenizer.vocab_size:,} tokens"
        self._workspace.opened.edit(result.tokenizer, step, self._tokenizer)
        self._workspace.notify_all(result.notes + result.cautions, result.summary)
        self.accept()
