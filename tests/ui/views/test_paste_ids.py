"""Paste ids: the mask, the stream, and the question where several lists could be meant."""

import pytest

from tokviz.ui.views.inspect.paste_ids import PasteIds


@pytest.fixture
def dialog(app):
    app.inspect.text.paste_ids()
    dialog = app.window.findChild(PasteIds)
    yield dialog
    dialog.reject()


def cells(dialog, title):
    column = next(each for each in dialog.stream.columns if each.title == title)
    return [column.value(n) for n in range(dialog.stream.count)]


def test_labels_are_the_mask(dialog):
    dialog.field.setPlainText("{'labels': [-100, 105, 33], 'input_ids': [104, 105, 33]}")
    assert dialog.text.toPlainText() == "hi!"
    assert [cell.underlined for cell in dialog.tokens.cells.make(0, 3)] == [False, True, True]
    assert cells(dialog, "Label") == ["-100", "105", "33"]
    assert "train on 2 of them." in dialog.verdict.text()
    dialog.field.setPlainText("input_ids: [104, 105, 33] labels: [105, 33, -100]")
    assert "not the id itself for 2" in dialog.verdict.text()
    dialog.field.setPlainText("input_ids: [104, 105, 33] labels: [105]")
    assert "no mask" in dialog.verdict.text()


def test_a_character_in_parts_explains_itself(dialog):
    dialog.field.setPlainText(str([-100, *"é".encode()]))
    assert cells(dialog, "Decodes alone to") == ["nothing", "“\ufffd”", "“\ufffd”"]
    assert cells(dialog, "Adds to the text") == ["nothing", "nothing", "“é”"]
    assert cells(dialog, "Why they differ")[2] == "Completes a character"


def test_it_asks_which_list_is_meant(app, dialog):
    dialog.field.setPlainText("prompt_token_ids=[104], output_token_ids=[105]")
    assert (dialog.text.toPlainText(), dialog.which.isVisible()) == ("", True)
    assert "Choose one" in dialog.verdict.text()
    app.choose(dialog.which, "output_token_ids")
    assert dialog.text.toPlainText() == "i"
