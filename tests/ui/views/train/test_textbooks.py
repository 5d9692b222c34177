"""The books' examples in the window. The expected tables are the books' own."""

import re
from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import QPoint, Qt

from tests.support.board import click_on_board
from tests.support.driver import CTRL
from tokviz.engine.tokenizer.labels import labels_of, plain
from tokviz.ui.widgets.export_actions import offer_of
from tokviz.workspace.file import write_workspace
from tokviz.workspace.options import ViewOptions

TABLES = {
    "BPE: Jurafsky": "er er_ ne new lo low newer_ low_",
    "BPE: Sennrich": "es est est</w> lo low ne new newest</w> low</w> wi",
    "BPE: Hugging Face": "ug un hug",
    "WordPiece": "##gs hu",
}


def example(app, title):
    train = app.tab("train")
    app.choose(train.examples, title)
    app.qtbot.waitUntil(lambda: not train.is_training)
    assert train.pages.board.board.isVisible()
    return train


def spaced(tokens):
    return " ".join(map(str, tokens))


def said(train):
    return plain(train.frame.sentence)


def click_on(app, train, tokens, *, bar=False):
    targets = train.pages.board.board.slide.targets
    click_on_board(
        app, train, next(t for t in targets if (spaced(t.tokens), t.is_bar) == (tokens, bar))
    )


def test_each_example_is_one_click_and_comes_out_as_printed(app):
    text = app.workspace.text
    for title, table in TABLES.items():
        train, made = example(app, title), []
        while train.frame.new:
            made.append(train.frame.new)
            assert train.step(1)
        assert (spaced(made), spaced(train.frame.learned), train.step(1)) == (table, table, False)
    train.transport.go(0)
    assert said(train).startswith("[##g] + [##s] scores 5 / (20 × 5) = 1/20")
    train.step(1)
    assert "= 1/36" in said(train)
    example(app, "Unigram")
    assert said(train).startswith("The loss is 169.8. Removing [hug] adds 23.5")
    assert [word.note[4:] for word in train.frame.words] == [
        *("0.071429", "0.007710", "0.006168", "0.001451", "0.001701")
    ]
    opened = app.workspace.opened
    assert [each.name for each in opened] == ["starter"]
    app.click(train.use)
    assert ([each.name for each in opened], opened.unsaved) == (["starter", "course-unigram"], [])
    assert app.workspace.text == text


def test_a_class_guesses_picks_and_takes_the_table_home(app):
    train = example(app, "BPE: Jurafsky")
    app.click(train.pages.board.guessing, QPoint(8, 8))
    train.transport.go(2)
    frame = train.frame
    assert (said(train), frame.candidates, str(frame.new)) == ("Which pair merges next?", (), "?")
    assert not any(word.marked for word in frame.words)
    assert [row[1] for row in offer_of(train.pages.board.board).table().rows] == ["", "e r", "er _"]
    click_on(app, train, "l o")
    assert said(train) == "[l] + [o] has 7. That does not win. Try again."
    click_on(app, train, "e w")
    assert "has 8. That ties" in said(train)
    click_on(app, train, "n e")
    assert said(train) == (
        "Right. [n] + [e] occurs 6 + 2 = 8 times. "
        "It ties with [e] + [w], and comes first in the corpus."
    )
    assert [word.marked for word in train.frame.words] == [(), (), (range(2),), (), (range(2),)]

    app.window.presenting.toggle()
    assert not train.form.isVisible()
    app.key(Qt.Key.Key_PageDown)
    assert (train.frame.title, said(train)) == ("Step 4 of 8: merge #3", "Which pair merges next?")
    app.key(Qt.Key.Key_PageDown)
    assert (train.frame.title, str(train.frame.new)) == ("Step 4 of 8: merge #3", "new")
    app.window.presenting.leave()

    click_on(app, train, "l o", bar=True)
    app.settle()
    train.step(1)
    assert "You picked it. Training would take [ne] + [w], with 8." in said(train)
    app.click(train.pages.segments.buttons["training"])
    app.click(train.replay.hide_later, QPoint(8, 8))
    assert train.replay.table.count == 3


def test_the_corpus_and_its_replay_outlast_another_text_and_the_workspace(app, tmp_path):
    corpus, workspace = "the cat sat on the mat", app.workspace
    workspace.set_text(corpus)
    train = app.tab("train")
    app.choose(train.form.stop_at, "A number")
    app.retype("4", train.form.merges)
    app.click(train.start)
    app.settle()
    workspace.set_text("hats")
    assert train.form.box.exact == corpus
    train.step(1)
    click_on(app, train, "t h", bar=True)
    app.settle()
    train.step(1)
    prepared = train.frame
    assert spaced(prepared.learned) == "at th"
    app.type("later words ", train.form.box)  # the replay stays that of the corpus as it was
    write_workspace(workspace.as_saved(), tmp_path / "lecture.tokviz")

    example(app, "Unigram")
    train.form.box.setFocus()
    app.key(Qt.Key.Key_Z, CTRL)
    assert train.form.box.exact == f"later words {corpus}"
    workspace.options.set(ViewOptions())
    assert train.shown_log is None
    for entry in workspace.opened.unsaved:
        workspace.opened.mark_saved(entry.tokenizer)
    app.drop(tmp_path / "lecture.tokviz")
    assert (train.frame, train.form.box.exact) == (prepared, f"later words {corpus}")

    damaged = replace(workspace.options.train.value.replay, picks=(999, 5))
    workspace.options.train.change(replay=damaged)
    assert (train.shown_log, "replay was passed over" in app.notice) == (None, True)


def test_an_example_goes_home_as_a_page_a_picture_and_a_workspace(app, tmp_path):
    train = app.tab("train")
    assert not train.pages.save_page.isVisible()
    app.click(train.pages.examples["jurafsky-martin"])
    app.qtbot.waitUntil(lambda: not train.is_training)
    app.files_are(tmp_path / "run.html")
    app.click(train.pages.save_page)
    assert "It ties with r + _" in re.sub("<.*?>", "", (tmp_path / "run.html").read_text("utf-8"))
    app.files_are(tmp_path / "step.svg")
    offer_of(train.pages.board.board).save()
    assert "Step 1 of 8: merge #0" in (tmp_path / "step.svg").read_text("utf-8")

    app.click(train.use)
    app.workspace.set_text("lower")
    write_workspace(app.workspace.as_saved(), tmp_path / "lecture.tokviz")
    example(app, "WordPiece")
    app.drop(tmp_path / "lecture.tokviz")
    assert [app.workspace.tokenizer.spellings[i] for i in app.ids] == ["low", "er</w>"]
    assert str(labels_of(app.workspace.tokenizer)[app.ids[1]]) == "er_"


def test_an_example_has_one_end_mark_in_every_view(app):
    train = example(app, "BPE: Jurafsky")
    app.click(train.use)
    app.workspace.set_text("lower")
    for is_ticked, shown in ((True, "er_"), (False, "er</w>"), (True, "er_")):
        train.pages.board.underscore.setChecked(is_ticked)
        app.settle()
        assert str(labels_of(app.workspace.tokenizer)[app.ids[1]]) == shown
        assert str(train.shown_log.label(app.ids[1])) == shown
    assert str(train.frame.new) == "er"


def test_a_dropped_list_of_counts_is_a_worked_example_and_a_typed_one_is_checked(app, tmp_path):
    train = example(app, "BPE: Hugging Face")
    app.retype("5 low\nlower", train.form.box)
    assert train.preview.hint.startswith("Line 2 of the corpus is not one count and one word")
    (path := tmp_path / "counts.txt").write_bytes(b"low 5\r\nlower 2\r\n")
    app.drop(path)
    assert (train.form.box.isVisible(), train.form.field.isVisible()) == (False, False)
    app.click(train.start)
    app.qtbot.waitUntil(lambda: not train.is_training, timeout=60_000)
    assert said(train).startswith("[l] + [o] occurs 5 + 2 = 7 times")


def test_counts_that_were_read_as_text_are_pointed_out(app):
    train = app.tab("train")
    app.retype("5 low, 2 lowest, 6 newer, 3 wider, 2 new", train.form.box)
    app.click(train.start)
    app.settle()
    assert "tick “Word counts”" in train.outcome.text()
    app.click(train.form.word_counts, QPoint(8, 8))
    app.click(train.start)
    app.settle()
    assert "Word counts" not in train.outcome.text()
    assert said(train).startswith("[e] + [r] occurs 6 + 3 = 9 times")

    app.retype("five low", train.form.box)
    app.click(train.start)
    app.settle()
    assert ("Line 1" in app.notice, "Learned" in train.outcome.text()) == (True, False)


def test_a_clicker_steps_the_same_way_without_presenting(app):
    train = example(app, "BPE: Jurafsky")
    for step, control in enumerate((train.transport, train.start, train.pages.board.guessing), 1):
        control.setFocus()
        app.key(Qt.Key.Key_PageDown)
        assert train.transport.position == step
    app.key(Qt.Key.Key_PageUp)
    assert train.transport.position == 2

    app.workspace.set_text("nothing")
    merges = app.tab("merges")
    merges.setFocus()
    app.key(Qt.Key.Key_PageDown)
    assert merges.transport.position == 1


def test_a_books_rules_come_off_in_one_click_for_another_corpus(app):
    train = example(app, "BPE: Jurafsky")
    assert not train.form.usual.isVisible()
    app.choose(train.form.corpus, "The bundled samples")
    app.click(train.form.usual)
    options = train.form.training_options()
    assert (options.alphabet, options.add, train.form.usual.isVisible()) == ("bytes", None, False)


def test_the_class_can_guess_by_keyboard(app):
    panel = example(app, "BPE: Jurafsky").pages.board
    app.click(panel.guessing)
    panel.guessing.setFocus()
    for _ in range(10):
        if not panel.board.hasFocus():
            app.key(Qt.Key.Key_Backtab)
    for _ in range(20):
        if panel.answer.isEnabled():
            app.key(Qt.Key.Key_Return)
            app.key(Qt.Key.Key_Right)
    assert (panel.board.hasFocus(), panel.answer.isEnabled()) == (True, False)


def test_an_arabic_word_runs_from_the_right_and_a_click_finds_its_pair(app):
    app.editor.setPlainText("سلم")
    train = app.tab("train")
    app.click(train.start)
    app.settle()
    halves = [each for each in train.pages.board.board.slide.targets if not each.is_bar]
    halves.sort(key=lambda each: -each.area.center().x())
    pairs = dict.fromkeys(b"".join(token.data for token in each.tokens) for each in halves)
    assert list(pairs) == list(map(bytes, pairwise("سلم".encode())))
