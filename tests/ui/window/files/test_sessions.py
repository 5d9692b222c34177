"""Work outlasts any order of launches, second windows, quits and kills."""

import json
import os
import shutil
import signal
import stat
import sys

import pytest
from PySide6.QtWidgets import QApplication

from tests.support import compare, data
from tests.support.chat_rows import clean_rows, write_lines
from tests.support.program import Program
from tokviz.engine.corpus.examples import examples
from tokviz.ui.views.shared import text_files
from tokviz.workspace.contents import OpenedFile
from tokviz.workspace.file import read_workspace
from tokviz.workspace.sessions import Session, all_sessions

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


def test_a_log_out_waits_for_a_save(launch, tmp_path):
    program = launch()
    program.do("save_and_signal", str(tmp_path / "mine.json"), signal.SIGTERM)
    assert program.process.wait(60) == -signal.SIGTERM
    assert compare.theirs_from(tmp_path / "mine.json").get_vocab_size() == 8192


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
    monkeypatch.setattr("tokviz.workspace.sessions.user_state_path", lambda _: tmp_path)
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
    Session.new().write(app.workspace.as_saved())
    for _ in range(15):
        Session.new().write(work)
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
    app.workspace.set_text(
        "opened in the lesson", OpenedFile(folder / "notes.txt", "opened in the lesson")
    )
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


# What was typed outlasts whatever replaces it


def test_typed_text_is_in_a_session_after_opening_a_file_and_quitting(launch, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("private notes")
    first = launch()
    first.do("type", "typed by hand")
    first.do("open", str(notes))
    first.end()
    stored = [path.read_text("utf-8") for path in tmp_path.glob("tokviz/sessions/*")]
    assert not any("private" in each for each in stored)
    assert any('"text": "typed by hand"' in each for each in stored)
    assert launch().do("look")["text"] == "private notes"


def test_each_typed_text_is_copied_once_and_a_borrowed_one_never(app, folder):
    (notes := folder / "notes.txt").write_text("notes")
    first, second = list(examples())[:2]
    start(app, resume=False)
    app.retype("one")
    app.drop(notes)
    assert "Recent sessions" in app.notice
    app.workspace.undo()
    app.drop(notes)
    app.type("edited ")
    app.choose(app.inspect.text, first)
    app.choose(app.inspect.text, second)
    app.workspace.set_text("a row of a data set")
    app.workspace.set_text("another row")
    app.tab("specials")
    app.retype("key by key", app.window.views["specials"].input.text)
    app.window.autosave.keep_now()
    assert texts() == ["edited notes", "key by key", "one"]


def test_the_copy_leaves_an_unsaved_vocabulary_to_the_present_session(app, folder):
    start(app, resume=False)
    app.retype("mine mine")
    app.click(app.tab("train").start)
    app.settle()
    app.workspace.set_text("other")
    app.window.autosave.keep_now()
    kept = {each.summary.beginning: each.summary.unsaved for each in all_sessions()}
    assert kept == {"mine mine": [], "other": ["trained"]}


def own_sessions():
    return [each.read().choices for each in all_sessions() if not each.summary.disposable]


def test_a_typed_corpus_outlasts_a_textbook_example(app, folder):
    start(app, resume=False)
    app.workspace.options.train.change(own_text="my corpus")
    app.tab("train").show_example("sennrich")
    app.settle()
    app.window.autosave.keep_now()
    assert [each.view_options.train.own_text for each in own_sessions()] == ["my corpus"]


def test_a_typed_chat_outlasts_a_row_from_data(app, folder):
    start(app, resume=False)
    app.workspace.options.specials.change_at(
        "chat.messages", ({"role": "user", "content": "mine"},)
    )
    app.drop(write_lines(folder / "set.jsonl", clean_rows(3)))
    for number in (0, 1):
        view = app.tab("data")
        view.rows.chosen.emit(number)
        app.settle()
        app.click(view.row.specials)
    app.window.autosave.keep_now()
    chats = [each.view_options.specials.chat.messages for each in own_sessions()]
    assert [messages[0]["content"] == "mine" for messages in chats] == [False, True]


# A text file is named, and not copied


def session_of_file(app, path, encoding=None):
    text_files.open_text(app.window, app.workspace, path, encoding)
    session = Session.new()
    session.write(app.workspace.as_saved())
    app.workspace.rewrite_text("")
    return session


@pytest.mark.parametrize(
    ("encoding", "chosen"), [("utf-8", None), ("utf-8-sig", None), ("utf-16", None), ("cp437",) * 2]
)
def test_a_named_file_comes_back_exactly(app, folder, encoding, chosen):
    (path := folder / "notes.txt").write_bytes("secret café\r\n".encode(encoding))
    session = session_of_file(app, path, chosen)
    assert b"secret" not in session.path.read_bytes()
    start(app, resume=True)
    assert (app.workspace.text, app.workspace.text_path) == ("secret café\r\n", path)
    assert (app.notice, path in app.workspace.inputs) == ("", True)
    app.type("my ")
    app.window.autosave.keep_now()
    assert texts() == ["my secret café\r\n"]
    app.workspace.undo()
    app.window.autosave.keep_now()
    assert texts() == [""]


@pytest.mark.skipif(sys.platform != "linux", reason="others have no such names")
def test_a_file_whose_name_is_not_unicode_comes_back(app, folder):
    (path := folder / os.fsdecode(b"caf\xe9.txt")).write_text("words")
    assert session_of_file(app, path).read().choices.text == "words"


def test_a_file_that_has_changed_is_shown_as_it_is_now(app, folder):
    (path := folder / "notes.txt").write_text("old")
    session = session_of_file(app, path)
    path.write_text("new café", "utf-8")
    start(app, resume=True)
    assert (app.workspace.text, "notes.txt has changed" in app.notice) == ("new café", True)
    app.window.autosave.keep_now()
    assert (all_sessions(), session.read().remarks) == ([session], [])


def test_a_file_that_has_gone_is_named_and_may_come_back(app, folder):
    (path := folder / "notes.txt").write_text("old")
    session = session_of_file(app, path)
    path.unlink()
    start(app, resume=True)
    assert (app.workspace.text, "notes.txt, which is no longer" in app.notice) == ("", True)
    app.type("more")
    app.window.autosave.keep_now()
    path.write_text("old")
    assert session.read().choices.text == "old"


def test_a_workspace_file_holds_its_text_and_reads_no_other_file(app, folder):
    (path := folder / "notes.txt").write_text("private")
    shared = shutil.copy(session_of_file(app, path).path, folder / "shared.tokviz")
    app.drop(shared)
    assert (app.workspace.text, "was not read" in app.notice) == ("", True)
    app.drop(path)
    app.files_are(folder / "mine.tokviz")
    app.menu("Save workspace")
    app.settle()
    stored = json.loads((folder / "mine.tokviz").read_bytes())
    assert (stored["text"], "text_file" in stored) == ("private", False)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
def test_sessions_are_private_and_earlier_ones_become_so(app, folder):
    earlier = keep("earlier").path
    (aside := folder / "unreadable-1.tokviz").write_text("{")
    for path, mode in ((earlier, 0o644), (aside, 0o644), (earlier.parent, 0o755), (folder, 0o755)):
        path.chmod(mode)
    start(app, resume=False)
    app.retype("typed")
    app.qtbot.waitUntil(lambda: any(folder.glob("sessions/*.summary")), timeout=60_000)
    app.workspace.set_text("other")
    app.settle()
    found = [folder, *folder.rglob("*")]
    assert {path.suffix for path in found} == {"", ".tokviz", ".summary", ".lock"}
    assert {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in found} == {
        (True, 0o700),
        (False, 0o600),
    }


# Only damage sets a session aside


@pytest.mark.workers
def test_a_session_outlives_the_worker_that_restores_it(app, folder):
    session = keep("sound")
    app.settle()
    earlier = app.processes()
    app.window.remember_between_launches(resume=True)
    (worker,) = (each for each in app.processes() if each not in earlier)
    worker.kill()
    app.settle()
    assert (all_sessions(), list(folder.glob("unreadable-*"))) == ([session], [])
    assert "was not restored" in app.notice
    app.click(app.window.banner.action)
    app.settle()
    assert (app.workspace.text, app.window.autosave.session) == ("sound", session)


def test_a_session_of_a_later_version_stays(app, folder):
    session = Session.new()
    session.path.write_text('{"format": "tokviz workspace", "version": 99}')
    start(app, resume=True)
    assert ("Update tokviz" in app.notice, all_sessions()) == (True, [session])
