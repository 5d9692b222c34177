"""The earlier sessions: the latest in a menu, and all of them in a dialog."""

from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMenu, QWidget

from tokviz.engine.common.wording import first_few
from tokviz.engine.tokenizer.labels import printable
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.widgets.controls import add_action, button
from tokviz.ui.widgets.dialogs import ask
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label
from tokviz.ui.window.files.autosave import Autosave, discard
from tokviz.workspace.sessions import Session, all_sessions

_IN_MENU = 10


def _others(autosave: Autosave) -> list[Session]:
    return [each for each in all_sessions() if each != autosave.session]


def _when(session: Session) -> str:
    return f"{datetime.fromtimestamp(session.changed_at):%Y-%m-%d %H:%M}"


def _beginning(session: Session) -> str:
    return printable(" ".join(session.summary.beginning.split()))


def _unsaved(session: Session) -> str:
    return printable(first_few(session.summary.unsaved, 3))


def list_sessions(menu: QMenu, window: QWidget, theme: Theme, autosave: Autosave) -> None:
    menu.clear()
    sessions = _others(autosave)
    for each in sessions[:_IN_MENU]:
        parts = (
            _when(each),
            _beginning(each)[:40],
            _unsaved(each) and f"not saved: {_unsaved(each)}",
        )
        add_action(menu, "  ·  ".join(filter(None, parts)), partial(autosave.reopen, each))
    if sessions:
        menu.addSeparator()
        add_action(menu, "All sessions…", lambda: SessionsDialog(window, theme, autosave).open())
    else:
        menu.addAction("There is no other session").setEnabled(False)


class SessionsDialog(QDialog):
    def __init__(self, parent: QWidget, theme: Theme, autosave: Autosave) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sessions")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._autosave, self._sessions = autosave, list[Session]()
        columns = [
            Column("Last changed", lambda at: _when(self._sessions[at]), 140),
            Column("Text", lambda at: _beginning(self._sessions[at]), 0),
            Column("Not saved", lambda at: _unsaved(self._sessions[at]), 180),
        ]
        self.table = Table(theme, "Sessions", columns, "There is no other session.")
        self.remark = label(
            "A session with your own text or vocabularies stays until you discard it.", "muted"
        )
        self.discard, self.reopen = (
            button("Discard…", self._discard),
            button("Reopen", self._reopen, "primary"),
        )
        buttons = row(self.remark, None, self.discard, button("Close", self.reject), self.reopen)
        self.setLayout(column(Card("Earlier sessions", self.table), buttons, margin=10))
        self.resize(780, 420)
        self.table.activated.connect(self._reopen)
        self._refresh()

    @property
    def _chosen(self) -> Session:
        return self._sessions[self.table.currentIndex().row()]

    def _refresh(self) -> None:
        self._sessions = _others(self._autosave)
        self.table.set_count(len(self._sessions))
        self.table.select_rows(range(len(self._sessions))[:1])
        for each in (self.discard, self.reopen):
            each.setEnabled(bool(self._sessions))

    def _reopen(self) -> None:
        self._autosave.reopen(self._chosen)
        self.accept()

    def _discard(self) -> None:
        session = self._chosen
        if ask(self, f"Discard the session of {_when(session)} for good?", "Discard"):
            if not discard(session):
                self.remark.setText("That session is open in another window.")
            self._refresh()
