"""The fixes that can be tried on a copy of a tokenizer."""

import re
from dataclasses import replace

from tokviz.engine.editing.edits import edited, with_role, with_token
from tokviz.engine.formats.read import pair_files, tokenizer_json
from tokviz.engine.formats.schema.merge_lists import as_merge_list
from tokviz.engine.pipeline import post_processors as post
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.tokenizer.tokenizer import Tokenizer

RESERVED = re.compile(
    r"reserved|unused|placeholder|<\|extra_\d|SPECIAL_\d|\[control_\d", re.IGNORECASE
)
# Processors and servers use these, though no file of the tokenizer says so.
_STILL_NEEDED = re.compile(
    r"im(?:age|g|_)|video|audio|vision|tool|think|INST|header|turn|eo[tm]|end\W|python|fim_[^p]|fim_pre"
    r"|user|assistant|system",
    re.IGNORECASE,
)


def spare_token(tokenizer: Tokenizer) -> AddedToken | None:
    """Finds a special token that has no role, and that no config or template makes use of."""
    meta = tokenizer.meta
    taken = {*meta.stop_ids, *(role.id for role in meta.roles.values())}
    taken |= set(tokenizer.encode("", "").ids.tolist())
    settings = [item for config in meta.configs.values() for item in config.items()]
    taken |= {v for k, v in settings if k.endswith(("token_id", "token_index")) and type(v) is int}
    named = [str(value) for key, value in settings if key.endswith("_token")]
    used = "\n".join([*named, *meta.chat_templates.values()])
    spare = [
        token
        for token in tokenizer.added_tokens
        if (token.special or RESERVED.search(token.content))
        and token.id not in taken
        and token.content not in used
        and not _STILL_NEEDED.search(token.content)
    ]
    return min(
        spare,
        key=lambda token: ("pad" not in token.content.lower(), not RESERVED.search(token.content)),
        default=None,
    )


def with_own_pad(tokenizer: Tokenizer) -> Tokenizer:
    """Pads with a spare token, which needs no new embedding row, or else with a new one."""
    content = spare.content if (spare := spare_token(tokenizer)) else "<|pad|>"
    if tokenizer.token_to_id(content) is None:
        tokenizer = with_token(tokenizer, AddedToken(0, content, special=True))
    return with_role(tokenizer, "pad", content)


def with_gaps_filled(tokenizer: Tokenizer) -> Tokenizer:
    """Gives added tokens their declared ids, and fills the gaps with reserved tokens."""
    declared = {c.content: c.id for c in tokenizer.meta.declared_ids if c.key == "added_tokens"}
    tokens = [
        replace(token, id=declared.get(token.content, token.id)) for token in tokenizer.added_tokens
    ]
    ids = {token.id for token in tokens}
    gaps = (i for i in range(len(tokenizer.model.vocab), max(ids)) if i not in ids)
    tokens += (AddedToken(i, f"<|reserved_{i}|>", special=True) for i in gaps)
    return edited(tokenizer, added_tokens=tuple(tokens))


def with_processor_ids(tokenizer: Tokenizer, ids: dict[int, int]) -> Tokenizer:
    """Maps the ids in the post-processors and the stored padding from old to new."""
    meta = tokenizer.meta
    declared_ids = tuple(
        c if c.key == "added_tokens" else replace(c, id=ids.get(c.id, c.id))
        for c in meta.declared_ids
    )
    stored = dict(meta.stored)
    if isinstance(padding := stored.get("padding"), dict) and padding.get("pad_id") in ids:
        stored["padding"] = padding | {"pad_id": ids[padding["pad_id"]]}
    processors = tuple(post.renumbered(each, ids) for each in tokenizer.post_processors)
    return edited(tokenizer, post_processors=processors).with_metadata(
        declared_ids=declared_ids, stored=stored
    )


def with_plain_matching(tokenizer: Tokenizer, tokens: list[AddedToken]) -> Tokenizer:
    """Turns off `normalized` and `single_word` for these tokens, so that they always match."""
    for token in tokens:
        tokenizer = with_token(tokenizer, replace(token, normalized=False, single_word=False))
    return tokenizer


def renumbered_from_256(tokenizer: Tokenizer) -> Tokenizer:
    assert tokenizer.bpe
    new: dict[int, int] = {}
    pairs = {}
    for token_id, (left, right, old) in enumerate(
        as_merge_list(tokenizer.bpe).merges.tolist(), 256
    ):
        pairs[token_id] = (new.get(left, left), new.get(right, right))
        new[old] = token_id
    specials = {
        token.content: n for n, token in enumerate(tokenizer.added_tokens, 256 + len(pairs))
    }
    return edited(pair_files.from_pairs(pairs, None, specials, "pairs").named(tokenizer.meta.name))


def without_stored_lengths(tokenizer: Tokenizer) -> Tokenizer:
    declared_ids = tuple(
        declared_id for declared_id in tokenizer.meta.declared_ids if declared_id.key != "padding"
    )
    return edited(tokenizer).with_metadata(stored={}, declared_ids=declared_ids)


def as_version_1(tokenizer: Tokenizer) -> Tokenizer:
    return edited(tokenizer).with_metadata(format=tokenizer_json.FORMAT)
