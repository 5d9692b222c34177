"""Each answer in docs/teaching.md, worked out by tokenizers or by hand, and then by tokviz."""

import re
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from math import log, prod

import pytest
import tokenizers

import tokviz
from tests.support.data import REPOSITORY
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.examples import examples
from tokviz.engine.formats.write import tokenizer_json_writer
from tokviz.engine.tokenizer.labels import plain
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.replay import frames_of
from tokviz.engine.training.run import learn
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.lessons.reading import bundled_lessons

PAGE = (REPOSITORY / "docs/teaching.md").read_text("utf-8")
EXAMPLES = (REPOSITORY / "docs/training.md").read_text("utf-8")
STARTER = REPOSITORY / "resources/starter/tokenizer.json"
REFERENCE = tokenizers.Tokenizer.from_file(str(STARTER))
JURAFSKY = {"low": 5, "lowest": 2, "newer": 6, "wider": 3, "new": 2}
SENNRICH = {"low": 5, "lower": 2, "newest": 6, "widest": 3}
COURSE = {"hug": 10, "pug": 5, "pun": 12, "bun": 4, "hugs": 5}


def numbered(heading):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [" ".join(item.split()) for item in re.split(r"^\d+\. ", section, flags=re.M)[1:]]


def written(tokens):
    return " ".join(f"`{token.replace('Ġ', '·')}`" for token in tokens)


def starter_tokens(text):
    tokens = REFERENCE.encode(text).tokens
    assert tokviz.load().encode(text).tokens == tokens
    return tokens


def run_of(example):
    book = TEXTBOOKS[example]
    return learn(Corpus([book.corpus]), book.options, ReplayOptions(records_leaders=True))


def pair_counts(rows):
    return Counter(pair for row in rows for pair in pairwise(row))


def merged(row, pair):
    if len(row) < 2:
        return row
    if tuple(row[:2]) == pair:
        return ["".join(pair), *merged(row[2:], pair)]
    return [row[0], *merged(row[1:], pair)]


def by_hand(corpus, mark, count):
    """The merges of BPE, and the corpus after them."""
    rows, merges = [[*word, *mark] for word in Counter(corpus).elements()], []
    for _ in range(count):
        merges.append(pair_counts(rows).most_common(1)[0][0])
        rows = [merged(row, merges[-1]) for row in rows]
    return merges, rows


def leading_space():
    alone, spaced = starter_tokens("children"), starter_tokens(" children")
    return f"{len(alone)} tokens, {written(alone)}.", f"takes {len(spaced)}, {written(spaced)}."


def owl():
    assert set(tokenizers.pre_tokenizers.ByteLevel.alphabet()) <= REFERENCE.get_vocab().keys()
    in_hex = "🦉".encode().hex(" ").upper().split()
    assert len(starter_tokens("🦉")) == len(in_hex)
    return f"takes {len(in_hex)} tokens", written(in_hex)


def first_tie():
    counts = pair_counts(by_hand(SENNRICH, ["</w>"], 0)[1])
    most = max(counts.values())
    tied = [f"`{left}` + `{right}`" for (left, right), n in counts.items() if n == most]
    first = run_of("sennrich").merges[0]
    assert (first.times, len(first.ties) + 1) == (most, len(tied))
    return (f"{', '.join(tied[:-1])} and {tied[-1]} each occur {most} times",)


def unseen_words():
    trained = run_of("jurafsky-martin").tokenizer()
    for word in ("lower", "newest"):
        row = [*word, "_"]
        for pair in by_hand(JURAFSKY, "_", 8)[0]:
            row = merged(row, pair)
        ids = trained.encode(word).ids.tolist()
        assert [trained.spell(each).replace("</w>", "_") for each in ids] == row
        yield f"`{word}` becomes {written(row)}"


def unused_tokens():
    merges, rows = by_hand(JURAFSKY, "_", 8)
    gone = [not any("".join(pair) in row for row in rows) for pair in merges]
    assert run_of("jurafsky-martin").unused().tolist() == gone
    return (written("".join(pair) for pair, out in zip(merges, gone, strict=True) if out) + ".",)


def not_the_longest():
    assert {"Ġgu", "lls"} <= REFERENCE.get_vocab().keys()
    first, later = (REFERENCE.token_to_id(token) - 256 for token in ("ull", "Ġgu"))
    return written(starter_tokens("the gulls")[1:]), f"merge #{first},", f"which is #{later},"


def curves_part():
    texts = list(examples().values())
    options = TrainingOptions(1000, "gpt4", special_tokens=("<|endoftext|>",))
    run = learn(Corpus(texts), options, ReplayOptions(held_out=0.1))
    cuts = [len(text) - len(text) // 10 for text in texts]
    cuts = [max(text.find(" ", cut), cut) for text, cut in zip(texts, cuts, strict=True)]
    reference = tokenizers.Tokenizer.from_str(tokenizer_json_writer.write(run.tokenizer()).decode())
    figures = []
    for held_out in (False, True):
        parts = [t[cut:] if held_out else t[:cut] for t, cut in zip(texts, cuts, strict=True)]
        figure = len("".join(parts).encode()) / sum(len(reference.encode(p)) for p in parts)
        assert run.bytes_per_token(held_out=held_out)[-1] == pytest.approx(figure, abs=0.01)
        figures.append(figure)
    assert len("".join(texts).encode()) < 3000
    return ("{:.1f} on the training text and {:.1f} on the held-out".format(*figures),)


def wordpiece_scores():
    rows = [[word[0], *(f"##{c}" for c in word[1:])] for word in Counter(COURSE).elements()]
    pairs, alone = pair_counts(rows), Counter(symbol for row in rows for symbol in row)
    scores = {(a, b): Fraction(n, alone[a] * alone[b]) for (a, b), n in pairs.items()}
    assert max(run_of("course-wordpiece").merges[0].leader_scores) == max(scores.values())
    for a, b in (max(pairs, key=pairs.get), max(scores, key=scores.get)):
        yield f"`{a}` + `{b}`"
        yield f"scores {pairs[a, b]} / ({alone[a]} × {alone[b]}) = {scores[a, b]}"


def unigram_loss():
    tokens = ["h", "u", "g", "hu", "ug", "p", "pu", "n", "un", "b", "bu", "s", "hug", "gs", "ugs"]
    counts = {t: sum(n * word.count(t) for word, n in COURSE.items()) for t in tokens}

    def cuts(word, tokens):
        starts = [token for token in tokens if word.startswith(token)]
        whole = [(t, *rest) for t in starts for rest in cuts(word[len(t) :], tokens)]
        return whole if word else [()]

    def chance(cut):
        return prod(Fraction(counts[token], sum(counts.values())) for token in cut)

    def loss(tokens):
        return -sum(n * log(max(map(chance, cuts(w, tokens)))) for w, n in COURSE.items())

    best = max(map(chance, cuts("pug", tokens)))
    tied = [written(cut) for cut in cuts("pug", tokens) if chance(cut) == best]
    added = f"{loss(set(tokens) - {'hug'}) - loss(tokens):.1f}"
    assert f"The loss starts at {loss(tokens):.1f}," in EXAMPLES
    assert f"[hug] adds {added}" in plain(next(frames_of(run_of("course-unigram"))).sentence)
    return " and ".join(tied), f"= {float(best):.6f}", f"adds {added}"


def whole_numbers():
    whole = [str(n) for n in range(100, 1000) if len(REFERENCE.encode(str(n))) == 1]
    pattern = re.search(r"expression `(.+?)`", numbered("Exercises")[9])[1]
    found = tokviz.load().search(pattern, by="regex")
    assert sorted(map(REFERENCE.id_to_token, found)) == whole
    return (f"{', '.join(whole[:-1])} and {whole[-1]}.",)


WORKINGS = [
    *(leading_space, owl, first_tie, unseen_words, unused_tokens),
    *(not_the_longest, curves_part, wordpiece_scores, unigram_loss, whole_numbers),
]


@pytest.mark.parametrize("working", WORKINGS)
def test_answer(working):
    assert len(numbered("Exercises")) == len(numbered("Answers")) == len(WORKINGS)
    answer = numbered("Answers")[WORKINGS.index(working)]
    for words in working():
        assert words in answer


def test_the_plan_and_the_examples_are_the_real_ones():
    assert re.findall(r"\| \d+\. (.+?) \|", PAGE) == list(bundled_lessons())
    assert all(f"| {book.title} |" in EXAMPLES for book in TEXTBOOKS.values())
    for book in ((JURAFSKY, "_", 8), (SENNRICH, ["</w>"], 10), (COURSE, "", 3)):
        assert f"| {written(map(''.join, by_hand(*book)[0]))} |" in EXAMPLES
