"""Keeps the tokens in step with the text, without ever making the window wait."""

from time import perf_counter

from PySide6.QtCore import QObject, Signal

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.document.blocks import Block, Encoder
from tokviz.engine.document.document import Document
from tokviz.ui.jobs.jobs import Job, Jobs

_SLICE_SECONDS = 0.002
_FIRST_SLICE_SECONDS = 0.03
_SHOW_EVERY_SECONDS = 0.4


class LiveDocument(QObject):
    """The text's tokens, encoded a slice at a time.

    `draft` always has the present text. `shown` may lag while a long block is encoded.
    """

    changed = Signal()

    def __init__(self, jobs: Jobs, encoder: Encoder, text: str) -> None:
        super().__init__(jobs)
        self.draft = self.shown = Document(encoder, text)
        self.problem: str | None = None
        self._slot = jobs.slot_for_short_jobs()
        self._next_slice = jobs.later(0, self._continue)
        self._shown_at = 0.0
        self.restart(encoder, text)

    @property
    def settled(self) -> bool:
        return self.shown is self.draft and self.draft.complete

    @property
    def count_text(self) -> str:
        """Words the number of tokens, and says so if they are not yet all."""
        count = counted(len(self.shown), "token")
        if self.settled:
            return count
        share = self.draft.encoded_length / max(len(self.draft.text), 1)
        return f"{count} before the error" if self.problem else f"{count} so far, at {share:.0%}"

    def restart(self, encoder: Encoder, text: str) -> None:
        self._slot.cancel()
        self.draft = self.shown = Document(encoder, text)
        self._work(_FIRST_SLICE_SECONDS)
        self._show(self.draft)

    def edit(self, start: int, end: int, inserted: str) -> None:
        self._slot.forget()
        try:
            self.draft = self.draft.edited(start, end, inserted)
        except TokvizError:  # `_work` meets it again, and reports it
            text = self.draft.text
            self.draft = Document(self.draft.encoder, text[:start] + inserted + text[end:])
        self._advance(_SLICE_SECONDS, urgent=True)

    def _continue(self) -> None:
        self._advance(_SLICE_SECONDS, urgent=False)

    def _advance(self, seconds: float, *, urgent: bool) -> None:
        handed_over = self._work(seconds)
        due = urgent or perf_counter() - self._shown_at > _SHOW_EVERY_SECONDS
        if self.draft.complete or self.problem or (due and not handed_over):
            self._show(self.draft)
        elif urgent:  # the old tokens stay until the new ones come, so that nothing flickers
            self._show(self.shown)

    def _work(self, seconds: float) -> bool:
        """Encodes for a while. True if the next block had to go to another process."""
        self.problem = None
        self._next_slice.stop()
        deadline = perf_counter() + seconds
        try:
            while not self.draft.complete:
                if (longer := self.draft.extended()) is None:
                    self._hand_over()
                    return True
                self.draft = longer
                if perf_counter() > deadline:
                    self._next_slice.start()
                    break
        except TokvizError as error:
            self.problem = str(error)
        return False

    def _hand_over(self) -> None:
        arguments = (self.draft.encoder, self.draft.text, self.draft.encoded_length)
        self._slot.run(Job(Encoder.next_block, arguments, self._take, self._fail))

    def _take(self, block: Block) -> None:
        self.draft = self.draft.with_block(block)
        self._work(_SLICE_SECONDS)
        self._show(self.draft)

    def _fail(self, error: TokvizError) -> None:
        self.problem = str(error)
        self._show(self.draft)

    def _show(self, document: Document) -> None:
        self.shown, self._shown_at = document, perf_counter()
        self.changed.emit()
