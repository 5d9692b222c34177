"""However the text was replaced, and however large it is, Ctrl+Z brings it back."""

import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor

import tokviz
from tests.support.driver import CTRL, SHIFT
from tokviz.ui.editor.exact_text import read_exact

NOTES = "my\u00a0notes 😎\n"


def open_a_large_file(app, folder):
    (folder / "a.txt").write_text("a line of text\n" * 50_000)
    app.drop(folder / "a.txt")


def paste_a_long_line(app, _):
    app.paste("x" * 21_000)


def choose_an_example(app, _):
    app.choose(app.inspect.text, "Code")


def open_a_workspace(app, folder):
    (folder / "a.tokviz").write_text('{"format": "tokviz workspace", "version": 2, "text": "b"}')
    app.drop(folder / "a.tokviz")


@pytest.mark.parametrize(
    "replace", [open_a_large_file, paste_a_long_line, choose_an_example, open_a_workspace]
)
def test_a_replacement_is_undone_and_redone(app, replace, tmp_path):
    app.retype(NOTES)
    replace(app, tmp_path)
    app.settle()
    replaced = app.workspace.text
    app.editor.setFocus()
    app.key(Qt.Key.Key_Z, CTRL)
    app.settle()
    assert (app.workspace.text, app.editor.isReadOnly(), app.workspace.text_path) == (
        NOTES,
        False,
        None,
    )
    app.chips.setFocus()  # the keys work from anywhere
    app.key(Qt.Key.Key_Z, CTRL | SHIFT)
    assert app.workspace.text == replaced != NOTES


def test_a_lesson_keeps_the_history(app):
    app.retype("one\n")
    app.type("two")
    app.menu("1. ")
    app.settle()
    app.window.lesson_player.end()
    app.editor.undo()
    assert app.workspace.text == "one\n"


def test_random_changes_are_undone_through_states_that_were(app):
    chance, states = random.Random(0), [app.workspace.text]
    for _ in range(150):
        app.editor.moveCursor(
            chance.choice([QTextCursor.Left, QTextCursor.Up, *[QTextCursor.NoMove] * 6])
        )
        action = chance.choice(
            ["a", "😎", "\n", "␍", Qt.Key.Key_Backspace, Qt.Key.Key_Delete, "b\r\nc"]
        )
        if not isinstance(action, str):
            app.qtbot.keyClick(app.editor, action)
        else:
            (app.type if len(action) == 1 else app.paste)(action)
        states.append(app.workspace.text)
    document, earlier = app.editor.document(), reversed(states)
    while app.workspace.history.can_undo:
        app.editor.undo()
        assert app.workspace.text in earlier
        assert "".join(read_exact(document, 0, document.characterCount() - 1)) == app.workspace.text
    assert app.workspace.text == states[0]
    while app.workspace.history.can_redo:
        app.editor.redo()
    assert app.ids == tokviz.load().encode(states[-1]).ids.tolist()
