"""Sets the real views up for a page, and puts the user's own work back afterwards."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from PySide6.QtCore import QObject, Qt, Signal

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.sources.locating import NotDownloaded
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.lessons.lesson import STARTER, Named, Page, Source, Training
from tokviz.lessons.scenes import stops_of
from tokviz.lessons.sources import BUILT_IN, Made, make_all
from tokviz.lessons.values import Scene
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.lessons.view_options import set_options, train_options, training_on_show
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.workspace import Notice, PutAside, Workspace, unedited
from tokviz.ui.views.compression.view import CompressionView
from tokviz.ui.views.inspect.view import InspectView
from tokviz.ui.views.merges.view import MergesView
from tokviz.ui.views.shared.view import View
from tokviz.ui.views.train.view import TrainView
from tokviz.ui.widgets.transport import Transport
from tokviz.workspace.contents import SavedWorkspace
from tokviz.workspace.options import CompareOptions


class Stage(QObject):
    toggled = Signal()  # it was entered or left, so the lessons' views and the user's change places
    changed = Signal()  # something that a caption may speak of

    def __init__(
        self,
        parent: QObject,
        workspace: Workspace,
        view_named: Callable[[str], View],
        given: dict[Source, Tokenizer] | None = None,
    ) -> None:
        """With the lesson's tokenizers `given`, those that are open make way for them."""
        super().__init__(parent)
        self._workspace, self._view_named = workspace, view_named
        self._aside: PutAside | None = None
        self._page: Page | None = None
        self.problem = ""  # why the page cannot be shown
        self._making = workspace.jobs.slot_for_short_jobs()
        self._made: dict[Source, Tokenizer] = given or {}
        self._opened: dict[Source, OpenTokenizer] = {}  # the tokenizers of the page
        self._own = list(workspace.opened) if given else []  # are closed after the lesson
        self.own_selection: int | None = None  # the token that the page selected
        self._watched: set[View] = set()
        self._train: TrainView | None = None
        self._replayed: Source | None = None  # what Train shows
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
        self._own, self._made = [], {}

    def _clear_slide(self) -> None:
        """Hides the panels that a presented page is not about, so that the rest is large.

        A token's details would also put words before a class that it has not been taught yet.
        """
        workspace, page = self._workspace, self._page
        is_slide = bool(self._aside) and workspace.theme.presenting
        inspect = cast(InspectView, self._view_named("inspect"))
        inspect.set_slide(is_slide)
        for view in self._watched:
            if isinstance(view, MergesView):
                is_as_set = page is not None and page.text == workspace.text
                view.picker.setHidden(is_slide and is_as_set and not view.text.hasFocus())
            elif isinstance(view, TrainView):
                view.replay.show_only_curve(is_slide and page is not None and "curve" in page.show)

    def clear(self) -> None:
        """Forgets the page, so that the next is set up afresh, whatever the user did to it."""
        self._page, self._opened = None, {}
        self._making.forget()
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
        self.problem = ""
        self._making.forget()
        set_options(workspace, page)
        if not last or page.text != last.text or page.ask or not workspace.text:
            workspace.set_text(page.text)
        if page.ask or (self._train and self._train.is_training):
            self._opened = {}  # an exercise is on the page's own tokenizer, with no picks
            self._stop_training()
        workspace.show_view(page.view)
        self._watch(self._view_named(page.view))
        self._clear_slide()
        self._get_ready(page, at_end=at_end)

    def _get_ready(self, page: Page, *, at_end: bool, allowed: str = "") -> None:
        """Starts whatever the page still waits for, and is called again when that is done."""
        if page is not self._page:
            return
        again, first = partial(self._get_ready, page, at_end=at_end), page.sources[0]
        if page.view == "train" and isinstance(first, Training) and first != self._replayed:
            self._train_on(first, again)
        elif missing := [each for each in page.sources if not self._is_at_hand(each)]:
            self._make(page, missing, again, allowed)
        else:
            if tuple(self._opened) != page.sources:
                self._open(page.sources)
            self.place(page, at_end=at_end)
        self.changed.emit()

    def place(self, page: Page, *, at_end: bool) -> None:
        """Selects the page's token, and goes to its first or its last step."""
        workspace = self._workspace
        if page.view == "compare" and len(own := list(self._opened.values())) > 1:
            others = tuple(each.handle for each in workspace.opened if each not in own)
            workspace.options.compare.set(
                CompareOptions(own[0].handle, own[1].handle, unticked=others)
            )
        at = workspace.text.rfind(page.select) if page.select else -1
        workspace.select_characters(max(at, 0), at + 1, self)
        self.own_selection = next(iter(workspace.selection), None)
        if transport := self._transport:
            transport.go(stops_of(page, self.scene())[-1 if at_end else 0])

    @property
    def made(self) -> Made:
        """The page's first tokenizer, once it is no longer busy."""
        log = self._train.shown_log if self._train else None
        return Made(next(iter(self._opened.values())).tokenizer, log)

    @property
    def is_busy(self) -> bool:
        """True while what the page is about is still being worked out."""
        if self._making.busy or (self._train and self._train.is_training):
            return True
        is_measured = self._workspace.view == "compression"
        return is_measured and not self.scene().figures and self._workspace.jobs.busy

    def step(self, by: int) -> bool:
        """Takes a step within the page, and returns False if it has none left that way."""
        page, view = self._page, self._view_named(self._workspace.view)
        if not page or self.problem or not (transport := self._transport):
            return False
        ahead = [
            stop for stop in stops_of(page, self.scene()) if (stop - transport.position) * by > 0
        ]
        if ahead and page.goes_on and isinstance(view, TrainView):
            view.step(by)  # which may be from a question to its answer
        elif ahead:
            transport.go(ahead[0 if by > 0 else -1])
        return bool(ahead)

    @property
    def _transport(self) -> Transport | None:
        view = self._view_named(self._workspace.view)
        if isinstance(view, TrainView):
            return view.transport if view.shown_log else None
        return view.transport if isinstance(view, MergesView) else None

    def scene(self) -> Scene:
        workspace, transport, page = self._workspace, self._transport, self._page
        view = self._view_named(workspace.view)
        studies = view.main.studies if isinstance(view, CompressionView) else []
        first, current = next(iter(self._opened.values()), None), workspace.opened.current
        is_own = page is not None and first is current and not current.can_undo
        return Scene(
            workspace.document,
            next(iter(workspace.selection), None),
            transport.position if transport else 0,
            view.walk if isinstance(view, MergesView) else None,
            view.shown_log if isinstance(view, TrainView) else None,
            view.frame if isinstance(view, TrainView) else None,
            [each.figures for each in studies if not each.total.loss],
            is_as_written=is_own and page is not None and page.text == workspace.text,
            takes_picks=True,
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

    def source_of(self, entry: OpenTokenizer) -> Source | None:
        """Says how a lesson makes an open tokenizer, if the page or Train's replay knows that."""
        found = [source for source, each in self._opened.items() if each is entry]
        train = self._workspace.options.train.value
        is_plain = train.replay.text and not (train.replay.picks or train.replay.held_out)
        if is_plain and cast(TrainView, self._view_named("train")).result is entry:
            found.append(training_on_show(train, entry.name))
        return found[0] if found and not entry.can_undo else None

    def _users_own(self, source: Source) -> OpenTokenizer | None:
        """Finds a tokenizer that is open already, so that the lesson opens no second copy."""
        if not isinstance(source, Named) or (source.name in BUILT_IN and source != STARTER):
            return None
        for entry in self._workspace.opened:
            meta = entry.tokenizer.meta
            is_as_read = not (meta.edited or meta.pattern) and meta.loader == "file"
            if is_as_read and meta.source == str(source.path or source.name):
                return entry
        return None

    def _is_at_hand(self, source: Source) -> bool:
        if source in self._made or self._users_own(source):
            return True
        if isinstance(source, Named) and source.name in BUILT_IN:
            self._made[source] = BUILT_IN[source.name]()
        return source in self._made

    def _make(
        self, page: Page, sources: list[Source], then: Callable[..., None], allowed: str
    ) -> None:
        """Opens or trains tokenizers in a worker. `allowed` is one that may be downloaded."""

        def keep(made: dict[Source, Made]) -> None:
            self._made |= {source: each.tokenizer for source, each in made.items()}
            then()

        def fail(error: TokvizError) -> None:
            self.problem = str(error)
            if isinstance(error, NotDownloaded):
                question = f"This lesson uses {error.args[0]}. Download it?"
                action = ("Download", partial(then, allowed=error.args[0]))
                self._workspace.notify(Notice(question, action=action))
            self.changed.emit()

        self.problem = ""
        if allowed:
            self._workspace.notify(None)
        # A download may take long, and the short jobs' process is the one that follows typing.
        jobs = self._workspace.jobs
        self._making = jobs.slot_for_long_jobs() if allowed else jobs.slot_for_short_jobs()
        self._making.run(Job(make_all, (page, sources, {allowed}), keep, fail))

    def _open(self, sources: tuple[Source, ...]) -> None:
        opened, kept = self._workspace.opened, dict[Source, OpenTokenizer]()
        for source in sources:
            entry = self._opened.get(source) or self._users_own(source)
            if entry and entry in opened:
                kept[source] = entry
        self._close_own(*kept.values())  # first, so that the names are free
        for source in sources:
            if source not in kept:
                kept[source] = opened.add(self._made[source])
                self._own.append(kept[source])
        self._opened = {source: kept[source] for source in sources}
        opened.use(kept[sources[0]])
        self._close_own(*kept.values())

    def _train_on(self, source: Training, then: Callable[[], None]) -> None:
        def trained() -> None:
            assert self._train and self._train.result
            result = self._train.result
            self._claim_result()
            self._replayed, self._made[source] = source, result.tokenizer
            self._opened = {source: result}
            self._workspace.opened.use(result)
            self._close_own(result)
            then()

        def fail(error: TokvizError | None) -> None:
            if error and self._page:
                self.problem = str(self._page.mistake(str(error), "train"))

        self._stop_training()
        self._opened = {}
        self._close_own()
        self._train = cast(TrainView, self._view_named("train"))
        self._train.form.corpus.show_value("own")  # in place of any files
        options = self._workspace.options.train
        options.set(replace(train_options(source), guessing=options.value.guessing))
        self._train.run.ended.connect(fail, Qt.ConnectionType.SingleShotConnection)
        self._train.train_for_lesson(source.options, source.name, trained)

    def _stop_training(self) -> None:
        self._replayed = None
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

    def _close_own(self, *kept: OpenTokenizer) -> None:
        """Closes the lesson's tokenizers, but for these and any that the user has edited."""
        opened = self._workspace.opened
        for entry in list(self._own):
            if entry not in kept and entry in opened and not entry.can_undo and len(opened) > 1:
                opened.close(entry)
        self._own = [entry for entry in self._own if entry in opened]
