import csv
import json

import pytest

from tests.support import compare, small
from tests.support.commands import run


@pytest.fixture
def corpus(tmp_path):
    (path := tmp_path / "corpus.txt").write_text(small.CORPUS, encoding="utf-8")
    return path


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram"])
def test_a_slash_asks_for_a_model_folder(model, corpus, tmp_path):
    options = ("--model", model, "--vocab-size", 450, "--special", "<pad>")
    assert run("train", corpus, *options, "-o", f"{tmp_path}/a/")[0] == 0
    theirs = compare.theirs_from(tmp_path / "a/tokenizer.json")
    assert (type(theirs.model).__name__.lower(), theirs.get_vocab_size()) == (model, 450)
    assert json.loads((tmp_path / "a/tokenizer_config.json").read_bytes())["pad_token"] == "<pad>"


def test_the_size_counts_the_tokens_of_a_template(corpus, tmp_path):
    options = ("--vocab-size", 300, "--chat-template", "chatml", "--role", "pad=<p>")
    assert run("train", corpus, *options, "-o", f"{tmp_path}/a/")[0] == 0
    theirs = compare.theirs_from(tmp_path / "a/tokenizer.json")
    assert (theirs.get_vocab_size(), theirs.token_to_id("<p>")) == (300, 299)
    assert "<|im_start|>" in (tmp_path / "a/chat_template.jinja").read_text()


def test_a_size_within_the_base_is_refused_with_the_remedy(corpus, made, tmp_path):
    options = ("--base", made / "bytes.json", "--vocab-size", 20)
    status, _, message = run("train", corpus, *options, "-o", tmp_path / "a.json")
    assert (status, "--add 20" in message, (tmp_path / "a.json").exists()) == (2, True, False)


def test_extending_writes_the_map_of_ids_and_the_gains(corpus, made, tmp_path):
    options = ("--base", made / "bytes.json", "--add", 5, "--other", corpus)
    outputs = ("-o", tmp_path / "a.json", "--gains", tmp_path / "gains.csv")
    status, _, message = run("train", corpus, *options, *outputs)
    assert (status, "the ids change in" in message) == (0, True)
    assert run("train", corpus, *options, *outputs, "--split-digits")[0] == 2
    base, ours = (compare.theirs_from(each) for each in (made / "bytes.json", tmp_path / "a.json"))
    old_ids = json.loads((tmp_path / "a.ids_in_base.json").read_bytes())
    ids, before = ours.encode(small.CORPUS).ids, base.encode(small.CORPUS).ids
    assert [old for i in ids for old in old_ids[i]] == before
    with (tmp_path / "gains.csv").open(encoding="utf-8", newline="") as file:
        assert sum(int(row["gain"]) for row in csv.DictReader(file)) == len(before) - len(ids)


def test_a_books_table_as_a_vocabulary_and_as_a_page(tmp_path):
    (counts := tmp_path / "counts.txt").write_text("5 low\n2 lower\n6 newest\n3 widest\n")
    rules = (counts, "--word-counts", "--end-of-word", "separate", "--ties", "first", "--add", 10)
    out, page = tmp_path / "toy.json", tmp_path / "toy.html"
    assert run("train", *rules, "-o", out, "--html", page)[0] == 0
    assert compare.theirs_from(out).encode("lowest newest").tokens == [
        *("low", "est</w>", "newest</w>")
    ]
    assert "occurs 6 + 3 = 9 times" in page.read_text("utf-8")
    status, _, message = run("train", *rules, "--html", counts)
    assert (status, "counts.txt" in message, counts.read_text()[:5]) == (2, True, "5 low")
