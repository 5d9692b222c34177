"""Four mistakes, each found and fixed in the window."""

import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QApplication, QScrollArea

import tokviz
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.views.specials.chat_editor import TextDialog
from tokviz.ui.views.specials.fix_dialog import FixDialog


def specials(app, kind, path=None):
    if path:
        app.drop(path)
    view = app.tab("specials")
    app.click(view.input.kinds.buttons[kind])
    app.settle()
    return view


def rules(view):
    return [finding.rule for finding in view.findings.listed]


def follow(app, view, link, rule):
    assert f'href="{link}:{rules(view).index(rule)}"' in view.findings.page.toHtml()
    view.findings.page.anchorClicked.emit(QUrl(f"{link}:{rules(view).index(rule)}"))
    app.settle()
    return view.findChild(FixDialog)


def cells(strip):
    return list(strip.canvas.cells.onwards(0))


def ids(strip):
    return [cell.label.id for cell in cells(strip)]


@pytest.mark.slow
def test_doubled_start_of_a_llama_3_chat(app, real):
    view = specials(app, "chat", real / "hf/llama3")
    strip = view.output.strips[0]
    assert ids(strip)[:2] == [128000, 128006]
    app.click(view.input.add_to_chat)
    app.settle()
    assert [(cell.label.id, cell.mark) for cell in cells(strip)[:2]] == [
        (128000, "inserted"),
        (128000, ""),
    ]
    assert "(1 error)" in app.window.top_bar.tabs.tabText(VIEWS.index("specials"))
    follow(app, view, "show", "double-bos")
    assert strip.canvas.selection == range(2)
    app.click(view.findings.copy)
    assert "`double-bos`" in QApplication.clipboard().text()
    dialog = follow(app, view, "try", "double-bos")
    assert ids(dialog.after) == ids(dialog.before)[1:]
    assert (dialog.before.canvas.selection, dialog.after.canvas.selection) == (
        range(1, 2),
        range(0),
    )
    app.click(dialog.keep)
    app.settle()
    assert (ids(strip)[:2], app.workspace.diagnosis.count("error")) == ([128000, 128006], 0)


@pytest.mark.slow
def test_llama_3_folder_that_stops_only_on_128001(app, real, tmp_path):
    shutil.copytree(real / "hf/llama3", tmp_path / "model", copy_function=shutil.copyfile)
    (tmp_path / "model").chmod(0o700)
    (config := tmp_path / "model/generation_config.json").write_text('{"eos_token_id": 128001}')
    view = specials(app, "text", tmp_path / "model")
    follow(app, view, "show", "turn-end-not-stop")
    assert "generation_config.json: eos_token_id" in app.notice
    app.files_are(tmp_path / "fixed")
    app.click(follow(app, view, "try", "turn-end-not-stop").save)
    app.settle()
    assert "turn-end-not-stop" not in rules(view)
    assert json.loads((tmp_path / "fixed" / config.name).read_text()) == {
        "eos_token_id": [128001, 128009]
    }
    assert config.read_text() == '{"eos_token_id": 128001}'


def test_gpt2_whose_end_token_is_masked(app, real, tmp_path):
    view = specials(app, "batch", real / "hf/gpt2")
    form = view.input.batch
    app.retype("Hi<|endoftext|>\nOne two three", form.lines)
    app.choose(form.choices["labels"], "Causal")
    app.choose(form.choices["mask_by"], "Mask by id")
    app.settle()
    app.choose(view.output.array, "targets")
    assert view.output.grid.model().index(0, 2).data() == "ignored"
    dialog = follow(app, view, "try", "pad-is-eos")
    assert [cells(strip)[1].underlined for strip in (dialog.before, dialog.after)] == [False, True]
    app.click(dialog.keep)
    app.settle()
    app.files_are(tmp_path / "batch.npz")
    app.click(view.output.export)
    assert np.load(tmp_path / "batch.npz")["targets"][0].tolist() == [50256, -100]


def test_deepseeks_end_token_in_ascii(app, real):
    view = specials(app, "text", real / "hf/deepseek-coder")
    app.retype("<|end_of_sentence|>", view.input.text)
    app.settle()
    assert len(ids(view.output.strips[0])) == 10
    assert "U+FF5C" in view.findings.page.toPlainText()
    app.click(follow(app, view, "try", "look-alike").keep)
    app.settle()
    assert ids(view.output.strips[0]) == app.ids == [32014]


def test_editing_a_chat_and_its_template(app):
    view = specials(app, "chat")
    editor, strip = view.input.chat, view.output.strips[0]
    app.click(editor.add)
    app.type("a\u00a0<|im_end|>", editor.rows[2].content)
    app.click(editor.prompt)
    app.click(view.output.policies)
    app.settle()
    messages = app.workspace.options.specials.value.chat.messages
    assert messages[2] == {"role": "user", "content": "a\u00a0<|im_end|>"}
    assert (
        ids(strip) == tokviz.load().encode(tokviz.load().render_chat(messages, True)).ids.tolist()
    )
    assert [any(c.mark == "typed" for c in cells(each)) for each in view.output.strips[:2]] == [
        True,
        False,
    ]
    assert "<|im_end|>" in view.output.strips[2].canvas.hint
    app.click(editor.edit_template)
    dialog = editor.findChild(TextDialog)
    dialog.field.setPlainText("one\n{{ tools[0].name }}")
    app.settle()
    assert "line 2" in dialog.problem.text()
    dialog.accept()
    app.settle()
    app.choose(editor.more, "Edit everything")
    dialog = editor.findChildren(TextDialog)[-1]
    dialog.field.setPlainText('{"messages": [{"role": "user"}], "tools": [{"name": "add"}]}')
    app.settle()
    assert tokviz.load().decode(ids(strip)) == "one\nadd"
    dialog.accept()


def test_adding_a_token_and_changing_its_flags(app):
    app.retype("a <x>")
    view = specials(app, "text")
    app.answer("<x>")
    app.click(view.tokens.add)
    app.settle()
    assert ids(view.output.strips[0]) == [97, 32, 8192]
    app.choose(view.tokens.flags, "lstrip")
    app.settle()
    assert ids(view.output.strips[0]) == [97, 8192]
    assert [each.meta.name for each in app.workspace.tokenizers] == ["starter", "starter-edited"]


@pytest.mark.parametrize(("side", "end"), [("left", "first"), ("right", "last")])
def test_the_cut_is_counted_and_drawn_on_the_tokenizers_side(app, side, end, tmp_path):
    tokviz.load().save(folder := tmp_path / "model", "folder")
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    (folder / "tokenizer_config.json").write_text(json.dumps(config | {"truncation_side": side}))
    view = specials(app, "chat", folder)
    strip = view.output.strips[0]
    assert "cut" not in view.output.note.text()
    assert not view.input.chat.findChild(QScrollArea).verticalScrollBar().maximum()
    limit, underlined = len(ids(strip)) - 3, [cell.underlined for cell in cells(strip)]
    trained = sum(underlined[3:] if side == "left" else underlined[:-3])
    view.input.max_length.setValue(limit)
    app.settle()
    assert view.output.note.text().endswith(f"{end} 3 cut, {trained} left to train on")
    assert strip.canvas.cells.cut == {"left": 3, "right": limit}[side]


def test_both_ways_of_encoding_a_completion_are_cut_and_a_pair_gets_no_line(app):
    view = specials(app, "completion")
    view.input.max_length.setValue(5)
    app.settle()
    for strip in view.output.strips[:2]:
        assert f"last {len(ids(strip)) - 5} cut, 0 left to train on" in strip.title.text()
        assert strip.canvas.cells.cut == 5
    app.click(view.input.kinds.buttons["text"])
    app.retype("short", view.input.pair)
    app.settle()
    assert view.output.strips[0].canvas.cells.cut is None
    assert "longer text is cut first" in view.output.footer.text()
