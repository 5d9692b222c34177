"""Gives the lessons in a strip under the views, one step after another."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSizePolicy, QSpacerItem, QWidget

from tokviz.engine.tokenizer.labels import Phrase
from tokviz.ui.lessons.course import LESSONS
from tokviz.ui.lessons.page import Page
from tokviz.ui.lessons.stage import Stage
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.chips import chips_for
from tokviz.ui.tokens.phrase import PhraseView
from tokviz.ui.views.shared.view import View, hide_while_presenting
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.workspace.contents import SavedWorkspace

_TITLES = list(LESSONS)
_CAPTION_PIXELS = 14
_CAPTION_LINES = 2  # are kept free, so that the view above seldom changes its size


class LessonPlayer(QWidget):
    def __init__(self, workspace: Workspace, view_named: Callable[[str], View]) -> None:
        super().__init__()
        self._workspace, self._stage = workspace, Stage(self, workspace, view_named)
        self.toggled = self._stage.toggled  # a lesson began or ended
        self.title, self.number = "", 0  # of the lesson and its page; no title if none is open
        self.caption = PhraseView(workspace.theme, _CAPTION_PIXELS)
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
        self._stage.changed.connect(self._follow_stage)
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
        layout = column(self._card)
        layout.setContentsMargins(10, 0, 10, 6)
        self.setLayout(layout)
        hide_while_presenting(self._workspace.theme, self.stop, self.back, self.next)

    def _follow_theme(self) -> None:
        theme = self._workspace.theme
        line = chips_for(theme.look, _CAPTION_PIXELS).height + 2
        self._room.changeSize(0, _CAPTION_LINES * line, QSizePolicy.Policy.Fixed)
        self._card.body.invalidate()
        for shortcut in self._shortcuts:  # a presentation has these keys already
            shortcut.setEnabled(not theme.presenting)

    @property
    def page(self) -> Page:
        return LESSONS[self.title][self.number]

    def users_work(self) -> SavedWorkspace:
        return self._stage.users_work()

    def begin(self, title: str = _TITLES[0], *, at_end: bool = False) -> None:
        self._stage.enter()
        self._stage.clear()
        self.title = title
        self.show()
        self._turn_to(len(LESSONS[title]) - 1 if at_end else 0, at_end=at_end)

    def end(self) -> None:
        self.title = ""
        self.hide()
        self._stage.leave()

    def step(self, by: int) -> None:
        """Steps through the page's own steps, then to the next page, and then to the next lesson.

        While the page is being worked out a step on is dropped, so that nothing goes by unseen.
        """
        number, lesson = self.number + by, _TITLES.index(self.title) + by
        if self._workspace.view != self.page.view:
            self._workspace.show_view(self.page.view)
        elif (by > 0 and self._stage.is_busy) or (not self._stage.is_busy and self._stage.step(by)):
            self._describe()
        elif 0 <= number < len(LESSONS[self.title]):
            self._turn_to(number, at_end=by < 0)
        elif 0 <= lesson < len(_TITLES):
            self.begin(_TITLES[lesson], at_end=by < 0)
        elif by > 0 and not self._workspace.theme.presenting:
            # One click too many must not put the lecturer's own text on the projector.
            self.end()

    def _press(self, by: int) -> None:
        self.step(by)
        self._take_focus()

    def _turn_to(self, number: int, *, at_end: bool) -> None:
        self.number = number
        self._stage.show(self.page, at_end=at_end)
        self._describe()
        self._take_focus()

    def _take_focus(self) -> None:
        """Focuses Continue, so that Space goes on and presses no button of the view."""
        if self.next.isVisible():
            self.next.setFocus()

    def _follow_stage(self) -> None:
        if self.title:
            self._describe_soon.start()

    def _describe(self) -> None:
        if not self.title:
            return
        place, pages = _TITLES.index(self.title), len(LESSONS[self.title])
        note = f"Page {self.number + 1} of {pages}"
        if self.number + 1 == pages:
            following = _TITLES[place + 1 :]
            note += f". Next: {following[0]}" if following else ", and the end of the lessons"
        self._card.title.setText(f"{place + 1}. {self.title}")
        self._card.note.setText(note)
        self.back.setEnabled((place, self.number) != (0, 0))
        self.caption.show_phrase(self._words())

    def _words(self) -> Phrase:
        workspace, page = self._workspace, self.page
        if workspace.view != page.view:
            return [f"This page is in {page.view.capitalize()}. Continue leads back to it."]
        if self._stage.is_busy:
            return ["Measuring…" if page.view == "compression" else "Training…"]
        if not workspace.live.settled:
            return [workspace.live.problem or "Encoding…"]
        return page.caption_for(self._stage.scene())
