import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

import tokviz
from tests.support import weights
from tests.support.driver import CTRL, SHIFT
from tokviz.ui.views.shared.changes_dialog import ChangesDialog
from tokviz.ui.views.shared.prune_dialog import PruneDialog
from tokviz.ui.views.shared.setup_dialog import SetupDialog

ALT = Qt.KeyboardModifier.AltModifier


def dialog(app, entry, kind):
    app.menu(entry)
    app.settle()
    return next(each for each in app.window.findChildren(kind) if each.isVisible())


def back_in_the_window(app):
    app.settle()
    app.window.activateWindow()
    app.qtbot.waitUntil(app.window.isActiveWindow)


def test_one_history_from_the_first_edit_to_the_saved_folder(app, tmp_path):
    opened, size = app.workspace.opened, app.workspace.tokenizer.vocab_size
    app.retype("New York is the city")
    app.answer("New York\n\nParis")
    app.menu("Add tokens")
    setup = dialog(app, "Roles, ends", SetupDialog)
    app.choose(setup.templates, "Role tokens")
    app.type("<pad>", setup.roles["mask"].lineEdit())
    app.click(setup.eos)
    app.settle()
    assert str(next(setup.chat.cells.onwards(0)).label) == "<|user|>"
    app.click(setup.apply)
    pruning = dialog(app, "Prune to a corpus", PruneDialog)
    pruning.vocab_size.setValue(10)
    app.click(pruning.start)
    app.settle()
    assert "cannot be pruned to 10 tokens" in pruning.problem.text()
    pruning.vocab_size.setValue(400)
    app.click(pruning.start)
    back_in_the_window(app)
    assert [each.vocab_size for each in app.workspace.tokenizers] == [size, 400]

    assert "A larger corpus would choose better" in app.notice

    notices = []
    app.workspace.noticed.connect(notices.append)
    for _ in range(3):
        app.key(Qt.Key.Key_Z, CTRL | ALT)
    assert (app.workspace.tokenizer.vocab_size, opened.unsaved) == (size, [])
    assert notices[-1].text == "Undone: Add 2 tokens"
    for _ in range(3):
        app.key(Qt.Key.Key_Z, CTRL | ALT | SHIFT)
    listed = dialog(app, "Changes to the tokenizer", ChangesDialog)
    assert "The eos token is <|end|>" in listed.differences.text()
    assert listed.steps.text().endswith("3. Prune to 400 tokens")
    listed.accept()
    back_in_the_window(app)

    app.files_are(tmp_path / "model")
    app.key(Qt.Key.Key_S, CTRL)
    app.settle()
    saved = tokviz.load(tmp_path / "model")
    assert (saved.encode(app.workspace.text).ids.tolist(), opened.unsaved) == (app.ids, [])
    assert saved.encode("New York").tokens == ["New York", "<|end|>"]
    old_ids = json.loads((tmp_path / "model/ids_in_base.json").read_text())
    assert old_ids[saved.token_to_id("Paris")] == tokviz.load().encode("Paris").ids.tolist()


def test_scores_filter_and_removal(app, made, tmp_path):
    the = tokviz.load(made / "bytes.json").token_to_id("Ġthe")
    weights.model_folder(made, tmp_path, [the])
    app.drop(made / "bytes.json")
    view = app.tab("vocabulary")
    app.settle()
    app.click(view.entries.undertrained)
    table = view.entries.table
    assert (table.count, "downloads none" in view.scores.sentence.text()) == (0, True)
    app.files_are(tmp_path)
    app.click(view.scores.choose)
    app.settle()
    assert (table.columns[0].value(0), table.columns[2].title) == (str(the), "Trained")
    assert table.count < 20
    assert view.scores.chart.picture
    app.click(table.viewport(), table.visualRect(table.model().index(0, 0)).center())
    app.click(view.entry.remove)
    app.settle()
    assert app.workspace.tokenizer.token_to_id("Ġthe") is None
    assert view.scores.found is None  # the rows no longer match the ids


def test_export_offers_only_what_can_hold_the_tokenizer(app, made):
    menu = next(m for m in app.window.findChildren(QMenu) if m.title().startswith("Export"))

    def offered():
        menu.aboutToShow.emit()
        return [entry.text() for entry in menu.actions() if entry.isEnabled()]

    assert "pair file (may change ids)…" in offered()
    app.drop(made / "wordpiece.json")
    assert sorted(offered()) == ["model folder…", "tokenizer.json…"]


def pruned_and_extended(app):
    app.retype("New York is the city of zyxwv, zyxwv and zyxwv")
    pruning = dialog(app, "Prune to a corpus", PruneDialog)
    pruning.vocab_size.setValue(300)
    app.click(pruning.start)
    back_in_the_window(app)
    train = app.tab("train")
    app.choose(train.form.base, app.workspace.opened.current.name)
    app.click(train.start)
    app.settle()
    assert app.workspace.tokenizer.vocab_size > 300


def assert_saves_the_starters_ids(app, folder):
    app.files_are(folder)
    app.key(Qt.Key.Key_S, CTRL)
    app.settle()
    saved, starter = tokviz.load(folder), tokviz.load()
    old_ids = json.loads((folder / "ids_in_base.json").read_text())
    assert [b"".join(map(starter.token_bytes, ids)) for ids in old_ids] == [
        saved.token_bytes(i) for i in range(saved.vocab_size)
    ]
    assert "those of starter" in app.notice


def test_the_map_leads_back_past_a_pruning_to_the_first_tokenizer(app, tmp_path):
    pruned_and_extended(app)
    assert_saves_the_starters_ids(app, tmp_path / "model")


def test_an_added_token_beyond_ascii_decodes_to_itself(app):
    app.answer("Müller")
    app.menu("Add tokens")
    app.workspace.set_text("Müller")
    app.settle()
    assert app.ids == [8192]
    assert app.workspace.tokenizer.decode(app.ids) == "Müller"


def test_adding_tokens_says_which_were_new(app):
    size, notices = app.workspace.tokenizer.vocab_size, []
    app.workspace.noticed.connect(notices.append)
    app.answer("<|im_end|>")
    app.menu("Add tokens")
    assert (len(app.workspace.tokenizers), "No new id" in notices[-1].text) == (1, True)
    app.answer("<a>\n<|im_end|>\n<b>")
    app.menu("Add tokens")
    assert f"ids {size} to {size + 1}. The vocabulary had 1 of these" in notices[-1].text


@pytest.mark.parametrize("closed", [False, True])
def test_the_map_outlasts_reopening_the_workspace(app, tmp_path, closed):
    opened = app.workspace.opened
    starter = opened.current
    pruned_and_extended(app)
    if closed:
        opened.close(starter)
    app.files_are(tmp_path / "work.tokviz")
    app.menu("Save workspace")
    app.settle()
    before = opened.current
    app.drop(tmp_path / "work.tokviz")
    assert opened.current is not before
    back_in_the_window(app)
    assert_saves_the_starters_ids(app, tmp_path / "model")
