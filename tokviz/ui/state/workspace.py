"""What all views share: the exact text, the open tokenizers, and the selection."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, Signal

from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import Document
from tokviz.engine.errors import TokvizError
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.text.unicode import replace_surrogates
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.state.jobs import Crash, Jobs
from tokviz.ui.state.live_diagnosis import LiveDiagnosis
from tokviz.ui.state.live_document import LiveDocument
from tokviz.ui.state.theme import Theme


@dataclass(frozen=True)
class Notice:
    text: str
    level: Literal["info", "caution", "error"] = "caution"
    action: tuple[str, Callable[[], object]] | None = None
    details: str = ""


class Workspace(QObject):
    # Signal(str) would drop a leading U+FEFF, so all content goes as objects.
    tokenizers_changed = Signal()  # the list, the current one, or what is saved
    text_replaced = Signal()
    document_changed = Signal()
    selection_changed = Signal(object)  # carries the widget that made the selection, or None
    hover_changed = Signal()
    noticed = Signal(object)
    view_wanted = Signal(object)  # its name
    open_wanted = Signal(object)  # a tokenizer's source, or the path of a text or a workspace
    save_wanted = Signal(object)  # a tokenizer

    def __init__(self, parent: QObject, tokenizers: Sequence[Tokenizer], text: str) -> None:
        super().__init__(parent)
        self.jobs, self.theme = Jobs(self), Theme(self)
        self.tokenizers: list[Tokenizer] = []
        for tokenizer in tokenizers:
            self.tokenizers.append(self._with_free_name(tokenizer))
        self.unsaved: set[Tokenizer] = set()
        self._numbers: dict[str, int] = {}
        self.text_path: Path | None = None
        self.selection = range(0)  # positions among the tokens
        self._wanted: tuple[int, int, object] | None = None
        self.hover: int | None = None
        self.live = LiveDocument(self.jobs, Encoder(self.tokenizers[0]), text)
        self.live.changed.connect(self._follow_document)
        self.diagnosis = LiveDiagnosis(self.jobs, self.live)

    @property
    def text(self) -> str:
        return self.live.draft.text

    @property
    def document(self) -> Document:
        return self.live.shown

    @property
    def encoder(self) -> Encoder:
        return self.live.draft.encoder

    @property
    def tokenizer(self) -> Tokenizer:
        return self.encoder.tokenizer

    # The text

    def set_text(self, text: str, path: Path | None = None) -> None:
        self.text_path, self._wanted = path, None
        self.selection = range(0)
        self.live.restart(self.encoder, self.cleaned(text))
        self.text_replaced.emit()

    def cleaned(self, text: str) -> str:
        text, replaced = replace_surrogates(text)
        if replaced:
            self.notify(Notice("Lone surrogates are not characters, and were replaced by U+FFFD."))
        return text

    def set_add_special_tokens(self, wanted: bool) -> None:
        self._set_encoder(replace(self.encoder, add_special_tokens=wanted))

    def set_specials(self, policy: Specials) -> None:
        self._set_encoder(replace(self.encoder, specials=policy))

    def _set_encoder(self, encoder: Encoder) -> None:
        """The selection stays on its characters."""
        if encoder == self.encoder:
            return
        span = self.document.span(self.selection) if self.selection else (0, 0)
        self.selection = range(0)
        self.live.restart(encoder, self.text)
        self.select_characters(*span)

    def _follow_document(self) -> None:
        self.hover = None
        if self.selection.stop > len(self.document):
            self.selection = range(0)
        self.document_changed.emit()
        if self._wanted:
            self.select_characters(*self._wanted)

    def select_characters(self, start: int, end: int, source: object = None) -> None:
        """Now, or as soon as that part of the text has been encoded."""
        if self.document.complete or end <= self.document.encoded_length:
            self.select(self.document.covering(start, end) if start < end else range(0), source)
        else:
            self._wanted = (start, end, source)

    def select(self, tokens: range, source: object = None) -> None:
        self._wanted = None
        self.selection = range(max(tokens.start, 0), min(tokens.stop, len(self.document)))
        self.selection_changed.emit(source)

    def set_hover(self, index: int | None) -> None:
        if index != self.hover:
            self.hover = index
            self.hover_changed.emit()

    # The tokenizers

    def add(
        self, tokenizer: Tokenizer, *, instead_of: Tokenizer | None = None, unsaved: bool = False
    ) -> Tokenizer:
        """Makes it the current one. Returns it under the name that it got."""
        place = len(self.tokenizers)
        if instead_of in self.tokenizers:
            place = self.tokenizers.index(instead_of)
            self.unsaved.discard(self.tokenizers.pop(place))
        tokenizer = self._with_free_name(tokenizer)
        self.tokenizers.insert(place, tokenizer)
        if unsaved:
            self.unsaved.add(tokenizer)
        self.use(tokenizer)
        return tokenizer

    def add_edited(self, copy: Tokenizer) -> Tokenizer:
        """A copy of a copy takes its place. The original stays open."""
        earlier = self.tokenizer if self.tokenizer.meta.edited else None
        return self.add(copy, instead_of=earlier, unsaved=True)

    def mark_saved(self, tokenizer: Tokenizer) -> None:
        self.unsaved.discard(tokenizer)
        self.tokenizers_changed.emit()

    def use(self, tokenizer: Tokenizer) -> None:
        self._set_encoder(replace(self.encoder, tokenizer=tokenizer))
        self.tokenizers_changed.emit()

    def replace_all(self, tokenizers: list[Tokenizer], unsaved: list[str], current: str) -> None:
        """What has not been saved stays open beside them."""
        kept = [each for each in self.tokenizers if each in self.unsaved]
        self.tokenizers, self.unsaved = [], set()
        for tokenizer in (*tokenizers, *kept) or [self.tokenizer]:
            self.tokenizers.append(self._with_free_name(tokenizer))
            if tokenizer in kept or tokenizer.meta.name in unsaved:
                self.unsaved.add(self.tokenizers[-1])
        self.use(next((t for t in self.tokenizers if t.meta.name == current), self.tokenizers[0]))

    def close(self, tokenizer: Tokenizer) -> None:
        self.tokenizers.remove(tokenizer)
        self.unsaved.discard(tokenizer)
        self.use(self.tokenizers[-1] if tokenizer is self.tokenizer else self.tokenizer)

    def number_of(self, tokenizer: Tokenizer) -> int:
        """Picks its colour in charts. It stays the same while others open and close."""
        names = {each.meta.name for each in self.tokenizers}
        self._numbers = {name: n for name, n in self._numbers.items() if name in names}
        for each in self.tokenizers:
            free = next(n for n in count() if n not in self._numbers.values())
            self._numbers.setdefault(each.meta.name, free)
        return self._numbers.get(tokenizer.meta.name, 0)

    def _with_free_name(self, tokenizer: Tokenizer) -> Tokenizer:
        name, taken = tokenizer.meta.name, {each.meta.name for each in self.tokenizers}
        if name not in taken:
            return tokenizer
        return tokenizer.named(
            next(f"{name} ({n})" for n in count(2) if f"{name} ({n})" not in taken)
        )

    # Messages

    def notify(self, notice: Notice | None) -> None:
        """None takes the last one away."""
        self.noticed.emit(notice)

    def notify_all(self, notes: Iterable[str], success: str = "") -> None:
        lines = list(notes)
        text = "\n".join([success, *lines] if success else lines)
        self.notify(Notice(text, "caution" if lines else "info") if text else None)

    def report(self, error: TokvizError) -> None:
        details = str(error.args[1]) if isinstance(error, Crash) else ""
        self.notify(Notice(str(error), "error", details=details))
