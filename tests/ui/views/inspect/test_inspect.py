import json
import random
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QTextCursor, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QDialog, QLabel

import tokviz
from tests.support import compare, small
from tests.support.driver import CTRL, SHIFT
from tests.support.texts import AWKWARD
from tokviz.ui.tokens.table import Table
from tokviz.ui.views.inspect.paste_ids import PasteIds
from tokviz.ui.widgets.plain import literal, tip

Key = Qt.Key
FRAGILE = "\ufeffa\r\nb\rc\u00a0d\u2028e\u2029f\0g ␍⏎ 😎\ufdd0\ufffc\n"


def fresh(text):
    return tokviz.load().encode(text).ids.tolist()


def test_first_launch_shows_a_coloured_sample(app):
    assert app.count_text == f"{len(fresh(app.workspace.text))} tokens"
    picture = app.chips.grab().toImage()
    corners = (app.chips.area_of(n).topLeft().toPoint() + QPoint(3, 2) for n in range(10))
    colours = [picture.pixelColor(corner).name() for corner in corners]
    assert set(colours) <= set(app.workspace.theme.look.palette.fills)
    assert all(map(str.__ne__, colours, colours[1:]))


def test_tokens_follow_each_key_with_no_delay(app):
    app.retype("")
    for char in "a 😎\n<s>":
        app.type(char)
        assert app.ids == fresh(app.workspace.text)
        assert app.count_text.startswith(f"{len(app.ids)} token")
    app.key(Key.Key_Return, SHIFT)
    assert app.workspace.text == "a 😎\n<s>\n"


def test_pasted_text_survives_editing_undoing_and_copying(app):
    app.retype("")
    app.paste(FRAGILE)
    app.type("x")
    assert (app.workspace.text, app.ids) == (FRAGILE + "x", fresh(FRAGILE + "x"))
    app.retype("gone")
    for _ in range(9):
        if app.workspace.text != FRAGILE + "x":
            app.key(Key.Key_Z, CTRL)
    app.editor.selectAll()
    copied = app.editor.createMimeDataFromSelection()
    assert copied.data("text/plain").data().decode() == FRAGILE + "x"


def test_random_edits_keep_editor_and_text_together(app):
    chance, text = random.Random(1), app.workspace.text
    for _ in range(150):
        start, end = sorted(chance.randint(0, len(text)) for _ in range(2))
        end, new = min(end, start + 6), chance.choice([FRAGILE, *AWKWARD[:30]])
        cursor = app.editor.textCursor()
        cursor.setPosition(len(text[:start].encode("utf-16-le")) // 2)
        cursor.setPosition(len(text[:end].encode("utf-16-le")) // 2, QTextCursor.KeepAnchor)
        app.editor.setTextCursor(cursor)
        app.paste(new)
        text = text[:start] + new + text[end:]
        assert app.workspace.text == text
    assert app.ids == fresh(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_opened_text_is_exact(app, encoding, tmp_path):
    text = "plain words first\r\nand then\u00a0more\u2028of them 😎\r\n" * 3
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    app.drop(tmp_path / "a.txt")
    assert (app.workspace.text, app.ids) == (text, fresh(text))


def test_another_encoding_is_a_named_guess_that_can_be_changed(app, tmp_path):
    content = "Всё смешалось в доме Облонских. Жена узнала об этом.".encode("cp1251")
    (tmp_path / "a.txt").write_bytes(content)
    app.drop(tmp_path / "a.txt")
    assert "which is a guess" in app.notice
    app.answer("koi8-r")
    app.click(app.window.banner.action)
    assert app.workspace.text == content.decode("koi8-r")


def test_lone_surrogate_is_replaced_and_said(app):
    app.editor.setPlainText("a\ud800")
    assert (app.workspace.text, "surrogate" in app.notice) == ("a\ufffd", True)


def test_selection_and_hover_are_linked_both_ways(app):
    app.retype("😎😎 the end")
    app.settle()
    the = len(fresh("😎😎"))
    app.click_token(app.chips, the)
    app.settle()
    assert app.inspect.ids.canvas.selection == range(the, the + 1)
    assert app.editor.extraSelections()[0].cursor.selectedText() == " the"
    facts = app.inspect.details.facts.facts
    assert (facts["Span"], facts["Bytes"]) == ("characters 2–6", "20 74 68 65")
    app.click_token(app.inspect.ids.canvas, 0)
    assert app.chips.selection == range(1)
    app.editor.setFocus()
    app.key(Key.Key_End)
    for _ in range(6):
        app.key(Key.Key_Left, SHIFT)
    app.settle()
    assert app.chips.selection == range(the, the + 2)
    assert "2 tokens" in app.inspect.tokens.note.text()
    cursor = app.editor.textCursor()
    cursor.setPosition(6)
    app.qtbot.mouseMove(app.editor.viewport(), app.editor.cursorRect(cursor).center())
    assert app.workspace.hover == the
    app.qtbot.mouseMove(app.chips.viewport(), app.chips.area_of(the + 1).center().toPoint())
    app.settle()
    assert app.editor.extraSelections()[1].cursor.selectedText() == " end"


def test_keyboard_moves_through_tokens(app):
    app.retype("one two\nthree four")
    app.settle()
    app.key(Key.Key_Escape)
    assert not app.editor.hasFocus()
    app.chips.setFocus()
    for key, modifiers, expected in [
        (Key.Key_Home, Qt.NoModifier, range(1)),
        (Key.Key_Right, Qt.NoModifier, range(1, 2)),
        (Key.Key_Right, SHIFT, range(1, 3)),
        (Key.Key_Home, Qt.NoModifier, range(1)),
        (Key.Key_Down, Qt.NoModifier, range(3, 4)),
    ]:
        app.key(key, modifiers)
        assert app.workspace.selection == expected
    assert app.chips.accessibleName() == "Tokens"
    assert app.chips.accessibleDescription().startswith("th")


def test_find_by_text_and_by_id(app):
    app.retype("a the b the")
    app.settle()
    bar = app.inspect.tokens.find_bar
    app.key(Key.Key_F, CTRL)
    app.type("b", bar.field)
    assert (app.workspace.selection, bar.result.text()) == (range(2, 3), "1 of 1")
    bar.by.choose("id")
    app.retype(str(app.ids[1]), bar.field)
    first = app.workspace.selection
    app.key(Key.Key_Return)
    assert {first, app.workspace.selection} == {range(1, 2), range(3, 4)}


def test_switches(app, made):
    app.drop(made / "wordpiece.json")
    theirs = compare.theirs_from(made / "wordpiece.json")
    app.retype("a [MASK]")
    assert app.ids == theirs.encode("a [MASK]").ids
    app.click(app.inspect.tokens.switches.add_special)
    app.choose(app.inspect.tokens.switches.policy, "plain")
    theirs.encode_special_tokens = True
    assert app.ids == theirs.encode("a [MASK]", add_special_tokens=False).ids
    app.choose(app.inspect.tokens.switches.policy, "raise")
    assert "[MASK]" in app.inspect.tokens.problem.text()
    app.key(Key.Key_Backspace)
    assert not app.inspect.tokens.problem.isVisible()


def test_losses_are_marked_and_listed(app, made):
    assert "exactly" in app.window.status.round_trip.text()
    app.drop(made / "wordpiece.json")
    app.retype("a \u200b b ⚗")
    app.settle()
    cells = list(app.chips.cells.onwards(0))
    assert [cell.after_loss for cell in cells] == [False, False, True, False, False]
    assert cells[3].label.kind == "unknown"
    app.click(app.window.status.round_trip)
    dialog = app.window.status.findChild(QDialog)
    assert "U+200B" in dialog.findChild(Table).model().index(0, 2).data()
    dialog.accept()


def test_flowing_text_is_shaped_whole(app):
    text = "مرحبا بالعالم ok 👩\u200d👩\u200d👧 नमस्ते"
    app.retype(text)
    app.inspect.tokens.modes.choose("flowing")
    ((row, _),) = app.chips.visible_rows()
    assert row.line._layout.text() == text
    assert not row.line._layout.formats()
    assert app.chips.area_of(0).left() > app.chips.area_of(3).left()
    assert {box.cell.start for box in row.boxes} == set(range(len(app.ids)))


@pytest.mark.parametrize("name", ["bytes.json", "wordpiece.json", "unigram.json", "llama.model"])
@pytest.mark.parametrize("mode", ["chips", "flowing", "table", "stages"])
def test_every_way_of_seeing_takes_awkward_text(app, made, name, mode):
    app.workspace.opened.add(tokviz.load(made / name)._inner)
    app.inspect.tokens.modes.choose(mode)
    for text in ("", "\n", "\n".join(AWKWARD), "".join(AWKWARD) * 3):
        app.editor.setPlainText(text)
        starts = [row.start for row in app.chips.rows.onwards(0)]
        assert starts == sorted(set(starts))
        assert all(app.chips.rows.holding(start).start == start for start in starts)
        app.workspace.select(range(len(app.ids) // 2, len(app.ids)))
        assert not app.window.grab().isNull()


def test_table_holds_the_same_tokens(app):
    app.inspect.tokens.modes.choose("table")
    table = app.inspect.tokens.table
    assert [int(table.model().index(row, 2).data()) for row in range(table.count)] == app.ids
    app.click(table.viewport(), table.visualRect(table.model().index(1, 1)).center())
    assert app.workspace.selection == range(1, 2)


def test_users_text_stays_text(app, made, tmp_path):
    (tmp_path / "<s>a&b.json").write_bytes((made / "fallback.json").read_bytes())
    app.drop(tmp_path / "<s>a&b.json")
    app.retype("<s><b>x")
    app.inspect.tokens.modes.choose("stages")
    app.workspace.select(range(1))
    app.settle()
    assert all(each.textFormat() == Qt.PlainText for each in app.window.findChildren(QLabel))
    assert app.window.top_bar.picker.text().startswith(literal("<s>a&b"))
    assert literal("a&b") == "a&&b"
    assert QTextDocumentFragment.fromHtml(tip("<s>")).toPlainText() == "<s>"
    assert "<b>x" in "".join(
        str(c.label) for c in app.inspect.tokens.stages.pieces.cells.onwards(0)
    )


def test_paste_ids(app):
    app.inspect.text.paste_ids()
    dialog = app.window.findChild(PasteIds)
    dialog.field.setPlainText("tensor([[-100, 116, 104, 101, 99999]])")
    assert dialog.text.toPlainText() == "the"
    assert all(words in dialog.verdict.text() for words in ("-100", "other ids", "99999"))
    app.click(dialog.use)
    assert app.workspace.text == "the"


def test_copy_and_save(app, tmp_path):
    app.retype("<b>one & two")
    app.choose(app.inspect.ids.copy_button, "Ids as JSON")
    assert json.loads(QApplication.clipboard().text()) == app.ids
    for kind in ("png", "svg", "html"):
        app.files_are(tmp_path / f"view.{kind}")
        app.menu("Save view")
    assert QImage(str(tmp_path / "view.png")).width() > 100
    assert "two" in "".join(ElementTree.parse(tmp_path / "view.svg").getroot().itertext())
    page = (tmp_path / "view.html").read_text("utf-8")
    assert ("<b>" not in page, "&amp;" in page, "http" not in page) == (True, True, True)


def test_long_text_shows_at_once_and_completes(app):
    text = small.CORPUS * 100
    app.editor.setPlainText(text)
    assert app.chips.area_of(0)
    assert "so far" in app.count_text
    app.settle()
    app.editor.setFocus()
    app.key(Key.Key_End, CTRL)
    app.type("!")
    app.settle()
    assert app.ids == fresh(text + "!")
    assert app.chips.area_of(len(app.ids) - 1)


def test_text_without_seams_is_encoded_in_the_background(app):
    unsplit = tokviz.train([small.CORPUS], 400, None)
    app.workspace.opened.add(unsplit._inner)
    app.editor.setPlainText(small.CORPUS * 5)
    app.type("ab")
    app.settle()
    assert app.ids == unsplit.encode("ab" + small.CORPUS * 5).ids.tolist()
