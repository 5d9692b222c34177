"""Rules about what a template makes of one chat."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from tokviz.engine.chat.chat import CONTINUE, REASONING_KEYS, Chat, Message, template_of
from tokviz.engine.chat.message_fields import Part
from tokviz.engine.chat.provenance import Placed
from tokviz.engine.chat.skeleton import without_placeholders
from tokviz.engine.common.wording import first_few
from tokviz.engine.doctor.findings import Finding, and_more, code, finding, named, place_of
from tokviz.engine.doctor.rule_table import Severity
from tokviz.engine.doctor.rules import template_rules
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt, unplaced_answers
from tokviz.engine.pipeline.columns import ADDED
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_MOST_REPORTED = 20
_PRINTED_PART = re.compile(r"""'\w+': \[?['"](?:\s|\\[nt]|<think>)*\Z""")
_KNOWN_ROLES = ("system", "developer", "user", "assistant", "tool", "ipython", "function")
_USUAL_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}


def _capitalized(part: object) -> str:
    return str(part)[0].upper() + str(part)[1:]


def _is_data(content: object) -> bool:
    """Tells whether the content is neither text nor a list of parts."""
    if isinstance(content, list | tuple):
        return not all(isinstance(each, dict) and "type" in each for each in content)
    return isinstance(content, dict | int | float)


def _fix_for_dropped(chat: Chat, part: Part) -> str:
    assert part.message is not None
    message = chat.messages[part.message]
    role = str(message["role"])
    if part.kind != "call" and _is_data(message.get("content")):
        return "Give the content as a string, with `json.dumps`."
    if part.kind in ("call", "result"):
        return "Use a template that supports tools."
    if role in _USUAL_ROLES:
        return f"Change the role {code(role)} to `{_USUAL_ROLES[role]}`."
    if role not in ("system", "user", "assistant"):
        return f"Change the role {code(role)} to one that the template knows."
    if role == "system":
        return "Move its text into the first message."
    if isinstance(message.get("content"), list):
        return "Give the content as one string."
    if message.get("tool_calls"):
        return "Put the text and the calls into messages of their own."
    return "Change the message, or use a template that writes it."


def _dropped_reasoning(chat: Chat, parts: list[Part]) -> Iterator[Finding]:
    """Reports reasoning that is left out: a warning after the user's last message, else a note."""
    asked = max((n for n, each in enumerate(chat.messages) if each["role"] == "user"), default=-1)
    groups: dict[Severity, list[str]] = defaultdict(list)
    for part in parts:
        groups["warning" if (part.message or 0) > asked else "note"].append(part.owner)
    for severity, owners in groups.items():
        usual = severity == "note"
        yield finding(
            "content-dropped",
            f"The template leaves out the reasoning of {first_few(owners, _MOST_REPORTED)}, "
            + ("as many do for earlier turns." if usual else "so the model cannot learn from it."),
            "To train on it, make a row that ends with that turn."
            if usual
            else "Train with a template that keeps reasoning.",
            owners[0],
            severity=severity,
            title="earlier reasoning is left out" if usual else "the reasoning is left out",
        )


def content_dropped(tokenizer: Tokenizer, chat: Chat, model_input: ModelInput) -> Iterator[Finding]:
    assert model_input.rendered
    if not (parts := model_input.rendered.dropped_parts):
        return
    of_messages = [each for each in parts if each.message is not None and each.kind != "reasoning"]
    for count, part in enumerate(of_messages[:_MOST_REPORTED], 1):
        what = f"{code(parts[part][:40])} in {part}" if parts[part] else f"The media of {part}"
        message = f"{what} is not in what the model receives."
        message += and_more(len(of_messages) - count + 1) if count == _MOST_REPORTED else ""
        yield finding("content-dropped", message, _fix_for_dropped(chat, part), part.owner)
    for kind in ("tool", "document"):
        if listed := [part for part in parts if part.kind == kind]:
            yield finding(
                "content-dropped",
                f"The template leaves out {listed[0]}, {code(parts[listed[0]][:40])}, so the model "
                f"does not know of it.{and_more(len(listed))}",
                f"Use a template that supports {kind}s, or describe them in the system message.",
                listed[0].owner,
            )
    yield from _dropped_reasoning(chat, [part for part in parts if part.kind == "reasoning"])


def _given_as_json(message: Message) -> list[str]:
    """Returns the arguments of the message's calls, where they are strings."""
    functions = (
        call.get("function", call) for call in message["tool_calls"] if isinstance(call, dict)
    )
    arguments = (each.get("arguments") for each in functions if isinstance(each, dict))
    return [each.strip() for each in arguments if isinstance(each, str)]


def _garbling(chat: Chat, text: str, placed: Placed) -> tuple[str, str] | None:
    """Says what went wrong with a field, and the fix."""
    (part, given, _, _), start, end = placed
    if part.message is None:
        return None
    if part.kind == "call":
        escaped = '"' in given and '\\"' in text[start:end] and given not in text[start:end]
        if escaped and given in _given_as_json(chat.messages[part.message]):
            return (
                "has its arguments as a JSON string, and the template encodes them again",
                "Parse the arguments into an object, with `json.loads`.",
            )
        return None
    listed = isinstance(chat.messages[part.message].get("content"), list | tuple)
    if listed and _PRINTED_PART.search(text, max(start - 40, 0), start):
        return (
            "is a list of parts, and the template prints it as Python would",
            "Give the content as one string.",
        )
    return None


def content_garbled(tokenizer: Tokenizer, chat: Chat, model_input: ModelInput) -> Iterator[Finding]:
    rendered = model_input.rendered
    assert rendered
    found = [
        (each, how) for each in rendered.placed if (how := _garbling(chat, rendered.text, each))
    ]
    for (message_field, start, end), (what, fix) in found[:1]:
        shown = code(rendered.text[max(start - 20, 0) : start + 30])
        yield finding(
            "content-garbled",
            f"{_capitalized(message_field.part)} {what}: {shown}."
            + and_more(len({each.message_field.part for each, _ in found})),
            fix,
            message_field.part.owner,
            model_input.covering(start, end),
        )


def _function_in(entry: object) -> Mapping[str, Any]:
    function = entry.get("function", entry) if isinstance(entry, Mapping) else None
    return function if isinstance(function, Mapping) else {}


def _properties(tool: object) -> Mapping[str, Any]:
    parameters = _function_in(tool).get("parameters")
    properties = parameters.get("properties") if isinstance(parameters, Mapping) else None
    return properties if isinstance(properties, Mapping) else {}


def null_arguments(tokenizer: Tokenizer, chat: Chat, model_input: ModelInput) -> Iterator[Finding]:
    """Reports the nulls that a table fills in, as it gives every row the keys of all rows."""
    tools = chat.variables.get("tools")
    schemas = [_properties(each) for each in tools] if isinstance(tools, list | tuple) else []
    null = [name for each in schemas for name, schema in each.items() if schema is None]
    for message in chat.messages:
        for call in calls if isinstance(calls := message.get("tool_calls"), list) else ():
            if isinstance(arguments := _function_in(call).get("arguments"), Mapping):
                unset = (name for name, value in arguments.items() if value is None)
                null += (name for name in unset if not any(name in each for each in schemas))
    for name in null:
        if written := re.search(rf"{re.escape(name)}\W{{1,4}}(null|None)", model_input.text):
            yield finding(
                "content-garbled",
                f"The model learns {code(written[0])}, though no tool has such a parameter. "
                "Parquet and Arrow give every row the keys of all rows.",
                "Store tools and arguments as JSON, or take the nulls out before rendering.",
                "the tools",
                model_input.covering(*written.span()),
                severity="error" if schemas else "warning",
                title="a call has the arguments of other rows",
            )
            return


def origin_unknown(tokenizer: Tokenizer, chat: Chat, model_input: ModelInput) -> Iterator[Finding]:
    rendered = model_input.rendered
    assert rendered
    if not (parts := list(dict.fromkeys(each.part for each in rendered.unplaced if each.text))):
        return
    unmasked = unplaced_answers(chat, rendered)
    effect = f" Message {unmasked[0] + 1} is left out of the labels." if unmasked else ""
    yield finding(
        "origin-unknown",
        f"The template acts on what {parts[0]} says, so tokviz cannot tell which tokens come from "
        f"it.{effect}{and_more(len(parts))}",
        "Mark the assistant's part with `{% generation %}` in the template." if unmasked else "",
        parts[0].owner,
        severity="warning" if unmasked else "note",
    )


def _is_empty(message: Message) -> bool:
    content = message.get("content")
    if isinstance(content, list) and all(isinstance(each, dict) for each in content):
        content = "".join(str(each.get("text", "other")) for each in content)
    said = content.strip() if isinstance(content, str) else content
    return not said and not any(
        message.get(key)
        for key in ("tool_calls", "function_call", "function_calls", *REASONING_KEYS)
    )


def turn_order(tokenizer: Tokenizer, chat: Chat, model_input: ModelInput) -> Iterator[Finding]:
    finished = chat.messages[:-1] if chat.variables.get(CONTINUE) else chat.messages
    if empty := [n for n, m in enumerate(finished) if m["role"] == "assistant" and _is_empty(m)]:
        yield finding(
            "turn-order",
            f"Message {empty[0] + 1} is an empty answer, which teaches the model to say "
            f"nothing.{and_more(len(empty))}",
            "Fill it in, or take it out.",
            f"message {empty[0] + 1}",
            title="an answer is empty",
        )
    if empty := [n for n, m in enumerate(finished) if m["role"] == "user" and _is_empty(m)]:
        yield finding(
            "turn-order",
            f"Message {empty[0] + 1} is the user's and is empty, so its answer comes from "
            f"nowhere.{and_more(len(empty))}",
            "Fill it in, or take it out with its answer.",
            f"message {empty[0] + 1}",
            title="a question is empty",
        )
    pairs = enumerate(pairwise(chat.messages), 1)
    if repeats := [n for n, (one, other) in pairs if one["role"] == other["role"] == "user"]:
        yield finding(
            "turn-order",
            f"Messages {repeats[0]} and {repeats[0] + 1} are both the user's, so an answer may be "
            f"missing.{and_more(len(repeats))}",
            "Join them, or put the answer between them.",
            f"message {repeats[0] + 1}",
            title="the user speaks twice in a row",
        )


def unusual_roles(tokenizer: Tokenizer, chat: Chat, model_input: ModelInput) -> Iterator[Finding]:
    """Reports a role that the template writes without knowing it. If it drops it, that is told."""
    assert model_input.rendered
    for number, message in enumerate(chat.messages):
        if (role := str(message["role"])) in _KNOWN_ROLES:
            continue
        is_named = re.search(rf"""['"]{re.escape(role)}['"]""", template_of(tokenizer, chat))
        is_dropped = any(part.message == number for part in model_input.rendered.dropped_parts)
        if not is_dropped and (role in _USUAL_ROLES or not is_named):
            usual = f"`{_USUAL_ROLES[role]}`" if role in _USUAL_ROLES else "a usual one"
            yield finding(
                "turn-order",
                f"Message {number + 1} has the role {code(role)}, which is no usual one. Only the "
                "turns of `assistant` count as answers.",
                f"Change the role to {usual}.",
                f"message {number + 1}",
                title="a role is unknown",
            )
            return


def history_rewritten(
    tokenizer: Tokenizer, chat: Chat, model_input: ModelInput
) -> Iterator[Finding]:
    rendered = model_input.rendered
    if not (rendered and rendered.layout and (rewrite := rendered.layout.rewrite)):
        return
    start = rendered.position(rewrite.position)
    tokens = model_input.covering(start, start + 1)[:1]
    for at in tokens:
        yield finding(
            "history-rewritten",
            f"From position {at:,} on, the ids are not those that the model had when it wrote "
            f"message {rewrite.message + 1}. A prompt cache is of no use past that point.",
            "",
            place_of(model_input, tokens),
            tokens,
        )


def answer_merges(tokenizer: Tokenizer, chat: Chat, model_input: ModelInput) -> Iterator[Finding]:
    """Reports a token that holds the generation prompt's end and the answer's start."""
    rendered = model_input.rendered
    assert rendered
    starts = {each.start for each in rendered.placed if each.start < each.end}
    for message, start, _ in rendered.turns:
        at = model_input.crossing(start) if start in starts else None
        if at is not None and model_input.kinds[at] != ADDED:
            yield finding(
                "boundary-merge",
                f"{named(tokenizer, int(model_input.ids[at]))} holds both the end of the "
                f"generation prompt and the start of message {message + 1}. The model is asked "
                "with other ids than it is trained on, and a mask by the prompt's length is off.",
                "Strip the whitespace from the start of the answer, or from the end of the prompt.",
                place_of(model_input, (at,)),
                (at,),
                title="the answer changes the prompt's tokens",
            )
            return


def beyond_the_sample(
    tokenizer: Tokenizer, chat: Chat, model_input: ModelInput
) -> Iterator[Finding]:
    """Reports faults of the template that a plain chat does not bring out."""
    rendered = model_input.rendered
    parting = rendered.layout.parting if rendered and rendered.layout else None
    ends = template_rules.untrained_ends(model_input)
    if not (parting or ends):
        return
    known = {each.rule for each in template_rules.findings_of(tokenizer, chat)}
    if parting and "prompt-not-prefix" not in known:
        yield template_rules.prompt_not_prefix(*map(without_placeholders, parting))
    if ends and "stop-not-trained" not in known:
        yield template_rules.stop_not_trained(tokenizer, ends[0], tuple(m.position for m in ends))


_OF_A_CHAT = (
    content_dropped,
    content_garbled,
    null_arguments,
    origin_unknown,
    turn_order,
    unusual_roles,
    history_rewritten,
    answer_merges,
    beyond_the_sample,
)


def of_chat(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    if chat := prompt.chat:
        for check in _OF_A_CHAT:
            yield from check(tokenizer, chat, model_input)


CHECKS = (of_chat,)
