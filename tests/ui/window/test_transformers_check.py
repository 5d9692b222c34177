"""The status bar's check against transformers, and the way from there to Compare."""

import sys

import pytest
from transformers import AutoTokenizer

import tokviz
from tests.support import compare, folders
from tests.support.driver import discard_unsaved
from tokviz.ui.state import settings


@pytest.mark.workers
def test_differing_ids_never_show_a_tick_and_one_click_compares(app, made, tmp_path):
    folder, _ = folders.disagreeing("lower-case", made, tmp_path)
    app.workspace.set_text("the The")
    check, shown = app.window.status.check, set()
    app.workspace.open_wanted.emit(folder)

    def is_done():
        if app.workspace.tokenizer.meta.name == folder.name:
            shown.add(check.text())
        return not app.workspace.jobs.busy

    app.qtbot.waitUntil(is_done, timeout=120_000)
    assert not any("✓" in each for each in shown)
    assert any("asking transformers" in each for each in shown)
    assert check.text().startswith("✗ transformers 5.")
    assert "loaders-disagree" in {each.rule for each in app.workspace.diagnosis.findings}
    app.qtbot.waitUntil(lambda: len(app.processes()) == 1)  # the other takes a moment to end

    app.click(check)
    app.settle()
    view = app.window.views["compare"]
    theirs = AutoTokenizer.from_pretrained(folder).encode("the The", add_special_tokens=False)
    assert [ids.tolist() for ids in view.alignment.ids] == [app.ids[1:-1], theirs]
    assert view.alignment.differs.tolist() == [False, True]
    assert "stage at fault on this text is the normalizer" in view.cause.text()
    app.click(view.ticks.boxes[0])
    app.settle()
    assert len(view.alignment.ids) == 3

    app.workspace.set_text("the")
    app.settle()
    assert check.text().startswith("✓ same ids as tokenizers 0.23.3 and transformers 5.")


def test_in_specials_the_check_is_of_the_input_on_show(app, made, tmp_path):
    config = {"extra_special_tokens": {"image_token": "<image>"}, "chat_template": folders.TEMPLATE}
    folder = folders.model_folder(tmp_path / "model", made / "bytes.json", config)
    app.workspace.set_text("the")
    app.drop(folder)
    view, status = app.tab("specials"), app.window.status

    def check_after(**changes):
        app.workspace.options.specials.change(**changes)
        app.settle()
        return status.check.text() if status.check.isVisible() else ""

    assert check_after(kind="text").startswith("✓ same ids as tokenizers")
    assert check_after(pair="cat").startswith("✓ same ids as transformers")
    assert check_after(pair="<image>").startswith("✗ transformers")
    assert check_after(kind="completion", completion="<image>").startswith("✗ transformers")
    assert check_after(kind="batch") == ""
    assert check_after(kind="chat").startswith("✗ transformers")
    assert not status.count.isVisible()
    app.tab("inspect")
    app.settle()
    assert (status.check.text()[0], status.count.isVisible()) == ("✓", True)

    app.tab("specials")
    app.settle()
    app.click(status.check)
    app.settle()
    messages = list(app.workspace.options.specials.value.chat.messages)
    theirs = AutoTokenizer.from_pretrained(folder).apply_chat_template(messages, return_dict=False)
    assert view.isVisible()
    assert app.workspace.diagnosis.examination.strips[""].ids.tolist() == theirs


def test_the_setting_names_the_python_that_is_asked(app, made, tmp_path):
    bare = folders.interpreter(tmp_path / "python", f'exec "{sys.executable}" -S "$@"')
    picker, check = app.window.top_bar.picker, app.window.status.check
    app.answer(str(tmp_path / "missing"))
    app.choose(picker, "Python for transformers")
    assert ("no Python interpreter" in app.notice, settings.python()) == (True, None)
    app.answer(str(bare))
    app.choose(picker, "Python for transformers")
    app.drop(folders.disagreeing("lower-case", made, tmp_path)[0])
    assert check.text() == "same ids as tokenizers 0.23.3; transformers not checked"
    app.choose(picker, "Open as transformers loads it")
    app.settle()
    assert f"not installed in {bare}" in app.notice
    app.answer("")
    app.choose(picker, "Python for transformers")
    app.settle()
    assert check.text().startswith("✗ transformers 5.")


def test_show_takes_a_live_object(app, made):
    live = compare.theirs_from(made / "bytes.json")
    live.add_tokens(["<new>"])
    window = tokviz.show(live, "a<new>", block=False)
    assert window.workspace.document.ids.tolist() == live.encode("a<new>").ids
    discard_unsaved(window)
    assert window.close()
