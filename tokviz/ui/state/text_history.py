"""Every change of the text, so that each can be undone, however it was made and however large."""

from dataclasses import dataclass, replace
from os.path import commonprefix

from tokviz.workspace.contents import OpenedFile

_MOST_CHARACTERS = 400_000_000  # beyond that the oldest changes go, but never the last


@dataclass(frozen=True)
class TextChange:
    start: int
    removed: str
    inserted: str
    # For a replacement of the whole text: the files that it came from, before and after.
    files: tuple[OpenedFile | None, OpenedFile | None] | None = None

    @property
    def inverse(self) -> "TextChange":
        return TextChange(self.start, self.inserted, self.removed, self.files and self.files[::-1])

    def followed_by(self, key: "TextChange") -> "TextChange | None":
        """Joins the two changes, if the second is one more key in a run of typing or deleting."""
        if self.files or key.files or len(key.removed + key.inserted) != 1:
            return None
        if key.inserted:
            goes_on = self.inserted[-1:] not in ("", "\n") and key.start == self.start + len(
                self.inserted
            )
            return replace(self, inserted=self.inserted + key.inserted) if goes_on else None
        if self.inserted or key.start not in (self.start, self.start - 1):
            return None
        backwards = key.start < self.start
        removed = key.removed + self.removed if backwards else self.removed + key.removed
        return TextChange(key.start, removed, "")


def change_between(old: str, new: str, caret: int) -> TextChange:
    """Finds the edit that turns `old` into `new`.

    Where several are possible, as in a run of one letter, the change ends at the caret.
    """
    kept_end = len(commonprefix([old[::-1], new[caret:][::-1]]))  # noqa: RUF071 - not paths
    old, new = old[: len(old) - kept_end], new[: len(new) - kept_end]
    start = len(commonprefix([old, new]))  # noqa: RUF071 - not paths
    return TextChange(start, old[start:], new[start:])


class TextHistory:
    def __init__(self) -> None:
        self._done: list[TextChange] = []
        self._undone: list[TextChange] = []
        self._typing = False  # whether the last change was a key, which the next key may join

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def record(self, change: TextChange) -> None:
        self._undone.clear()
        if self._typing and (joined := self._done[-1].followed_by(change)):
            self._done[-1] = joined
            return
        self._done.append(change)
        self._typing = len(change.inserted) <= 1
        size = sum(len(each.removed) + len(each.inserted) for each in self._done)
        while size > _MOST_CHARACTERS and len(self._done) > 1:
            oldest = self._done.pop(0)
            size -= len(oldest.removed) + len(oldest.inserted)

    def undo(self) -> TextChange | None:
        """Takes the last change back, and returns the change that does that to the text."""
        return self._move(self._done, self._undone)

    def redo(self) -> TextChange | None:
        return self._move(self._undone, self._done)

    def _move(self, source: list[TextChange], target: list[TextChange]) -> TextChange | None:
        self._typing = False
        if not source:
            return None
        target.append(source.pop().inverse)
        return target[-1]
