"""No save is dropped, and none replaces anything unasked."""

import json

import pytest
from PySide6.QtCore import Qt

from tests.support import compare
from tests.support.chat_rows import clean_rows, write_lines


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


def test_a_save_that_fails_keeps_the_window_open(app, tmp_path):
    app.settle()
    earlier = app.processes()
    save_tokenizer(app, tmp_path)
    (worker,) = (each for each in app.processes() if each not in earlier)
    app.in_next_dialog(lambda _: worker.kill())
    assert not app.window.close()
    assert "process ended" in app.notice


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
