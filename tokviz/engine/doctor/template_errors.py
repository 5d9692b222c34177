"""Why a template refuses a chat."""

from collections.abc import Mapping

from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.prompts.chat import Chat, Message, render_chats
from tokviz.engine.prompts.sandbox import TemplateFailure, TemplateStopped
from tokviz.engine.tokenizer import Tokenizer

_PLAIN = Chat(({"role": "user", "content": "Hello"},))
_MOST_TRIED = 200


def _culprit(tokenizer: Tokenizer, chat: Chat, failure: TemplateFailure) -> int | None:
    """The first message with which the chat fails in this way. None if any chat does."""
    count = min(len(chat.messages), _MOST_TRIED)
    chats = [chat.up_to(0, *_PLAIN.messages), *(chat.up_to(n + 1) for n in range(count))]
    alike = [
        isinstance(each, TemplateFailure) and each.args == failure.args
        for each in render_chats(tokenizer, chats)
    ]
    return alike.index(True, 1) - 1 if any(alike[1:]) and not alike[0] else None


def _likely_cause(messages: tuple[Message, ...], number: int) -> tuple[str, str]:
    """The cause and the fix."""
    message = messages[number]
    role, content, calls = message["role"], message.get("content"), message.get("tool_calls")
    listed = (
        [call for call in calls if isinstance(call, Mapping)] if isinstance(calls, list) else []
    )
    functions = [call.get("function", call) for call in listed]
    if isinstance(content, list):
        return "its content is a list of parts", "Give the content as one string."
    if any(isinstance(f, Mapping) and isinstance(f.get("arguments"), str) for f in functions):
        return "its arguments are a JSON string", "Parse the arguments into an object."
    if role not in ("system", "user", "assistant"):
        return f"it has the role {code(str(role))}", "Use a role that the template knows."
    if role == "system":
        return "it is a system message", "Move its text into the user's first message."
    if number and messages[number - 1]["role"] == role:
        return "it has the role of the message before it", "Join the two messages."
    if role == "assistant" and all(each["role"] == "system" for each in messages[:number]):
        return "the assistant speaks first", "Begin with a message of the user."
    if content is None:
        return "it has no content", 'Give it `"content": ""`.'
    if listed:
        return "of its tool calls", "Give the calls as the template asks for them."
    if isinstance(content, str):
        return "", "Change the message or the template."
    return "its content is not text", "Give the content as a string."


def template_error(tokenizer: Tokenizer, chat: Chat, failure: TemplateFailure) -> Finding:
    said, line = failure.args
    place = f"the chat template, line {line}" if line else "the chat template"
    number = None if isinstance(failure, TemplateStopped) else _culprit(tokenizer, chat, failure)
    if number is None:
        fix = "Change the template, or the variables that it is given."
        return finding("template-error", f"The template fails: {said.rstrip('.')}.", fix, place)
    cause, fix = _likely_cause(chat.messages, number)
    because = f", probably because {cause}" if cause else ""
    message = f"The template fails on message {number + 1}{because}. It says: {said.rstrip('.')}."
    return finding("template-error", message, fix, f"message {number + 1}; {place}")
