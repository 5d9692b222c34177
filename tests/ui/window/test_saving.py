"""No save is dropped, and none replaces anything unasked."""

import csv
import json
import shutil

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit
from safetensors.numpy import load_file, save_file

import tokviz
from tests.support import compare, weights
from tests.support.chat_rows import clean_rows, write_lines
from tokviz.ui.widgets.export_actions import offer_of


def save_tokenizer(app, folder):
    app.files_are(folder / "mine.json")
    app.menu("Save tokenizer")
    return lambda: (
        compare.theirs_from(folder / "mine.json").encode(app.workspace.text).ids == app.ids
    )


def save_workspace(app, folder):
    app.files_are(folder / "mine.tokviz")
    app.menu("Save workspace")
    return lambda: json.loads((folder / "mine.tokviz").read_bytes())["text"] == app.workspace.text


def audited(app, folder):
    app.drop(write_lines(folder / "set.jsonl", clean_rows(5)))
    return app.window.views["data"]


def save_rows(app, folder):
    view = audited(app, folder)
    app.files_are(folder / "kept.jsonl")
    app.choose(view.findings.keep, "Those with no error…")
    return lambda: (folder / "kept.jsonl").read_bytes() == (folder / "set.jsonl").read_bytes()


def save_report(app, folder):
    view = audited(app, folder)
    app.files_are(folder / "report.json")
    app.click(view.lengths.save)
    return lambda: json.loads((folder / "report.json").read_bytes())["rows"] == 5


def save_chart(app, folder):
    view = app.tab("compression")
    app.settle()
    app.files_are(folder / "chart.svg")
    view.chart.save()
    return lambda: (folder / "chart.svg").read_text("utf-8").rstrip().endswith("</svg>")


@pytest.mark.parametrize(
    "save", [save_tokenizer, save_workspace, save_rows, save_report, save_chart]
)
def test_quitting_waits_for_a_save(app, tmp_path, save):
    is_whole = save(app, tmp_path)
    assert app.window.top_bar.saves.isVisible()
    assert app.window.close()
    assert is_whole()


def test_quitting_waits_for_every_save(app, tmp_path):
    checks = [save(app, tmp_path) for save in (save_tokenizer, save_workspace)]
    assert app.window.close()
    assert [is_whole() for is_whole in checks] == [True, True]


@pytest.mark.workers
def test_a_save_that_fails_keeps_the_window_open(app, tmp_path):
    app.settle()
    earlier = app.processes()
    save_tokenizer(app, tmp_path)
    (worker,) = (each for each in app.processes() if each not in earlier)
    app.in_next_dialog(lambda _: worker.kill())
    assert not app.window.close()
    assert "process ended" in app.notice


def test_a_later_save_does_not_hide_a_failure(app, tmp_path):
    (tmp_path / "a-file").write_text("")
    save_workspace(app, tmp_path / "a-file")
    is_whole = save_tokenizer(app, tmp_path)
    app.settle()
    assert (is_whole(), app.notice.startswith("Cannot write")) == (True, True)


@pytest.mark.workers
def test_the_wait_can_be_ended_either_way(app, tmp_path):
    save_tokenizer(app, tmp_path)
    app.in_next_dialog(lambda box: app.qtbot.keyClick(box, Qt.Key.Key_Return))
    assert not app.window.close()
    assert app.workspace.jobs.saves == ["mine.json"]
    app.answer("Close without saving")
    assert app.window.close()
    assert not (tmp_path / "mine.json").exists()


def test_cancelling_an_opening_leaves_a_save_alone(app, made, tmp_path):
    app.window.opening.open(made / "bytes.json")
    is_whole = save_workspace(app, tmp_path)
    app.click(app.window.file_jobs.progress.cancel)
    app.settle()
    assert is_whole()


def test_a_save_can_be_cancelled(app, tmp_path):
    save_workspace(app, tmp_path)
    app.click(app.window.top_bar.saves.cancel)
    app.settle()
    assert (app.notice, list(tmp_path.iterdir())) == ("Saving mine.tokviz was cancelled.", [])
    assert not app.window.top_bar.saves.isVisible()


@pytest.mark.parametrize("behind_the_dialog", [False, True])
def test_rows_of_a_changed_file_are_saved_only_after_a_new_audit(app, tmp_path, behind_the_dialog):
    good, path = clean_rows(3), tmp_path / "set.jsonl"
    app.drop(write_lines(path, [{"messages": 7}, *good]))
    view = app.window.views["data"]
    app.files_are(kept := tmp_path / "kept.jsonl")
    if not behind_the_dialog:
        write_lines(path, [*good, {"messages": 77}])
    app.choose(view.findings.keep, "Those with no error…")
    if behind_the_dialog:  # and before the worker has started
        write_lines(path, [*good, {"messages": 77}])
    app.settle()
    assert ("set.jsonl has changed" in app.notice, kept.exists()) == (True, False)
    assert not view.findings.keep.isEnabled()
    app.click(app.window.banner.action)
    app.settle()
    app.choose(view.findings.keep, "Those with no error…")
    app.settle()
    assert list(map(json.loads, kept.read_text("utf-8").splitlines())) == good


# What is already there


def save_picture(app, folder):
    app.files_are(folder / "tokens.png")
    offer_of(app.chips).save()
    return lambda: (folder / "tokens.png").read_bytes().startswith(b"\x89PNG")


def save_table(app, folder):
    app.workspace.options.inspect.change(mode="table")
    app.files_are(folder / "tokens.csv")
    app.inspect.tokens.save_view()
    return lambda: (
        len(list(csv.reader((folder / "tokens.csv").open(encoding="utf-8")))) == 1 + len(app.ids)
    )


def save_page(app, folder):
    view = app.tab("merges")
    app.files_are(folder / "steps.html")
    app.click(next(b for b in view.findChildren(QAbstractButton) if b.text() == "Save page…"))
    return lambda: (folder / "steps.html").read_text("utf-8").startswith("<!DOCTYPE")


def save_batch(app, folder):
    app.workspace.options.specials.change(kind="batch")
    view = app.tab("specials")
    app.settle()
    app.files_are(folder / "batch.json")
    app.click(next(b for b in view.findChildren(QAbstractButton) if b.text().startswith("Export")))
    return lambda: len(json.loads((folder / "batch.json").read_bytes())["input_ids"]) == 2


def answer(app, word):
    """Answers the question that a save ends in, and gives its text. No other may follow."""
    app.settle()
    box = QApplication.activeModalWidget()
    text = box.text()
    if word == "No":
        app.qtbot.keyClick(box, Qt.Key.Key_Return)  # which presses the default
    else:
        app.click(next(each for each in box.buttons() if each.text() == word))
    app.settle()
    assert QApplication.activeModalWidget() is None
    return text


@pytest.mark.parametrize(
    ("save", "name"),
    [
        (save_tokenizer, "mine.json"),
        (save_workspace, "mine.tokviz"),
        (save_rows, "kept.jsonl"),
        (save_report, "report.json"),
        (save_chart, "chart.svg"),
        (save_picture, "tokens.png"),
        (save_table, "tokens.csv"),
        (save_page, "steps.html"),
        (save_batch, "batch.json"),
    ],
)
def test_data_is_replaced_only_after_a_yes(app, tmp_path, save, name):
    (path := tmp_path / name).write_text("my only copy")
    is_whole = save(app, tmp_path)
    assert f"{name} exists (12 bytes)" in answer(app, "Yes")
    assert (is_whole(), str(path) in app.notice) == (True, True)


@pytest.mark.parametrize("save", [save_tokenizer, save_workspace, save_picture])
def test_an_earlier_output_is_asked_about_once(app, tmp_path, save):
    save(app, tmp_path)
    app.settle()
    (path,) = tmp_path.iterdir()
    path.write_bytes(before := path.read_bytes() + b"\n")
    save(app, tmp_path)
    assert f"{path} already holds a" in answer(app, "No")
    assert (path.read_bytes(), app.notice[:17]) == (before, "Nothing was saved")
    is_whole = save(app, tmp_path)
    answer(app, "Yes")
    assert (is_whole(), path.read_bytes() == before) == (True, False)


def test_the_real_file_dialog_asks_nothing_itself(app, tmp_path):
    (path := tmp_path / "tokens.png").write_text("my only copy")

    def type_the_name(dialog):
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    app.in_next_dialog(type_the_name)
    offer_of(app.chips).save()
    assert "12 bytes" in answer(app, "No")
    assert path.read_text() == "my only copy"


def test_rows_of_several_splits_go_to_a_folder(app, tmp_path, monkeypatch):
    (data := tmp_path / "set").mkdir()
    write_lines(data / "train.jsonl", clean_rows(3))
    write_lines(data / "test.jsonl", clean_rows(2))
    view, titles = app.tab("data"), []
    view.open([data])
    app.settle()

    def accept_the_suggestion(_parent, title, name, *_):
        titles.append(title)
        return name, ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", accept_the_suggestion)
    app.choose(view.findings.keep, "Those with no error…")
    app.settle()
    kept = tmp_path / "set-passing"
    assert (titles, contents(kept)) == (["Save 5 of 5 rows in a new folder"], contents(data))
    (kept / "train.jsonl").write_text("my only copy")
    app.choose(view.findings.keep, "Those with no error…")
    assert "train.jsonl exists" in answer(app, "Yes")
    assert contents(kept) == contents(data)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_another_models_folder_is_named_and_replaced_as_a_set(app, made, tmp_path):
    shutil.copy(made / "bytes.json", tmp_path / "tokenizer.json")
    (tmp_path / "special_tokens_map.json").write_text("{}")
    (tmp_path / "README.md").write_text("mine")
    before = contents(tmp_path)
    app.files_are(tmp_path)
    app.menu("model folder")
    assert "special_tokens_map.json" in answer(app, "No")
    assert contents(tmp_path) == before
    for _ in range(2):  # the second time it is a folder that tokviz wrote
        app.menu("model folder")
        assert "already holds a tokenizer" in answer(app, "Yes")
    after = contents(tmp_path)
    assert (after["README.md"], "special_tokens_map.json" in after) == (b"mine", False)
    assert compare.theirs_from(tmp_path / "tokenizer.json").get_vocab_size() == 8192


def test_what_no_answer_would_allow_is_not_asked(app, made, tmp_path):
    weights.model_folder(made, tmp_path)
    before = contents(tmp_path)
    app.files_are(tmp_path)
    app.menu("model folder")
    app.settle()
    assert QApplication.activeModalWidget() is None
    assert ("weights" in app.notice, contents(tmp_path)) == (True, before)


@pytest.mark.parametrize(("word", "closes"), [("Yes", True), ("No", False)])
def test_a_question_that_comes_while_quitting_decides(app, tmp_path, word, closes):
    (tmp_path / "mine.tokviz").write_text("my only copy")
    save_workspace(app, tmp_path)

    def answer_when_asked():
        for each in QApplication.activeModalWidget().buttons():
            if each.text() == word:
                looking.stop()
                each.click()

    looking = QTimer(interval=120, timeout=answer_when_asked)
    looking.start()
    assert app.window.close() == closes
    assert ((tmp_path / "mine.tokviz").read_text("utf-8") != "my only copy") == closes


def test_a_format_that_drops_parts_does_not_count_as_saved(app, tmp_path):
    app.click(app.tab("train").start)
    app.settle()
    app.window.saving.export(app.workspace.tokenizer, tmp_path / "mine.tiktoken", "tiktoken")
    app.settle()
    assert (app.notice[:5], len(app.workspace.opened.unsaved)) == ("Saved", 1)


def small_model(made, folder):
    folder.mkdir()
    shutil.copy(made / "bytes.json", folder / "tokenizer.json")
    table = weights.tied_table(900, [0])
    save_file({"wte.weight": table}, folder / "model.safetensors")
    return table


def add_a_token(app):
    app.answer("thethe")
    app.menu("Add tokens")


@pytest.mark.parametrize("ticked", [True, False])
def test_the_weights_are_saved_on_a_tick_or_added_afterwards(app, made, tmp_path, ticked):
    table = small_model(made, tmp_path / "base")
    app.drop(tmp_path / "base")
    add_a_token(app)

    def confirm(box):
        assert box.checkBox().isChecked()  # as the ids have changed
        box.checkBox().setChecked(ticked)
        box.defaultButton().click()

    app.files_are(tmp_path / "out")
    app.in_next_dialog(confirm)
    app.menu("Save tokenizer")
    app.settle()
    assert (tmp_path / "out/model.safetensors").exists() == ticked
    if not ticked:
        app.files_are(tmp_path / "base")
        buttons = app.window.banner.findChildren(QAbstractButton)
        app.click(next(each for each in buttons if each.text().startswith("Add the weights")))
        app.settle()
    saved = load_file(tmp_path / "out/model.safetensors")["wte.weight"]
    assert (len(saved), saved[:900].tobytes()) == (901, table.tobytes())


def test_a_special_token_is_renamed_in_specials(app):
    tokens = app.tab("specials").tokens
    app.settle()
    app.click(
        tokens.table.viewport(), tokens.table.visualRect(tokens.table.model().index(0, 0)).center()
    )
    token = tokens.entries[0].token
    app.answer("<|mine|>")
    app.click(tokens.rename)
    assert app.workspace.tokenizer.token_to_id("<|mine|>") == token.id
    assert app.workspace.tokenizer.token_to_id(token.content) is None


def test_an_edited_template_counts_as_saved_only_in_a_folder(app, tmp_path):
    entry = app.workspace.opened.edit(tokviz.load().with_chat_template("{{ messages }}")._inner)
    app.window.saving.export(entry.tokenizer, tmp_path / "mine.json", "tokenizer.json")
    app.settle()
    assert ((tmp_path / "mine.json").exists(), entry.unsaved) == (True, True)
    app.window.saving.export(entry.tokenizer, tmp_path / "model", "folder")
    app.settle()
    assert not entry.unsaved
