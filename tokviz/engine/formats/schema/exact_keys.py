"""The tags and keys of the exact form. They never change, whatever is renamed in the source."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE
from tokviz.engine.models.unigram import SentencePieceUnigram, Unigram
from tokviz.engine.models.wordpiece import WordLevel, WordPiece
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.decoders import SentencePieceDecoder
from tokviz.engine.pipeline.normalizers import HangulInitials
from tokviz.engine.pipeline.pre_tokenizers import JoinWords


class Form(NamedTuple):
    cls: type[Any]
    fields: Mapping[str, str]  # by their stored keys


_MODEL = {"vocab": "vocab", "unk_token": "unk_token"}
_BPE = _MODEL | {
    "ranking": "ranking",
    "continuing_subword_prefix": "continuing_subword_prefix",
    "end_of_word_suffix": "end_of_word_suffix",
    "fuse_unk": "fuse_unk",
    "byte_fallback": "byte_fallback",
    "ignore_merges": "ignore_merges",
    "dropout": "dropout",
    "alphabet": "alphabet",
    "separate_suffix": "separate_suffix",
}
_UNIGRAM = _MODEL | {"scores": "scores", "byte_fallback": "byte_fallback"}
_SPACES = {
    "add_dummy_prefix": "add_dummy_prefix",
    "remove_extra_whitespaces": "remove_extra_whitespaces",
}

# By tag. The stages that `tokenizer.json` has are stored as it stores them, and need no row.
FORMS = {
    "BPE": Form(BPE, _BPE),
    "SentencePieceBPE": Form(
        SentencePieceBPE,
        _BPE | {"user_defined": "user_defined", "unused": "unused", "reserved": "reserved"},
    ),
    "Unigram": Form(Unigram, _UNIGRAM),
    "SentencePieceUnigram": Form(SentencePieceUnigram, _UNIGRAM),
    "WordPiece": Form(
        WordPiece,
        _MODEL
        | {
            "continuing_subword_prefix": "continuing_subword_prefix",
            "max_input_chars_per_word": "max_input_chars_per_word",
        },
    ),
    "WordLevel": Form(WordLevel, _MODEL),
    "AddedToken": Form(
        AddedToken,
        {
            "id": "id",
            "content": "content",
            "single_word": "single_word",
            "lstrip": "lstrip",
            "rstrip": "rstrip",
            "normalized": "normalized",
            "special": "special",
        },
    ),
    "SentencePieceNormalizer": Form(
        SentencePieceNormalizer,
        _SPACES
        | {
            "precompiled_charsmap": "precompiled_charsmap",
            "escape_whitespaces": "escape_whitespaces",
            "treat_whitespace_as_suffix": "treat_whitespace_as_suffix",
            "protected": "protected",
        },
    ),
    "SentencePieceDecoder": Form(
        SentencePieceDecoder,
        _SPACES
        | {
            "unk_piece": "unk_piece",
            "unk_surface": "unk_surface",
            "control_pieces": "control_pieces",
            "denormalizer": "denormalizer",
        },
    ),
    "HangulInitials": Form(HangulInitials, {}),
    "JoinWords": Form(
        JoinWords, {"replacement": "replacement", "prepend_scheme": "prepend_scheme"}
    ),
}
TAGS = {form.cls: tag for tag, form in FORMS.items()}
