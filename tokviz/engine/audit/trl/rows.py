"""Turns a row into what trl encodes, and says where trl would fail or misread it.

trl chooses the form once, by the first row, and takes columns only under its own names.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from tokviz.engine.audit.conversion import SHAREGPT_ROLES, Converted, Reading
from tokviz.engine.audit.forms import ChosenColumns
from tokviz.engine.audit.ids.given import GivenIds
from tokviz.engine.audit.trl.settings import TrlSettings
from tokviz.engine.audit.trl.tokenizer_changes import template_folder
from tokviz.engine.chat.chat import Chat, Message
from tokviz.engine.chat.layout import GENERATION_TAG
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.common.wording import first_few, quoted
from tokviz.engine.corpus.tables.cells import from_json
from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.editing.edits import spelling_of
from tokviz.engine.model_input.prompt import Prompt, TrainOn, is_masked
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer

Fields = Mapping[str, Any]
Content = str | list[Message]
_CHAT_COLUMNS = ("prompt", "chosen", "rejected", "completion", "messages")
_SFT_ONLY = ("packing", "assistant_only_loss", "completion_only_loss", "eos_token")
_CONVERT = "Convert the set to `messages`, to `prompt` and `completion`, or to `text`."


class TrlFails(TokvizError):
    """A row at which trl would stop with an error. The arguments are the cause and the fix."""


def is_for_dpo(first: Fields) -> bool:
    return "chosen" in first and "rejected" in first


def require_fitting(settings: TrlSettings, first: Fields) -> None:
    names = (*_SFT_ONLY, "chat_template_path") if is_for_dpo(first) else ()
    if unknown := [name for name in names if getattr(settings, name)]:
        raise TokvizError(
            f"These rows are pairs, and trl's DPOConfig has no {unknown[0]}. Leave it out."
        )


def renamed(fields: Fields, chosen: ChosenColumns) -> Fields:
    """Gives the chosen columns trl's names, as the user's script will have to."""
    if not chosen:
        return fields
    others = {k: v for k, v in fields.items() if k not in chosen and k not in chosen.values()}
    return others | {part: fields[name] for part, name in chosen.items() if name in fields}


def has_own_mask(tokenizer: Tokenizer) -> bool:
    return bool(GENERATION_TAG.search(tokenizer.meta.chat_templates.get("default", "")))


def _is_chat(value: object, key: str = "role") -> bool:
    return isinstance(value, list) and bool(value) and type(value[0]) is dict and key in value[0]


def _misread(title: str, message: str, fix: str) -> Finding:
    return finding("trainer-misreads", message, fix, "the row", title=title)


class TrlRow:
    def __init__(
        self, tokenizer: Tokenizer, settings: TrlSettings, first: Fields, fields: Fields
    ) -> None:
        self._tokenizer, self._settings, self._first = tokenizer, settings, first
        self._fields = fields
        self._is_sharegpt = _is_chat(first.get("conversations"), "from") and not is_for_dpo(first)
        self._are_chats = self._is_sharegpt or any(_is_chat(first.get(c)) for c in _CHAT_COLUMNS)
        self._columns: dict[str, str] = {}  # those that were read
        self._findings: list[Finding] = []

    def converted(self) -> Converted:
        """Raises `TrlFails` where trl would raise an error."""
        self._require_trainable()
        if is_for_dpo(self._first):
            return self._pair()
        if "input_ids" in self._first:
            return self._ids()
        if "prompt" in self._first:
            return self._completion()
        if self._settings.completion_only_loss:
            self._findings.append(
                _misread(
                    "completion_only_loss has no effect",
                    "It needs `prompt` and `completion`, so here the prompt is trained on too.",
                    "Divide the rows into those columns, or for chats use `assistant_only_loss`.",
                )
            )
        field = self._settings.dataset_text_field
        is_stray_text = self._fields.get("messages") is None and self._fields.get(field) is not None
        if self._are_chats and is_stray_text and not self._is_sharegpt:
            self._are_chats = False
            message = "The first row is a chat, so trl appends none to the texts of this set."
            self._findings.append(_misread("a text gets no end token", message, _CONVERT))
            return self._result("plain text", [self._content(field)])
        if self._are_chats:
            messages = self._content("conversations" if self._is_sharegpt else "messages")
            return self._result("ShareGPT" if self._is_sharegpt else "messages", [messages])
        return self._result("plain text", [self._ended(field)])

    def _require_trainable(self) -> None:
        model = self._tokenizer.meta.configs.get("config.json", {})
        if "prompt" in self._fields and "prompt" not in self._first:
            raise TrlFails(
                "It has a `prompt` and the first row has none, but trl takes one form for all.",
                "Give every row a `prompt`, or none.",
            )
        if {"image", "images"} & self._fields.keys() and "vision_config" not in model:
            raise TrlFails(
                "It has a column of images, and this is no vision model.", "Remove that column."
            )
        if not self._settings.assistant_only_loss:
            return
        if self._is_sharegpt or not self._are_chats:
            raise TrlFails(
                "`assistant_only_loss` needs messages with `role` and `content`.",
                "Convert the rows to such messages, or leave the setting out.",
            )
        if not has_own_mask(self._tokenizer) and template_folder(self._tokenizer.meta.python):
            raise TrlFails(
                "`assistant_only_loss` needs `{% generation %}` in the template, and trl has no "
                "training template for this one.",
                "Mark the answers in a copy, and give that as `chat_template_path`.",
            )

    # The forms

    def _ids(self) -> Converted:
        wants_completion = self._settings.completion_only_loss
        if wants_completion is None:
            wants_completion = "prompt" in self._first and "completion" in self._first
        names = ["labels"] if "labels" in self._first else ["assistant_masks", "completion_mask"]
        if "completion_mask" in self._first and len(names) > 1 and not wants_completion:
            names.pop()
            self._columns["completion_mask"] = "completion_mask"
            self._findings.append(
                _misread(
                    "trl ignores `completion_mask`",
                    "So the prompt is trained on too.",
                    "Set `completion_only_loss` to true.",
                )
            )
        read = [name for name in ("input_ids", *names, "seq_lengths") if name in self._first]
        parts = {name: self._value(name, list, "a list") for name in read}
        if isinstance(mask := self._fields.get("attention_mask"), list):
            # trl makes a mask of its own, so this one only tells which labels are on padding.
            self._columns["attention_mask"] = "attention_mask"
            parts |= {"labels": GivenIds.of(parts).labels.tolist(), "attention_mask": mask}
        reading = Reading("ids", "ids", "what the labels and masks mark")
        return Converted(reading, self._columns, [GivenIds.of(parts)], self._findings)

    def _completion(self) -> Converted:
        if "completion" not in self._first:
            raise TrlFails(
                "Where there is a `prompt`, trl needs a `completion`.",
                "Remove the column `prompt`, or put the answer into `completion`.",
            )
        prompt = self._content("prompt")
        text = self._fields.get(field := self._settings.dataset_text_field)
        if self._are_chats:
            completion = self._content("completion")
        elif isinstance(text, str) and not text.endswith(self._end_token):
            completion = self._content("completion")
            self._findings.append(
                _misread(
                    "the completion gets no end token",
                    f"trl appends it to `{field}` instead, which it does not train on.",
                    f"Remove the column `{field}`.",
                )
            )
        else:
            completion = self._ended("completion")
        if self._settings.completion_only_loss is False:
            return self._result("prompt and completion", [_joined(prompt, completion)])
        return self._result("prompt and completion", [completion], prompt, "the completion")

    def _pair(self) -> Converted:
        chosen, rejected = map(self._content, ("chosen", "rejected"))
        if "prompt" in self._first:
            prompt = self._content("prompt")
            if self._are_chats and chosen[:1] == prompt[:1]:
                self._findings.append(
                    _misread(
                        "the prompt is there twice",
                        "The answers begin with the prompt, and trl puts `prompt` before them.",
                        "Remove the column `prompt`.",
                    )
                )
        else:
            size = _shared_size(chosen, rejected)
            prompt, chosen, rejected = chosen[:size], chosen[size:], rejected[size:]
            if prompt == []:
                raise TrlFails(
                    "The two chats share no first message, so trl finds no prompt.",
                    "Begin both with the same prompt, or give it in `prompt`.",
                )
        answers = [self._with_end(a) if isinstance(a, str) else a for a in (chosen, rejected)]
        return self._result("chosen and rejected", answers, prompt, "all after the prompt")

    # Their parts

    def _result(
        self, form: str, rests: list[Content], prompt: Content | None = None, learned: str = ""
    ) -> Converted:
        """Makes an input of the prompt with each of `rests`."""
        inputs: list[Prompt] = []
        for rest in rests:
            whole = rest if prompt is None else _joined(prompt, rest)
            if isinstance(whole, list):
                self._findings += self._misread_messages(whole)
                inputs.append(self._chat(whole, prompted=False))
            elif isinstance(prompt, str) and "prompt" in self._first:
                inputs.append(Prompt(prompt, completion=str(rest)))
            else:
                inputs.append(Prompt(whole, train_on="all"))
        request = None
        if prompt is not None:
            request = Prompt(prompt) if isinstance(prompt, str) else self._chat(prompt, True)
        if self._settings.assistant_only_loss:
            learned = "each answer in the completion" if learned else "every answer"
        reading = Reading(form, "chat" if self._are_chats else "text", learned or "every token")
        return Converted(reading, self._columns, inputs, self._findings, request)

    def _chat(self, messages: list[Message], prompted: bool) -> Prompt:
        chat = Chat(tuple(messages), prompted, variables=self._variables)
        train_on: TrainOn = "assistant" if self._settings.assistant_only_loss else "all"
        return Prompt(chat=chat, options=NOTHING_ADDED, train_on=train_on)

    @cached_property
    def _variables(self) -> dict[str, Any]:
        variables = {}
        if (tools := self._fields.get("tools")) is not None:
            self._columns["tools"] = "tools"
            if isinstance(tools, str) and (tools := from_json(tools)) is None:
                raise TrlFails("`tools` is a text that is not JSON.", "Make it JSON, or null.")
            variables = {"tools": tools} if tools else {}
        if (name := "chat_template_kwargs") in self._first or name in self._fields:
            variables |= self._value(name, dict, "an object")
        return variables

    def _misread_messages(self, messages: list[Message]) -> Iterator[Finding]:
        if roles := [each["role"] for each in messages if each["role"] in SHAREGPT_ROLES]:
            yield _misread(
                "trl keeps ShareGPT's roles",
                f"The template gets the role {code(roles[0])}, and not "
                f"`{SHAREGPT_ROLES[roles[0]]}`.",
                "Convert the rows to `messages`, with the roles `user`, `assistant` and `tool`.",
            )
        in_prompt = len(self._fields["prompt"]) if "prompt" in self._columns else 0
        answers = (each for each in messages[in_prompt:] if each["role"] == "assistant")
        if any(map(is_masked, answers)):
            yield _misread(
                "trl ignores the weight of a turn",
                "An answer is marked as not to be learned, and is trained on all the same.",
                "Move it into `prompt`, with the answer to learn in `completion`.",
            )

    def _content(self, column: str) -> Content:
        if not self._are_chats:
            return replace_surrogates(self._value(column, str, "a text"))[0]
        messages = self._value(column, list, "a list of messages")
        if self._is_sharegpt and all(isinstance(each, dict) for each in messages):
            keys = {"from": "role", "value": "content"}
            messages = [{keys.get(k, k): v for k, v in each.items()} for each in messages]
        if not messages or not all(_is_chat([each]) for each in messages):
            raise TrlFails(f"`{column}` is no list of messages that each have a `role`.", _CONVERT)
        return list(messages)

    def _value(self, column: str, kind: type, wanted: str) -> Any:
        self._columns[column] = column
        if column not in self._first and column not in self._fields:
            names = first_few(list(map(code, self._first)), 8)
            raise TrlFails(f"trl looks for the column `{column}`, and finds {names}.", _CONVERT)
        if not isinstance(value := self._fields.get(column), kind):
            found = "missing" if value is None else quoted(value, 40)
            raise TrlFails(
                f"trl needs {wanted} in `{column}`, and here it is {found}.",
                f"Give every row {wanted} there: trl takes one form for the whole set.",
            )
        return value

    @property
    def _end_token(self) -> str:
        if not (role := self._tokenizer.meta.roles.get("eos")):
            raise TrlFails("The tokenizer has no end token to append.", "Set `eos_token`.")
        return spelling_of(self._tokenizer, role.id)

    def _with_end(self, text: str) -> str:
        return text if text.endswith(self._end_token) else text + self._end_token

    def _ended(self, column: str) -> str:
        return self._with_end(str(self._content(column)))


def _joined(first: Any, second: Any) -> Content:
    joined: Content = first + second
    return joined


def _shared_size(chosen: Content, rejected: Content) -> int:
    """Counts the messages or characters that trl takes as the prompt of two whole answers.

    It steps back over one space. If nothing differs, it leaves the last one to the answers.
    """
    if not (size := min(len(chosen), len(rejected))):
        raise TrlFails("An answer is empty, so trl finds no prompt.", "Leave the row out.")
    for at in range(size):
        if chosen[at] != rejected[at]:
            return at - 1 if chosen[at - 1] == " " else at
    return size - 1
