"""A line too long for Qt is shown in parts, and edited as the one line that it is."""

import random

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QTextCursor
from PySide6.QtWidgets import QApplication

from tests.support.driver import CTRL

Key = Qt.Key
LINE = '{"a":"b😎","c":[1,2]},' * 1200


def place(app, first, last=None):
    cursor = app.editor.textCursor()
    cursor.setPosition(first)
    cursor.setPosition(first if last is None else last, QTextCursor.MoveMode.KeepAnchor)
    app.editor.setTextCursor(cursor)


def test_edits_around_the_breaks_are_those_of_a_string(app):
    app.editor.setPlainText(text := LINE)
    app.settle()
    assert "shown in parts" in app.inspect.text.note.text()
    app.editor.setFocus()
    chance = random.Random(1)
    for _ in range(60):
        document = app.editor.document()
        edge = document.findBlockByNumber(chance.randrange(1, document.blockCount())).position()
        cursor = QTextCursor(document)
        cursor.setPosition(edge)
        cursor.movePosition(QTextCursor.MoveOperation.Left, n=chance.randrange(3))
        if chance.random() < 0.2:
            cursor.movePosition(QTextCursor.MoveOperation.Right, QTextCursor.MoveMode.KeepAnchor, 4)
        app.editor.setTextCursor(cursor)
        start, end = app.editor.caret_span()
        typed = chance.choice(["x", "😎", "\n", Key.Key_Backspace, Key.Key_Delete])
        if isinstance(typed, str):
            app.type(typed)
        else:
            app.key(typed)
            if start == end:
                start, end = (start - 1, end) if typed == Key.Key_Backspace else (start, end + 1)
            typed = ""
        text = text[:start] + typed + text[end:]
        assert app.workspace.text == text
    while app.workspace.text != LINE:
        app.key(Key.Key_Z, CTRL)
    assert app.editor.document().toPlainText().replace("\n", "") == LINE
    app.settle()
    assert app.ids == app.workspace.tokenizer.encode(LINE).ids.tolist()


def test_an_input_method_adds_no_break_and_a_paste_replaces_all(app):
    app.editor.setPlainText(LINE)
    app.settle()
    place(app, 3)
    for composing, committed in (("ni", ""), ("", "你")):
        event = QInputMethodEvent(composing, [])
        event.setCommitString(committed)
        QApplication.sendEvent(app.editor, event)
    assert app.workspace.text == f"{LINE[:3]}你{LINE[3:]}"
    app.editor.selectAll()
    app.paste("short")
    app.type("!")
    assert app.workspace.text == "short!"
