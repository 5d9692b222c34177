"""Builds a tokenizer from the header of a GGUF model, to give llama.cpp's ids."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tokviz.engine.common.errors import Damaged, TokvizError, Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.read import gguf_splits, gguf_stops
from tokviz.engine.formats.read.roles import declare
from tokviz.engine.formats.read.sentencepiece_model import (
    PieceType,
    ScoredPiece,
    bpe_model,
    unigram_model,
)
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import MergeList
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import decoders, normalizers
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.post_processors import TemplateProcessing
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.pipeline.unicode_forms import NFC
from tokviz.engine.tokenizer.tokenizer import Tokenizer

FORMAT = "GGUF"
_TEMPLATE = "tokenizer.chat_template"
_ROLE_KEYS = {
    "bos": "bos",
    "eos": "eos",
    "unk": "unknown",
    "pad": "padding",
    "sep": "seperator",  # the format's own spelling
    "cls": "cls",
    "mask": "mask",
}
_DEFAULT_IDS = {
    "llama": {"bos": 1, "eos": 2, "unk": 0},
    "bert": {"bos": 101, "unk": 100, "sep": 102, "pad": 0, "mask": 103},
    "t5": {"eos": 1, "unk": 2, "pad": 0},
}
_OLDER_KEYS = {"fim_pre": "prefix", "fim_suf": "suffix", "fim_mid": "middle"}
_NO_NAME = "The file names no pre-tokenizer."
_DEFAULT_NAME = "The file names llama.cpp's default pre-tokenizer, which few models were made with."
_APPROXIMATED = (
    "llama.cpp only approximates the pattern {}, and can give other ids on some text, such as "
    "accents or mixed case. These are the ids of the model's own pattern."
)
_SPACES_BACK = (
    decoders.Replace(Pattern("▁", "literal"), " "),
    decoders.ByteFallback(),
    decoders.Fuse(),
)


class _Header:
    def __init__(self, entries: dict[str, Any]) -> None:
        self.entries = entries
        self.kind = self["model"].of(str, "none")
        self.pre = "gemma4" if self.kind == "gemma4" else self["pre"].of(str, "")

    def __getitem__(self, name: str) -> JsonNode:
        key = f"tokenizer.ggml.{name}"
        return JsonNode(self.entries.get(key), key)

    def column(self, name: str, kind: type[Any], default: list[Any] | None = None) -> list[Any]:
        values = self[name].of(list, default)
        allowed = {float, int} if kind is float else {kind}
        if set(map(type, values)) - allowed or len(values) < len(default or ()):
            raise Damaged(f"{self[name].place} has the wrong type or length")
        return values[: len(default)] if default else values

    def pieces(self) -> list[ScoredPiece]:
        texts = self.column("tokens", str)
        scores = map(float, self.column("scores", float, [0.0] * len(texts)))
        kinds = self.column("token_type", int, [1] * len(texts))
        return list(zip(texts, scores, kinds, strict=True))

    def role_ids(self) -> dict[str, int | None]:
        given = {role: self[f"{key}_token_id"] for role, key in _ROLE_KEYS.items()}
        return {**_DEFAULT_IDS.get(self.kind, {}), **{r: n.of(int) for r, n in given.items() if n}}

    @cached_property
    def ids(self) -> dict[str, int]:
        return {text: token_id for token_id, text in enumerate(self.column("tokens", str))}

    def token_id(self, key: str) -> int | None:
        node = self[f"{key}_token_id"] or self[f"{_OLDER_KEYS.get(key, key)}_token_id"]
        return node.of(int) if node else None

    def stop_ids(self) -> tuple[int, ...]:
        """Returns the stop ids: those that the file names, then those known by spelling."""
        unnamed = gguf_stops.fill_in_ids(self.ids) | _DEFAULT_IDS.get(self.kind, {})
        named = {key: self.token_id(key) for key in gguf_stops.STOPPING_KEYS}
        found = [unnamed.get(key) if i is None else i for key, i in named.items()]
        found += gguf_stops.ends_by_spelling(self.ids, self.pre)
        ignored = gguf_stops.never_ending(self.ids)
        return tuple(i for i in dict.fromkeys(found) if i is not None and i not in ignored)

    def control_by_spelling(self) -> set[int]:
        ends = set(gguf_stops.ends_by_spelling(self.ids, self.pre))
        markers = gguf_stops.fill_in_ids(self.ids)
        ends |= {i for key, i in markers.items() if self.token_id(key) is None}
        return ends - gguf_stops.never_ending(self.ids)


def pre_tokenizer_gap(tokenizer: Tokenizer) -> Literal["missing", "default", "unknown"] | None:
    """Says why a GGUF file's pattern is in doubt.

    Only with "unknown" may llama.cpp give other ids.
    """
    meta = tokenizer.meta
    if meta.format != FORMAT or not meta.guessed_split:
        return None
    if _NO_NAME in meta.notes:
        return "missing"
    return "default" if _DEFAULT_NAME in meta.notes else "unknown"


def read(entries: dict[str, Any]) -> Tokenizer:
    header = _Header(entries)
    builders = {"gpt2": _bytes, "llama": _llama, "gemma4": _gemma, "t5": _t5, "bert": _bert}
    if header.kind in ("none", "no_vocab"):
        raise TokvizError(
            "This GGUF file holds no vocabulary. Open the main model, or its first part."
        )
    if header.kind not in builders:
        raise Unsupported(f"the GGUF tokenizer {quoted(header.kind)}")
    pieces = header.pieces()
    tokenizer = builders[header.kind](header, pieces)
    tokenizer = replace(tokenizer, added_tokens=_added_tokens(header, pieces))
    tokenizer = declare(tokenizer, header.role_ids(), "the GGUF header")
    templates = {
        key.removeprefix(_TEMPLATE).removeprefix(".") or "default": value
        for key, value in entries.items()
        if key.startswith(_TEMPLATE) and isinstance(value, str)
    }
    stop_ids = header.stop_ids()
    meta = replace(tokenizer.meta, format=FORMAT, chat_templates=templates, stop_ids=stop_ids)
    return replace(tokenizer, post_processors=_post_processors(header, tokenizer), meta=meta)


def _added_tokens(header: _Header, pieces: list[ScoredPiece]) -> tuple[AddedToken, ...]:
    name = str(header.entries.get("general.name", "")).lower()
    phi = "phi-3" in name or "phi3" in name  # llama.cpp, too, knows this only by the name
    masks = _masks_that_take_spaces(header, name)
    control = header.control_by_spelling()
    cut_out = (PieceType.CONTROL, PieceType.UNKNOWN, PieceType.USER_DEFINED)
    return tuple(
        AddedToken(
            token_id,
            text,
            lstrip=text in masks,
            rstrip=phi and text not in ("<unk>", "<s>", "<|endoftext|>"),
            special=kind != PieceType.USER_DEFINED or token_id in control,
        )
        for token_id, (text, _, kind) in enumerate(pieces)
        if text and (kind in cut_out or token_id in control)
    )


def _masks_that_take_spaces(header: _Header, name: str) -> tuple[str, ...]:
    architecture = header.entries.get("general.architecture")
    if header.pre.startswith("jina-v2-") or architecture in ("nomic-bert-moe", "jina-bert-v3"):
        return ("<mask>",)
    return ("[MASK]",) if "modern-bert" in name else ()


def _post_processors(header: _Header, tokenizer: Tokenizer) -> tuple[TemplateProcessing, ...]:
    ids = {role: (found.id,) for role, found in tokenizer.meta.roles.items()}
    if header.kind == "bert":
        first, last = ids.get("cls", ids.get("bos", ())), ids.get("sep", ())
        template = TemplateProcessing.around(first, last)
        second = TemplateProcessing.around((), last).pair[-1 - len(last) :]
        return (replace(template, pair=template.single + second),)
    adds_bos = header.kind == "llama" or header.pre in gguf_splits.ADDS_BOS
    adds_bos = header["add_bos_token"].of(bool, adds_bos)
    before = ids.get("bos", ()) if adds_bos or header.pre in gguf_splits.ALWAYS_ADDS_BOS else ()
    after = ids.get("eos", ()) if header["add_eos_token"].of(bool, header.kind == "t5") else ()
    return (TemplateProcessing.around(before, after),) if before or after else ()


def _merge_list(header: _Header, ids: dict[str, int]) -> MergeList:
    """Reads the merges.

    llama.cpp takes a repeated merge's first rank, and tolerates merges of unknown tokens.
    """
    rows = []
    entries = header.column("merges", str, [] if header.pre == "kimi-k2" else None)
    for entry in dict.fromkeys(entries):
        rest, _, right = entry[1:].partition(" ")
        left = entry[:1] + rest
        if left in ids and right in ids and left + right in ids:
            rows.append((ids[left], ids[right], ids[left + right]))
    return MergeList(np.array(rows, np.int64))


def _vocabulary(pieces: list[ScoredPiece]) -> Vocabulary:
    return Vocabulary.numbered(text for text, _, _ in pieces)


def _bytes(header: _Header, pieces: list[ScoredPiece]) -> Tokenizer:
    if header.pre in gguf_splits.UNSUPPORTED:
        raise Unsupported(f"the GGUF pre-tokenizer {quoted(header.pre)}")
    if header.pre in gguf_splits.LIKE_GEMMA:
        return _gemma(header, pieces)
    vocab = _vocabulary(pieces)
    looks_up = header.pre in gguf_splits.LOOKS_UP_WHOLE_PIECES
    sources = gguf_splits.PATTERNS.get(header.pre, gguf_splits.DEFAULT)
    tokenizer = Tokenizer(
        BPE(vocab, _merge_list(header, vocab.ids), ignore_merges=looks_up),
        normalizers=_byte_normalizers(header),
        pre_tokenizers=(*(pre.Split(Pattern(s)) for s in sources), *pre.bytes_split_by(None)),
        decoders=(decoders.ByteLevel(),),
    )
    guess = None if header.pre in gguf_splits.PATTERNS else "llama.cpp's default"
    return tokenizer.with_metadata(guessed_split=guess, notes=tuple(_byte_notes(header)))


def _byte_normalizers(header: _Header) -> tuple[Stage, ...]:
    stages: list[Stage] = [NFC()] if header["normalizer.nfc"].of(bool, False) else []
    if header.pre == "nemotron-3.5-embed":
        stages += [normalizers.Replace(Pattern(f"{c}\u200c", "literal"), c) for c in "[<"]
    return tuple(stages)


def _byte_notes(header: _Header) -> Iterator[str]:
    if header.pre not in gguf_splits.PATTERNS:
        unknown = f"The file names the unknown pre-tokenizer {quoted(header.pre)}."
        yield {"": _NO_NAME, "default": _DEFAULT_NAME}.get(header.pre, unknown)
    if not header["merges"]:
        yield "The file holds no merges, so each byte becomes a token, as it does in llama.cpp."
    elif header.pre in gguf_splits.APPROXIMATED:
        yield _APPROXIMATED.format(quoted(header.pre))


def _llama(header: _Header, pieces: list[ScoredPiece]) -> Tokenizer:
    # User-defined tokens are cut out as added tokens, and all others can be merged into.
    plain = [
        (t, s, PieceType.NORMAL if k in (PieceType.USER_DEFINED, PieceType.UNUSED) else k)
        for t, s, k in pieces
    ]
    prefix = header["add_space_prefix"].of(bool, True)
    return Tokenizer(
        bpe_model(plain, byte_fallback=True),
        normalizers=(SentencePieceNormalizer(b"", prefix, remove_extra_whitespaces=False),),
        decoders=(*_SPACES_BACK, decoders.Strip(" ", start=int(prefix))),
    )


def _gemma(header: _Header, pieces: list[ScoredPiece]) -> Tokenizer:
    vocab = _vocabulary(pieces)
    opens_with_space = header["metaspace.prepend_scheme"].of(str, "") == "first"
    opening = (pre.Metaspace("▁", "first", split=False),) if opens_with_space else ()
    return Tokenizer(
        BPE(vocab, _merge_list(header, vocab.ids), byte_fallback=True),
        normalizers=(normalizers.Replace(Pattern(" ", "literal"), "▁"),),
        pre_tokenizers=(*opening, pre.Split(Pattern(r"\n+"))),
        decoders=_SPACES_BACK,
    )


def _t5(header: _Header, pieces: list[ScoredPiece]) -> Tokenizer:
    charsmap = bytes(byte & 0xFF for byte in header.column("precompiled_charsmap", int, []))
    prefix = header["add_space_prefix"].of(bool, False)
    squeeze = header["remove_extra_whitespaces"].of(bool, False)
    return Tokenizer(
        unigram_model(pieces, byte_fallback=False),
        normalizers=(SentencePieceNormalizer(charsmap, prefix, squeeze),),
        decoders=(*_SPACES_BACK, decoders.Strip(" ", start=int(prefix))),
    )


def _bert(header: _Header, pieces: list[ScoredPiece]) -> Tokenizer:
    """Builds a WordPiece tokenizer.

    GGUF marks the starts of words with `▁`, where BERT marks the rest with `##`.
    """

    def respelled(text: str, kind: int) -> str:
        if kind != PieceType.NORMAL:
            return text
        return text[1:] if text.startswith("▁") else f"##{text}"

    vocab = Vocabulary.numbered(respelled(text, kind) for text, _, kind in pieces)
    lowercase = header["normalizer.lowercase"].of(bool, True)
    strips = header["normalizer.strip_accents"].of(bool, lowercase)
    unk = vocab.spellings.get(header.role_ids()["unk"] or 0, "[UNK]")
    normalizer = normalizers.BertNormalizer(strip_accents=strips, lowercase=lowercase)
    return Tokenizer(
        WordPiece(vocab, unk, max_input_chars_per_word=2**31 - 1),
        normalizers=(normalizers.HangulInitials(), normalizer) if strips else (normalizer,),
        pre_tokenizers=(pre.BertPreTokenizer(),),
        decoders=(decoders.WordPiece(),),
    )
