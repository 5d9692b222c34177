import os

from benchmarks.measure import (
    Row,
    english,
    english_files,
    fresh,
    median_of_fresh,
    seconds,
    seconds_and_peak,
)


def _ours():
    import tokviz

    return seconds(lambda: tokviz.train(english_files(), 32_000, "gpt2"))


def _tokenizers():
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=32_000, initial_alphabet=alphabet, show_progress=False)
    return seconds(lambda: tokenizer.train(list(map(str, english_files())), trainer))


def _ours_unsplit(size, merges):
    import tokviz

    text = english(size)
    return seconds(lambda: tokviz.train([text], 256 + merges, None))


def _toktkn():
    from toktkn import BPETokenizer, TokenizerConfig

    for stream in (1, 2):  # it draws a progress bar, whatever it is attached to
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    text, tokenizer = english(300_000), BPETokenizer(TokenizerConfig(500))
    return seconds(lambda: tokenizer.train(text))


def _unsplit_memory():
    return seconds_and_peak(lambda: _ours_unsplit(10**7, 32_000))[1]


def with_splitting():
    times = median_of_fresh(_ours), "tokenizers 0.23", median_of_fresh(_tokenizers)
    yield Row("Train 32,000 tokens on 12 MB of English", *times, 1.25)


def unsplit():
    times = median_of_fresh(_ours_unsplit, 300_000, 500), "toktkn", median_of_fresh(_toktkn)
    yield Row("Train 500 merges on 300 kB, unsplit", *times, 0.2)
    yield Row(
        "Peak memory, 32,000 merges on 10 MB, unsplit",
        fresh(_unsplit_memory),
        "budget",
        2000,
        unit="MB",
    )


BENCHMARKS = (with_splitting, unsplit)
