"""Places where reading a tokenizer file can go wrong without an error."""

import json
import pickle
import shutil

import pytest
import tokenizers

import tokviz
from tests.support import compare, data, gguf, small
from tests.support.compare import added, assert_same, both, bpe, ids, load_quietly
from tests.support.texts import AWKWARD
from tokviz.engine.saving.saving import save_tokenizer

PROBES = [*AWKWARD, small.CORPUS]


def all_ids(tokenizer):
    return [tokenizer.encode(text).ids.tolist() for text in PROBES]


@pytest.mark.parametrize("name", ["bytes.json", "llama.model", "small.tiktoken"])
@pytest.mark.parametrize("lie", ["tokenizer.model", "tokenizer.json", "weights.gguf", "x"])
def test_content_decides_and_not_the_name(name, lie, made, tmp_path):
    shutil.copy(made / name, tmp_path / lie)
    assert all_ids(load_quietly(tmp_path / lie)) == all_ids(load_quietly(made / name))


@pytest.mark.parametrize("kind", ["bytes", "unigram", "wordpiece", "wordlevel"])
def test_model_without_a_type(kind, made):
    document = json.loads((made / f"{kind}.json").read_bytes())
    del document["model"]["type"]
    assert_same(*both(document), small.CORPUS)


def test_minimal_file():
    assert_same(*both({"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}}), "abba")


@pytest.mark.parametrize("kind", ["bytes", "fallback", "wordpiece", "unigram", "wordlevel"])
def test_version_2_as_tokenizers_1_writes_it(kind, made, tmp_path):
    paths = [str(made / f"{kind}.json"), str(tmp_path / "two.json")]
    compare.with_tokenizers_1(
        "result = tokenizers.Tokenizer.from_file(given[0]).save(given[1])", paths
    )
    assert json.loads((tmp_path / "two.json").read_bytes())["version"] == "2.0"
    assert all_ids(tokviz.load(paths[1])) == compare.ids_by_tokenizers_1(paths[1], PROBES)


def test_merges_may_hold_spaces_and_no_break_spaces():
    tokens = ["a", " ", "\u00a0", "a ", "a\u00a0"]
    assert_same(*both(bpe(tokens, [["a", " "], ["a", "\u00a0"]])), "a a\u00a0")
    assert_same(*both(bpe(tokens, ["a \u00a0"])), "a a\u00a0")


def test_repeated_merge_takes_its_last_rank():
    ours, theirs = both(bpe(["a", "b", "c", "ab", "bc"], ["a b", "b c", "a b"]))
    assert_same(ours, theirs, "abc")
    assert ours.encode("abc").tokens == ["a", "bc"]


@pytest.mark.parametrize("header", ["", "#version: 0.2\n"])
def test_hash_merge_is_no_comment(header, tmp_path):
    (tmp_path / "vocab.json").write_text('{"#": 0, "##": 1, "Ġ": 2}', "utf-8")
    (tmp_path / "merges.txt").write_text(f"{header}# #\n")
    assert ids(load_quietly(tmp_path / "merges.txt"), "##") == [1]


def test_vocab_txt_is_cut_at_line_feeds_alone(tmp_path):
    lines = ["[UNK]", "a\u2028b", "\u3000", "", "x", "x", "\x85y", "z"]
    (tmp_path / "vocab.txt").write_bytes("\n".join(lines).encode())
    theirs = tokenizers.models.WordPiece.from_file(str(tmp_path / "vocab.txt"))
    ours = load_quietly(tmp_path)
    for token in ("a\u2028b", "x", "z"):
        assert ours.token_to_id(token) == theirs.token_to_id(token)


RESAVED = {
    "crlf": lambda content: content.replace(b"\n", b"\r\n"),
    "mark": lambda content: b"\xef\xbb\xbf" + content,
    "blank lines": lambda content: content + b"\n\n",
    "all three": lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n") + b"\r\n\r\n",
    "utf-16": lambda content: content.decode().encode("utf-16"),
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize(
    "name", ["bytes.json", "small.tiktoken", "bytes-files", "wordpiece-files", "minbpe", "pairs"]
)
def test_files_as_people_save_them(name, change, made, tmp_path):
    clean, odd = tmp_path / "clean", tmp_path / "my [models] #1 ü & %20"
    clean.mkdir()
    if name in ("minbpe", "pairs"):
        trained = tokviz.train([small.CORPUS], 400, None)
        save_tokenizer(trained._inner, clean, name)
    elif (made / name).is_dir():
        shutil.copytree(made / name, clean, dirs_exist_ok=True)
    else:
        shutil.copy(made / name, clean)
    odd.mkdir()
    for path in clean.iterdir():
        (odd / path.name).write_bytes(RESAVED[change](path.read_bytes()))
    assert load_quietly(odd).vocab_size == load_quietly(clean).vocab_size
    assert all_ids(load_quietly(odd)) == all_ids(load_quietly(clean))


def test_vocab_txt_with_trailing_spaces(tmp_path):
    (tmp_path / "vocab.txt").write_text("[UNK] \na \n##b \n")
    assert ids(load_quietly(tmp_path), "ab") == [1, 2]


def test_tokens_may_begin_with_a_mark_or_hold_a_carriage_return(tmp_path):
    (tmp_path / "vocab.txt").write_bytes("[UNK]\n\ufeffa\nb\rc\n".encode())
    assert list(map(load_quietly(tmp_path).token_to_id, ["\ufeffa", "b\rc"])) == [1, 2]


def test_tokens_equal_only_after_normalization_stay_apart():
    ours, theirs = both(bpe(["é", "e", "\u0301", "e\u0301"], ["e \u0301"]))
    assert_same(ours, theirs, "ée\u0301")
    assert ids(ours, "ée\u0301") == [0, 3]


def test_unknown_rank_file_is_a_labelled_guess(made):
    with pytest.warns(tokviz.TokvizWarning, match="is a guess"):
        tokviz.load(made / "small.tiktoken")
    assert not tokviz.load(made / "small.tiktoken", pattern="gpt2")._inner.meta.warnings


@pytest.mark.usefixtures("real")
def test_published_rank_files_have_their_special_ids():
    assert data.load("tiktoken/o200k_base.tiktoken").token_to_id("<|endoftext|>") == 199999
    p50k = data.load("tiktoken/p50k_base.tiktoken")
    assert [p50k.id_to_token(n) for n in (50256, 50257)] == ["<|endoftext|>", "ĠĠ"]


def test_added_token_with_a_wrong_id_is_shifted_and_reported():
    ours, theirs = both(bpe("ab") | {"added_tokens": [added(10, "<x>")]})
    assert_same(ours, theirs, "a<x>")
    assert "declared as id 10 and gets 2" in ours._inner.meta.warnings[0]


def test_dropout_is_shown_and_not_applied():
    ours, _ = both(bpe(["a", "b", "ab"], ["a b"], dropout=1.0))
    assert ids(ours, "ab") == [2]
    assert "dropout of 1" in ours._inner.meta.warnings[0]


def _with(**stages):
    return json.dumps(bpe("ab") | stages).encode()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"),
        (b"<!DOCTYPE html><html></html>", "HTML page.*raw link"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "no tokenizer format"),
        (b"Dear diary, this is not a tokenizer.\n", "no tokenizer format"),
        (b'{"name": "x"}', "no vocabulary"),
        (b'{"model": {"vocab": {"a": 0', "cut off at line 1"),
        (b'{"model":\n {,}}', "broken.*line 2"),
        (b'{"model": ' + b"[" * 100_000, "nested too deeply"),
        (json.dumps(bpe("ab", ["a c"])).encode(), r"merges\[0\].*'c'"),
        (json.dumps(bpe("ab", ["a b c"])).encode(), r"merges\[0\].*not two tokens"),
        (b'{"model": {"vocab": {"a": -1}, "merges": []}}', r"vocab\['a'\] should be a token id"),
        (_with(normalizer={"type": "Rot13"}), "normalizer 'Rot13' is not supported"),
        (_with(pre_tokenizer={"type": "Syllables"}), "pre-tokenizer 'Syllables' is not supported"),
        (_with(post_processor={"type": "Wrap"}), "post-processor 'Wrap' is not supported"),
        (_with(decoder={"type": "Morse"}), "decoder 'Morse' is not supported"),
        (_with(model={"type": "Trie"}), "model 'Trie' is not supported"),
        (_with(version="3.0"), "version '3.0'.*not supported"),
        (
            _with(pre_tokenizer={"type": "Split", "pattern": {"Regex": "("}}),
            "pre_tokenizer.pattern",
        ),
        (b"IQ== 0\nIg== 1\nnot-base64 2\n", "line 3"),
        (b"IQ== 0\nIg== 0\n", "two tokens have the rank 0"),
        (b"minbpe v1\n\n0\n97 98\n97 x\n", "line 5"),
        (b'{"256": [257, 97], "257": [256, 97]}', "token 256 is made from token 257"),
        (json.dumps({256 + n: [255 + n] * 2 for n in range(60)}).encode(), "add up to over"),
        (b"GGUF\x03\0\0\0" + b"\xff" * 24, "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusal_names_the_file_and_the_cause(content, words, tmp_path):
    (tmp_path / "bad.file").write_bytes(content)
    with pytest.raises(tokviz.TokvizError, match=f"bad.file.*{words}"):
        tokviz.load(tmp_path / "bad.file")


@pytest.mark.parametrize("share", [0.001, 0.02, 0.5, 0.999])
@pytest.mark.parametrize("name", ["bytes.json", "bpe.model"])
def test_cut_off_file(name, share, made, tmp_path):
    content = (made / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(len(content) * share)])
    with pytest.raises(tokviz.TokvizError, match=f"{name}.*cut off"):
        tokviz.load(tmp_path / name)


def test_published_damaged_file(real):
    with pytest.raises(tokviz.TokvizError, match=r"spaces-in-merges.json: model.merges\[\d+\]"):
        tokviz.load(real / "damaged" / "llama2-spaces-in-merges.json")


def _gguf(path, pre):
    tokens = [*small.gpt2_spelling().values(), "12", "<|end|>"]
    return gguf.write(
        path,
        {"tokenizer.chat_template": "{{ messages }}"},
        model="gpt2",
        pre=pre,
        tokens=tokens,
        token_type=[1] * 257 + [3],
        merges=["1 2"],
        eos_token_id=257,
    )


def test_gguf_is_read_from_its_header_alone(tmp_path):
    path = _gguf(tmp_path / "model.gguf", "gpt-2")
    with path.open("r+b") as file:
        file.truncate(40 * 2**30)  # sparse, and far more than could be read
    ours = tokviz.load(path)
    path.unlink()
    assert ids(ours, "12<|end|>", "parse") == [256, 257]
    assert ours.roles["eos"] == 257
    assert ours._inner.meta.chat_templates == {"default": "{{ messages }}"}


def test_gguf_names_its_pattern(tmp_path):
    assert len(ids(tokviz.load(_gguf(tmp_path / "a.gguf", "qwen2")), "12")) == 2
    with pytest.warns(tokviz.TokvizWarning) as caught:
        tokviz.load(_gguf(tmp_path / "b.gguf", "future-9"))
    assert "'future-9'" in str(caught[0].message)
    assert "guess" in str(caught[1].message)


def test_minbpe_file(tmp_path):
    (tmp_path / "x.model").write_text("minbpe v1\n\\w+|\\W\n1\n<|end|> 300\n97 97\n256 98\n98 32\n")
    assert ids(tokviz.load(tmp_path / "x.model"), "aab b <|end|>", "parse") == [
        257,
        32,
        98,
        32,
        300,
    ]


@pytest.mark.parametrize(
    "name", [*(f"{kind}.json" for kind in small.KINDS), "llama.model", "unigram.model"]
)
def test_tokenizers_survive_the_trip_between_processes(name, made):
    ours = load_quietly(made / name)
    expected = all_ids(ours)
    assert all_ids(pickle.loads(pickle.dumps(ours))) == expected
