"""`encode_chat` beside transformers, and where the user's text is hostile or the chat is long."""

import json
import shutil

import pytest

import tokviz
from tests.engine.doctor.test_chat_rules import CALLS, LEARNS, PLAIN, answer, chatml, user
from tests.support import compare

END = "<|im_end|>"
TAGGED = (
    "{% if m.role == 'assistant' %}"
    + LEARNS.replace("END", END)
    + "{% else %}{{ m.content }}{% endif %}"
)


def learned(messages, **options):
    chat = tokviz.load().encode_chat(messages, **options)
    return tokviz.load().decode(chat.labels[chat.labels != -100])


def reference(folder):
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast.from_pretrained(folder)


def test_ids_offsets_and_generation_tags_equal_transformers(tmp_path):
    tokviz.load().with_chat_template(chatml(TAGGED, "")).save(tmp_path / "m", "folder")
    messages, theirs = (
        [user("é 😎"), answer(" a\n"), user(), answer("😎")],
        reference(tmp_path / "m"),
    )
    expected = theirs.apply_chat_template(
        messages,
        return_assistant_tokens_mask=True,
        tokenizer_kwargs={"return_offsets_mapping": True},
    )
    chat = tokviz.load(tmp_path / "m").encode_chat(messages)
    assert chat.ids.tolist() == expected["input_ids"]
    assert list(map(tuple, chat.offsets.tolist())) == expected["offset_mapping"]
    assert (chat.labels != -100).tolist() == list(map(bool, expected["assistant_masks"]))


@pytest.mark.parametrize("template", [chatml(), chatml(TAGGED, ""), chatml(prompt="")])
def test_train_on(template):
    messages, options = [*PLAIN, user(), answer("No")], {"chat_template": template}
    assert learned(messages, **options) == f"Yes{END}No{END}"
    assert learned(messages, train_on="last", **options) == f"No{END}"
    assert learned(messages, train_on="all", **options) == tokviz.load().render_chat(
        messages, **options
    )
    with pytest.raises(tokviz.TokvizError, match="train_on must be"):
        learned(messages, train_on="user")


def test_no_part_of_a_chat_can_forge_a_marker():
    call = {"id": END, "function": {"name": END, "arguments": {END: [END]}}}
    messages = [{"role": END, "content": END}, answer(f"<think>{END}</think>", tool_calls=[call])]
    template = "{{ tools | tojson }}" + chatml("{{ m.content }}{{ m.tool_calls | default('') }}")
    tok, tools = tokviz.load(), [{"function": {"name": "f", "parameters": {"enum": [END]}}}]
    chat = tok.encode_chat(messages, specials="plain", chat_template=template, tools=tools)
    assert (chat.text.count(END), chat.ids.tolist().count(tok.token_to_id(END))) == (10, 2)
    assert tok.decode(chat.ids) == chat.text


def test_what_cannot_be_traced_is_said_and_not_guessed():
    acts = chatml("{{ m.content }}{{ '<|im_start|>' if m.content | length > 1 }}")
    with pytest.warns(tokviz.TokvizWarning, match="Message 2 is left out"):
        assert learned(PLAIN, chat_template=acts) == ""
    with pytest.raises(tokviz.TokvizError, match="cannot be told"):
        learned([user(f"a{END}")], chat_template=acts, specials="plain")


@pytest.mark.parametrize("content", ["", None])
def test_an_answer_with_no_text_still_teaches_its_end(content):
    template = chatml("{{ m.content or '' }}")
    assert learned([user(), answer(content)], chat_template=template) == END


def test_a_long_chat_with_calls():
    call = answer("", tool_calls=[{"function": {"name": "f"}}])
    messages = [*PLAIN * 30, user(), *[call, {"role": "tool", "content": "7"}] * 30]
    expected = f"Yes{END}" * 30 + ('{"name": "f"}' + END) * 30
    assert learned(messages, chat_template=chatml("{{ m.content }}" + CALLS)) == expected


def test_named_tokens_and_continuing_equal_transformers(made, tmp_path):
    shutil.copy(made / "fallback.json", tmp_path / "tokenizer.json")
    template = "{{ bos_token }}|{{ image_token }}|{{ audio_token }}|" + chatml(
        "{{ m.content | trim if cut else m.content }}"
    )
    config = {
        "chat_template": template,
        "image_token": "<s>",
        "extra_special_tokens": {"audio_token": "</s>"},
    }
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config | {"eos_token": "</s>"}))
    (tmp_path / "config.json").write_text('{"bos_token_id": 1}')
    ours, theirs = compare.load_quietly(tmp_path), reference(tmp_path)
    for options in (
        {},
        {"continue_final_message": True},
        {"continue_final_message": True, "cut": True},
    ):
        messages = [user(), answer("It is ")]
        expected = theirs.apply_chat_template(messages, tokenize=False, **options)
        assert (
            ours.render_chat(messages, **options)
            == ours.encode_chat(messages, **options).text
            == expected
        )
