import os
import tempfile

from benchmarks.measure import (
    DATA,
    Row,
    best_in_turns,
    english,
    english_files,
    fresh,
    load_kernel,
    median_of_fresh,
    medians_of_fresh,
    seconds,
    seconds_and_peak,
)


def _ours(is_loaded=True):
    import tokviz

    if is_loaded:
        load_kernel()
    train, files = tokviz.train, english_files()
    return seconds(lambda: train(files, 32_000))


def _rustbpe():
    import rustbpe

    texts = [path.read_bytes().decode() for path in english_files()]
    parts = [text[at : at + 10_000] for text in texts for at in range(0, len(text), 10_000)]
    return seconds(lambda: rustbpe.Tokenizer().train_from_iterator(iter(parts), 32_000))


def _ours_unsplit(size, merges):
    import tokviz

    load_kernel()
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

    load_kernel()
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

    load_kernel()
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
    yield Row("Train Unigram, 8,000 on five novels", our_time, "sentencepiece", their_time, 0.5)
    yield Row("Its tokens for the sixth", our_tokens, "sentencepiece", their_tokens, 1.03, "tokens")


def bpe():
    ours, theirs, first = best_in_turns([_ours], [_rustbpe], [_ours, False])
    yield Row("Train BPE, 32,000 on 12 MB of English", ours, "rustbpe", theirs, 0.8)
    yield Row("The same, with the loading of the kernel", first, "rustbpe", theirs, None)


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


BENCHMARKS = (bpe, unsplit, wordpiece, unigram)
