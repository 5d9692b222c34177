import json

import pytest
from PySide6.QtCore import QPoint, Qt

from tests.support.chat_rows import MARKUP, clean_rows, planted, write_lines
from tests.support.driver import LEFT
from tokviz.engine.audit.forms import holds_training_rows
from tokviz.ui.views.data.columns_dialog import ColumnsDialog
from tokviz.ui.views.data.trainer_dialog import TrainerDialog


def opened(app, path):
    view = app.tab("data")
    app.files_are(path)
    app.click(view.open_files)
    app.settle()
    return view


def click_finding(app, view, words):
    page = view.findings.list
    cursor = page.document().find(words)
    cursor.clearSelection()
    page.setTextCursor(cursor)
    app.click(page.viewport(), page.cursorRect().center())
    app.settle()


def test_from_a_file_to_a_row_in_specials_and_to_saved_files(app, real, tmp_path):
    app.drop(real / "hf/qwen2.5")
    path = real / "datasets/kto_en_demo.json"
    app.drop(path)
    view, rows = app.window.views["data"], json.loads(path.read_bytes())
    assert view.isVisible()
    assert view.lengths.note.text() == "300 rows of messages · 193,871 tokens"
    chart, audit = view.lengths.chart, view.live.audit
    app.qtbot.mousePress(chart, LEFT, pos=QPoint(round(chart.x_of(1024)), 50))
    app.qtbot.mouseMove(chart, QPoint(round(chart.x_of(512)), 50))
    assert "At 512 tokens, 144 rows (48%) are cut, 16 have nothing" in view.lengths.headline.text()
    app.qtbot.mouseRelease(chart, LEFT)
    assert (view.live.audit, view.lengths.max_length.value()) == (audit, 512)
    assert sum(chart.bars.rows) - sum(chart.bars.whole) == 144

    click_finding(app, view, "nothing to learn")
    assert (view.rows.table.count, view.rows.rows[3]) == (16, 105)
    table = view.rows.table
    app.click(table.viewport(), table.visualRect(table.model().index(3, 0)).center())
    app.settle()
    assert (view.row.title.text(), view.row.canvas.cells.captions) == (
        "Row 106",
        {512: "cut at 512"},
    )
    assert view.row.canvas.area_of(512)
    empty = set(view.rows.rows.tolist())

    app.files_are(kept := tmp_path / "kept.json")
    app.choose(view.findings.keep, "Those with no error…")
    app.settle()
    assert json.loads(kept.read_bytes()) == [row for n, row in enumerate(rows) if n not in empty]
    app.files_are(page := tmp_path / "report.html")
    app.click(view.lengths.save)
    app.settle()
    assert "cut at 512" in page.read_text("utf-8")

    app.click(view.row.specials)
    app.settle()
    assert list(app.workspace.options.specials.value.chat.messages) == rows[105]["messages"]
    assert app.workspace.view == "specials"
    assert "nothing-trained" in {each.rule for each in app.workspace.diagnosis.findings}


def test_bad_rows_keys_and_a_save_over_the_data(app, tmp_path):
    rows, expected = planted()
    path = write_lines(tmp_path / "set.jsonl", rows)
    view, before = opened(app, path), path.read_bytes()
    view.findings.list.setFocus()
    app.key(Qt.Key.Key_Down)
    assert view.rule == "bad-row"
    assert view.rows.rows.tolist() == expected["bad-row"]
    view.rows.table.setFocus()
    app.key(Qt.Key.Key_Down)
    app.settle()
    assert MARKUP in view.row.canvas.hint
    assert not view.row.specials.isEnabled()
    app.files_are(path)
    app.choose(view.findings.keep, "Those with no error…")
    app.settle()
    assert ("also an input" in app.notice, path.read_bytes()) == (True, before)
    assert str(tmp_path) not in repr(app.workspace.as_saved().choices)


def test_columns_by_hand_and_sorting(app, tmp_path):
    (path := tmp_path / "set.csv").write_text("q,a\nOne?,Two.\nA longer question?,And more.\n")
    view = opened(app, path)
    assert view.lengths.headline.text() == "No row could be turned into tokens."
    app.click(view.lengths.columns)
    dialog = view.lengths.findChild(ColumnsDialog)
    app.choose(dialog.form, "Alpaca")
    assert not dialog.apply.isEnabled()
    app.choose(dialog.parts["instruction"], "q")
    app.choose(dialog.parts["output"], "a")
    app.click(dialog.apply)
    app.settle()
    assert view.lengths.note.text().startswith("2 rows of Alpaca")
    header = view.rows.table.horizontalHeader()
    for _ in range(2):
        app.click(header.viewport(), QPoint(header.sectionPosition(1) + 20, 8))
    assert view.rows.rows.tolist() == [1, 0]


@pytest.mark.workers
def test_results_grow_and_can_be_cancelled(app, tmp_path):
    view = app.tab("data")
    view.open([write_lines(tmp_path / "set.jsonl", clean_rows(100) * 1000)])
    app.qtbot.waitUntil(lambda: view.rows.table.count > 0, timeout=60_000)
    assert view.lengths.headline.text().startswith("So far")
    app.click(view.live.progress.cancel)
    app.settle()
    assert view.lengths.headline.text().startswith("Cancelled")
    assert 0 < view.rows.table.count < 100_000
    assert not view.lengths.save.isEnabled()
    assert not view.findings.keep.isEnabled()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"instruction": "A", "output": "B"}\n' * 2, True),
        ('[{"conversations": [{"from": "human", "value": "A"}]}]', True),
        ('{"text": "A"}\n' * 2, False),
        ('{"prompt": 0, "completion": 1, "text": 2}', False),  # a vocabulary
        ("Some words.", False),
    ],
)
def test_which_dropped_files_are_fine_tuning_sets(tmp_path, content, expected):
    (path := tmp_path / "file.json").write_text(content)
    assert holds_training_rows(path) == expected


def test_trl_is_chosen_by_hand_or_from_its_file_and_a_packed_row_shows_its_documents(app, tmp_path):
    texts = ["a b c d e f g", "a b c", "a b"]  # with the end token 8, 4 and 3 tokens
    view = opened(app, write_lines(tmp_path / "set.jsonl", [{"text": each} for each in texts]))
    assert "no end token is added" in view.lengths.assumed.text()
    (config := tmp_path / "sft.yaml").write_text("learning_rate: 1e-5\nmax_length: 10\n")
    app.click(view.lengths.trainer)
    dialog = view.lengths.findChild(TrainerDialog)
    assert not dialog.choices["packing"].isEnabled()
    app.files_are(config)
    app.click(dialog.read_file)
    app.choose(dialog.choices["packing"], "true")
    app.click(dialog.apply)
    app.settle()
    assert "trl appends" in view.lengths.assumed.text()
    assert "They pack into 2 rows, with 25% padding." in view.lengths.headline.text()
    assert (view.lengths.max_length.value(), view.lengths.train_on.isVisible()) == (10, False)
    table = view.rows.table
    app.click(table.viewport(), table.visualRect(table.model().index(1, 0)).center())
    app.settle()
    assert view.row.beside.canvas.cells.captions == {0: "row 2", 5: "row 3"}
    view.lengths.max_length.setValue(15)
    app.settle()
    assert list(view.row.beside.canvas.cells.captions.values()) == ["row 1", "row 2", "row 3"]


def test_both_sides_of_a_pair_show_and_a_row_is_named_by_its_split(app, tmp_path):
    pair = {"prompt": "a", "chosen": " b c", "rejected": " d"}
    for name in ("test", "train"):
        write_lines(tmp_path / f"{name}.jsonl", [pair])
    view = app.tab("data")
    view.open([tmp_path])
    app.settle()
    captions = [each.caption.text() for each in (view.row.pane, view.row.beside)]
    assert captions == ["Chosen: 3 tokens", "Rejected: 2 tokens"]
    assert (view.row.title.text(), view.row.beside.isVisible()) == ("Row 1 of test", True)


def test_a_models_folder_is_audited_as_transformers_builds_it(app, real, tmp_path):
    app.drop(real / "hf/phi-3-mini")
    view = opened(app, write_lines(tmp_path / "set.jsonl", clean_rows(1)))
    assert "(transformers 5" in view.lengths.assumed.text()
    assert "space" not in view.findings.list.toPlainText().replace("whitespace", "")
    app.click(view.lengths.trainer)
    dialog = view.lengths.findChild(TrainerDialog)
    app.choose(dialog.loader, "as its files say")
    app.click(dialog.apply)
    app.settle()
    assert "(from its files)" in view.lengths.assumed.text()
    assert "a space appears" in view.findings.list.toPlainText()


def test_a_low_window_has_room_for_the_chart_and_keeps_the_first_sentence(app, tmp_path):
    view = opened(app, write_lines(tmp_path / "set.jsonl", planted()[0]))
    view.lengths.max_length.setValue(200)
    app.window.resize(900, 560)
    app.settle()
    card = view.lengths
    tops_and_bottoms = [
        (w.y(), w.geometry().bottom()) for w in (card.headline, card.chart, card.trained)
    ]
    edges = [edge for each in tops_and_bottoms for edge in each]
    assert (edges, app.window.height()) == (sorted(edges), 560)
    assert "the loss is on every answer" in view.findings.list.toPlainText()
