"""Reads SentencePiece's `.model` files."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from math import isfinite
from typing import Any

import numpy as np

from tokviz.engine.common.errors import Damaged, Unsupported
from tokviz.engine.formats.read.roles import declare
from tokviz.engine.models.base import Model, Vocabulary
from tokviz.engine.models.ranking import Scores
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE
from tokviz.engine.models.unigram import SentencePieceUnigram
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.decoders import SentencePieceDecoder
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer

FORMAT = "SentencePiece"
# The first piece of a SentencePiece model: two nested length-prefixed fields, both numbered 1.
_FIRST_PIECE = re.compile(rb"\n[\x03-\xff]{1,2}\n[\x01-\x7f].{1,127}?\x15", re.DOTALL)


class PieceType(IntEnum):
    """The types of piece. GGUF uses the same numbers."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


ScoredPiece = tuple[str, float, int]  # text, score, kind

# The fields of sentencepiece_model.proto that tokviz uses: name, number, type, default.
_MESSAGES = {
    "Piece": [("piece", 1, "bytes", ""), ("score", 2, "float", ""), ("type", 3, "int32", "1")],
    "Trainer": [
        ("model_type", 3, "int32", "1"),
        ("vocab_size", 4, "int32", ""),
        ("treat_whitespace_as_suffix", 24, "bool", ""),
        ("byte_fallback", 35, "bool", ""),
        ("unk_id", 40, "int32", "0"),
        ("bos_id", 41, "int32", "1"),
        ("eos_id", 42, "int32", "2"),
        ("pad_id", 43, "int32", "-1"),
        ("unk_surface", 44, "bytes", " \\342\\201\\207 "),
        ("bos_piece", 46, "bytes", "<s>"),
        ("eos_piece", 47, "bytes", "</s>"),
        ("pad_piece", 48, "bytes", "<pad>"),
    ],
    "Normalizer": [
        ("precompiled_charsmap", 2, "bytes", ""),
        ("add_dummy_prefix", 3, "bool", "true"),
        ("remove_extra_whitespaces", 4, "bool", "true"),
        ("escape_whitespaces", 5, "bool", "true"),
    ],
    "Model": [
        ("pieces", 1, "Piece", ""),
        ("trainer", 2, "Trainer", ""),
        ("normalizer", 3, "Normalizer", ""),
        ("self_test", 4, "bytes", ""),
        ("denormalizer", 5, "Normalizer", ""),
    ],
}


@cache
def _message_class() -> Any:
    """Builds the protobuf class at run time, as generated code would tie us to one version."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file: Any = descriptor_pb2.FileDescriptorProto(name="tokviz_sentencepiece.proto")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, number, kind, default in fields:
            label = "LABEL_REPEATED" if field_name == "pieces" else "LABEL_OPTIONAL"
            options = {"default_value": default} if default else {}
            if kind in _MESSAGES:
                options["type_name"], kind = f".{kind}", "message"
            kind = f"TYPE_{kind.upper()}"
            message.field.add(name=field_name, number=number, label=label, type=kind, **options)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


def is_model(data: bytes) -> bool:
    return bool(_FIRST_PIECE.match(data))


def parse(data: bytes) -> Any:
    """Gives the model's protobuf message, which keeps the fields that tokviz does not know."""
    from google.protobuf.message import DecodeError

    try:
        proto = _message_class().FromString(data)
        for entry in proto.pieces:
            entry.piece.decode()
    except (DecodeError, UnicodeDecodeError):
        raise Damaged("the SentencePiece model is cut off or garbled") from None
    return proto


def read(data: bytes) -> Tokenizer:
    proto = parse(data)
    pieces = [(entry.piece.decode(), entry.score, entry.type) for entry in proto.pieces]
    if not proto.HasField("trainer"):
        raise Damaged(f"the SentencePiece model is cut off after {len(pieces):,} pieces")
    trainer = proto.trainer
    if trainer.model_type not in (1, 2):
        name = {3: "word", 4: "char"}.get(trainer.model_type, trainer.model_type)
        raise Unsupported(f"the SentencePiece model type {name!r}")
    build = unigram_model if trainer.model_type == 1 else bpe_model
    model = build(pieces, byte_fallback=trainer.byte_fallback)
    protected = _texts(pieces, PieceType.USER_DEFINED)
    normalizer = _normalizer(proto.normalizer, trainer.treat_whitespace_as_suffix, protected)
    controls = _texts(pieces, PieceType.CONTROL)
    decoder = SentencePieceDecoder(
        normalizer.add_dummy_prefix,
        normalizer.remove_extra_whitespaces,
        model.unk_token or "",
        trainer.unk_surface.decode(errors="replace"),
        frozenset(controls),
        _normalizer(proto.denormalizer) if proto.denormalizer.precompiled_charsmap else None,
    )
    ids = {text: model.vocab.ids[text] for text in controls}
    tokenizer = Tokenizer(
        model,
        tuple(AddedToken(token_id, text, special=True) for text, token_id in ids.items()),
        (normalizer,),
        decoders=(decoder,),
        meta=Metadata(format=FORMAT),
    )
    named = {role: getattr(trainer, f"{role}_piece") for role in ("bos", "eos", "pad")}
    roles = {role: ids.get(text.decode(errors="replace")) for role, text in named.items()}
    return declare(tokenizer, roles | {"unk": model.unk_id}, "the model file")


def _normalizer(
    spec: Any, suffix: bool = False, protected: tuple[str, ...] = ()
) -> SentencePieceNormalizer:
    options = (getattr(spec, name) for name, *_ in _MESSAGES["Normalizer"])
    charsmap, dummy_prefix, squeeze, escape = options
    return SentencePieceNormalizer(charsmap, dummy_prefix, squeeze, escape, suffix, protected)


def _texts(pieces: Sequence[ScoredPiece], *kinds: PieceType) -> tuple[str, ...]:
    return tuple(text for text, _, kind in pieces if kind in kinds and text)


def _scores(pieces: Sequence[ScoredPiece], *kinds: PieceType) -> dict[int, float]:
    for token_id, (_, score, _) in enumerate(pieces):
        if not isfinite(score):
            raise Damaged(f"piece {token_id} has the score {score}")
    return {i: score for i, (text, score, kind) in enumerate(pieces) if kind in kinds and text}


def bpe_model(pieces: Sequence[ScoredPiece], *, byte_fallback: bool) -> Model:
    vocab = Vocabulary.numbered(text for text, _, _ in pieces)
    scores = _scores(pieces, PieceType.NORMAL, PieceType.USER_DEFINED, PieceType.UNUSED)
    return SentencePieceBPE(
        vocab,
        Scores(vocab, scores),
        unk_token=next(iter(_texts(pieces, PieceType.UNKNOWN)), None),
        fuse_unk=True,
        byte_fallback=byte_fallback,
        user_defined=_texts(pieces, PieceType.USER_DEFINED),
        unused=frozenset(_scores(pieces, PieceType.UNUSED)),
        reserved=frozenset(vocab.spellings.keys() - scores.keys()),
    )


def unigram_model(pieces: Sequence[ScoredPiece], *, byte_fallback: bool) -> Model:
    # A user-defined piece gets a bonus for its length, so that it wins over any split of it.
    bonuses = {
        token_id: float(np.float32(0.1 * (len(pieces[token_id][0].encode()) - 1)))
        for token_id in _scores(pieces, PieceType.USER_DEFINED)
    }
    return SentencePieceUnigram(
        Vocabulary.numbered(text for text, _, _ in pieces),
        _scores(pieces, PieceType.NORMAL) | bonuses,
        next(iter(_texts(pieces, PieceType.UNKNOWN)), None),
        byte_fallback,
    )
