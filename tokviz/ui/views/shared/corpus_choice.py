"""Chooses the text to train on or to measure."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog

from tokviz.engine.common.wording import counted
from tokviz.engine.corpus.corpus import Corpus, CorpusSource
from tokviz.ui.views.shared.reading_dialog import ReadingDialog
from tokviz.ui.widgets.controls import Choice
from tokviz.ui.widgets.plain import tip

_FILES, _FOLDER, _CHOSEN, _READING = "files", "folder", "chosen", "reading"


class ReadyCorpus(NamedTuple):
    title: str
    sources: Callable[[], list[CorpusSource]]


class CorpusChoice(Choice[str]):
    """Offers some ready-made corpora, and then files and folders.

    Its value is always a ready one. Paths are no option, so a workspace never starts reading them.
    """

    changed = Signal()
    field_chosen = Signal(object)  # the name, or "" for the obvious one

    def __init__(self, title: str, ready: Mapping[str, ReadyCorpus]) -> None:
        super().__init__(title, {})
        self._ready, self._name = ready, next(iter(ready))
        self.paths: list[Path] = []
        self._reading = Corpus(())
        self.activated.disconnect()
        self.activated.connect(self._follow_entry)
        self._list_entries()

    @property
    def value(self) -> str:
        return self._name

    def sources(self) -> list[CorpusSource]:
        return list(self.paths) or self._ready[self._name].sources()

    def corpus(self) -> Corpus:
        """Returns the chosen corpus, with the reading options if it is one of files."""
        if not self.paths:
            return Corpus(self.sources())
        return replace(self._reading, sources=self.sources())

    def corpus_like(self, other: "CorpusChoice") -> Corpus:
        """Returns the corpus by source, with the other's field unless it has one of its own."""
        own = self.corpus()
        return replace(own, field=own.field or other.corpus().field, by_source=True)

    def change_paths(self, paths: list[Path]) -> None:
        """Takes more or fewer paths of the same corpus, so the reading options stay."""
        self.paths = []
        self.choose_paths(paths)

    def show_field(self, field: str) -> None:
        self._reading = replace(self._reading, field=field.strip() or None)

    def choose_reading(self) -> None:
        dialog = ReadingDialog(self, self.corpus())
        dialog.accepted.connect(lambda: self._read_as(dialog.corpus))
        dialog.open()

    def _read_as(self, corpus: Corpus) -> None:
        self._reading = corpus
        self.field_chosen.emit(corpus.field or "")
        self.changed.emit()

    def show_value(self, value: str) -> None:
        self._name, self.paths = value, []
        self._list_entries()
        self.changed.emit()

    def choose_paths(self, paths: list[Path]) -> None:
        if paths and self.paths and paths != self.paths:  # the options were for the other files
            self._reading = Corpus((), gitignore=self._reading.gitignore)
            self.field_chosen.emit("")
        self.paths = paths or self.paths
        self._list_entries()
        if paths:
            self.changed.emit()

    def _list_entries(self) -> None:
        entries = {each.title: name for name, each in self._ready.items()}
        if paths := self.paths:
            entries[paths[0].name if len(paths) == 1 else counted(len(paths), "file")] = _CHOSEN
            entries["Reading options… – field, encoding, raw, .gitignore"] = _READING
        self.set_options(entries | {"Files…": _FILES, "Folder…": _FOLDER})
        super().show_value(_CHOSEN if paths else self._name)
        self.setToolTip(tip("\n".join(map(str, paths[:20]))))

    def _follow_entry(self) -> None:
        entry = super().value
        if entry == _FILES:
            names, _ = QFileDialog.getOpenFileNames(self, "Choose text or data files")
            self.choose_paths(list(map(Path, names)))
        elif entry == _FOLDER:
            folder = QFileDialog.getExistingDirectory(self, "Choose a folder of text or data files")
            self.choose_paths([Path(folder)] if folder else [])
        elif entry == _READING:
            self._list_entries()
            self.choose_reading()
        elif entry == _CHOSEN:
            self.changed.emit()
        else:
            self.choose(entry)
