"""From a folder of languages to a saved folder, by way of the scorecard."""

import csv
import json

import pytest
import tokenizers
from PySide6.QtCore import Qt

import tokviz
from tests.support.driver import cells
from tests.support.languages import PARALLEL, SOURCES, as_folder, tokens

HELD = {name: text[300:600] for name, text in SOURCES.items()}


@pytest.fixture
def train(app, tmp_path):
    view = app.tab("train")
    assert not (view.form.sources.isVisible() or view.form.superwords.isVisible())
    app.files_are(as_folder(SOURCES, tmp_path / "texts"))
    app.choose(view.form.corpus, "Folder…")
    app.settle()
    app.files_are(as_folder(HELD, tmp_path / "held"))
    app.choose(view.form.held_out, "Folder…")
    view.form.vocab_size.setValue(330)
    return view


def press_train(app, view):
    app.click(view.start)
    app.settle()
    return [view.result.tokenizer.spellings[n] for n in range(330)]


def trained(**options):
    sources = dict(sorted(SOURCES.items()))
    return tokviz.train(sources, 330, special_tokens=["<|endoftext|>"], **options)


def click_row(app, table, row, modifiers=Qt.KeyboardModifier.NoModifier):
    app.click(table.viewport(), table.visualRect(table.model().index(row, 0)).center(), modifiers)


def test_three_recipes_side_by_side(app, train, tmp_path):
    box, card = train.form.sources, train.pages.scorecard
    assert cells(box.table, 0)[0] == "en"
    expected = [trained(), trained(mix={"hi": 8, "ru": 8}), trained(parity=PARALLEL)]
    assert press_train(app, train) == tokens(expected[0])

    app.click(box.sharing.buttons["weight"])
    click_row(app, box.table, 1)
    click_row(app, box.table, 2, Qt.KeyboardModifier.ShiftModifier)
    box.weight.selectAll()
    app.qtbot.keyClicks(box.weight, "8\r")
    assert press_train(app, train) == tokens(expected[1])

    app.click(box.sharing.buttons["cost"])
    app.files_are(as_folder(PARALLEL, tmp_path / "dev"))
    app.choose(box.parallel, "Folder…")
    assert press_train(app, train) == tokens(expected[2])
    assert set(cells(train.replay.table, 3)) == set(SOURCES)

    app.choose(card.yardstick, "starter")
    app.settle()
    expected.append(tokviz.load())
    counts = [{name: tok.count(text) for name, text in HELD.items()} for tok in expected]
    assert cells(card.table, 0) == ["Pooled", "2 sources × 8", "Equal cost", "starter"]
    assert cells(card.table, 2) == [f"{sum(each.values()):,}" for each in counts]
    assert cells(card.table, 4) == [f"{max(n.values()) / n['en']:.2f}" for n in counts]
    used = {each for text in HELD.values() for each in expected[0].encode(text).ids}
    assert cells(card.table, 7)[0] == str(len(set(range(256, 329)) - used))
    more = counts[2]["en"] / counts[0]["en"] - 1
    assert card.sentence.text().startswith("Beside Pooled, Equal cost takes")
    assert card.sentence.text().endswith(f"English pays most, with {more:.0%} more.")

    app.files_are(tmp_path / "runs.csv")
    app.click(card.save_table)
    app.settle()
    rows = csv.DictReader((tmp_path / "runs.csv").read_text("utf-8-sig").splitlines())
    assert [int(row["Tokens of Hindi"]) for row in rows] == [each["hi"] for each in counts]

    click_row(app, card.table, 1)
    app.files_are(tmp_path / "out")
    app.menu("Save tokenizer")
    app.settle()
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "out/tokenizer.json"))
    assert saved.encode(HELD["hi"]).ids == expected[1].encode(HELD["hi"]).ids.tolist()
    recipe = json.loads((tmp_path / "out/tokviz.json").read_bytes())["training"]
    assert recipe["mix"] == {"hi": 8, "ru": 8}


def test_a_run_is_never_scored_on_text_that_only_it_has_seen(app, train):
    card = train.pages.scorecard
    press_train(app, train)
    app.choose(train.form.held_out, "A tenth of the corpus")
    train.form.superwords.setValue(10)
    press_train(app, train)
    assert cells(card.table, 0) == ["10 superwords"]
    assert "Left out: 1 run" in card.note.text()
    assert "Gini" not in [each.title for each in card.table.columns]


def test_a_run_that_loses_text_is_not_compared(app, train):
    card = train.pages.scorecard
    app.choose(train.form.held_out, "A tenth of the corpus")
    press_train(app, train)
    app.choose(train.form.model, "Unigram")
    app.click(train.start)
    app.settle()
    assert cells(card.table, 4) == ["nothing", "whitespace"]
    assert cells(card.table, 1)[1].startswith("(")
    assert card.sentence.text() == "Unigram loses whitespace, so its tokens cannot be compared."
    app.click(train.form.more)
    train.form.lossless.click()
    app.click(train.start)
    app.settle()
    assert (cells(card.table, 0)[2], cells(card.table, 4)[2]) == ("Lossless Unigram", "nothing")


def test_a_source_is_removed_and_added(app, train, tmp_path):
    box = train.form.sources
    click_row(app, box.table, 0)
    app.click(box.remove)
    app.settle()
    assert sorted(cells(box.table, 0)) == ["hi", "ru"]
    app.files_are(tmp_path / "texts/en.txt")
    app.click(box.add)
    app.settle()
    assert press_train(app, train) == tokens(trained())
