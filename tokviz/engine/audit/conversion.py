"""Turns the columns of a row into what the model is trained on."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tokviz.engine.audit.forms import ChosenColumns, RowForm, form_of
from tokviz.engine.audit.given_ids import GivenIds
from tokviz.engine.chat.chat import Chat, Message
from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.common.wording import first_few, quoted
from tokviz.engine.corpus.tables.cells import from_cell, from_json
from tokviz.engine.model_input.prompt import Prompt, TrainOn
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED

_SHAREGPT_ROLES = {
    "human": "user", "gpt": "assistant", "chatgpt": "assistant", "model": "assistant",
    "observation": "tool", "function_response": "tool",
}  # fmt: skip
_SHORTENED = re.compile(r"\d,? \.\.\.,?\s+-?\d")
_THOUGHT = re.compile(r"\s*<think>.*?</think>", re.DOTALL)

# By the name that a converted row has.
HOW_CONVERTED = {
    "messages": "The messages and any tools go to the chat template as they are.",
    "ShareGPT": "`human` becomes the user, `gpt` the assistant, `function_call` a tool call of the "
    "assistant, and `observation` the tool's result. Each tool is wrapped as a function.",
    "Alpaca": "The instruction, with any input after a line feed, becomes the user's message, and "
    "the output the assistant's.",
    "prompt and completion": "Two strings are joined as they are, with no template, and lists of "
    "messages become one chat. The completion is trained on.",
    "chosen and rejected": "The prompt is followed by each answer in turn, and that answer is "
    "trained on. Both are checked, and the longer is measured.",
    "plain text": "Each text gets the tokenizer's special tokens, and all of it is trained on.",
    "ids": "The ids and labels are taken as they are. With no labels, all ids are trained on "
    "that no mask leaves out.",
}


class Converted(NamedTuple):
    form: str
    columns: dict[str, str]
    inputs: list[Prompt] | GivenIds  # two prompts for chosen and rejected


def convert(fields: Mapping[str, Any], chosen: ChosenColumns, train_on: TrainOn) -> Converted:
    """Turns a row into prompts or ids, by its form.

    `Damaged` says what is wrong, in words that follow the row's place.
    """
    if not (form := form_of(fields, chosen)):
        names = first_few([quoted(name, 30) for name in fields if fields[name] is not None], 8)
        lack = "does not have the chosen columns" if chosen else "has no known form"
        raise Damaged(f"{lack}: " + (f"its columns are {names}" if names else "it is empty"))
    if null := [column for column in form.columns.values() if fields[column] is None]:
        raise Damaged(f"has null in {quoted(null[0])}")
    row = _Row(fields, form, train_on)
    inputs = _CONVERSIONS[form.name](row)
    name = "ShareGPT" if form.name == "messages" and row.is_sharegpt else form.name
    return Converted(name, form.columns, inputs)


class _Row:
    def __init__(self, fields: Mapping[str, Any], form: RowForm, train_on: TrainOn) -> None:
        self._columns, self._train_on = form.columns, train_on
        self._parts = {part: fields[column] for part, column in form.columns.items()}
        self.is_sharegpt = False

    # The forms

    def as_messages(self) -> list[Prompt]:
        return [self._chat(self._messages("messages"), self._train_on)]

    def as_alpaca(self) -> list[Prompt]:
        answer = {"role": "assistant", "content": self._text("output")}
        return [self._chat([*self._history(), self._instruction(), answer], self._train_on)]

    def as_completion(self) -> list[Prompt]:
        return [self._answered("completion")]

    def as_pair(self) -> list[Prompt]:
        return [self._answered("chosen"), self._answered("rejected")]

    def as_text(self) -> list[Prompt]:
        return [Prompt(self._text("text"), train_on="all")]

    def as_ids(self) -> GivenIds:
        return GivenIds.of({part: self._parsed(part, list) for part in self._parts})

    # Their parts

    def _answered(self, part: str) -> Prompt:
        if self._holds_messages(part):
            answer = self._messages(part)
        elif self._holds_messages("prompt") or "instruction" in self._parts:
            answer = [{"role": "assistant", "content": self._text(part)}]
        elif "prompt" in self._parts:
            return Prompt(
                self._text("prompt"), completion=self._text(part), train_on=self._train_on
            )
        else:
            return Prompt(self._text(part), train_on="all")
        is_whole_chat = len(answer) > 1 and answer[0]["role"] in ("system", "user")
        is_one_answer = is_whole_chat or sum(each["role"] == "assistant" for each in answer) == 1
        train_on = "last" if self._train_on == "assistant" and is_one_answer else self._train_on
        request = [] if is_whole_chat else self._request()
        if train_on == "assistant":
            request = [{**m, "weight": 0} if m["role"] == "assistant" else m for m in request]
        return self._chat([*request, *answer], train_on)

    def _request(self) -> list[Message]:
        if self._holds_messages("prompt"):
            return self._messages("prompt")
        if "instruction" in self._parts:
            return [self._instruction()]
        if "prompt" in self._parts:
            return [{"role": "user", "content": self._text("prompt")}]
        return []

    def _instruction(self) -> Message:
        if not (texts := [text for text in map(self._text, ("instruction", "input")) if text]):
            raise Damaged("has no instruction")
        return {"role": "user", "content": "\n".join(texts)}

    def _history(self) -> list[Message]:
        pairs = self._parsed("history", list)
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
            raise self._wrong("history", "a list of questions with their answers")
        turns = (turn for pair in pairs for turn in zip(("user", "assistant"), pair, strict=True))
        return [{"role": role, "content": text} for role, text in turns]

    def _chat(self, messages: list[Message], train_on: TrainOn) -> Prompt:
        if (system := self._text("system")) and messages[0]["role"] != "system":
            messages = [{"role": "system", "content": system}, *messages]
        variables = dict(self._parsed("chat_template_kwargs", dict))
        if tools := self._parsed("tools", list):
            variables["tools"] = list(map(_as_function, tools)) if self.is_sharegpt else tools
        chat = Chat(tuple(messages), variables=variables)
        return Prompt(chat=chat, options=NOTHING_ADDED, train_on=train_on)

    def _holds_messages(self, part: str) -> bool:
        value = self._parts.get(part)
        if isinstance(value, str) and value.startswith(("[{", "['{")):
            listed = from_cell(value)
            first = listed[0] if isinstance(listed, list) else None
            return isinstance(first, dict) and ("role" in first or "from" in first)
        return isinstance(value, list | dict)

    def _messages(self, part: str) -> list[Message]:
        value = self._parts[part]
        listed = [value] if isinstance(value, dict) else self._parsed(part, list)
        if not listed:
            raise Damaged(f"has no messages in {quoted(self._columns[part])}")
        return [self._message(each, number) for number, each in enumerate(listed, 1)]

    def _message(self, message: object, number: int) -> Message:
        if isinstance(message, dict) and isinstance(message.get("role"), str):
            return message
        if not (isinstance(message, dict) and isinstance(role := message.get("from"), str)):
            raise Damaged(f"has no role in message {number}")
        self.is_sharegpt = True
        more = {k: v for k, v in message.items() if k not in ("from", "value") and v is not None}
        if (value := message.get("value")) is None and more.get("tool_calls"):
            value = ""
        if not isinstance(value, str):
            raise Damaged(f"has no text under 'value' in message {number}")
        if role == "function_call":
            return {**more, **_calling(value, number)}
        return {**more, "role": _SHAREGPT_ROLES.get(role, role), "content": value}

    def _text(self, part: str) -> str:
        if not isinstance(text := self._parts.get(part, ""), str):
            raise self._wrong(part, "text")
        return replace_surrogates(text)[0]

    def _parsed(self, part: str, kind: type[list[Any]] | type[dict[str, Any]]) -> Any:
        """Returns a part as a list or object, parsing it if it is a string, as in a cell of CSV."""
        if (value := self._parts.get(part, "")) == "":
            return kind()
        if isinstance(value, str):
            value = from_cell(value)
        if not isinstance(value, kind):
            if _SHORTENED.search(str(self._parts[part])):
                column = quoted(self._columns[part])
                raise Damaged(f"has a list in {column} that numpy shortened with “...” on saving")
            raise self._wrong(part, "a list" if kind is list else "an object")
        return value

    def _wrong(self, part: str, wanted: str) -> Damaged:
        found = quoted(self._parts[part], 40)
        return Damaged(f"has {found} in {quoted(self._columns[part])}, which is not {wanted}")


_CONVERSIONS: dict[str, Callable[[_Row], list[Prompt] | GivenIds]] = {
    "ids": _Row.as_ids,
    "chosen and rejected": _Row.as_pair,
    "messages": _Row.as_messages,
    "prompt and completion": _Row.as_completion,
    "Alpaca": _Row.as_alpaca,
    "plain text": _Row.as_text,
}


def _as_function(tool: object) -> object:
    is_bare = isinstance(tool, dict) and "function" not in tool
    return {"type": "function", "function": tool} if is_bare else tool


def _calling(value: str, number: int) -> Message:
    """Turns a ShareGPT `function_call` into a message. Reasoning may come before its JSON."""
    thought = match[0] if (match := _THOUGHT.match(value)) else ""
    parsed = from_json(value[len(thought) :])
    calls = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(call, dict) and {"name", "function"} & call.keys() for call in calls):
        raise Damaged(f"has a function_call in message {number} that is not JSON with a name")
    return {"role": "assistant", "content": thought, "tool_calls": list(map(_as_function, calls))}
