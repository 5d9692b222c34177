"""What there is to say about one token."""

import unicodedata
from collections.abc import Mapping

from tokviz.engine.document.document import Document
from tokviz.engine.document.losses import collides
from tokviz.engine.errors import first_few
from tokviz.engine.labels import labels_of, printable
from tokviz.engine.metadata import GUESS
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import MergeList, Scores
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.pipeline.columns import INSERTED
from tokviz.engine.tokenizer import Tokenizer

Facts = dict[str, str]
_LISTED = 12
_CONTROL_NAMES = {"\n": "line feed", "\r": "carriage return", "\t": "tab"}


def is_partial(data: bytes) -> bool:
    """True for bytes that hold part of a character."""
    return not data.isascii() and data.decode(errors="ignore").encode() != data


def kind_of(tokenizer: Tokenizer, token_id: int) -> str:
    label = labels_of(tokenizer)[token_id]
    if label.kind != "normal":
        return label.kind
    return "byte" if len(label.data) == 1 and is_partial(label.data) else "ordinary"


def figure_title(tokenizer: Tokenizer) -> str:
    """What the model orders its tokens by."""
    model = tokenizer.model
    ranking = model.ranking if isinstance(model, BPE) else None
    if isinstance(model, Unigram) or isinstance(ranking, Scores):
        return "Score"
    return "Merge" if isinstance(ranking, MergeList) else "Rank"


def all_figures(tokenizer: Tokenizer) -> Mapping[int, float]:
    """The rank or the score of each token that has one."""
    model = tokenizer.model
    if not isinstance(model, BPE):
        return model.scores if isinstance(model, Unigram) else {}
    ranking = model.ranking
    if isinstance(ranking, Scores):
        return {i: ranking.scores_by_rank[rank] for i, rank in ranking.ranks.items()}
    return ranking.first_ranks()


def figure_text(tokenizer: Tokenizer, token_id: int) -> str:
    """One of those, without the cost of them all. Several merges may lead to one token."""
    model = tokenizer.model
    if not isinstance(model, BPE):
        score = all_figures(tokenizer).get(token_id)
        return "" if score is None else f"{score:g}"
    ranking = model.ranking
    if isinstance(ranking, Scores):
        return ranking.label(ranking.ranks[token_id]) if token_id in ranking.ranks else ""
    return first_few(list(map(ranking.label, ranking.ranks_making(token_id))), 3)


def _code_points(text: str) -> str:
    def name(char: str) -> str:
        return unicodedata.name(char, _CONTROL_NAMES.get(char, "unnamed")).lower()

    lines = [f"U+{ord(char):04X} {name(char)}" for char in text[:_LISTED]]
    return "\n".join(lines + ([f"and {len(text) - _LISTED:,} more"] if len(text) > _LISTED else []))


def roles_text(tokenizer: Tokenizer, token_id: int) -> str:
    roles = {name: role for name, role in tokenizer.meta.roles.items() if role.id == token_id}
    return ", ".join(
        name + (" (a guess)" if role.source == GUESS else "") for name, role in roles.items()
    )


def token_facts(tokenizer: Tokenizer, token_id: int) -> Facts:
    data, kind = labels_of(tokenizer)[token_id].data, kind_of(tokenizer, token_id)
    facts = {
        "Id": str(token_id),
        "Spelling": printable(tokenizer.spell(token_id)[:120]).replace("\n", "\\n"),
        "Bytes": data[:48].hex(" ").upper() + (" …" if len(data) > 48 else ""),
        "Kind": f"{kind}, part of a character" if is_partial(data) else kind,
        "Role": roles_text(tokenizer, token_id),
        figure_title(tokenizer): figure_text(tokenizer, token_id),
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
