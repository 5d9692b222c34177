"""Inspect, Vocabulary, Specials and Data, full screen and stepped by a clicker."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit

from tests.support.chat_rows import write_lines

Key = Qt.Key


def test_they_show_no_forms_and_a_clicker_steps_through_them(app, tmp_path):
    workspace, views = app.workspace, app.window.views

    def present(name):
        workspace.show_view(name)
        app.settle()
        kinds = (QAbstractButton, QComboBox, *[QLineEdit] * (name != "vocabulary"))  # its search
        assert not [w for kind in kinds for w in views[name].findChildren(kind) if w.isVisible()]
        return views[name]

    write_lines(tmp_path / "rows.jsonl", [{"text": "one"}, {"text": "two"}])
    app.tab("data").open([tmp_path / "rows.jsonl"])
    app.tab("inspect")
    app.retype("the and the")
    workspace.select(range(1))
    app.key(Key.Key_F11)
    app.qtbot.waitUntil(app.window.isActiveWindow)

    present("inspect")
    assert app.chips.rows.look.zoom > workspace.theme.look.zoom
    assert app.chips.viewport().rect().contains(app.chips.area_of(2).toRect())
    for key in (Key.Key_Space, Key.Key_PageDown, Key.Key_PageDown, Key.Key_Left):
        app.key(key)
    assert (workspace.text, workspace.selection) == ("the and the", range(1, 2))

    app.key(Key.Key_F8)
    app.settle()
    stages = app.inspect.tokens.stages
    assert stages.chosen == 2
    app.key(Key.Key_PageDown)
    assert stages.chosen == 3

    vocabulary = present("vocabulary")
    app.key(Key.Key_Space)
    assert vocabulary.entry.facts.facts["Id"] == str(app.ids[1] + 1)
    assert vocabulary.entries.search.text() == ""
    table = vocabulary.entries.table
    assert table.isColumnHidden(3)
    assert not table.isColumnHidden(6)

    data = present("data")
    app.key(Key.Key_PageDown)
    assert data.rows.row == 1

    workspace.options.specials.change(kind="chat")
    strip = present("specials").output.strips[0]
    for section in strip.sections:
        app.key(Key.Key_Space)
        assert strip.canvas.selection == section.tokens
    assert strip.sections
    assert not views["specials"].findings.isVisible()

    app.key(Key.Key_Escape)
    assert app.tab("vocabulary").entries.search.isVisible()
    app.window.resize(1600, 800)
    app.settle()
    assert not table.isColumnHidden(3)
