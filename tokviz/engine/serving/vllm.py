"""What vLLM 0.36 does to the body of OpenAI's chat and completion requests, by default."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tokviz.engine.chat.chat import CONTINUE, Chat, Message, template_of
from tokviz.engine.common.errors import Damaged
from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.serving.requests import Request, media_not_counted, positive, stop_strings
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer

_COMPLETION_TOKENS = 16  # the default of max_tokens, where there are no messages
_TEXT_KEYS = {
    "text": "text", "input_text": "text", "output_text": "text",
    "refusal": "refusal", "thinking": "thinking",
}  # fmt: skip
_OF_THE_TEMPLATE = (
    *("messages", "tools", "documents", "reasoning_effort", "chat_template"),
    *("chat_template_kwargs", "add_generation_prompt", CONTINUE),
)
_CONTENT = r"""\w+(?:\.content|\[['"]content['"]\])"""
_LOOP_OVER_PARTS = re.compile(rf"\{{%[-+]?\s*for\s+\w+\s+in\s+(?:{_CONTENT}|content\b)")
_MACRO = re.compile(r"macro\s+(\w+)\(\s*(\w+).*?endmacro", re.DOTALL)


def read(tokenizer: Tokenizer, body: JsonNode) -> Request:
    is_chat, findings = "messages" in body.of(dict), list[Finding]()
    options = EncodeOptions(body["add_special_tokens"].of(bool, not is_chat))
    if is_chat:
        prompt, ids = Prompt(chat=_chat(tokenizer, body, findings), options=options), None
    else:
        text, ids = _text_or_ids(body["prompt"])
        prompt = Prompt(text, options=options)
    max_tokens = positive(body["max_completion_tokens"]) or positive(body["max_tokens"])
    request = Request(
        "vLLM",
        f"Read as a {'chat' if is_chat else 'completion'} request, by vLLM's rules.",
        prompt,
        ids,
        stop_strings(body["stop"]),
        tuple(each.id() for each in body["stop_token_ids"]),
        body["ignore_eos"].of(bool, False),
        body["skip_special_tokens"].of(bool, True),
        max_tokens or (None if is_chat else _COMPLETION_TOKENS),
        unread={key: value for key, value in body.value.items() if key not in _OF_THE_TEMPLATE},
        variables=tuple(body["chat_template_kwargs"].of(dict, {})),
        cache_keys={key: body[key].value for key in ("model", "cache_salt")},
        media=tuple(map(_media_of, body["messages"])),
        findings=tuple(findings),
    )
    if limit := positive(body["truncate_prompt_tokens"]):
        cuts_the_end = body["truncation_side"].value == "right"
        return replace(request, kept=slice(limit) if cuts_the_end else slice(-limit, None))
    return request


def _media_of(message: JsonNode) -> list[object]:
    parts = message["content"] if isinstance(message["content"].value, list) else ()
    return [each.value for each in parts if _part(each)["type"] != "text"]


def _text_or_ids(prompt: JsonNode) -> tuple[str, list[int] | None]:
    if not isinstance(prompt.value, list):
        return prompt.of(str), None
    if all(isinstance(each.value, int) for each in prompt):
        return "", [each.id() for each in prompt]
    if len(prompt.value) > 1:
        raise Damaged(f"prompt holds {len(prompt.value):,} prompts, and only one can be shown")
    return _text_or_ids(next(iter(prompt)))


def _chat(tokenizer: Tokenizer, body: JsonNode, findings: list[Finding]) -> Chat:
    """Gives what the template gets. The body's own keys overrule `chat_template_kwargs`."""
    variables = dict(body["chat_template_kwargs"].of(dict, {}))
    variables["add_generation_prompt"] = body["add_generation_prompt"].of(bool, True)
    variables[CONTINUE] = body[CONTINUE].of(bool, False)
    if variables[CONTINUE] and variables["add_generation_prompt"]:
        raise Damaged(f'with {CONTINUE}, vLLM also needs "add_generation_prompt": false')
    for key in ("documents", "reasoning_effort", "chat_template"):
        variables |= {key: body[key].value} if body[key] else {}
    if effort := body["reasoning_effort"]:
        variables.setdefault("enable_thinking", effort.value != "none")
    if body["tools"]:
        variables["tools"] = [_tool(each) for each in body["tools"]]
    chat = Chat.of(body["messages"].of(list), variables)
    template = template_of(tokenizer, chat)
    keeps_parts = takes_parts(template)
    messages = [
        _message(each, number, findings, keeps_parts=keeps_parts)
        for number, each in enumerate(body["messages"])
    ]
    has_developer = any(each["role"] == "developer" for each in messages)
    if has_developer and not re.search("""["']developer["']""", template):
        messages = _with_one_system_message(messages)
    return replace(chat, messages=tuple(messages))


def takes_parts(template: str) -> bool:
    """Tells whether the template loops over a message's content, itself or in a macro."""
    for macro in _MACRO.finditer(template):
        name, parameter = macro.groups()
        is_given_content = re.search(rf"\b{name}\(\s*{_CONTENT}", template)
        if is_given_content and re.search(rf"for\s+\w+\s+in\s+{parameter}\b(?![.\[])", macro[0]):
            return True
    return bool(_LOOP_OVER_PARTS.search(_MACRO.sub("", template)))


def _tool(tool: JsonNode) -> dict[str, object]:
    """Writes a tool as vLLM's schema does: in its order, with nulls, and without other keys."""
    given = tool["function"]
    function: dict[str, object] = {"name": given["name"].of(str)}
    function |= {key: given[key].value for key in ("description", "parameters")}
    function |= {key: given[key].value for key in ("strict", "defer_loading") if given[key]}
    return {"type": "function", "function": function}


def _message(
    given: JsonNode, number: int, findings: list[Finding], *, keeps_parts: bool
) -> Message:
    role, content = given["role"].of(str), given["content"]
    parts = [_part(each) for each in ([content] if isinstance(content.value, str) else content)]
    texts = [each["text"] for each in parts if each["type"] == "text"]
    if has_media := len(texts) < len(parts):
        findings.append(media_not_counted(number))
    is_joined = not keeps_parts or (role == "tool" and not has_media)
    message: dict[str, Any] = {"role": role, "content": "\n".join(texts) if is_joined else parts}
    if role == "assistant":
        if calls := [_call(each, number, findings) for each in given["tool_calls"]]:
            message["tool_calls"] = calls
        if reasoning := given["reasoning"] or given["reasoning_content"]:
            message["reasoning"] = message["reasoning_content"] = reasoning.of(str)
    for key in ("tool_call_id", "name") if role == "tool" else ("name",):
        message |= {key: given[key].of(str)} if given[key] else {}
    return message


def _part(part: JsonNode) -> dict[str, str]:
    if isinstance(part.value, str):
        return {"type": "text", "text": part.value}
    kind = part["type"].of(str, "image")
    if kind in _TEXT_KEYS:
        return {"type": "text", "text": part[_TEXT_KEYS[kind]].of(str)}
    if medium := re.search("image|audio|video", kind):
        return {"type": medium[0]}
    raise part["type"].wrong("a kind of part that vLLM knows")


def _call(call: JsonNode, number: int, findings: list[Finding]) -> dict[str, object]:
    """Parses a call's arguments. vLLM puts an empty object in place of any that are no object."""
    function = call["function"].of(dict)
    arguments = given = function.get("arguments") or {}
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(given)
    if not isinstance(arguments, dict):
        arguments = {}
        findings.append(
            finding(
                "content-dropped",
                f"The arguments {code(str(given)[:40])} of a call in message {number + 1} are no "
                "JSON object, so the model is shown none.",
                "Send them as the model wrote them, whole.",
                f"message {number + 1}",
            )
        )
    return {**call.value, "function": {**function, "arguments": arguments}}


def _with_one_system_message(messages: list[Message]) -> list[Message]:
    """Makes the developer's messages the system's, and joins all of those at the start."""
    first = [each for each in messages if each["role"] in ("system", "developer")]
    rest = [each for each in messages if each["role"] not in ("system", "developer")]
    if first == messages[:1]:
        return [{**first[0], "role": "system"}, *rest]
    contents = (each["content"] for each in first)
    texts = (c if isinstance(c, str) else "\n".join(p.get("text", "") for p in c) for c in contents)
    return [{"role": "system", "content": "\n\n".join(filter(None, texts))}, *rest]
