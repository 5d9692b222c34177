"""Where the assistant's turns begin and end, learned by rendering the chat up to each of them.

A turn begins where the generation prompt before it ends. It ends with what the template writes
after it even when no other message follows. All of this works on skeletons, so chats of one shape
share the answer.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, takewhile
from typing import NamedTuple

from tokviz.engine.chat.chat import CONTINUE, Chat, Message, template_of
from tokviz.engine.chat.message_fields import FIRST_PLACEHOLDER, Part
from tokviz.engine.chat.skeleton import Skeleton, skeletons
from tokviz.engine.chat.stops import stop_ids
from tokviz.engine.pipeline.added_tokens import longest_first
from tokviz.engine.tokenizer.tokenizer import Tokenizer

TAG = r"<[^\s<>]{1,48}>|\[/?[A-Z][A-Z_]{2,24}\]"
WHOLE_HISTORY = 40  # messages
_LAST = (
    0xFFFD  # the sample chat's placeholders count down from here, and no real chat's come so far
)
_SAMPLE = [
    (role, chr(FIRST_PLACEHOLDER + _LAST - n))
    for n, role in enumerate(("user", "assistant", "user"))
]


class Turn(NamedTuple):
    """A span that the assistant writes.

    A message has several if the template writes something else in its middle.
    """

    message: int
    start: int
    end: int


@dataclass(frozen=True)
class TurnMarkers:
    """What a template writes around a plain answer."""

    marker: re.Pattern[str]  # an added token, or anything that is shaped like one
    stops: frozenset[str]
    in_parts: bool = False  # it takes content only as a list of parts
    prompt: str = ""  # what `add_generation_prompt` adds
    after_question: str = ""  # when nothing follows it
    before_answer: str = ""  # all between a question and its answer
    after_answer: str = ""  # when nothing follows it
    before_question: str = ""  # all between an answer and the next question

    def shared(self, first: str, second: str) -> str:
        """Returns the common start of two texts, cut back so that it splits no marker."""
        size = len(
            list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))
        )
        markers = (match for each in (first, second) for match in self.marker.finditer(each))
        return first[
            : min((m.start() for m in markers if m.start() < size < m.end()), default=size)
        ]

    def message(self, role: str, text: str) -> Message:
        return {
            "role": role,
            "content": [{"type": "text", "text": text}] if self.in_parts else text,
        }

    @property
    def answer(self) -> Message:
        return self.message(*_SAMPLE[1])

    @property
    def lacks_prompt(self) -> bool:
        header = self.before_answer.removeprefix(self.after_question)
        return not self.prompt and header != self.before_answer and bool(header.strip())

    @property
    def forced_prompt(self) -> str:
        """The generation prompt, if it follows even an answer without being asked for."""
        usual = self.shared(self.after_answer, self.before_question)
        if self.prompt or usual.rstrip() == self.after_answer.rstrip():
            return ""
        markers = list(self.marker.finditer(usual))
        end = next(
            (each for each in markers if each[0] in self.stops), markers[0] if markers else None
        )
        rest = self.after_answer[end.end() if end else 0 :]
        if not self.after_question.endswith(rest.lstrip()):
            return ""
        # An end token after every chat looks the same so far, but no answer opens with it.
        opening = self.shared(self.after_question, self.before_answer)
        return rest if opening[len(self.after_question) - len(rest.lstrip()) :].strip() else ""

    def without_forced_prompt(self, closing: str) -> str:
        return closing.removesuffix(self.forced_prompt)

    def start_in(self, gap: str, prompt: str | None) -> int:
        """Finds where a turn starts in the gap before it.

        `prompt` is what stands in the gap's place when the answer is asked for.
        """
        header = self.shared(self.prompt, self.before_answer.removeprefix(self.after_question))
        if prompt is None:
            return gap.rindex(header) + len(header) if header and header in gap else len(gap)
        start = len(self.shared(gap, prompt))
        asked = header in gap[:start]
        return start + len(header) if not asked and gap.startswith(header, start) else start

    def end_in(self, gap: str, closing: str, last: str) -> int:
        """Finds where a turn ends in the gap after it.

        `closing` is what stands in the gap's place when the chat ends with this turn. `last` is the
        very end of that chat.
        """
        closing = self.without_forced_prompt(closing)
        own = self.shared(gap, closing)
        markers = list(self.marker.finditer(own))
        if stop := next((each for each in markers if each[0] in self.stops), None):
            return stop.end()
        following = self.marker.match(gap, len(gap) - len(gap[len(own) :].lstrip()))
        if following and (
            self._ends_turn(following[0], own, closing[len(own) :].strip())
            or (last != closing and last.strip() == following[0])
        ):
            return following.end()
        return len(own.rstrip())

    def _ends_turn(self, marker: str, own: str, instead: str) -> bool:
        """Tells whether the marker after a turn's own text is its end, and not the next one's
        start.
        """
        if marker in self.stops:
            return True
        usual = self.marker.findall(self.shared(self.before_question, self.after_answer))
        if (usual and usual[-1] in own) or self.marker.findall(self.prompt)[:1] == [marker]:
            return False
        # gpt-oss ends the last turn with another token. GLM ends each with the next role's marker.
        unclosed = bool(self.before_answer) and not self.after_answer.strip()
        by_next_role = unclosed and marker not in self.before_answer
        return bool(instead) or by_next_role


def settings_of(tokenizer: Tokenizer, chat: Chat) -> str:
    """Returns a chat's template and variables without any of its content, as a key for caches."""
    kept = {k: v for k, v in chat.variables.items() if isinstance(v, str | int) and k != CONTINUE}
    return json.dumps({**kept, "chat_template": template_of(tokenizer, chat)})


@lru_cache(maxsize=16)
def turn_markers(tokenizer: Tokenizer, settings: str) -> TurnMarkers:
    """Learns what the template writes around an answer, by rendering a sample chat."""
    added = longest_first(t.content for t in tokenizer.added_tokens if t.content.strip())
    spelled = (tokenizer.added_by_id.get(i) for i in stop_ids(tokenizer))
    stops = frozenset(token.content for token in spelled if token)
    unknown = TurnMarkers(re.compile(f"{added.pattern}|{TAG}"), stops)
    tries = (_tried(tokenizer, settings, replace(unknown, in_parts=each)) for each in (False, True))
    return next(filter(None, tries), unknown)


def _tried(tokenizer: Tokenizer, settings: str, markers: TurnMarkers) -> TurnMarkers | None:
    sample = Chat.of([markers.message(*each) for each in _SAMPLE], json.loads(settings))
    chats = [sample.up_to(1), sample.up_to(1, prompted=True), sample.up_to(2), sample.up_to(3)]
    asked, prompted, answered, whole = skeletons(tokenizer, chats)
    if not (asked and prompted and answered and whole and _LAST - 1 in whole.numbers):
        return None
    return replace(
        markers,
        prompt=prompted.text[len(markers.shared(asked.text, prompted.text)) :],
        after_question=asked.gap_after(_LAST) or "",
        before_answer=whole.gap_after(_LAST) or "",
        after_answer=answered.gap_after(_LAST - 1) or "",
        before_question=whole.gap_after(_LAST - 1) or "",
    )


class Stages(NamedTuple):
    """The chat before an answer, with the generation prompt, and the chat through that answer."""

    request: Skeleton | None
    answered: Skeleton | None


def _history(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Drops the middle of a long chat, or the renderings would take quadratic time."""
    if len(messages) <= WHOLE_HISTORY:
        return messages
    roles = [each["role"] for each in messages]
    if "user" not in roles:
        return messages
    asked = len(roles) - roles[::-1].index("user")
    latest = max((n for n in range(asked, len(roles)) if roles[n] == "assistant"), default=asked)
    return (*messages[: roles.index("user")], messages[asked - 1], *messages[latest:])


def stages_of(tokenizer: Tokenizer, chat: Chat, markers: TurnMarkers) -> dict[int, Stages]:
    """Renders the chat before and through each message of the assistant."""
    numbers = [n for n, message in enumerate(chat.messages) if message["role"] == "assistant"]
    chats = []
    for number in numbers:
        history = chat.up_to(0, *_history(chat.messages[:number]))
        count = len(history.messages)
        request = history.up_to(count, prompted=True)
        chats += [history.up_to(count, markers.answer) if markers.lacks_prompt else request]
        chats += [history.up_to(count, chat.messages[number])]
    found = skeletons(tokenizer, chats)
    return dict(zip(numbers, map(Stages, found[::2], found[1::2]), strict=True))


def _speakers(whole: Skeleton, parts: list[Part], stages: dict[int, Stages]) -> list[int | None]:
    """Returns for each hole the assistant's message that it is part of, if any.

    A call's name may be written again at the head of its result, which is no part of the answer.
    """
    speakers: list[int | None] = []
    seen: Counter[int] = Counter()
    for number in whole.numbers:
        message, kind, _ = parts[number]
        seen[number] += 1
        answered = stages[message].answered if message in stages else None
        echo = seen[number] > 1 and answered and seen[number] > answered.numbers.count(number)
        speakers.append(message if message in stages and kind != "result" and not echo else None)
    return speakers


def find_turns(
    whole: Skeleton, parts: list[Part], stages: dict[int, Stages], markers: TurnMarkers
) -> list[Turn]:
    """Finds the assistant's turns in the skeleton. `parts` has the part of each field."""
    speakers = _speakers(whole, parts, stages)
    turns: list[Turn] = []
    for message, group in groupby(range(len(speakers)), speakers.__getitem__):
        if message is None:
            continue
        (request, answered), places = stages[message], list(group)
        first, last = places[0], places[-1]
        before, after = whole.gaps[first], whole.gaps[last + 1]
        prompt = None
        if request and first:
            prompt = request.gap_after(whole.numbers[first - 1])
        elif request and not markers.lacks_prompt:
            prompt = request.gaps[0]
        closing = answered.gap_after(whole.numbers[last]) if answered else None
        start = whole.holes[first] - len(before) + markers.start_in(before, prompt)
        closing = markers.after_answer if closing is None else closing
        ending = answered.gaps[-1] if answered else closing
        end = whole.holes[last] + 1 + markers.end_in(after, closing, ending)
        turns.append(Turn(message, max(start, turns[-1].end if turns else 0), end))
    return turns
