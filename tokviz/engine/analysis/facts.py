"""What there is to say about one token."""

import unicodedata
from functools import lru_cache

from tokviz.engine.analysis.document import Document
from tokviz.engine.analysis.labels import labels_of, printable
from tokviz.engine.analysis.losses import collides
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


@lru_cache(maxsize=4)
def ranks_or_scores(tokenizer: Tokenizer) -> tuple[str, dict[int, int] | dict[int, float]]:
    """What the model orders its tokens by, and that figure for each token that has one."""
    model = tokenizer.model
    if isinstance(model, Unigram):
        return "Score", model.scores
    if not isinstance(model, BPE):
        return "Rank", {}
    ranking = model.ranking
    if isinstance(ranking, Scores):
        return "Score", {i: ranking.scores_by_rank[rank] for i, rank in ranking.ranks.items()}
    ranks = ranking.first_ranks()
    if not isinstance(ranking, MergeList):
        return "Rank", ranks
    return "First merge" if len(ranking.merges) > len(ranks) else "Merge", ranks


def figure_text(value: float) -> str:
    return f"#{value}" if isinstance(value, int) else f"{value:g}"


def _code_points(text: str) -> str:
    def name(char: str) -> str:
        return unicodedata.name(char, _CONTROL_NAMES.get(char, "unnamed")).lower()

    lines = [f"U+{ord(char):04X} {name(char)}" for char in text[:_LISTED]]
    return "\n".join(lines + [f"and {len(text) - _LISTED:,} more"] * (len(text) > _LISTED))


def roles_text(tokenizer: Tokenizer, token_id: int) -> str:
    roles = {name: role for name, role in tokenizer.meta.roles.items() if role.id == token_id}
    return ", ".join(name + " (a guess)" * (role.source == GUESS) for name, role in roles.items())


def token_facts(tokenizer: Tokenizer, token_id: int) -> Facts:
    data = labels_of(tokenizer)[token_id].data
    title, figures = ranks_or_scores(tokenizer)
    facts = {
        "Id": str(token_id),
        "Spelling": printable(tokenizer.spell(token_id)[:120]).replace("\n", "\\n"),
        "Bytes": data[:48].hex(" ").upper() + " …" * (len(data) > 48),
        "Kind": kind_of(tokenizer, token_id) + ", part of a character" * is_partial(data),
        "Role": roles_text(tokenizer, token_id),
        title: figure_text(figures[token_id]) if token_id in figures else "",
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
