import json
from collections import Counter

import pytest
from hypothesis import given

import tokviz
from tests.support import compare, data, small, texts

CORPUS = "\n".join(line for line in small.LINES if line.isascii())
SOURCES = (
    *(f"{kind}.json" for kind in small.KINDS if kind != "wordlevel"),
    *(f"{kind}.model" for kind in small.SENTENCEPIECE),
    "small.tiktoken",
)


def spellings(tok):
    return [tok.id_to_token(i) for i in range(tok.vocab_size)]


def naive_leaf_pruning(path, size):
    model, theirs = json.loads(path.read_bytes())["model"], compare.theirs_from(path)
    ids, counts = model["vocab"], Counter(theirs.encode(CORPUS).tokens)
    halves = {left + right: (left, right) for left, right in model["merges"]}
    kept = set(ids)
    while len(kept) > size:
        parents = {half for token in kept & halves.keys() for half in halves[token]}
        leaf = min((kept & halves.keys()) - parents, key=lambda token: (counts[token], -ids[token]))
        kept.remove(leaf)
        for half in halves[leaf]:
            counts[half] += counts[leaf]
    return sorted(kept, key=ids.get)


@pytest.mark.parametrize("size", [257, 300, 500, 899, 900])
def test_bpe_loses_its_least_used_leaves(made, size):
    pruned = tokviz.load(made / "bytes.json").pruned([CORPUS], size)
    assert spellings(pruned) == naive_leaf_pruning(made / "bytes.json", size)


@pytest.fixture(scope="module")
def pruned_bytes(made):
    return tokviz.load(made / "bytes.json").pruned(["aaa"], 260)


@given(text=texts.any_text)
def test_a_byte_level_vocabulary_still_encodes_any_text(pruned_bytes, text):
    assert pruned_bytes.decode(pruned_bytes.encode(text).ids) == text


@pytest.mark.parametrize("source", SOURCES)
def test_every_kind_keeps_the_corpus_and_maps_to_the_old_ids(made, source):
    tok = compare.load_quietly(made / source)
    pruned = tok.pruned([CORPUS], tok.vocab_size - 60)
    assert pruned.vocab_size == tok.vocab_size - 60
    assert [[tok.id_to_token(i) for i in old] for old in pruned.ids_in(tok)] == [
        [each] for each in spellings(pruned)
    ]
    assert pruned.decode(pruned.encode(CORPUS).ids) == tok.decode(tok.encode(CORPUS).ids.tolist())


@pytest.mark.parametrize("kind", ["wordpiece", "unigram"])
def test_the_least_used_entries_go_and_needed_characters_stay(made, kind):
    tok, theirs = tokviz.load(made / f"{kind}.json"), compare.theirs_from(made / f"{kind}.json")
    counts = Counter(theirs.encode(CORPUS).tokens)
    pruned = tok.pruned([CORPUS], 200)
    kept, gone = set(spellings(pruned)), set(spellings(tok)) - set(spellings(pruned))
    words = {t for t in kept if len(t.removeprefix("##")) > 1 and t[0] not in "<["}
    assert 0 < max(counts[t] for t in gone) <= min(counts[t] for t in words)
    unknown = (each.encode(CORPUS).ids == each.roles["unk"] for each in (tok, pruned))
    assert len(set(map(sum, unknown))) == 1


@pytest.mark.parametrize(
    ("corpus", "size", "words"),
    [
        (["a"], 256, "from 257"),
        (["a"], 901, "present 900"),
        (["a"], 2.5, "whole"),
        ([""], 300, "no text"),
    ],
)
def test_refusals(made, corpus, size, words):
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.load(made / "bytes.json").pruned(corpus, size)


def test_pruning_gpt2_beats_truncating_it(real):
    held_out = "en-pride-and-prejudice.txt"
    novels = [path for path in sorted(real.glob("text/en-*.txt")) if path.name != held_out]
    gpt2, text = data.load("hf/gpt2"), data.read(f"text/{held_out}")
    assert len(novels) == 5
    assert gpt2.pruned(novels, 16_000).count(text) < gpt2.truncated(16_000).count(text)
