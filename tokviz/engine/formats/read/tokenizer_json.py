"""Reads `tokenizer.json`, versions 1.0 and 2.0."""

from collections.abc import Iterator
from dataclasses import replace
from math import isfinite

from tokviz.engine.common.errors import Damaged, Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.read.roles import declare
from tokviz.engine.formats.schema import separate_mark, stage_json
from tokviz.engine.formats.schema.json_nodes import JsonNode, at
from tokviz.engine.formats.schema.merge_lists import read_merges
from tokviz.engine.models.base import Model, Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.models.wordpiece import WordLevel, WordPiece
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer.metadata import DeclaredId, Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer

FORMAT = "tokenizer.json"
FORMAT_2 = "tokenizer.json 2.0"


def read(root: JsonNode) -> Tokenizer:
    version = root["version"].of(str, "1.0")
    if version not in ("1.0", "2.0"):
        raise Unsupported(f"version {quoted(version)} of tokenizer.json")
    model = _read_model(root["model"])
    pre_tokenizers = stage_json.PRE_TOKENIZERS.read(root["pre_tokenizer"])
    if version == "2.0":
        pre_tokenizers = _with_piece_normalizer(root["piece_normalizer"], pre_tokenizers)
        if root["model"]["byte_level"].of(bool, False):
            pre_tokenizers += pre.bytes_split_by(None)
    added, notes = _read_added_tokens(root["added_tokens"], model.vocab)
    if isinstance(model, BPE) and model.dropout:
        notes.append(f"The file sets a dropout of {model.dropout:g}, which tokviz does not apply.")
    tokenizer = Tokenizer(
        model,
        added,
        stage_json.NORMALIZERS.read(root["normalizer"]),
        pre_tokenizers,
        stage_json.POST_PROCESSORS.read(root["post_processor"]),
        stage_json.DECODERS.read(root["decoder"]) if root["decoder"] else None,
        Metadata(
            format=FORMAT if version == "1.0" else FORMAT_2,
            notes=tuple(notes),
            stored={key: root[key].value for key in ("truncation", "padding") if version == "1.0"},
            declared_ids=tuple(_declared_ids(root)),
        ),
    )
    tokenizer = separate_mark.as_separate(tokenizer)
    with at("post_processor"):
        tokenizer.encode("")
    roles = {key.removesuffix("_token"): t.of(str) for key, t in root["role_to_token"].items()}
    return declare(tokenizer, {role: tokenizer.token_to_id(t) for role, t in roles.items()}, FORMAT)


def _declared_ids(root: JsonNode) -> Iterator[DeclaredId]:
    for entry in root["added_tokens"]:
        yield DeclaredId("added_tokens", entry["content"].of(str), entry["id"].id())
    pending = [root["post_processor"].value]
    for value in pending:
        match value:
            case {"tokens": list(tokens), "ids": list(ids)}:
                pending += map(list, zip(tokens, ids, strict=False))
            case [str(content), int(token_id)]:
                yield DeclaredId("post_processor", content, token_id)
            case dict() | list():
                pending += value.values() if isinstance(value, dict) else value
    match root["padding"].value:
        case {"pad_token": str(content), "pad_id": int(token_id)}:
            yield DeclaredId("padding", content, token_id)


def _read_model(node: JsonNode) -> Model:
    match node["type"].of(str, "") or _infer_type(node):
        case "BPE":
            return _read_bpe(node)
        case "Unigram":
            return _read_unigram(node)
        case "WordPiece":
            return WordPiece(
                Vocabulary(node["vocab"].ids_by_token()),
                node["unk_token"].of(str, "[UNK]"),
                node["continuing_subword_prefix"].of(str, "##"),
                node["max_input_chars_per_word"].of(int, 100),
            )
        case "WordLevel":
            vocab = Vocabulary(node["vocab"].ids_by_token())
            return WordLevel(vocab, node["unk_token"].of(str, "<unk>"))
        case other:
            raise Unsupported(f"the model {quoted(other)}")


def _infer_type(node: JsonNode) -> str:
    """Tells the model from its keys, since older files, GPT-2's among them, do not name it."""
    if node["merges"]:
        return "BPE"
    if isinstance(node["vocab"].value, list):
        return "Unigram"
    if node["max_input_chars_per_word"]:
        return "WordPiece"
    if node["unk_token"] and "dropout" not in node.value:
        return "WordLevel"
    raise Damaged("model has neither a type nor merges")


def _read_bpe(node: JsonNode) -> BPE:
    ids = node["vocab"].ids_by_token()
    prefix = node["continuing_subword_prefix"].of(str, "")
    dropout = node["dropout"].value
    if dropout is not None and (type(dropout) not in (int, float) or not 0 <= dropout <= 1):
        raise node["dropout"].wrong("a number from 0 to 1")
    return BPE(
        Vocabulary(ids),
        read_merges(node["merges"].of(list), ids, "model.merges[{}]".format, prefix),
        unk_token=node["unk_token"].of(str) if node["unk_token"] else None,
        continuing_subword_prefix=prefix,
        end_of_word_suffix=node["end_of_word_suffix"].of(str, ""),
        fuse_unk=node["fuse_unk"].of(bool, False),
        byte_fallback=node["byte_fallback"].of(bool, False),
        ignore_merges=node["ignore_merges"].of(bool, False),
        dropout=dropout,
    )


def _read_unigram(node: JsonNode) -> Unigram:
    entries = node["vocab"].of(list)
    for index, entry in enumerate(entries):
        match entry:
            case [str(), int() | float() as score] if abs(score) < 1e300 and isfinite(score):
                pass
            case _:
                raise JsonNode(entry, f"model.vocab[{index}]").wrong("a token and its score")
    if node["unk_id"] and node["unk_id"].id() >= len(entries):
        raise node["unk_id"].wrong("an id in the vocabulary")
    return Unigram(
        Vocabulary.numbered(text for text, _ in entries),
        {token_id: float(score) for token_id, (_, score) in enumerate(entries)},
        entries[node["unk_id"].id()][0] if node["unk_id"] else None,
        node["byte_fallback"].of(bool, False),
    )


def read_added_token(node: JsonNode, token_id: int) -> AddedToken:
    special = node["special"].of(bool, False)
    flags = {key: node[key].of(bool, False) for key in ("single_word", "lstrip", "rstrip")}
    normalized = node["normalized"].of(bool, not special)
    return AddedToken(
        token_id, node["content"].of(str), normalized=normalized, special=special, **flags
    )


def _read_added_tokens(
    node: JsonNode, vocab: Vocabulary
) -> tuple[tuple[AddedToken, ...], list[str]]:
    """Returns the added tokens, and a note if any does not get its declared id.

    tokenizers ignores the declared ids, and numbers new tokens on from the vocabulary's size.
    """
    tokens: dict[str, AddedToken] = {}
    shifts = []
    next_id = len(vocab)
    for entry in node:
        token = read_added_token(entry, entry["id"].id())
        if not token.content:
            continue
        earlier = tokens.get(token.content)
        given = earlier.id if earlier else vocab.ids.get(token.content)
        if given is None:
            given, next_id = next_id, next_id + 1
        if given != token.id:
            shifts.append(f"{quoted(token.content)} is declared as id {token.id} and gets {given}")
        special = token.special or bool(earlier and earlier.special)
        tokens[token.content] = replace(token, id=given, special=special)
    more = f" {len(shifts) - 1:,} more added tokens are shifted too." if len(shifts) > 1 else ""
    notes = [f"The added token {shifts[0]}, as in tokenizers.{more}"] if shifts else []
    return tuple(tokens.values()), notes


def _with_piece_normalizer(node: JsonNode, later: tuple[Stage, ...]) -> tuple[Stage, ...]:
    """Puts the piece normalizer before the `later` stages.

    Version 2.0 has a stage of its own for what Metaspace and ByteLevel do before they cut.
    """
    if not node:
        return later
    tag = node["type"].of(str)
    if tag == "PrefixSpace":
        return (pre.Metaspace(" ", "always", split=False), *later)
    if tag != "Metaspace":
        raise Unsupported(f"the piece normalizer {quoted(tag)}")
    options = {"replacement": node["replacement"].value, "prepend_scheme": node["prepend"].value}
    (metaspace,) = stage_json.PRE_TOKENIZERS.read(JsonNode({"type": tag, **options}, node.place))
    whitespace = node["whitespace_match"].of(str)
    if whitespace == "only_space":
        return (replace(metaspace, split=False), *later)
    if whitespace != "any_unicode":
        raise Unsupported(f"the whitespace_match {quoted(whitespace)}")
    cut_at_marks = pre.Split(Pattern(metaspace.replacement, "literal"), "MergedWithNext")
    if later[:1] == (cut_at_marks,) and metaspace.prepend_scheme == "always":
        return (pre.WhitespaceSplit(), metaspace, *later[1:])
    return (pre.JoinWords(metaspace.replacement, metaspace.prepend_scheme), *later)
