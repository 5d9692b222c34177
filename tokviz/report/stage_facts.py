"""What a stage of a tokenizer does, and its settings, in words."""

from dataclasses import fields, is_dataclass

from tokviz.engine.common.wording import first_few, quoted
from tokviz.engine.explain.stage_changes import StageChanges
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.overview import stage_names
from tokviz.report.token_facts import Facts, merges_remark

_PURPOSES = {
    "added tokens": "Cuts out the added and special tokens, which the later stages never see.",
    "normalizer": "Rewrites the text before it is cut. Decoding does not undo that.",
    "pre-tokenizer": "Cuts the text into pieces. No token crosses a piece's edge.",
    "model": "Turns each piece into tokens of the vocabulary.",
    "post-processor": "Puts special tokens around the text.",
    "ByteLevel": "Writes each byte as one printable letter, such as Ġ for a space.",
    "BertNormalizer": "Cleans the text, and may set Chinese characters apart or lower the case.",
    "BertPreTokenizer": "Cuts at whitespace, which it drops, and around each punctuation mark.",
    "WhitespaceSplit": "Cuts at whitespace, and drops it.",
    "Precompiled": "Replaces characters by SentencePiece's own table, much as NFKC does.",
    "Metaspace": "Writes a mark in place of each space, and may cut before it.",
}
_MODEL_SETTINGS = (
    *("unk_token", "byte_fallback", "ignore_merges"),
    *("continuing_subword_prefix", "end_of_word_suffix"),
)


def stage_facts(tokenizer: Tokenizer, stage: StageChanges) -> Facts:
    facts = {"Does": _PURPOSES.get(stage.name, _PURPOSES[stage.stage])}
    if stage.stage == "added tokens":
        facts["Looks"] = stage.name
        facts["Tokens"] = first_few(list(getattr(stage.subject, "by_spelling", ())), 6) or "none"
    elif stage.subject is tokenizer.model:
        facts |= {"Model": tokenizer.summary, "Merges": merges_remark(tokenizer)}
        settings = ((name, getattr(tokenizer.model, name, None)) for name in _MODEL_SETTINGS)
        facts |= {name: _value(value) for name, value in settings if value}
    elif stage.stage == "post-processor":
        labels, sides = labels_of(tokenizer), tokenizer.surroundings() or ([], [])
        facts["Kind"] = stage_names(tokenizer.post_processors)
        for name, ids in zip(("Before the text", "After it"), sides, strict=True):
            facts[name] = " ".join(f"{labels[each]} ({each})" for each in ids) or "nothing"
    elif stage.subject is None:
        facts["Does"] = f"Nothing: this tokenizer has no {stage.stage}."
    elif stage.stage == "model":
        facts["Does"] = "Cuts where no token can reach across, which saves time and changes no id."
    elif is_dataclass(stage.subject):
        facts |= {
            each.name: _value(getattr(stage.subject, each.name)) for each in fields(stage.subject)
        }
    return {name: value for name, value in facts.items() if value}


def _value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, bytes):
        return f"{len(value):,} bytes"
    if value is None:
        return "not set"
    return quoted(value.source if isinstance(value, Pattern) else value)
