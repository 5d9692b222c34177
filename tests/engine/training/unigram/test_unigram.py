import json
from collections import Counter
from math import exp, log

import numpy as np
import pytest
import regex
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import compare, data, small
from tests.support.texts import AWKWARD
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.common.substrings import common_substrings
from tokviz.engine.training.run import learn
from tokviz.engine.training.unigram.lattice import Lattice
from tokviz.engine.training.unigram.unigram_trainer import UnigramTrainer

COURSE = {"hug": 10, "pug": 5, "pun": 12, "bun": 4, "hugs": 5}
SEEDS = ["h", "u", "g", "hu", "ug", "p", "pu", "n", "un", "b", "bu", "s", "hug", "gs", "ugs"]
some_words = st.dictionaries(st.text("ab😎", min_size=1, max_size=7), st.integers(1, 5), min_size=1)


def substring_counts(words):
    counts = Counter()
    for word, count in words.items():
        for start in range(len(word)):
            for end in range(start + 1, len(word) + 1):
                counts[word[start:end]] += count
    return counts


def all_cuts(word, tokens):
    if not word:
        yield ()
    for token in filter(word.startswith, tokens):
        yield from ((token, *rest) for rest in all_cuts(word[len(token) :], tokens))


def test_the_course_example():
    seeds = {seed: substring_counts(COURSE)[seed] for seed in SEEDS}
    assert sum(seeds.values()) == 210
    trainer = UnigramTrainer(COURSE, seeds)
    loss, uses = trainer.loss_and_uses()
    costs = dict(zip(seeds, trainer.costs(uses), strict=True))
    assert (round(loss, 1), round(costs["hug"], 1), costs["pu"]) == (169.8, 23.5, 0)


@given(some_words, st.randoms(use_true_random=True))
def test_the_lattice_equals_listing_every_cut(words, random):
    tokens = [text for text in substring_counts(words) if len(text) == 1 or random.random() < 0.6]
    scores = {token: -5 * random.random() for token in tokens}
    expected, best_uses, best_totals = Counter(), Counter(), []
    for word, count in words.items():
        totals = {cut: sum(map(scores.get, cut)) for cut in all_cuts(word, tokens)}
        for cut, total in totals.items():
            for token in cut:
                expected[token] += count * exp(total) / sum(map(exp, totals.values()))
        best_uses.update(max(totals, key=totals.get) * count)
        best_totals.append(max(totals.values()))
    lattice, array = Lattice(words, tokens), np.array(list(scores.values()))
    totals, uses = lattice.best_cuts(array)
    assert lattice.expected_uses(array) == pytest.approx([expected[token] for token in tokens])
    assert (totals, uses.tolist()) == (pytest.approx(best_totals), [best_uses[t] for t in tokens])


@given(some_words)
def test_seeds_are_the_repeated_substrings(words):
    counts = {text: n for text, n in substring_counts(words).items() if len(text) <= 4}
    always_grow = {text[:-1] for text, n in counts.items() if counts.get(text[:-1]) == n}
    assert common_substrings(words, 3, 4) == {
        text: n
        for text, n in counts.items()
        if len(text) == 1 or (n >= 3 and text not in always_grow)
    }


def test_the_log_tells_the_truth_in_every_round():
    text, other = small.CORPUS, "The unseen ǂǂ words, and the seen ones."
    options = TrainingOptions(None, model="unigram", add=60, special_tokens=("<e>",))
    run = learn(Corpus([text]), options, ReplayOptions(Corpus([other])))
    assert run.step_count > 2
    assert run.vocab_sizes()[-1] == run.first_size + 60
    for step, after in enumerate(run.rounds):
        tokenizer = run.tokenizer(step)
        ids, scores = tokenizer.encode(text).ids.tolist(), tokenizer.model.scores
        assert (run.vocab_sizes()[step], after.tokens) == (tokenizer.vocab_size, len(ids))
        assert after.held_out_tokens == (len(tokenizer.encode(other)),)
        assert after.loss == pytest.approx(-sum(scores[i] for i in ids))
        assert log(sum(exp(score) for i, score in scores.items() if i)) == pytest.approx(
            0, abs=1e-6
        )
        for word, cut in run.cut(tokenizer.split(run.sample).for_model, step).items():
            assert [run.seeds[s] for s in cut] == list(
                map(tokenizer.spell, tokenizer.model.ids(word))
            )
        if step:
            earlier = run.tokenizer(step - 1)
            gone = [run.seeds[place] for place in after.dropped.tokens]
            assert set(gone) == earlier.model.vocab.ids.keys() - tokenizer.model.vocab.ids.keys()
            uses = Counter(map(earlier.spell, earlier.encode(text).ids.tolist()))
            assert after.dropped.uses.tolist() == [uses[token] for token in gone]


@pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")
@pytest.mark.parametrize(
    "options", [{}, {"split": None}, {"split": "gpt4"}, {"split_digits": True}]
)
def test_saved_file_gives_the_same_ids_in_tokenizers(options, tmp_path):
    ours = tokviz.train(
        [small.CORPUS], add=150, model="unigram", special_tokens=["</s>"], **options
    )
    ours.save(tmp_path / "out.json")
    theirs = compare.theirs_from(tmp_path / "out.json")
    saved = [score for _, score in json.loads(theirs.to_str())["model"]["vocab"]]
    assert saved == list(ours._inner.model.scores.values())
    for text in [*AWKWARD, small.CORPUS, "a</s>b<unk>"]:
        compare.assert_same(ours, theirs, text)


def test_with_a_pattern_all_whitespace_comes_back():
    text = "def f(x):\n    return  x\n" * 3
    ours = tokviz.train([text], add=3, split="gpt4", model="unigram")
    assert ours.decode(ours.encode(text).ids) == text


def test_running_out_of_substrings_is_said():
    with pytest.warns(tokviz.TokvizWarning, match="ran out of repeated substrings"):
        assert tokviz.train(["abc"], 50, model="unigram").vocab_size == len(["<unk>", *"▁abc"])


@pytest.mark.usefixtures("real")
def test_is_as_good_as_sentencepiece_on_held_out_text(tmp_path):
    novel = data.read("text/en-pride-and-prejudice.txt")
    text, held_out = novel[:300_000], novel[300_000:400_000]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text.splitlines()),
        model_prefix=str(tmp_path / "theirs"),
        vocab_size=1500,
        minloglevel=2,
    )
    theirs = sentencepiece.SentencePieceProcessor(str(tmp_path / "theirs.model"))
    ours = tokviz.train([text], 1500, model="unigram")
    assert ours.count(held_out) < 1.03 * len(theirs.encode(held_out))
    ours.save(tmp_path / "ours.json")
    ties = " ".join(char * size for char in ".-*_os" for size in range(1, 20))
    compare.assert_same(ours, compare.theirs_from(tmp_path / "ours.json"), ties + held_out)
    tokens = set(map(ours.id_to_token, range(1, 1500)))
    assert len(tokens & set(map(theirs.id_to_piece, range(1500)))) > 0.75 * 1500
    assert not [t for t in tokens if regex.search(r"\p{L}\p{P}|\p{P}\p{L}|.▁", t)]
