import json
from collections import Counter
from itertools import pairwise

import pytest
import regex
import rustbpe
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import compare, data, small
from tests.support.texts import AWKWARD, any_text
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.patterns import splits
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.run import learn

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")


def naive_merges(pieces, count):
    """Counts everything again before each merge."""
    rows, merges = [list(piece.encode()) for piece in pieces], []
    for new_id in range(256, 256 + count):
        counts = Counter(pair for row in rows for pair in pairwise(row))
        if not counts:
            break
        merges.append(min(counts, key=lambda pair: (-counts[pair], pair)))
        rows = [compare.naive_bpe(row, {merges[-1]: (0, new_id)}) for row in rows]
    return merges


def merges_of(tokenizer):
    return [(left, right) for left, right, _ in tokenizer._inner.model.ranking.merges.tolist()]


@given(st.lists(st.text("ab c", min_size=1, max_size=40) | any_text.filter(bool), min_size=1))
def test_equals_a_naive_trainer_without_splitting(texts):
    assert merges_of(tokviz.train(texts, 296, None)) == naive_merges(texts, 40)


@pytest.mark.parametrize("split", ["gpt2", "gpt4"])
def test_equals_a_naive_trainer_on_pieces(split):
    pieces = regex.findall(splits.BY_NAME[split], small.CORPUS)
    assert merges_of(tokviz.train([small.CORPUS], 456, split)) == naive_merges(pieces, 200)


@pytest.mark.usefixtures("real")
def test_equals_rustbpe_id_for_id():
    text, theirs = data.read("text/en-pride-and-prejudice.txt"), rustbpe.Tokenizer()
    theirs.train_from_iterator(iter([text]), 8000, pattern=splits.GPT4)
    ours = tokviz.train([text], 8000)
    assert {ours.decode_bytes([i]): i for i in range(8000)} == {
        bytes(token): rank for token, rank in theirs.get_mergeable_ranks()
    }


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"split": "gpt2"},
        {"split": None},
        {"alphabet": "characters"},
        {"model": "wordpiece"},
        {"model": "unigram"},
    ],
)
def test_digits_can_stay_apart(options, tmp_path):
    text = "in 2024 and 2024 or a2024 " * 3
    together, apart = (
        tokviz.train([text], add=30, split_digits=s, **options) for s in (False, True)
    )
    assert any("02" in token for token in together.encode(text).tokens)
    tokens = [token.removesuffix("</w>") for token in apart.encode(text).tokens]
    assert [token for token in tokens if regex.search(r"\d", token)] == list("2024" * 9)
    apart.save(tmp_path / "out.json")
    compare.assert_same(apart, compare.theirs_from(tmp_path / "out.json"), text)


def test_overlaps_count_and_ties_go_to_the_lowest_ids():
    assert merges_of(tokviz.train(["zzz", "ab"], 257, None)) == [(122, 122)]
    assert merges_of(tokviz.train(["ba", "ac", "ab"], 257, None)) == [(97, 98)]


@pytest.mark.parametrize("split", ["gpt2", "gpt4", None, r"\p{L}++|\d{1,2}+|\s+$"])
def test_saved_file_gives_the_same_ids_in_tokenizers(split, tmp_path):
    ours = tokviz.train([small.CORPUS], 700, split, special_tokens=["<s>", "</s>"])
    ours.save(tmp_path / "out.json")
    vocab = json.loads((tmp_path / "out.json").read_bytes())["model"]["vocab"]
    assert all(vocab[char] == byte for byte, char in small.gpt2_spelling().items())
    assert (ours.vocab_size, ours.token_to_id("<s>"), ours.token_to_id("</s>")) == (700, 698, 699)
    theirs = compare.theirs_from(tmp_path / "out.json")
    for text in [*AWKWARD, small.CORPUS]:
        compare.assert_same(ours, theirs, text)
        assert ours.decode(ours.encode(text).ids) == text


def test_running_out_of_pairs_is_said():
    with pytest.warns(tokviz.TokvizWarning, match="ran out of pairs after 1 merge"):
        assert tokviz.train(["ab"], 300).vocab_size == 257


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vocab_size": 256, "special_tokens": ["<s>"]}, "at least 257"),
        ({"special_tokens": ["<s>", "<s>"]}, "twice"),
        ({"split": "gtp4"}, "no split pattern called"),
        ({"split": "(a"}, "Cannot split"),
        ({"add": 5}, "either vocab_size"),
        ({"vocab_size": None}, "either vocab_size"),
        ({"vocab_size": None, "add": 0}, "whole number from 1"),
        ({"model": "sentencepiece"}, "Choose from bpe, wordpiece, unigram"),
        ({"score": "likelihood"}, "Only WordPiece"),
        ({"model": "unigram", "alphabet": "bytes"}, "starts from characters"),
        ({"model": "wordpiece", "vocab_size": 5}, "no room for the corpus's characters"),
        ({"texts": [""]}, "no text"),
        ({"texts": [b"bytes"]}, "must be a str"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.train(**{"texts": ["some text"], "vocab_size": 300} | options)


def test_limits_on_count_and_length():
    assert merges_of(tokviz.train(["ab", "ab", "cd"], 300, None, min_count=2)) == [(97, 98)]
    short = tokviz.train([small.CORPUS], 600, max_token_length=3)
    assert max(len(short.decode_bytes([i])) for i in range(short.vocab_size)) == 3


def test_characters_with_an_end_of_word_mark(tmp_path):
    text = "low " * 5 + "lower " * 2 + "newest " * 6 + "widest " * 3
    ours = tokviz.train([text], 24, None, alphabet="characters")
    assert [ours.id_to_token(i) for i in range(21, 24)] == ["es", "est</w>", "lo"]
    assert ours.encode("lowest é").tokens == ["lo", "w", "est</w>", "<unk>"]
    ours.save(tmp_path / "out.json")
    compare.assert_same(ours, compare.theirs_from(tmp_path / "out.json"), "lowest é  newer")


def test_normalizers(tmp_path):
    names = ["nfc", "nfkc", "lowercase", "collapse-spaces"]
    ours = tokviz.train(["ＡB \t ﬁ"], 262, None, normalize=names)
    assert merges_of(ours) == naive_merges(["ab fi"], 6)
    ours.save(tmp_path / "out.json")
    compare.assert_same(ours, compare.theirs_from(tmp_path / "out.json"), "ＡB \t ﬁ\n e\u0301")


def test_continuing_equals_training_in_one_go():
    halfway = tokviz.train([small.CORPUS], 400)
    assert merges_of(tokviz.train([small.CORPUS], 500, base=halfway)) == merges_of(
        tokviz.train([small.CORPUS], 500)
    )


def check_continuing(base, text, tmp_path):
    ours = tokviz.train([text], base.vocab_size + 41, base=base, special_tokens=["<new>"])
    old_ids = sorted(base._inner.spellings)
    assert list(map(ours.id_to_token, old_ids)) == list(map(base.id_to_token, old_ids))
    assert ours.token_to_id("<new>") == old_ids[-1] + 41
    assert ours.count(text) <= base.count(text) - 40
    new, old = (each.decode(each.encode(text).ids).replace("##", "") for each in (ours, base))
    assert new == old
    ours.save(tmp_path / "out.json")
    expected = compare.theirs_from(tmp_path / "out.json").encode(text + "<new>").ids
    assert ours.encode(text + "<new>").ids.tolist() == expected


@pytest.mark.parametrize("name", ["bytes.json", "suffix.json", "small.tiktoken", "llama.model"])
def test_continuing_each_kind_of_bpe(name, made, tmp_path):
    check_continuing(tokviz.load(made / name), small.CORPUS, tmp_path)


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(
    "name", ["hf/gpt2", "hf/llama2", "hf/llama3", "sentencepiece/llama2.model"]
)
@pytest.mark.slow
def test_continuing_published_vocabularies(name, tmp_path):
    check_continuing(data.load(name), data.read("udhr/fi.txt"), tmp_path)


def test_base_that_is_large_enough_is_kept():
    with pytest.warns(tokviz.TokvizWarning, match="already has 8,192 tokens"):
        assert tokviz.train(["text"], 300, base=tokviz.load()).vocab_size == 8192


def test_only_bpe_continues(made):
    with pytest.raises(tokviz.TokvizError, match="only BPE"):
        tokviz.train(["text"], 9000, base=tokviz.load(made / "unigram.json"))


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram"])
def test_the_sample_keeps_a_special_token_whole(model):
    text = "ab ab<|end|>abc"
    options = TrainingOptions(300, special_tokens=("<|end|>",), model=model)
    log = learn(Corpus([text]), options, ReplayOptions())
    for step in (0, log.step_count):
        shown = list(map(str, log.sample_tokens(step)))
        assert ("<|end|>" in shown, len(shown)) == (True, len(log.tokenizer(step).encode(text)))


def test_log_tells_the_truth_at_every_step():
    text, other = small.CORPUS[:1000], small.CORPUS[1000:2000]
    replay_options = ReplayOptions(held_out=Corpus([other]), records_leaders=True)
    log = learn(Corpus([text]), TrainingOptions(330, None), replay_options)
    for step in (0, 1, 30, 73):
        tokenizer = log.tokenizer(step)
        ids = tokenizer.encode(text).ids.tolist()
        assert [token.id for token in log.sample_tokens(step)] == ids
        assert log.bytes_per_token()[step] == len(text.encode()) / len(ids)
        held_out = len(other.encode()) / len(tokenizer.encode(other))
        assert log.bytes_per_token(held_out=True)[step] == held_out
        counts = sorted(Counter(pairwise(ids)).items(), key=lambda entry: (-entry[1], entry[0]))
        assert list(log.merges[step].leaders) == counts[:8]
    final = set(log.tokenizer().encode(text).ids.tolist())
    assert log.unused().tolist() == [token_id not in final for token_id in range(256, 330)]


def test_picking_another_pair():
    log = learn(
        Corpus(["aaabdaaabac"]), TrainingOptions(258, None), ReplayOptions(picks=((97, 98),))
    )
    assert [merge.spelling for merge in log.merges] == ["ab", "aa"]
