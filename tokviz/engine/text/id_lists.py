"""Ids as people paste them from code and logs."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from tokviz.engine.errors import TokvizError, quoted
from tokviz.engine.tokenizer import Tokenizer

IGNORED_LABEL = -100

# What surrounds the ids in a log and may hold digits of its own.
_NOISE = re.compile(
    r"""\b(?:dtype|device|grad_fn|requires_grad)\s*=\s*(?:'[^']*'|"[^"]*"|[\w.:<>]+)
      | \b(?:shape|size)\s*=\s*\([\d,\s]*\)
      | \b(?:np|numpy|torch|tf)\.\w+""",
    re.VERBOSE,
)
_NAMED = re.compile(r"\b(?:input_ids|token_ids|ids|labels)\b['\"]?\s*[:=][^\[\d-]*(?=\[)")
_WRAPPERS = re.compile(r"\b(?:tensor|array|Tensor|Array|numpy)\b|\b[A-Za-z_]\w*['\"]?\s*[:=]")
_ID = re.compile(r"-?[0-9]{1,18}")


def parse_ids(text: str) -> list[int]:
    """`[1, 2]`, `tensor([[1, 2]], device='cuda:0')` and `1 2` all give [1, 2]."""
    text = _NOISE.sub(" ", text)
    if named := _NAMED.search(text):  # a dict of several columns: take the ids alone
        text = _bracketed(text[named.end() :])
    words = re.findall(r"""[^\s,;()\[\]{}<>'"]+""", _WRAPPERS.sub(" ", text))
    for word in words:
        if word in ("...", "…"):
            raise TokvizError("The list was shortened with “...”. Print all of it, with .tolist().")
        if not _ID.fullmatch(word):
            raise TokvizError(
                f"{quoted(word)} is not a token id. Give whole numbers, as in [1, 2]."
            )
    return list(map(int, words))


def _bracketed(text: str) -> str:
    depth = 0
    for bracket in re.finditer(r"[\[\]]", text):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return text[: bracket.end()]
    return text


@dataclass(frozen=True)
class IdReport:
    """What a list of ids says, and whether its text would be encoded the same way."""

    text: str
    invalid: list[int]  # positions of ids that the vocabulary lacks
    ignored: list[int]  # positions of the label that training leaves out of the loss
    again: list[int]  # the ids of the text
    differing: set[int]  # positions among the given ids
    differing_again: set[int]  # positions in `again`


def review_ids(tokenizer: Tokenizer, ids: list[int]) -> IdReport:
    places = [at for at, token_id in enumerate(ids) if tokenizer.has_id(token_id)]
    valid = [ids[at] for at in places]
    ignored = [at for at, token_id in enumerate(ids) if token_id == IGNORED_LABEL]
    invalid = sorted(set(range(len(ids))).difference(places, ignored))
    text = tokenizer.decode(valid)
    again: list[int] = tokenizer.encode(text, add_special_tokens=False).ids.tolist()
    differing, differing_again = set(places), set(range(len(again)))
    # Its shortcut for common items keeps difflib quick on long lists.
    matcher = SequenceMatcher(None, valid, again, autojunk=len(valid) > 2000)
    for a, b, size in [(0, 0, len(valid))] if valid == again else matcher.get_matching_blocks():
        differing.difference_update(places[a : a + size])
        differing_again.difference_update(range(b, b + size))
    return IdReport(text, invalid, ignored, again, differing, differing_again)
