"""Work outlasts any order of launches, second windows, quits and kills."""

import json
import shutil
import signal

import pytest
from PySide6.QtWidgets import QApplication

from tests.support import data
from tests.support.program import Program
from tokviz.workspace_file.file import read_workspace
from tokviz.workspace_file.sessions import Session, all_sessions

VERSION_1 = data.REPOSITORY / "tests/saved/version-1.tokviz"


@pytest.fixture
def launch(tmp_path):
    programs = []
    yield lambda *words: programs.append(Program(tmp_path, *words)) or programs[-1]
    for each in programs:
        each.process.kill()
        each.process.wait()


def test_two_windows_then_a_quit_and_a_kill(launch):
    first, second = launch(), launch()
    second.do("look")
    first.do("type", "first first")
    assert first.do("train")["open"] == {"starter": False, "trained": True}
    first.wait_until_kept("trained")
    second.do("type", "second")
    second.end()
    first.end(signal.SIGKILL)

    third = launch()
    shown = third.do("look")
    assert (shown["text"], "never saved: trained" in shown["notice"]) == ("second", True)
    shown = third.do("press_in_banner")
    assert (shown["text"], shown["open"]) == ("first first", {"starter": False, "trained": True})


def test_later_launches_displace_nothing(launch, tmp_path):
    first = launch()
    first.do("train")
    first.wait_until_kept("trained")
    first.end(signal.SIGKILL)
    for text, ending in (("one", None), ("two", signal.SIGTERM)):
        later = launch("starter")
        later.do("type", text)
        later.end(ending)
    kept = [read_workspace(path) for path in tmp_path.glob("tokviz/sessions/*.tokviz")]
    assert {"one", "two"} < {each.choices.text for each in kept}
    assert [t.tokenizer.meta.name for each in kept for t in each.tokenizers if t.unsaved] == [
        "trained"
    ]


def test_a_kill_in_a_lesson_leaves_the_session_as_it_was(launch, tmp_path):
    first = launch()
    before = first.do("type", "my notes")
    first.wait_until_kept("my notes")
    (session,) = tmp_path.glob("tokviz/sessions/*.tokviz")
    kept = session.read_bytes()
    assert len(first.do("begin_lesson", "WordPiece")["open"]) == 2
    first.end(signal.SIGKILL)
    assert (session.read_bytes(), launch().do("look")) == (kept, before)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tokviz.workspace_file.sessions.user_state_path", lambda _: tmp_path)
    return tmp_path


def texts():
    return sorted(json.loads(each.path.read_bytes())["text"] for each in all_sessions())


def keep(text):
    session = Session.new()
    session.path.write_text(json.dumps({"format": "tokviz workspace", "version": 2, "text": text}))
    return session


def start(app, *, resume):
    app.window.remember_between_launches(resume=resume)
    app.settle()


@pytest.mark.parametrize(("resume", "left"), [(True, ["typed"]), (False, ["earlier", "typed"])])
def test_only_its_own_continuation_overwrites_a_session(app, folder, resume, left):
    keep("earlier")
    start(app, resume=resume)
    app.retype("typed")
    app.window.autosave.keep_now()
    assert texts() == left


def test_an_untouched_launch_keeps_nothing(app, folder):
    start(app, resume=False)
    app.tab("merges")
    app.window.autosave.keep_now()
    assert texts() == []


def test_going_to_another_session_and_back(app, folder):
    keep("earlier")
    start(app, resume=False)
    app.retype("mine mine")
    app.click(app.tab("train").start)
    app.settle()
    app.menu("All sessions")
    app.click(QApplication.activeModalWidget().reopen)
    app.settle()
    assert (app.workspace.text, app.workspace.opened.unsaved) == ("earlier", [])
    assert "never saved: trained" in app.notice
    app.click(app.window.banner.action)
    app.settle()
    assert (app.workspace.text, [each.name for each in app.workspace.opened.unsaved]) == (
        "mine mine",
        ["trained"],
    )
    assert texts() == ["earlier", "mine mine"]


def test_opening_a_workspace_leaves_the_work_in_its_session(app, folder):
    start(app, resume=False)
    app.retype("mine")
    app.drop(VERSION_1)
    app.window.autosave.keep_now()
    assert [text[:4] for text in texts()] == ["aaab", "mine"]


def test_only_what_can_be_had_again_is_cleared_away(app, folder):
    work = app.workspace.as_saved()
    keep("no summary")
    app.retype("typed")
    Session.new().write(app.workspace.as_saved(), text_is_in_a_file=False)
    for _ in range(15):
        Session.new().write(work, text_is_in_a_file=False)
    start(app, resume=False)
    assert texts() == [work.choices.text] * 10 + ["no summary", "typed"]
    app.menu("All sessions")
    dialog = QApplication.activeModalWidget()
    app.answer("Discard")
    app.click(dialog.discard)
    assert dialog.table.count == len(texts()) == 11
    dialog.reject()


def test_what_is_typed_while_the_tokenizers_come_back_stays(app, folder):
    shutil.copy(VERSION_1, folder / "last.tokviz")
    typed = []

    def type_once():
        if not typed:
            typed.append(len(app.workspace.opened))
            app.editor.insertPlainText("typed ")

    app.workspace.options.specials.changed.connect(type_once)
    start(app, resume=True)
    app.window.autosave.keep_now()
    assert (typed, len(app.workspace.opened)) == ([1], 2)
    assert [text[:10] for text in texts()] == ["typed aaab"]


def test_a_damaged_session_is_set_aside(app, folder):
    (folder / "last.tokviz").write_text('{"format": "tokviz wor')
    start(app, resume=True)
    (aside,) = folder.glob("unreadable-*")
    assert (aside.name in app.notice, aside.read_text()[-3:], texts()) == (True, "wor", [])


def test_a_lesson_is_not_the_work(app, folder):
    start(app, resume=False)
    app.retype("typed")
    app.menu("2. ")
    app.workspace.set_text("opened in the lesson", folder / "notes.txt")
    app.settle()
    app.window.autosave.keep_now()
    (session,) = all_sessions()
    assert (texts(), len(read_workspace(session.path).tokenizers)) == (["typed"], 1)
    assert not session.summary.disposable


def test_the_size_of_the_window_is_remembered(app, folder):
    start(app, resume=False)
    app.window.resize(1100, 650)
    app.window.close()
    app.window.resize(1280, 800)
    app.window.remember_between_launches(resume=False)
    assert app.window.height() == 650
