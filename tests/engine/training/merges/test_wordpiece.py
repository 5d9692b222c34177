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
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.run import learn

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")

COURSE = "hug " * 10 + "pug " * 5 + "pun " * 12 + "bun " * 4 + "hugs " * 5
some_words = st.lists(st.text("abc", min_size=1, max_size=9), min_size=1, max_size=12)


def run(text, add, score="count", held_out=0.0):
    options = TrainingOptions(None, model="wordpiece", score=score, add=add)
    return learn(Corpus([text]), options, ReplayOptions(held_out, records_leaders=True))


def naive_tokens(words, alphabet, count, score):
    """Counts everything again before each merge."""
    rows, vocab = [[word[0], *(f"##{c}" for c in word[1:])] for word in words], list(alphabet)
    for _ in range(count):
        singles = Counter(symbol for row in rows for symbol in row)
        pairs = Counter(pair for row in rows for pair in pairwise(row))
        ranked = [
            (
                -Fraction(n, singles[a] * singles[b] if score == "likelihood" else 1),
                *map(vocab.index, (a, b)),
            )
            for (a, b), n in pairs.items()
            if a + b[2:] not in vocab
        ]
        if not ranked:
            break
        left, right = (vocab[i] for i in min(ranked)[1:])
        vocab.append(left + right[2:])
        rows = [compare.naive_bpe(row, {(left, right): (0, vocab[-1])}) for row in rows]
    return vocab[len(alphabet) :]


def test_the_course_example():
    first, second = run(COURSE, 2, "likelihood").merges
    assert (first.spelling, first.leader_scores[:2]) == ("##gs", [Fraction(1, 20), Fraction(1, 36)])
    assert (second.spelling, second.leader_scores) == ("hu", [Fraction(1, 36)] * 6)


def test_the_two_rules_differ():
    assert [merge.spelling for merge in run(COURSE, 3).merges] == ["##ug", "##un", "hug"]


@pytest.mark.parametrize("score", ["count", "likelihood"])
@given(words=some_words)
def test_equals_a_naive_trainer(words, score):
    log = run(" ".join(words), 15, score)
    alphabet = list(log.start.model.vocab.ids)
    assert [merge.spelling for merge in log.merges] == naive_tokens(words, alphabet, 15, score)


@pytest.mark.parametrize("score", ["count", "likelihood"])
@given(words=some_words, others=some_words)
def test_the_log_follows_longest_match_and_not_the_merges(words, others, score):
    text, other = " ".join([*words, "a" * 101]), " ".join([*others, "az"])
    log = run(text, 15, score, Corpus([other]))
    for step in range(log.step_count + 1):
        tokenizer = log.tokenizer(step)
        shown = [token.id for token in log.sample_tokens(step)]
        assert shown == tokenizer.encode(text).ids.tolist()
        assert log.token_counts(held_out=False)[step] == len(tokenizer.encode(text))
        assert log.token_counts(held_out=True)[step] == len(tokenizer.encode(other))


@pytest.mark.parametrize(
    "options",
    [{}, {"score": "likelihood"}, {"split": None, "normalize": ["lowercase"]}, {"split": "gpt2"}],
)
def test_saved_file_gives_the_same_ids_in_tokenizers(options, tmp_path):
    specials = ["[CLS]", "[SEP]", "[UNK]"]
    ours = tokviz.train([small.CORPUS], 600, model="wordpiece", special_tokens=specials, **options)
    ours.save(tmp_path / "out.json")
    theirs = compare.theirs_from(tmp_path / "out.json")
    assert (theirs.get_vocab_size(), theirs.encode("").tokens) == (600, ["[CLS]", "[SEP]"])
    for text in [*AWKWARD, small.CORPUS]:
        compare.assert_same(ours, theirs, text)
