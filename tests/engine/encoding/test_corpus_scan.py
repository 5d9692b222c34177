"""A corpus has the same figures in the plain loop, in threads and in processes."""

import os
from dataclasses import astuple
from functools import partial

import pytest

import tokviz
from tests.support import compare, small
from tests.support.kernel import every_job_large
from tests.support.texts import AWKWARD
from tokviz.engine.common import parallel
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus, NamedText
from tokviz.engine.encoding import batches, corpus_scan
from tokviz.engine.stats.file_counts import count_tokens
from tokviz.engine.stats.measuring import measure, measurements

TEXTS = {"prose": small.CORPUS, "awkward": " ".join(AWKWARD)}
CORPUS = Corpus([NamedText(*each) for each in TEXTS.items()])


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "_FIRST_LENGTH", 1000)
    monkeypatch.setattr(batches, "_FULL_LENGTH", 2000)
    monkeypatch.setattr(batches, "_SEGMENT_LENGTH", 200)
    monkeypatch.setattr(parallel, "core_count", lambda: 2)


def figures(tokenizer):
    [found], _ = measure([tokenizer], CORPUS)
    tallies = [found.total, *found.files.values()]
    ids = [(each.ids.values.tolist(), each.ids.counts.tolist()) for each in tallies]
    return found.tokens_by_size.tolist(), ids, [astuple(each)[:-1] for each in tallies]


@pytest.mark.parametrize(
    "name",
    [*(f"{kind}.json" for kind in small.KINDS), "small.tiktoken", "bpe.model", "llama.model"],
)
def test_the_kernel_gives_the_same_measure(name, made):
    tokenizer = compare.load_quietly(made / name)._inner
    expected = figures(tokenizer)
    with every_job_large():
        assert figures(tokenizer) == expected


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize("name", ["hf/llama3", "tiktoken/llama3/tokenizer.model"])
def test_the_kernel_gives_the_same_curve_where_pieces_are_looked_up(name, real):
    tokenizer = tokviz.load(real / name)._inner
    expected = figures(tokenizer)
    with every_job_large():
        assert figures(tokenizer) == expected


def test_processes_give_the_counts_of_the_reference(made, monkeypatch):
    monkeypatch.setattr(corpus_scan, "_FEWEST_SHARED_BYTES", 0)
    theirs = compare.theirs_from(made / "wordpiece.json")
    expected = {
        name: len(theirs.encode(text, add_special_tokens=False)) for name, text in TEXTS.items()
    }
    assert count_tokens(tokviz.load(made / "wordpiece.json")._inner, CORPUS).tokens == expected


def test_a_worker_that_dies_gives_a_clear_error():
    with pytest.raises(TokvizError, match="worker process ended early"):
        list(parallel.map_in_processes(partial(partial, os._exit), [1]))


def test_a_large_corpus_is_first_measured_in_part(made):
    first, *_, last = measurements(tokviz.load(made / "bytes.json")._inner, CORPUS)
    assert (first.whole, last.whole, last.share) == (False, True, 1)
    assert 0 < first.share < 0.5


def test_a_short_text_is_never_given_as_partial():
    found = measurements(tokviz.load()._inner, Corpus(["A few words."]))
    assert [each.whole for each in found] == [True]
