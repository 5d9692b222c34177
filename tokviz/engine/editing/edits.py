"""Changes to a copy of a tokenizer: its added tokens, roles, ends, template and configs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from itertools import count
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.editing import added_token_checks
from tokviz.engine.files.model_files import MODEL_CONFIGS, SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.read.roles import guess
from tokviz.engine.pipeline import post_processors as post
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.tokenizer.metadata import ROLES, DeclaredId, Role
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# The roles whose token can go before a text, and after it. BERT's family has only the second.
END_ROLES = (("bos", "cls"), ("eos", "sep"))


def edited(tokenizer: Tokenizer, **stages: Any) -> Tokenizer:
    """Returns a copy with these stages, named and marked as edited."""
    name = tokenizer.meta.name + ("-edited" if not tokenizer.meta.edited else "")
    return replace(tokenizer, **stages).with_metadata(name=name, edited=True, notes=())


def with_config(tokenizer: Tokenizer, file: str, key: str, value: object) -> Tokenizer:
    """Sets one entry of a config, and brings the roles and stop ids into line with it."""
    changed = _with_entry(tokenizer, file, key, value)
    return edited(Configs.of(changed).with_roles(changed))


def _with_entry(tokenizer: Tokenizer, file: str, key: str, value: object) -> Tokenizer:
    documents = tokenizer.meta.configs
    return tokenizer.with_metadata(
        configs={**documents, file: {**documents.get(file, {}), key: value}}
    )


def _with_entry_updated(tokenizer: Tokenizer, file: str, key: str, value: object) -> Tokenizer:
    """Sets an entry of a config, but only where the file has that entry already."""
    has_entry = key in tokenizer.meta.configs.get(file, {})
    return _with_entry(tokenizer, file, key, value) if has_entry else tokenizer


# Added tokens


def with_tokens(
    tokenizer: Tokenizer, spellings: Iterable[str], *, special: bool = False
) -> Tokenizer:
    """Adds tokens as transformers' `add_tokens` does, and sees to it that they work.

    One that is added already keeps its flags.
    """
    known = {token.content: token for token in tokenizer.added_tokens}
    tokens = [known.get(text, AddedToken(0, text, normalized=not special)) for text in spellings]
    changed = with_added(tokenizer, [replace(t, special=t.special or special) for t in tokens])
    is_new = {token.content for token in tokens} - known.keys()
    return made_to_work(
        changed, [t for t in changed.added_tokens if t.content in is_new], tokenizer
    )


def made_to_work(changed: Tokenizer, tokens: list[AddedToken], before: Tokenizer) -> Tokenizer:
    """Returns a copy in which these added tokens are found and decode to themselves, or refuses."""
    for token in tokens:
        added_token_checks.refuse_respelling(before, changed, token)
    if stages := added_token_checks.byte_spellings(before, changed, tokens):
        changed = replace(changed, decoders=(*stages, *(changed.decoders or ())))
    spoiled = [t for t in tokens if t.normalized and added_token_checks.is_spoiled(changed, t)]
    changed = with_added(changed, [replace(token, normalized=False) for token in spoiled])
    if stages := added_token_checks.space_removals(changed, spoiled):
        changed = replace(changed, decoders=(*(changed.decoders or ()), *stages))
    return changed


def with_token(tokenizer: Tokenizer, token: AddedToken) -> Tokenizer:
    """Adds the token or changes its flags, in the configs too."""
    return with_added(tokenizer, [token])


def with_added(tokenizer: Tokenizer, tokens: Iterable[AddedToken]) -> Tokenizer:
    """Adds the tokens.

    A spelling that has an id keeps it. New ones are numbered on from the highest.
    """
    free_ids, new = count(tokenizer.highest_id + 1), {}
    for content, token in {token.content: token for token in tokens}.items():
        if not content:
            raise TokvizError("A token cannot be empty. Type its spelling.")
        known = tokenizer.token_to_id(content)
        new[content] = replace(token, id=next(free_ids) if known is None else known)
    meta = tokenizer.meta
    declared = [c for c in meta.declared_ids if c.key != "added_tokens" or c.content not in new]
    declared += (DeclaredId("added_tokens", token.content, token.id) for token in new.values())
    added = tokenizer.added_by_id | {token.id: token for token in new.values()}
    changed = edited(tokenizer, added_tokens=tuple(added.values()))
    if listed := meta.configs.get(TOKENIZER_CONFIG, {}).get("added_tokens_decoder"):
        entries = {str(entry.pop("id")): entry for entry in map(asdict, new.values())}
        changed = _with_entry(changed, TOKENIZER_CONFIG, "added_tokens_decoder", listed | entries)
    # As on loading, a token such as <|im_start|> is taken to open a turn.
    return guess(changed.with_metadata(declared_ids=tuple(declared)), declared=True)


# Roles


def with_roles(tokenizer: Tokenizer, roles: Mapping[str, str | int | None]) -> Tokenizer:
    """Gives each role a token, by spelling or id, or None for no token. A new spelling is added."""
    for role, token in roles.items():
        if role not in ROLES:
            raise TokvizError(f"There is no role {quoted(role)}. Choose from {', '.join(ROLES)}.")
        tokenizer = with_role(tokenizer, role, _spelling(tokenizer, token))
    return tokenizer


def _spelling(tokenizer: Tokenizer, token: str | int | None) -> str | None:
    if token is None or isinstance(token, str):
        return token
    if isinstance(token, bool) or not isinstance(token, int) or not tokenizer.has_id(token):
        raise TokvizError(
            f"{tokenizer.meta.name} has no token {quoted(token)}. Give a role a token's spelling, "
            f"an id up to {tokenizer.highest_id}, or None."
        )
    return spelling_of(tokenizer, token)


def spelling_of(tokenizer: Tokenizer, token_id: int) -> str:
    """Spells a token as the configs name it, which for an added token is before any normalizer."""
    added = tokenizer.added_by_id.get(token_id)
    return added.content if added else tokenizer.spell(token_id)


def with_role(tokenizer: Tokenizer, role: str, content: str | None) -> Tokenizer:
    """Gives the role to a token, which becomes special, as in transformers.

    The ends, the stored padding and the configs that used the old token follow.
    """
    old = tokenizer.meta.roles.get(role)
    changed = with_tokens(tokenizer, [] if content is None else [content], special=True)
    new_id = None if content is None else changed.token_to_id(content)
    roles = {name: each for name, each in changed.meta.roles.items() if name != role}
    if new_id is not None:
        roles[role] = Role(new_id, TOKENIZER_CONFIG)
        changed = _with_ends_following(changed, role, old.id, new_id) if old else changed
        changed = _with_stored_pad(changed, new_id) if role == "pad" else changed
    changed = _with_entry(changed, TOKENIZER_CONFIG, f"{role}_token", content)
    changed = _with_entry_updated(changed, SPECIAL_TOKENS_MAP, f"{role}_token", content)
    model_configs = {
        file: _with_role_id(document, f"{role}_token_id", new_id)
        for file, document in changed.meta.configs.items()
        if file in MODEL_CONFIGS
    }
    changed = changed.with_metadata(configs={**changed.meta.configs, **model_configs})
    stop_ids = _stop_ids(changed, new_id) if role == "eos" else changed.meta.stop_ids
    return changed.with_metadata(roles=roles, stop_ids=stop_ids)


def _with_role_id(document: Mapping[str, Any], key: str, new_id: int | None) -> dict[str, Any]:
    """Updates the entry wherever a model's config has it, also in a nested `text_config`."""
    result = dict(document)
    if key in document:
        old = document[key]
        result[key] = list(_also(old, new_id)) if isinstance(old, list) else new_id
    if isinstance(nested := document.get("text_config"), dict):
        result["text_config"] = _with_role_id(nested, key, new_id)
    return result


def _also(ids: Iterable[int], new_id: int | None) -> tuple[int, ...]:
    """Adds the new id to a list of them, so that a model goes on stopping on the others."""
    return () if new_id is None else tuple(dict.fromkeys([*ids, new_id]))


def _stop_ids(tokenizer: Tokenizer, eos: int | None) -> tuple[int, ...]:
    listed = (Configs.of(tokenizer).ids(file, "eos") for file in MODEL_CONFIGS)
    own = tokenizer.meta.stop_ids
    unlisted = _also(own, eos) if own else own
    return next(filter(None, listed), unlisted)


def _with_stored_pad(tokenizer: Tokenizer, pad_id: int) -> Tokenizer:
    meta = tokenizer.meta
    if not isinstance(padding := meta.stored.get("padding"), dict):
        return tokenizer
    padding = padding | {"pad_id": pad_id, "pad_token": tokenizer.added_by_id[pad_id].content}
    declared = tuple(each for each in meta.declared_ids if each.key != "padding")
    return tokenizer.with_metadata(
        stored={**meta.stored, "padding": padding}, declared_ids=declared
    )


def _with_ends_following(tokenizer: Tokenizer, role: str, old: int, new: int) -> Tokenizer:
    sides = list(tokenizer.surroundings() or ([], []))
    for side, names in enumerate(END_ROLES):
        if role in names and old != new and old in sides[side]:
            sides[side] = [new if each == old else each for each in sides[side]]
            return with_surroundings(tokenizer, *sides)
    return tokenizer


# What is put around a text


def end_id(tokenizer: Tokenizer, side: int) -> int | None:
    """Returns the token that can go before a text (side 0) or after it (side 1)."""
    roles = tokenizer.meta.roles
    ids = [roles[name].id for name in END_ROLES[side] if name in roles]
    present = (tokenizer.surroundings() or ([], []))[side]
    return next((each for each in ids if each in present), ids[0] if ids else None)


def with_ends(tokenizer: Tokenizer, bos: bool | None = None, eos: bool | None = None) -> Tokenizer:
    """Sets whether the start and end tokens go around each text. None leaves a side as it is."""
    present = tokenizer.surroundings() or ([], [])
    sides = [_side(tokenizer, at, present[at], wanted) for at, wanted in enumerate((bos, eos))]
    changed = edited(tokenizer) if sides == list(present) else with_surroundings(tokenizer, *sides)
    for name, wanted in (("bos", bos), ("eos", eos)):
        if wanted is not None:
            changed = _with_entry_updated(changed, TOKENIZER_CONFIG, f"add_{name}_token", wanted)
    return changed


def _side(tokenizer: Tokenizer, side: int, present: list[int], wanted: bool | None) -> list[int]:
    if not wanted:
        return present if wanted is None else []
    token_id = end_id(tokenizer, side)
    if token_id is None and not present:
        raise TokvizError(
            f"{tokenizer.meta.name} has no {('start', 'end')[side]} token to put around a text. "
            f"Give a token the role {END_ROLES[side][0]} first."
        )
    if token_id is None or token_id in present:
        return present
    return [*present, token_id] if side else [token_id, *present]


def with_surroundings(tokenizer: Tokenizer, before: list[int], after: list[int]) -> Tokenizer:
    """Puts these ids around each text. Offsets are trimmed as they were."""
    template = post.TemplateProcessing.around(tuple(before), tuple(after))
    roles = tokenizer.meta.roles
    if "bos" not in roles and "cls" in roles and before:  # [CLS] opens a pair only once
        pair = tuple(slot for slot in template.pair if slot != post.Slot(tuple(before), 1))
        template = replace(template, pair=pair)
    trimming = [
        post.ByteLevel(each.add_prefix_space, each.trim_offsets)
        for each in tokenizer.post_processors
        if isinstance(each, post.ByteLevel | post.RobertaProcessing)
    ]
    declared = tuple(each for each in tokenizer.meta.declared_ids if each.key != "post_processor")
    changed = edited(tokenizer, post_processors=(*trimming, template))
    return changed.with_metadata(declared_ids=declared)


# The chat template


def with_chat_template(
    tokenizer: Tokenizer, source: str | None, name: str = "default"
) -> Tokenizer:
    """Sets the template of this name, or removes it if `source` is None or empty."""
    _require_jinja(source or "")
    templates = {**tokenizer.meta.chat_templates, name: source or ""}
    documents = {
        file: {key: value for key, value in document.items() if key != "chat_template"}
        for file, document in tokenizer.meta.configs.items()
    }
    return edited(tokenizer).with_metadata(
        chat_templates={key: text for key, text in templates.items() if text}, configs=documents
    )


def _require_jinja(source: str) -> None:
    """Refuses a template that does not parse, and runs nothing of it.

    transformers' own `generation` block is parsed as a `with`.
    """
    import jinja2

    plain = re.sub(r"(\{%[-+]?\s*(?:end)?)generation\b", r"\1with", source)
    try:
        jinja2.Environment(extensions=["jinja2.ext.loopcontrols"]).parse(plain)
    except jinja2.TemplateSyntaxError as error:
        problem = str(error.message).rstrip(".")
        raise TokvizError(
            f"Line {error.lineno} of the chat template is not valid Jinja: {problem}. Correct it."
        ) from None
    except RecursionError:
        raise TokvizError("The chat template is nested too deeply. Simplify it.") from None
