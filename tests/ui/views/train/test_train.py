import random

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QPushButton

from tests.support.board import click_on_board
from tests.support.driver import cells
from tokviz.engine.tokenizer.labels import plain

COURSE = "hug " * 10 + "pug " * 5 + "pun " * 12 + "bun " * 4 + "hugs " * 5


def start_long_run(app):
    letters = "".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz ", k=1_000_000))
    train = app.tab("train")
    train.form.corpus.sources = lambda: [letters]
    train.form.vocab_size.setValue(200_000)
    app.click(train.start)
    return train


@pytest.mark.workers
def test_stopping_for_a_close_opens_the_result_at_once(app):
    train = start_long_run(app)
    assert train.is_training
    app.qtbot.waitUntil(lambda: bool(train.run.log and train.run.log.merges), timeout=60_000)
    train.stop_and_keep()
    assert not train.is_training
    (kept,) = app.workspace.opened.unsaved
    assert kept.tokenizer.vocab_size == 257 + len(train.run.log.merges)
    app.settle()
    assert app.workspace.opened.unsaved == [kept]


def shown(canvas):
    return [str(cell.label) for cell in canvas.cells.onwards(0)]


def trained(app, train, size):
    app.retype(str(size), train.form.vocab_size)
    app.click(train.start)
    app.settle()


def test_the_preview_keeps_a_special_token_whole_and_shows_split_digits(app):
    app.retype("a<|endoftext|>12")
    train = app.tab("train")
    assert shown(train.preview) == ["a", "<|endoftext|>", "12"]
    app.click(train.form.more)
    app.click(train.form.split_digits, QPoint(8, 8))
    assert shown(train.preview) == ["a", "<|endoftext|>", "1", "2"]


def test_a_merge_has_the_number_that_inspect_gives_it(app):
    app.retype("aaabdaaabac")
    train = app.tab("train")
    trained(app, train, 260)
    model = app.workspace.tokenizer.model
    assert cells(train.replay.table, 0) == [model.rank_or_score(i) for i in (256, 257, 258)]


def test_wordpiece_by_likelihood_shows_the_scores_of_the_course(app):
    app.workspace.set_text(COURSE)
    train = app.tab("train")
    app.choose(train.form.model, "WordPiece")
    app.choose(train.form.score, "Likelihood")
    trained(app, train, 14)
    assert app.workspace.tokenizer.summary == "WordPiece · 14 tokens"
    train.replay.transport.go(0)
    assert [(plain(bar.pair), bar.score_text) for bar in train.replay.bars.bars[:2]] == [
        ("[##g] + [##s]", "1/20"),
        ("[h] + [##u]", "1/36"),
    ]


def test_unigram_replays_round_by_round(app):
    app.workspace.set_text(COURSE)
    train = app.tab("train")
    app.choose(train.form.model, "Unigram")
    trained(app, train, 14)
    app.click(train.pages.segments.buttons["training"])
    rounds, log = train.pages.rounds, train.run.log
    assert (rounds.isVisible(), app.workspace.tokenizer.summary) == (True, "Unigram · 14 tokens")
    for step in range(log.step_count + 1):
        rounds.transport.go(step)
        tokenizer = log.tokenizer(step)
        ids = tokenizer.encode(COURSE).ids.tolist()
        assert shown(rounds.sample) == [tokenizer.spell(i).replace("▁", "·") for i in ids]
        assert f"{log.rounds[step].loss:,.1f}" in rounds.sentence.text()
    rounds.transport.go(1)
    assert len(cells(rounds.table, 0)) == log.vocab_sizes()[0] - log.vocab_sizes()[1]
    assert "unused" in cells(rounds.table, 2)
    app.click(rounds.take)
    assert app.workspace.tokenizer.vocab_size == log.vocab_sizes()[1]


def test_all_three_side_by_side_and_a_pick_in_an_earlier_one(app):
    app.workspace.set_text(COURSE)
    train = app.tab("train")
    app.click(train.start_all)
    app.settle()
    kinds = [each.model.kind for each in app.workspace.tokenizers[1:]]
    assert kinds == ["BPE", "WordPiece", "Unigram"]
    side = train.pages.side_by_side
    assert side.isVisible()
    assert shown(side.samples["wordpiece"]) == COURSE.split()
    app.click(side.cards["wordpiece"].findChild(QPushButton))
    second = train.replay.log.merges[0].leaders[1][0]
    click_on_board(
        app, train, [each for each in train.pages.board.board.slide.targets if each.is_bar][1]
    )
    app.settle()
    assert train.replay.log.merges[0][:2] == second
    assert app.workspace.tokenizer.meta.name == "trained-wordpiece-picked"


def test_extending_shows_what_it_bought(app):
    base = app.workspace.tokenizer
    app.workspace.set_text("zyxwv qqzz " * 20)
    train = app.tab("train")
    app.choose(train.form.base, "starter")
    app.retype("3", train.form.add)
    assert train.form.vocab_size.value() == base.vocab_size + 3
    app.click(train.start)
    app.settle()
    panel, before = train.pages.gains, len(base.encode(app.workspace.text))
    assert panel.isVisible()
    assert f"{len(app.ids)} tokens in place of {before}" in panel.summary.text()
    assert sum(map(int, cells(panel.table, 3))) == before - len(app.ids)
    app.choose(panel.other, "The current text")
    app.settle()
    assert "1 of 1 line" in panel.summary.text()
    app.workspace.opened.step(1)
    assert not panel.isVisible()


@pytest.mark.workers
def test_a_stopped_unigram_run_keeps_its_last_round(app):
    app.workspace.set_text(COURSE * 3)  # long enough to go to a worker
    train = app.tab("train")
    app.choose(train.form.model, "Unigram")
    train.form.vocab_size.setValue(14)

    def stop_once_there_is_a_log():
        if train.run.log:
            train.stop_and_keep()

    train.run.progressed.connect(stop_once_there_is_a_log)
    app.click(train.start)
    app.settle()
    assert app.workspace.tokenizer.vocab_size == len(train.run.log.seeds) + 4 > 14
    assert "larger than asked for" in train.outcome.text()


def test_a_new_run_takes_the_last_ones_error_away(app):
    app.workspace.set_text(COURSE)
    train = app.tab("train")
    app.choose(train.form.model, "WordPiece")
    trained(app, train, 8)
    assert "no room" in app.notice
    trained(app, train, 20)
    assert app.notice == ""
