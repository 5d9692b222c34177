import json
import os

import pytest
import sentencepiece
import tiktoken
import tiktoken.load
import tokenizers

import tokviz
from tests.support import compare, data, small
from tests.support.compare import ids, load_quietly
from tests.support.texts import AWKWARD
from tokviz.engine.formats.write import exporting
from tokviz.engine.patterns import splits
from tokviz.engine.saving.saving import save_tokenizer

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")
PROBES = [*AWKWARD, small.CORPUS]


def assert_tokenizers_agrees(ours, path, texts):
    theirs = compare.theirs_from(path)
    for text in texts:
        assert theirs.encode(text).ids == ours.encode(text).ids.tolist(), repr(text[:100])


@pytest.mark.parametrize(
    "name",
    [
        *(f"{kind}.json" for kind in small.KINDS),
        *("llama.model", "small.tiktoken", "bytes-files", "wordpiece-files"),
    ],
)
def test_tokenizer_json_from_each_kind_of_source(name, made, tmp_path):
    ours = load_quietly(made / name)
    ours.save(tmp_path / "out.json")
    assert_tokenizers_agrees(ours, tmp_path / "out.json", PROBES)


@pytest.mark.parametrize("name", ["bpe", "unigram", "unigram-bytes", "suffix"])
def test_sentencepiece_with_a_character_map_warns(name, made, tmp_path):
    with pytest.warns(tokviz.TokvizWarning, match="SentencePiece's exact rules"):
        tokviz.load(made / f"{name}.model").save(tmp_path / "out.json")
    original = sentencepiece.SentencePieceProcessor(str(made / f"{name}.model"))
    text = "  Tokens  are what a model reads. "
    assert compare.theirs_from(tmp_path / "out.json").encode(text).ids == original.encode(text)


# Checking every entry of these takes 10 to 20 seconds each.
SLOW_TO_CHECK = ("o200k", "cl100k", "qwen.tiktoken", "tiktoken/llama3", "tekken", "hf-v2/clip")


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.sweep] * any(each in name for each in SLOW_TO_CHECK))
        for name in data.EVERY_VOCABULARY
        if "toktkn" not in name
    ],
)
@pytest.mark.slow
def test_tokenizer_json_from_every_published_vocabulary(name, tmp_path):
    ours = data.load(name)
    notes = save_tokenizer(ours._inner, tmp_path / "out.json", "tokenizer.json").notes
    exact = not any("other ids" in note for note in notes)
    assert exact or name.startswith("sentencepiece/")
    texts = (
        [*AWKWARD, *(text[:400] for text in data.udhr())] if exact else [data.read("udhr/en.txt")]
    )
    assert_tokenizers_agrees(ours, tmp_path / "out.json", texts)


def test_tokenizers_1_reads_what_is_saved(tmp_path):
    tokviz.load().save(tmp_path / "out.json")
    expected = [tokviz.load().encode(text).ids.tolist() for text in PROBES]
    assert compare.ids_by_tokenizers_1(tmp_path / "out.json", PROBES) == expected


def test_tiktoken(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    starter = tokviz.load()
    notes = save_tokenizer(starter._inner, tmp_path / "out.tiktoken", "tiktoken").notes
    assert "special and added tokens" in notes[0]
    pattern = notes[1].partition("this one: ")[2]
    ranks = tiktoken.load.load_tiktoken_bpe(str(tmp_path / "out.tiktoken"))
    theirs = tiktoken.Encoding("out", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    assert [theirs.encode(text) for text in PROBES] == [ids(starter, text) for text in PROBES]


def test_vocab_and_merges(tmp_path):
    ours = tokviz.train([small.CORPUS], 600, "gpt2")
    ours.save(tmp_path / "out", "vocab-merges")
    files = (str(tmp_path / "out" / name) for name in ("vocab.json", "merges.txt"))
    theirs = tokenizers.ByteLevelBPETokenizer(*files)
    assert [theirs.encode(text).ids for text in PROBES] == [ids(ours, text) for text in PROBES]


def test_minbpe_and_pairs(tmp_path):
    tokviz.train(["aaabdaaabac"], 260, special_tokens=["<e>"]).save(tmp_path / "m", "minbpe")
    lines = ["minbpe v1", splits.MARKS, "1", "<e> 259", "97 97", "97 98", "256 257", ""]
    assert (tmp_path / "m").read_text().split("\n") == lines
    tokviz.train(["aaabdaaabac"], 258, None).save(tmp_path / "p", "pairs")
    assert json.loads((tmp_path / "p").read_text()) == {"256": [97, 97], "257": [97, 98]}


def test_export_that_changes_ids_is_refused_with_an_example(tmp_path):
    with pytest.raises(exporting.ChangedIds, match=r"other ids: .* becomes"):
        tokviz.load().save(tmp_path / "p.json", "pairs")
    assert not list(tmp_path.iterdir())
    with pytest.warns(tokviz.TokvizWarning, match="gives other ids"):
        tokviz.load().save(tmp_path / "p.json", "pairs", force=True)


@pytest.mark.parametrize("target", ["tiktoken", "vocab-merges", "minbpe", "pairs"])
def test_format_that_cannot_hold_the_model(target, made, tmp_path):
    with pytest.raises(tokviz.TokvizError, match=r"cannot hold WordPiece.*tokenizer\.json"):
        tokviz.load(made / "wordpiece.json").save(tmp_path / "out", target)


def test_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.json").write_text("old")
    monkeypatch.setattr(exporting, "_read_back", lambda _files, original, _name: original)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(tokviz.TokvizError, match=r"out\.json: No space"):
        tokviz.load().save(tmp_path / "out.json", overwrite=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.json", "old")]
