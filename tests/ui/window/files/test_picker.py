"""Opening a tokenizer by its name, with the keys alone."""

import pytest
from PySide6.QtCore import Qt

from tests.support import servers
from tests.support.driver import SHIFT

Key = Qt.Key
COPY = "unsloth/llama-3-8b-Instruct"


@pytest.fixture
def asked(made, monkeypatch, tmp_path):
    files = {"tokenizer.json": (made / "bytes.json").read_bytes()}
    repositories = {(name, "main"): files for name in ("owner/model", COPY)}
    with servers.serving(servers.hub(repositories)) as (address, paths):
        servers.use_hub(monkeypatch, address, tmp_path)
        yield paths


def chosen(picker):
    return picker.lines[picker.list.currentRow()]


def test_a_gated_model_explains_its_login_and_offers_a_labelled_copy(app, asked):
    picker = app.pick("llama 3")
    assert (chosen(picker).title, chosen(picker).access) == ("Llama 3", "needs a Hub login")
    assert "hf auth login" in picker.hint.text()
    assert not asked
    app.key(Key.Key_Return)
    app.settle()
    assert "is gated" in app.notice
    assert len(app.workspace.opened) == 1
    app.click(app.window.banner.action)
    app.settle()
    assert app.workspace.tokenizer.meta.source == COPY
    assert "a public copy" in app.window.top_bar.summary.text()


def test_the_hub_is_searched_on_request_and_the_result_then_opens_offline(app, asked):
    picker = app.pick("zzz")
    assert chosen(picker).title.startswith("Search the Hugging Face Hub")
    assert not asked
    app.key(Key.Key_Return)
    app.settle()
    assert chosen(picker)[:3] == ("owner/model", "1,200 downloads last month", "downloads once")
    app.key(Key.Key_Return, SHIFT)
    app.settle()
    assert (app.workspace.tokenizer.meta.name, app.workspace.view) == ("model", "compare")
    picker = app.pick("")
    assert (chosen(picker).title, chosen(picker).access) == ("owner/model", "✓ opens offline")
    app.key(Key.Key_Down)
    assert chosen(picker).title == "Starter"
    app.key(Key.Key_Escape)


def test_a_path_opens_and_is_then_found_by_its_name(app, made):
    app.pick(str(made / "unigram.json"))
    app.key(Key.Key_Return)
    app.settle()
    assert app.workspace.tokenizer.meta.name == "unigram"
    assert chosen(app.pick("UNIGR")).about == str(made / "unigram.json")
    app.key(Key.Key_Escape)
