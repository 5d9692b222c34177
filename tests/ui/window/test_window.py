import json
import os
import shutil
import signal
import weakref
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton

import tokviz
from tests.support import compare, servers, small
from tests.support.driver import CTRL
from tests.support.fit import cut_off
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.engine.pipeline.pre_tokenizers import Whitespace
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.views.registry import VIEWS


def names(app):
    return [tokenizer.meta.name for tokenizer in app.workspace.tokenizers]


def test_several_stay_open_in_the_picker(app, made):
    app.files_are(made / "unigram.json")
    app.key(Qt.Key.Key_O, CTRL)
    app.drop(made / "bytes.json")
    assert names(app) == ["starter", "unigram", "bytes"]
    app.choose(app.window.top_bar.picker, "unigram")
    assert app.ids == compare.theirs_from(made / "unigram.json").encode(app.workspace.text).ids
    app.choose(app.window.top_bar.picker, "Close unigram")
    assert names(app) == ["starter", "bytes"]


def test_unreadable_file_leaves_the_work_open(app, tmp_path):
    before = app.ids
    (tmp_path / "broken.json").write_text('{"model": ')
    app.drop(tmp_path / "broken.json")
    assert "broken.json: the JSON is cut off" in app.notice
    assert (names(app), app.ids) == (["starter"], before)


@pytest.mark.workers
def test_hub_id_with_progress_and_cancel(app, made, tmp_path, monkeypatch):
    files = {"tokenizer.json": (made / "bytes.json").read_bytes()}
    with servers.serving(servers.hub({("owner/model", "main"): files})) as (address, _):
        for name, value in servers.hub_environment(address, tmp_path).items():
            monkeypatch.setenv(name, value)
        app.pick("owner/model")
        app.key(Qt.Key.Key_Return)
        app.click(app.window.file_jobs.progress.cancel)
        app.settle()
        assert names(app) == ["starter"]
        app.pick("owner/model")
        app.key(Qt.Key.Key_Return)
        app.settle()
    assert names(app) == ["starter", "model"]
    assert not app.window.file_jobs.progress.isVisible()


def test_unknown_rank_file_asks_for_its_pattern(app, made):
    app.drop(made / "small.tiktoken")
    assert "is a guess" in app.notice
    app.answer("none")
    app.click(app.window.banner.action)
    expected = tokviz.load(made / "small.tiktoken", pattern="none").encode(app.workspace.text)
    assert (app.ids, app.notice) == (expected.ids.tolist(), "")


def test_collision_is_flagged_where_it_shows(app, tmp_path):
    document = {"encoder": [[["97", "98"], "169"]], "config": {}}
    (tmp_path / "t.json").write_text(json.dumps(document))
    app.drop(tmp_path / "t.json")
    app.retype("abé")
    assert [cell.mark for cell in app.chips.cells.onwards(0)] == ["", "", "wrong"]


def test_export_that_changes_ids_needs_a_second_step(app, tmp_path):
    app.files_are(tmp_path / "pairs.json")
    app.menu("pair file")
    app.settle()
    assert "would give other ids" in app.notice
    assert not (tmp_path / "pairs.json").exists()
    app.click(app.window.banner.action)
    app.settle()
    assert (tmp_path / "pairs.json").exists()


def test_cross_check(app):
    app.type("x")
    assert not app.window.status.check.text()
    app.settle()
    assert app.window.status.check.text() == "✓ same ids as tokenizers 0.23.3"


def test_theme_zoom_and_palette_are_remembered(app):
    height = app.chips.area_of(0).height()
    for entry in ("Dark", "Zoom in", "Colour-blind-safe"):
        app.menu(entry)
    assert app.chips.area_of(0).height() > height
    assert app.chips.grab().toImage().pixelColor(0, 0).lightness() < 60
    second = tokviz.show(block=False)
    assert second.workspace.theme.look == app.workspace.theme.look
    assert second.workspace.theme.look.colour_blind_safe
    second.close()


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_fits_a_small_screen_and_can_be_reached_by_keyboard(app, view):
    app.window.resize(900, 560)
    app.key(Qt.Key.Key_1 + VIEWS.index(view), CTRL)
    app.settle()
    shown = app.window.views[view]
    assert shown.isVisible()
    assert not cut_off(app.window)
    for button in (each for each in shown.findChildren(QAbstractButton) if each.isVisible()):
        assert button.focusPolicy() & Qt.TabFocus or button.group() or not button.text()


def start_long_training(app):
    app.editor.setPlainText(small.CORPUS)
    train = app.tab("train")
    letters = "".join(map(chr, (97 + n * n % 1_000_003 % 26 for n in range(600_000))))
    train.form.corpus.sources = lambda: [letters]
    train.form.vocab_size.setValue(200_000)
    app.click(train.start)
    app.qtbot.waitUntil(lambda: bool(train.run.log and train.run.log.merges), timeout=60_000)
    return train


@pytest.mark.workers
def test_stopping_keeps_the_merges_so_far(app):
    train = start_long_training(app)
    app.click(train.progress.cancel)
    app.settle()
    assert "stopped" in train.outcome.text()
    assert 257 < app.workspace.tokenizer.vocab_size == 257 + len(train.run.log.merges) < 200_000


@pytest.mark.workers(cold=True)
def test_the_window_outlives_its_child_process(app):
    train = start_long_training(app)
    for process in app.processes():
        os.kill(process.processId(), signal.SIGTERM)
    app.settle()
    assert "process ended" in app.notice
    assert train.start.isEnabled()


@pytest.mark.workers(cold=True)
def test_closing_during_a_job_leaves_no_process(app):
    start_long_training(app)
    app.answer("Cancel")
    assert not app.window.close()
    assert app.processes()
    app.answer("Discard")
    assert app.window.close()
    assert not app.processes()


@pytest.mark.workers
def test_closing_during_training_can_keep_the_merges_so_far(app):
    start_long_training(app)

    def keep_and_then_stay(question):
        app.answer("Cancel")
        next(each for each in question.buttons() if "keep" in each.text()).click()

    app.in_next_dialog(keep_and_then_stay)
    assert not app.window.close()
    (kept,) = app.workspace.opened.unsaved
    assert 257 < kept.tokenizer.vocab_size < 200_000


@pytest.mark.workers
def test_a_log_out_during_training_keeps_the_merges_so_far(app):
    start_long_training(app)
    app.window.keep_unasked()
    (kept,) = app.workspace.opened.unsaved
    assert 257 < kept.tokenizer.vocab_size < 200_000


def test_the_window_replaces_nothing_that_it_has_read(app, made, tmp_path):
    model, text = Path(shutil.copy(made / "bytes.json", tmp_path)), tmp_path / "text.csv"
    text.write_text("some words")
    app.drop(model)
    app.files_are(text)
    app.menu("Open text")
    app.menu("Close tokenizer")
    app.window.saving.export(app.workspace.tokenizer, model, "tokenizer.json")
    app.settle()
    assert "also an input" in app.notice
    view = app.tab("compression")
    app.settle()
    view.figures.save()
    assert "text.csv: it is also an input" in app.notice
    assert (model.read_bytes(), text.read_text()) == (
        (made / "bytes.json").read_bytes(),
        "some words",
    )


def test_closing_asks_about_unsaved_vocabularies(app, tmp_path):
    app.click(app.tab("train").start)
    app.settle()
    assert "not saved" in app.window.top_bar.summary.text()
    app.answer("Cancel")
    assert not app.window.close()
    app.files_are(tmp_path / "mine.json")
    app.answer("Save")
    assert not app.window.close()
    app.settle()
    assert compare.theirs_from(tmp_path / "mine.json").encode(app.workspace.text).ids == app.ids
    assert app.window.close()


def test_a_closed_tokenizer_is_freed_by_every_view_and_the_worker(app):
    vocabulary = Vocabulary.numbered(["?", *"abcdefghijklmnopqrstuvwxyz", *map(str, range(10_000))])
    app.workspace.opened.add(Tokenizer(WordPiece(vocabulary, "?"), pre_tokenizers=(Whitespace(),)))
    model = weakref.ref(app.workspace.tokenizer.model)
    for name in ("merges", "compare", "specials", "vocabulary", "inspect"):
        app.tab(name)
        app.workspace.select(range(3, 4))
        app.settle()
    (worker,) = app.processes()
    app.menu("Close tokenizer")
    app.settle()
    assert model() is None
    assert worker not in app.processes()
