"""Ids as people paste them from code and logs."""

import re

from tokviz.engine.errors import TokvizError
from tokviz.engine.wording import quoted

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
