"""Opens tokenizers."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.patterns import splits
from tokviz.engine.sources import catalogue, hub, interpreters, loading
from tokviz.engine.tokenizer.metadata import Loader, Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.lessons.reading import is_lesson
from tokviz.ui.state import settings
from tokviz.ui.state.open_tokenizers import OpenTokenizer, OpenTokenizers
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.window.files.file_jobs import FileJobs
from tokviz.workspace.file import SUFFIX

_FILTERS = "Tokenizers (*.json *.model *.tiktoken *.gguf *.txt *.bpe);;All files (*)"


def opened_before(opened: OpenTokenizers, tokenizer: Tokenizer) -> OpenTokenizer | None:
    """Finds the open tokenizer from the same file and loader, if it is not an edited copy."""

    def origin(meta: Metadata) -> tuple[object, ...]:
        return meta.path or meta.source, meta.built_by, meta.edited

    return next((e for e in opened if origin(e.tokenizer.meta) == origin(tokenizer.meta)), None)


class TokenizerOpening(QObject):
    python_chosen = Signal()

    def __init__(self, parent: QWidget, workspace: Workspace, jobs: FileJobs) -> None:
        super().__init__(parent)
        self._parent, self._workspace, self._jobs = parent, workspace, jobs

    def choose_file(self) -> None:
        for path in QFileDialog.getOpenFileNames(self._parent, "Open a tokenizer", "", _FILTERS)[0]:
            if is_lesson(Path(path)) or path.endswith(SUFFIX):
                self._workspace.open_wanted.emit(path)
            else:
                self.open(Path(path))

    def choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self._parent, "Open a model's folder"):
            self.open(Path(path))

    def open(self, source: str | Path, loader: Loader = "file", python: str | None = None) -> None:
        self._jobs.run(
            f"Opening {Path(source).name}",
            partial(loading.load, loader=loader, python=python),
            (source,),
            self._opened,
            on_progress=self._jobs.progress.show_progress,
            on_error=partial(self._fail, str(source)),
        )

    def _fail(self, source: str, error: TokvizError) -> None:
        """Reports the error, and for a gated model offers its public copy."""
        preset = catalogue.preset_of(source)
        if preset and preset.public_copy and isinstance(error, hub.Refused):
            offer = ("Open the public copy", partial(self.open, preset.public_copy))
            self._workspace.notify(Notice(str(error), "error", offer))
        else:
            self._workspace.report(error)

    def reopen_with(self, loader: Loader) -> None:
        """Opens the current source with this loader, beside the present one, to be compared."""
        meta = self._workspace.tokenizer.meta
        given = meta.python if meta.loader == "file" else None  # on the command line
        python = (given or settings.python()) if loader == "transformers" else None
        self.open(meta.source, loader, python)

    def choose_python(self) -> None:
        question = (
            "The Python whose transformers is asked, or its environment's folder.\n"
            "Leave it empty for the one that runs tokviz:"
        )
        path, accepted = QInputDialog.getText(
            self._parent, "Python for transformers", question, text=settings.python() or ""
        )
        if not accepted:
            return
        try:
            settings.set_python(interpreters.find(path.strip()) if path.strip() else None)
        except TokvizError as error:
            again = ("Choose again…", self.choose_python)
            self._workspace.notify(Notice(str(error), "error", again))
            return
        self._workspace.notify(None)
        self.python_chosen.emit()

    def _opened(self, tokenizer: Tokenizer) -> None:
        self._workspace.jobs.in_turns(self._add(tokenizer))

    def _add(self, tokenizer: Tokenizer) -> Iterator[object]:
        """Adds the tokenizer, in place of any from the same file, which may have changed."""
        yield from tokenizer.warm_up()
        opened = self._workspace.opened
        settings.remember_source(tokenizer.meta.source)
        self.tell_about(opened.add(tokenizer, instead_of=opened_before(opened, tokenizer)))

    def tell_about(self, entry: OpenTokenizer) -> None:
        meta = entry.tokenizer.meta
        action = ("Choose the pattern…", partial(self.choose_pattern, entry))
        if meta.warnings:
            text = f"{meta.name}: {' '.join(meta.warnings)}"
            self._workspace.notify(Notice(text, action=action if meta.guessed_split else None))

    def choose_pattern(self, entry: OpenTokenizer) -> None:
        names = [*splits.BY_NAME, "none"]
        guess = entry.tokenizer.meta.guessed_split
        question = "Split the text by (choose a name, or type a regular expression):"
        first = names.index(guess) if guess in names else 0
        pattern, accepted = QInputDialog.getItem(
            self._parent, "Split pattern", question, names, first
        )
        if accepted:
            try:
                self._workspace.opened.add(
                    loading.with_pattern(entry.tokenizer, pattern), instead_of=entry
                )
                self._workspace.notify(None)
            except TokvizError as error:
                again = ("Choose again…", partial(self.choose_pattern, entry))
                self._workspace.notify(Notice(str(error), "error", again))
