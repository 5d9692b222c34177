"""The kernel's trainers equal the teaching trainers, and rustbpe."""

import numpy as np
import pytest
import rustbpe
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import data, small
from tests.support.kernel import every_job_large
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.patterns import splits
from tokviz.engine.pipeline import byte_level
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.merges.compiled_trainer import CompiledTrainer
from tokviz.engine.training.merges.trainer import Trainer
from tokviz.engine.training.run import learn
from tokviz.engine.training.unigram.compiled_lattice import CompiledLattice
from tokviz.engine.training.unigram.lattice import Lattice

symbols = st.lists(st.sampled_from([0, 0, 1, 2, 2**31 - 100]), max_size=12)
pieces = st.lists(st.tuples(symbols, st.sampled_from([1, 1, 2, 5, 10**12])), max_size=12)


@given(pieces, st.integers(1, 4), st.integers(3, 20), st.randoms(use_true_random=False))
def test_every_step_equals_the_teaching_trainers(pieces, leaders, refused, chance):
    plain, compiled = Trainer(pieces), CompiledTrainer(pieces)

    def allowed(pair):
        return sum(pair) % refused != 1

    for new_id in range(2**31 - 99, 2**31 - 1):
        best = plain.best(leaders, allowed)
        assert compiled.best(leaders, allowed) == best
        assert compiled.count((0, 1)) == plain.count((0, 1))
        if not best:
            break
        pair, _ = chance.choice(best)
        assert compiled.merge(pair, new_id) == plain.merge(pair, new_id)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"split": None},
        {"alphabet": "characters", "min_count": 3, "max_token_length": 4},
        {"model": "wordpiece", "special_tokens": ("##er", "[CLS]")},
        {"base": "llama.model"},
    ],
)
def test_the_replay_records_the_same(options, made):
    if "base" in options:
        options = {"base": tokviz.load(made / options["base"])._inner}
    arguments = (
        Corpus([small.CORPUS]),
        TrainingOptions(None, add=300, **options),
        ReplayOptions(held_out=0.2, records_leaders=True),
    )
    plain = learn(*arguments)
    with every_job_large():
        compiled = learn(*arguments)
    assert len(plain.merges) > 50
    assert compiled.merges == plain.merges
    assert (compiled.corpus, compiled.held_out) == (plain.corpus, plain.held_out)


@pytest.mark.usefixtures("real")
def test_the_merges_of_a_large_corpus_are_those_of_rustbpe():
    text = data.read("text/en-middlemarch.txt") + data.read("text/ru-anna-karenina.txt")[:200_000]
    theirs = rustbpe.Tokenizer()
    theirs.train_from_iterator(iter([text]), 12_000, pattern=splits.GPT4)
    ours = tokviz.train([text], 12_000)._inner.model.vocab.ids
    expected = {bytes(token): rank for token, rank in theirs.get_mergeable_ranks()}
    assert {byte_level.unspell(token): rank for token, rank in ours.items()} == expected


@given(
    st.dictionaries(st.text("abé", min_size=2, max_size=30), st.integers(1, 50), min_size=1),
    st.dictionaries(st.text("abé", min_size=2, max_size=14), st.integers(-6, -1)),
    st.booleans(),
)
def test_unigram_sums_equal_the_teaching_lattice(words, longer, whole_words):
    """Whole scores make ties, which both must settle alike."""
    tokens = {"a": -2, "b": -3, "é": -1} | longer | {"a" * size: -4 for size in range(2, 20)}
    scores, stays = np.array([*tokens.values()], float), np.ones(len(tokens), bool)
    stays[3::2] = False
    both = [
        kind(words, list(tokens), whole_words=whole_words) for kind in (Lattice, CompiledLattice)
    ]
    for kept in (scores, scores[stays]):
        plain, compiled = ((each.expected_uses(kept), *each.best_cuts(kept)) for each in both)
        for expected, found in zip(plain, compiled, strict=True):
            assert np.allclose(found, expected, rtol=1e-9, atol=0)
        for each in both if kept is scores else ():
            each.keep(stays)


def test_unigram_learns_the_same_tokens():
    plain = tokviz.train([small.CORPUS], 700, model="unigram")._inner.model
    with every_job_large():
        compiled = tokviz.train([small.CORPUS], 700, model="unigram")._inner.model
    assert compiled.vocab.ids == plain.vocab.ids
    assert compiled.scores == pytest.approx(plain.scores)
