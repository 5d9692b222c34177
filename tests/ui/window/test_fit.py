"""No view cuts a number or a control on a laptop, with a vocabulary whose numbers are long."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from tests.support import data
from tests.support.chat_rows import write_lines
from tests.support.fit import cut_off
from tokviz.engine.common.progress import Progress
from tokviz.ui.state import settings
from tokviz.ui.tokens.surface import Surface
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.widgets.folding import FoldingCard
from tokviz.ui.widgets.plain import shortened

SIZES = [(900, 560), (1366, 768)]
TEXT = "We've paid 1234567 for it.\nيولد جميع الناس أحرارًا\nसभी मनुष्यों को\n人人生而自由"
CHAT = [{"role": "user", "content": TEXT}, {"role": "assistant", "content": "Yes."}]


def states_of(app, name, tmp_path):
    """Brings the view into each of its states in turn."""
    view, options = app.tab(name), app.workspace.options
    if name == "data":
        write_lines(tmp_path / "rows.jsonl", [{"messages": CHAT}, {"messages": CHAT[:1]}])
        view.open([tmp_path / "rows.jsonl"])
    yield ""
    if name == "inspect":
        for mode in ("flowing", "table", "stages", "chips"):
            options.inspect.change(mode=mode, show_ids=True)
            yield mode
    elif name == "specials":
        for kind in ("chat", "completion", "batch", "text"):
            options.specials.change(kind=kind)
            yield kind
        body = json.dumps({"model": "llama", "messages": CHAT})
        for bodies in ((body, ""), (body, body), ("", body)):
            options.specials.change(kind="chat", body=bodies[0], second_body=bodies[1])
            yield f"with the requests {list(map(bool, bodies))}"
        options.specials.change(kind="text", body="", second_body="")
    elif name == "train":
        app.click(view.start)
        yield "trained"
    for card in filter(QWidget.isVisible, view.findChildren(FoldingCard)):
        card.set_open(True)
        yield f"with {card.title.text()} open"


@pytest.mark.slow
@pytest.mark.usefixtures("real")
def test_nothing_is_cut_with_llama_3(app, tmp_path):
    workspace, faults = app.workspace, []
    llama = workspace.opened.add(data.load("hf/llama3")._inner.with_metadata(path=None))
    app.editor.setPlainText(TEXT)
    workspace.select(range(1))
    for name in VIEWS:
        workspace.opened.use(llama)
        for state in states_of(app, name, tmp_path):
            for size in SIZES:
                app.window.resize(*size)
                app.settle()
                app.window.grab()  # a table widens its columns as it paints them
                app.qtbot.wait(10)
                assert app.window.size().toTuple() == size
                faults += [f"{name} {state} at {size}: {each}" for each in cut_off(app.window)]
    assert not faults, "\n".join(faults)


def test_the_bars_have_room_for_a_long_name_and_a_download(app):
    app.workspace.opened.add(app.workspace.tokenizer.named("Llama-4-Scout-17B-16E-Instruct-edited"))
    app.type("<|endoftext|>")
    app.window.resize(*SIZES[0])
    app.settle()
    app.window.file_jobs.progress.show_progress(Progress("Downloading tokenizer.json", 1, 2))
    app.settle()
    assert not cut_off(app.window)


def test_the_check_sees_a_cut(app):
    app.settle()
    assert not cut_off(app.window)
    app.inspect.tokens.setFixedWidth(200)
    app.settle()
    assert any("Stages" in each for each in cut_off(app.window))


def test_a_long_selected_token_is_drawn_whole(app):
    app.type("<|endoftext|>")
    app.workspace.select(range(1))
    chip = app.inspect.details.chip
    chip.setFixedWidth(150)
    app.settle()
    ((_, area),) = chip._placed(chip.width())
    assert area.right() <= chip.width() + 1


def test_a_label_never_ends_inside_a_number(qapp):
    text, metrics = "id 3139, of 128,256 tokens", QFontMetrics(qapp.font())
    shown = {shortened(text, metrics, width) for width in range(20, 300)}
    numbers = {word.strip(",…") for each in shown for word in each.split() if word[0].isdigit()}
    assert numbers == {"3139", "128,256"}


def test_a_secondary_pane_folds_in_a_low_window_until_it_is_opened(app):
    ids = app.inspect.ids
    app.window.resize(900, 560)
    app.settle()
    assert not ids.canvas.isVisible()
    assert app.inspect.tokens.title.text() == app.count_text
    app.click(ids.toggle)
    app.window.resize(900, 561)
    assert ids.canvas.isVisible()


@pytest.mark.parametrize("name", ["inspect", "merges", "specials", "vocabulary"])
def test_tab_reaches_every_pane_of_tokens_and_a_ring_shows_it(app, name):
    view, reached = app.tab(name), set()
    app.settle()
    for _ in range(70):
        is_editor = QApplication.focusWidget() is app.editor
        app.key(Qt.Key.Key_Escape if is_editor else Qt.Key.Key_Tab)
        if isinstance(pane := QApplication.focusWidget(), Surface):
            reached.add(pane)
            ring = app.window.focus_ring
            assert ring.isVisible()
            assert ring.geometry().contains(pane.mapTo(ring.parent(), pane.rect().center()))
    assert reached == set(filter(QWidget.isVisible, view.findChildren(Surface)))


def test_a_layout_stored_for_other_panes_turns_none(app, tmp_path, monkeypatch):
    monkeypatch.setattr("tokviz.workspace.sessions.user_state_path", lambda _: tmp_path)
    settings.store().setValue("layout/specials-0", QSplitter(Qt.Orientation.Horizontal).saveState())
    app.window.remember_between_launches(resume=False)
    assert app.tab("specials").findChild(QSplitter).orientation() == Qt.Orientation.Vertical
