"""The Compression and Compare views."""

import csv

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

import tokviz
from tests.support import compare, small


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
    view._export()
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


def test_compare(app, made):
    view = app.tab("compare")
    assert "second tokenizer" in view.lanes.hint
    app.editor.setPlainText(small.LINES[0])
    app.drop(made / "bytes.json")
    theirs = compare.theirs_from(made / "bytes.json").encode(small.LINES[0])
    assert f"bytes: {len(theirs)} tokens" in view.counts.text()
    places = view.alignment.differs.nonzero()[0].tolist()
    for place in places[:2]:
        app.key(Qt.Key.Key_N)
        assert view.lanes.selection == range(place, place + 1)
    assert app.workspace.selection
    assert "different vocabularies" in view.pair.verdict.text()
    assert view.pair.table.count > 256
    app.click(view.pair.rows[0].use)
    assert len(app.workspace.text) == 1
