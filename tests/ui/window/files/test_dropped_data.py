from tests.support.chat_rows import clean_rows, write_lines


def test_a_fine_tuning_set_opens_in_data_unless_another_view_takes_data(app, tmp_path):
    write_lines(chats := tmp_path / "chats.jsonl", clean_rows(5))
    app.drop(chats)
    assert app.window.workspace.view == "data"
    assert len(app.window.views["data"].live.verdict.lengths.tokens) == 5
    assert not app.window.status.count.isVisible()  # it counts the text, and not the set

    train = app.tab("train")
    app.drop(chats)
    assert (app.window.workspace.view, train.form.corpus.currentText()) == ("train", "chats.jsonl")
    assert app.window.status.count.isVisible()
