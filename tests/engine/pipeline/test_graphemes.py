"""A character map works on graphemes, and `regex` knows a newer Unicode than tokenizers."""

import json
import random

import pytest
from tokenizers import normalizers

from tokviz.engine.formats.schema import stage_json
from tokviz.engine.formats.schema.json_nodes import JsonNode

# Bases that the map changes, viramas, consonants, a joiner, a prefix, and marks old and new.
PARTS = "½ªa \u09cd\u094d\u09b0\u0958\u200d\u0600\u0301\u09be\u05c8\u0b53\u1ade\u1acf"


@pytest.fixture
def both(real):
    stages = json.loads((real / "hf/t5-small/tokenizer.json").read_bytes())["normalizer"]
    (ours,) = stage_json.NORMALIZERS.read(JsonNode(stages))
    return ours, normalizers.Precompiled(ours.precompiled_charsmap)


def test_graphemes_end_where_they_do_in_tokenizers(both):
    ours, theirs = both
    chance = random.Random(0)
    mixed = ("".join(chance.choices(PARTS, k=chance.randint(2, 6))) for _ in range(3000))
    for text in ("½্রাম", *mixed):
        assert ours.rewrite(text) == theirs.normalize_str(text), ascii(text)
