"""The stages of `tokenizer.json`, read and written through their dataclass fields."""

import base64
import binascii
from collections.abc import Callable, Sequence
from dataclasses import MISSING, fields
from typing import Any, Literal, NamedTuple, get_args, get_origin

from tokviz.engine.common.errors import Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema.json_nodes import JsonNode, at
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import character_map, unicode_forms
from tokviz.engine.pipeline import decoders as dec
from tokviz.engine.pipeline import normalizers as norm
from tokviz.engine.pipeline import post_processors as post
from tokviz.engine.pipeline import pre_tokenizers as pre

Json = dict[str, Any]
_SINGLE_CHARACTERS = {"replacement", "delimiter"}


class StageKind(NamedTuple):
    """One kind of stage, and the classes that its `type` tags name."""

    noun: str
    members_key: str
    classes: tuple[type[Any], ...]

    def read(self, node: JsonNode, depth: int = 0) -> tuple[Any, ...]:
        """Returns the stages in order, with sequences flattened."""
        if not node:
            return ()
        tag = node["type"].of(str)
        if tag == "Sequence":
            if depth > 32:
                raise Unsupported(f"a sequence of {self.noun}s nested this deeply")
            return tuple(s for item in node[self.members_key] for s in self.read(item, depth + 1))
        cls = next((cls for cls in self.classes if cls.__name__ == tag), None)
        if cls is None:
            raise Unsupported(f"the {self.noun} {quoted(tag)}")
        values = _read_template(node) if cls is post.TemplateProcessing else _read_fields(cls, node)
        if tag == "Metaspace" and node["add_prefix_space"].value is False:
            values["prepend_scheme"] = "never"
        with at(node.place):
            return (cls(**values),)

    def write(self, stages: Sequence[Any], spell: Callable[[int], str]) -> Json | None:
        """Returns the JSON of one stage, a `Sequence` of several, or None for none."""
        written = [
            _write_template(stage, spell)
            if isinstance(stage, post.TemplateProcessing)
            else self._write_fields(stage)
            for each in stages
            for stage in (
                each.as_replacements() if isinstance(each, norm.HangulInitials) else [each]
            )
        ]
        if len(written) > 1:
            return {"type": "Sequence", self.members_key: written}
        return written[0] if written else None

    def _write_fields(self, stage: Any) -> Json:
        if type(stage) not in self.classes:
            raise Unsupported(f"the {self.noun} {type(stage).__name__}")
        values = {field.name: _write_value(getattr(stage, field.name)) for field in fields(stage)}
        return {"type": type(stage).__name__, **values}


NORMALIZERS = StageKind(
    "normalizer",
    "normalizers",
    (
        unicode_forms.NFC,
        unicode_forms.NFD,
        unicode_forms.NFKC,
        unicode_forms.NFKD,
        norm.BertNormalizer,
        norm.ByteLevel,
        norm.Lowercase,
        norm.Nmt,
        norm.Prepend,
        norm.Replace,
        norm.Strip,
        norm.StripAccents,
        character_map.Precompiled,
    ),
)
PRE_TOKENIZERS = StageKind(
    "pre-tokenizer",
    "pretokenizers",
    (
        pre.BertPreTokenizer,
        pre.ByteLevel,
        pre.CharDelimiterSplit,
        pre.Digits,
        pre.FixedLength,
        pre.Metaspace,
        pre.Punctuation,
        pre.Split,
        pre.UnicodeScripts,
        pre.Whitespace,
        pre.WhitespaceSplit,
    ),
)
POST_PROCESSORS = StageKind(
    "post-processor",
    "processors",
    (post.BertProcessing, post.ByteLevel, post.RobertaProcessing, post.TemplateProcessing),
)
DECODERS = StageKind(
    "decoder",
    "decoders",
    (
        dec.BPEDecoder,
        dec.ByteFallback,
        dec.ByteLevel,
        dec.CTC,
        dec.Fuse,
        dec.Metaspace,
        dec.Replace,
        dec.Strip,
        dec.WordPiece,
    ),
)


def _read_fields(cls: type[Any], node: JsonNode) -> Json:
    values = {}
    for field in fields(cls):
        child = node[field.name]
        if child or field.default is MISSING:
            values[field.name] = _read_value(field.type, child)
            if field.name in _SINGLE_CHARACTERS and len(child.value) != 1:
                raise child.wrong("one character")
    return values


def _read_value(kind: Any, node: JsonNode) -> Any:
    if kind is Pattern:
        return _read_pattern(node)
    if kind is bytes:
        try:
            return base64.b64decode(node.of(str, ""), validate=True)
        except (binascii.Error, ValueError):
            raise node.wrong("base64") from None
    if get_origin(kind) is Literal:
        if node.value not in get_args(kind):
            raise Unsupported(f"the value {quoted(node.value)} of {node.place}")
        return node.value
    if get_origin(kind) is tuple:
        if len(items := list(node)) != 2:
            raise node.wrong("a token and its id")
        return items[0].of(str), items[1].id()
    return node.id() if kind is int else node.of(str if kind is str else bool)


def _read_pattern(node: JsonNode) -> Pattern:
    source = node["Regex"]
    if node["String"]:
        return Pattern(node["String"].of(str), "literal")
    if isinstance(source.value, dict):  # version 2.0
        syntax = _read_value(Literal["oniguruma", "fancy_regex"], source["syntax"])
        pattern = Pattern(source["pattern"].of(str), syntax)
    else:
        pattern = Pattern(source.of(str))
    with at(node.place):
        pattern.validate()
    return pattern


def _write_value(value: Any) -> Any:
    if isinstance(value, Pattern):
        if value.syntax == "literal":
            return {"String": value.source}
        return {"Regex": value.source if value.syntax == "oniguruma" else value.portable()}
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def _read_template(node: JsonNode) -> Json:
    def slot(item: JsonNode) -> post.Slot:
        # Version 1.0 wraps each entry, and lists the ids of the special tokens apart.
        entry = item["Sequence"] or item["SpecialToken"] or item
        type_id = entry["type_id"].id() if entry["type_id"] else 0
        if item["Sequence"] or item["seq"]:
            return post.Slot(_read_value(Literal["A", "B"], entry["id"] or entry["seq"]), type_id)
        ids = (node["special_tokens"][entry["id"].of(str)] if item["SpecialToken"] else item)["ids"]
        ids.of(list)
        return post.Slot(tuple(each.id() for each in ids), type_id)

    node["single"].of(list)
    return {key: tuple(map(slot, node[key])) for key in ("single", "pair")}


def _write_template(template: post.TemplateProcessing, spell: Callable[[int], str]) -> Json:
    special_tokens: Json = {}

    def entries(slot: post.Slot) -> list[Json]:
        if isinstance(slot.content, str):
            return [{"Sequence": {"id": slot.content, "type_id": slot.type_id}}]
        names = [spell(token_id) or f"<id {token_id}>" for token_id in slot.content]
        for name, token_id in zip(names, slot.content, strict=True):
            special_tokens[name] = {"id": name, "ids": [token_id], "tokens": [name]}
        return [{"SpecialToken": {"id": name, "type_id": slot.type_id}} for name in names]

    return {
        "type": "TemplateProcessing",
        "single": [entry for slot in template.single for entry in entries(slot)],
        "pair": [entry for slot in template.pair for entry in entries(slot)],
        "special_tokens": special_tokens,
    }
