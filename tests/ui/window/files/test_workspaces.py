import json
import os
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QLineEdit, QMenu

from tests.support import compare, data, servers
from tokviz.ui import app as program
from tokviz.ui.tokens.table import Table
from tokviz.ui.views.registry import VIEWS
from tokviz.workspace.file import read_workspace, write_workspace
from tokviz.workspace.options import ViewOptions


def names(workspace):
    return [each.meta.name for each in workspace.tokenizers]


def test_version_1_opens_whole(app):
    app.drop(data.REPOSITORY / "tests/saved/version-1.tokviz")
    workspace, inputs = app.workspace, app.workspace.options.specials.value
    assert (workspace.text, names(workspace)) == ("aaabdaaabac\r\n😎<e>", ["starter", "mine"])
    assert app.ids[:5] == [258, 100, 258, 97, 99]
    assert (app.workspace.view, workspace.encoder.options.specials) == ("specials", "plain")
    assert (inputs.kind, inputs.chat.messages[0]["content"], inputs.batch.options.skip) == (
        "chat",
        "Hi",
        (",",),
    )
    assert (workspace.tokenizer.meta.roles["eos"].id, workspace.opened.unsaved) == (
        259,
        [workspace.opened.current],
    )


def shown_options(app):
    """What the controls of every view show, read from the widgets."""
    shown = {}
    for name in VIEWS:
        view = app.tab(name)
        app.settle()
        shown[name] = {
            *(each.currentText().partition(" – ")[0] for each in view.findChildren(QComboBox)),
            *(each.text() for each in view.findChildren(QAbstractButton) if each.isChecked()),
            *(each.text() for each in view.findChildren(QLineEdit)),
        }
    return shown


# What tests/saved/version-1.tokviz showed in the release that wrote it.
VERSION_1_SHOWS = {
    "inspect": {"Table", "Show ids", "plain"},
    "merges": {"Whole text", "Let me guess", "4×"},
    "train": {
        *("The bundled samples", "A tenth of the corpus", "body", "mine", "700", "<a> <b>"),
        *("My own pattern", "\\S+", "Characters", "NFC", "NFKC", "Lower case", "Collapse spaces"),
        *("3", "9"),
    },
    "compression": {"bundled samples", "By language", "Relative to German"},
    "compare": {"mine", "starter"},
    "specials": {"Chat", "Generation prompt", "edited", "Causal", "8", ","},
    "vocabulary": {
        "Regex",
        "a+",
        "Special",
        "Latin",
        "2",
        "5",
        "Partial UTF-8",
        "Unreachable",
        "In this text",
    },
}


@pytest.mark.parametrize("route", ["file", "last session", "saved again", "version 2"])
def test_every_option_of_version_1_reaches_its_view(app, route, tmp_path, monkeypatch):
    path = data.REPOSITORY / f"tests/saved/version-{2 if route == 'version 2' else 1}.tokviz"
    app.tab("train")  # one view is built before, and the others after
    if route == "last session":
        monkeypatch.setattr("tokviz.workspace.sessions.user_state_path", lambda _: tmp_path)
        shutil.copy(path, tmp_path / "last.tokviz")
        app.window.remember_between_launches(resume=True)
        app.settle()
    else:
        app.drop(path)
    if route == "saved again":
        save(app, tmp_path / "again.tokviz")
        app.workspace.options.set(ViewOptions())
        app.drop(tmp_path / "again.tokviz")
    shown = shown_options(app)
    assert {
        view: wanted - shown[view]
        for view, wanted in VERSION_1_SHOWS.items()
        if wanted - shown[view]
    } == {}
    pair = app.tab("compare").pair
    assert (pair.first.currentText(), pair.group.currentText()[:8]) == ("mine", "Id moved")
    assert app.notice.startswith("Saved") or not app.notice


def test_version_2_is_written_again_as_it_was(tmp_path):
    example = data.REPOSITORY / "tests/saved/version-2.tokviz"
    write_workspace(read_workspace(example), tmp_path / "again.tokviz")
    before, after = (json.loads(path.read_bytes()) for path in (example, tmp_path / "again.tokviz"))

    def holds(new, old):
        if not isinstance(old, dict):
            return new == old
        return all(holds(new[key], value) for key, value in old.items() if key != "tokenizers")

    assert holds(after, before)


def test_options_that_make_no_sense_are_passed_over(app, tmp_path):
    options = {
        "inspect": {"mode": 17, "show_ids": True},
        "train": {"vocab_size": 10**30, "split": ["x"], "alphabet": "runes", "min_count": 4},
        "unheard-of": {"a": 1},
    }
    document = {"format": "tokviz workspace", "version": 1, "options": options}
    (tmp_path / "a.tokviz").write_text(json.dumps(document))
    app.drop(tmp_path / "a.tokviz")
    tokens, chosen = app.inspect.tokens, app.tab("train").form.training_options()
    assert (tokens.modes.value, tokens.show_ids.isChecked()) == ("chips", True)
    assert (chosen.vocab_size, chosen.alphabet, chosen.min_count) == (1000, "bytes", 4)
    assert "options.inspect.mode should be one of" in app.notice


def save(app, path):
    app.files_are(path)
    app.menu("Save workspace")
    app.settle()


def test_missing_changed_and_moved_files(app, made, tmp_path):
    (tmp_path / "class").mkdir()
    for name in ("bytes.json", "unigram.json", "bpe.model"):
        app.drop(shutil.copy(made / name, tmp_path))
    save(app, tmp_path / "class/a.tokviz")
    (tmp_path / "bytes.json").unlink()
    shutil.copy(made / "wordpiece.json", tmp_path / "unigram.json")
    shutil.move(tmp_path / "bpe.model", tmp_path / "class")
    app.drop(tmp_path / "class/a.tokviz")
    assert names(app.workspace) == ["starter", "unigram", "bpe"]
    assert "bytes is left out" in app.notice
    assert "unigram has changed" in app.notice


@pytest.mark.workers
def test_nothing_is_downloaded_without_asking(app, made, tmp_path, monkeypatch):
    entry = {"name": "model", "source": "owner/model"}
    document = {"format": "tokviz workspace", "version": 1, "text": "hi", "tokenizers": [entry]}
    (tmp_path / "a.tokviz").write_text(json.dumps(document))
    files = {"tokenizer.json": (made / "bytes.json").read_bytes()}
    with servers.serving(servers.hub({("owner/model", "main"): files})) as (address, asked):
        for name, value in servers.hub_environment(address, tmp_path).items():
            monkeypatch.setenv(name, value)
        app.drop(tmp_path / "a.tokviz")
        assert (asked, app.workspace.text) == ([], "hi")
        app.click(app.window.banner.action)
        app.settle()
    assert app.ids == compare.theirs_from(made / "bytes.json").encode("hi").ids


def test_a_newer_version_is_refused_and_the_work_stays(app, tmp_path):
    (tmp_path / "a.tokviz").write_text('{"format": "tokviz workspace", "version": 99}')
    before = app.workspace.text
    app.drop(tmp_path / "a.tokviz")
    assert ("Update tokviz" in app.notice, app.workspace.text) == (True, before)


def test_a_vocabulary_in_a_workspace_file_counts_as_saved(app, tmp_path):
    app.click(app.tab("train").start)
    app.settle()
    save(app, tmp_path / "class.tokviz")
    app.menu(str(tmp_path / "class.tokviz"))  # under Recent
    app.settle()
    assert (names(app.workspace), app.workspace.opened.unsaved) == (["starter", "trained"], [])


def test_recent_files_shortcuts_and_about(app, made):
    app.drop(made / "bytes.json")
    app.menu("Close tokenizer")
    recent = next(each for each in app.window.findChildren(QMenu) if each.title() == "Recent")
    recent.aboutToShow.emit()
    recent.actions()[0].trigger()
    app.settle()
    assert names(app.workspace) == ["starter", "bytes"]
    app.menu("Keyboard shortcuts")
    dialog = QApplication.activeModalWidget()
    assert dialog.findChild(Table).model().index(0, 0).data() == "Open by name"
    dialog.accept()
    app.menu("About")
    assert isinstance(QApplication.activeModalWidget(), QDialog)
    QApplication.activeModalWidget().accept()


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_exception_becomes_a_message(app, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    program.report_exceptions(app.window)
    QTimer.singleShot(0, lambda: 1 / 0)
    app.qtbot.waitUntil(lambda: "still open" in app.notice)
    app.click(app.window.banner.copy)
    assert "ZeroDivisionError" in QApplication.clipboard().text()


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="looks for processes in /proc")  # noqa: PTH112
def test_killing_the_window_during_a_measure_leaves_no_process(qtbot, made, tmp_path):
    (tmp_path / "a.txt").write_text("many different words 123 " * 2_000_000)
    code = (
        "import sys, tokviz, pathlib; from tokviz.ui import app\n"
        "tok = tokviz.load(sys.argv[2])\n"
        "window = tokviz.show(tok, view='compression', block=False)\n"
        "window.views['compression'].corpus.choose_paths([pathlib.Path(sys.argv[1])] * 50)\n"
        "app.wait_until_closed(window)"
    )
    environment = os.environ | {"TOKVIZ_MARK": str(tmp_path)}
    slow = made / "wordpiece.json"  # whose pipeline is shared out among processes
    window = subprocess.Popen([sys.executable, "-c", code, tmp_path, slow], env=environment)

    def family():
        found = subprocess.run(
            f"grep -lsF TOKVIZ_MARK={tmp_path} /proc/[0-9]*/environ",
            shell=True,
            capture_output=True,
        )
        return len(found.stdout.split())

    try:
        qtbot.waitUntil(lambda: family() >= 6, timeout=60_000)
    finally:
        window.kill()
        window.wait()
    qtbot.waitUntil(lambda: not family(), timeout=30_000)
