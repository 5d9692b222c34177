"""Ids as people paste them from code and logs, among shapes, counts and masks."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import prod
from typing import NamedTuple

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import first_few, quoted

IGNORED_LABEL = -100

# What surrounds the ids in a log and may hold digits of its own.
_NOISE = re.compile(
    r"""\b(?:dtype|device|grad_fn|requires_grad)\s*=\s*(?:'[^']*'|"[^"]*"|<[^>]*>|[\w.:]+)
      | \b(?:shape|size)\s*=\s*\([\d,\s]*\)
      | \b(?:torch\.Size|TensorShape)\(\[[\d,\s]*\]\)
      | \b(?:np|numpy|torch|tf|jnp|mx)\.\w+:?
      | \b(?:numpy\s*=|(?:tensor|array|Tensor|Array|DeviceArray)\b)
      | \bIn\ \[\d+\]:.*(?=\s+Out\[) | \b(?:In|Out)\ ?\[\d+\]:
      | \x1b\[[\d;]*m | ```\w*""",
    re.VERBOSE,
)
_KEY = re.compile(
    r"""\b([A-Za-z_]\w*)['"]?\]?\s*[:=] | \b(\w*ids|tokens|labels|\w*mask)\s+(?=[\s(]*\[)""",
    re.VERBOSE,
)
_ID_KEY = re.compile(r"\w*(ids|tokens)|sequences|context")
_LABEL_KEY = re.compile(r"labels|label_ids")
_OTHER_KEY = re.compile(
    r"\w*(mask|shape|size|count|len|length|lengths|offsets|mapping|probs|logits|scores)s?"
    r"|(\w+_)?(position|type|segment|word|words|stop|eos|bos|pad|suppress|allowed)_\w*"
    r"|(n|num|max|min|total)(_\w*)?|id"
)
_WORD = re.compile(r"""[^\s,;()\[\]{}<>'"`]+""")
_ID = re.compile(r"-?[0-9]{1,18}")
_OPENS_WITH_NUMBER = re.compile(r"""(\s*['"])?[\s(\[]*[-\d.…]""")
_LIST_START = re.compile(r"""[\s(<,'"]*\[""")
_TUPLE = r"\(\s*\d{1,18}\s*,[\d,\s]{0,40}\)"
_OUTER_TUPLE = re.compile(rf"\A\s*{_TUPLE}|{_TUPLE}\s*\Z")
_INNERMOST_LIST = re.compile(r"\[[^\[\]]*\d[^\[\]]*\]")


class IdList(NamedTuple):
    name: str  # its key, or "list 2"
    ids: list[int]
    labels: list[int] | None = None  # those beside it, which need not be as many
    rows: int = 1  # of a batch, which were joined

    @property
    def mask(self) -> list[int] | None:
        """The labels, if there is one for each id."""
        return self.labels if self.labels and len(self.labels) == len(self.ids) else None


class _Value(NamedTuple):
    key: str  # empty if it has none
    text: str

    @property
    def is_list(self) -> bool:
        return self.text.startswith("[")

    @property
    def is_one_number(self) -> bool:
        return not self.is_list and len(_WORD.findall(self.text)) == 1


def parse_ids(text: str) -> list[int]:
    """Reads pasted ids. `[1, 2]`, `tensor([[1, 2]], device='cuda:0')` and `1 2` all give [1, 2]."""
    return only_list(text).ids


def only_list(text: str) -> IdList:
    """Returns the one list of ids in the text, and refuses if there are several."""
    first, *others = lists = id_lists(text)
    if others:
        names = first_few([each.name for each in lists], 5)
        raise TokvizError(f"Several lists here could be the ids: {names}. Give only one of them.")
    return first


def id_lists(text: str) -> list[IdList]:
    """Returns each list that could be meant as the ids.

    There is at least one, though it may be empty.
    """
    cleaned = _NOISE.sub(" ", text.replace('\\"', '"'))  # logs hold JSON inside JSON
    cleaned = _without_bare_shape(cleaned)
    values = [each for each in _values(cleaned) if _WORD.search(each.text)]
    if not values and re.search(r"\d", text):
        raise TokvizError("There are no ids here, only a shape or a type. Give the input_ids.")
    labels = [each for each in values if _LABEL_KEY.fullmatch(each.key)]
    chosen = _under_id_keys(values) or _without_id_key(values, labels)
    beside = [_numbers(each.text) for each in labels if each not in chosen]
    uses = Counter(each.key for each in chosen)
    found: dict[tuple[int, ...], IdList] = {}
    for place, each in enumerate(chosen):
        is_unique = each.key and uses[each.key] == 1
        name = each.key if is_unique else f"{each.key or 'list'} {place + 1}"
        ids, rows = _numbers(each.text), len(_INNERMOST_LIST.findall(each.text))
        own = beside[place] if len(beside) == len(chosen) else None
        found.setdefault(tuple(ids), IdList(name, ids, own, max(rows, 1)))
    return list(found.values()) or [IdList("", [])]


def _without_bare_shape(text: str) -> str:
    """Drops a tuple before or after the ids that is their shape, as `print(ids.shape)` gives.

    Any other tuple beside bare numbers is made a list of its own, so that it is not joined.
    """
    found = _OUTER_TUPLE.search(text)
    if not found or _KEY.search(text):
        return text
    sizes, rest = _numbers(found[0]), text[: found.start()] + text[found.end() :]
    if prod(sizes) == len(_ID.findall(rest)) > 0:
        return rest
    if _ID.search(re.sub(_TUPLE, "", rest)) and "[" not in rest:
        return f"{sizes} {rest}"
    return text


def _under_id_keys(values: list[_Value]) -> list[_Value]:
    keyed = [
        each
        for each in values
        if _ID_KEY.fullmatch(each.key)
        and not (_OTHER_KEY.fullmatch(each.key) or _LABEL_KEY.fullmatch(each.key))
        and _OPENS_WITH_NUMBER.match(each.text)  # "tokens" may be strings
        and not (each.is_one_number and not each.key.endswith("ids"))  # or a count
    ]
    keyed = [each for each in keyed if not each.is_one_number] or keyed
    return [each for each in keyed if each.key == "input_ids"] or keyed


def _without_id_key(values: list[_Value], labels: list[_Value]) -> list[_Value]:
    """Picks the ids where no key names them: all that is not known to be something else."""
    rest = [
        each
        for each in values
        if not (_OTHER_KEY.fullmatch(each.key) or each in labels)
        and not (each.is_one_number and each.key.endswith("tokens"))
    ]
    if labels and not any(each.is_list for each in rest):
        return labels
    if values and not rest:
        keys = first_few([quoted(each.key) for each in values], 5)
        raise TokvizError(f"There are no ids here, only {keys}. Give the input_ids.")
    are_bare = rest and all(each.is_list and not each.key for each in rest)
    if are_bare and _are_rows([_numbers(each.text) for each in rest]):
        return [_Value("", " ".join(each.text for each in rest))]
    return rest


def _are_rows(lists: list[list[int]]) -> bool:
    """Tells the rows of one batch from ids with their mask, their labels or their shape."""
    total = sum(map(len, lists))
    has_mask = any(max(each) <= 1 for each in lists)
    has_labels = len({IGNORED_LABEL in each for each in lists}) > 1
    has_shape = any(len(each) <= 2 and prod(each) == total - len(each) for each in lists)
    return not (has_mask or has_labels or has_shape)


def _values(text: str) -> Iterator[_Value]:
    keys = list(_KEY.finditer(text))
    yield from _unkeyed(text[: keys[0].start()] if keys else text)
    for key, following in pairwise([*keys, None]):
        assert key
        name = (key[1] or key[2]).lower()
        rest = text[key.end() : following.start() if following else None]
        if start := _LIST_START.match(rest):
            value = _bracketed(rest[start.end() - 1 :])
            yield _Value(name, value)
            yield from _unkeyed(rest[start.end() - 1 + len(value) :])
        else:
            yield _Value(name, rest)


def _unkeyed(text: str) -> Iterator[_Value]:
    done = 0
    while (start := text.find("[", done)) >= 0:
        yield _Value("", text[done:start])
        yield _Value("", value := _bracketed(text[start:]))
        done = start + len(value)
    yield _Value("", text[done:])


def _bracketed(text: str) -> str:
    depth = 0
    for bracket in re.finditer(r"[\[\]]", text):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return text[: bracket.end()]
    return text


def _numbers(text: str) -> list[int]:
    words = _WORD.findall(text)
    for word in words:
        if word in ("...", "…"):
            raise TokvizError("The list was shortened with “...”. Print all of it, with .tolist().")
        if not _ID.fullmatch(word):
            raise TokvizError(
                f"{quoted(word)} is not a token id. Give whole numbers, as in [1, 2]."
            )
    return list(map(int, words))
