"""What Ollama does to the body of a chat or generate request, for a model with a Jinja template."""

from collections.abc import Mapping
from typing import Any

from tokviz.engine.chat.chat import CONTINUE, Chat, Message
from tokviz.engine.common.errors import Damaged
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.serving.bodies import Document
from tokviz.engine.serving.requests import Request, media_not_counted, positive, stop_strings
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED

_OWN_KEYS = {"options", "think", "keep_alive", "format", "raw", "template", "truncate", "shift"}
_OWN_KEYS_OF_GENERATE = {"system", "images", "context"}
_OWN_KEYS_OF_A_MESSAGE = {"images", "tool_name"}
_RULES = (
    "Read as a request to Ollama. Its own Go templates are not run: this is the model's Jinja "
    "template, and Ollama's may write the chat differently."
)


def is_for_ollama(body: Document) -> bool:
    """Tells whether the body has a key that only Ollama's have."""
    if not isinstance(messages := body.get("messages"), list):
        return bool((_OWN_KEYS | _OWN_KEYS_OF_GENERATE) & body.keys())
    in_messages = (key for each in messages if isinstance(each, Mapping) for key in each)
    return bool(_OWN_KEYS & body.keys() or _OWN_KEYS_OF_A_MESSAGE.intersection(in_messages))


def read(body: JsonNode) -> Request:
    for key in ("template", "suffix", "context"):
        if body[key].value:
            raise Damaged(f"it has {key}, which only Ollama's own Go templates can render")
    options, given = body["options"], list(body["messages"] if "messages" in body.value else [body])
    read_keys = ("messages", "tools", "think") if "messages" in body.value else ("system", "think")
    if body["raw"].of(bool, False):
        prompt, rules = Prompt(body["prompt"].of(str)), "Read as a raw request to Ollama."
    else:
        prompt, rules = Prompt(chat=_chat(body), options=NOTHING_ADDED), _RULES
    return Request(
        "Ollama",
        rules,
        prompt,
        stop=stop_strings(options["stop"]),
        max_tokens=positive(options["num_predict"]),
        context=positive(options["num_ctx"]),
        unread={key: value for key, value in body.value.items() if key not in read_keys},
        cache_keys={"model": body["model"].value, "num_ctx": options["num_ctx"].value},
        media=tuple(each["images"].of(list, []) for each in given),
        findings=tuple(
            media_not_counted(n) for n, each in enumerate(given) if each["images"].value
        ),
    )


def _chat(body: JsonNode) -> Chat:
    """Gives what the template gets. An answer that comes last is left open."""
    if "messages" in body.value:
        messages = list(map(_message, body["messages"]))
    else:
        turns = {"system": body["system"].of(str, ""), "user": body["prompt"].of(str)}
        messages = [
            {"role": r, "content": text} for r, text in turns.items() if text or r == "user"
        ]
    variables: dict[str, Any] = {"tools": body["tools"].of(list)} if body["tools"].value else {}
    if think := body["think"]:
        variables["enable_thinking"] = bool(think.value)
        variables |= {"reasoning_effort": think.value} if isinstance(think.value, str) else {}
    if messages and messages[-1]["role"] == "assistant":
        variables[CONTINUE] = True
    return Chat.of(messages, variables)


def _message(given: JsonNode) -> Message:
    message = {"role": given["role"].of(str).lower(), "content": given["content"].of(str, "")}
    for call in given["tool_calls"]:
        call["function"]["arguments"].of(dict, {})  # Ollama refuses a string
    names = {"tool_calls": "tool_calls", "tool_call_id": "tool_call_id", "tool_name": "name"}
    return message | {name: given[key].value for key, name in names.items() if given[key].value}
