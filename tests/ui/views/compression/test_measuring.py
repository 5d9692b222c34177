"""The Compression and Compare views."""

import csv
from collections import defaultdict

import pytest
from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtGui import QImage

import tokviz
from tests.support import compare, small
from tokviz.engine.common.errors import TokvizError
from tokviz.report.charts.chart_drawing import figure_of
from tokviz.report.charts.charts import content
from tokviz.report.study import study_each
from tokviz.ui.jobs.jobs import JobSlot
from tokviz.ui.views.compression.figure_dialog import FigureDialog
from tokviz.ui.widgets.export_actions import offer_of, offers_on_screen


def test_marker_previews_and_keeps_a_size(app):
    card = app.tab("compression").by_size
    app.settle()
    app.click(card.chart, QPoint(round(card.chart.x_of(1000)), 100))
    assert card.size_chosen == pytest.approx(1000, rel=0.02)
    shown = card.preview.cells.count
    app.click(card.keep)
    app.settle()
    assert (app.workspace.tokenizer.vocab_size, len(app.ids)) == (card.size_chosen, shown)


def test_hover_zoom_and_saving(app, tmp_path):
    chart = app.tab("compression").by_size.chart
    app.settle()
    hovers = (chart.describe_at(QPointF(chart.x_of(8192), y)) for y in range(0, 200, 5))
    assert any(f"Bytes per token: {chart.plot.series[0].y[-1]:.2f}" in text for text in hovers)
    low = chart.picture.limits[0][0]
    chart.setFocus()
    app.key(Qt.Key.Key_Plus)
    app.settle()
    assert chart.picture.limits[0][0] > low
    for kind, start in {
        "png": b"\x89PNG",
        "svg": b"<?xml",
        "pdf": b"%PDF",
        "csv": b"Tokenizer",
    }.items():
        app.files_are(tmp_path / f"chart.{kind}")
        chart.save()
        app.settle()
        assert (tmp_path / f"chart.{kind}").read_bytes().startswith(start)


def test_each_chart_and_the_table(app, tmp_path):
    view = app.tab("compression")
    app.choose(view.corpus, "bundled")
    for name in ("By language", "By file", "Token lengths", "Rank against"):
        app.choose(view.kind, name)
        app.settle()
        assert view.chart.picture
        assert len(view.chart.plot.categories) == {"By language": 21, "By file": 7}.get(name, 0)
    assert all(column.hint for column in view.table.columns[1:])
    app.files_are(tmp_path / "figures.csv")
    view.figures.save()
    (row,) = csv.DictReader((tmp_path / "figures.csv").read_text().splitlines())
    assert int(row["tokens"]) == sum(tokviz.load().count(text) for _, text in view.corpus.sources())


def test_a_click_along_a_file_leads_to_the_costly_passage(app, tmp_path):
    text = "the and of " * 300 + "🦉" * 60 + " the and of" * 300
    (tmp_path / "a.txt").write_text(text, "utf-8")
    view = app.tab("compression")
    view.corpus.choose_paths([tmp_path / "a.txt"])
    app.choose(view.kind, "Along")
    app.settle()
    series = view.chart.plot.series[0]
    app.click(view.chart, QPoint(round(view.chart.x_of(series.x[series.y.argmin()])), 100))
    app.settle()
    assert app.inspect.isVisible()
    assert "🦉" in app.workspace.text[slice(*app.workspace.document.span(app.workspace.selection))]


@pytest.fixture
def measured(monkeypatch):
    """The names of the tokenizers that are sent to be measured, by the method."""
    sent, run = defaultdict(list), JobSlot.run

    def note(slot, job):
        if job.function is study_each:
            sent[job.arguments[0].__name__] += [each.meta.name for each in job.arguments[1]]
        run(slot, job)

    monkeypatch.setattr(JobSlot, "run", note)
    return sent


def test_each_tokenizer_is_measured_once_and_labelled_everywhere(app, made, measured, tmp_path):
    app.editor.setPlainText("the\n\nthe\n" * 20)
    view = app.tab("compression")
    app.settle()
    app.workspace.opened.add(tokviz.load(made / "wordpiece.json")._inner)
    for name in ("Token lengths", "Table by language", "By file", "By language"):
        app.choose(view.kind, name)
        app.settle()
    app.click(view.by_size.edit)
    dialog = view.findChild(FigureDialog)
    dialog.title.setText("Mine")
    next(iter(dialog.labels.values())).setText("Ours")
    dialog.saved_size.setText("large")
    app.click(dialog.confirm)
    assert "not a figure's size" in dialog.problem.text()
    dialog.saved_size.setText("4x3")
    app.click(dialog.confirm)
    app.settle()
    assert measured == {name: ["starter", "wordpiece"] for name in ("study_corpus", "study_lines")}

    assert view.chart.plot.series[0].name == "Ours"
    assert (view.by_size.chart.request().options.title, view.chart.request().options.title) == (
        "Mine",
        "",
    )
    assert [row[:4] for row in view.table.as_text().rows][1] == [
        "wordpiece",
        "60 whitespace",
        f"{app.workspace.tokenizer.vocab_size:,}",
        "(40)",
    ]
    assert "with Ours. wordpiece is not ranked" in view.figures.sentence.text()
    app.files_are(tmp_path / "a.png")
    app.click(view.by_size.save)
    app.settle()
    assert QImage(tmp_path / "a.png").size() == QSize(800, 600)

    app.choose(view.kind, "Table by language")
    app.settle()
    app.files_are(tmp_path / "a.csv")
    app.click(view.side.save)
    rows = {name: rest for name, *rest in csv.reader((tmp_path / "a.csv").read_text().splitlines())}
    assert (rows["Language"], rows["English"]) == (["Ours", "wordpiece"], ["1.0", "1.0"])
    assert [bool(each) for each in rows["Gini"]] == [True, False]


def test_a_partial_figure_is_marked_and_is_not_saved(app, tmp_path):
    text = "some words, and 123 more.\n" * 40_000
    (tmp_path / "a.txt").write_text(text)
    view = app.tab("compression")
    view.corpus.choose_paths([tmp_path / "a.txt"])
    chart, cancel = view.by_size.chart, view.main.progress.cancel

    def cancel_at_first_curve():
        if view.main.studies and cancel.isVisible():
            view.main.changed.disconnect(cancel_at_first_curve)
            app.click(cancel)

    view.main.changed.connect(cancel_at_first_curve)
    app.settle()
    assert chart.picture
    assert 0 < view.rows[0]["bytes"] < len(text)
    assert "Partial" in figure_of(chart.request()).axes[0].get_title("right")
    assert "starter (partial" in next(iter(view.table.as_text().rows))[0]
    assert not any(each.isEnabled() for each in (view.by_size.save, view.figures.export))
    assert offer_of(chart) not in offers_on_screen(app.window)
    with pytest.raises(TokvizError, match="part of the corpus"):
        content(chart.request(), "csv")

    app.click(view.main.again)
    app.settle()
    assert view.rows[0]["tokens"] == tokviz.load().count(text)
    assert (chart.plot.partial, view.by_size.save.isEnabled()) == (False, True)


def test_zoom_enlarges_a_chart_and_presenting_steps_through_the_cards(app):
    view = app.tab("compression")
    app.settle()
    margin = view.by_size.chart.x_of(view.by_size.chart.picture.limits[0][0])
    app.workspace.theme.step_zoom(3)
    app.settle()
    assert view.by_size.chart.x_of(view.by_size.chart.picture.limits[0][0]) > 1.3 * margin
    app.window.presenting.toggle()
    cards = (view.by_size, view.side, view.figures)
    for card in cards:
        assert [each for each in cards if each.isVisible()] == [card]
        assert not view.corpus.isVisible()
        while view.step(1) and card.isVisible():
            app.settle()
    app.window.presenting.leave()
    assert all(each.isVisible() for each in (*cards, view.corpus))


def test_the_table_shows_a_fifth_tokenizer(app):
    view = app.tab("compression")
    for number in range(4):
        app.workspace.opened.add(app.workspace.tokenizer.named(f"copy {number}"))
    app.settle()
    assert (view.table.count, view.figures.scroll_bar.maximum()) == (5, 0)


def test_compare(app, made):
    view = app.tab("compare")
    assert "second tokenizer" in view.lanes.hint
    app.editor.setPlainText(small.LINES[0])
    app.drop(made / "bytes.json")
    theirs = compare.theirs_from(made / "bytes.json").encode(small.LINES[0])
    assert f"bytes: {len(theirs)} tokens" in view.ticks.boxes[1].text()
    places = view.alignment.differs.nonzero()[0].tolist()
    for place in places[:2]:
        app.key(Qt.Key.Key_N)
        assert view.lanes.selection == range(place, place + 1)
    assert app.workspace.selection
    assert "different vocabularies" in view.pair.verdict.text()
    assert view.pair.table.count > 256
    app.click(view.pair.toggle)
    app.click(view.pair.rows[0].use)
    assert len(app.workspace.text) == 1
