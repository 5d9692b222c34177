"""The lessons in the real window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.support.board import click_on_board
from tokviz.engine.tokenizer.labels import plain
from tokviz.lessons.reading import bundled_lessons, read_lesson
from tokviz.workspace.contents import OpenedFile

Key = Qt.Key
LESSONS = {title: read_lesson(path).pages for title, path in bundled_lessons().items()}


def caption(app):
    app.settle()
    return app.window.lesson_player.caption.words


def place(app):
    player = app.window.lesson_player
    return player.title, player.number


def users_state(app):
    workspace, views = app.workspace, app.window.views
    return {
        "saved": workspace.as_saved(),
        "history": (workspace.history, workspace.history.can_undo, workspace.history.can_redo),
        "file": (workspace.text_path, workspace.as_saved().text_file),
        "selection": workspace.selection,
        "editor": app.editor.document().toPlainText(),
        "replay": (views["train"].shown_log, views["train"].transport.position),
        "step": (views["merges"].walk, views["merges"].transport.position),
        "corpus": views["train"].form.corpus.paths,
        "shown": [name for name, view in views.items() if view.isVisible()],
    }


def test_page_down_alone_gives_every_lesson_and_changes_nothing(app, tmp_path):
    workspace, player = app.workspace, app.window.lesson_player
    for name in ("corpus.txt", "notes.txt"):
        (tmp_path / name).write_text("my own words, and more of my own words")
    train = app.tab("train")
    train.form.corpus.choose_paths([tmp_path / "corpus.txt"])
    app.click(train.start)
    app.settle()
    train.transport.go(2)
    workspace.opened.close(next(iter(workspace.opened)))  # so the lessons must bring the starter
    workspace.set_text("my own notes", OpenedFile(tmp_path / "notes.txt", "my own notes"))
    workspace.set_specials("plain")
    workspace.options.inspect.change(mode="flowing")
    workspace.select_characters(3, 4)
    app.tab("merges").transport.go(1)
    before = users_state(app)

    app.menu("1. ")
    seen, buttons = {}, set()
    while player.title:
        if workspace.view == "train" and app.window.views["train"].is_training:
            waiting = place(app)
            for _ in range(3):
                app.key(Key.Key_PageDown)
            assert (place(app), caption(app) != "") == (waiting, True)
            assert app.window.views["train"].transport.position == 0
        words, here = caption(app), place(app)
        seen.setdefault(here, []).append(words)
        assert app.window.views[player.page.view].isVisible()
        buttons.add(player.next.mapTo(app.window, player.next.rect().center()).toTuple())
        if workspace.view == "compression":  # the toy must not seem to win in any language
            plot = app.window.views["compression"].chart.plot
            toy, starter = (
                next(each for each in plot.series if each.name == name)
                for name in (workspace.opened.current.name, "starter")
            )
            assert ("higher is better" in plot.x_label, all(starter.x > toy.x)) == (True, True)
        if here[1] == len(LESSONS[here[0]]) - 1 and len(seen[here]) == 1:
            assert player.users_work() == before["saved"]
        app.key(Key.Key_PageDown)

    assert list(seen) == [(title, n) for title in LESSONS for n in range(len(LESSONS[title]))]
    assert len(buttons) == 1
    app.settle()
    assert users_state(app) == before
    said = {
        title: " ".join(w for at in seen if at[0] == title for w in seen[at]) for title in LESSONS
    }
    # The figures are the books', or counted by hand.
    assert len(seen["Training by hand", 0]) == 8 + 1
    assert "that is 96 tokens. The mark _ ends each word" in said["Training by hand"]
    assert "“lower” becomes [low][er_]" in said["Training by hand"]
    assert "cuts 50 characters into 50 tokens" in said["What a token is, and why"]
    assert "lacks “unsurprisingly”" in said["What a token is, and why"]
    assert "“🦉” is spread over [‹F0›][‹9F›][‹A6›][‹89›]" in said["Bytes and characters"]
    assert (
        "[##gs] has a count of 5, and was merged before [p] + [##u], with 17" in said["WordPiece"]
    )
    assert "gave [hu][##gs]" in said["WordPiece"]
    assert "All of “bum” becomes [[UNK]]" in said["WordPiece"]
    assert "here with 15 tokens" in said["Unigram"]
    assert "That leaves 14 tokens. The loss has fallen" in said["Unigram"]
    assert "why does [re] start here? Unigram takes the path with the best score" in said["Unigram"]
    assert "ends in a lone [·], after which" in said["Why models trip"]

    for title in LESSONS:  # broken off, after the user has joined in
        player.begin(title, at_end=True)
        workspace.set_text("typed in a lesson")
        workspace.options.inspect.change(mode="table")
        workspace.options.vocabulary.change(only_used=True)
        app.click(player.stop)
        app.settle()
        assert users_state(app) == before, title


def test_captions_follow_the_user(app):
    player = app.window.lesson_player
    app.menu("3. ")
    app.settle()
    train = app.window.views["train"]
    app.click(player.next)
    log = train.shown_log
    app.key(Key.Key_Space)
    assert (train.transport.position, train.is_training, train.shown_log) == (2, False, log)
    assert "from 96 tokens to 78" in caption(app)  # er and er_ each occur 9 times

    app.key(Key.Key_PageUp)
    app.key(Key.Key_PageUp)
    bars = [each for each in train.pages.board.board.slide.targets if each.is_bar]
    click_on_board(app, train, next(bar for bar in bars if plain(bar.tokens) == "[n][e]"))
    app.settle()
    app.key(Key.Key_PageDown)
    assert caption(app).startswith("[ne] has been joined")
    assert "from 96 tokens to 88. Merge #0 was your pick" in caption(app)  # ne occurs 8 times

    app.tab("inspect")
    assert "This page is in Train" in caption(app)
    app.key(Key.Key_PageDown)
    assert (train.isVisible(), train.transport.position) == (True, 1)

    app.key(Key.Key_PageUp)
    app.key(Key.Key_PageUp)
    assert place(app) == ("Bytes and characters", 2)
    player.begin()
    app.retype("ab 😎")
    assert f"cut 4 characters into {len(app.ids)} tokens" in caption(app)
    app.key(Key.Key_PageDown)  # from within the editor
    assert (place(app)[1], app.workspace.text) == (1, "ab 😎")

    app.key(Key.Key_F11)
    app.qtbot.waitUntil(app.window.isActiveWindow)
    for key, page in ((Key.Key_PageDown, 2), (Key.Key_Space, 3), (Key.Key_Left, 2)):
        app.key(key)
        QApplication.processEvents()
        assert place(app)[1] == page
    assert player.caption.isVisible() and not player.next.isVisible()
    assert not app.inspect.details.isVisible()
    player.end()
    assert app.inspect.details.isVisible()
    assert [each.name for each in app.workspace.opened] == ["starter"]


def test_a_presented_page_has_only_its_own_panels_and_the_last_one_stays(app):
    player, last = app.window.lesson_player, list(LESSONS)[-1]
    app.window.presenting.toggle()
    player.begin("Encoding with learned merges")
    picker = app.window.views["merges"].picker
    assert not picker.isVisible()
    app.workspace.set_text("other words")
    assert picker.isVisible()
    player.begin("Why split first", at_end=True)
    assert not app.inspect.ids.isVisible()

    player.begin("Vocabulary size against compression")
    app.settle()
    replay = app.window.views["train"].replay
    assert [each.isVisible() for each in (replay.curves, replay.bars, replay.table)] == [1, 0, 0]

    player.begin(last, at_end=True)
    player.step(1)
    assert (place(app), app.inspect.ids.isVisible()) == ((last, len(LESSONS[last]) - 1), False)


def test_a_caption_fits_at_any_zoom(app):
    player, theme = app.window.lesson_player, app.workspace.theme
    app.window.presenting.toggle()
    for _ in range(6):
        theme.step_zoom(1)
        player.begin("Encoding with learned merges")
        app.settle()
        app.qtbot.waitUntil(lambda: player.caption.verticalScrollBar().maximum() == 0)
        assert app.window.rect().contains(
            player.caption.mapTo(app.window, player.caption.rect().bottomLeft())
        )
