"""The textbooks' rules. Expected values are the books' own, or those of the naive trainer here."""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import compare, small
from tests.support.texts import AWKWARD
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.formats.write.exporting import FORMAT_NAMES
from tokviz.engine.tokenizer.labels import plain
from tokviz.engine.training.common.count_lists import read_count_list
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.replay import frames_of
from tokviz.engine.training.run import learn

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")

JURAFSKY = {"low": 5, "lowest": 2, "newer": 6, "wider": 3, "new": 2}
SENNRICH = {"low": 5, "lower": 2, "newest": 6, "widest": 3}
HUGS = {"hug": 10, "pug": 5, "pun": 12, "bun": 4, "hugs": 5}
SEPARATE = {"end_of_word": "separate"}
UNMARKED = {"alphabet": "characters", "end_of_word": None}
LIKELIHOOD = {"model": "wordpiece", "score": "likelihood"}
BY_COUNTS = {"model": "unigram", "estimate": "counts"}
# The options, and the symbols that a word starts as.
RULES = {
    "separate": (SEPARATE, lambda word: [*word, "</w>"]),
    "glued": ({"alphabet": "characters"}, lambda word: [*word[:-1], word[-1] + "</w>"]),
    "unmarked": (UNMARKED, list),
    "count": ({"model": "wordpiece"}, lambda word: [word[0], *("##" + c for c in word[1:])]),
    "likelihood": (LIKELIHOOD, lambda word: [word[0], *("##" + c for c in word[1:])]),
}
word_counts = st.dictionaries(
    st.text("abcé", min_size=1, max_size=7), st.integers(1, 4), min_size=1, max_size=7
)


def as_text(counts):
    return " ".join(word for word, times in counts.items() for _ in range(times))


def last_tokens(tokenizer, number):
    size = tokenizer.vocab_size
    return [tokenizer.id_to_token(i) for i in range(size - number, size)]


def naive_steps(rows, counts, *, by_likelihood):
    """Before each merge: the words, every pair's score, and the token that the first best makes."""
    while True:
        pairs, symbols = Counter(), Counter()
        for row, times in zip(rows, counts, strict=True):
            pairs.update(list(pairwise(row)) * times)
            symbols.update(row * times)
        if not pairs:
            return
        scores = {
            (a, b): Fraction(n, symbols[a] * symbols[b] if by_likelihood else 1)
            for (a, b), n in pairs.items()
        }
        left, right = max(scores, key=scores.get)
        new = left + right.removeprefix("##")
        yield rows, scores, new
        rows = [compare.naive_bpe(row, {(left, right): (0, new)}) for row in rows]


@pytest.mark.parametrize(
    ("counts", "options", "printed"),
    [
        (JURAFSKY, SEPARATE, "er er</w> ne new lo low newer</w> low</w>"),
        (SENNRICH, SEPARATE, "es est est</w> lo low ne new newest</w> low</w> wi"),
        (HUGS, UNMARKED, "ug un hug"),
        (HUGS, LIKELIHOOD, "##gs hu"),
    ],
)
def test_the_books_tables_come_from_counts_and_from_text(counts, options, printed):
    table = printed.split()
    options = options | {"add": len(table), "ties": "first"}
    assert last_tokens(tokviz.train(counts, word_counts=True, **options), len(table)) == table
    assert last_tokens(tokviz.train([as_text(counts)], **options), len(table)) == table


@given(word_counts, st.sampled_from(list(RULES)))
def test_every_frame_is_what_a_naive_trainer_sees(counts, rule):
    def spelled(labels):
        return [str(label) for label in labels]

    options, symbols_of = RULES[rule]
    rows = list(map(symbols_of, counts))
    steps = list(naive_steps(rows, counts.values(), by_likelihood=rule == "likelihood"))
    chosen = TrainingOptions(None, add=60, ties="first", **options)
    *frames, last = frames_of(learn(Corpus([as_text(counts)]), chosen, ReplayOptions()))
    assert spelled(last.learned) == [new for _, _, new in steps]
    for frame, (rows, scores, _) in zip(frames, steps, strict=True):
        assert [spelled(word.tokens) for word in frame.words] == rows
        shown = {tuple(spelled(c.tokens)): c.score.replace(",", "") for c in frame.candidates}
        assert {pair: Fraction(score) for pair, score in shown.items()} == scores


@pytest.mark.parametrize("split", ["gpt2", "gpt4", None])
def test_first_seen_ties_lose_no_word_of_a_long_text(split):
    """The order of the words is found apart from their counts."""
    text = "\n".join([small.CORPUS[:3000], *AWKWARD]) if split else small.CORPUS[:3000]
    tokenizer = tokviz.train([text], add=40, split=split, ties="first")
    assert tokenizer.curve.training[-1] == len(text.encode()) / tokenizer.count(text)


def test_the_courses_unigram_has_its_loss_and_its_costs():
    options = TrainingOptions(None, add=3, **BY_COUNTS)
    log = learn(Corpus([as_text(HUGS)]), options, ReplayOptions())
    first = next(frames_of(log))
    assert " ".join(sorted(log.seeds)) == "b bu g gs h hu hug n p pu s u ug ugs un"
    assert math.exp(log.rounds[0].scores[log.seeds.index("ug")]) == pytest.approx(20 / 210)
    assert plain(first.sentence).startswith("The loss is 169.8.")
    costs = {str(each.tokens[0]): each.score for each in first.candidates}
    assert (costs["hug"], costs["pu"]) == ("23.5", "0.0")


@pytest.mark.parametrize(
    "options",
    [
        SEPARATE,
        SEPARATE | {"normalize": ["nfkc", "lowercase"], "special_tokens": ["<s>"]},
        UNMARKED,
        LIKELIHOOD | {"ties": "first"},
        BY_COUNTS,
    ],
)
def test_a_saved_vocabulary_has_the_same_ids_or_is_refused(options, tmp_path):
    ours = tokviz.train(JURAFSKY | {"a<b": 3, "</w>": 2}, add=14, word_counts=True, **options)
    texts = ["lower  NEWEST\nwid<s>er é lowé", "a< <b </w> low</w> <", "<unk>low <unk> ", *AWKWARD]
    expected = [compare.ids(ours, text, "parse") for text in texts]
    for name in FORMAT_NAMES:
        try:
            ours.save(tmp_path / name, name)
        except tokviz.TokvizError:
            assert name not in ("tokenizer.json", "folder")
            continue
        again = compare.load_quietly(tmp_path / name)
        assert [compare.ids(again, text, "parse") for text in texts] == expected, name
    theirs = compare.theirs_from(tmp_path / "tokenizer.json")
    assert [theirs.encode(text, add_special_tokens=False).ids for text in texts] == expected
    assert [theirs.decode(ids, False) for ids in expected] == list(map(ours.decode, expected))


def test_added_tokens_beside_a_separate_mark_are_saved_as_they_match_or_refused(tmp_path):
    toy = tokviz.train(JURAFSKY, add=8, word_counts=True, special_tokens=["<s>"], **SEPARATE)
    toy.with_tokens(["xy"]).save(tmp_path / "a", "folder")
    again = compare.load_quietly(tmp_path / "a")
    assert again.encode("lowxy xy").tokens == ["low</w>", "xy", "xy"]
    with pytest.raises(tokviz.TokvizError, match="overlap"):
        toy.with_tokens(["a<"]).save(tmp_path / "b.json")


@pytest.mark.parametrize(
    "text",
    [
        "5 low\n1300 7",
        "      5 low\r\n\r\n  1,300\t7 \r\n0 never\r\n",
        "5\N{NO-BREAK SPACE}low\r1300 7",
        "low 5\n7 1300",
        "low: 5\n7: 1300",
        'word,count\n"low",5\n7,"1,300"',
        "Frequency;Word\n5;low;\n1300;7;\n;;",
        "5 low, 1,300 7",
        "low: 5; 7: 1300;",
        "5 low,0 never,\n1300 7",
        '("low", 5),\n("7", 1300)',
        "[('low', 5), ('7', 1300)]",
        '{\n  "low": 5,\n  "7": 1300\n}',
    ],
)
def test_lists_of_counts_as_people_write_them(text):
    assert read_count_list(text) == [(5, "low"), (1300, "7")]


def test_punctuation_stays_in_the_words_of_a_list():
    assert read_count_list('low, 5\n"a 2\nb 1') == [(5, "low,"), (2, '"a'), (1, "b")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"texts": ["5 low 2 lowest"]}, "Line 1 of the corpus is not one count and one word"),
        ({"texts": ["5 low\n\nlowest 2"]}, "Line 3 .* like the lines before it"),
        ({"texts": ["5 low, lowest"]}, "Line 1"),
        ({"texts": ['{"low": 0.5, "a b": 2}']}, "Line 1"),
        ({"texts": ['("low", 5, 2), ("lower"']}, "Line 1"),
        ({"texts": ["2.5 low"]}, "Line 1"),
        ({"texts": ["-5 low"]}, "Line 1"),
        ({"texts": {" low": 5}}, "words without spaces"),
        ({"texts": {"low": 0.5}}, "whole numbers"),
        ({"held_out": 0.1}, "no end to hold out"),
        ({"end_of_word": "none"}, "Choose from glued, separate, None"),
        ({"ties": "last"}, "Choose from lowest, first"),
        (SEPARATE | {"alphabet": "bytes"}, "Only BPE on characters"),
        (SEPARATE | {"split": "gpt2"}, "Leave out the split pattern"),
        ({"model": "unigram", "ties": "first"}, "merges no pairs"),
        ({"estimate": "counts"}, "Only Unigram"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.train(**{"texts": ["5 low"], "add": 2, "word_counts": True} | options)
