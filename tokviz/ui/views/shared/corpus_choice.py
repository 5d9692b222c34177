"""Chooses the text to train on or to measure."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog

from tokviz.engine.errors import counted
from tokviz.engine.text.corpus import CorpusSource
from tokviz.ui.widgets.controls import MenuButton
from tokviz.ui.widgets.plain import tip

Sources = Callable[[], list["CorpusSource"]]


class CorpusChoice(MenuButton):
    """Offers some ready-made corpora, and then files and folders."""

    changed = Signal()

    def __init__(self, title: str, ready: Mapping[str, Sources]) -> None:
        entries = {name: partial(self.choose, name) for name in ready}
        super().__init__(
            "", {**entries, "Files…": self._ask_for_files, "Folder…": self._ask_for_folder}
        )
        self._title, self.ready = title, ready
        self.paths: list[Path] = []
        self.name = ""
        self.choose(next(iter(ready)))

    def sources(self) -> list["CorpusSource"]:
        return list(self.paths) or self.ready[self.name]()

    def choose(self, name: str) -> None:
        self._set(name, [])

    def choose_paths(self, paths: list[Path]) -> None:
        if paths:
            self._set(paths[0].name if len(paths) == 1 else counted(len(paths), "file"), paths)

    def _set(self, name: str, paths: list[Path]) -> None:
        self.name, self.paths = name, paths
        self.set_title(self._title + name)
        self.setToolTip(tip("\n".join(map(str, paths[:20]))))
        self.changed.emit()

    def _ask_for_files(self) -> None:
        self.choose_paths(
            list(map(Path, QFileDialog.getOpenFileNames(self, "Choose text files")[0]))
        )

    def _ask_for_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder of text files"):
            self.choose_paths([Path(folder)])
