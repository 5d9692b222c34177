"""A request gets the ids that its server gives it, and findings on its settings alone."""

import json
from pathlib import Path

import pytest

import tokviz
from tests.support import data
from tests.support.commands import run
from tests.support.compare import auto_tokenizer
from tests.support.request_cases import (
    CASES,
    CHECKED,
    WEATHER,
    assistant,
    digest,
    request,
    user,
    with_template,
)

RECORDED = json.loads((data.REPOSITORY / "tests/recorded/vllm.json").read_bytes())


@pytest.mark.parametrize("name", RECORDED)
def test_the_ids_are_those_of_vllms_own_renderer(name, real):
    if name.endswith(".jinja"):
        tok = with_template(tokviz.load(real / "hf/qwen2.5"), name)
    else:
        tok = tokviz.load(real / "hf" / name, loader="transformers")

    def ours(body):
        try:
            return digest(tok.encode_request(body).ids)
        except tokviz.TokvizError:
            return None

    assert {case: ours(body) for case, body in CASES.items()} == RECORDED[name]


@pytest.mark.parametrize("name", CHECKED)
def test_the_findings_of_the_command(name, real, tmp_path):
    model, body, rules = CHECKED[name]
    source, path = real / "hf" / model, tmp_path / "body.json"
    path.write_text(json.dumps(body))
    status, printed, _ = run("chat", source, path, "--json", "--loader=file", "--fail-on=warning")
    result, tok = json.loads(printed), tokviz.load(source)
    assert [each["rule"] for each in result["findings"] if each["severity"] != "note"] == rules
    assert (status, set(result["labels"])) == (bool(rules), {-100})
    assert result["ids"] == tok.encode_request(body).ids.tolist()


def test_diagnose_takes_a_request():
    found = tokviz.diagnose(tokviz.load(), request=CHECKED["a foreign stop"][1])
    assert [each.rule for each in found] == ["foreign-stop", "ignore-eos"]


def test_ollamas_bodies_are_rendered_with_the_models_template(real):
    tok = with_template(tokviz.load(real / "hf/qwen2.5"), "qwen3.jinja")
    theirs, source = auto_tokenizer(), tok._inner.meta.chat_templates["default"]
    call = {"function": {"name": "weather", "arguments": {"city": "Paris"}}}
    called = [user("Hi"), assistant("", tool_calls=[call]), {"role": "tool", "content": "18"}]
    brief, prompted = {"role": "system", "content": "Be brief."}, {"add_generation_prompt": True}
    for body, messages, options in [
        (request(think=False), [user("Hi")], prompted | {"enable_thinking": False}),
        (request(called, tools=[WEATHER], options={}), called, prompted | {"tools": [WEATHER]}),
        ({"model": "m", "system": "Be brief.", "prompt": "Hi"}, [brief, user("Hi")], prompted),
        (
            request([user("Hi"), assistant("Well,")], options={}),
            None,
            {"continue_final_message": True},
        ),
    ]:
        expected = theirs.apply_chat_template(
            messages or body["messages"], chat_template=source, tokenize=False, **options
        )
        assert tok.encode_request(body).text == expected
    assert tok.encode_request({"model": "m", "prompt": "Hi", "raw": True}).text == "Hi"


def test_the_command_says_whose_rules_it_followed():
    assert "by vLLM's rules" in run("chat", "starter", "-", given=json.dumps(request()).encode())[1]
    printed = run("chat", "starter", "-", given=json.dumps(request(think=True)).encode())[1]
    assert "Go templates are not run" in printed


def test_a_list_of_messages_shows_its_labels():
    messages = [user("Hi"), assistant("Hello")]
    expected, given = tokviz.load().encode_chat(messages), json.dumps(messages).encode()
    result = json.loads(run("chat", "starter", "-", "--json", given=given)[1])
    assert (result["text"], result["labels"]) == (expected.text, expected.labels.tolist())
    trained = " ".join(map(str, expected.labels[expected.labels >= 0]))
    assert trained in run("chat", "starter", "-", given=given)[1]


def test_count_takes_only_a_lone_object_with_a_model_for_a_request(tmp_path):
    path, tok, line = tmp_path / "a.json", tokviz.load(), json.dumps(request())
    for content, flags, expected in [
        (line, [], len(tok.encode_chat([user("Hi")], add_generation_prompt=True))),
        (line, ["--raw"], tok.count(line)),
        (f"{line}\n{line}\n", [], 2 * tok.count("Hi")),
        (json.dumps({"messages": [user("Hi")]}), [], tok.count("Hi")),
    ]:
        path.write_text(content)
        assert json.loads(run("count", "starter", path, "--json", *flags)[1])["total"] == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"model": "m", "messages": [', "the JSON is cut off"),
        ("3", "neither an object nor a list"),
        ("[" * 200 + "]" * 200, "nested beyond the limit"),
        (request(stop=[3]), r"stop[0] should be"),
        (request(max_tokens="many"), "max_tokens should be"),
        (request([user([{"type": "table"}])]), "messages[0].content[0].type should be"),
        (request(continue_final_message=True), '"add_generation_prompt": false'),
        ({"model": "m", "prompt": ["a", "b"]}, "holds 2 prompts"),
        ({"model": "m", "prompt": "a", "template": "{{ .Prompt }}"}, "Go templates"),
        ({"choices": [{"message": assistant("Hi")}]}, "it has only text"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_body_names_the_file_and_the_cause(content, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("body.json").write_text(content if isinstance(content, str) else json.dumps(content))
    status, _, said = run("chat", "starter", "body.json")
    assert (status, "Cannot read body.json" in said, cause in said) == (2, True, True), said
