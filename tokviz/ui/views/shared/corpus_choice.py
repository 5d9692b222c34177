"""Chooses the text to train on or to measure."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog

from tokviz.engine.text.corpus import CorpusSource
from tokviz.engine.wording import counted
from tokviz.ui.widgets.controls import Choice
from tokviz.ui.widgets.plain import tip

_FILES, _FOLDER, _CHOSEN = "files", "folder", "chosen"


class ReadyCorpus(NamedTuple):
    title: str
    sources: Callable[[], list[CorpusSource]]


class CorpusChoice(Choice[str]):
    """Offers some ready-made corpora, and then files and folders.

    Its value is always a ready one. Paths are no option, so a workspace never starts reading them.
    """

    changed = Signal()

    def __init__(self, title: str, ready: Mapping[str, ReadyCorpus]) -> None:
        super().__init__(title, {})
        self._ready, self._name = ready, next(iter(ready))
        self.paths: list[Path] = []
        self.activated.disconnect()
        self.activated.connect(self._follow_entry)
        self._list_entries()

    @property
    def value(self) -> str:
        return self._name

    def sources(self) -> list[CorpusSource]:
        return list(self.paths) or self._ready[self._name].sources()

    def show_value(self, value: str) -> None:
        self._name, self.paths = value, []
        self._list_entries()
        self.changed.emit()

    def choose_paths(self, paths: list[Path]) -> None:
        self.paths = paths or self.paths
        self._list_entries()
        if paths:
            self.changed.emit()

    def _list_entries(self) -> None:
        entries = {each.title: name for name, each in self._ready.items()}
        if paths := self.paths:
            entries[paths[0].name if len(paths) == 1 else counted(len(paths), "file")] = _CHOSEN
        self.set_options(entries | {"Files…": _FILES, "Folder…": _FOLDER})
        super().show_value(_CHOSEN if paths else self._name)
        self.setToolTip(tip("\n".join(map(str, paths[:20]))))

    def _follow_entry(self) -> None:
        entry = super().value
        if entry == _FILES:
            names, _ = QFileDialog.getOpenFileNames(self, "Choose text files")
            self.choose_paths(list(map(Path, names)))
        elif entry == _FOLDER:
            folder = QFileDialog.getExistingDirectory(self, "Choose a folder of text files")
            self.choose_paths([Path(folder)] if folder else [])
        elif entry == _CHOSEN:
            self.changed.emit()
        else:
            self.choose(entry)
