"""The pipeline, and editing its split pattern."""

import regex
from PySide6.QtCore import Qt

from tests.support import compare
from tokviz.engine.patterns import splits
from tokviz.engine.tokenizer.labels import plain

TEXT = "We've paid 1234567 for it"


def stages_of(app, path):
    app.drop(path)
    app.editor.setPlainText(TEXT)
    app.key(Qt.Key.Key_F8)
    app.settle()
    return app.inspect.tokens.stages


def pieces(stages):
    return [cell.label.data.decode() for cell in stages.pieces.cells.onwards(0)]


def test_each_piece_and_each_boundary_names_its_alternative(app, made):
    stages = stages_of(app, made / "bytes.json")
    assert pieces(stages) == regex.findall(splits.GPT2, TEXT)
    remarks = [cell.remark for cell in stages.pieces.cells.onwards(0)]
    assert remarks[:4] == [f"alternative {number}" for number in (8, 4, 8, 9)]
    assert len(stages.pattern.field.extraSelections()) == stages.pattern.table.count == 12
    app.click(stages.buttons[stages.chosen + 1])
    assert (pieces(stages)[2], stages.facts.facts["use_regex"]) == ("Ġ", "yes")
    app.key(Qt.Key.Key_F5)
    app.workspace.select_characters(10, 11)
    app.settle()
    why = plain(app.inspect.details.why.phrase)
    assert "Alternative 9 of its pattern took this piece: perhaps a space, then digits." in why


def test_typing_edits_a_copy_in_one_step_that_can_be_compared_trained_and_undone(app, made):
    stages, opened = stages_of(app, made / "bytes.json"), app.workspace.opened
    before, field = app.ids, stages.pattern.field
    for source in (r"\S+|\s", r" ?\p{L}+|\p{N}"):
        app.retype(source, field)
        app.settle()
    theirs = compare.theirs_from(made / "bytes.json")
    kinds = compare.tokenizers.pre_tokenizers
    split = kinds.Split(compare.tokenizers.Regex(source), "isolated")
    theirs.pre_tokenizer = kinds.Sequence([split, kinds.ByteLevel(False, use_regex=False)])
    assert app.ids == theirs.encode(TEXT).ids != before
    assert app.inspect.tokens.note.text().startswith(f"{len(before)} before your edit")
    assert [each.name for each in opened] == ["starter", "bytes", "bytes-edited"]

    app.type("(", field)
    app.settle()
    assert "unfinished group" in stages.pattern.problem.text()
    assert app.ids == theirs.encode(TEXT).ids
    app.key(Qt.Key.Key_Backspace)
    app.settle()
    assert not stages.pattern.problem.isVisible()

    app.click(stages.compare)
    app.settle()
    assert [each.tolist() for each in app.window.views["compare"].alignment.ids] == [
        before,
        app.ids,
    ]
    app.tab("inspect")
    app.click(stages.train)
    assert app.window.views["train"].form.training_options().split == source
    app.tab("inspect")
    app.click(stages.pattern.revert)
    assert (app.ids, field.exact, opened.current.can_undo) == (before, splits.GPT2, False)


def test_a_tokenizer_without_a_pattern_can_be_given_one(app, made):
    stages = stages_of(app, made / "wordpiece.json")
    app.choose(stages.add_split, "qwen")
    app.settle()
    assert stages.pattern.isVisible()
    assert "1" in pieces(stages)
