"""Where each character of a rendered chat came from.

The chat is rendered as it is, and again with a stand-in for each passage. The passages are then put
into the holes of that outline. Only if this gives the real text back, character for character, is
the outline believed. Most chats of a data set share a few outlines, so each is rendered just once.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from tokviz.engine.chat import sandbox
from tokviz.engine.chat.chat import Chat, render_chats, template_of
from tokviz.engine.chat.layout import Layout, lay_out
from tokviz.engine.chat.message_fields import Part, Passage, StandIns
from tokviz.engine.chat.skeleton import Outline, outlines
from tokviz.engine.chat.turns import TAG, Turn
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.pipeline.added_tokens import longest_first
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_MOST_LAYOUTS = 2000
_MOST_TRIED_PASSAGES = 500  # each costs a rendering of the whole chat
_SWITCH = re.compile(rf"{TAG}|/(?:no_?)?think")


class Placed(NamedTuple):
    passage: Passage
    start: int
    end: int


@dataclass(frozen=True)
class Rendered:
    text: str
    placed: list[Placed] = field(default_factory=list)  # in the text's order
    dropped: list[Passage] = field(default_factory=list)
    unplaced: list[Passage] = field(default_factory=list)  # nothing is known about these
    layout: Layout | None = None
    growth: list[int] = field(default_factory=list)  # over the outline, before each hole
    roles: list[str] = field(default_factory=list)  # of the messages

    def position(self, in_outline: int) -> int:
        assert self.layout
        return in_outline + self.growth[bisect_left(self.layout.outline.holes, in_outline)]

    @cached_property
    def dropped_parts(self) -> dict[Part, str]:
        """Those that are missing, even if only in part, each with the first text that is."""
        present = {each.passage.part for each in self.placed} if self.dropped else set()
        parts = {Part(n, "text"): "" for n in self.layout.unused_media} if self.layout else {}
        for part, text, _, _ in reversed(self.dropped):
            # Templates choose which details of a tool or a document to write.
            if text and part.kind != "field" and not (part.message is None and part in present):
                parts[part] = text
        return dict(reversed(parts.items()))

    @cached_property
    def turns(self) -> list[Turn]:
        """The assistant's, as they follow from the template's text."""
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
def _layouts(tokenizer: Tokenizer) -> dict[str, Layout | None]:
    return {}


def _layout(tokenizer: Tokenizer, chat: Chat, stand_ins: StandIns) -> Layout | None:
    known, shape = _layouts(tokenizer), stand_ins.chat(chat)
    key = sandbox.as_json([shape.messages, shape.add_generation_prompt, shape.variables])
    key += f"{date.today()} {shape.template}"  # some templates write the date
    if key not in known:
        if len(known) >= _MOST_LAYOUTS:
            known.clear()
        known[key] = lay_out(tokenizer, shape, [each.part for each in stand_ins.passages])
    return known[key]


def locate_chats(tokenizer: Tokenizer, chats: Sequence[Chat]) -> list[Rendered | TokvizError]:
    results: list[Rendered | TokvizError] = []
    for chat, text in zip(chats, render_chats(tokenizer, chats), strict=True):
        if isinstance(text, TokvizError):
            results.append(text)
            continue
        roles = [str(message["role"]) for message in chat.messages]
        try:
            results.append(replace(_locate(tokenizer, chat, text), roles=roles))
        except RecursionError:
            results.append(TokvizError("The chat is nested too deeply. Flatten its values."))
    return results


def _locate(tokenizer: Tokenizer, chat: Chat, text: str) -> Rendered:
    stand_ins = StandIns(special_spellings(tokenizer))
    layout = _layout(tokenizer, chat, stand_ins)
    if layout and (found := _filled(layout, stand_ins.passages, text, {})):
        return _with_emptied_turns(tokenizer, chat, found) if found.dropped else found
    return _locate_one_by_one(tokenizer, chat, text, stand_ins.passages)


def _with_emptied_turns(tokenizer: Tokenizer, chat: Chat, found: Rendered) -> Rendered:
    """A template that drops a call may still write its turn, which has then no passage in it."""
    lost = {each.part.message for each in found.dropped if each.text}
    lost -= {each.passage.part.message for each in found.placed}
    emptied = {n for n in lost if n is not None and not chat.messages[n].get("content")}
    if not emptied:
        return found
    stand_ins = StandIns(special_spellings(tokenizer), anchored=emptied)
    layout = _layout(tokenizer, chat, stand_ins)
    return (layout and _filled(layout, stand_ins.passages, found.text, {})) or found


def _forms(text: str) -> Iterator[str]:
    """The usual ways in which a template writes a passage."""
    yield text
    yield json.dumps(text, ensure_ascii=False)[1:-1]
    yield repr(text)[1:-1]
    yield json.dumps(text)[1:-1]
    yield replace_surrogates(text)[0]


def _filled(
    layout: Layout, passages: list[Passage], text: str, known: Mapping[int, str | None]
) -> Rendered | None:
    """`known` has how some passages are written, or None for those without a stand-in."""
    gaps, numbers = layout.outline.gaps, layout.outline.numbers
    if not text.startswith(gaps[0]):
        return None
    at, placed, sizes = len(gaps[0]), list[Placed](), []
    for number, before, after in zip(numbers, gaps, gaps[1:], strict=False):
        passage, written = passages[number], known.get(number)
        for form in _forms(passage.text) if written is None else [written]:
            if text.startswith(form, at) and text.startswith(after, at + len(form)):
                break
        else:
            return None
        start = at - len(passage.before) * before.endswith(passage.before)
        end = at + len(form) + len(passage.after) * after.startswith(passage.after)
        placed.append(Placed(passage, max(start, placed[-1].end if placed else 0), end))
        sizes.append(len(form) - 1)
        at += len(form) + len(after)
    if at != len(text):
        return None
    unplaced = [number for number, form in known.items() if form is None]
    seen = {*numbers, *unplaced}
    dropped = [each for number, each in enumerate(passages) if number not in seen]
    dropped += [cut for n, form in known.items() if (cut := _cut_off(passages[n], form))]
    growth = list(accumulate(sizes, initial=0))
    return Rendered(text, placed, dropped, [passages[n] for n in unplaced], layout, growth)


def _cut_off(passage: Passage, form: str | None) -> Passage | None:
    """What is missing, if the template writes only a stretch of the passage."""
    if form is None or form not in passage.text:
        return None
    rest = " ".join(passage.text.split(form, 1)).strip() if form else passage.text
    return passage._replace(text=rest) if rest else None


def _locate_one_by_one(
    tokenizer: Tokenizer, chat: Chat, text: str, passages: list[Passage]
) -> Rendered:
    """For a template that rewrites a passage, or acts on what it says."""
    if len(passages) > _MOST_TRIED_PASSAGES:
        return _untraced(tokenizer, chat, text)
    specials, divide_at = special_spellings(tokenizer), {}
    forms = _ask_for_forms(tokenizer, chat, text, passages, {})
    source = template_of(tokenizer, chat)
    switches = longest_first(tag for tag in _SWITCH.findall(source) if not specials.search(tag))
    for number, passage in enumerate(passages):
        if forms.get(number, passage.text) != passage.text and switches.search(passage.text):
            divide_at[passage.text] = re.compile(f"({switches.pattern})")
    if divide_at:  # the template looks for these tags, so they have to stay
        (divided := StandIns(specials, divide_at=divide_at)).chat(chat)
        forms = _ask_for_forms(tokenizer, chat, text, divided.passages, divide_at)
    stand_ins = StandIns(specials, lambda number: forms.get(number, "") is not None, divide_at)
    layout = _layout(tokenizer, chat, stand_ins)
    found = layout and _filled(layout, stand_ins.passages, text, forms)
    return found or _untraced(tokenizer, chat, text)


def _untraced(tokenizer: Tokenizer, chat: Chat, text: str) -> Rendered:
    """Without any stand-in, `{% generation %}` still tells what is trained on."""
    nothing = StandIns(special_spellings(tokenizer), lambda number: False)
    layout, passages = _layout(tokenizer, chat, nothing), nothing.passages
    found = layout and _filled(layout, passages, text, dict.fromkeys(range(len(passages))))
    return found or Rendered(text, unplaced=passages)


def _ask_for_forms(
    tokenizer: Tokenizer,
    chat: Chat,
    text: str,
    passages: list[Passage],
    divide_at: Mapping[str, re.Pattern[str]],
) -> dict[int, str | None]:
    """Renders the chat with one stand-in at a time, and reads off what takes its place."""
    specials = special_spellings(tokenizer)
    chats = [StandIns(specials, n.__eq__, divide_at).chat(chat) for n in range(len(passages))]
    forms: dict[int, str | None] = {}
    for number, outline in enumerate(outlines(tokenizer, chats)):
        if outline is None or outline.text != text:  # or else it is dropped
            form = _form_in(text, outline)
            # A marker that the passage does not spell is the template's answer to it.
            added = len(specials.findall(form or "")) > len(specials.findall(passages[number].text))
            forms[number] = None if added else form
    return forms


def _form_in(text: str, outline: Outline | None) -> str | None:
    """None if the stand-in changes more of the text than its own holes."""
    if outline is None or not outline.holes:
        return None
    size = (len(text) - len(outline.text)) // len(outline.holes) + 1
    form = text[outline.holes[0] : outline.holes[0] + max(size, 0)]
    return form if form.join(outline.gaps) == text else None
