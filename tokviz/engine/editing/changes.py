"""What differs between two versions of a tokenizer, in plain sentences."""

import json
from collections.abc import Iterable, Iterator

from tokviz.engine.common.wording import counted, first_few, quoted
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.pre_tokenizers import Split
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.metadata import ROLES
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_FLAGS = ("special", "normalized", "lstrip", "rstrip", "single_word")
# Entries of the configs that other sentences cover.
_TOLD_ELSEWHERE = {"added_tokens_decoder", "chat_template", *(f"{r}_token" for r in ROLES)}
_MOST_NAMED = 8


def changes(old: Tokenizer, new: Tokenizer) -> list[str]:
    """Returns a sentence for each difference between the two versions."""
    parts = (_tokens, _flags, surprises, _roles, _ends, _templates, _stages, _configs)
    return [sentence for part in parts for sentence in part(old, new)]


def has_other_ids(old: Tokenizer, new: Tokenizer) -> bool:
    """Tells whether a model's embedding table would need other rows."""
    return old.spellings.keys() != new.spellings.keys() or _ids(old) != _ids(new)


def _ids(tokenizer: Tokenizer) -> dict[str, int]:
    return tokenizer.model.vocab.ids | {t.content: t.id for t in tokenizer.added_tokens}


def _named(tokenizer: Tokenizer, ids: Iterable[int]) -> str:
    listed, labels = list(ids), labels_of(tokenizer)
    more = " and more" if len(listed) > _MOST_NAMED else ""
    if not listed:
        return "nothing"
    return ", ".join(f"{labels[i]} ({i})" for i in listed[:_MOST_NAMED]) + more


def _tokens(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    before, after = _ids(old), _ids(new)
    former = {text: was for text, was in new.meta.renamed.items() if text not in old.meta.renamed}
    for text, was in former.items():
        if was in before and text in after:
            yield f"{quoted(was)} is now spelled {quoted(text)}."
    after = {former.get(text, text): token_id for text, token_id in after.items()}
    if added := sorted(after[text] for text in after.keys() - before.keys()):
        yield f"{counted(len(added), 'token')} added: {_named(new, added)}."
    if removed := sorted(before[text] for text in before.keys() - after.keys()):
        yield f"{counted(len(removed), 'token')} removed: {_named(old, removed)}."
    if moved := sum(after.get(text, token_id) != token_id for text, token_id in before.items()):
        yield f"{counted(moved, 'token')} renumbered, so the model's embedding rows must move too."


def _flags(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    before, after = ({token.content: token for token in each.added_tokens} for each in (old, new))
    for content, token in after.items():
        if content in before:
            switched = [f for f in _FLAGS if getattr(token, f) != getattr(before[content], f)]
            if states := [f"{f} is {'on' if getattr(token, f) else 'off'}" for f in switched]:
                yield f"{_named(new, [token.id])}: {', '.join(states)}."
        elif old.token_to_id(content) is not None:
            kind = "a special" if token.special else "an added"
            yield f"{_named(new, [token.id])} is now {kind} token."
    for content in (text for text in before if text not in after):
        if (token_id := new.token_to_id(content)) is not None:
            yield f"{_named(new, [token_id])} is now an ordinary token."


def surprises(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    """Says which newly added words are found only where a word begins, as with Llama 2."""
    known = {token.content for token in old.added_tokens}
    added = [t for t in new.added_tokens if t.normalized and t.content not in known]
    if words := [t for t in added if new.spell(t.id) not in new.normalize(f"({t.content}")]:
        yield (
            f"{_listed(words)} will be found at the start of a text or after a space, like this "
            "vocabulary's other words. A special token is found anywhere."
        )


def _listed(tokens: Iterable[AddedToken]) -> str:
    return first_few([quoted(token.content) for token in tokens], _MOST_NAMED)


def _spelled(tokenizer: Tokenizer, ids: Iterable[int]) -> list[bytes]:
    """Returns the tokens' bytes, by which they can be compared after their ids have moved."""
    return list(map(labels_of(tokenizer).data_of, ids))


def _roles(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    for name in ROLES:
        before, after = (
            [t.meta.roles[name].id] if name in t.meta.roles else [] for t in (old, new)
        )
        if _spelled(old, before) != _spelled(new, after):
            yield f"The {name} token is {_named(new, after)}, and was {_named(old, before)}."


def _ends(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    sides = (each.surroundings() or ([], []) for each in (old, new))
    for place, before, after in zip(("Before", "After"), *sides, strict=True):
        if _spelled(old, before) != _spelled(new, after):
            yield f"{place} each text goes {_named(new, after)}, in place of {_named(old, before)}."


def _templates(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    before, after = old.meta.chat_templates, new.meta.chat_templates
    for name in {**before, **after}:
        if before.get(name) != after.get(name):
            if name not in before:
                what = "added"
            elif name in after:
                what = "changed"
            else:
                what = "removed"
            title = "The chat template" if name == "default" else f"The chat template {name}"
            yield f"{title} was {what}."


def _stages(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    before, after = _split_patterns(old), _split_patterns(new)
    for source in after:
        if source not in before:
            yield f"The text is now split by {source}"
    for name in ("normalizers", "pre_tokenizers", "decoders"):
        if getattr(old, name) != getattr(new, name):
            yield f"The {name.replace('_', '-')} were changed."
    for key in ("padding", "truncation"):
        if old.meta.stored.get(key) and not new.meta.stored.get(key):
            yield f"The stored {key} was removed."


def _split_patterns(tokenizer: Tokenizer) -> list[str]:
    patterns = [step.pattern for step in tokenizer.steps if isinstance(step, Split)]
    return [pattern.source for pattern in patterns if pattern.syntax != "literal"]


def _configs(old: Tokenizer, new: Tokenizer) -> Iterator[str]:
    for file, document in new.meta.configs.items():
        earlier = old.meta.configs.get(file, {})
        for key in (each for each in {**earlier, **document} if each not in _TOLD_ELSEWHERE):
            if (after := document.get(key)) != (before := earlier.get(key)):
                yield f"{file}: {key} is {_shown(after)}, and was {_shown(before)}."


def _shown(value: object) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:60]}…"
