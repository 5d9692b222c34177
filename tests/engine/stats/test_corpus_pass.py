"""Whatever gigatoken does, the counts are those of the reference, and say who made them."""

import json
import sys

import pytest

import tokviz
from tests.support import compare, small
from tokviz import cli
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.encoding import batches
from tokviz.engine.stats import compiled, corpus_pass
from tokviz.engine.stats.file_counts import count_tokens
from tokviz.engine.stats.measuring import measure, measurements

EARLY, LATE = small.CORPUS * 2, "A quokka, and then a wombat. " * 600
# Gives the reference's ids, after a statement that a test chooses.
STAND_IN = """
import os, tokenizers

class Tokenizer:
    def from_json(document):
        self = Tokenizer()
        self.inner = tokenizers.Tokenizer.from_str(document.decode())
        return self

    def encode(self, text):
        ids = self.inner.encode(text, add_special_tokens=False).ids
        {}
        return ids
"""


@pytest.fixture(autouse=True)
def every_corpus_is_large(monkeypatch):
    monkeypatch.setattr(batches, "_FIRST_LENGTH", 1000)
    monkeypatch.setattr(batches, "_FULL_LENGTH", 1000)
    monkeypatch.setattr(batches, "_STRETCH_LENGTH", 200)
    monkeypatch.setattr(corpus_pass, "_FEWEST_SHARED_BYTES", 0)
    monkeypatch.setattr(corpus_pass, "_MOST_PROCESSES", 1)
    monkeypatch.setattr(compiled, "_BYTES_AN_ENTRY", 10)


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "corpus.txt").write_bytes((EARLY + LATE).encode())
    return path


def who_counted(path, source, text=EARLY + LATE):
    counts = count_tokens(tokviz.load(path)._inner, Corpus(source))
    expected = compare.theirs_from(path).encode(text, add_special_tokens=False)
    assert list(counts.tokens.values()) == [len(expected)]
    return counts.counted_by


def test_gigatoken_gives_the_same_measure_and_stays_in_the_workers(made, file, monkeypatch):
    pytest.importorskip("gigatoken")
    monkeypatch.delitem(sys.modules, "gigatoken")
    tokenizer = tokviz.load(made / "bytes.json")._inner
    first, *_, fast = measurements(tokenizer, Corpus([file]))
    assert "gigatoken" not in sys.modules
    monkeypatch.setattr(corpus_pass, "_FEWEST_SHARED_BYTES", 10**9)
    [own], _ = measure([tokenizer], Corpus([file]))
    assert [each.counted_by for each in (first, fast, own)] == ["tokviz", "gigatoken", "tokviz"]
    assert (first.whole, fast.whole, fast.share) == (False, True, 1)
    assert first.share == first.total.bytes / file.stat().st_size < 0.1
    assert fast.total.ids.counts.tolist() == own.total.ids.counts.tolist()
    assert fast.tokens_by_size.tolist() == own.tokens_by_size.tolist()


@pytest.mark.parametrize(
    ("statement", "engine"),
    [
        ("pass", "gigatoken"),
        ("raise ValueError('unsupported')", "tokviz"),
        ("ids += [5] * ('<|endoftext|>' in text)", "tokviz"),  # only a probe has that
        ("ids += [5] * ('quokka' in text)", "tokviz"),
        ("if 'quokka' in text: raise BaseException('panic')", "tokviz"),
        ("if 'quokka' in text: os._exit(1)", "tokviz"),
    ],
)
def test_our_engine_takes_over_after_any_failure(statement, engine, made, file, monkeypatch):
    file.with_name("gigatoken.py").write_text(STAND_IN.format(statement))
    monkeypatch.syspath_prepend(file.parent)
    assert who_counted(made / "bytes.json", [file]) == engine


def test_a_failure_discards_what_was_counted_before_it(made, file, monkeypatch):
    """One long stretch is counted wrongly, which its sampled start does not show."""
    statement = "ids += [5] * ('quokka' in text or len(text) > 2**14)"
    file.with_name("gigatoken.py").write_text(STAND_IN.format(statement))
    monkeypatch.syspath_prepend(file.parent)
    file.write_bytes((text := EARLY + "1+" + "=-" * 9000 + EARLY + LATE).encode())
    assert who_counted(made / "bytes.json", [file], text) == "tokviz"


def test_letters_newer_than_the_references_are_left_to_our_engine(made):
    pytest.importorskip("gigatoken")
    encode = compiled.load(tokviz.load(made / "bytes.json")._inner)
    theirs, texts = compare.theirs_from(made / "bytes.json"), ["it's", "a\U00016ebc's \u088f's"]
    assert [ids.tolist() for ids in encode(texts)] == [theirs.encode(text).ids for text in texts]


def test_gigatoken_is_left_alone_where_it_cannot_help(made, file, monkeypatch):
    file.with_name("gigatoken.py").write_text(STAND_IN.format("pass"))
    monkeypatch.syspath_prepend(file.parent)
    monkeypatch.setattr(corpus_pass, "process_count", lambda: 1)
    assert who_counted(made / "wordpiece.json", [file]) == "tokviz"
    assert who_counted(made / "bytes.json", [LATE[:5000]], LATE[:5000]) == "tokviz"  # too small
    assert who_counted(made / "bytes.json", iter([file])) == "tokviz"  # it cannot begin again
    monkeypatch.setitem(sys.modules, "gigatoken", None)  # as if it were not installed
    assert who_counted(made / "bytes.json", [file]) == "tokviz"


def test_the_count_command_names_the_engine(made, file, capsys):
    pytest.importorskip("gigatoken")
    words = ["count", str(made / "bytes.json"), str(file)]
    cli.main([*words, "--json"])
    assert json.loads(capsys.readouterr().out)["counted_by"] == "gigatoken"
    cli.main(words)
    assert "Counted by gigatoken" in capsys.readouterr().err


def test_a_short_text_is_never_given_as_partial():
    found = measurements(tokviz.load()._inner, Corpus(["A few words."]))
    assert [each.whole for each in found] == [True]


def test_gigatoken_is_loaded_again_to_empty_its_cache(made, monkeypatch):
    gigatoken, loads = pytest.importorskip("gigatoken"), []
    encode, load = (
        compiled.load(tokviz.load(made / "bytes.json")._inner),
        gigatoken.Tokenizer.from_json,
    )
    monkeypatch.setattr(gigatoken.Tokenizer, "from_json", lambda x: loads.append(x) or load(x))
    monkeypatch.setattr(compiled, "_LENGTH_BEFORE_RELOADING", len(LATE))
    theirs, texts = compare.theirs_from(made / "bytes.json"), [LATE, EARLY, "the end"]
    assert [ids.tolist() for ids in encode(texts)] == [theirs.encode(text).ids for text in texts]
    assert loads
