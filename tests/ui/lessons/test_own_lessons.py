"""A teacher's own lesson in the real window."""

from PySide6.QtCore import QPoint, Qt

from tests.support.commands import run
from tests.support.lessons import FRUIT, written
from tokviz.engine.sources import hub
from tokviz.lessons.reading import read_lesson

Key = Qt.Key


def caption(app):
    app.settle()
    return app.window.lesson_player.caption.words


def go_on(app, steps=1):
    for _ in range(steps):
        app.key(Key.Key_PageDown)
        app.settle()


def click_link(app, name):
    text = app.window.lesson_player.exercise_card.question
    points = (QPoint(x, y) for y in range(0, text.height(), 8) for x in range(0, text.width(), 4))
    app.click(text.viewport(), next(p for p in points if text.anchorAt(p) == f"answer:{name}"))


def test_the_manual_s_lesson(app, tmp_path):
    """By hand: an (25), ana (21), ana</w> (13), ban (10), banana</w> (6) and band (4)."""
    player, before = app.window.lesson_player, app.workspace.as_saved()
    card = player.exercise_card
    app.drop(written(tmp_path))
    assert caption(app).endswith("now 107 tokens long.")  # 42 + 32 + 21 + 12
    go_on(app, 2)
    assert card.isVisible() and not app.window.views["train"].isVisible()
    click_link(app, "0")
    assert card.verdict.words.startswith("No: [b] + [an] has 10.")
    click_link(app, "right")
    assert card.verdict.words.startswith("Right. [ana] + [</w>] occurs 6 + 4 + 3 = 13")
    go_on(app)
    assert app.window.views["train"].isVisible() and not card.isVisible()
    assert app.window.views["train"].frame.title == "Step 3 of 6: merge #2"

    go_on(app)
    for gap in (0, 1, 2, 5):
        click_link(app, gap)
    app.click(card.check)
    assert card.verdict.words.startswith("No: a cut is missing between [l] and [</w>].")
    click_link(app, 6)
    app.click(card.check)
    assert card.verdict.words == "Right. It takes 6 tokens: [c][a][b][ana][l][</w>]."

    go_on(app, 2)
    assert not app.window.status.isVisible()  # which has the count
    for count, opening in (("4", "No: it takes more"), ("5", "Right")):
        app.retype(count, card.count)
        app.key(Key.Key_Return)
        assert card.verdict.words.startswith(opening)

    go_on(app, 2)
    app.workspace.set_text("banana z")
    assert caption(app) == "Type a text. This one takes 3 tokens. The corpus had no “z”."
    app.key(Key.Key_PageUp)
    app.settle()
    assert (player.number, player.is_asking, len(app.ids)) == (3, False, 5)
    app.key(Key.Key_PageUp)
    app.settle()
    assert card.isVisible()
    app.click(player.stop)
    app.settle()
    assert app.workspace.as_saved() == before
    assert app.inspect.isVisible() and app.window.status.isVisible()


def test_the_next_merge_of_a_piece_is_asked_and_then_shown(app, tmp_path):
    source = "text: lower\ntrain: {example: jurafsky-martin}\nask: next merge\nstep: 3"
    app.drop(written(tmp_path, source))
    click_link(app, "right")  # after er and er_
    assert "[l] + [o]" in app.window.lesson_player.exercise_card.verdict.words
    go_on(app)
    assert list(map(str, app.window.views["merges"].symbols.frame.symbols)) == [*"low", "er_"]


def test_a_saved_file_reloads_and_a_mistake_keeps_the_lesson(app, tmp_path):
    path = written(tmp_path, "text: a\ncaption: first\n---\ncaption: second")
    app.drop(path)
    go_on(app)
    for words in ("changed", "{nonsense}", "mended"):  # as editors save: by a new file
        written(tmp_path, f"text: a\n---\ncaption: It is {words}", "new").replace(path)
        if "{" in words:
            app.qtbot.waitUntil(lambda: "fruit.lesson, line 3" in app.notice)
            assert caption(app) == "It is changed"
        else:
            app.qtbot.waitUntil(lambda words=words: caption(app) == f"It is {words}")
            assert app.notice == ""


def test_a_download_waits_for_a_yes(app, tmp_path, made, monkeypatch):
    fetched = []
    monkeypatch.setattr(hub, "fetch_files", lambda a, _: fetched.append(a) or made / "bytes.json")
    app.drop(written(tmp_path, "text: a\ntokenizer: gpt2\ncaption: With {name}"))
    assert ("Download it?" in app.notice, fetched) == (True, [])
    app.click(app.window.banner.action)
    assert (caption(app), len(fetched)) == ("With gpt2", 1)


def test_views_that_are_added_play_as_they_were(app, tmp_path):
    path, player = tmp_path / "mine.lesson", app.window.lesson_player
    app.files_are(tmp_path / "mine")
    app.workspace.set_text("thinking: thin thinking ")
    app.workspace.select_characters(0, 1)
    merges = app.tab("merges")
    merges.transport.go(2)
    symbols = merges.symbols.frame.symbols
    app.menu("Add this view")
    train = app.tab("train")
    app.choose(train.examples, "BPE: Jurafsky")
    app.settle()
    train.transport.go(3)
    frame = train.frame
    app.menu("Add this view")
    app.settle()
    assert [page.view for page in read_lesson(path).pages] == ["merges", "train"]

    player.open(path)
    app.settle()
    assert app.window.views["merges"].symbols.frame.symbols == symbols
    player.open(path, 1)
    app.settle()
    assert app.window.views["train"].frame == frame
    app.tab("inspect")
    app.menu("Add this view")  # to the lesson that is playing
    app.qtbot.waitUntil(lambda: len(player.lesson.pages) == 3)
    assert player.lesson.pages[2].sources == player.lesson.pages[1].sources


def test_lessons_and_tokenizers_are_saved_as_pages(app, tmp_path):
    app.drop(written(tmp_path, FRUIT + "---\nview: vocabulary"))
    for action, words in (("Save lesson as", "data:image/png"), ("Save page", "data-panel")):
        app.files_are(target := tmp_path / f"{action}.html")
        app.menu(action)
        app.qtbot.waitUntil(target.exists, timeout=60_000)
        assert words in target.read_text("utf-8")


def test_the_command_line_names_a_mistake_before_any_window_opens(tmp_path):
    status, _, message = run(written(tmp_path, "text: a\nview: nowhere"))
    assert (status, "fruit.lesson, line 2" in message) == (2, True)


def test_a_lesson_opens_from_the_dialog_for_tokenizers(app, tmp_path):
    app.files_are(written(tmp_path, "text: a\ncaption: Mine"))
    app.window.opening.choose_file()
    app.settle()
    assert caption(app) == "Mine"
