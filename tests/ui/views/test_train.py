import random


def start_long_run(app):
    letters = "".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz ", k=1_000_000))
    train = app.tab("train")
    train.form.corpus.sources = lambda: [letters]
    train.form.vocab_size.setValue(200_000)
    app.click(train.start)
    return train


def test_stopping_for_a_close_opens_the_result_at_once(app):
    train = start_long_run(app)
    assert train.is_training
    app.qtbot.waitUntil(lambda: bool(train.run.log and train.run.log.merges), timeout=60_000)
    train.stop_and_keep()
    assert not train.is_training
    (kept,) = app.workspace.opened.unsaved
    assert kept.tokenizer.vocab_size == 257 + len(train.run.log.merges)
    app.settle()
    assert app.workspace.opened.unsaved == [kept]
