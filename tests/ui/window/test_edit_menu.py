"""The Edit menu, and right clicks on tokens and rows."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import tokviz
from tests.support.driver import CTRL, SHIFT
from tests.support.right_click import copied, on_cell, on_token, right_click
from tokviz.ui.widgets import clipboard
from tokviz.ui.window.edit_menu import EditMenu

TEXT = "the 😎 and the end and"


def enabled(menu):
    menu.aboutToShow.emit()
    entries = {each.text(): each for each in menu.actions() if each.isEnabled()}
    menu.aboutToHide.emit()
    return entries


def test_the_edit_menu_acts_on_what_has_the_focus(app):
    menu, editing = app.window.findChild(EditMenu), {"Cut", "Copy", "Paste", "Select all"}
    app.retype(TEXT)
    QApplication.clipboard().clear()
    assert editing & enabled(menu).keys() == {"Select all"}
    enabled(menu)["Select all"].trigger()
    assert (copied(enabled(menu)["Cut"]), app.workspace.text) == (TEXT, "")
    enabled(menu)["Paste"].trigger()
    assert app.workspace.text == TEXT

    app.click_token(app.chips, 0)
    assert editing & enabled(menu).keys() == {"Copy", "Select all"}
    assert copied(enabled(menu)["Copy"]) == "the"
    app.key(Qt.Key.Key_Alt)
    app.window.menuBar().setFocus()
    enabled(menu)["Select all"].trigger()
    assert copied(enabled(menu)["Copy"]) == TEXT
    tables = enabled(enabled(menu)["Copy &table"].menu())
    assert copied(tables["Ids as Markdown"]).count("\n") == len(app.ids) + 2

    field = app.tab("specials").input.pair
    field.setFocus()
    clipboard.copy(exact := "a\r\u00a0␍\u2028")
    enabled(menu)["Paste"].trigger()
    enabled(menu)["Select all"].trigger()
    enabled(menu)["Copy"].trigger()
    assert clipboard.text_of(QApplication.clipboard().mimeData()) == exact

    entries = app.tab("vocabulary").entries
    entries.table.setFocus()
    app.key(Qt.Key.Key_F, CTRL)
    assert entries.search.hasFocus()


def test_right_clicks_on_tokens_and_rows(app):
    app.retype(TEXT)
    encoded, workspace = tokviz.load().encode(TEXT), app.workspace
    first, last = encoded.tokens.index("Ġand"), len(encoded.ids) - 1
    menu = on_token(app, app.chips, first)
    wanted = {"text": " and", "id": str(encoded.ids[first]), "spelling": "Ġand"}
    assert {what: copied(menu[f"Copy {what}"]) for what in wanted} == wanted
    assert copied(menu["Copy bytes"]) == "20 61 6E 64"
    menu["Go to its next use"].trigger()
    assert workspace.selection == range(last, last + 1)

    app.click_token(app.chips, 0)
    app.click_token(app.chips, first, SHIFT)
    menu = on_token(app, app.chips, 1)
    assert copied(menu["Copy ids"]) == str(encoded.ids[: first + 1].tolist())
    assert copied(menu["Copy text"]) == "the 😎 and"
    on_token(app, app.chips, last)["Step through its merges"].trigger()
    assert (workspace.view, workspace.selection) == ("merges", range(last, last + 1))

    app.tab("inspect")
    app.key(Qt.Key.Key_F7)
    menu = on_cell(app, app.inspect.tokens.table, last - 1, 0)
    assert copied(menu["Copy row"]).split("\t")[1:3] == ["·end", str(encoded.ids[-2])]
    menu["Show in Vocabulary"].trigger()
    app.settle()
    view = app.window.views["vocabulary"]
    assert view.entry.facts.facts["Spelling"] == "Ġend"
    chip = view.entry.chip
    menu = right_click(app, chip, chip.rect().center() - chip.rect().topRight() * 0.45)
    assert copied(menu["Copy id"]) == str(encoded.ids[-2])
    workspace.select(range(1))
    view.entries.select(encoded.ids[-1])
    menu = on_cell(app, view.entries.table, view.entries.table.selected_rows[0], 0)
    menu["Find in the text"].trigger()
    assert (workspace.view, workspace.selection) == ("inspect", range(first, first + 1))
