"""Typing, presenting and copying in Merges and Compare, and the merges that a look-up skips."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QComboBox, QPlainTextEdit

from tests.support.compare import both, bpe
from tests.support.driver import CTRL
from tokviz.engine.tokenizer.labels import plain
from tokviz.ui.editor.exact_text import read_exact
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.export_actions import offer_of, offers_on_screen

Key = Qt.Key


def in_inspects_editor(app):
    document = app.editor.document()
    return "".join(read_exact(document, 0, document.characterCount() - 1))


def symbols(merges):
    return [symbol.id for symbol in merges.symbols.frame.symbols]


def forms_on_screen(view):
    kinds = (QAbstractButton, QComboBox, QPlainTextEdit)
    return [each for kind in kinds for each in view.findChildren(kind) if each.isVisible()]


def open_bpe(app, path, spec):
    path.write_text(both(spec)[1].to_str())
    app.drop(path)


@pytest.mark.parametrize("name", ["merges", "compare"])
def test_typing_changes_the_one_text(app, name):
    app.editor.setPlainText("😀a\r\nb\xa0")
    box = app.tab(name).text
    box.setFocus()
    app.key(Key.Key_Right)
    app.type("aé np", box)
    assert app.workspace.text == in_inspects_editor(app) == "😀aé npa\r\nb\xa0"
    app.key(Key.Key_Z, CTRL)
    assert app.workspace.text == box.exact == "😀a\r\nb\xa0"
    app.key(Key.Key_P)  # also Compare's key for the previous difference
    app.key(Key.Key_Delete)
    assert app.workspace.text == in_inspects_editor(app) == "😀p\r\nb\xa0"
    app.tab("inspect")
    app.retype("new")
    assert app.tab(name).text.exact == "new"


def test_a_long_paste_is_kept_whole_and_can_be_undone(app):
    app.editor.setPlainText("end")
    box = app.tab("merges").text
    box.setFocus()
    box.insertFromMimeData(clipboard.mime_data("a line\n" * 3000))
    app.type("x", box)
    assert app.workspace.text == "a line\n" * 3000 + "end"
    assert "Inspect" in box.placeholderText()
    app.key(Key.Key_Z, CTRL)
    assert (app.workspace.text, box.exact, box.isReadOnly()) == ("end", "end", False)


def test_merges_follow_the_word_being_typed(app):
    merges = app.tab("merges")
    app.retype("one thing", merges.text)
    app.qtbot.waitUntil(lambda: symbols(merges) == list(b" thing"))
    app.key(Key.Key_Escape)
    app.key(Key.Key_Right)
    assert merges.transport.position == 1


def test_merges_anyway_are_those_without_the_look_up(app, tmp_path):
    merging = bpe(["a", "b", "c", "bc", "ab", "abc"], [["b", "c"], ["a", "b"], ["ab", "c"]])
    looking_up = merging | {"model": merging["model"] | {"ignore_merges": True}}
    open_bpe(app, tmp_path / "whole.json", looking_up)
    app.editor.setPlainText("abca")
    merges = app.tab("merges")
    assert not merges.anyway.isVisible()
    app.editor.setPlainText("abc")
    assert len(merges.walk) == 1
    app.click(merges.anyway)
    app.click(merges.transport.last)
    assert symbols(merges) == both(merging)[1].encode("abc").ids != app.ids
    assert plain(merges.sentence.phrase).startswith("Merges alone stop at 2 tokens.")
    assert app.ids == both(looking_up)[1].encode("abc").ids


def test_a_clicker_goes_through_every_piece_and_back(app):
    app.editor.setPlainText("the thin<|endoftext|> tin")
    merges = app.tab("merges")
    app.window.presenting.toggle()
    assert forms_on_screen(merges) == [merges.text]
    shown, results = [], []
    while (place := (merges.walk.piece, merges.transport.position)) not in shown:
        shown.append(place)
        if merges.transport.position == len(merges.walk):
            results += symbols(merges)
        app.key(Key.Key_PageDown)
    special = app.workspace.tokenizer.token_to_id("<|endoftext|>")
    assert results == [each for each in app.ids if each != special]
    for place in reversed(shown):
        assert (merges.walk.piece, merges.transport.position) == place
        app.key(Key.Key_PageUp)
    app.key(Key.Key_Escape)
    assert merges.text.isVisible()
    app.key(Key.Key_Right)
    assert merges.transport.position == 1


def test_merges_offers_its_page_pictures_and_tables(app, tmp_path):
    app.editor.setPlainText("thing")
    merges = app.tab("merges")
    app.files_are(tmp_path / "page")
    app.click(merges.save_page)
    app.settle()
    assert "holds the vocabulary “starter”" in (tmp_path / "page.html").read_text("utf-8")
    names = {offer.name for offer in offers_on_screen(merges)}
    assert names == {"Pieces", "Symbols", "Merge tree", "Steps"}


def test_compare_follows_typing_is_presented_and_is_copied(app, tmp_path):
    open_bpe(app, tmp_path / "joins.json", bpe(["a", "b", "c", "ab"], [["a", "b"]]))
    open_bpe(app, tmp_path / "apart.json", bpe(["a", "b", "c"]))
    view = app.tab("compare")
    app.click(view.ticks.boxes[0])
    app.retype("abcab", view.text)
    app.qtbot.waitUntil(
        lambda: bool(view.alignment) and view.alignment.text == "abcab", timeout=60_000
    )
    offer_of(view.lanes).copy_table("csv")
    assert QGuiApplication.clipboard().text().splitlines() == [
        "Text,joins,apart,Differs",
        *("ab,ab,a b,yes", "c,c,c,", "ab,ab,a b,yes"),
    ]
    app.window.presenting.toggle()
    assert forms_on_screen(view) == [view.text]
    visited = []
    for key in (Key.Key_PageUp, Key.Key_PageUp, Key.Key_PageUp, Key.Key_Space, Key.Key_Space):
        app.key(key)
        visited.append(view.lanes.selection.start)
    assert visited[-3:] == [0, 2, 2]
    app.key(Key.Key_Escape)
    assert view.pair.isVisible()


def test_compare_shows_a_pasted_text_from_its_start_as_chips_and_flowing(app, made):
    app.drop(made / "bytes.json")
    view = app.tab("compare")
    view.text.setFocus()
    view.text.selectAll()
    view.text.insertPlainText("مرحبا بالعالم 人人 and more\n" * 60)
    for mode in ("chips", "flowing"):
        app.click(view.modes.buttons[mode])
        app.settle()
        rows = [row for row, _ in view.lanes.visible_rows()]
        assert (rows[0].start, rows[0].right_to_left) == (0, True)
        first, second = (view.lanes.area_of(segment) for segment in (0, 1))
        assert first.left() > second.left()


def test_loose_bytes_in_merges_stand_under_their_character(app):
    app.editor.setPlainText("😎")
    symbols = app.tab("merges").symbols
    assert [
        each.character for band in symbols._layout(symbols.frame).bands.values() for each in band
    ] == ["😎"]
