"""Sets the real views up for a page, and puts the user's own work back afterwards."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import QObject, Qt, Signal

from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.tokenizer import EncodeOptions
from tokviz.ui.lessons.page import Page, Source
from tokviz.ui.lessons.scene import Scene
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.workspace import PutAside, Workspace, unedited
from tokviz.ui.views.compression.view import CompressionView
from tokviz.ui.views.inspect.view import InspectView
from tokviz.ui.views.merges.view import MergesView
from tokviz.ui.views.shared.view import View
from tokviz.ui.views.train.view import TrainView
from tokviz.ui.widgets.transport import Transport
from tokviz.workspace.contents import SavedWorkspace
from tokviz.workspace.options import CompressionOptions, TrainViewOptions

# Relative to English, a vocabulary that is bad at every language would look the fairest.
_CHARTS = CompressionOptions(relative_to="")


class Stage(QObject):
    toggled = Signal()  # it was entered or left, so the lessons' views and the user's change places
    changed = Signal()  # something that a caption may speak of

    def __init__(
        self, parent: QObject, workspace: Workspace, view_named: Callable[[str], View]
    ) -> None:
        super().__init__(parent)
        self._workspace, self._view_named = workspace, view_named
        self._aside: PutAside | None = None
        self._page: Page | None = None
        self._own: list[OpenTokenizer] = []  # opened for the lesson, and closed after it
        self._watched: set[View] = set()
        self._train: TrainView | None = None
        self._trained: OpenTokenizer | None = None  # its latest result that has been seen
        for signal in (
            workspace.document_changed,
            workspace.selection_changed,
            workspace.view_changed,
        ):
            signal.connect(self.changed)
        for signal in (self.toggled, workspace.theme.changed, workspace.document_changed):
            signal.connect(self._clear_slide)
        # Queued, as Train opens its result before it says that it is one.
        workspace.tokenizers_changed.connect(
            self._follow_training, Qt.ConnectionType.QueuedConnection
        )

    def enter(self) -> None:
        if not self._aside:
            self._aside = self._workspace.put_aside()
            self.toggled.emit()

    def leave(self) -> None:
        if not (aside := self._aside):
            return
        self.clear()
        self._aside = None
        self.toggled.emit()
        self._workspace.take_back(aside)
        self._close_own()
        self._own = []

    def _clear_slide(self) -> None:
        """Hides the panels that a presented page is not about, so that the rest is large.

        A token's details would also put words before a class that it has not been taught yet.
        """
        workspace, page = self._workspace, self._page
        is_slide = bool(self._aside) and workspace.theme.presenting
        inspect = cast(InspectView, self._view_named("inspect"))
        inspect.details.setHidden(is_slide)
        inspect.ids.setHidden(is_slide and page is not None and page.inspect.mode == "stages")
        for view in self._watched:
            if isinstance(view, MergesView):
                view.picker.setHidden(is_slide and page is not None and page.text == workspace.text)

    def clear(self) -> None:
        """Forgets the page, so that the next is set up afresh, whatever the user did to this
        one.
        """
        self._page = None
        self._stop_training()

    def users_work(self) -> SavedWorkspace:
        """Returns the workspace as it will be after the lesson."""
        work = self._workspace.as_saved()
        if not self._aside:
            return work
        self._claim_result()
        own = {entry.handle for entry in self._own if not entry.can_undo}
        tokenizers = [each for each in work.tokenizers if each.handle not in own]
        choices = self._aside.choices
        return SavedWorkspace(choices, tokenizers, unedited(self._aside.text_file, choices.text))

    # A page

    def show(self, page: Page, *, at_end: bool) -> None:
        workspace, last, self._page = self._workspace, self._page, page
        workspace.set_encode_options(EncodeOptions(specials=page.specials))
        workspace.options.inspect.set(page.inspect)
        workspace.options.merges.set(page.merges)
        workspace.options.compression.set(_CHARTS)
        if not last or page.text != last.text or not workspace.text:
            workspace.set_text(page.text)
        if page.view == "compression":
            self._starter()  # to measure against
        is_new = not last or page.source != last.source
        if is_new:
            self._stop_training()
        workspace.show_view(page.view)
        self._watch(self._view_named(page.view))
        self._clear_slide()
        if is_new and isinstance(page.source, TrainViewOptions):
            self._train_on(page.source, lambda: self._place(page, at_end=at_end))
            return
        if is_new:
            self._use(page.source)
        self._place(page, at_end=at_end)

    def _place(self, page: Page, *, at_end: bool) -> None:
        if page is not self._page:
            return
        at = self._workspace.text.rfind(page.select) if page.select else -1
        self._workspace.select_characters(max(at, 0), at + 1, self)
        if transport := self._transport:
            transport.go(transport.slider.maximum() if at_end else 0)
        self.changed.emit()

    @property
    def is_busy(self) -> bool:
        """True while what the page is about is still being worked out."""
        if self._train and self._train.is_training:
            return True
        is_measured = self._workspace.view == "compression"
        return is_measured and not self.scene().figures and self._workspace.jobs.busy

    def step(self, by: int) -> bool:
        """Takes a step within the page, and returns False if it has none left that way."""
        assert self._page
        if not (transport := self._transport):
            return False
        if not self._page.stops:
            view = self._view_named(self._page.view)
            return view.step(by) if isinstance(view, TrainView) else transport.step(by)
        here, end = transport.position, transport.slider.maximum()
        ahead = [
            stop for stop in (*self._page.stops, end) if stop <= end and (stop - here) * by > 0
        ]
        if ahead:
            transport.go(min(ahead) if by > 0 else max(ahead))
        return bool(ahead)

    @property
    def _transport(self) -> Transport | None:
        view = self._view_named(self._workspace.view)
        if isinstance(view, TrainView):
            return view.transport if view.shown_log else None
        return view.transport if isinstance(view, MergesView) else None

    def scene(self) -> Scene:
        workspace, transport = self._workspace, self._transport
        view = self._view_named(workspace.view)
        studies = view.main.studies if isinstance(view, CompressionView) else []
        return Scene(
            workspace.document,
            workspace.selection,
            transport.position if transport else 0,
            view.shown_log if isinstance(view, TrainView) else None,
            view.frame if isinstance(view, TrainView) else None,
            view.walk if isinstance(view, MergesView) else None,
            [each.figures for each in studies if not each.total.loss],
        )

    def _watch(self, view: View) -> None:
        if view in self._watched:
            return
        self._watched.add(view)
        if isinstance(view, TrainView):
            view.moved.connect(self.changed)
            view.run.ended.connect(self.changed)
        elif isinstance(view, MergesView):
            view.transport.moved.connect(self.changed)
        elif isinstance(view, CompressionView):
            view.main.changed.connect(self.changed)

    # The lesson's tokenizers

    def _use(self, source: Source) -> None:
        opened = self._workspace.opened
        if callable(source):
            self._close_own()  # first, so that the name is free
            self._own.append(opened.add(source()))
        else:
            opened.use(self._starter())
        self._close_own(keep=opened.current)

    def _starter(self) -> OpenTokenizer:
        opened = self._workspace.opened
        for entry in opened:
            if entry.tokenizer.meta.source == "starter" and not entry.tokenizer.meta.edited:
                return entry
        current = opened.current
        self._own.append(opened.add(loading.load(None)))
        opened.use(current)
        return self._own[-1]

    def _train_on(self, options: TrainViewOptions, then: Callable[[], None]) -> None:
        def trained() -> None:
            assert self._train
            self._claim_result()
            self._close_own(keep=self._train.result)
            then()

        self._train = cast(TrainView, self._view_named("train"))
        self._watch(self._train)
        self._train.form.corpus.show_value(options.corpus)  # in place of any files
        self._workspace.options.train.set(options)
        self._train.train_for_lesson(trained)

    def _stop_training(self) -> None:
        if self._train:
            self._claim_result()
            self._train.abandon()

    def _follow_training(self) -> None:
        if self._aside:
            self._claim_result()
            for entry in self._own:
                if entry.unsaved and not entry.can_undo:  # it can be had again at any time
                    self._workspace.opened.mark_saved(entry.tokenizer)
            self.changed.emit()

    def _claim_result(self) -> None:
        """Marks what was trained as the lesson's own, unless the user gave files to train on."""
        train = self._train
        if train and train.result and train.result is not self._trained:
            self._trained = train.result
            if not train.form.corpus.paths and train.result not in self._own:
                self._own.append(train.result)

    def _close_own(self, keep: OpenTokenizer | None = None) -> None:
        """Closes the lesson's tokenizers, but for `keep` and any that the user has edited."""
        opened = self._workspace.opened
        for entry in list(self._own):
            if entry is not keep and entry in opened and not entry.can_undo and len(opened) > 1:
                opened.close(entry)
        self._own = [entry for entry in self._own if entry in opened]
