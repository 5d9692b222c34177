"""Short model-written chats that between them bring out most of what a template writes."""

from tokviz.engine.chat.chat import Chat, Message

_SYSTEM = {"role": "system", "content": "Be brief."}
_QUESTION = {"role": "user", "content": "Hi"}
_ANSWER = {"role": "assistant", "content": "Hello"}
_PARAMETERS = {
    "type": "object",
    "properties": {"city": {"type": "string", "description": "A city"}},
    "required": ["city"],
}
_TOOL = {
    "type": "function",
    "function": {"name": "time", "description": "The time", "parameters": _PARAMETERS},
}
_CALL = {
    "id": "call12345",  # Mistral's templates want nine characters
    "type": "function",
    "function": {"name": "time", "arguments": {"city": "Oslo"}},
}
_TOOL_TURNS: tuple[Message, ...] = (
    {"role": "assistant", "content": "", "tool_calls": [_CALL]},
    {"role": "tool", "name": "time", "tool_call_id": _CALL["id"], "content": "Noon"},
)

SAMPLE_CHATS = {
    "one question": Chat((_QUESTION,), add_generation_prompt=True),
    "a chat of several turns": Chat((_QUESTION, _ANSWER, _QUESTION, _ANSWER)),
    "a chat with a system message": Chat((_SYSTEM, _QUESTION, _ANSWER)),
    "a chat with reasoning": Chat((_QUESTION, {**_ANSWER, "reasoning_content": "Greet."})),
    "a chat with a tool": Chat((_QUESTION, *_TOOL_TURNS, _ANSWER), variables={"tools": [_TOOL]}),
}
