"""An exercise in the window. It takes the place of the views, which would show the answer."""

from collections.abc import Iterable, Set
from html import escape

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QIntValidator, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy

from tokviz.engine.tokenizer.labels import Phrase
from tokviz.lessons.captions import phrase_html
from tokviz.lessons.exercises import Exercise
from tokviz.ui.lessons.rich_text import RichText
from tokviz.ui.state.theme import Theme
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, row

_QUESTION_PIXELS, _VERDICT_PIXELS = 22, 17


class ExerciseCard(Card):
    def __init__(self, theme: Theme) -> None:
        self.question = RichText(theme, _QUESTION_PIXELS, "Exercise")
        self.verdict = RichText(theme, _VERDICT_PIXELS, "Verdict")
        self.count, self.check = QLineEdit(), button("Check", self._check)
        super().__init__(
            "Exercise", self.question, row(self.count, self.check, None), self.verdict, None
        )
        self._theme = theme
        self.exercise: Exercise | None = None
        self._marked: set[str] = set()  # the choice or the cuts
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.count.setValidator(QIntValidator(0, 10**6, self))
        self.count.setPlaceholderText("Tokens")
        self.count.setAccessibleName("Count")
        self.count.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.count.returnPressed.connect(self._check)
        self.question.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.question.anchorClicked.connect(self._follow_click)

    def ask(self, exercise: Exercise) -> None:
        self.exercise, self._marked = exercise, set()
        self.count.clear()
        self.count.setVisible(exercise.count is not None)
        self.check.setVisible(not exercise.choices)
        self.question.show_html(self._html)
        self._say([])
        if exercise.count is not None:
            self.count.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.question.most_height = self.height() * 70 // 100
        self.verdict.most_height = self.height() * 18 // 100
        self.question.show_html(self._html)

    def _follow_click(self, link: QUrl) -> None:
        assert self.exercise
        name = link.path()
        if self.exercise.choices:
            self._marked = {name}
            self._judge(name)
        else:
            self._marked ^= {name}
            self._say([])
        cursor = self.question.textCursor()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        self.question.show_html(self._html)
        cursor = self.question.textCursor()  # so that Tab goes on from the same link
        cursor.setPosition(start)
        cursor.setPosition(end, cursor.MoveMode.KeepAnchor)
        self.question.setTextCursor(cursor)

    def _check(self) -> None:
        assert self.exercise
        if self.exercise.symbols:
            self._judge(set(map(int, self._marked)))
        elif self.count.hasAcceptableInput():
            self._judge(self.count.locale().toInt(self.count.text())[0])

    def _judge(self, answer: str | int | Set[int]) -> None:
        assert self.exercise
        is_right, why = self.exercise.mark(answer)
        self._say(why, "good" if is_right else "caution")

    def _say(self, phrase: Phrase, tone: str = "text") -> None:
        def html() -> str:
            words = phrase_html(phrase, self.verdict.token)
            return f'<p style="color: {self._theme.look.names[tone]}">{words}</p>'

        self.verdict.show_html(html)

    def _html(self) -> str:
        if not (exercise := self.exercise):
            return ""

        def written(phrase: Phrase) -> str:
            return phrase_html(phrase, self.question.token)

        words = [f"{word.times or ''} {written([*word.tokens])}" for word in exercise.rows]
        lines = [
            f"<p><b>{written(exercise.question)}</b></p>",
            _table(map(_cell, words), 3 if len(words) <= 6 else 5),
        ]
        lines.append(f'<p><small class="muted">{escape(exercise.rule)}</small></p>')
        for given in exercise.given:
            entries = (
                f"{written(entry)} <small>{escape(figure)}</small>" for entry, figure in given
            )
            lines.append(_table(map(_cell, entries), 6))
        choices = (self._button(name, written(pair)) for name, pair in exercise.choices.items())
        cells = []
        for gap, symbol in enumerate(exercise.symbols, -1):
            if gap >= 0:
                cells.append(self._button(str(gap), "|" if str(gap) in self._marked else "┊"))
            cells.append(f"<td>{self.question.token(symbol, is_plain=True)}</td>")
        hint = "Click a pair:" if exercise.choices else "Click each gap where a token ends:"
        if exercise.count is None:
            lines.append(f"<p><small><b>{hint}</b></small></p>")
        columns = 5 if len(exercise.choices) <= 10 else 7
        return "".join([*lines, _table(choices, columns), _table(cells, 32)])

    def _button(self, name: str, content: str) -> str:
        """Returns a cell that can be clicked, and shows whether it has been."""
        colours, is_marked = self._theme.look.names, name in self._marked
        fill, ink = ("accent", "paper") if is_marked else ("window", "muted")
        style = f"text-decoration: none; color: {colours[ink]}"
        link = f'<a href="answer:{name}" style="{style}">&nbsp;{content}&nbsp;</a>'
        return f'<td bgcolor="{colours[fill]}" align="center" style="white-space: pre">{link}</td>'


def _cell(content: str) -> str:
    return f'<td style="padding-right: 24px; white-space: pre">{content}</td>'


def _table(cells: Iterable[str], columns: int) -> str:
    """Lays cells out in rows, as Qt's HTML has no other way to set things apart."""
    listed = list(cells)
    rows = ("".join(listed[at : at + columns]) for at in range(0, len(listed), columns))
    inside = "".join(f'<tr valign="middle">{each}</tr>' for each in rows)
    return inside and f'<table cellspacing="5" cellpadding="2">{inside}</table>'
