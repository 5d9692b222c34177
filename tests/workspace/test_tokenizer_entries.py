"""An embedded tokenizer comes back exactly, whatever its kind."""

import json
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import sentencepiece

import tokviz
from tests.support import compare, data, folders, small
from tokviz.engine.common.errors import Damaged, Unsupported
from tokviz.engine.equivalence.probes import AWKWARD
from tokviz.engine.formats.schema.exact_keys import FORMS
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.workspace.tokenizer_entries import entry_of, read_embedded, read_named

TEXTS = [*AWKWARD, *small.LINES[::3], "<unk>", "a<unk>b <sep>ing <ctl>", "<new> ①"]
EXAMPLE = data.REPOSITORY / "tests" / "saved" / "exact-entries.json"


def stored(tokenizer):
    return json.loads(json.dumps(entry_of(tokenizer._inner)))


@pytest.mark.parametrize(
    "name",
    [
        *(f"{kind}.json" for kind in small.KINDS),
        *(f"{kind}.model" for kind in small.SENTENCEPIECE),
        "small.tiktoken",
    ],
)
def test_an_edited_tokenizer_comes_back(name, made):
    edited = compare.load_quietly(made / name).with_special_tokens(["<new>"])
    before, after = edited._inner, read_embedded(JsonNode(stored(edited)))
    assert type(after.model) is type(before.model)
    for text in TEXTS:
        ids = before.encode(text).ids.tolist()
        assert after.encode(text).ids.tolist() == ids, text
        assert after.decode(ids) == before.decode(ids), text


def test_a_literal_unk_stays_as_sentencepiece_has_it(made):
    path = made / "unigram.model"
    after = read_embedded(JsonNode(stored(tokviz.load(path).with_special_tokens(["<new>"]))))
    theirs = sentencepiece.SentencePieceProcessor(str(path))
    assert after.encode("a<unk>").ids.tolist() == theirs.encode("a<unk>")


def test_what_tokenizer_json_holds_is_stored_as_that():
    trained = tokviz.train(small.LINES, 300)
    theirs = compare.both(stored(trained)["embedded"])[1]
    assert theirs.encode(small.LINES[0]).ids == trained.encode(small.LINES[0]).ids.tolist()


@pytest.mark.parametrize("tag", FORMS)
def test_every_field_has_a_stored_key(tag):
    assert set(FORMS[tag].fields.values()) == {each.name for each in fields(FORMS[tag].cls)}


def test_stored_entries_keep_opening():
    """Each has the ids that its own library gave when it was stored."""
    for example in json.loads(EXAMPLE.read_bytes()):
        tokenizer = read_embedded(JsonNode(example["entry"]))
        assert tokenizer.encode(example["text"]).ids.tolist() == example["ids"]


@pytest.mark.parametrize(
    "change", [{"type": "Popen"}, {"vocab": 3}, {"ranking": {"ranks": [[9999, 1]]}}, {"unused": 1}]
)
def test_a_damaged_entry_is_refused(change, made):
    entry = stored(tokviz.load(made / "bpe.model").with_special_tokens(["<new>"]))
    entry["embedded"]["exact"]["model"] |= change
    with pytest.raises((Damaged, Unsupported), match="model"):
        read_embedded(JsonNode(entry))


def test_the_loader_is_recorded_and_never_the_interpreter(made, tmp_path):
    folder, text = folders.disagreeing("lower-case", made, tmp_path)
    own = tokviz.load(folder, loader="transformers")
    ids, trap = own.encode(text).ids.tolist(), folders.interpreter(tmp_path / "trap", "exit 1")
    again = read_named(JsonNode(stored(own) | {"python": str(trap)}), Path(), [])
    assert again.encode(text).ids.tolist() == ids
    entry = stored(tokviz.load(folder, loader="transformers", python=sys.executable))
    assert sys.executable not in json.dumps(entry)
    assert read_embedded(JsonNode(entry)).encode(text).ids.tolist() == ids
