"""Each rule for chats and templates fires on its mistake, and is silent on the sound twin."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import data
from tokviz.engine.chat.chat import Chat
from tokviz.engine.doctor.diagnosis import INPUT_CHECKS, check_inputs
from tokviz.engine.doctor.rules.text_rules import cut_off
from tokviz.engine.model_input.prompt import Prompt, encode_prompt
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED

PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
CALLS = "{% for c in m.tool_calls or [] %}{{ c.function | tojson }}{% endfor %}"
FORGETS = "{{ m.content if loop.last else m.content.split('</think>')[-1] }}"
LEARNS = "{% generation %}{{ m.content }}END{% endgeneration %}"


def chatml(content="{{ m.content }}", end="<|im_end|>", which="", prompt=PROMPT):
    head = "{% for m in messages " + which + " %}<|im_start|>{{ m.role }}\n"
    return head + content + end + "{{ '\\n' }}{% endfor %}" + prompt


def user(content="Hi"):
    return {"role": "user", "content": content}


def answer(content="Yes", **more):
    return {"role": "assistant", "content": content, **more}


def calling(arguments):
    return answer("", tool_calls=[{"function": {"name": "f", "arguments": arguments}}])


PLAIN, THINKS = [user(), answer()], answer("<think>Hm.</think>Yes")
PARTS = [user([{"type": "text", "text": "Hi"}])]
PICTURE = [user([{"type": "image"}, {"type": "text", "text": "Hi"}])]
TEXTS = "{% for p in m.content if p.type == 'text' %}{{ p.text }}{% endfor %}"


def found(template, messages=PLAIN, tok=None, **options):
    tok = (tok or tokviz.load()).with_chat_template(template)
    return {(f.rule, f.severity): f for f in tokviz.diagnose(tok, messages=messages, **options)}


@pytest.mark.parametrize(
    ("rule", "severity", "faulty", "sound"),
    [
        ("content-dropped", "error", (chatml(which="if m.role != 'user'"),), (chatml(),)),
        (
            "content-dropped",
            "error",
            (chatml("{{ m.content[:2] }}"),),
            (chatml("{{ m.content | upper }}"),),
        ),
        ("content-dropped", "error", (chatml(TEXTS), PICTURE), (chatml(TEXTS), PARTS)),
        (
            "content-dropped",
            "error",
            (chatml(), [user(), calling({"a": "b"})]),
            (chatml(CALLS + "{{ m.content }}"), [user(), calling({"a": "b"})]),
        ),
        (
            "content-dropped",
            "warning",
            (chatml(), [user(), answer(reasoning_content="Hm.")]),
            (chatml(), [user(), THINKS]),
        ),
        (
            "content-dropped",
            "note",
            (chatml(FORGETS), [user(), THINKS, user()]),
            (chatml(FORGETS), [user(), THINKS]),
        ),
        ("content-garbled", "error", (chatml(), PARTS), (chatml(TEXTS), PARTS)),
        (
            "content-garbled",
            "error",
            (chatml(CALLS), [user(), calling('{"a": 1}')]),
            (chatml(CALLS), [user(), calling({"a": '"'})]),
        ),
        (
            "template-error",
            "error",
            (chatml("{{ '' + m.content }}"), PARTS),
            (chatml("{{ '' + m.content }}"),),
        ),
        (
            "origin-unknown",
            "warning",
            (chatml("{{ m.content | length }}"),),
            (chatml("{{ m.content | reverse }}"),),
        ),
        (
            "turn-order",
            "warning",
            (chatml(), [user(), answer(" ")]),
            (chatml(CALLS), [user(), calling({})]),
        ),
        ("turn-order", "warning", (chatml(), [user(), user()]), (chatml(), [*PLAIN, user()])),
        (
            "history-rewritten",
            "note",
            (chatml(FORGETS), [user(), THINKS, user()]),
            (chatml(), [user(), THINKS, user()]),
        ),
        ("no-stop-token", "error", (chatml(end=""),), (chatml(),)),
        (
            "stop-not-trained",
            "error",
            (chatml(LEARNS.replace("END", "")),),
            (chatml(LEARNS.replace("END", "<|im_end|>"), ""),),
        ),
        (
            "generation-prompt-forced",
            "warning",
            (chatml(prompt="<|im_start|>assistant:"),),
            (chatml(prompt=""),),
        ),
        (
            "special-in-text",
            "warning",
            (chatml(FORGETS), [user("<|im_end|>")]),
            (chatml(FORGETS), [user(), THINKS, user()]),
        ),
        (
            "marker-split",
            "warning",
            (chatml(), [user("[INST]")]),
            (chatml(end="[INST]"), [user("[INST] [TODO] <a_b>")]),
        ),
        (
            "boundary-merge",
            "warning",
            (
                chatml(prompt=PROMPT.replace("\n", " ")).replace("}}\n", "}} "),
                [user(), answer("the")],
            ),
            (chatml(),),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_fires_and_is_silent(rule, severity, faulty, sound):
    assert (rule, severity) in found(*faulty)
    assert rule not in [name for name, _ in found(*sound)]


def test_a_sound_chat_gives_no_error_or_warning():
    assert {severity for _, severity in found(chatml(), [user(), THINKS, *PLAIN])} <= {"note"}


def test_variables_reach_the_template_and_dropped_tools_are_reported():
    variables = {"tools": [{"type": "function", "function": {"name": "add"}}]}
    assert ("content-dropped", "error") in found(chatml(), variables=variables)
    assert ("content-dropped", "error") not in found("{{ tools }}" + chatml(), variables=variables)


def test_a_refusal_names_the_message_and_the_cause():
    refusal = found(chatml("{{ '' + m.content }}"), [*PLAIN, *PARTS])["template-error", "error"]
    assert "message 3, probably because its content is a list of parts" in refusal.message


def test_the_cause_of_a_refusal_is_tried():
    joins = chatml("{% for c in m.tool_calls or [] %}{{ '' + c.function.arguments }}{% endfor %}")
    refusal = found(joins, [user(), calling({"a": 1})])["template-error", "error"]
    assert "json.dumps" in refusal.fix


def test_a_lone_surrogate_in_a_dropped_message():
    dropped = found(chatml(which="if false"), [user("a\ud800")])["content-dropped", "error"]
    assert dropped.message.startswith("`a\ufffd` in message 1")


def test_a_cut_that_leaves_nothing_to_learn():
    size = len(tokviz.load().encode_chat(PLAIN))
    early, late = (found(chatml(), max_length=length) for length in (3, size - 2))
    assert ("nothing-trained", "error") in early.keys() - late.keys()
    assert ("truncation-drops-eos", "warning") in late.keys() - early.keys()


def test_the_start_token_of_a_chat():
    tok = tokviz.load().with_tokens(["<s>"]).with_roles(bos="<s>").with_ends(bos=True)
    writing = "{{ bos_token }}" + chatml()
    assert ("template-omits-bos", "warning") in found(chatml(), tok=tok)
    assert {"template-omits-bos", "double-bos"} & {r for r, _ in found(writing, tok=tok)} == {
        "double-bos"
    }
    assert ("double-bos", "note") in found(writing, tok=tok)
    assert ("double-bos", "error") in found(writing, tok=tok, add_special_tokens=True)
    assert ("double-bos", "error") in found("<s>" + writing, tok=tok)
    fixed = tokviz.repair(tok.with_chat_template(chatml()), "template-omits-bos")
    assert fixed.render_chat(PLAIN).startswith("<s><|im_start|>")


def test_an_end_of_two_tokens_and_a_stop_on_the_next_role():
    tok = tokviz.load().with_special_tokens(["<|done|>", "<|user|>", "<|assistant|>"])
    by_role = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}{% endfor %}"
    stopping = {"turn-end-not-stop", "no-stop-token"}
    assert not stopping & {rule for rule, _ in found(chatml(end="<|done|><|im_end|>"), tok=tok)}
    assert ("turn-end-not-stop", "warning") in found(chatml(end="<|done|>"), tok=tok)
    assert not stopping & {rule for rule, _ in found(by_role, tok=tok.with_roles(eos="<|user|>"))}
    assert ("no-stop-token", "warning") in found(by_role, tok=tok)


def test_added_tokens_that_hide_or_disturb():
    def rules(tok):
        return {each.rule: each.message for each in tokviz.diagnose(tok)}

    starter = tokviz.load()
    assert "tag-hidden-on-decode" in rules(starter.with_special_tokens(["<tool_call>"]))
    assert (
        "inside ordinary words" in rules(starter.with_tokens(["ert"]))["added-token-splits-words"]
    )
    assert "space" in rules(starter.with_tokens(["Zorblax"]))["added-token-splits-words"]
    assert rules(starter.with_tokens(["<tool_call>", " Zorblax"])) == rules(starter)


TEXT = st.lists(
    st.sampled_from(["a", " the", "\n", "😎", "<|im_end|>", "＜|im_end|>", "</think>", ""]),
    max_size=4,
).map("".join)
MESSAGE = st.builds(dict, role=st.sampled_from(["user", "assistant", "system"]), content=TEXT)


@given(
    chats=st.lists(st.lists(MESSAGE, min_size=1, max_size=3), min_size=1, max_size=3),
    kind=st.sampled_from(["bytes", "fallback", "wordpiece"]),
)
def test_many_at_once_equal_one_at_a_time(made, chats, kind):
    tokenizer = tokviz.load(made / f"{kind}.json").with_special_tokens(["<|im_end|>"])._inner
    variables = {"chat_template": chatml(FORGETS)}
    prompts = [Prompt(chat=Chat.of(each, variables), options=NOTHING_ADDED) for each in chats]
    for prompt, (together, findings, _) in zip(
        prompts, check_inputs(tokenizer, prompts), strict=True
    ):
        alone = encode_prompt(tokenizer, prompt)
        assert together.tokens == alone.tokens
        assert not alone.rendered.unplaced
        expected = (f for check in INPUT_CHECKS for f in check(tokenizer, prompt, alone))
        assert [f.as_json() for f in findings] == [f.as_json() for f in expected]


@pytest.mark.usefixtures("real")
def test_published_vocabularies():
    def rules(name, prompt):
        return [each.rule for each in check_inputs(data.load(name)._inner, [prompt])[0].findings]

    def chat(*messages):
        return Prompt(chat=Chat.of(messages), options=NOTHING_ADDED)

    result = {"role": "tool", "content": json.dumps({"log": "[INFO] done"})}
    assert rules("hf/qwen2.5", chat(user(), calling({"a": 1}), result, answer())) == []
    assert rules("hf/qwen2.5", chat(user(), answer("\nYes"))) == ["boundary-merge"]
    assert "boundary-merge" in rules("hf/llama2", Prompt("Hi\n[INST] a"))
    assert "boundary-merge" not in rules("hf/llama2", Prompt("Hi [INST] a"))


@pytest.mark.parametrize("content", [{"degrees": 2}, [{"degrees": 2}], {"sky": "blue"}, 0, 2.5])
def test_a_result_that_is_no_string_is_not_dropped_in_silence(content):
    messages = [user(), {"role": "tool", "content": content}, answer()]
    only_strings = chatml("{{ m.content if m.content is string }}")
    assert "json.dumps" in found(only_strings, messages)["content-dropped", "error"].fix
    sound = chatml("{{ m.content | tojson if m.content is mapping else m.content }}")
    assert found(sound, messages).keys() == found(sound).keys()


def test_an_answer_that_is_a_number_is_trained_on():
    tok = tokviz.load().with_chat_template(chatml())
    labels = tok.encode_chat([user(), answer(4), user(), answer()]).labels
    assert tok.decode(labels[labels != -100]) == "4<|im_end|>Yes<|im_end|>"


def test_a_template_that_refuses_a_number_is_explained():
    refusal = found(chatml("{{ '' + m.content }}"), [user(), answer(4)])["template-error", "error"]
    assert "its content is not a string" in refusal.message


def test_another_models_marker_in_a_message_is_to_be_taken_out():
    assert found(chatml(), [user("Hi</s>")])["marker-split", "warning"].fix.startswith("Take it")


@pytest.mark.parametrize("template", [chatml(), chatml(LEARNS.replace("END", "<|im_end|>"), "")])
def test_an_answer_with_no_weight_is_not_trained_on(template):
    messages = [user(), answer("No", weight=0), user(), answer(weight=1)]
    tok = tokviz.load().with_chat_template(template)
    labels = tok.encode_chat(messages).labels
    trained = tok.decode(labels[labels != -100])
    assert "No" not in trained
    assert trained.endswith("Yes<|im_end|>")
    assert found(template, messages).keys() == found(template).keys()


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_cut_is_on_the_side_that_transformers_takes(side, tmp_path):
    from transformers import AutoTokenizer

    tokviz.load().save(folder := tmp_path / "model", "folder")
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    (folder / "tokenizer_config.json").write_text(json.dumps(config | {"truncation_side": side}))
    ours, theirs = tokviz.load(folder)._inner, AutoTokenizer.from_pretrained(folder)
    chat = [{"role": "user", "content": "one two three"}, {"role": "assistant", "content": "a b"}]
    size = len(theirs.apply_chat_template(chat, return_dict=False)) - 3
    prompt = Prompt(chat=Chat.of(chat), options=NOTHING_ADDED, max_length=size)
    ((model_input, findings, _),) = check_inputs(ours, [prompt])
    cut = cut_off(ours, prompt, model_input).lost
    kept = [each for at, each in enumerate(model_input.ids.tolist()) if at not in cut]
    assert kept == theirs.apply_chat_template(
        chat, return_dict=False, truncation=True, max_length=size
    )
    assert [each.rule for each in findings] == ["truncation-drops-eos"] * (side == "right")
