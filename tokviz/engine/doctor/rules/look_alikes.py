"""Rules about text that only looks like a special token."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import regex

from tokviz.engine.chat.chat import template_of
from tokviz.engine.chat.message_fields import REASONING_TAG
from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import (
    Finding,
    changing_input,
    code,
    editing,
    finding,
    named,
    place_of,
)
from tokviz.engine.editing.edits import with_chat_template, with_token
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.pipeline.added_tokens import AddedToken, longest_first
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer

_FOLDED_AWAY = regex.compile(r"[\s_▁\p{Cf}\p{Default_Ignorable_Code_Point}]")
_ROLE_MARKER = r"<[|｜][^\s<>|｜]{1,48}[|｜]>|\[/?INST\]"
# Models use these. `[TODO]` and `<your_name>` have the same shapes, and are ordinary text.
KNOWN_MARKER = re.compile(
    _ROLE_MARKER
    + r"|\[/?(?:TOOL_[A-Z]+|AVAILABLE_TOOLS|SYSTEM_PROMPT|THINK|CLS|SEP|MASK|PAD|UNK)\]"
    r"|</?(?:s|think|tool_call|tool_response|(?:start|end)_of_[a-z]+|extra_id_\d+)>"
    r"|<(?:bos|eos|pad|unk|mask)>|<</?SYS>>|\[unused\d+\]"
)
_MARKER_SHAPE = re.compile(
    KNOWN_MARKER.pattern + r"|\[/?[A-Z][A-Z_]{2,24}\]|</?[a-z]+(?:_[a-z0-9]+)+>"
)
_BRACKETS = "<＜﹤[［﹇"  # all that fold to < or [
_MOST_REPORTED = 5
_MOST_TRIED = 2000


class _Folding(dict[int, str]):
    """A table for `str.translate` that takes away width, case and what cannot be seen."""

    def __missing__(self, code_point: int) -> str:
        folded = unicodedata.normalize("NFKC", chr(code_point)).casefold()
        return self.setdefault(code_point, _FOLDED_AWAY.sub("", folded))


_FOLDING = _Folding()


class _FoldedMarkers:
    def __init__(self, tokenizer: Tokenizer) -> None:
        added = tokenizer.added_tokens
        markers = (t for t in added if t.special or t.content.startswith(("<", "[")))
        folds = {t: t.content.translate(_FOLDING) for t in markers}
        folds = {t: fold for t, fold in folds.items() if len(fold) > 2 and not fold.isalnum()}
        self.by_fold = {fold: token for token, fold in folds.items()}
        self.pattern, self._ids = longest_first(self.by_fold), {token.id for token in folds}
        self._bracketed = all(fold.startswith(("<", "[")) for fold in self.by_fold)

    def are_all_real(self, model_input: ModelInput) -> bool:
        """Tells whether all that looks like a marker is one.

        Most texts have no bracket but those of their markers, and need not be folded.
        """
        text, real = model_input.text, sum(each.id in self._ids for each in model_input.markers)
        if self._bracketed and sum(map(text.count, _BRACKETS)) == real:
            return True
        return len(self.pattern.findall(text.translate(_FOLDING))) == real


_folded_markers = lru_cache(maxsize=8)(_FoldedMarkers)


def _look_alikes(tokenizer: Tokenizer, model_input: ModelInput) -> dict[Span, AddedToken]:
    markers, text = _folded_markers(tokenizer), model_input.text
    if markers.are_all_real(model_input):
        return {}
    sources = [at for at, char in enumerate(text) for _ in _FOLDING[ord(char)]]
    matched = {at for each in model_input.markers for at in range(each.start, each.end)}
    found = {}
    for match in markers.pattern.finditer(text.translate(_FOLDING)):
        start, end = sources[match.start()], sources[match.end() - 1] + 1
        exact = tokenizer.token_to_id(text[start:end]) in tokenizer.added_by_id
        if not exact and matched.isdisjoint(range(start, end)):
            found[start, end] = markers.by_fold[match[0]]
    return found


def _respelled(
    old: str, new: str, tokenizer: Tokenizer, prompt: Prompt
) -> tuple[Tokenizer, Prompt]:
    def fixed(value: object) -> object:
        return value.replace(old, new) if isinstance(value, str) else value

    names = ("text", "pair", "prompt_template", "completion")
    changes = {name: fixed(getattr(prompt, name)) for name in names}
    if chat := prompt.chat:
        messages = tuple(
            {key: fixed(value) for key, value in each.items()} for each in chat.messages
        )
        source = template_of(tokenizer, chat)
        changes["chat"] = chat = replace(chat, messages=messages)
        own = [name for name, each in tokenizer.meta.chat_templates.items() if each == source]
        if old in source and own:
            tokenizer = with_chat_template(tokenizer, source.replace(old, new), own[0])
        elif old in source:
            changes["chat"] = replace(chat, template=source.replace(old, new))
    return changing_input(**changes)(tokenizer, prompt)


def look_alike(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    spans = _look_alikes(tokenizer, model_input)
    by_spelling = {model_input.text[slice(*span)]: span for span in reversed(spans)}
    for typed, span in list(by_spelling.items())[:_MOST_REPORTED]:
        token, tokens = spans[span], model_input.covering(*span)

        def only_in(text: str, other: str) -> str:
            chars = [char for char in dict.fromkeys(text) if char not in other][:4]
            return ", ".join(
                f"U+{ord(c):04X} {unicodedata.name(c, '').lower()}".strip() for c in chars
            )

        has, needs = only_in(typed, token.content), only_in(token.content, typed)
        detail = f" It has {has}." if has else ""
        if needs:
            detail += f" The real one has {needs}."
        yield finding(
            "look-alike",
            f"{code(typed)} is {counted(len(tokens), 'id')}, and not "
            f"{named(tokenizer, token.id)}.{detail}",
            f"Use the exact spelling: {token.content}",
            place_of(model_input, tokens),
            tokens,
            partial(_respelled, typed, token.content),
        )


def _split_markers(tokenizer: Tokenizer, model_input: ModelInput) -> Iterator[re.Match[str]]:
    """Yields whatever is shaped like a marker, and is no added token."""
    text, starts = model_input.text, {each.start for each in model_input.markers}
    bracketed = sum(text.startswith(("<", "["), start) for start in starts)
    if text.count("<") + text.count("[") == bracketed:  # as in most texts
        return
    for match in _MARKER_SHAPE.finditer(text):
        if (
            match.start() not in starts
            and tokenizer.token_to_id(match[0]) not in tokenizer.added_by_id
        ):
            yield match


def _marker_split(
    tokenizer: Tokenizer, model_input: ModelInput, match: re.Match[str]
) -> Finding | None:
    listed = tokenizer.token_to_id(match[0]) is not None
    meant = listed or KNOWN_MARKER.fullmatch(match[0]) or not model_input.owner(match.span())
    if model_input.rendered and not listed and REASONING_TAG.fullmatch(match[0]):
        return None  # many models are taught to write these as ordinary text
    if not meant or any(match[0] in source for source in tokenizer.meta.chat_templates.values()):
        return None
    tokens = model_input.covering(*match.span())
    if len(tokens) < 2 or match.span() in _look_alikes(tokenizer, model_input):
        return None
    state = "is in the vocabulary but not registered" if listed else "is not in this vocabulary"
    fix = "Register it as a special token, or use this model's own template."
    if model_input.rendered and model_input.owner(match.span()):
        fix = "Take it out if it is left from another model, or register it as a special token."
    return finding(
        "marker-split",
        f"{code(match[0])} {state}, and becomes {len(tokens)} ordinary tokens.",
        fix,
        place_of(model_input, tokens),
        tokens,
        editing(with_token, AddedToken(0, match[0], special=True)),
    )


def _marker_in_context(
    tokenizer: Tokenizer, model_input: ModelInput, match: re.Match[str]
) -> Finding | None:
    """Reports a role's marker that has other ids here than by itself.

    Collators find the answer by searching the ids for a role's marker.
    """
    if not re.fullmatch(_ROLE_MARKER, match[0]) or (
        model_input.rendered and model_input.owner(match.span())
    ):
        return None
    tokens = model_input.covering(*match.span())
    alone, here = (
        tokenizer.plain_ids(match[0], NOTHING_ADDED),
        model_input.ids[list(tokens)].tolist(),
    )
    if any(here[at : at + len(alone)] == alone for at in range(len(here))):
        return None
    return finding(
        "boundary-merge",
        f"By itself {code(match[0])} is the ids {alone}, but here it is {here}. A search for the "
        "marker's ids misses it, and a mask that depends on the search is wrong.",
        "Find the marker in the text, and mask by offsets.",
        place_of(model_input, tokens),
        tokens,
        title="a marker has other ids in context",
    )


def split_markers(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    matches = list(_split_markers(tokenizer, model_input))
    for check, most in ((_marker_split, _MOST_REPORTED), (_marker_in_context, 1)):
        reported: set[str] = set()
        for match in matches[:_MOST_TRIED]:
            wanted = len(reported) < most and match[0] not in reported
            if wanted and (found := check(tokenizer, model_input, match)):
                reported.add(match[0])
                yield found


CHECKS = (look_alike, split_markers)
