"""Copying and saving pictures and tables."""

import csv
import io
from xml.etree import ElementTree

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QProgressDialog

import tokviz
from tests.support.driver import CTRL, SHIFT
from tests.support.right_click import copied, on_token, right_click
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.widgets.dialogs import show_dialog
from tokviz.ui.widgets.export_actions import offer_of


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def words_in(svg):
    return "".join(ElementTree.parse(svg).getroot().itertext())


def shown_table(app, value, count):
    table = Table(app.workspace.theme, "Trial", [Column("<b>", value, 0)])
    table.set_count(count)
    show_dialog(app.window, "Trial", table, (300, 200))
    return table


def test_tokens_are_copied_whole_or_as_selected(app):
    app.retype("= one & two")
    ids = tokviz.load().encode("= one & two").ids.tolist()
    menu = on_token(app, app.chips, 1)
    rows = cells(copied(menu["Copy table as CSV"]))
    assert rows[:3] == [["#", "Token", "Id"], ["1", "'=", str(ids[0])], ["2", "·one", str(ids[1])]]
    assert [int(row[2]) for row in rows[1:]] == ids
    assert app.notice == f"Copied {len(ids)} rows as CSV."
    assert r"\&" in copied(menu["Copy table as LaTeX"])
    menu["Copy picture"].trigger()
    whole = QApplication.clipboard().image()

    app.click_token(app.chips, 2, SHIFT)
    menu = on_token(app, app.chips, 2)
    assert len(copied(menu["Copy table as Markdown"]).splitlines()) == 2 + 2
    assert app.notice == "Copied the selection as Markdown."
    menu["Copy picture"].trigger()
    assert 0 < QApplication.clipboard().image().width() < whole.width()

    app.retype("")
    assert right_click(app, app.chips) == {}


def test_save_view_saves_what_is_on_screen_and_moves_nothing(app, tmp_path):
    def saved(name):
        app.files_are(tmp_path / name)
        app.key(Qt.Key.Key_E, CTRL)
        return tmp_path / name

    app.retype("<b>one")
    app.settle()
    place, banner = app.inspect.geometry(), app.window.banner
    top = app.inspect.mapTo(app.window, place.topLeft())
    assert "Spelling" not in words_in(saved("chips.svg"))
    app.key(Qt.Key.Key_F7)
    assert "Spelling" in words_in(saved("table.svg"))
    assert cells(saved("table.csv").read_text("utf-8"))[0][:3] == ["#", "Token", "Id"]
    assert saved("table.pdf").read_bytes().startswith(b"%PDF")
    app.key(Qt.Key.Key_F8)
    assert "Split pattern" in words_in(saved("stages.svg"))

    app.settle()
    assert app.notice.startswith("Saved a picture of “Stages”")
    assert (app.inspect.geometry(), app.inspect.mapTo(app.window, place.topLeft())) == (place, top)
    assert banner.expiry.isActive()
    banner.expiry.timeout.emit()
    assert not app.notice

    app.tab("data")
    app.key(Qt.Key.Key_E, CTRL)
    assert (app.workspace.view, app.notice) == ("data", "This view shows no picture or table yet.")

    app.tab("vocabulary")
    app.settle()
    assert not QImage(str(saved("entries.png"))).isNull()
    assert "the rows on screen" in app.notice
    (tmp_path / "folder.png").mkdir()
    saved("folder.png")
    assert "folder.png" in app.notice
    assert banner.dismiss.isVisible()
    assert not banner.expiry.isActive()


def test_text_in_a_table_stays_text_in_its_picture(app, tmp_path):
    table = shown_table(app, lambda row: "</text>&\x1b\ufffe", 1)
    app.files_are(tmp_path / "table.svg")
    offer_of(table).save()
    assert all(text in words_in(tmp_path / "table.svg") for text in ("<b>", "</text>&"))
    texts = ElementTree.parse(tmp_path / "table.svg").findall(".//{*}text")
    assert {each.get("font-family").rpartition(",")[2] for each in texts} == {"sans-serif"}


def test_a_long_table_gives_nothing_if_it_is_cancelled_or_changes_meanwhile(app):
    def value(row):
        if row == 2500:
            interruptions.pop()()
        return "a"

    table = shown_table(app, value, 5000)
    interruptions = [lambda: table.set_count(9), lambda: table.findChild(QProgressDialog).cancel()]
    QApplication.clipboard().setText("before")
    offer_of(table).copy_table("md")
    assert not app.notice
    offer_of(table).copy_table("md")
    assert "changed while" in app.notice
    assert QApplication.clipboard().text() == "before"
