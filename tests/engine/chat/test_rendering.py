"""Chats equal transformers', and no template outlasts its limits."""

import json
import shutil
import signal
import sys
import threading

import jinja2
import pytest

import tokviz
from tests.support import compare, data
from tokviz.engine.chat import sandbox

USER = {"role": "user", "content": " <b>é & 'x'\n"}
ANSWER = {"role": "assistant", "content": "Yes. "}
CALL = {"type": "function", "function": {"name": "add", "arguments": {"a": "<é>"}}}
CHATS = [
    [USER],
    [USER, ANSWER, USER],
    [{"role": "system", "content": "Be brief."}, USER, ANSWER],
    [USER, {"role": "assistant", "content": "<think>\nHm.\n</think>\n\nNo.", "tool_calls": None}],
    [
        USER,
        {"role": "assistant", "content": "", "tool_calls": [CALL]},
        {"role": "tool", "content": "2"},
    ],
]
FEATURES = """{% for m in messages %}
    {% if loop.index > 2 %}{% break %}{% endif %}
    {% generation %}{{ m | tojson(indent=1) }}{% endgeneration %}
{% endfor %}
{{ strftime_now('%Y') }}{{ eos_token }}{{ extra }}"""


def assert_renders_alike(ours, folder, **more):
    from transformers import PreTrainedTokenizerFast

    theirs, rendered = PreTrainedTokenizerFast.from_pretrained(folder), 0
    for messages in CHATS:
        for options in ({}, {"add_generation_prompt": True}, {"tools": [CALL]}):
            try:
                expected = theirs.apply_chat_template(messages, tokenize=False, **options, **more)
            except Exception as error:
                with pytest.raises(tokviz.TokvizError, match=str(error)[:20]):
                    ours.render_chat(messages, **options, **more)
            else:
                assert ours.render_chat(messages, **options, **more) == expected
                rendered += 1
    assert rendered > 5


def test_template_features(tmp_path):
    shutil.copytree(data.REPOSITORY / "resources/starter", tmp_path, dirs_exist_ok=True)
    assert_renders_alike(tokviz.load(), tmp_path)
    assert_renders_alike(tokviz.load(), tmp_path, chat_template=FEATURES, extra=3)


@pytest.mark.parametrize("name", ["llama3", "qwen2.5", "deepseek-coder", "phi-3-mini"])
def test_published_templates(name, real):
    assert_renders_alike(data.load(f"hf/{name}"), real / "hf" / name)


@pytest.mark.parametrize("name", ["gemma", "phi-4-mini", "qwen3"])
def test_published_templates_without_their_vocabulary(name, real, made, tmp_path):
    config = json.loads(data.read(f"chat-configs/{name}.tokenizer_config.json"))
    config = {key: value for key, value in config.items() if key.endswith(("_token", "template"))}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    shutil.copy(made / "bytes.json", tmp_path / "tokenizer.json")
    assert_renders_alike(compare.load_quietly(tmp_path), tmp_path)


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("a\n{% if %}", "at line 2"),
        ("a\n\n{{ raise_exception('No system role') }}", "at line 3: No system role"),
        ("{{ messages.__class__.__name__ }}", "unsafe"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "limit"),
        ("{{ 9 ** (9 ** 9) }}", "limit"),
        ("{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}", "writes more than"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "recursion"),
    ],
)
def test_bad_templates_are_stopped(template, words, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 1.0)
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.load().render_chat([USER], chat_template=template)
    assert tokviz.load().render_chat([USER], chat_template="still {{ 1 }}") == "still 1"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no Ctrl+Z")
def test_a_pause_does_not_count_against_a_template(monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.5)
    process = sandbox._process()
    real_output, resume = (
        process.stdout,
        threading.Timer(0.8, process.send_signal, [signal.SIGCONT]),
    )

    def pausing_after_the_first_answer():
        yield real_output.readline()
        process.send_signal(signal.SIGSTOP)
        resume.start()
        yield from iter(real_output.readline, b"")

    with monkeypatch.context() as patch:
        patch.setattr(process, "stdout", pausing_after_the_first_answer())
        # The answers are more than a pipe holds, so the work cannot end before the pause.
        texts = sandbox.render_all("{{ 'x' * size }}", [{"size": 200_000}] * 3)
    resume.join()
    assert texts == ["x" * 200_000] * 3


def test_a_template_name_that_does_not_exist():
    with pytest.raises(tokviz.TokvizError, match="no chat template called chatml"):
        tokviz.load().render_chat([USER], chat_template="chatml")


def test_only_the_chat_that_kills_the_process_fails(monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.2)
    template = "{% for a in range(n) %}{% for b in range(n) %}{% endfor %}{% endfor %}{{ n }}"
    first, stopped, last = sandbox.render_all(template, [{"n": 1}, {"n": 99_999}, {"n": 2}])
    assert (first, type(stopped), last) == ("1", sandbox.TemplateStopped, "2")


def test_a_key_does_not_hide_a_method_of_the_same_name():
    variables = {"given": {"items": "key", "role": "user", "update": "key"}}
    template = "{{ given.items() | length }} {{ given.role }} {{ given.none }}."
    assert sandbox.render_all(template, [variables]) == [
        jinja2.Template(template).render(variables)
    ]
    (refused,) = sandbox.render_all("{{ given.update({}) }}", [variables])
    assert "unsafe" in str(refused)
