"""The window's way to overrule how a corpus is read."""

import gzip

from PySide6.QtCore import QPoint

import tokviz
from tests.support.containers import WRITERS, json_lines
from tokviz.ui.views.shared.reading_dialog import ReadingDialog

RECORDS = [{"prompt": "Как дела у вас", "completion": "the owl and " * 30 + "🦉" * 9}] * 5


def reading_dialog(app, view):
    app.choose(view.corpus, "Reading options")
    return next(each for each in view.findChildren(ReadingDialog) if each.isVisible())


def test_field_and_raw(app, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(json_lines(RECORDS)))
    view, count = app.tab("compression"), tokviz.load().count
    view.corpus.choose_paths([tmp_path / "a.gz"])
    app.choose(view.kind, "Along")
    app.settle()
    assert "'prompt', 'completion'" in view.main.hint

    dialog = reading_dialog(app, view)
    app.choose(dialog.field, "completion")
    app.click(dialog.confirm)
    app.settle()
    assert view.rows[0]["tokens"] == 5 * count(RECORDS[0]["completion"])
    assert view.corpus.currentText() == "a.gz"
    app.click(view.chart, QPoint(round(view.chart.x_of(500)), 100))
    assert app.workspace.text == "\n".join(each["completion"] for each in RECORDS)

    dialog = reading_dialog(app, app.tab("compression"))
    dialog.raw.setChecked(True)
    app.click(dialog.confirm)
    app.settle()
    assert view.rows[0]["tokens"] == count(json_lines(RECORDS).decode())


def test_encoding_and_gitignore(app, tmp_path):
    (tmp_path / "a.txt").write_bytes("Да".encode("koi8-r"))
    (tmp_path / "b.log").write_text("left out")
    (tmp_path / ".gitignore").write_text("*.log")
    view = app.tab("compression")
    view.corpus.choose_paths([tmp_path])
    dialog = reading_dialog(app, view)
    dialog.gitignore.setChecked(True)
    dialog.encoding.setCurrentText("klingon")
    app.click(dialog.confirm)
    assert "no text encoding called klingon" in dialog.problem.text()
    app.choose(dialog.encoding, "koi8-r")
    app.click(dialog.confirm)
    app.settle()
    assert view.rows[0]["tokens"] == tokviz.load().count("Да")
    assert view.notes == ["Left out 1 path that .gitignore names: b.log."]


def test_dropped_data_files_are_measured(app, tmp_path):
    records = [{"id": n, "text": "Как дела у вас"} for n in range(3)]
    view = app.tab("compression")
    for name, content in {
        "a.jsonl": json_lines(records),
        "a.parquet": WRITERS["parquet"](records),
        "a.csv.gz": gzip.compress(WRITERS["csv"](records)),
    }.items():
        (tmp_path / name).write_bytes(content)
        app.drop(tmp_path / name)
        assert (app.notice, view.corpus.currentText()) == ("", name)
        assert view.rows[0]["tokens"] == 3 * tokviz.load().count("Как дела у вас")
