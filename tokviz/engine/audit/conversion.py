"""Turns the columns of a row into what the model is trained on."""

import re
from collections.abc import Callable, Mapping
from os.path import commonprefix
from typing import Any, Literal, NamedTuple

from tokviz.engine.audit.forms import ChosenColumns, RowForm, form_of
from tokviz.engine.audit.ids.given import GivenIds, whole_numbers
from tokviz.engine.chat.chat import Chat, Message
from tokviz.engine.common.arrays import shared_length
from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.common.wording import first_few, quoted
from tokviz.engine.corpus.tables.cells import from_cell, from_json
from tokviz.engine.doctor.findings import Finding, finding
from tokviz.engine.model_input.prompt import Prompt, TrainOn
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED

SHAREGPT_ROLES = {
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
    "ids of a pair": "Each answer follows the prompt's ids, and the longer is measured.",
    "messages and a rejected answer": "The rejected answer takes the place of the last one. Both "
    "chats are checked, and the longer is measured.",
    "prompts": "These have no answers, so they are only measured. A chat ends with the "
    "generation prompt.",
}
_LEARNED = {"assistant": "every answer", "last": "the last answer", "all": "every token"}


class Reading(NamedTuple):
    """How a row was understood."""

    form: str
    kind: Literal["chat", "text", "ids"]
    learned: str  # what is trained on, in words; empty for a prompt with no answer


class Converted(NamedTuple):
    reading: Reading
    columns: dict[str, str]
    inputs: list[Prompt] | list[GivenIds]  # two for a pair, the chosen one first
    findings: list[Finding]
    request: Prompt | None = None  # if given, all after its ids is trained on


def convert(
    fields: Mapping[str, Any], chosen: ChosenColumns, train_on: TrainOn, are_prompts: bool
) -> Converted:
    """Turns a row into prompts or ids, by its form.

    With `are_prompts`, messages that have no answer are a prompt. `Damaged` says what is wrong, in
    words that follow the row's place.
    """
    if not (form := form_of(fields, chosen)):
        names = first_few([quoted(name, 30) for name in fields if fields[name] is not None], 8)
        lack = "does not have the chosen columns" if chosen else "has no known form"
        raise Damaged(f"{lack}: " + (f"its columns are {names}" if names else "it is empty"))
    if null := [column for column in form.columns.values() if fields[column] is None]:
        raise Damaged(f"has null in {quoted(null[0])}")
    row = _Row(fields, form, train_on, are_prompts)
    inputs = _CONVERSIONS[form.name](row)
    return Converted(row.reading(inputs), row.columns, inputs, row.findings, row.request)


def unwrapped(fields: dict[str, Any]) -> dict[str, Any] | None:
    """Returns the row that a text spells as JSON, if that is all it holds and has a known form."""
    text = fields.get("text")
    if len(fields) == 1 and isinstance(text, str) and text.startswith(('{"', '[{"')):
        value = from_json(text)
        if isinstance(value, list) and all(isinstance(m, dict) and "role" in m for m in value):
            return {"messages": value}
        if isinstance(value, dict) and form_of(value, {}):
            return value
    return None


class _Row:
    def __init__(
        self, fields: Mapping[str, Any], form: RowForm, train_on: TrainOn, are_prompts: bool
    ) -> None:
        self._form, self._train_on, self._are_prompts = form.name, train_on, are_prompts
        self._parts = {part: fields[column] for part, column in form.columns.items()}
        self._is_sharegpt = False
        self.columns = form.columns  # those that were read
        self.findings: list[Finding] = []
        self.request: Prompt | None = None

    def reading(self, inputs: list[Prompt] | list[GivenIds]) -> Reading:
        first, form = inputs[0], self._form
        if isinstance(first, GivenIds):
            return Reading(form, "ids", "what the labels and masks mark")
        if form == "prompts":
            learned = ""
        elif self.request:
            learned = "all after the prompt"
        elif first.train_on != "all" and (len(inputs) > 1 or form == "prompt and completion"):
            learned = "both answers of a pair" if len(inputs) > 1 else "the completion"
        else:
            learned = _LEARNED[first.train_on]
        name = "ShareGPT" if form == "messages" and self._is_sharegpt else form
        return Reading(name, "chat" if first.chat else "text", learned)

    # The forms

    def as_messages(self) -> list[Prompt]:
        messages = self._messages("messages")
        if self._are_prompts and self._train_on != "all" and _is_unanswered(messages):
            return self._asking(messages)
        return [self._chat(messages, self._train_on)]

    def as_alpaca(self) -> list[Prompt]:
        if self._holds_messages("instruction"):
            request = self._messages("instruction")
            if self.columns["output"].lower() == "answer":  # which a reward is computed from
                self._leave_unread("output")
                return self._asking(request)
            self._leave_unread("input", "history")
        else:
            request = [*self._history(), self._instruction()]
        answer = {"role": "assistant", "content": self._text("output")}
        return [self._chat([*request, answer], self._train_on)]

    def as_completion(self) -> list[Prompt]:
        return [self._answered("completion")]

    def as_pair(self) -> list[Prompt]:
        pair = [self._answered("chosen"), self._answered("rejected")]
        chosen, rejected = pair
        if chosen.chat and rejected.chat:
            self._compare_chats(chosen.chat, rejected.chat)
        elif not (chosen.chat or rejected.chat or "prompt" in self._parts):
            shared = commonprefix([chosen.text, rejected.text])  # noqa: RUF071 - not paths
            if not shared.strip():
                self._prompts_differ("The two texts share no beginning, and there is no prompt.")
            if self._train_on != "all":
                self.request = Prompt(shared.removesuffix(" "))
        return pair

    def as_rejected_answer(self) -> list[Prompt]:
        messages = self._messages("messages")
        if messages[-1]["role"] != "assistant":
            raise Damaged("has a rejected answer, and no last answer that it could replace")
        self._parts |= {"prompt": messages[:-1], "chosen": messages[-1:]}
        self.columns = {**self.columns, "prompt": self.columns["messages"]}
        return self.as_pair()

    def as_text(self) -> list[Prompt]:
        return [Prompt(self._text("text"), train_on="all")]

    def as_prompt(self) -> list[Prompt]:
        if self._holds_messages("prompt"):
            return self._asking(self._messages("prompt"))
        return [Prompt(self._text("prompt"))]

    def as_ids(self) -> list[GivenIds]:
        return [GivenIds.of({part: self._parsed(part, list) for part in self._parts})]

    def as_pair_of_ids(self) -> list[GivenIds]:
        prompt = self._parsed("prompt_ids", list)
        sides = [self._parsed(f"{name}_ids", list) for name in ("chosen", "rejected")]
        size = len(prompt) or shared_length(*(whole_numbers("ids", side) for side in sides))
        if any(side[: len(prompt)] != prompt for side in sides):  # or else they hold it already
            sides = [prompt + side for side in sides]
        pair = []
        for name, ids in zip(("chosen", "rejected"), sides, strict=True):
            parts = {"input_ids": ids, "loss_mask": [at >= size for at in range(len(ids))]}
            if labels := self._parsed(f"{name}_labels", list):
                parts = {"input_ids": ids, "labels": labels}
            pair.append(GivenIds.of(parts))
        return pair

    # Their parts

    def _leave_unread(self, *parts: str) -> None:
        self.columns = {part: name for part, name in self.columns.items() if part not in parts}

    def _asking(self, messages: list[Message]) -> list[Prompt]:
        self._form = "prompts"
        return [self._chat(messages, "last", prompted=True)]

    def _compare_chats(self, chosen: Chat, rejected: Chat) -> None:
        for number, (one, other) in enumerate(zip(chosen.messages, rejected.messages), 1):  # noqa: B905
            if any(one.get(key) != other.get(key) for key in ("role", "content", "tool_calls")):
                if not one["role"] == other["role"] == "assistant":
                    self._prompts_differ(
                        f"The chats differ in message {number}, which is no answer."
                    )
                return

    def _prompts_differ(self, message: str) -> None:
        fix = "Give both answers the same prompt, or the model learns to prefer a question."
        self.findings.append(finding("pair-prompts-differ", message, fix, "the pair"))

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

    def _chat(self, messages: list[Message], train_on: TrainOn, prompted: bool = False) -> Prompt:
        if isinstance(given := self._parts.get("system"), dict) and "parts" in given:
            self._parts["system"] = _of_parts(given)["content"]
        if self._parts.get("system") and messages[0]["role"] == "system":
            self._leave_unread("system")
        if (system := self._text("system")) and messages[0]["role"] != "system":
            messages = [{"role": "system", "content": system}, *messages]
        variables = dict(self._parsed("chat_template_kwargs", dict))
        if tools := self._parsed("tools", list):
            variables["tools"] = list(map(_as_function, tools)) if self._is_sharegpt else tools
        documents = self._parts.get("documents")
        if isinstance(documents, list) and all(isinstance(each, dict) for each in documents):
            variables |= {"documents": documents} if documents else {}
        elif documents is not None:
            self._leave_unread("documents")
        chat = Chat(tuple(messages), prompted, variables=variables)
        return Prompt(chat=chat, options=NOTHING_ADDED, train_on=train_on)

    def _holds_messages(self, part: str) -> bool:
        value = self._parts.get(part)
        if isinstance(value, str) and value.startswith(("[{", "['{", '"[{')):
            listed = _from_cell(value)
            first = listed[0] if isinstance(listed, list) else None
            return isinstance(first, dict) and ("role" in first or "from" in first)
        return isinstance(value, list | dict)

    def _messages(self, part: str) -> list[Message]:
        value = self._parts[part]
        listed = [value] if isinstance(value, dict) else self._parsed(part, list)
        if not listed:
            raise Damaged(f"has no messages in {quoted(self.columns[part])}")
        return [self._message(each, number) for number, each in enumerate(listed, 1)]

    def _message(self, message: object, number: int) -> Message:
        if isinstance(message, dict) and isinstance(message.get("role"), str):
            return (
                _of_parts(message) if "parts" in message and "content" not in message else message
            )
        if not (isinstance(message, dict) and isinstance(role := message.get("from"), str)):
            raise Damaged(f"has no role in message {number}")
        self._is_sharegpt = True
        more = {k: v for k, v in message.items() if k not in ("from", "value") and v is not None}
        if (value := message.get("value")) is None and more.get("tool_calls"):
            value = ""
        if not isinstance(value, str):
            raise Damaged(f"has no text under 'value' in message {number}")
        if role == "function_call":
            return {**more, **_calling(value, number)}
        return {**more, "role": SHAREGPT_ROLES.get(role, role), "content": value}

    def _text(self, part: str) -> str:
        if not isinstance(text := self._parts.get(part, ""), str):
            raise self._wrong(part, "text")
        return replace_surrogates(text)[0]

    def _parsed(self, part: str, kind: type[list[Any]] | type[dict[str, Any]]) -> Any:
        """Returns a part as a list or object, parsing it if it is a string, as in a cell of CSV."""
        if (value := self._parts.get(part, "")) == "":
            return kind()
        if isinstance(value, str):
            value = _from_cell(value)
        if not isinstance(value, kind):
            if _SHORTENED.search(str(self._parts[part])):
                column = quoted(self.columns[part])
                raise Damaged(f"has a list in {column} that numpy shortened with “...” on saving")
            raise self._wrong(part, "a list" if kind is list else "an object")
        return value

    def _wrong(self, part: str, wanted: str) -> Damaged:
        found = quoted(self._parts[part], 40)
        return Damaged(f"has {found} in {quoted(self.columns[part])}, which is not {wanted}")


_CONVERSIONS: dict[str, Callable[[_Row], list[Prompt] | list[GivenIds]]] = {
    "ids": _Row.as_ids,
    "chosen and rejected": _Row.as_pair,
    "messages": _Row.as_messages,
    "prompt and completion": _Row.as_completion,
    "Alpaca": _Row.as_alpaca,
    "plain text": _Row.as_text,
    "prompts": _Row.as_prompt,
    "ids of a pair": _Row.as_pair_of_ids,
    "messages and a rejected answer": _Row.as_rejected_answer,
}


def _from_cell(text: str) -> Any:
    """Parses a cell, and again if it was made JSON twice."""
    value = from_cell(text)
    return from_cell(value) if isinstance(value, str) else value


def _is_unanswered(messages: list[Message]) -> bool:
    return messages[-1]["role"] == "user" and all(m["role"] in ("system", "user") for m in messages)


def _of_parts(message: dict[str, Any]) -> Message:
    """Turns a message of Gemini's into a usual one. Parts that are not text stay parts."""
    given = message["parts"] if isinstance(message["parts"], list) else [message["parts"]]
    parts = [each if isinstance(each, dict) else {"text": each} for each in given]
    content: object
    if all(isinstance(each.get("text"), str) for each in parts):
        content = "".join(each["text"] for each in parts)
    else:
        content = [{"type": next(iter(each), ""), **each} for each in parts]
    role = message.get("role", "system")
    others = {key: value for key, value in message.items() if key != "parts"}
    return {**others, "role": SHAREGPT_ROLES.get(role, role), "content": content}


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
