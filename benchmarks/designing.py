"""Training for equal cost, with superwords, and at the size of a real model's vocabulary."""

from pathlib import Path

from benchmarks.corpora import temporary_corpus
from benchmarks.measure import DATA, Row, best_in_turns, fresh, seconds, seconds_and_peak

_SIZE = 8000
_NOVEL = DATA / "text/en-pride-and-prejudice.txt"


def _languages():
    """Each language's text to train on, and its parallel text. Only English has a novel too."""
    paths = sorted((DATA / "udhr").glob("*.txt"))
    lines = {path.stem: path.read_text("utf-8").splitlines() for path in paths}
    training = {name: own[:18] for name, own in lines.items()}
    training["en"].append(_NOVEL.read_text("utf-8")[:500_000])
    return training, {name: own[18:24] for name, own in lines.items()}


def _our_parity():
    import tokviz

    training, parallel = _languages()
    return seconds(lambda: tokviz.train(training, _SIZE, parity=parallel))


def _their_parity():
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

    from tokviz.engine.patterns.splits import MARKS

    tokenizer, as_bytes = Tokenizer(models.BPE()), pre_tokenizers.ByteLevel(False, use_regex=False)
    cut = pre_tokenizers.Split(Regex(MARKS), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([cut, as_bytes])
    trainer = trainers.ParityBpeTrainer(
        _SIZE - 256, "window", initial_alphabet=as_bytes.alphabet(), show_progress=False
    )
    training, parallel = ([*map(iter, each.values())] for each in _languages())
    return seconds(lambda: trainer.train_from_iterator(tokenizer, training, parallel))


def _novel_tokens(superwords):
    import tokviz

    trained = tokviz.train([DATA / "text/en-middlemarch.txt"], _SIZE, superwords=superwords)
    return trained.count(_NOVEL.read_text("utf-8"))


def _large_run(folder):
    import tokviz

    return seconds_and_peak(lambda: tokviz.train([Path(folder)], 128_000, raw=True))


def equal_cost():
    ours, theirs = best_in_turns([_our_parity], [_their_parity])
    yield Row("Equal cost, 8,000 on 33 languages", ours, "ParityBpeTrainer", theirs)


def superwords():
    crossing, plain = fresh(_novel_tokens, _SIZE // 5), fresh(_novel_tokens, 0)
    yield Row("Another novel, with 1,600 superwords", crossing, "none", plain, 0.89, "tokens")


def large_run():
    with temporary_corpus(10**8, copies=10) as folder:
        taken, peak = fresh(_large_run, folder)
    yield Row("Peak memory, 128,000 tokens on 1 GB", peak, "budget", 4000, unit="MB")
    yield Row("The time for that", taken, "a minute", 60, None, "s")


BENCHMARKS = (equal_cost, superwords, large_run)
