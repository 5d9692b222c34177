"""What all views share: the exact text, the open tokenizers, and the selection."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, Signal

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.garbage import forget_recent_results
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import Document
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer
from tokviz.ui.jobs.jobs import Jobs
from tokviz.ui.jobs.messages import details_of
from tokviz.ui.state.live_diagnosis import LiveDiagnosis
from tokviz.ui.state.live_document import LiveDocument
from tokviz.ui.state.live_options import LiveViewOptions
from tokviz.ui.state.open_tokenizers import OpenTokenizers
from tokviz.ui.state.text_history import TextChange, TextHistory
from tokviz.ui.state.theme import Theme
from tokviz.workspace.contents import Choices, OpenedFile, SavedWorkspace
from tokviz.workspace.file import SUFFIX
from tokviz.workspace.sessions import is_sample

_WORTH_FREEING = 10_000  # tokens
_FREE_AFTER = 500  # milliseconds, by when the views have let go


@dataclass(frozen=True)
class Notice:
    text: str
    level: Literal["info", "caution", "error"] = "caution"
    action: tuple[str, Callable[[], object]] | None = None
    details: str = ""


@dataclass(frozen=True)
class PutAside:
    """The user's work, while a lesson has the window."""

    choices: Choices
    history: TextHistory
    text_file: OpenedFile | None
    selected: tuple[int, int]  # characters


def unedited(file: OpenedFile | None, text: str) -> OpenedFile | None:
    """Gives the file if the text is still what it held, and can be read from it again."""
    return file if file and file.text == text and file.can_be_named else None


class Workspace(QObject):
    # Signal(str) would drop a leading U+FEFF, so all content goes as objects.
    tokenizers_changed = Signal()  # the list, the current one, or what is saved
    tokenizer_released = Signal()  # a large one has gone, and whatever still shows it should let go
    text_replaced = Signal()
    text_edited = Signal(object)  # a TextChange that was undone or redone
    document_changed = Signal()
    selection_changed = Signal(object)  # carries the widget that made the selection, or None
    hover_changed = Signal()
    noticed = Signal(object)
    view_changed = Signal()
    about_to_restore = Signal()  # a saved workspace is going to take this one's place
    about_to_replace = Signal()  # something that the user typed is going to be replaced
    open_wanted = Signal(object)  # a tokenizer's source, or the path of a text or a workspace
    save_wanted = Signal(object)  # a tokenizer

    def __init__(self, parent: QObject, tokenizers: Sequence[Tokenizer], text: str) -> None:
        super().__init__(parent)
        self.jobs, self.theme = Jobs(self), Theme(self)
        self.opened, self.options = OpenTokenizers(self, tokenizers), LiveViewOptions(self)
        self.view = "inspect"
        self.history = TextHistory()
        self._text_file: OpenedFile | None = None  # that the text came from, before any edits
        self._replaceable: set[int] = set()  # the hashes of texts that are safe elsewhere
        self._is_put_aside = False
        self.selection = range(0)  # positions among the tokens
        self._wanted: tuple[int, int, object] | None = None
        self.hover: int | None = None
        self.live = LiveDocument(self.jobs, Encoder(self.opened.current.tokenizer), text)
        self.live.changed.connect(self._follow_document)
        self.diagnosis = LiveDiagnosis(self.jobs, self.live, self.options.specials)
        self._versions = self.opened.versions
        self._free_soon = self.jobs.later(_FREE_AFTER, forget_recent_results)
        self.opened.changed.connect(self._follow_tokenizers)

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

    @property
    def tokenizers(self) -> list[Tokenizer]:
        return [each.tokenizer for each in self.opened]

    @property
    def inputs(self) -> set[Path]:
        """The files that no save may replace. A workspace file is there to be saved again."""
        files = self.jobs.inputs.union(*(each.meta.inputs for each in self.tokenizers))
        return {path for path in files if path.suffix != SUFFIX}

    def _follow_tokenizers(self) -> None:
        self._set_encoder(replace(self.encoder, tokenizer=self.opened.current.tokenizer))
        self.tokenizers_changed.emit()
        before, self._versions = self._versions, self.opened.versions
        models = [each.model for each in self._versions]
        gone = [each for each in before if not any(each.model is model for model in models)]
        if any(each.vocab_size > _WORTH_FREEING for each in gone):
            self.jobs.release(gone)
            self.tokenizer_released.emit()
            self._free_soon.start()

    def show_view(self, name: str) -> None:
        self.view = name
        self.view_changed.emit()

    # The text

    @property
    def text_path(self) -> Path | None:
        return self._text_file.path if self._text_file else None

    def set_text(self, text: str, file: OpenedFile | None = None) -> None:
        """Shows a text that comes from elsewhere, such as a file or a sample."""
        self.before_replacing("" if unedited(self._text_file, self.text) else self.text, text)
        self.rewrite_text(text, file)

    def before_replacing(self, old: str, new: str) -> None:
        """Has the work copied to a session, if `old` is the user's own and is in none yet."""
        if self._is_put_aside or old == new:
            return
        if not is_sample(old) and hash(old) not in self._replaceable:
            self.about_to_replace.emit()
            self._replaceable |= {hash(old), hash(self.text)}
        self._replaceable.add(hash(new))

    def rewrite_text(self, text: str, file: OpenedFile | None = None) -> None:
        """Changes the whole text at once. That is an edit, so no copy of the old one is kept."""
        text = self.cleaned(text)
        if text != self.text:
            self.history.record(TextChange(0, self.text, text, (self._text_file, file)))
        if file:
            self.jobs.inputs.add(file.path)
        self._show_text(text, file)

    def edit_text(self, start: int, end: int, inserted: str) -> None:
        """Records and encodes an edit that the editor shows already."""
        self.history.record(TextChange(start, self.text[start:end], inserted))
        self.live.edit(start, end, inserted)

    def undo(self) -> None:
        self._apply(self.history.undo())

    def redo(self) -> None:
        self._apply(self.history.redo())

    def _apply(self, change: TextChange | None) -> None:
        if change and change.files:
            self._show_text(change.inserted, change.files[1])
        elif change:
            self.live.edit(change.start, change.start + len(change.removed), change.inserted)
            self.text_edited.emit(change)

    def _show_text(self, text: str, file: OpenedFile | None) -> None:
        self._text_file, self._wanted = file, None
        self.selection = range(0)
        self.live.restart(self.encoder, text)
        self.text_replaced.emit()

    def cleaned(self, text: str) -> str:
        text, replaced = replace_surrogates(text)
        if replaced:
            self.notify(Notice("Lone surrogates are not characters, and were replaced by U+FFFD."))
        return text

    def set_add_special_tokens(self, wanted: bool) -> None:
        self.set_encode_options(replace(self.encoder.options, add_special_tokens=wanted))

    def set_specials(self, policy: Specials) -> None:
        self.set_encode_options(replace(self.encoder.options, specials=policy))

    def set_encode_options(self, options: EncodeOptions) -> None:
        self._set_encoder(replace(self.encoder, options=options))

    def _set_encoder(self, encoder: Encoder) -> None:
        """Encodes the text anew, and keeps the selection on its characters."""
        if encoder == self.encoder:
            return
        span, self.selection = self._selected_characters, range(0)
        self.live.restart(encoder, self.text)
        self.select_characters(*span)

    @property
    def _selected_characters(self) -> tuple[int, int]:
        return self.document.span(self.selection) if self.selection else (0, 0)

    def _follow_document(self) -> None:
        self.hover = None
        if self.selection.stop > len(self.document):
            self.selection = range(0)
        self.document_changed.emit()
        if self._wanted:
            self.select_characters(*self._wanted)

    def select_characters(self, start: int, end: int, source: object = None) -> None:
        """Selects these characters' tokens, now or as soon as they have been encoded."""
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

    # As a whole

    def as_saved(self) -> SavedWorkspace:
        current, options = self.opened.current.handle, self.options.value
        choices = Choices(self.text, self.view, current, self.encoder.options, options)
        return SavedWorkspace(choices, self.opened.as_saved(), unedited(self._text_file, self.text))

    def restore_choices(self, choices: Choices, text_file: OpenedFile | None = None) -> None:
        self.about_to_restore.emit()
        self.rewrite_text(choices.text, text_file)
        self.set_encode_options(choices.encode_options)
        self.options.set(choices.view_options)
        self.show_view(choices.view)

    def put_aside(self) -> PutAside:
        history, self.history = self.history, TextHistory()
        self._is_put_aside = True
        choices = self.as_saved().choices
        return PutAside(choices, history, self._text_file, self._selected_characters)

    def take_back(self, aside: PutAside) -> None:
        choices = aside.choices
        self.history, self._is_put_aside = aside.history, False
        if earlier := self.opened.find(choices.current):
            self.opened.use(earlier)
        self.set_encode_options(choices.encode_options)
        self._show_text(choices.text, aside.text_file)
        self.select_characters(*aside.selected)
        self.options.set(choices.view_options)
        self.show_view(choices.view)

    def restore_tokenizers(self, work: SavedWorkspace) -> None:
        def download() -> None:
            for source in work.downloadable:
                self.open_wanted.emit(source)

        self.opened.restore(work.tokenizers, work.choices.current)
        if lines := [*work.remarks, *work.notes]:
            action = ("Download", download) if work.downloadable else None
            self.notify(Notice("\n".join(lines), action=action))

    # Messages

    def notify(self, notice: Notice | None) -> None:
        """Shows a notice, or takes the last one away for None."""
        self.noticed.emit(notice)

    def notify_all(self, notes: Iterable[str], success: str = "") -> None:
        lines = list(notes)
        text = "\n".join([success, *lines] if success else lines)
        self.notify(Notice(text, "caution" if lines else "info") if text else None)

    def report(self, error: TokvizError) -> None:
        self.notify(Notice(str(error), "error", details=details_of(error)))
