"""A request or response that is pasted or dropped shows what the command prints."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.support.commands import run
from tests.support.request_cases import CHECKED, PAIRS, assistant, request, template_source, user


def by_the_command(source, folder, *bodies):
    paths = [folder / f"{number}.json" for number in range(len(bodies))]
    for path, body in zip(paths, bodies, strict=True):
        path.write_text(json.dumps(body))
    return paths, json.loads(run("chat", source, *paths, "--json")[1])


def paste(app, text):
    QApplication.clipboard().setText(text)
    app.key(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    app.settle()


def ids_in(strip):
    return [cell.label.id for cell in strip.canvas.cells.onwards(0)]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["qwen2.5", "llama3"])
def test_each_pasted_request(model, app, real, tmp_path):
    app.drop(real / "hf" / model)
    view = app.tab("specials")
    for body in (body for own, body, _ in CHECKED.values() if own == model):
        _, expected = by_the_command(real / "hf" / model, tmp_path, body)
        paste(app, json.dumps(body))
        app.settle()
        assert ids_in(view.output.strips[0]) == expected["ids"]
        assert [each.as_json() for each in app.workspace.diagnosis.findings] == expected["findings"]
        assert view.output.footer.text() == expected["read_as"]


@pytest.mark.slow
def test_a_request_gets_the_ids_that_transformers_gives(app, real, tmp_path):
    (path,), expected = by_the_command(real / "hf/phi-3-mini", tmp_path, request())
    from_file = run("chat", real / "hf/phi-3-mini", path, "--json", "--loader=file")[1]
    assert json.loads(from_file)["ids"] != expected["ids"]
    app.drop(real / "hf/phi-3-mini")
    app.drop(path)
    assert ids_in(app.window.views["specials"].output.strips[0]) == expected["ids"]


def test_each_dropped_pair(app, tmp_path):
    for template, first, second, _ in PAIRS.values():
        bodies = ({"chat_template": template_source(template)} | each for each in (first, second))
        paths, expected = by_the_command("starter", tmp_path, *bodies)
        app.drop(*paths)
        output = app.window.views["specials"].output
        upper, lower, _ = output.strips
        start = max(expected["shared"] - 4, 0)
        for strip, ids in ((upper, expected["ids"]), (lower, expected["second"]["ids"])):
            assert ids_in(strip) == ids[start:]
            marked = [start + c.start for c in strip.canvas.cells.onwards(0) if c.mark == "wrong"]
            assert marked == [expected["shared"]][: len(ids) - expected["shared"]]
        assert (upper.x(), upper.width()) == (lower.x(), lower.width())
        assert upper.y() < lower.y()
        assert output.footer.text() == expected["cause"]


def test_a_chat_goes_to_the_form_and_can_be_compared_with_a_request(app):
    view, options = app.tab("specials"), app.workspace.options.specials
    view.input.text.setFocus()
    paste(app, json.dumps([user("Hi")]))
    assert (options.value.kind, options.value.chat.add_generation_prompt) == ("chat", True)
    view.input.chat.rows[0].content.setFocus()
    paste(app, json.dumps({"messages": [user("Hi"), assistant("Hello")]}))
    assert (len(options.value.chat.messages), options.value.chat.add_generation_prompt) == (
        2,
        False,
    )
    view.input.chat.rows[0].content.setFocus()
    paste(app, '{"a": 1}')
    assert '{"a": 1}' in options.value.chat.messages[0]["content"]

    app.choose(view.input.chat.more, "Compare with a request")
    paste(app, json.dumps(request()))
    app.settle()
    assert "Message 1 differs" in view.output.footer.text()
    app.click(view.input.bodies.compare)
    app.settle()
    assert not view.output.strips[1].isVisible()


def test_a_response_is_shaded_and_the_messages_come_back(app):
    view = app.tab("specials")
    scores = [{"token": "the", "logprob": -0.01}, {"token": " and", "logprob": -4}]
    paste(
        app, json.dumps({"choices": [{"logprobs": {"content": scores}, "finish_reason": "length"}]})
    )
    app.settle()
    sure, unsure = view.output.strips[0].canvas.cells.onwards(0)
    assert (sure.underlined, unsure.underlined, sure.slot != unsure.slot) == (False, True, True)
    assert unsure.remark.endswith("probability 1.8%")
    assert "cut off" in view.output.footer.text()
    app.click(view.input.bodies.back)
    app.settle()
    assert view.input.chat.isVisible()
    assert view.output.strips[0].sections
