"""Streamed text equals that of tokenizers' DecodeStream."""

import random

import pytest
import tokenizers
from tokenizers.decoders import DecodeStream

import tokviz
from tests.support import small
from tokviz.engine.explain.streaming import decode_stream, token_bytes

TEXT = "  Hello, world ! It 's 😎 and 語言\n\n don't � end"


def reference_steps(reference, ids):
    """As far as it goes: it stops with an error where a stray byte spoils earlier text."""
    stream, steps = DecodeStream(skip_special_tokens=False), []
    for token_id in ids:
        try:
            steps.append(stream.step(reference, token_id) or "")
        except Exception as error:
            assert "Invalid prefix" in str(error)
            break
    return steps


def check_against_reference(path):
    reference, tokenizer = tokenizers.Tokenizer.from_file(str(path)), tokviz.load(path)._inner
    own, chance = reference.encode(TEXT).ids, random.Random(1)
    assert list(decode_stream(tokenizer, own)) == reference_steps(reference, own)
    for _ in range(300):
        ids = chance.choices([*own, *chance.sample(range(300), 20)], k=12)
        expected, streamed = reference_steps(reference, ids), list(decode_stream(tokenizer, ids))
        assert (streamed[: len(expected)], len(streamed)) == (expected, len(ids))


@pytest.mark.parametrize("kind", small.KINDS)
def test_small_vocabularies(kind, made):
    check_against_reference(made / f"{kind}.json")


def test_llama_2(real):
    path = real / "hf/llama2/tokenizer.json"
    check_against_reference(path)
    tokenizer = tokviz.load(path)._inner
    ids = [tokenizer.token_to_id(token) for token in ("▁world", "<0xF0>", "<s>")]
    assert [token_bytes(tokenizer, each) for each in ids] == [b" world", b"\xf0", b"<s>"]


def test_bytes_of_tokens_join_to_the_text(made):
    tokenizer = tokviz.load(made / "bytes.json")
    ids = tokenizer.encode(TEXT).ids.tolist()
    assert b"".join(token_bytes(tokenizer._inner, each) for each in ids) == TEXT.encode()
    with pytest.raises(tokviz.TokvizError, match="no token with the id 99999"):
        token_bytes(tokenizer._inner, 99999)
