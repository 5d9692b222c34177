"""Writing a chat in the window, and reading what the model gets."""

import json

from PySide6.QtWidgets import QApplication

import tokviz
from tests.ui.views.specials.test_specials import cells, follow, ids, rules, specials
from tokviz.engine.formats.write.folder_writer import folder_files
from tokviz.ui.views.specials.text_dialog import TextDialog

WITH_CALLS = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
    "{% for c in m.tool_calls or [] %}{{ c.function | tojson }}{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}{{ mood }}"
)


def chat_of(app):
    return app.workspace.options.specials.value.chat


def selected_text(strip):
    chosen = strip.canvas.selection
    return tokviz.load().decode(ids(strip)[chosen.start : chosen.stop])


def edit_template(app, editor, source):
    app.click(editor.edit_template)
    dialog = editor.findChildren(TextDialog)[-1]
    dialog.field.setPlainText(source)
    dialog.accept()
    app.settle()


def test_turns_counts_selection_and_copies(app):
    view = specials(app, "chat")
    strip, editor = view.output.strips[0], view.input.chat
    assert [each.title for each in strip.sections] == ["user", "assistant"]
    trained = [cell.label.id for cell in cells(strip) if cell.underlined]
    assert tokviz.load().decode(trained) == "A piece of text that has an id.<|im_end|>"
    assert view.output.note.text() == (
        f"{len(ids(strip))} tokens, of which {len(trained)} are trained on"
    )
    plain = [cell for cell in cells(strip) if cell.label.kind == "normal"]
    assert all((cell.mark == "padding") != cell.underlined for cell in plain)
    app.click(editor.rows[0].content.viewport())
    assert selected_text(strip) == "<|im_start|>user\nWhat is a token?<|im_end|>\n"
    app.choose(view.output.copy, "Copy the labels")
    labels = json.loads(QApplication.clipboard().text())
    assert (len(labels), [i for i in labels if i != -100]) == (len(ids(strip)), trained)
    app.choose(view.output.train_on, "all")
    app.settle()
    assert all(cell.underlined for cell in cells(strip))


def test_calls_reasoning_and_variables_without_json(app):
    view = specials(app, "chat")
    editor, strip = view.input.chat, view.output.strips[0]
    answer = editor.rows[1]
    app.choose(answer.more, "Add a tool call")
    app.choose(answer.more, "Add reasoning")
    reasoning, call = answer.lines.rows
    app.type("Hm.", reasoning.fields[0])
    app.retype("city = Oslo\ndays = 3", call.fields[1])
    app.click(editor.add)
    app.choose(editor.more, "Set a variable")
    app.retype("mood = calm", editor.extras.rows[0].fields[0])
    app.settle()
    _, message, result = chat_of(app).messages
    assert message["tool_calls"][0]["function"]["arguments"] == {"city": "Oslo", "days": 3}
    assert (result["role"], result["tool_call_id"]) == ("tool", message["tool_calls"][0]["id"])
    marks = [reasoning.dropped, call.dropped, answer.dropped]
    assert [each.isVisible() for each in marks] == [True, True, False]
    edit_template(app, editor, WITH_CALLS)
    assert [each.isVisible() for each in marks] == [True, False, False]
    assert tokviz.load().decode(ids(strip)).endswith("calm")
    app.click(call.remove)
    assert "tool_calls" not in chat_of(app).messages[1]


def test_an_edited_template_is_saved_with_the_tokenizer(app):
    edit_template(app, specials(app, "chat").input.chat, WITH_CALLS)
    assert folder_files(app.workspace.tokenizer)["chat_template.jinja"].decode() == WITH_CALLS
    assert chat_of(app).template is None
    assert app.workspace.opened.current.unsaved


def test_results_of_another_tokenizer_look_stale(app, made):
    view = specials(app, "text")
    app.workspace.opened.add(tokviz.load(made / "wordpiece.json")._inner)
    assert view.findings.note.text() == view.output.note.text() == "examining wordpiece…"
    assert view.findings.page.graphicsEffect().isEnabled()
    app.settle()
    assert not view.findings.page.graphicsEffect().isEnabled()


def test_a_fix_is_shown_as_a_diff(app, made):
    dialog = follow(app, specials(app, "text", made / "bytes.json"), "try", "pad-is-eos")
    assert '+  "pad_token": "<|pad|>"' in dialog.diff.exact
    assert "embeddings" in dialog.verdict.text()
    dialog.reject()


def test_every_row_of_a_batch_is_examined(app):
    view = specials(app, "batch")
    view.input.batch.lines.setPlainText("fine\n" * 600 + "a<|im_end|>b\n" * 2)
    app.settle()
    message = view.findings.listed[rules(view).index("special-in-text")].message
    assert message.startswith("Row 601:")
    assert message.endswith("in 2 rows.")
