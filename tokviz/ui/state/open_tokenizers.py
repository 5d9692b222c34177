"""The tokenizers that are open in the window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from secrets import token_hex

from PySide6.QtCore import QObject, Signal

from tokviz.engine.editing.changes import changes
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.workspace.contents import SavedTokenizer


@dataclass(eq=False)
class OpenTokenizer:
    """One open tokenizer, with its history of edits.

    It stays the same object, with the same handle, while it is edited or opened again.
    """

    history: list[Tokenizer]  # its versions, from the first to the present one
    saved: Tokenizer | None  # the version that a file holds
    colour: int  # its number among the colours of the charts
    handle: str = field(default_factory=lambda: token_hex(4))  # for options that refer to it
    base: Tokenizer | None = None  # that it was extended or cut down from
    ancestor: Tokenizer | None = None  # the first that it comes from, whose ids a model has
    origin: str = "its first version"  # what the first version is, in words
    steps: dict[Tokenizer, str] = field(default_factory=dict)  # what made each later version
    undone: list[Tokenizer] = field(default_factory=list)  # the next one to redo is the last

    @property
    def can_undo(self) -> bool:
        return len(self.history) > 1

    @property
    def tokenizer(self) -> Tokenizer:
        return self.history[-1]

    @property
    def name(self) -> str:
        return self.tokenizer.meta.name

    @property
    def unsaved(self) -> bool:
        return self.saved is not self.tokenizer


class OpenTokenizers(QObject):
    changed = Signal()  # the list, the current one, a version, or what is saved

    def __init__(self, parent: QObject, tokenizers: Sequence[Tokenizer]) -> None:
        super().__init__(parent)
        self._all: list[OpenTokenizer] = []
        for tokenizer in tokenizers:
            self._append(tokenizer, unsaved=False)
        self.current = self._all[0]

    def __iter__(self) -> Iterator[OpenTokenizer]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @property
    def unsaved(self) -> list[OpenTokenizer]:
        return [each for each in self._all if each.unsaved]

    @property
    def versions(self) -> list[Tokenizer]:
        return [version for each in self._all for version in each.history + each.undone]

    def find(self, handle: str) -> OpenTokenizer | None:
        return next((each for each in self._all if each.handle == handle), None)

    def holding(self, tokenizer: Tokenizer) -> OpenTokenizer | None:
        return next((each for each in self._all if tokenizer in each.history + each.undone), None)

    def ancestor_of(self, tokenizer: Tokenizer) -> Tokenizer:
        """Returns the tokenizer before any edit, pruning or extension, whose ids a model has."""
        entry = self.holding(tokenizer)
        return (entry.ancestor or entry.history[0]) if entry else tokenizer

    def use(self, entry: OpenTokenizer) -> None:
        self.current = entry
        self.changed.emit()

    def step(self, steps: int) -> None:
        """Goes on to a later one, or back, and round at the ends."""
        self.use(self._all[(self._all.index(self.current) + steps) % len(self._all)])

    def add(
        self,
        tokenizer: Tokenizer,
        *,
        instead_of: OpenTokenizer | None = None,
        unsaved: bool = False,
        base: Tokenizer | None = None,
    ) -> OpenTokenizer:
        """Opens the tokenizer, beside the others or `instead_of` one, and makes it current."""
        ancestor = self.ancestor_of(base) if base else None
        if instead_of is not None and instead_of in self._all:
            entry, tokenizer = instead_of, self._with_free_name(tokenizer, instead_of)
            entry.history, entry.saved = [tokenizer], None if unsaved else tokenizer
        else:
            entry = self._append(tokenizer, unsaved=unsaved)
        entry.base, entry.ancestor, entry.steps, entry.undone = base, ancestor, {}, []
        self.use(entry)
        return entry

    def edit(
        self,
        changed: Tokenizer,
        step: str = "",
        of: Tokenizer | None = None,
        *,
        amends: bool = False,
    ) -> OpenTokenizer:
        """Adds to the history of the current one, or of the one that `changed` was made `of`.

        One that stands for a file stays as it is, and its first edit opens a copy beside it.
        An edit that `amends` takes the place of the last one, if that was the same `step`.
        """
        entry = (self.holding(of) if of else None) or self.current
        before, name = entry.tokenizer, entry.name
        if before.meta.path and not before.meta.edited:
            start = before.with_metadata(name=changed.meta.name, edited=True)
            entry, ancestor = self._append(start, unsaved=False), self.ancestor_of(before)
            entry.ancestor, entry.origin, name = ancestor, before.meta.name, entry.name
        elif amends and entry.can_undo and entry.steps.get(before) == step:
            del entry.steps[entry.history.pop()]
        entry.history.append(changed.with_metadata(name=name, edited=True))
        entry.steps[entry.tokenizer] = step or next(iter(changes(before, changed)), "Edit")
        for each in entry.undone:
            del entry.steps[each]
        entry.undone = []
        self.use(entry)
        return entry

    def undo_edit(self) -> None:
        if self.current.can_undo:
            self.current.undone.append(self.current.history.pop())
            self.changed.emit()

    def redo_edit(self) -> None:
        if self.current.undone:
            self.current.history.append(self.current.undone.pop())
            self.changed.emit()

    def mark_saved(self, tokenizer: Tokenizer) -> None:
        """Marks that one version as saved, as it may have been edited while it was written."""
        if entry := self.holding(tokenizer):
            entry.saved = tokenizer
        self.changed.emit()

    def close(self, entry: OpenTokenizer) -> None:
        self._all.remove(entry)
        self.use(self._all[-1] if entry is self.current else self.current)

    def as_saved(self) -> list[SavedTokenizer]:
        return [
            SavedTokenizer(each.handle, each.tokenizer, each.unsaved, each.ancestor)
            for each in self._all
        ]

    def restore(self, saved: Sequence[SavedTokenizer], current: str) -> None:
        """Opens the saved tokenizers in place of the present ones. Unsaved ones stay open too."""
        kept, self._all = self.unsaved or ([] if saved else [self.current]), []
        for handle, tokenizer, unsaved, ancestor in saved:
            self._append(tokenizer, unsaved=unsaved, handle=handle).ancestor = ancestor
        for old in kept:
            entry = self._append(old.tokenizer, unsaved=old.unsaved, handle=old.handle)
            entry.history[:0], entry.undone = old.history[:-1], old.undone
            entry.steps = old.steps | {entry.tokenizer: old.steps.get(old.tokenizer, "")}
            entry.base, entry.ancestor, entry.origin = old.base, old.ancestor, old.origin
        self.use(self.find(current) or self._all[0])

    def _append(self, tokenizer: Tokenizer, *, unsaved: bool, handle: str = "") -> OpenTokenizer:
        tokenizer, taken = self._with_free_name(tokenizer), {each.colour for each in self._all}
        colour = next(number for number in count() if number not in taken)
        entry = OpenTokenizer([tokenizer], None if unsaved else tokenizer, colour)
        if handle and not self.find(handle):
            entry.handle = handle
        self._all.append(entry)
        return entry

    def _with_free_name(self, tokenizer: Tokenizer, own: OpenTokenizer | None = None) -> Tokenizer:
        name, taken = tokenizer.meta.name, {each.name for each in self._all if each is not own}
        if name not in taken:
            return tokenizer
        return tokenizer.named(
            next(f"{name} ({n})" for n in count(2) if f"{name} ({n})" not in taken)
        )
