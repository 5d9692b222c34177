"""Takes one token out of a tokenizer."""

from collections import defaultdict

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing import edits, renumbering
from tokviz.engine.editing.pruning import base_ids, parts_of
from tokviz.engine.files.model_files import TOKENIZER_CONFIG
from tokviz.engine.formats.write.folder_configs import drop_tokens
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def without_token(tokenizer: Tokenizer, token_id: int) -> Tokenizer:
    """Returns a copy without the token, or refuses if something depends on it.

    An added token that the model knows too only stops being added, and keeps its id. Any other
    leaves the vocabulary, with what BPE builds from it, and later ids move down.
    """
    if not tokenizer.has_id(token_id):
        raise TokvizError(f"{tokenizer.meta.name} has no token with the id {token_id}.")
    around = {*tokenizer.encode("").ids.tolist(), *tokenizer.encode("", "").ids.tolist()}
    if token_id in around:
        raise _refusal(tokenizer, token_id, "it is put around each text. Change that first")
    if token_id == tokenizer.model.unk_id:
        raise _refusal(tokenizer, token_id, "the model needs it for unknown text")
    if token_id not in tokenizer.added_by_id:
        return _without_ids(tokenizer, _with_descendants(tokenizer, token_id))
    changed = _unlisted(tokenizer, token_id)
    if token_id in tokenizer.model.vocab.spellings or _is_last_and_unnamed(changed, token_id):
        kept = tuple(token for token in changed.added_tokens if token.id != token_id)
        return edits.edited(changed, added_tokens=kept)
    return _without_ids(changed, {token_id})


def _refusal(tokenizer: Tokenizer, token_id: int, reason: str) -> TokvizError:
    return TokvizError(f"Cannot remove {labels_of(tokenizer)[token_id]} ({token_id}): {reason}.")


def _is_last_and_unnamed(tokenizer: Tokenizer, token_id: int) -> bool:
    """Tells whether the token can go without changing another id or a config."""
    is_last = token_id == tokenizer.highest_id
    return is_last and token_id not in renumbering.ids_with_a_purpose(tokenizer)


def _unlisted(tokenizer: Tokenizer, token_id: int) -> Tokenizer:
    """Returns a copy without the token's roles, and without its entries in the configs."""
    content = tokenizer.added_by_id[token_id].content
    roles = [name for name, role in tokenizer.meta.roles.items() if role.id == token_id]
    changed = edits.with_roles(tokenizer, dict.fromkeys(roles))
    documents = {
        name: drop_tokens(document, lambda spelling: spelling != content)
        for name, document in changed.meta.configs.items()
    }
    own = documents.get(TOKENIZER_CONFIG, {})
    if isinstance(listed := own.get("added_tokens_decoder"), dict):
        own["added_tokens_decoder"] = {i: each for i, each in listed.items() if i != str(token_id)}
    declared = tuple(each for each in changed.meta.declared_ids if each.content != content)
    return changed.with_metadata(configs=documents, declared_ids=declared)


def _with_descendants(tokenizer: Tokenizer, token_id: int) -> set[int]:
    renumbering.require_distinct_ids(tokenizer)
    given = base_ids(tokenizer)
    parts = parts_of(tokenizer.bpe, given | tokenizer.added_by_id.keys()) if tokenizer.bpe else {}
    if token_id in given or (tokenizer.bpe and token_id not in parts):
        raise _refusal(tokenizer, token_id, "it is part of the alphabet, which all else rests on")
    children = defaultdict(list)
    for child, own in parts.items():
        for part in own:
            children[part].append(child)
    found, pending = set(), [token_id]
    while pending:
        if (each := pending.pop()) not in found:
            found.add(each)
            pending += children[each]
    if found & (renumbering.ids_with_a_purpose(tokenizer) | tokenizer.added_by_id.keys()):
        raise _refusal(tokenizer, token_id, "a role, a config or an added token depends on it")
    return found


def _without_ids(tokenizer: Tokenizer, removed: set[int]) -> Tokenizer:
    new, name = renumbering.new_ids_without(tokenizer, removed), edits.edited(tokenizer).meta.name
    result = renumbering.renumbered(tokenizer, tokenizer.model.with_only(new), new, name)
    return result.with_metadata(edited=True)
