"""Writes `tokenizer.json` 1.0, which both lines of tokenizers load."""

import json
import re
from dataclasses import asdict, replace
from typing import Any

from tokviz.engine.common.errors import Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema import separate_mark, stage_json
from tokviz.engine.formats.schema.merge_lists import as_merge_list
from tokviz.engine.formats.schema.stage_json import Json
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import decoders as dec
from tokviz.engine.pipeline import normalizers as norm
from tokviz.engine.pipeline.character_map import Precompiled, SentencePieceNormalizer
from tokviz.engine.pipeline.pre_tokenizers import Split
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# tiktoken's \w has the two joiners. Oniguruma's lacks them, and outside a class it has ² and ½.
_WORD_CLASSES = {r"\w": r"[\w\x{200c}\x{200d}]", r"\W": r"[^\w\x{200c}\x{200d}]"}


def write(tokenizer: Tokenizer) -> bytes:
    tokenizer = separate_mark.as_glued(tokenizer)
    model, spell = tokenizer.model, tokenizer.spell
    normalizers = [part for stage in tokenizer.normalizers for part in _normalizers(stage)]
    decoders = [part for decoder in tokenizer.decoders or () for part in _decoders(decoder)]
    pre_tokenizers = tuple(map(_for_oniguruma, tokenizer.pre_tokenizers))
    if isinstance(model, SentencePieceBPE) and model.user_defined:
        # Cut out and looked up whole, they stay as SentencePiece leaves them.
        whole = sorted(model.user_defined, key=len, reverse=True)
        pre_tokenizers += (Split(Pattern("|".join(map(re.escape, whole)))),)
    document = {
        "version": "1.0",
        "truncation": tokenizer.meta.stored.get("truncation"),
        "padding": tokenizer.meta.stored.get("padding"),
        "added_tokens": [asdict(t) for t in sorted(tokenizer.added_tokens, key=lambda t: t.id)],
        "normalizer": stage_json.NORMALIZERS.write(normalizers, spell),
        "pre_tokenizer": stage_json.PRE_TOKENIZERS.write(pre_tokenizers, spell),
        "post_processor": stage_json.POST_PROCESSORS.write(tokenizer.post_processors, spell),
        "decoder": stage_json.DECODERS.write(decoders, spell),
        "model": {"type": model.kind, **_model(tokenizer)},
    }
    return (json.dumps(document, ensure_ascii=False, separators=(",", ":")) + "\n").encode()


def vocabulary(tokenizer: Tokenizer, *, with_added: bool) -> dict[str, int]:
    """Maps spellings to ids, in the order of the ids, and refuses what such a map cannot hold."""
    vocab = tokenizer.model.vocab
    if isinstance(tokenizer.model, BPE):
        if tokenizer.model.alphabet:
            raise Unsupported("a vocabulary whose merges share ids with bytes")
        for token_id, text in vocab.spellings.items():
            if vocab.ids[text] != token_id:
                both = f"{quoted(text)} is {vocab.ids[text]} and {token_id}"
                raise Unsupported(f"one spelling with two ids ({both})")
    added = {token.content: token.id for token in tokenizer.added_tokens if with_added}
    return dict(sorted((vocab.ids | added).items(), key=lambda entry: entry[1]))


def spelled_merges(model: BPE) -> list[list[str]]:
    spellings = model.vocab.spellings
    return [[spellings[a], spellings[b]] for a, b, _ in as_merge_list(model).merges.tolist()]


def _model(tokenizer: Tokenizer) -> Json:
    model = tokenizer.model
    if isinstance(model, Unigram):
        lowest = min(model.scores.values(), default=0.0)
        entries = [[text, model.scores.get(i, lowest)] for i, text in model.vocab.spellings.items()]
        return {"unk_id": model.unk_id, "vocab": entries, "byte_fallback": model.byte_fallback}
    # tokenizers numbers added tokens without gaps, unless the vocabulary gives them their ids.
    new_ids = sorted(t.id for t in tokenizer.added_tokens if t.content not in model.vocab.ids)
    gaps = new_ids != list(range(len(model.vocab.ids), len(model.vocab.ids) + len(new_ids)))
    options: dict[str, Any] = {"unk_token": model.unk_token}
    bulk: dict[str, Any] = {"vocab": vocabulary(tokenizer, with_added=gaps)}
    if isinstance(model, WordPiece):
        options["continuing_subword_prefix"] = model.continuing_subword_prefix
        options["max_input_chars_per_word"] = model.max_input_chars_per_word
    if isinstance(model, BPE):
        user_defined = isinstance(model, SentencePieceBPE) and bool(model.user_defined)
        options |= {
            "dropout": model.dropout,
            "continuing_subword_prefix": model.continuing_subword_prefix or None,
            "end_of_word_suffix": model.end_of_word_suffix or None,
            "fuse_unk": model.fuse_unk,
            "byte_fallback": model.byte_fallback,
            "ignore_merges": model.ignore_merges or user_defined,
        }
        bulk["merges"] = spelled_merges(model)
    return options | bulk


def _for_oniguruma(stage: Stage) -> Stage:
    """Rewrites a pattern from tiktoken's dialect for Oniguruma, which the file's readers use."""
    if not isinstance(stage, Split) or stage.pattern.syntax != "fancy_regex":
        return stage
    source = re.sub(
        r"\\.", lambda escape: _WORD_CLASSES.get(escape[0], escape[0]), stage.pattern.portable()
    )
    return replace(stage, pattern=Pattern(source))


def _normalizers(stage: Stage) -> list[Stage]:
    if not isinstance(stage, SentencePieceNormalizer):
        return [stage]
    parts: list[Stage] = []
    if stage.precompiled_charsmap:
        parts.append(Precompiled(stage.precompiled_charsmap))
    if stage.remove_extra_whitespaces:
        spaces = f"[ {stage.space}]"
        parts.append(norm.Replace(Pattern(rf"\A +|(?<= ) +|(?<!{spaces}){spaces}++\z"), ""))
    if stage.add_dummy_prefix:
        suffix = norm.Replace(Pattern(r"\z"), " ")
        parts.append(suffix if stage.treat_whitespace_as_suffix else norm.Prepend(stage.space))
    return [*parts, norm.Replace(Pattern(" ", "literal"), stage.space)]


def _decoders(decoder: dec.Decoder) -> list[dec.Decoder]:
    if not isinstance(decoder, dec.SentencePieceDecoder):
        return [decoder]
    strip = [dec.Strip(" ", start=1)] if decoder.add_dummy_prefix else []
    return [dec.Replace(Pattern("▁", "literal"), " "), dec.ByteFallback(), dec.Fuse(), *strip]
