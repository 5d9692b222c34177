"""Whatever is done to a small valid file, only a TokvizError may come out."""

import copy
import json
import os
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import tokviz
from tests.support import compare, data, gguf, pipelines, servers, small
from tests.support.request_cases import CASES
from tokviz.engine.corpus.corpus import Corpus, CorpusReader
from tokviz.engine.corpus.id_lists import parse_ids
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.serving.bodies import read_body
from tokviz.engine.serving.served import serve
from tokviz.engine.sources import presets
from tokviz.workspace.file import read_workspace

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")
RUNS = 4 * int(os.environ.get("TOKVIZ_EXAMPLES", "60"))
ODD = [
    None,
    True,
    -1,
    0,
    2**31,
    2**64,
    1.5,
    "",
    "a",
    "▁",
    [],
    [[]],
    {},
    {"type": "Sequence"},
    [1, 2],
    ["a", 1],
]


def changed_bytes(content, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content) + 1) if chance.random() < 0.6 else chance.randrange(64)
        new = chance.choice(
            [b"", b"\xff" * 4, b"\0", b"\n", b" ", b"-1", b"9" * 30, chance.randbytes(2)]
        )
        content = content[:at] + new + content[at + chance.choice([0, 1, 4, 10**9]) :]
    return content


def changed_json(content, chance):
    document = holder = json.loads(content)
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key]) or chance.random() < 0.2:
            break
        holder = holder[key]
    holder[key] = copy.deepcopy(chance.choice(ODD))
    return json.dumps(document).encode()


def mutants(content):
    chance = random.Random(len(content))
    for run in range(RUNS):
        yield (changed_json if run % 4 and content[:1] == b"{" else changed_bytes)(content, chance)


def use(tokenizer):
    encoding = tokenizer.encode("ab é 12<s>", "b")
    assert len(encoding.offsets) == len(encoding.tokens)
    tokenizer.decode(encoding.ids)


def seeds(made, folder):
    stages = {
        "normalizer": {
            "type": "Sequence",
            "normalizers": [{"type": "Prepend", "prepend": "a"}, {"type": "NFC"}],
        },
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": r"\w+"}, "behavior": "Isolated"},
        "post_processor": pipelines.TEMPLATE,
        "decoder": {"type": "Strip", "content": "a", "start": 1, "stop": 0},
        "added_tokens": [compare.added(3, "<s>", special=True)],
    }
    tokens = [{"rank": n, "token_bytes": text} for n, text in enumerate(["YQ==", "Yg==", "YWI="])]
    sizes = {"pattern": ".+", "default_vocab_size": 5, "default_num_special_tokens": 2}
    words = {"type": "WordPiece", "vocab": {"[UNK]": 0, "a": 1, "##b": 2}, "unk_token": "[UNK]"}
    documents = {
        "bpe": compare.bpe(["a", "b", "ab"], ["a b"], unk_token="a") | stages,
        "unigram": stages
        | {"model": {"type": "Unigram", "unk_id": 0, "vocab": [["a", -1.0], ["ab", -2.0]]}},
        "version-2": {"version": "2.0", "model": words, "role_to_token": {"unk_token": "a"}},
        "tekken": {
            "config": sizes,
            "vocab": tokens,
            "special_tokens": [{"rank": 0, "token_str": "<s>"}],
        },
        "pairs": {"256": [97, 98], "257": [256, 32]},
        "toktkn": {
            "encoder": [[["97", "98"], "128"]],
            "config": {"special_tokens_map": {"<s>": 300}},
        },
    }
    entries = {"tokens": ["<unk>", "a", "b", "ab"], "token_type": [2, 1, 1, 1], "merges": ["a b"]}
    return {name: json.dumps(each).encode() for name, each in documents.items()} | {
        "tiktoken": b"YQ== 0\nYg== 1\nYWI= 2\n",
        "minbpe": b"minbpe v1\n\\w+|\\W\n1\n<s> 300\n97 98\n256 32\n",
        "vocab.txt": b"[UNK]\n[CLS]\n[SEP]\na\n##b\n",
        "sentencepiece": (made / "llama.model").read_bytes(),
        **{
            f"gguf-{kind}": gguf.write(
                folder / "g", model=kind, scores=[0.0] * 4, eos_token_id=1, **entries
            ).read_bytes()
            for kind in ("gpt2", "llama", "bert", "t5")
        },
    }


@pytest.mark.parametrize(
    "name",
    [
        *(
            "bpe",
            "unigram",
            "version-2",
            "tekken",
            "pairs",
            "toktkn",
            "tiktoken",
            "minbpe",
            "vocab.txt",
        ),
        *("sentencepiece", "gguf-gpt2", "gguf-llama", "gguf-bert", "gguf-t5"),
    ],
)
def test_tokenizer_files(name, made, tmp_path):
    content, path = seeds(made, tmp_path)[name], tmp_path / name
    path.write_bytes(content)
    assert tokviz.load(path).vocab_size > 1
    for mutant in mutants(content):
        path.write_bytes(mutant)
        with suppress(tokviz.TokvizError):
            use(tokviz.load(path))


@pytest.mark.parametrize(
    "name", ["tokenizer_config.json", "config.json", "merges.txt", "vocab.json"]
)
def test_model_folders(name, tmp_path):
    tokens = {
        "added_tokens_decoder": {"4": {"content": "<s>", "special": True}},
        "additional_special_tokens": ["a"],
    }
    roles = {
        "bos_token": {"content": "<s>"},
        "eos_token": "a",
        "add_bos_token": True,
        "tokenizer_class": "Roberta",
    }
    files = {
        "tokenizer_config.json": json.dumps(
            tokens | roles | {"chat_template": [{"name": "x", "template": ""}]}
        ),
        "config.json": '{"eos_token_id": [1], "vocab_size": 9, "model_type": "gpt2"}',
        "vocab.json": '{"a": 0, "b": 1, "ab": 2, "Ġ": 3}',
        "merges.txt": "#version: 0.2\na b\n",
    }
    for each, content in files.items():
        (tmp_path / each).write_text(content, "utf-8")
    assert tokviz.load(tmp_path).vocab_size == 5
    for mutant in mutants(files[name].encode()):
        (tmp_path / name).write_bytes(mutant)
        with suppress(tokviz.TokvizError):
            use(tokenizer := tokviz.load(tmp_path))
            tokviz.diagnose(tokenizer, "<s>a")


def test_workspaces_corpora_chats_ids_and_patterns(tmp_path):
    def from_file(read, name):
        def reader(content):
            (tmp_path / name).write_bytes(content)
            return read(tmp_path / name)

        return reader

    def corpus(path):
        return ["".join(chunks) for _, chunks in CorpusReader(Corpus([path])).texts()]

    def as_text(read):
        return lambda content: read(content.decode(errors="replace"))

    starter = tokviz.load()._inner
    served = as_text(lambda text: serve(starter, read_body(text, ""), ""))
    saved = json.loads((data.REPOSITORY / "tests/saved/version-1.tokviz").read_bytes())
    saved["tokenizers"] = saved["tokenizers"][1:]
    for content, read in [
        (json.dumps(saved).encode(), from_file(read_workspace, "a.tokviz")),
        (b'{"text": "a", "b": [1]}', from_file(corpus, "a.jsonl")),
        (
            b'{"messages": [{"role": "user", "content": "a"}], "tools": []}',
            served,
        ),
        (json.dumps(CASES["call"] | {"stop": ["a"], "max_tokens": 3}).encode(), served),
        (b'{"model": "m", "messages": [{"role": "user"}], "options": {"num_ctx": 9}}', served),
        (
            b'{"choices": [{"token_ids": [5], "logprobs": {"content": [{"token": "a", '
            b'"logprob": -1, '
            b'"bytes": [97]}]}, "finish_reason": "stop"}], "prompt_token_ids": [6]}',
            served,
        ),
        (b"input_ids: tensor([[1, -100]], device='cuda:0')", as_text(parse_ids)),
        (
            rb"(?i:'s)|[^\s\p{L}[:punct:]&&[a-z]]{1,3}+|(\x{41})(?<=a)\1",
            as_text(lambda t: [Pattern(t).validate()]),
        ),
    ]:
        assert read(content)
        for mutant in mutants(content):
            with suppress(tokviz.TokvizError):
                read(mutant)


@pytest.mark.parametrize(
    "name",
    [
        "fallback.json",
        "wordlevel.json",
        "wordpiece.json",
        "unigram.json",
        "bpe.model",
        "unigram.model",
    ],
)
def test_a_long_run_of_one_letter_in_every_other_model(name, made):
    tokenizer, text = compare.load_quietly(made / name), "e" * 200_000
    assert tokenizer.decode(compare.ids(tokenizer, text)).strip() in (text, "<unk>", "[UNK]")


def test_a_kill_during_a_save_keeps_the_old_file(tmp_path):
    (tmp_path / "out.json").write_text("old")
    code = (
        "import os, sys, pathlib; from tokviz.engine.files import atomic as files\n"
        "os.fsync = lambda _: os._exit(9)\n"
        "files.replace_files({pathlib.Path(sys.argv[1]): b'new'})"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "out.json"]).returncode == 9
    assert (tmp_path / "out.json").read_text() == "old"


def test_a_read_only_folder(tmp_path, monkeypatch):
    """Made to refuse by a stand-in, as root may write anywhere."""

    def refuse(path, flags, *others, **options):
        if flags & os.O_CREAT and Path(path).parent == tmp_path.resolve():
            raise PermissionError(13, "Permission denied")
        return real_open(path, flags, *others, **options)

    real_open = os.open
    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(tokviz.TokvizError, match=r"out\.json: Permission denied.*another place"):
        tokviz.train([small.LINES[0]], 260).save(tmp_path / "out.json")


def test_a_download_that_breaks_off(tmp_path, monkeypatch):
    monkeypatch.setattr("tokviz.engine.sources.presets.user_cache_path", lambda _: tmp_path)
    monkeypatch.setenv("NO_PROXY", "*")
    with servers.serving(lambda _: (200, {"Content-Length": 9999}, b"YQ== 0\n")) as (address, _):
        monkeypatch.setattr(presets, "ADDRESS", address + "/{}")
        with pytest.raises(tokviz.TokvizError, match=r"r50k_base.*Try again"):
            tokviz.load("r50k_base")
    assert not list(tmp_path.iterdir())
