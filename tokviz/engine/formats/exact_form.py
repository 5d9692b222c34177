"""Any tokenizer as JSON, field by field, for those that `tokenizer.json` cannot hold exactly.

SentencePiece's models and rank files are among them. Workspaces store this form, so the names of
the stages' and models' classes and fields must not change.
"""

import base64
import binascii
from collections.abc import Iterator
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from tokviz.engine.errors import Damaged, Unsupported
from tokviz.engine.formats.json_nodes import JsonNode
from tokviz.engine.metadata import Metadata
from tokviz.engine.models.base import Model, Vocabulary
from tokviz.engine.models.ranking import JoinedRanks, MergeList, Ranking, Scores
from tokviz.engine.pipeline import splits
from tokviz.engine.pipeline.patterns import Pattern
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import quoted

_PLAIN = (bool, bytes, float, int, str)


def write(value: Any) -> Any:
    """A tokenizer without its metadata, or any part of one."""
    if isinstance(value, Vocabulary):
        implied = Vocabulary(value.ids).spellings == value.spellings
        return {"ids": value.ids, "spellings": None if implied else write(value.spellings)}
    if isinstance(value, MergeList):
        return {"merges": value.merges.ravel().tolist()}
    if isinstance(value, Scores):
        return {"scores": write(value.ranks_or_scores())}
    if isinstance(value, JoinedRanks):
        return {"ranks": write(value.ranks)}
    if isinstance(value, Pattern) and value.source in splits.PORTABLE:
        value = Pattern(value.source) if value.syntax != "literal" else value  # either syntax does
    if is_dataclass(value):
        own = {each.name: getattr(value, each.name) for each in fields(value) if each.init}
        parts = {name: write(part) for name, part in own.items() if not isinstance(part, Metadata)}
        return {"type": type(value).__name__, **parts}
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, tuple | frozenset):
        return [write(part) for part in (sorted(value) if isinstance(value, frozenset) else value)]
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def read(node: JsonNode) -> Tokenizer:
    try:
        tokenizer: Tokenizer = _read(Tokenizer, node)
        tokenizer.encode("")
    except (KeyError, ValueError, RecursionError) as error:
        raise Damaged(f"the parts of {node.place} do not fit together ({error})") from None
    return tokenizer


def _read(kind: Any, node: JsonNode) -> Any:
    """Goes by the fields' annotations, so that a file can build nothing but a tokenizer."""
    origin, members = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _read_any_of(members, node)
    if origin is Literal:
        if node.value not in members:
            raise node.wrong(f"one of {members}")
        return node.value
    if origin is dict:
        return dict(_read(tuple[members], entry) for entry in node)  # type: ignore[valid-type]
    if origin in (tuple, frozenset):
        items = list(node)
        kinds = members if origin is tuple and ... not in members else members[:1] * len(items)
        if len(kinds) != len(node.of(list)):
            raise node.wrong(f"a list of {len(kinds)}")
        return origin(map(_read, kinds, items))
    if kind is Vocabulary:
        spellings = _read(dict[int, str], node["spellings"])
        return Vocabulary(node["ids"].ids_by_token(), spellings or None)
    return _read_value(kind, node) if kind in _PLAIN else _read_object(kind, node)


def _read_value(kind: Any, node: JsonNode) -> Any:
    if kind is bytes:
        try:
            return base64.b64decode(node.of(str), validate=True)
        except (binascii.Error, ValueError):
            raise node.wrong("base64") from None
    if kind is float:
        if type(node.value) not in (int, float):
            raise node.wrong("a number")
        return node.value
    return node.id() if kind is int else node.of(kind)


def _read_any_of(kinds: tuple[Any, ...], node: JsonNode) -> Any:
    if not node and NoneType in kinds:
        return None
    first, *others = (kind for kind in kinds if kind is not NoneType)
    try:
        return _read(first, node)
    except Damaged:
        if not others:
            raise
        return _read_any_of(tuple(others), node)


def _family(base: Any) -> Iterator[type]:
    yield base
    for child in base.__subclasses__():
        yield from _family(child)


def _read_object(base: type, node: JsonNode) -> Any:
    tag = node["type"].of(str)
    # A normalizer and a pre-tokenizer are both called ByteLevel. Their fields tell them apart.
    keys = node.value.keys() - {"type"}
    named = [cls for cls in _family(base) if cls.__name__ == tag and is_dataclass(cls)]
    if not named:
        raise Unsupported(f"{quoted(tag)} as {node.place}")
    cls: Any = min(named, key=lambda cls: len(keys ^ {each.name for each in fields(cls)}))
    kinds, values = get_type_hints(cls), dict[str, Any]()
    for each in fields(cls):
        required = each.default is MISSING and each.default_factory is MISSING
        if kinds[each.name] is Ranking:
            values[each.name] = _read_ranking(node[each.name], values["vocab"])
        elif (each.name in keys or required) and kinds[each.name] is not Metadata:
            values[each.name] = _read(kinds[each.name], node[each.name])
    return cls(**values)


def _read_ranking(node: JsonNode, vocab: Vocabulary) -> Ranking:
    ranking: Ranking
    if node["merges"]:
        ids: Any = _read(tuple[int, ...], node["merges"])
        ranking = MergeList(np.array(ids, np.int64))
    elif node["scores"]:
        ranking = Scores(vocab, ids := _read(dict[int, float], node["scores"]))
    else:
        ranking = JoinedRanks(vocab, ids := _read(dict[int, int], node["ranks"]))
    if not vocab.spellings.keys() >= set(ids):
        raise node.wrong("made of the vocabulary's ids")
    return ranking


def same_model(first: Model, second: Model) -> bool:
    return first is second or bool(write(first) == write(second))
