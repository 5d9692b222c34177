"""Opens and exports tokenizers, in the background."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QWidget

from tokviz.engine.editing import edits as editing
from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import exporting
from tokviz.engine.pipeline import splits
from tokviz.engine.progress import Progress, Report
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.state import settings
from tokviz.ui.state.jobs import Job
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.shared import saving
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.widgets.dialogs import ask
from tokviz.ui.widgets.progress import ProgressLine

_FILTERS = "Tokenizers (*.json *.model *.tiktoken *.gguf *.txt *.bpe);;All files (*)"


class TokenizerFiles:
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        self._parent, self._workspace = parent, workspace
        self._worker = workspace.jobs.worker()
        self._queue: deque[tuple[str, Job]] = deque()
        self.progress = ProgressLine(self.cancel)
        self.progress.bar.setFixedWidth(110)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def cancel(self) -> None:
        self._queue.clear()
        self._worker.cancel()
        self.progress.hide()

    def _enqueue(self, title: str, job: Job) -> None:
        self._queue.append((title, job))
        if not self._worker.busy:
            self._workspace.notify(None)
            self._next()

    def run(
        self,
        title: str,
        function: Callable[..., object],
        arguments: tuple[object, ...],
        then: Callable[..., None],
        *,
        on_progress: Report | None = None,
        on_error: Callable[[TokvizError], None] | None = None,
    ) -> None:
        """After whatever is being opened or saved already."""
        handlers = self._then_next(then), self._then_next(on_error or self._workspace.report)
        self._enqueue(title, Job(function, arguments, *handlers, on_progress))

    def _next(self) -> None:
        if self._queue:
            title, job = self._queue.popleft()
            self.progress.show_progress(Progress(title))
            self._worker.run(job)
        else:
            self.progress.hide()

    def _then_next(self, handle: Callable[..., None]) -> Callable[[object], None]:
        def handler(result: object) -> None:
            self._next()
            handle(result)

        return handler

    # Opening

    def choose_file(self) -> None:
        for path in QFileDialog.getOpenFileNames(self._parent, "Open a tokenizer", "", _FILTERS)[0]:
            self.open(Path(path))

    def choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self._parent, "Open a model's folder"):
            self.open(Path(path))

    def choose_hub_id(self) -> None:
        question = "Hub id, such as openai-community/gpt2 or owner/name@revision:"
        name, accepted = QInputDialog.getText(self._parent, "Open from the Hub", question)
        if accepted and name.strip():
            self.open(name.strip())

    def open(self, source: str | Path) -> None:
        self.run(
            f"Opening {Path(source).name}",
            loading.load,
            (source,),
            self._opened,
            on_progress=self.progress.show_progress,
        )

    def _opened(self, tokenizer: Tokenizer) -> None:
        self._workspace.jobs.in_turns(self._add(tokenizer))

    def _add(self, tokenizer: Tokenizer) -> Iterator[object]:
        """A file that is open already is replaced, as it may have changed."""
        yield from tokenizer.warm_up()
        same = (
            each
            for each in self._workspace.tokenizers
            if each.meta.path == tokenizer.meta.path and not each.meta.edited
        )
        settings.remember_source(tokenizer.meta.source)
        self.tell_about(self._workspace.add(tokenizer, instead_of=next(same, None)))

    def tell_about(self, tokenizer: Tokenizer) -> None:
        meta = tokenizer.meta
        action = ("Choose the pattern…", partial(self.choose_pattern, tokenizer))
        if meta.warnings:
            text = f"{meta.name}: {' '.join(meta.warnings)}"
            self._workspace.notify(Notice(text, action=action if meta.guessed_split else None))

    def choose_pattern(self, tokenizer: Tokenizer) -> None:
        names = [*splits.BY_NAME, "none"]
        guess = tokenizer.meta.guessed_split
        question = "Split the text by (choose a name, or type a regular expression):"
        first = names.index(guess) if guess in names else 0
        pattern, accepted = QInputDialog.getItem(
            self._parent, "Split pattern", question, names, first
        )
        if accepted:
            try:
                self._workspace.add(loading.with_pattern(tokenizer, pattern), instead_of=tokenizer)
                self._workspace.notify(None)
            except TokvizError as error:
                again = ("Choose again…", partial(self.choose_pattern, tokenizer))
                self._workspace.notify(Notice(str(error), "error", again))

    # Exporting

    def list_exports(self, menu: QMenu) -> None:

        if menu.isEmpty():
            for name, target in exporting.FORMATS.items():
                add_action(menu, f"{target.label}…", partial(self.choose_export, name))

    def choose_save(self, tokenizer: Tokenizer) -> None:
        """An edited copy goes to a folder, as its changes may lie in the configs."""

        if not tokenizer.meta.edited:
            self.choose_export("tokenizer.json", tokenizer)
        elif chosen := QFileDialog.getSaveFileName(
            self._parent, "Name a new folder for the copy", tokenizer.meta.name
        )[0]:
            saved = partial(self._saved, tokenizer, Path(chosen))
            self.run("Saving the copy", editing.save_folder, (tokenizer, Path(chosen)), saved)

    def _saved(self, tokenizer: Tokenizer | None, path: Path, notes: list[str]) -> None:
        if tokenizer:
            self._workspace.mark_saved(tokenizer)
        self._workspace.notify_all(notes, f"Saved {path}.")

    def choose_export(self, format_name: str, tokenizer: Tokenizer | None = None) -> None:

        tokenizer = tokenizer or self._workspace.tokenizer
        names = exporting.FORMATS[format_name].writers
        title = f"Save {tokenizer.meta.name} as {format_name}"
        if len(names) == 1:
            suggested = tokenizer.meta.name + Path(next(iter(names))).suffix
            chosen = QFileDialog.getSaveFileName(self._parent, title, suggested)[0]
            if chosen and not Path(chosen).suffix:
                chosen = str(
                    saving.with_suffix(self._parent, Path(chosen), Path(suggested).suffix[1:]) or ""
                )
        else:
            chosen = QFileDialog.getExistingDirectory(self._parent, title)
            taken = [name for name in names if Path(chosen, name).exists()]
            if (
                chosen
                and taken
                and not ask(self._parent, f"Replace {' and '.join(taken)} there?", "Replace")
            ):
                return
        if chosen:
            self.export(tokenizer, Path(chosen), format_name)

    def export(
        self, tokenizer: Tokenizer, path: Path, format_name: str, *, force: bool = False
    ) -> None:

        workspace = self._workspace
        done = partial(self._saved, None if force else tokenizer, path)

        def failed(error: TokvizError) -> None:
            if isinstance(error, exporting.ChangedIds):
                anyway = partial(self.export, tokenizer, path, format_name, force=True)
                workspace.notify(Notice(str(error), "error", ("Export anyway", anyway)))
            else:
                workspace.report(error)

        save, arguments = partial(exporting.save, force=force), (tokenizer, path, format_name)
        self.run(f"Saving and checking {path.name}", save, arguments, done, on_error=failed)
