"""Holding tokviz against the reference libraries."""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import tokenizers

import tokviz
from tests.support import data


def load_quietly(source, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tokviz.TokvizWarning)
        return tokviz.load(source, **options)


def theirs_from(path):
    theirs = tokenizers.Tokenizer.from_file(str(path))
    theirs.no_padding()
    theirs.no_truncation()
    return theirs


def both(document):
    """A `tokenizer.json`, opened by tokviz and by tokenizers."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "made.json")
        path.write_text(json.dumps(document), "utf-8")
        return load_quietly(path), theirs_from(path)


def added(token_id, content, **flags):
    names = ("single_word", "lstrip", "rstrip", "normalized", "special")
    return {"id": token_id, "content": content} | dict.fromkeys(names, False) | flags


def bpe(tokens, merges=(), **options):
    vocab = {token: token_id for token_id, token in enumerate(tokens)}
    return {"model": {"type": "BPE", "vocab": vocab, "merges": list(merges), **options}}


def words_with(**stages):
    """Every piece becomes one token, so the offsets show exactly where the cuts fell."""
    return both({"model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}, **stages})


def assert_same(ours, theirs, text, pair=None, add=True, specials="parse"):
    theirs.encode_special_tokens = specials == "plain"
    expected = theirs.encode(text, pair, add_special_tokens=add)
    found = ours.encode(text, pair, add, specials)
    assert found.ids.tolist() == expected.ids, repr(text[:200])
    assert list(map(tuple, found.offsets.tolist())) == expected.offsets, repr(text[:200])
    assert found.type_ids.tolist() == expected.type_ids
    for skip in (False, True):
        assert ours.decode(found.ids, skip) == theirs.decode(expected.ids, skip_special_tokens=skip)


def ids(tokenizer, text, specials="plain"):
    return tokenizer.encode(text, add_special_tokens=False, specials=specials).ids.tolist()


def naive_bpe(symbols, merges):
    """`merges` maps a pair to its (rank, result). One merge at a time, best rank, leftmost."""
    symbols = list(symbols)
    while found := [(merges[p][0], at) for at, p in enumerate(pairwise(symbols)) if p in merges]:
        at = min(found)[1]
        symbols[at : at + 2] = [merges[symbols[at], symbols[at + 1]][1]]
    return symbols


def with_tokenizers_1(code, payload):
    """Runs code beside tokenizers 1.0, which cannot share a process with 0.23."""
    folder = os.environ.get("TOKVIZ_TOKENIZERS_1") or Path(sys.prefix, "tokenizers-1")
    data.need(folder, "tokenizers 1.0")
    script = (
        "import json, sys, tokenizers\n"
        "assert tokenizers.__version__ == '1.0.0'\n"
        f"given = json.load(sys.stdin)\n{code}\nprint(json.dumps(result))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=json.dumps(payload),
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(folder)},
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def ids_by_tokenizers_1(path, texts):
    code = (
        "tokenizer = tokenizers.Tokenizer.from_file(given['path']).compile()\n"
        "result = [list(map(int, tokenizer.encode(text).ids)) for text in given['texts']]"
    )
    return with_tokenizers_1(code, {"path": str(path), "texts": texts})


def samples(strategy, count):
    """Seeded examples of a strategy, for references that must be asked all at once."""
    from hypothesis import given, settings

    found = []
    settings(max_examples=count)(given(strategy)(lambda example: found.append(example)))()
    return found


@lru_cache(maxsize=2)
def auto_tokenizer(name="qwen2.5"):
    """A published model as transformers loads it. Tests share it, and must not change it."""
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(data.ROOT / "hf" / name)
