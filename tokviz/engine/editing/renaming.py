"""Gives tokens new spellings under their old ids, as for a reserved token that is put to use."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.editing import edits
from tokviz.engine.editing.repairs import RESERVED
from tokviz.engine.files.model_files import MODEL_CONFIGS
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.pipeline import post_processors as post
from tokviz.engine.pipeline.added_tokens import AddedToken, longest_first
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def renamed(tokenizer: Tokenizer, names: Mapping[str, str]) -> Tokenizer:
    """Returns a copy in which each key is spelled as its value. No id moves.

    The configs and the chat templates follow, so that they go on meaning the same ids.
    """
    names = {old: new for old, new in names.items() if old != new}
    if not names:
        return tokenizer
    ids = {_id_to_rename(tokenizer, old, names): new for old, new in names.items()}
    # A reserved token such as BERT's [unused0] is found in a text only once it is added.
    added = {i: AddedToken(i, "", special=True) for i in ids} | tokenizer.added_by_id
    added |= {i: replace(added[i], content=new) for i, new in ids.items()}
    model, vocab = tokenizer.model, tokenizer.model.vocab
    if in_model := {i: new for i, new in ids.items() if i in vocab.spellings}:
        spellings = vocab.spellings | in_model
        by_spelling = {names.get(text, text): i for text, i in vocab.ids.items()}
        model = replace(model, vocab=Vocabulary(by_spelling, spellings))  # type: ignore[type-var]
    changed = edits.edited(
        tokenizer,
        model=model,
        added_tokens=tuple(added.values()),
        post_processors=tuple(_processor(each, names) for each in tokenizer.post_processors),
    )
    changed = _with_mentions_renamed(changed, names)
    return edits.made_to_work(changed, [added[i] for i in ids], tokenizer)


def _id_to_rename(tokenizer: Tokenizer, old: str, names: Mapping[str, str]) -> int:
    new, token_id = names[old], tokenizer.token_to_id(old)
    is_taken = tokenizer.token_to_id(new) is not None and new not in names
    if token_id is None:
        problem = f"{tokenizer.meta.name} has no such token. `tokviz vocab --search` finds one"
    elif not new or is_taken or list(names.values()).count(new) > 1:
        problem = f"{quoted(new)} is empty or is another token's spelling. Choose another"
    elif token_id in tokenizer.model.unmergeable_ids:
        problem = "the model looks it up by that spelling. Add a token instead"
    elif not _is_marker(tokenizer, token_id, old):
        problem = "ordinary text is made of it. Rename a special or reserved token, or add one"
    elif re.search(r"""['"\\\r]|\{[{%#]""", new) and _is_in_a_template(tokenizer, old):
        problem = f"the chat template spells it, and Jinja would misread {quoted(new)} there"
        problem += ". Choose a spelling with no quote or backslash"
    else:
        return token_id
    raise TokvizError(f"Cannot rename {quoted(old)}: {problem}.")


def _is_in_a_template(tokenizer: Tokenizer, spelling: str) -> bool:
    return any(spelling in source for source in tokenizer.meta.chat_templates.values())


def _is_marker(tokenizer: Tokenizer, token_id: int, spelling: str) -> bool:
    """Says whether the token is added or reserved, and the model never makes it from text."""
    if token_id not in tokenizer.model.vocab.spellings:
        return True
    if tokenizer.bpe and (len(spelling) == 1 or tokenizer.bpe.derivation(token_id).halves):
        return False
    is_reserved = bool(RESERVED.search(spelling)) and spelling[0] in "<["
    return token_id in tokenizer.added_by_id or is_reserved


def _processor(processor: post.PostProcessor, names: Mapping[str, str]) -> post.PostProcessor:
    """Renames the tokens of BERT's and RoBERTa's processors. A template holds only ids."""
    if not isinstance(processor, post.BertProcessing | post.RobertaProcessing):
        return processor
    sep, cls = ((names.get(text, text), i) for text, i in (processor.sep, processor.cls))
    return replace(processor, sep=sep, cls=cls)


def _with_mentions_renamed(tokenizer: Tokenizer, names: Mapping[str, str]) -> Tokenizer:
    meta = tokenizer.meta
    spelling = longest_first(names)
    templates = {
        name: spelling.sub(lambda found: names[found[0]], source)
        for name, source in meta.chat_templates.items()
    }
    earlier = {new: old for new, old in meta.renamed.items() if new not in names}
    return tokenizer.with_metadata(
        chat_templates=templates,
        configs={
            name: document if name in MODEL_CONFIGS else _in_json(document, names)
            for name, document in meta.configs.items()
        },
        stored=_in_json(dict(meta.stored), names),
        declared_ids=tuple(
            replace(each, content=names.get(each.content, each.content))
            for each in meta.declared_ids
        ),
        renamed=earlier | {new: meta.renamed.get(old, old) for old, new in names.items()},
    )


def _in_json(value: Any, names: Mapping[str, str]) -> Any:
    """Renames every key and string that is one of the old spellings."""
    if isinstance(value, Mapping):
        return {names.get(key, key): _in_json(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_in_json(each, names) for each in value]
    return names.get(value, value) if isinstance(value, str) else value
