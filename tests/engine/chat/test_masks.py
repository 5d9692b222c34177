"""Masks and provenance on the templates of the trl wheel, whose `_training` twins are the key."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import tokviz
from tokviz.engine.chat.chat import Chat
from tokviz.engine.doctor.diagnosis import check_inputs
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED

FOLDER = Path(sys.prefix, "trl/trl/chat_templates")
NAMES = sorted(path.stem for path in FOLDER.glob("*.jinja"))
MARKER = re.compile(r"<[|｜][^\s<>]+>|<[^\s<>]+\|>|<\w+_of_\w+>|\[/?[A-Z_]{4,}\]|</?assistant>")
WORD = re.compile(r"(?:USER|SYSTEM|RESULT|OFFER|ANSWER|WHY|VALUE)\d")
LEARNED = ("ANSWER", "WHY", "VALUE")


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def call(number, encode=dict):
    function = {"name": "look_up", "arguments": encode({"word": f"VALUE{number}"})}
    return {"id": f"call0000{number}", "type": "function", "function": function}


def result(number):
    return said("tool", f'RESULT{number} "x"', name="look_up", tool_call_id=f"call0000{number}")


def parts(text):
    return [{"type": "text", "text": text}]


ASK, AGAIN, ANSWER = said("user", "USER1"), said("user", " USER2\n"), said("assistant", "ANSWER2")
WORDS = {"type": "object", "properties": {"word": {"type": "string", "description": "A word."}}}
TOOL = {"name": "look_up", "description": "OFFER1", "parameters": WORDS}
TOOLS = {"tools": [{"type": "function", "function": TOOL}]}
THOUGHT = "<think>\nWHY{0}\n</think>\n\nANSWER{0}".format
CHATS = [
    ([said("system", "SYSTEM1"), ASK, said("assistant", "ANSWER1"), AGAIN, ANSWER], {}),
    ([said("user", parts("USER1")), said("assistant", parts("ANSWER1"))], {}),
    ([ASK, said("assistant", "", tool_calls=[call(1)])], TOOLS),
    ([ASK, said("assistant", None, tool_calls=[call(1, json.dumps)]), result(1), ANSWER], {}),
    ([ASK, said("assistant", "ANSWER1", tool_calls=[call(1)]), result(1), ANSWER, AGAIN], {}),
    ([ASK, said("assistant", "", tool_calls=[call(1), call(2)]), result(1), result(2), ANSWER], {}),
    ([ASK, said("assistant", THOUGHT(1)), AGAIN, said("assistant", THOUGHT(2))], {}),
    ([ASK, said("assistant", "ANSWER1", reasoning_content="WHY1")], {"enable_thinking": False}),
]


def checked(name):
    """With the starter's words, and the template's own markers as special tokens."""
    source, starter = (FOLDER / f"{name}.jinja").read_text("utf-8"), tokviz.load()._inner
    markers = sorted({"<s>", "</s>", *MARKER.findall(source)} - {"<|im_start|>", "<|im_end|>"})
    added = (AddedToken(9000 + n, text, special=True) for n, text in enumerate(markers))
    tokenizer = replace(starter, added_tokens=(*starter.added_tokens, *added))
    ends = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": source}
    chats = (Chat.of(messages, variables | ends) for messages, variables in CHATS)
    return check_inputs(tokenizer, [Prompt(chat=chat, options=NOTHING_ADDED) for chat in chats])


def test_the_templates_are_installed():
    assert len(NAMES) > 150


@pytest.mark.parametrize("name", NAMES)
def test_answers_are_trained_on_and_nothing_else_and_losses_are_reported(name):
    outcomes = [each for each in zip(CHATS, checked(name), strict=True) if each[1].model_input]
    assert outcomes
    for chat, (model_input, findings, _) in outcomes:
        rendered, rules = model_input.rendered, {each.rule for each in findings}
        assert not rules & {"special-in-text", "origin-unknown", "stop-not-trained"}
        missing = set(WORD.findall(json.dumps(chat))) - set(WORD.findall(model_input.text))
        assert missing == {w for each in rendered.dropped for w in WORD.findall(each.text)}
        assert ("content-dropped" in rules) == bool(missing), (chat, findings)
        for word in WORD.finditer(model_input.text):
            learned = word[0].startswith(LEARNED)
            assert any(a <= word.start() < b for _, a, b in rendered.turns) == learned, word
            if rendered.generated is None:
                assert (
                    model_input.trained[list(model_input.covering(*word.span()))].all() == learned
                )
        if rendered.generated is not None:
            assert_ends_agree(model_input)


def assert_ends_agree(model_input):
    """The turns that tokviz works out for itself end where the template's own tags say."""
    rendered = model_input.rendered

    def ends(spans):
        return {len(rendered.text[:end].rstrip()) for *_, end in spans}

    assert ends(rendered.turns) <= ends(rendered.generated)
