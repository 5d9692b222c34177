"""Any tokenizer as JSON, for those that `tokenizer.json` cannot hold exactly.

SentencePiece's models and rank files are among them. `exact_keys` names what is stored.
"""

import base64
import binascii
from dataclasses import MISSING, fields, is_dataclass, replace
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from tokviz.engine.common.errors import Damaged, Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema.exact_keys import FORMS, TAGS
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.formats.schema.stage_json import (
    DECODERS,
    NORMALIZERS,
    POST_PROCESSORS,
    PRE_TOKENIZERS,
    Json,
    StageKind,
)
from tokviz.engine.models.base import Model, Vocabulary
from tokviz.engine.models.ranking import JoinedRanks, MergeList, Ranking, Scores
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.decoders import Decoder
from tokviz.engine.pipeline.post_processors import PostProcessor
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_PLAIN = (bool, bytes, float, int, str)


def write(tokenizer: Tokenizer) -> Json:
    """Returns the tokenizer's model and stages as JSON, without its metadata."""

    def stages(kind: StageKind, members: tuple[Any, ...]) -> list[Any]:
        return [_write_stage(kind, stage, tokenizer) for stage in members]

    decoders = tokenizer.decoders
    return {
        "model": _write(tokenizer.model),
        "added_tokens": _write(tokenizer.added_tokens),
        "normalizers": stages(NORMALIZERS, tokenizer.normalizers),
        "pre_tokenizers": stages(PRE_TOKENIZERS, tokenizer.pre_tokenizers),
        "post_processors": stages(POST_PROCESSORS, tokenizer.post_processors),
        "decoders": None if decoders is None else stages(DECODERS, decoders),
    }


def _write_stage(kind: StageKind, stage: Any, tokenizer: Tokenizer) -> Any:
    """Writes one stage.

    A pattern in tiktoken's syntax stays as it is, as in version 2.0 of `tokenizer.json`.
    """
    if type(stage) in TAGS:
        return _write(stage)
    pattern = getattr(stage, "pattern", None)
    if not pattern or pattern.syntax != "fancy_regex" or pattern.source in splits.PORTABLE:
        return kind.write([stage], tokenizer.spell)
    rest = kind.write([replace(stage, pattern=Pattern(pattern.source))], tokenizer.spell) or {}
    return rest | {"pattern": {"Regex": {"syntax": "fancy_regex", "pattern": pattern.source}}}


def _write(value: Any) -> Any:
    if isinstance(value, Vocabulary):
        implied = Vocabulary(value.ids).spellings == value.spellings
        return {"ids": value.ids, "spellings": None if implied else _write(value.spellings)}
    if isinstance(value, MergeList):
        return {"merges": value.merges.ravel().tolist()}
    if isinstance(value, Scores):
        return {"scores": _write(value.ranks_or_scores())}
    if isinstance(value, JoinedRanks):
        return {"ranks": _write(value.ranks)}
    if is_dataclass(value):
        if (tag := TAGS.get(type(value))) is None:
            raise Unsupported(f"storing a {type(value).__name__}")
        parts = {key: _write(getattr(value, name)) for key, name in FORMS[tag].fields.items()}
        return {"type": tag, **parts}
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, tuple | frozenset):
        return [_write(part) for part in (sorted(value) if isinstance(value, frozenset) else value)]
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def read(node: JsonNode) -> Tokenizer:
    """Builds a tokenizer from what `write` gave, and refuses parts that do not fit together."""
    try:
        tokenizer = Tokenizer(
            _read(Model, node["model"]),
            _read(tuple[AddedToken, ...], node["added_tokens"]),
            _read_stages(NORMALIZERS, Stage, node["normalizers"]),
            _read_stages(PRE_TOKENIZERS, Stage, node["pre_tokenizers"]),
            _read_stages(POST_PROCESSORS, PostProcessor, node["post_processors"]),
            _read_stages(DECODERS, Decoder, node["decoders"]) if node["decoders"] else None,
        )
        tokenizer.encode("")
    except (KeyError, ValueError) as error:
        raise Damaged(f"the parts of {node.place} do not fit together ({error})") from None
    return tokenizer


def _read_stages(kind: StageKind, base: type, node: JsonNode) -> tuple[Any, ...]:
    stages: list[Any] = []
    for item in node:
        form = FORMS.get(item["type"].of(str))
        stages += [_read(base, item)] if form and issubclass(form.cls, base) else kind.read(item)
    return tuple(stages)


def _read(kind: Any, node: JsonNode) -> Any:
    """Reads a value of the annotated type `kind`, so that a file can build only a tokenizer."""
    origin, members = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        (present,) = (member for member in members if member is not NoneType)
        return _read(present, node) if node else None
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


def _read_object(base: Any, node: JsonNode) -> Any:
    form = FORMS.get(tag := node["type"].of(str))
    if form is None or not issubclass(form.cls, base):
        raise Unsupported(f"{quoted(tag)} as {node.place}")
    kinds, values = get_type_hints(form.cls), dict[str, Any]()
    required = {each.name for each in fields(form.cls) if each.default is MISSING}
    for key, name in form.fields.items():
        if kinds[name] is Ranking:
            values[name] = _read_ranking(node[key], values[form.fields["vocab"]])
        elif key in node.value or name in required:
            values[name] = _read(kinds[name], node[key])
    return form.cls(**values)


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
    return first is second or bool(_write(first) == _write(second))
