import os
import tempfile

from benchmarks.measure import (
    DATA,
    Row,
    best_in_turns,
    english,
    english_files,
    fresh,
    median_of_fresh,
    medians_of_fresh,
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


def _our_wordpiece():
    import tokviz

    return seconds(lambda: tokviz.train(english_files(), 8000, model="wordpiece"))


def _tokenizers_wordpiece():
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.WordPiece())
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordPieceTrainer(vocab_size=8000, show_progress=False)
    return seconds(lambda: tokenizer.train(list(map(str, english_files())), trainer))


def _novels_and_held_out():
    held_out = DATA / "text/en-pride-and-prejudice.txt"
    return [path for path in english_files() if path != held_out], held_out.read_text("utf-8")


def _our_unigram():
    """The time, and the tokens of the held-out novel."""
    import tokviz

    (novels, held_out), trained = _novels_and_held_out(), []
    taken = seconds(lambda: trained.append(tokviz.train(novels, 8000, model="unigram")))
    return taken, trained[0].count(held_out)


def _sentencepiece():
    import sentencepiece

    novels, held_out = _novels_and_held_out()
    with tempfile.TemporaryDirectory() as folder:
        options = {"input": list(map(str, novels)), "vocab_size": 8000, "minloglevel": 2}
        train = sentencepiece.SentencePieceTrainer.train
        taken = seconds(lambda: train(model_prefix=f"{folder}/m", **options))
        return taken, len(
            sentencepiece.SentencePieceProcessor(f"{folder}/m.model").encode(held_out)
        )


def wordpiece():
    ours, theirs = best_in_turns([_our_wordpiece], [_tokenizers_wordpiece])
    yield Row("Train WordPiece, 8,000 on 12 MB of English", ours, "tokenizers 0.23", theirs, 1.5)


def unigram():
    our_time, our_tokens = medians_of_fresh(_our_unigram)
    their_time, their_tokens = medians_of_fresh(_sentencepiece)
    yield Row("Train Unigram, 8,000 on five novels", our_time, "sentencepiece", their_time, 3)
    yield Row("Its tokens for the sixth", our_tokens, "sentencepiece", their_tokens, 1.03, "tokens")


def with_splitting():
    ours, theirs = best_in_turns([_ours], [_tokenizers])
    yield Row("Train 32,000 tokens on 12 MB of English", ours, "tokenizers 0.23", theirs, 1.25)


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


BENCHMARKS = (with_splitting, unsplit, wordpiece, unigram)
