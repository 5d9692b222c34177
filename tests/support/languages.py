"""Three made-up languages to train on, of which the first has most text."""

import random


def made_up(letters, seed, words=300):
    choose = random.Random(seed)
    known = ["".join(choose.choices(letters, k=choose.randint(2, 7))) for _ in range(40)]
    return " ".join(choose.choices(known, k=words)) + "\n"


SOURCES = {"en": made_up("abcde", 0, 3000), "ru": made_up("абвгд", 1), "hi": made_up("कखगाी", 2)}
PARALLEL = {name: text[:300] for name, text in SOURCES.items()}


def tokens(tok):
    return [tok.id_to_token(each) for each in range(tok.vocab_size)]


def as_folder(texts, folder):
    folder.mkdir()
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text, "utf-8")
    return folder
