"""All that follows from the shape of a chat, whatever its fields say."""

import re
from dataclasses import dataclass
from os.path import commonprefix
from typing import NamedTuple

from tokviz.engine.chat.chat import CONTINUE, Chat, template_of
from tokviz.engine.chat.message_fields import Part, is_media
from tokviz.engine.chat.skeleton import Skeleton, skeletons
from tokviz.engine.chat.turns import (
    WHOLE_HISTORY,
    Stages,
    Turn,
    TurnMarkers,
    find_turns,
    settings_of,
    stages_of,
    turn_markers,
)
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.tokenizer.tokenizer import Tokenizer

GENERATION_TAG = re.compile(r"\{%[-+]?\s*generation\s*[-+]?%\}")


class Rewrite(NamedTuple):
    """The place from which the chat is not what it was when this message was the answer."""

    message: int
    position: int


@dataclass(frozen=True)
class Layout:
    """The skeleton of a chat and its turns. All positions are those of the skeleton."""

    skeleton: Skeleton
    turns: list[Turn]
    generated: list[Span] | None  # None if the template has no `{% generation %}`
    rewrite: Rewrite | None
    # The last request and the chat through its answer, if the one is not the start of the other.
    parting: tuple[str, str] | None
    unused_media: list[int]  # the messages with an image or the like that leaves no trace


def lay_out(tokenizer: Tokenizer, chat: Chat, parts: list[Part]) -> Layout | None:
    """Renders a chat of placeholders and finds its turns, or returns None if that fails.

    `parts` has the part of each field.
    """
    (whole,), source = skeletons(tokenizer, [chat]), template_of(tokenizer, chat)
    if whole is None or any(number >= len(parts) for number in whole.numbers):
        return None
    markers = turn_markers(tokenizer, settings_of(tokenizer, chat))
    stages = stages_of(tokenizer, chat, markers)
    turns = find_turns(whole, parts, stages, markers)
    last = len(chat.messages) - 1
    earlier = {n: each for n, each in stages.items() if 0 < n < min(last, WHOLE_HISTORY)}
    return Layout(
        whole,
        turns,
        whole.generated if GENERATION_TAG.search(source) else None,
        None if markers.lacks_prompt else _rewrite(whole, earlier),
        None if markers.lacks_prompt else _parting(tokenizer, chat, stages.get(last), markers),
        _unused_media(tokenizer, chat, whole),
    )


def _rewrite(whole: Skeleton, earlier: dict[int, Stages]) -> Rewrite | None:
    kept = set(whole.numbers)
    for message, (request, answered) in earlier.items():
        if request and not whole.text.startswith(request.text):
            return Rewrite(message, len(commonprefix([whole.text, request.text])))  # noqa: RUF071
        if answered and not kept.issuperset(answered.numbers):
            return Rewrite(message, len(commonprefix([whole.text, answered.text])))  # noqa: RUF071
    return None


def _parting(
    tokenizer: Tokenizer, chat: Chat, last: Stages | None, markers: TurnMarkers
) -> tuple[str, str] | None:
    count = len(chat.messages)
    if last is None and not chat.variables.get(CONTINUE):
        chats = [chat.up_to(count, prompted=True), chat.up_to(count, markers.answer)]
        last = Stages(*skeletons(tokenizer, chats))
    if last and last.request and last.answered and count > 1:
        texts = last.request.text, last.answered.text
        return None if texts[1].startswith(texts[0]) else texts
    return None


def _unused_media(tokenizer: Tokenizer, chat: Chat, whole: Skeleton) -> list[int]:
    without = {}
    for number, message in enumerate(chat.messages):
        if isinstance(content := message.get("content"), list) and any(map(is_media, content)):
            bare = {**message, "content": [each for each in content if not is_media(each)]}
            rest = chat.messages[number + 1 :]
            without[number] = chat.up_to(number, bare, *rest, prompted=chat.add_generation_prompt)
    found = skeletons(tokenizer, list(without.values()))
    return [n for n, each in zip(without, found, strict=True) if each and each.text == whole.text]
