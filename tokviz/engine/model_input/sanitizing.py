"""Encodes a chat as transformers does with `sanitize_control_tokens`.

A control token that a message spells becomes ordinary text. That text is encoded by itself, and so
is each part between two such tokens, which is why the ids can differ from `specials="plain"`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from tokviz.engine.chat.chat import SANITIZE, Chat, template_of
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.pipeline.added_tokens import longest_first
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.tokenizer.settings import config_of
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer


def is_sanitized(tokenizer: Tokenizer, chat: Chat) -> bool:
    """Says whether the chat asks for it, or else whether the tokenizer's config does."""
    asked = chat.variables.get(SANITIZE)
    return bool(config_of(tokenizer).get(SANITIZE) if asked is None else asked)


def encode_sanitized(tokenizer: Tokenizer, chat: Chat, text: str, own: Sequence[Span]) -> Columns:
    """Gives the tokens of a rendered chat. `own` are the spans that its messages fill."""
    control = _control_tokens(tokenizer, template_of(tokenizer, chat))
    found = (match for start, end in sorted(own) for match in control.finditer(text, start, end))
    edges = [0, *(edge for match in found for edge in match.span()), len(text)]
    parts = []
    for number, (start, end) in enumerate(pairwise(edges)):
        is_control_token = number % 2 == 1
        encoder = _without_added_tokens(tokenizer) if is_control_token else tokenizer
        if start < end:
            parts.append(_encode_part(encoder, text[start:end], start, is_first=number == 0))
    return Columns.joined(parts)


def _encode_part(tokenizer: Tokenizer, text: str, start: int, *, is_first: bool) -> Columns:
    """Encodes a later part behind a line feed, so that no space is put before it."""
    if not is_first:
        line_feed = tokenizer.plain_ids("\n", NOTHING_ADDED)
        tokens = tokenizer.tokenize(tokenizer.split(f"\n{text}", locate=True))
        if tokens.ids[: len(line_feed)].tolist() == line_feed:
            return tokens.sliced(len(line_feed), shift=start - 1)
    return tokenizer.tokenize(tokenizer.split(text, locate=True)).sliced(0, shift=start)


@lru_cache(maxsize=8)
def _control_tokens(tokenizer: Tokenizer, template: str) -> re.Pattern[str]:
    """Matches the special tokens, and the added ones that the config lists or the template has."""
    listed = config_of(tokenizer).get("chat_control_tokens")
    named = listed if isinstance(listed, list) else template
    spellings = [
        token.content
        for token in tokenizer.added_tokens
        if token.special or (token.content in named and not token.content.isspace())
    ]
    return longest_first(spellings)


@lru_cache(maxsize=8)
def _without_added_tokens(tokenizer: Tokenizer) -> Tokenizer:
    return replace(tokenizer, added_tokens=())
