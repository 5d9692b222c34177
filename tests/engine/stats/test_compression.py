"""The size curve equals cutting the vocabulary down and encoding again with the reference."""

import json
import math
from collections import Counter

import pytest
import regex
import tokenizers

import tokviz
from tests.support import compare, data, small
from tests.support.texts import AWKWARD
from tokviz.engine.common.resources import resource
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.encoding import batches, tiers
from tokviz.engine.stats import measuring
from tokviz.engine.stats.metrics import figures


def measured(tokenizer, *sources, by_line=False):
    return measuring.measure([tokenizer._inner], Corpus(sources), by_line)[0][0]


def curve(tokenizer, texts):
    found = measured(tokenizer, *texts)
    return dict(zip(found.sizes.tolist(), found.tokens_by_size.tolist(), strict=True))


def count_when_cut(document, size, texts):
    """Keeps the tokens that the earliest merges make. Merges are not tokens, nor in id order."""
    model = document["model"]
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    learned = list(dict.fromkeys(map("".join, pairs)))
    whole = len(model["vocab"].keys() | {token["content"] for token in document["added_tokens"]})
    dropped = set(learned[len(learned) - (whole - size) :])
    vocab = {token: i for token, i in model["vocab"].items() if token not in dropped}
    merges = []
    for left, right in pairs:
        if left + right in dropped:
            break
        if left in vocab and right in vocab:
            merges.append([left, right])
    cut = document | {"model": model | {"vocab": vocab, "merges": merges}}
    theirs = tokenizers.Tokenizer.from_str(json.dumps(cut))
    return sum(len(theirs.encode(text, add_special_tokens=False)) for text in texts)


def check(path, texts, sizes):
    document = json.loads(path.read_bytes())
    ours = compare.load_quietly(path)
    counts = curve(ours, texts)
    for size in (min(counts), *sizes, max(counts)):
        assert counts[size] == count_when_cut(document, size, texts), size
        cut = ours.truncated(size)
        assert counts[size] == sum(cut.count(text, add_special_tokens=False) for text in texts)


@pytest.mark.parametrize("kind", ["bytes", "fallback"])
def test_small_vocabularies(kind, made):
    check(made / f"{kind}.json", [small.CORPUS], [750, 751, 850])


@pytest.mark.parametrize("name", ["gpt2", "roberta-base", "llama3"])
@pytest.mark.slow
def test_published_vocabularies(name, real):
    check(real / "hf" / name / "tokenizer.json", data.udhr(), [2000, 30_000])


@pytest.mark.parametrize("name", ["suffix.json", "small.tiktoken", "llama.model", "wordpiece.json"])
def test_curve_preview_and_cut_agree(name, made, tmp_path):
    ours, text = compare.load_quietly(made / name), small.CORPUS + "".join(AWKWARD)
    counts = curve(ours, [text])
    assert counts[ours.vocab_size] == ours.count(text, add_special_tokens=False)
    assert (len(counts) == 1) == (name == "wordpiece.json")
    for size in list(counts)[:-1:60]:
        cut = ours.truncated(size)
        assert sorted(cut._inner.spellings) == list(range(size))
        preview = list(map(ours.id_to_token, Truncation(ours._inner).preview(text, size)))
        assert preview == cut.encode(text, add_special_tokens=False).tokens
        assert len(preview) == counts[size]


def test_cutting_keeps_and_renumbers_special_tokens(made, tmp_path):
    wrap = {"type": "BertProcessing", "sep": ["<e>", 900], "cls": ["<e>", 900]}
    document = json.loads((made / "bytes.json").read_bytes()) | {"post_processor": wrap}
    document["added_tokens"].append(compare.added(900, "<e>", special=True))
    ours = compare.both(document)[0]
    cut = ours.truncated(300)
    assert cut.encode("<e>").ids.tolist() == [299] * 3
    cut.save(tmp_path / "cut.json")
    compare.assert_same(cut, compare.theirs_from(tmp_path / "cut.json"), small.CORPUS)
    with pytest.raises(tokviz.TokvizError, match="from 258"):
        ours.truncated(257)


def test_figures_equal_a_naive_count_even_when_shared_out(made, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_SEGMENT_LENGTH", 300)
    monkeypatch.setattr(batches, "_FIRST_LENGTH", 500)
    monkeypatch.setattr(batches, "_FULL_LENGTH", 500)
    monkeypatch.setattr(tiers, "LARGE_JOB", 1000)
    text = small.CORPUS.replace("\n", "\r\n")
    (tmp_path / "a.txt").write_bytes(text.encode())
    found = measured(tokviz.load(made / "bytes.json"), tmp_path)
    theirs = compare.theirs_from(made / "bytes.json")
    encoded, size = theirs.encode(text), theirs.get_vocab_size()
    counts, runs = Counter(encoded.ids), regex.findall(r"[\p{L}\p{M}\p{N}]+", text)
    owners = Counter(at for start, end in encoded.offsets for at in range(start, end))
    whole = sum(sum(end > 1 for _, end in theirs.encode(f" {run}").offsets) == 1 for run in runs)
    entropy = math.log2(sum((n / len(encoded)) ** 2.5 for n in counts.values())) / -1.5
    expected = {
        "bytes": len(text.encode()),
        "tokens": len(encoded),
        "characters_per_token": len(text) / len(encoded),
        "tokens_per_word": len(encoded) / len(regex.findall(r"\S+", text)),
        "words_kept_whole": whole / len(runs),
        "vocabulary_used": len(counts) / size,
        "characters_split": sum(n > 1 for n in owners.values()) / len(text),
        "renyi_efficiency": entropy / math.log2(size),
    }
    row = figures(found, found.total, "")
    assert {key: row[key] for key in expected} == pytest.approx(expected)


def test_lost_text_is_flagged_and_unspaced_scripts_have_no_word_figures(made):
    found = measured(tokviz.load(made / "wordpiece.json"), "a ⚗ b\u200b")
    assert figures(found, found.total, "")["warning"] == "1 unknown, 1 dropped"
    found = measured(tokviz.load(), resource("parallel"))
    withheld = [
        name
        for name, tally in found.files.items()
        if not figures(found, tally, "")["tokens_per_word"]
    ]
    assert withheld == ["ja.txt", "th.txt", "zh.txt"]
