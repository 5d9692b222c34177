"""A stage's split pattern: coloured by alternative, put into words, and edited as you type."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QTextEdit, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing.splitting import with_stage_pattern
from tokviz.engine.explain.stage_changes import StageChanges
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.alternatives import (
    Alternative,
    alternatives_of,
    check_typed,
    on_one_line,
)
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.style.colours import SLOTS
from tokviz.ui.editor.exact_text import FittedField
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets.controls import MenuButton, button
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import ShortLabel, label
from tokviz.ui.widgets.utf16 import Utf16

STEP = "Change the split pattern"
_AFTER_TYPING = 300  # milliseconds
_BEHAVIOURS = {
    "Isolated": "The first alternative that matches wins.",
    "Removed": "What matches is dropped.",
    "MergedWithPrevious": "A match ends a piece.",
    "MergedWithNext": "A match begins a piece.",
    "Contiguous": "Matches in a row are one piece.",
}


def before_pattern_edit(workspace: Workspace) -> Tokenizer | None:
    """Gives the version before the pattern was changed, if that is the tokenizer's last edit."""
    entry = workspace.opened.current
    return (
        entry.history[-2] if entry.can_undo and entry.steps.get(entry.tokenizer) == STEP else None
    )


class _PatternField(FittedField):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # a pattern has one line
            super().keyPressEvent(event)


class PatternPane(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, theme = workspace, workspace.theme
        self.pattern = Pattern("")  # the one in use, or the one that was just applied
        self._stage: StageChanges | None = None
        self._alternatives: list[Alternative] = []
        self.field, self.note = _PatternField(theme, "Split pattern"), ShortLabel()
        self.field.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        self.problem = label(wraps=True)
        self.problem.setProperty("tone", "error")
        known = {name: partial(self._choose, source) for name, source in splits.BY_NAME.items()}
        self.known = MenuButton("Known", known, hint="Try a well-known pattern.")
        self.revert = button(
            "Revert", self._revert, hint="Go back to the pattern before your edit."
        )
        columns = [
            Column("#", lambda at: str(at + 1), 50, True, swatch=self._colour),
            Column(
                "Alternative", lambda at: printable(self._alternatives[at].source), 180, minor=True
            ),
            Column("Takes", lambda at: printable(self._alternatives[at].words), 0, least=370),
            Column("Times", self._count, 54, True, "In this text."),
        ]
        self.table = Table(theme, "Alternatives", columns)
        self.table.setMinimumHeight(1)
        head = row(
            label("Split pattern", "title"), self.note, form(theme, row(self.revert, self.known))
        )
        head.setStretchFactor(self.note, 1)
        self.setLayout(column(head, self.field, self.problem, self.table))
        self._apply_soon = workspace.jobs.later(_AFTER_TYPING, self._apply)
        self.field.edited.connect(self._apply_soon.start)
        self._shown_for: object = None

    def _colour(self, number: int) -> str:
        return self._workspace.theme.look.palette.fills[number % SLOTS]

    def _count(self, number: int) -> str:
        assert self._stage and self._stage.marks
        return f"{self._stage.marks.counts[number]:,}"

    def show_stage(self, stage: StageChanges) -> None:
        assert stage.marks
        split, self._stage = stage.marks.split, stage
        self.table.set_count(0)
        self.pattern = on_one_line(split.pattern)
        self._alternatives = alternatives_of(self.pattern)
        self.table.set_count(len(self._alternatives))
        keeps_matches = split.keeps_matches and "Isolated"
        self.note.setText(_BEHAVIOURS[keeps_matches or split.behavior])
        self.field.setReadOnly(self._workspace.theme.presenting)
        # What is being typed stays while only the text changes.
        if self._shown_for != (subject := (self._workspace.tokenizer, stage.place)):
            self._shown_for = subject
            self._apply_soon.stop()
            self.field.show_text(self.pattern.source)
            self._show_problem("")
        self._paint_field()

    def _show_problem(self, text: str) -> None:
        self.problem.setText(text and f"{text} The last good one is in use.")
        self.problem.setVisible(bool(text))
        self.revert.setVisible(bool(text or before_pattern_edit(self._workspace)))

    def _paint_field(self) -> None:
        """Colours each alternative, unless the field holds something else than the pattern."""
        units, selections = Utf16(self.pattern.source), []
        is_in_use = self.field.exact == self.pattern.source
        for number, alternative in enumerate(self._alternatives if is_in_use else ()):
            start, end = map(units.units, alternative.span)
            cursor, look = QTextCursor(self.field.document()), QTextCharFormat()
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            look.setBackground(QColor(self._colour(number)))
            selection = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = cursor, look
            selections.append(selection)
        self.field.setExtraSelections(selections)

    def _choose(self, source: str) -> None:
        self.field.show_text(source)
        self._apply()

    def _revert(self) -> None:
        if before_pattern_edit(self._workspace):
            self._workspace.opened.undo_edit()
        else:
            self._choose(self.pattern.source)

    def _apply(self) -> None:
        workspace, typed = self._workspace, replace(self.pattern, source=self.field.exact)
        if not self._stage or self._shown_for != (workspace.tokenizer, self._stage.place):
            return  # another tokenizer has been chosen meanwhile
        try:
            check_typed(typed, workspace.text)
        except TokvizError as error:
            self._show_problem(str(error))
        else:
            self._show_problem("")
            if typed != self.pattern:
                self.pattern = typed
                changed = with_stage_pattern(workspace.tokenizer, self._stage.place, typed)
                workspace.opened.edit(changed, STEP, amends=True)
        self._paint_field()
