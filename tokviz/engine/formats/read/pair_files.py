"""Reads vocabularies that are nothing but pairs of ids: minbpe's, toktkn's and plain JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema.json_nodes import MAX_ID, JsonNode, at
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import MergeList
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level, decoders
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.pre_tokenizers import bytes_split_by
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer

MINBPE_FORMAT = "minbpe"
MINBPE_HEADER = "minbpe v1"
WITHOUT_PATTERN = ("pairs", "toktkn")  # formats that have no place for one
_MAX_TOTAL_BYTES = 2**26  # a few lines of pairs can describe tokens of astronomical length


def read_pairs(root: JsonNode) -> Tokenizer:
    pairs = {_id(JsonNode(key, node.place)): _pair(node) for key, node in root.items()}
    return from_pairs(pairs, None, {}, "pairs")


def read_toktkn(root: JsonNode) -> Tokenizer:
    pairs = {}
    for entry in root["encoder"]:
        pair, result = _two(entry, "a pair and its id")
        pairs[_id(result)] = _pair(pair)
    specials = {text: _id(node) for text, node in root["config"]["special_tokens_map"].items()}
    return from_pairs(pairs, None, specials, "toktkn")


def read_minbpe(lines: list[str]) -> Tokenizer:
    rows = (JsonNode(line.strip(" \t\r"), f"line {n}") for n, line in enumerate([*lines, ""], 1))
    next(rows)
    source = lines[1].rstrip(" \t") if len(lines) > 1 else ""
    next(rows)
    specials = {}
    for _ in range(_id(next(rows, JsonNode(None, "line 3")))):
        row = next(rows, JsonNode("", "the last line"))
        text, _, token_id = row.value.rpartition(" ")
        specials[text] = _id(JsonNode(token_id, f"the special token's id on {row.place}"))
    merges = (_pair(JsonNode(row.value.split(), row.place)) for row in rows if row.value)
    pattern = Pattern(source, "fancy_regex") if source else None
    if pattern:
        with at("line 2"):
            pattern.validate()
    return from_pairs(dict(enumerate(merges, 256)), pattern, specials, MINBPE_FORMAT)


def _id(node: JsonNode) -> int:
    value = node.value
    if isinstance(value, str) and value.isdecimal() and len(value) <= len(str(MAX_ID)):
        value = int(value)
    return JsonNode(value, node.place).id()


def _two(node: JsonNode, expected: str) -> Iterator[JsonNode]:
    if not isinstance(node.value, list) or len(node.value) != 2:
        raise node.wrong(expected)
    return iter(node)


def _pair(node: JsonNode) -> tuple[int, int]:
    left, right = (_id(JsonNode(half.value, node.place)) for half in _two(node, "two ids"))
    return left, right


def _spell_all(pairs: Mapping[int, tuple[int, int]]) -> dict[int, str]:
    spellings = dict(enumerate(byte_level.ALPHABET))
    total = 0
    for token_id, pair in sorted(pairs.items()):
        for half in pair:
            if half not in spellings:
                state = "does not come before it" if half in pairs else "does not exist"
                raise Damaged(f"token {token_id} is made from token {half}, which {state}")
        spellings[token_id] = spellings[pair[0]] + spellings[pair[1]]
        total += len(spellings[token_id])
        if total > _MAX_TOTAL_BYTES:
            raise Damaged(
                f"by token {token_id} the tokens add up to over {_MAX_TOTAL_BYTES >> 20} MB"
            )
    return spellings


def from_pairs(
    pairs: Mapping[int, tuple[int, int]],
    pattern: Pattern | None,
    specials: Mapping[str, int],
    format_name: str,
) -> Tokenizer:
    """Builds a byte-level BPE tokenizer from the two ids that each merged id is made of."""
    spellings = _spell_all(pairs)
    ids = {text: token_id for token_id, text in reversed(spellings.items())}
    rows = [(*pair, token_id) for token_id, pair in sorted(pairs.items())]
    model = BPE(Vocabulary(ids, spellings), MergeList(np.array(rows, np.int64)))
    notes: tuple[str, ...] = ()
    if shared := sorted(token_id for token_id in pairs if token_id < 256):
        alphabet = {letter: byte for byte, letter in enumerate(byte_level.ALPHABET)}
        model = replace(model, alphabet=alphabet)
        example = byte_level.unspell(spellings[shared[0]]).decode(errors="replace")
        notes = (
            f"Merge ids {shared[0]} to {shared[-1]} collide with byte values. Such a byte is "
            f"encoded, but decodes as the merge: {shared[0]:02X} as {quoted(example)}.",
        )
    return Tokenizer(
        model,
        tuple(
            AddedToken(token_id, text, special=True) for text, token_id in specials.items() if text
        ),
        pre_tokenizers=bytes_split_by(pattern, drop_unmatched=True),
        decoders=(decoders.ByteLevel(),),
        meta=Metadata(format=format_name, notes=notes),
    )
