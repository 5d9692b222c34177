"""Each rule fires on its mistake and is silent without it, and each fix cures it."""

import json
import shutil

import pytest

import tokviz
from tests.support import compare, data, gguf, small
from tests.support.compare import added, bpe
from tokviz.engine.doctor import diagnosis
from tokviz.engine.doctor.diagnosis import diagnose, quick_findings
from tokviz.engine.doctor.fixes import try_fix
from tokviz.engine.doctor.special_tokens import special_entries
from tokviz.engine.model_input.prompt import Prompt

TEMPLATE = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"
PROMPT = "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
NAMES = ["<s>", "</s>", "<pad>", "<|reserved_0|>"]
SIZE = 259  # bytes, and three merges


def wrap(before, after):
    slots = [{"SpecialToken": {"id": name, "type_id": 0}} for name in (*before, *after)]
    slots.insert(len(before), {"Sequence": {"id": "A", "type_id": 0}})
    tokens = {
        name: {"id": name, "ids": [i], "tokens": [name]} for name, i in (before | after).items()
    }
    return {"type": "TemplateProcessing", "single": slots, "pair": slots, "special_tokens": tokens}


def specials(**flags):
    return [added(SIZE + n, name, special=True, **flags) for n, name in enumerate(NAMES)]


def sound():
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    tokenizer = bpe([*small.gpt2_spelling().values(), "ab", "Ġa", "Ã©"], ["a b", "Ġ a", "Ã ©"])
    tokenizer |= {"added_tokens": specials(), "pre_tokenizer": level, "decoder": level}
    roles = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
    return {
        "tokenizer": tokenizer | {"post_processor": wrap({"<s>": SIZE}, {"</s>": SIZE + 1})},
        "tokenizer_config": roles | {"chat_template": TEMPLATE + PROMPT, "add_bos_token": True},
        "config": {"vocab_size": 300, "bos_token_id": SIZE},
        "generation_config": {"eos_token_id": [SIZE + 1]},
    }


def opened(folder, **changes):
    files = sound()
    for name in files | changes:
        (folder / f"{name}.json").write_text(
            json.dumps(files.get(name, {}) | changes.get(name, {}))
        )
    return compare.load_quietly(folder)


def assert_fires_and_is_cured(tokenizer, case, rule, severity):
    finding = next(each for each in diagnose(tokenizer._inner, case) if each.rule == rule)
    assert finding.severity == severity
    if finding.remedy:
        trial = try_fix(tokenizer._inner, case or Prompt(), finding)
        left = diagnose(trial.tokenizer or tokenizer._inner, case and trial.prompt)
        assert trial.cured
        assert rule not in [each.rule for each in left]


def test_a_sound_folder_and_input_give_nothing(tmp_path):
    tokenizer = opened(tmp_path)
    assert tokviz.diagnose(tokenizer) == []
    assert tokviz.diagnose(tokenizer, "a é [1] <b>", completion=" ab", max_length=99) == []


PREPEND = {"type": "Prepend", "prepend": "▁"}
UNMERGED = sound()["tokenizer"]["model"] | {"merges": ["a b"]}


@pytest.mark.parametrize(
    ("rule", "severity", "changes"),
    [
        ("turn-end-not-stop", "error", {"generation_config": {"eos_token_id": SIZE + 2}}),
        ("id-beyond-embeddings", "error", {"config": {"vocab_size": SIZE + 3}}),
        ("id-clash", "error", {"added_tokens": {"<x>": SIZE}}),
        (
            "added-id-shifted",
            "error",
            {"tokenizer": {"added_tokens": [*specials(), added(270, "<x>")]}},
        ),
        ("stale-processor-id", "error", {"tokenizer": {"post_processor": wrap({"<s>": 7}, {})}}),
        (
            "stale-processor-id",
            "error",
            {"tokenizer": {"padding": {"pad_token": "<pad>", "pad_id": 0}}},
        ),
        (
            "special-not-matched",
            "error",
            {"tokenizer": {"added_tokens": specials(normalized=True), "normalizer": PREPEND}},
        ),
        ("config-id-mismatch", "warning", {"config": {"bos_token_id": 5}}),
        ("config-id-mismatch", "warning", {"config": {"pad_token_id": -1}}),
        ("pad-is-eos", "warning", {"tokenizer_config": {"pad_token": "</s>"}}),
        ("flag-ignored", "warning", {"tokenizer_config": {"add_eos_token": False}}),
        ("baked-in-length", "warning", {"tokenizer": {"truncation": {"max_length": 8}}}),
        (
            "class-contradicts-file",
            "warning",
            {"tokenizer_config": {"tokenizer_class": "LlamaTokenizer"}},
        ),
        ("format-too-new", "warning", {"tokenizer": {"version": "2.0"}}),
        ("files-disagree", "warning", {"chat_template": {"chat_template": TEMPLATE + "!"}}),
        (
            "cleanup-damages-text",
            "warning",
            {"tokenizer_config": {"clean_up_tokenization_spaces": True}},
        ),
        (
            "added-token-garbled",
            "warning",
            {"tokenizer": {"added_tokens": [*specials(), added(263, "đem")]}},
        ),
        (
            "prompt-not-prefix",
            "warning",
            {"tokenizer_config": {"chat_template": TEMPLATE + PROMPT.replace("\n", "\n<think>")}},
        ),
        ("unreachable-tokens", "note", {"tokenizer": {"model": UNMERGED}}),
        ("no-pad", "note", {"tokenizer_config": {"pad_token": None}}),
        (
            "eos-not-appended",
            "note",
            {
                "tokenizer": {"post_processor": wrap({"<s>": SIZE}, {})},
                "tokenizer_config": {"chat_template": None},
            },
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rules_of_the_files(rule, severity, changes, tmp_path):
    assert_fires_and_is_cured(opened(tmp_path, **changes), None, rule, severity)


@pytest.mark.parametrize(
    ("rule", "severity", "case", "stages"),
    [
        ("double-bos", "error", Prompt("<s>a"), {}),
        ("double-eos", "error", Prompt("a</s>"), {}),
        ("special-in-text", "warning", Prompt("a</s>b"), {}),
        ("look-alike", "warning", Prompt("a＜/S\u200b>b"), {}),
        ("marker-split", "warning", Prompt("a<|begin_of_thought|>"), {}),
        (
            "space-after-special",
            "warning",
            Prompt("a<pad>b"),
            {"normalizer": {"type": "Prepend", "prepend": " "}},
        ),
        (
            "whitespace-swallowed",
            "warning",
            Prompt("a<pad>\nb"),
            {"added_tokens": specials(rstrip=True)},
        ),
        ("truncation-drops-eos", "warning", Prompt("a", completion="cde</s>", max_length=4), {}),
        ("boundary-merge", "warning", Prompt("a", completion="b"), {}),
        ("trailing-space", "warning", Prompt("a ", completion="c"), {}),
        ("text-lost", "warning", Prompt("a\x01"), {"normalizer": {"type": "Nmt"}}),
        ("text-lost", "note", Prompt("A"), {"normalizer": {"type": "Lowercase"}}),
        ("reserved-token", "warning", Prompt("a<|reserved_0|>b"), {}),
        ("split-character", "note", Prompt("😎"), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rules_of_the_input(rule, severity, case, stages, tmp_path):
    assert_fires_and_is_cured(opened(tmp_path, tokenizer=stages), case, rule, severity)


def test_colliding_ids(tmp_path):
    document = {"encoder": [[["97", "98"], "169"], [["169", "99"], "170"]], "config": {}}
    (tmp_path / "t.json").write_text(json.dumps(document))
    tokenizer = compare.load_quietly(tmp_path / "t.json")
    assert_fires_and_is_cured(tokenizer, None, "byte-id-collision", "error")
    fixed = diagnose(tokenizer._inner, None)[0].remedy(tokenizer._inner, Prompt())[0]
    assert fixed.encode("abcé").ids.tolist() == [257, 0xC3, 0xA9]


@pytest.mark.parametrize("pre", ["gpt-2", ""])
def test_gguf_pre_tokenizer(pre, tmp_path):
    path = gguf.write(
        tmp_path / "a.gguf", model="gpt2", pre=pre, tokens=["a", "b", "ab"], merges=["a b"]
    )
    rules = [each.rule for each in tokviz.diagnose(compare.load_quietly(path))]
    assert ("gguf-pre-tokenizer" in rules) == (not pre)


@pytest.mark.parametrize(
    ("other", "shift", "severity"),
    [("llama", 0, None), ("llama", 1, "note"), ("bpe", 0, "warning")],
)
def test_two_tokenizers_in_one_folder(other, shift, severity, made, tmp_path):
    tokviz.load(made / "llama.model").save(tmp_path / "tokenizer.json")
    document = json.loads((tmp_path / "tokenizer.json").read_bytes())
    document["model"]["vocab"] = {text: i + shift for text, i in document["model"]["vocab"].items()}
    (tmp_path / "tokenizer.json").write_text(json.dumps(document))
    shutil.copy(made / f"{other}.model", tmp_path / "tokenizer.model")
    found = [
        f.severity
        for f in tokviz.diagnose(compare.load_quietly(tmp_path))
        if f.rule == "files-disagree"
    ]
    assert found == ([severity] if severity else [])


def test_table_marks_disagreements(tmp_path):
    decoder = {
        "added_tokens_decoder": {"999": {"content": "<pad>", "special": True, "lstrip": True}}
    }
    entries = special_entries(opened(tmp_path, tokenizer_config=decoder)._inner)
    assert {entry.token.content: len(entry.disagreements) for entry in entries} == dict(
        zip(NAMES, [0, 0, 2, 0], strict=True)
    )
    assert entries[0].sources == ["tokenizer.json", "post-processor", "tokenizer_config.json"]


def test_a_copy_replaces_no_file(tmp_path):
    tokenizer = opened(tmp_path)
    with pytest.raises(tokviz.TokvizError, match="also an input"):
        tokenizer.save(tmp_path, "folder")
    tokenizer.save(tmp_path / "copy", "folder")
    assert tokviz.diagnose(tokviz.load(tmp_path / "copy")) == []


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize("name", [n for n in data.EVERY_VOCABULARY if "toktkn" not in n])
def test_no_published_vocabulary_gives_an_error(name):
    assert [
        f.rule for f in quick_findings(data.load(name)._inner, []) if f.severity == "error"
    ] == []


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(
    ("name", "given", "rule", "words"),
    [
        ("llama3", {}, "unreachable-tokens", "588 tokens"),
        ("phi-3-mini", {}, "turn-end-not-stop", "32007"),
        ("qwen2.5", {"text": "<|begin_of_thought|>"}, "marker-split", "not in this vocabulary"),
        ("bert-base-cased", {"text": "[unused1]"}, "marker-split", "not registered"),
        ("llama2", {"text": "a:<s>->"}, "space-after-special", "·->"),
        ("phi-3-mini", {"text": "<|user|>\nHi"}, "whitespace-swallowed", "↵"),
        ("llama3", {"text": "###Response:", "completion": "\nYes"}, "boundary-merge", "(512)"),
        ("t5-small", {"text": "{a}"}, "text-lost", "`{`"),
    ],
)
def test_published_examples(name, given, rule, words, monkeypatch):
    if rule != "unreachable-tokens":  # that rule encodes every token, which takes seconds
        monkeypatch.setattr(diagnosis, "slow_findings", lambda tokenizer: [])
    findings = tokviz.diagnose(data.load(f"hf/{name}"), **given)
    assert words in next(each.message for each in findings if each.rule == rule)
