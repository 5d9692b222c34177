import pytest
from PySide6.QtCore import QPoint, Qt, QVariantAnimation
from PySide6.QtGui import QImage

import tokviz
from tokviz.engine.tokenizer.labels import plain
from tokviz.report.charts.chart_drawing import figure_of
from tokviz.report.charts.chart_request import ChartRequest
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.table import Table
from tokviz.ui.views.registry import VIEWS

Key = Qt.Key


def symbols(merges):
    return [symbol.id for symbol in merges.symbols.frame.symbols]


def test_stepping_through_a_piece(app, tmp_path):
    app.retype("a interesting")
    app.settle()
    app.click(app.inspect.details.step_link)
    merges = app.window.views["merges"]
    assert symbols(merges) == list(b" interesting")
    app.key(Key.Key_Right)
    assert merges.symbols.animation.state() == QVariantAnimation.State.Running
    assert not merges.symbols.grab().isNull()
    assert len(symbols(merges)) == 11
    app.click(merges.transport.back)
    merges.transport.speed.choose(75)
    app.key(Key.Key_Space)
    app.qtbot.waitUntil(lambda: merges.transport.play.text() == "Play")
    assert symbols(merges) == app.ids[1:]
    width = merges.picture.view.minimumWidth()
    app.click(merges.picture.zoom_in)
    assert merges.picture.view.minimumWidth() > width
    for kind in ("png", "svg"):
        app.files_are(tmp_path / f"tree.{kind}")
        app.click(merges.picture.save)
    assert QImage(tmp_path / "tree.png").width() > width
    assert b"<svg" in (tmp_path / "tree.svg").read_bytes()
    merges.scope.choose("text")
    app.click(merges.transport.last)
    assert symbols(merges) == app.ids


def test_let_me_guess(app):
    app.retype("thing")
    merges = app.tab("merges")
    app.click(merges.guess)
    (right,) = merges.symbols.frame.joins
    assert merges.steps.count == 0
    app.click(merges.symbols, merges.symbols.gap_centre((right + 1) % 4).toPoint())
    assert (plain(merges.remark.phrase)[:2], merges.transport.position) == ("No", 0)
    app.click(merges.symbols, merges.symbols.gap_centre(right).toPoint())
    assert (plain(merges.remark.phrase)[:5], merges.transport.position) == ("Right", 1)


@pytest.mark.parametrize(
    "name", ["wordpiece.json", "unigram.json", "wordlevel.json", "llama.model"]
)
def test_other_models_step_to_their_tokens(app, made, name):
    app.drop(made / name)
    app.workspace.set_add_special_tokens(False)
    merges = app.tab("merges")
    for text in ("tokenizing", "a⚗b"):
        app.editor.setPlainText(text)
        while merges.transport.position < len(merges.walk):
            app.click(merges.transport.next)
            assert not merges.grab().isNull()
        assert symbols(merges) == app.ids[: len(symbols(merges))] != []


def test_training_replaying_and_picking(app):
    app.retype("aaabdaaabac")
    train = app.tab("train")
    app.choose(train.form.split, "None")
    train.form.vocab_size.setValue(260)
    app.click(train.start)
    app.settle()
    assert app.ids == [258, 100, 258, 97, 99]
    app.click(train.pages.segments.buttons["training"])
    replay = train.replay
    assert [replay.table.model().index(n, 3).data() for n in range(3)] == ["unused", "unused", ""]
    replay.transport.go(1)
    assert [(plain(bar.pair), bar.times, bar.remark) for bar in replay.bars.bars[:2]] == [
        ("[a] + [b]", 2, "wins on lowest ids"),
        ("[aa] + [a]", 2, "tie"),
    ]
    assert replay.sample.cells.count == 9
    app.click(replay.bars, QPoint(100, 35))
    app.settle()
    assert [merge.spelling for merge in replay.log.merges] == ["aa", "aaa", "aaab"]
    assert [each.meta.name for each in app.workspace.tokenizers[1:]] == [
        "trained",
        "trained-picked",
    ]
    app.click(replay.take)
    assert app.workspace.tokenizer.vocab_size == 258


def test_own_pattern_is_previewed_and_a_bad_one_explained(app):
    app.retype("ab12")
    train = app.tab("train")
    app.choose(train.form.split, "My own")
    app.retype(r"\d", train.form.pattern)
    assert [str(cell.label) for cell in train.preview.cells.onwards(0)] == ["ab", "1", "2"]
    app.type("(", train.form.pattern)
    app.click(train.start)
    assert "Cannot split" in train.preview.hint
    assert "Cannot split" in train.outcome.text()


def test_continuing_an_open_vocabulary_with_a_held_out_part(app):
    train = app.tab("train")
    app.choose(train.form.base, "starter")
    app.choose(train.form.corpus, "The bundled")
    app.choose(train.form.held_out, "A tenth")
    train.form.vocab_size.setValue(8200)
    app.click(train.start)
    app.settle()
    assert app.workspace.tokenizer.vocab_size == 8200
    assert list(train.replay.curves.curves) == ["training text", "held out"]


def test_chart_takes_any_name(app):
    app.workspace.opened.add(app.workspace.tokenizer.named("_$$語"))
    compression = app.tab("compression")
    app.settle()
    chart = compression.by_size.chart
    assert chart.picture
    (legend,) = figure_of(ChartRequest(chart.plot)).legends
    assert [text.get_text() for text in legend.get_texts()] == ["starter", "_$$語"]
    assert chart.plot.series[0].y[-1] == len(app.workspace.text.encode()) / len(app.ids)


def test_vocabulary(app):
    starter = tokviz.load()
    view = app.tab("vocabulary")
    app.settle()
    entries, model = view.entries, view.entries.table.model()

    def listed():
        return [int(model.index(row, 0).data()) for row in range(entries.table.count)]

    app.type("the", entries.search)
    assert listed() == [i for i in range(8192) if b"the" in starter.decode_bytes([i])]
    entries.table.horizontalHeader().setSortIndicator(5, Qt.SortOrder.DescendingOrder)
    sizes = [len(starter.decode_bytes([i])) for i in listed()]
    assert sizes == sorted(sizes, reverse=True)
    app.click(entries.used)
    assert listed() == [starter.token_to_id("Ġthe")]
    app.click(entries.table.viewport(), QPoint(20, 10))
    relatives = {
        name: [cell.label.data for cell in canvas.cells.onwards(0)]
        for name, canvas in view.entry.relatives.items()
    }
    assert b"".join(relatives["Parents"]) == b" the"
    assert b" The" in relatives["Twins in case or leading space"]
    assert all(b" the" in data for data in relatives["Built from it"])
    assert "Latin" in view.summary.facts["Scripts"]


@pytest.mark.parametrize("view", VIEWS)
def test_every_empty_panel_has_a_hint(app, view):
    app.retype("")
    shown = app.tab(view)
    app.settle()
    empty = [each for each in shown.findChildren(Canvas) if not each.cells.count]
    empty += [each for each in shown.findChildren(Table) if not each.count]
    assert [each.accessibleName() for each in empty if each.isVisible() and not each.hint] == []


def test_whole_text_gives_way_to_a_model_without_merges(app, made):
    merges = app.tab("merges")
    merges.scope.choose("text")
    app.tab("inspect")
    app.drop(made / "wordpiece.json")
    app.click_token(app.chips, 1)
    app.tab("merges")
    assert merges.walk.tokenizer is app.workspace.tokenizer
