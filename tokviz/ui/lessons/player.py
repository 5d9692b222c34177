"""Gives a lesson in a strip under the views, one step after another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QSizePolicy, QSpacerItem, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.lessons.exercises import exercise_of
from tokviz.lessons.lesson import Lesson, Page
from tokviz.lessons.reading import bundled_lessons, read_lesson
from tokviz.lessons.values import Scene
from tokviz.ui.lessons.exercise_card import ExerciseCard
from tokviz.ui.lessons.rich_text import RichText
from tokviz.ui.lessons.stage import Stage
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.views.shared.view import View, hide_while_presenting
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.workspace.contents import SavedWorkspace

_CAPTION_PIXELS = 14
_CAPTION_LINES = 2  # are kept free, so that the view above seldom changes its size
_CAPTION_SHARE = 0.26  # of the window's height, at most
_RELOAD_AFTER = 200  # milliseconds, as an editor saves in several steps


class LessonPlayer(QWidget):
    asking_changed = Signal()

    def __init__(self, workspace: Workspace, view_named: Callable[[str], View]) -> None:
        super().__init__()
        self._workspace, self.stage = workspace, Stage(self, workspace, view_named)
        self.toggled = self.stage.toggled  # a lesson began or ended
        self.lesson: Lesson | None = None
        self.number = 0  # of its page
        self.is_asking = False  # the page's exercise is still open, and the views must not show
        self.exercise_card = ExerciseCard(workspace.theme)
        self.caption = RichText(workspace.theme, _CAPTION_PIXELS, "Caption")
        self.back = button("Previous", partial(self._press, -1), hint="Page Up")
        self.next = button("Continue", partial(self._press, 1), "primary", "Page Down")
        self.stop = button("End lesson", self.end, hint="Your own text and tokenizers come back.")
        self._lay_out()
        keys = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}
        self._shortcuts = [
            QShortcut(QKeySequence(key), self, partial(self.step, by)) for key, by in keys.items()
        ]
        # Later, when every view has taken in the change.
        self._describe_soon = workspace.jobs.later(0, self._describe)
        self._watcher = QFileSystemWatcher(self)
        reload_soon = workspace.jobs.later(_RELOAD_AFTER, self._reload)
        for signal in (self._watcher.fileChanged, self._watcher.directoryChanged):
            signal.connect(lambda _: reload_soon.start())
        self._mistake = ""  # in the file, since it was last read whole
        self.caption.anchorClicked.connect(lambda link: QDesktopServices.openUrl(QUrl(link)))
        self.stage.changed.connect(self._follow_stage)
        workspace.theme.changed.connect(self._follow_theme)
        self._follow_theme()
        self.hide()

    def _lay_out(self) -> None:
        self._room = QSpacerItem(0, 0)
        self._card = Card("", controls=[self.stop, self.back, self.next])
        words = row(self.caption, spacing=0)
        words.addItem(self._room)
        self._card.body.insertLayout(0, words)  # the buttons stay put under any caption
        self._card.body.setSpacing(2)
        layout = self._layout = column(self.exercise_card, self._card)
        layout.setStretchFactor(self.exercise_card, 1)
        layout.setContentsMargins(10, 0, 10, 6)
        self.setLayout(layout)
        self.exercise_card.hide()
        hide_while_presenting(self._workspace.theme, self.stop, self.back, self.next)

    def _follow_theme(self) -> None:
        theme = self._workspace.theme
        line = chips_for(theme.look, _CAPTION_PIXELS).height + 2
        height = min(_CAPTION_LINES * line, self.caption.most_height)
        self._room.changeSize(0, height, QSizePolicy.Policy.Fixed)
        self._card.body.invalidate()
        for shortcut in self._shortcuts:  # a presentation has these keys already
            shortcut.setEnabled(not theme.presenting)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.caption.most_height = round(self.window().height() * _CAPTION_SHARE)
        self._follow_theme()

    @property
    def title(self) -> str:
        """The lesson's title, which is empty if none is open."""
        return self.lesson.title if self.lesson else ""

    @property
    def page(self) -> Page:
        assert self.lesson
        return self.lesson.pages[self.number]

    @property
    def is_bundled(self) -> bool:
        return self.lesson is not None and self.lesson.path in bundled_lessons().values()

    def users_work(self) -> SavedWorkspace:
        return self.stage.users_work()

    def begin(self, title: str = "", *, at_end: bool = False) -> None:
        """Plays a bundled lesson, by default the first."""
        paths = bundled_lessons()
        self.open(paths[title or next(iter(paths))], -1 if at_end else 0)

    def open(self, path: Path, number: int = 0) -> None:
        """Plays a lesson's file, or says what is wrong with it. Page -1 is its very end."""
        try:
            self.play(read_lesson(path), number)
        except TokvizError as error:
            self._workspace.report(error)

    def play(self, lesson: Lesson, number: int = 0) -> None:
        self.stage.enter()
        self.stage.clear()
        self.lesson = lesson
        self._watch()
        self.show()
        last = len(lesson.pages) - 1
        self._turn_to(last if number < 0 else min(number, last), at_end=number < 0)

    def end(self) -> None:
        self.lesson = None
        self._watch()
        self._set_asking(False)
        self.hide()
        self.stage.leave()

    def _watch(self) -> None:
        """Watches the folder too, as many editors save by putting a new file in the old's place."""
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        if self.lesson and not self.is_bundled:
            paths = {self.lesson.path.parent, *self.lesson.files}
            self._watcher.addPaths([str(path) for path in paths if path.exists()])

    def _reload(self) -> None:
        """Shows the file as it is now. While it has a mistake, the lesson stays as it was."""
        if not self.lesson:
            return
        self._watch()
        try:
            lesson = read_lesson(self.lesson.path)
        except TokvizError as error:
            if str(error) != self._mistake:
                self._workspace.report(error)
            self._mistake = str(error)
            return
        if self._mistake:
            self._workspace.notify(None)
        self._mistake = ""
        if lesson != self.lesson:
            self.play(lesson, self.number)

    def step(self, by: int) -> None:
        """Steps through the page's own steps, then to the next page, and then to the next lesson.

        While the page is being worked out a step on is dropped, so that nothing goes by unseen.
        """
        assert self.lesson
        number, is_busy = self.number + by, self.stage.is_busy
        if self._workspace.view != self.page.view:
            self._workspace.show_view(self.page.view)
        elif by > 0 and is_busy:
            self._describe()
        elif self.is_asking and by > 0 and not self.stage.problem:
            self._set_asking(False)
            self.stage.place(self.page, at_end=True)  # hidden views follow nothing
            self._describe()
        elif self.page.ask and by < 0 and not self.is_asking:
            self._turn_to(self.number, at_end=False)
        elif not is_busy and not self.is_asking and self.stage.step(by):
            self._describe()
        elif 0 <= number < len(self.lesson.pages):
            self._turn_to(number, at_end=by < 0)
        elif neighbour := self._neighbour(by):
            self.begin(neighbour, at_end=by < 0)
        elif by > 0 and not self._workspace.theme.presenting:
            # One click too many must not put the lecturer's own text on the projector.
            self.end()

    def _neighbour(self, by: int) -> str:
        """Returns the title of the next or the previous bundled lesson, if there is one."""
        titles = ["", *bundled_lessons(), ""]
        return titles[titles.index(self.title) + by] if self.is_bundled else ""

    def _press(self, by: int) -> None:
        self.step(by)
        self._take_focus()

    def _turn_to(self, number: int, *, at_end: bool) -> None:
        self.number, self.exercise_card.exercise = number, None
        self._set_asking(bool(self.page.ask) and not at_end)
        self.stage.show(self.page, at_end=at_end)
        self._take_focus()
        self._describe()

    def _set_asking(self, is_asking: bool) -> None:
        self.is_asking = is_asking
        self.exercise_card.hide()
        self._layout.setContentsMargins(10, 10 * is_asking, 10, 6)
        self.asking_changed.emit()

    def _take_focus(self) -> None:
        """Focuses Continue, so that Space goes on and presses no button of the view."""
        if self.next.isVisible() and not self.exercise_card.count.isVisible():
            self.next.setFocus()

    def _follow_stage(self) -> None:
        if self.lesson:
            self._describe_soon.start()

    def _describe(self) -> None:
        if not self.lesson:
            return
        title, pages = self.title, len(self.lesson.pages)
        note = f"Page {self.number + 1} of {pages}"
        if self.is_bundled:
            title = f"{list(bundled_lessons()).index(title) + 1}. {title}"
            if self.number + 1 == pages:
                following = self._neighbour(1)
                note += f". Next: {following}" if following else ", and the end of the lessons"
        self._card.title.setText(title)
        self._card.note.setText(note)
        has_steps = bool(self.page.ask) or self.page.view in ("merges", "train")
        self.back.setEnabled(bool(self.number or has_steps or self._neighbour(-1)))
        self.next.setText("Show the answer" if self.is_asking else "Continue")
        scene = replace(self.stage.scene(), is_asking=self.is_asking)
        if remark := self._remark(scene):
            self.caption.show_html(partial(escape, remark))
        else:
            self.caption.show_html(partial(self.page.caption.html, scene.value, self.caption.token))

    def _remark(self, scene: Scene) -> str:
        """Says why the caption does not apply, if it does not. Otherwise sets any exercise."""
        workspace, page = self._workspace, self.page
        if workspace.view != page.view:
            return f"This page is in {page.view.capitalize()}. Continue leads back to it."
        if self.stage.problem:
            return self.stage.problem
        if self.stage.is_busy:
            return "Measuring…" if page.view == "compression" else "Getting ready…"
        if not workspace.live.settled:
            return workspace.live.problem or "Encoding…"
        if page.view == "train" and not scene.step_count:
            return "Nothing has been learned. Press Train to run it again."
        if page.text and page.view != "train" and not len(scene.document) and not page.ask:
            return "There are no tokens. Type some text, or go on to the next page."
        if page.about and not scene.value(page.about):
            return f"This page is about {page.about}, and another model is shown now."
        try:
            if scene.is_as_written and not page.ask and scene.selected == self.stage.own_selection:
                page.require_steps(scene.step_count)
            if self.is_asking and not self.exercise_card.exercise:
                exercise = exercise_of(page, self.stage.made)
                self.exercise_card.show()
                self.exercise_card.ask(exercise)
        except TokvizError as error:
            return str(error)
        return ""
