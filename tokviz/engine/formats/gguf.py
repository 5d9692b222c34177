"""Builds a tokenizer from the header of a GGUF model, to give llama.cpp's ids."""

from dataclasses import replace
from typing import Any

import numpy as np

from tokviz.engine.errors import Damaged, TokvizError, Unsupported
from tokviz.engine.formats import gguf_splits
from tokviz.engine.formats.json_nodes import JsonNode
from tokviz.engine.formats.roles import declare
from tokviz.engine.formats.sentencepiece_model import (
    PieceType,
    ScoredPiece,
    bpe_model,
    unigram_model,
)
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import MergeList
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.engine.pipeline import decoders, normalizers
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.patterns import Pattern
from tokviz.engine.pipeline.post_processors import TemplateProcessing
from tokviz.engine.pipeline.unicode_forms import NFC
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import quoted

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
_SPACES_BACK = (
    decoders.Replace(Pattern("▁", "literal"), " "),
    decoders.ByteFallback(),
    decoders.Fuse(),
)


class _Header:
    def __init__(self, entries: dict[str, Any]) -> None:
        self.entries = entries
        self.kind = self["model"].of(str, "none")
        self.pre = self["pre"].of(str, "")

    def __getitem__(self, name: str) -> JsonNode:
        key = f"tokenizer.ggml.{name}"
        return JsonNode(self.entries.get(key), key)

    def column(self, name: str, kind: type[Any], default: list[Any] | None = None) -> list[Any]:
        values = self[name].of(list, default)
        if set(map(type, values)) - {kind} or (default and len(values) != len(default)):
            raise Damaged(f"{self[name].place} has the wrong type or length")
        return values

    def pieces(self) -> list[ScoredPiece]:
        texts = self.column("tokens", str)
        scores = self.column("scores", float, [0.0] * len(texts))
        kinds = self.column("token_type", int, [1] * len(texts))
        return list(zip(texts, scores, kinds, strict=True))

    def role_ids(self) -> dict[str, int | None]:
        given = {role: self[f"{key}_token_id"] for role, key in _ROLE_KEYS.items()}
        return {**_DEFAULT_IDS.get(self.kind, {}), **{r: n.of(int) for r, n in given.items() if n}}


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
    stops = (header[f"{name}_token_id"] for name in ("eos", "eot", "eom"))
    stop_ids = tuple(node.of(int) for node in stops if node)
    meta = replace(tokenizer.meta, format=FORMAT, chat_templates=templates, stop_ids=stop_ids)
    return replace(tokenizer, post_processors=_post_processors(header, tokenizer), meta=meta)


def _added_tokens(header: _Header, pieces: list[ScoredPiece]) -> tuple[AddedToken, ...]:
    name = str(header.entries.get("general.name", "")).lower()
    phi = "phi-3" in name or "phi3" in name  # llama.cpp, too, knows this only by the name
    return tuple(
        AddedToken(
            token_id,
            text,
            rstrip=phi and text not in ("<unk>", "<s>", "<|endoftext|>"),
            special=kind != PieceType.USER_DEFINED,
        )
        for token_id, (text, _, kind) in enumerate(pieces)
        if text and kind in (PieceType.CONTROL, PieceType.UNKNOWN, PieceType.USER_DEFINED)
    )


def _post_processors(header: _Header, tokenizer: Tokenizer) -> tuple[TemplateProcessing, ...]:
    ids = {role: (found.id,) for role, found in tokenizer.meta.roles.items()}
    if header.kind == "bert":
        first, last = ids.get("cls", ids.get("bos", ())), ids.get("sep", ())
        template = TemplateProcessing.around(first, last)
        second = TemplateProcessing.around((), last).pair[-1 - len(last) :]
        return (replace(template, pair=template.single + second),)
    adds_bos = header.kind == "llama" or header.pre in gguf_splits.ADDS_BOS
    before = ids.get("bos", ()) if header["add_bos_token"].of(bool, adds_bos) else ()
    after = ids.get("eos", ()) if header["add_eos_token"].of(bool, header.kind == "t5") else ()
    return (TemplateProcessing.around(before, after),) if before or after else ()


def _merge_list(header: _Header, ids: dict[str, int]) -> MergeList:
    """llama.cpp takes a repeated merge's first rank, and tolerates merges of unknown tokens."""
    rows = []
    for entry in dict.fromkeys(header.column("merges", str)):
        rest, _, right = entry[1:].partition(" ")
        left = entry[:1] + rest
        if left in ids and right in ids and left + right in ids:
            rows.append((ids[left], ids[right], ids[left + right]))
    return MergeList(np.array(rows, np.int64))


def _vocabulary(pieces: list[ScoredPiece]) -> Vocabulary:
    return Vocabulary.numbered(text for text, _, _ in pieces)


def _bytes(header: _Header, pieces: list[ScoredPiece]) -> Tokenizer:
    vocab = _vocabulary(pieces)
    looks_up = header.pre in gguf_splits.LOOKS_UP_WHOLE_PIECES
    sources = gguf_splits.PATTERNS.get(header.pre, gguf_splits.DEFAULT)
    tokenizer = Tokenizer(
        BPE(vocab, _merge_list(header, vocab.ids), ignore_merges=looks_up),
        normalizers=(NFC(),) if header["normalizer.nfc"].of(bool, False) else (),
        pre_tokenizers=(*(pre.Split(Pattern(s)) for s in sources), *pre.bytes_split_by(None)),
        decoders=(decoders.ByteLevel(),),
    )
    if header.pre in gguf_splits.PATTERNS:
        return tokenizer
    named = f"the unknown pre-tokenizer {quoted(header.pre)}" if header.pre else "no pre-tokenizer"
    meta = replace(tokenizer.meta, guessed_split="llama.cpp's default")
    return replace(tokenizer, meta=meta).with_notes(f"The file names {named}.")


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
    return Tokenizer(
        BPE(vocab, _merge_list(header, vocab.ids), byte_fallback=True),
        normalizers=(normalizers.Replace(Pattern(" ", "literal"), "▁"),),
        pre_tokenizers=(pre.Split(Pattern(r"\n+")),),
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
    """GGUF marks the starts of words with `▁`, where BERT marks the rest with `##`."""
    vocab = Vocabulary.numbered(
        text if kind != PieceType.NORMAL else text[1:] if text.startswith("▁") else f"##{text}"
        for text, _, kind in pieces
    )
    lowercase = header["normalizer.lowercase"].of(bool, True)
    strips = header["normalizer.strip_accents"].of(bool, lowercase)
    unk = vocab.spellings.get(header.role_ids()["unk"] or 0, "[UNK]")
    return Tokenizer(
        WordPiece(vocab, unk, max_input_chars_per_word=2**31 - 1),
        normalizers=(normalizers.BertNormalizer(strip_accents=strips, lowercase=lowercase),),
        pre_tokenizers=(pre.BertPreTokenizer(),),
        decoders=(decoders.WordPiece(),),
    )
