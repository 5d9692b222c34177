"""What there is to say about one token."""

import unicodedata

from tokviz.engine.common.wording import first_few
from tokviz.engine.document.document import Document
from tokviz.engine.document.losses import collides
from tokviz.engine.pipeline.columns import INSERTED
from tokviz.engine.tokenizer.labels import is_partial, kind_of, labels_of, printable, roles_text
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Facts = dict[str, str]
_LISTED = 12
_CONTROL_NAMES = {"\n": "line feed", "\r": "carriage return", "\t": "tab"}


def _code_points(text: str) -> str:
    def name(char: str) -> str:
        return unicodedata.name(char, _CONTROL_NAMES.get(char, "unnamed")).lower()

    lines = [f"U+{ord(char):04X} {name(char)}" for char in text[:_LISTED]]
    return "\n".join(lines + ([f"and {len(text) - _LISTED:,} more"] if len(text) > _LISTED else []))


def merges_remark(tokenizer: Tokenizer) -> str:
    """Says why the merges' numbers go beyond the ids, as with Llama 3, or else is empty."""
    merges, size = tokenizer.model.merge_count or 0, tokenizer.vocab_size
    if merges <= size:
        return ""
    return f"{merges:,} merges for {size:,} tokens: each pair that spells one has its own."


def _rank(tokenizer: Tokenizer, token_id: int) -> str:
    if not tokenizer.bpe:
        return tokenizer.model.rank_or_score(token_id)
    ranks = tokenizer.bpe.ranking.ranks_of(token_id)
    shown = first_few(list(map(tokenizer.bpe.ranking.label, ranks)), 3)
    if len(ranks) > 1 and ranks[-1] - ranks[0] == len(ranks) - 1:
        shown = f"#{ranks[0]} to #{ranks[-1]}"
    if shown and merges_remark(tokenizer):
        return f"{shown} of {tokenizer.model.merge_count:,}: each pair that spells a token has one"
    return f"{shown}: {len(ranks)} pairs spell it" if len(ranks) > 1 else shown


def token_facts(tokenizer: Tokenizer, token_id: int) -> Facts:
    data, kind = labels_of(tokenizer)[token_id].data, kind_of(tokenizer, token_id)
    facts = {
        "Id": str(token_id),
        "Spelling": printable(tokenizer.spell(token_id)[:120]).replace("\n", "\\n"),
        "Bytes": data[:48].hex(" ").upper() + (" …" if len(data) > 48 else ""),
        "Kind": f"{kind}, part of a character" if is_partial(data) else kind,
        "Role": roles_text(tokenizer, token_id),
        tokenizer.model.ordered_by: _rank(tokenizer, token_id),
        "Code points": _code_points(data.decode(errors="ignore")),
    }
    return {name: value for name, value in facts.items() if value}


def occurrences_text(document: Document, token_id: int) -> str:
    count = int((document.ids == token_id).sum())
    return {0: "never", 1: "once", 2: "twice"}.get(count, f"{count:,} times")


def occurrence_facts(document: Document, index: int) -> Facts:
    token = document[index]
    facts = token_facts(document.tokenizer, token.id)
    code_points = facts.pop("Code points", "")
    label = labels_of(document.tokenizer)[token.id]
    if token.piece == INSERTED:
        facts["Span"] = "not in the text"
    else:
        facts["Span"] = "characters {}–{}".format(*document.reported_span(index))
        if label.kind == "unknown" or is_partial(label.data) or collides(document, token):
            code_points = _code_points(document.text[token.start : token.end])
    if collides(document, token):
        facts["Collision"] = f"A byte here shares its id with a merge, and decodes as {label}"
    facts["In this text"] = occurrences_text(document, token.id)
    return facts | ({"Code points": code_points} if code_points else {})
