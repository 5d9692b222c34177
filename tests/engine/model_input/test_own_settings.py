"""A tokenizer's own settings count, as they do in transformers."""

import json

import pytest
from transformers import AutoTokenizer

import tokviz
from tests.support import folders
from tests.support.commands import run

TEMPLATE = (
    "{% if tools %}{{ tools | tojson }}{% endif %}"
    "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
)
TEXTS = ["the", "the text of the longer row is here"]


def both(made, tmp_path, vocabulary="bytes.json", end="<|endoftext|>", **settings):
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": TEMPLATE}
    config |= {"eos_token": end, "pad_token": end} | settings
    folder = folders.model_folder(tmp_path / "model", made / vocabulary, config)
    return tokviz.load(folder), AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize("settings", [{}, {"padding_side": "left"}, {"truncation_side": "left"}])
def test_the_sides(settings, made, tmp_path):
    ours, theirs = both(made, tmp_path, **settings)
    expected = theirs(TEXTS, padding=True, truncation=True, max_length=5).input_ids
    assert ours.batch(TEXTS, max_length=5).input_ids.tolist() == expected


def test_phi_3_pads_on_the_left(real):
    batch = tokviz.load(real / "hf/phi-3-mini").batch(TEXTS)
    assert batch.attention_mask[0].tolist() == sorted(batch.attention_mask[0]) != [1] * 9


def test_rows_beyond_the_model_are_reported_and_not_cut(made, tmp_path):
    ours, theirs = both(made, tmp_path, model_max_length=4)
    lengths = [len(ids) for ids in theirs(TEXTS).input_ids]
    with pytest.warns(tokviz.TokvizWarning, match="1 row"):
        assert ours.batch(TEXTS).lengths.tolist() == lengths
    for max_length, expected in ((None, [[1]]), (4, [])):
        report = tokviz.audit(ours, TEXTS, max_length)
        assert [f.rows for f in report.findings if f.rule == "row-too-long"] == expected
        assert report.lengths.tolist() == lengths


@pytest.mark.parametrize(
    "content", ["Stop <|endoftext|> now", "<|endoftext|><|endoftext|>\n", "Hi"]
)
def test_control_tokens_are_sanitized_if_the_config_says_so(content, made, tmp_path):
    ours, theirs = both(made, tmp_path, sanitize_control_tokens=True)
    chat = [{"role": "user", "content": content}, {"role": "assistant", "content": "the end"}]
    encoding = ours.encode_chat(chat)
    assert encoding.ids.tolist() == theirs.apply_chat_template(chat)["input_ids"]
    assert ours.decode(encoding.labels[encoding.labels >= 0]).endswith("the end<|endoftext|>")
    parsed = theirs.apply_chat_template(chat, sanitize_control_tokens=False)["input_ids"]
    assert ours.encode_chat(chat, specials="parse").ids.tolist() == parsed
    assert ours.encode_chat(chat, sanitize_control_tokens=False).ids.tolist() == parsed


def test_a_function_is_a_tool(made, tmp_path):
    def time(city: str) -> str:
        """Tells the time.

        Args:
            city: Where.
        """

    (ours, theirs), chat = both(made, tmp_path), [{"role": "user", "content": "Hi"}]
    expected = theirs.apply_chat_template(chat, tools=[time], tokenize=False)
    assert ours.render_chat(chat, tools=[time], tokenize=False) == expected


@pytest.mark.parametrize(
    "given",
    [{"max_length": 8}, {"truncation": True}, {"return_tensors": "pt"}, {"names": {1: "a"}}],
)
def test_what_a_template_would_not_get_is_refused(given):
    for method in (tokviz.load().encode_chat, tokviz.load().render_chat):
        with pytest.raises(tokviz.TokvizError, match=r"apply_chat_template|strings"):
            method([{"role": "user", "content": "Hi"}], **given)


def test_diff_says_first_that_a_template_drops_system_messages(tmp_path):
    template = "{% for m in messages if m.role != 'ROLE' %}{{ m.content }}{% endfor %}"
    for name in ("system", "nobody"):
        tok = tokviz.load().truncated(300).with_chat_template(template.replace("ROLE", name))
        tok.save(tmp_path / name, "folder")
    pair = ("diff", tmp_path / "system", tmp_path / "nobody")
    status, output, _ = run(*pair)
    assert (status, "system message" in output.split("\n")[0]) == (1, True)
    found = json.loads(run(*pair, "--json")[1])
    assert (found["same"], found["chat"]["texts"]) == (False, ["HiHello", "Be brief.HiHello"])
