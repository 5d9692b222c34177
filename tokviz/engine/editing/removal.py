"""Takes tokens out of a tokenizer."""

from collections import defaultdict
from collections.abc import Iterable

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.editing import edits, renumbering
from tokviz.engine.editing.pruning import base_ids, parts_of
from tokviz.engine.files.model_files import TOKENIZER_CONFIG
from tokviz.engine.formats.write.folder_configs import drop_tokens
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def without_tokens(tokenizer: Tokenizer, tokens: Iterable[str | int]) -> Tokenizer:
    """Returns a copy without these spellings or ids, or refuses if something depends on one.

    An added token that the model knows too only stops being added, and keeps its id. Any other
    leaves the vocabulary, with what BPE builds from it, and later ids move down.
    """
    ids = {_removable_id(tokenizer, token) for token in tokens}
    added, changed = ids & tokenizer.added_by_id.keys(), tokenizer
    for token_id in added:
        changed = _unlisted(changed, token_id)
    # The last added token can go without changing another id or a config.
    named = renumbering.ids_with_a_purpose(changed)
    unmarked = added & tokenizer.model.vocab.spellings.keys()
    last = tokenizer.highest_id
    while last in added - named:
        unmarked.add(last)
        last -= 1
    if unmarked:
        kept = tuple(token for token in changed.added_tokens if token.id not in unmarked)
        changed = edits.edited(changed, added_tokens=kept)
    removed = (added - unmarked) | _with_descendants(changed, ids - added)
    return _without_ids(changed, removed) if removed else changed


def _removable_id(tokenizer: Tokenizer, token: str | int) -> int:
    token_id = tokenizer.token_to_id(token) if isinstance(token, str) else token
    if token_id is None or not tokenizer.has_id(token_id):
        raise TokvizError(
            f"{tokenizer.meta.name} has no token {quoted(token)} to remove. "
            "`tokviz vocab --search` shows how a token is spelled."
        )
    if token_id in {*tokenizer.encode("").ids.tolist(), *tokenizer.encode("", "").ids.tolist()}:
        raise _refusal(tokenizer, token_id, "it is put around each text. Change that first")
    if token_id == tokenizer.model.unk_id:
        raise _refusal(tokenizer, token_id, "the model needs it for unknown text")
    return token_id


def _refusal(tokenizer: Tokenizer, token_id: int, reason: str) -> TokvizError:
    return TokvizError(f"Cannot remove {labels_of(tokenizer)[token_id]} ({token_id}): {reason}.")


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


def _with_descendants(tokenizer: Tokenizer, ids: set[int]) -> set[int]:
    if not ids:
        return set()
    renumbering.require_distinct_ids(tokenizer)
    given = base_ids(tokenizer)
    parts = parts_of(tokenizer.bpe, given | tokenizer.added_by_id.keys()) if tokenizer.bpe else {}
    children = defaultdict(list)
    for child, own in parts.items():
        for part in own:
            children[part].append(child)
    needed = renumbering.ids_with_a_purpose(tokenizer) | tokenizer.added_by_id.keys()
    found = set[int]()
    for token_id in sorted(ids):
        if token_id in given or (tokenizer.bpe and token_id not in parts):
            raise _refusal(
                tokenizer, token_id, "it is part of the alphabet, which all else rests on"
            )
        pending = [token_id]
        while pending:
            if (each := pending.pop()) in needed:
                raise _refusal(
                    tokenizer, token_id, "a role, a config or an added token depends on it"
                )
            if each not in found:
                found.add(each)
                pending += children[each]
    return found


def _without_ids(tokenizer: Tokenizer, removed: set[int]) -> Tokenizer:
    new, name = renumbering.new_ids_without(tokenizer, removed), edits.edited(tokenizer).meta.name
    result = renumbering.renumbered(tokenizer, tokenizer.model.with_only(new), new, name)
    return result.with_metadata(edited=True)
