"""Where each character of a rendered chat came from.

The chat is rendered as it is, and again with a placeholder for each field. The fields are then put
into the holes of that skeleton. Only if this gives the real text back, character for character, is
the skeleton believed. Most chats of a data set share a few skeletons, so each is rendered once.
"""

import json
import re
import time
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from tokviz.engine.chat import sandbox
from tokviz.engine.chat.chat import Chat, render_chats, template_of
from tokviz.engine.chat.layout import Layout, lay_out
from tokviz.engine.chat.message_fields import MessageField, Part, Placeholders
from tokviz.engine.chat.skeleton import Skeleton, skeletons
from tokviz.engine.chat.turns import TAG, Turn
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.pipeline.added_tokens import longest_first
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_MOST_LAYOUTS = 2000
_MOST_TRIED_FIELDS = 500  # each costs a rendering of the whole chat
_SWITCH = re.compile(rf"{TAG}|/(?:no_?)?think")


class Placed(NamedTuple):
    message_field: MessageField
    start: int
    end: int


@dataclass(frozen=True)
class Rendered:
    """A chat's text, and where each of its fields went."""

    text: str
    placed: list[Placed] = field(default_factory=list)  # in the text's order
    dropped: list[MessageField] = field(default_factory=list)
    unplaced: list[MessageField] = field(default_factory=list)  # nothing is known about these
    layout: Layout | None = None
    growth: list[int] = field(default_factory=list)  # over the skeleton, before each hole
    roles: list[str] = field(default_factory=list)  # of the messages

    def position(self, in_skeleton: int) -> int:
        """Maps a position in the skeleton to one in the text."""
        assert self.layout
        return in_skeleton + self.growth[bisect_left(self.layout.skeleton.holes, in_skeleton)]

    @cached_property
    def dropped_parts(self) -> dict[Part, str]:
        """The parts that are wholly or partly missing, each with its first missing text."""
        present = {each.message_field.part for each in self.placed} if self.dropped else set()
        parts = {Part(n, "text"): "" for n in self.layout.unused_media} if self.layout else {}
        for part, text, _, _ in reversed(self.dropped):
            # Templates choose which details of a tool or a document to write.
            if text and part.kind != "metadata" and not (part.message is None and part in present):
                parts[part] = text
        return dict(reversed(parts.items()))

    @cached_property
    def turns(self) -> list[Turn]:
        """The assistant's turns, as they follow from the template's text."""
        turns = self.layout.turns if self.layout else []
        return [Turn(n, self.position(start), self.position(end)) for n, start, end in turns]

    @property
    def generated(self) -> list[Span] | None:
        """What lies inside `{% generation %}`, if the template has that tag."""
        if self.layout is None or self.layout.generated is None:
            return None
        return [(self.position(start), self.position(end)) for start, end in self.layout.generated]


@lru_cache(maxsize=8)
def special_spellings(tokenizer: Tokenizer) -> re.Pattern[str]:
    return longest_first(token.content for token in tokenizer.added_tokens if token.special)


@lru_cache(maxsize=4)
def _layouts(tokenizer: Tokenizer) -> dict[tuple[object, ...], Layout | None]:
    return {}


def _layout(tokenizer: Tokenizer, chat: Chat, placeholders: Placeholders) -> Layout | None:
    known, shape = _layouts(tokenizer), placeholders.chat(chat)
    written = sandbox.as_json([shape.messages, shape.add_generation_prompt, shape.variables])
    key = written, shape.template, time.localtime().tm_yday  # some templates write the date
    if key not in known:
        if len(known) >= _MOST_LAYOUTS:
            known.clear()
        known[key] = lay_out(tokenizer, shape, [each.part for each in placeholders.fields])
    return known[key]


def locate_chats(tokenizer: Tokenizer, chats: Sequence[Chat]) -> list[Rendered | TokvizError]:
    """Renders each chat and finds its fields in the text, or gives the error for that chat."""
    texts = render_chats(tokenizer, chats)
    rendered = [at for at, text in enumerate(texts) if isinstance(text, str)]
    try:
        placeholders = {at: Placeholders(special_spellings(tokenizer)) for at in rendered}
        layouts = {at: _layout(tokenizer, chats[at], placeholders[at]) for at in rendered}
        return [
            _locate(tokenizer, chat, text, layouts[at], placeholders[at].fields)
            if isinstance(text, str)
            else text
            for at, (chat, text) in enumerate(zip(chats, texts, strict=True))
        ]
    except RecursionError:
        if len(chats) == 1:
            return [TokvizError("The chat is nested too deeply. Flatten its values.")]
        return [locate_chats(tokenizer, [chat])[0] for chat in chats]


def _locate(
    tokenizer: Tokenizer, chat: Chat, text: str, layout: Layout | None, fields: list[MessageField]
) -> Rendered:
    if layout and (filled := _filled(layout, fields, text, {})):
        found = _with_emptied_turns(tokenizer, chat, filled)
    else:
        found = _locate_one_by_one(tokenizer, chat, text, fields)
    found.roles.extend(str(message["role"]) for message in chat.messages)
    return found


def _with_emptied_turns(tokenizer: Tokenizer, chat: Chat, found: Rendered) -> Rendered:
    """Locates the chat again, with a placeholder in each message that has no field in the text.

    A template may still write the turn of a null answer, or of a call that it drops.
    """
    emptied = {n for n, message in enumerate(chat.messages) if not message.get("content")}
    if emptied:
        emptied -= {each.message_field.part.message for each in found.placed}
    if not emptied:
        return found
    placeholders = Placeholders(special_spellings(tokenizer), anchored=emptied)
    layout = _layout(tokenizer, chat, placeholders)
    if layout is None:
        return found
    return _filled(layout, placeholders.fields, found.text, {}) or found


def _forms(text: str) -> Iterator[str]:
    """Yields the usual ways in which a template writes a field."""
    yield text
    yield json.dumps(text, ensure_ascii=False)[1:-1]
    yield repr(text)[1:-1]
    yield json.dumps(text)[1:-1]
    yield replace_surrogates(text)[0]


def _filled(
    layout: Layout, fields: list[MessageField], text: str, known: Mapping[int, str | None]
) -> Rendered | None:
    """Fills the skeleton's holes, and returns None unless that gives exactly `text`.

    `known` has how some fields are written, or None for those without a placeholder.
    """
    gaps, numbers = layout.skeleton.gaps, layout.skeleton.numbers
    if not text.startswith(gaps[0]):
        return None
    placed: list[Placed] = []
    at, sizes = len(gaps[0]), []
    for number, before, after in zip(numbers, gaps, gaps[1:], strict=False):
        message_field, written = fields[number], known.get(number)
        for form in _forms(message_field.text) if written is None else [written]:
            if text.startswith(form, at) and text.startswith(after, at + len(form)):
                break
        else:
            return None
        start, end = at, at + len(form)
        if before.endswith(message_field.before):
            start -= len(message_field.before)
        if after.startswith(message_field.after):
            end += len(message_field.after)
        placed.append(Placed(message_field, max(start, placed[-1].end if placed else 0), end))
        sizes.append(len(form) - 1)
        at += len(form) + len(after)
    if at != len(text):
        return None
    unplaced = [number for number, form in known.items() if form is None]
    seen = {*numbers, *unplaced}
    dropped = [each for number, each in enumerate(fields) if number not in seen]
    dropped += [cut for n, form in known.items() if (cut := _cut_off(fields[n], form))]
    growth = list(accumulate(sizes, initial=0))
    return Rendered(text, placed, dropped, [fields[n] for n in unplaced], layout, growth)


def _cut_off(message_field: MessageField, form: str | None) -> MessageField | None:
    """Returns what is missing, if the template writes only a part of the field."""
    if form is None or form not in message_field.text:
        return None
    rest = " ".join(message_field.text.split(form, 1)).strip() if form else message_field.text
    return message_field._replace(text=rest) if rest else None


def _locate_one_by_one(
    tokenizer: Tokenizer, chat: Chat, text: str, fields: list[MessageField]
) -> Rendered:
    """Locates each field by itself, for a template that rewrites one or acts on what it says."""
    if len(fields) > _MOST_TRIED_FIELDS:
        return _untraced(tokenizer, chat, text)
    specials, divide_at = special_spellings(tokenizer), {}
    forms = _ask_for_forms(tokenizer, chat, text, fields, {})
    source = template_of(tokenizer, chat)
    switches = longest_first(tag for tag in _SWITCH.findall(source) if not specials.search(tag))
    for number, message_field in enumerate(fields):
        if forms.get(number, message_field.text) != message_field.text and switches.search(
            message_field.text
        ):
            divide_at[message_field.text] = re.compile(f"({switches.pattern})")
    if divide_at:  # the template looks for these tags, so they have to stay
        divided = Placeholders(specials, divide_at=divide_at)
        divided.chat(chat)
        forms = _ask_for_forms(tokenizer, chat, text, divided.fields, divide_at)
    placeholders = Placeholders(
        specials, lambda number: forms.get(number, "") is not None, divide_at
    )
    layout = _layout(tokenizer, chat, placeholders)
    found = layout and _filled(layout, placeholders.fields, text, forms)
    return found or _untraced(tokenizer, chat, text)


def _untraced(tokenizer: Tokenizer, chat: Chat, text: str) -> Rendered:
    """Gives up on the fields, and keeps what `{% generation %}` says is trained on."""
    nothing = Placeholders(special_spellings(tokenizer), lambda number: False)
    layout, fields = _layout(tokenizer, chat, nothing), nothing.fields
    found = layout and _filled(layout, fields, text, dict.fromkeys(range(len(fields))))
    return found or Rendered(text, unplaced=fields)


def _ask_for_forms(
    tokenizer: Tokenizer,
    chat: Chat,
    text: str,
    fields: list[MessageField],
    divide_at: Mapping[str, re.Pattern[str]],
) -> dict[int, str | None]:
    """Renders the chat with one placeholder at a time, and reads off what takes its place."""
    specials = special_spellings(tokenizer)
    chats = [Placeholders(specials, n.__eq__, divide_at).chat(chat) for n in range(len(fields))]
    forms: dict[int, str | None] = {}
    for number, skeleton in enumerate(skeletons(tokenizer, chats)):
        if skeleton is None or skeleton.text != text:  # or else it is dropped
            form = _form_in(text, skeleton)
            # A marker that the field does not spell is the template's answer to it.
            added = len(specials.findall(form or "")) > len(specials.findall(fields[number].text))
            forms[number] = None if added else form
    return forms


def _form_in(text: str, skeleton: Skeleton | None) -> str | None:
    """Returns what fills the holes, or None if the placeholder changes more than its own holes."""
    if skeleton is None or not skeleton.holes:
        return None
    size = (len(text) - len(skeleton.text)) // len(skeleton.holes) + 1
    form = text[skeleton.holes[0] : skeleton.holes[0] + max(size, 0)]
    return form if form.join(skeleton.gaps) == text else None
