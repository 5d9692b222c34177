"""Finds a chat for which the templates of two tokenizers write different text."""

from dataclasses import dataclass

from tokviz.engine.chat.chat import render_chats
from tokviz.engine.chat.sample_chats import SAMPLE_CHATS
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class ChatDifference:
    chat: str  # what kind of chat it is, such as "a chat with a system message"
    texts: tuple[str | None, str | None]  # None where a template refuses it


def chat_difference(first: Tokenizer, second: Tokenizer) -> ChatDifference | None:
    """Gives the simplest sample chat that differs. One that lacks a template differs in none."""
    if not all("default" in each.meta.chat_templates for each in (first, second)):
        return None
    rendered = (render_chats(each, list(SAMPLE_CHATS.values())) for each in (first, second))
    for name, *results in zip(SAMPLE_CHATS, *rendered, strict=True):
        one, other = (None if isinstance(each, TokvizError) else each for each in results)
        if one != other:
            return ChatDifference(name, (one, other))
    return None
