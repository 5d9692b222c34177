import json
import sys

import pytest

import tokviz
from tests.support import compare, small, weights
from tokviz.cli import main


@pytest.fixture
def run(capsys):
    def command(*words):
        return main(list(map(str, words))), *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("output", "file", "id_map"),
    [
        ("out", "out/tokenizer.json", "out/ids_in_base.json"),
        ("out.json", "out.json", "out.ids_in_base.json"),
    ],
)
def test_prune_writes_the_old_ids(run, made, tmp_path, output, file, id_map):
    (corpus := tmp_path / "corpus.txt").write_text(small.CORPUS, "utf-8")
    source = made / "bytes.json"
    status, _, said = run(
        "prune", source, "--corpus", corpus, "--vocab-size", 400, "-o", tmp_path / output
    )
    old, new = compare.theirs_from(source), compare.theirs_from(tmp_path / file)
    expected = [[old.token_to_id(new.id_to_token(i))] for i in range(400)]
    assert (status, json.loads((tmp_path / id_map).read_text())) == (0, expected)
    before, after = (len(each.encode(small.CORPUS)) for each in (old, new))
    assert f"takes {after:,} tokens, in place of {before:,}" in said


def test_prune_replaces_no_input(run, made, tmp_path):
    weights.model_folder(made, model := tmp_path / "model")
    (corpus := tmp_path / "corpus.json").write_text('[{"text": "some text"}]')
    before = {path: path.read_bytes() for path in (corpus, *model.iterdir())}
    for output in (model, model / "tokenizer.json", corpus):
        status, _, said = run("prune", model, "--corpus", corpus, "--vocab-size", 400, "-o", output)
        assert (status, "input" in said) == (2, True)
    assert {path: path.read_bytes() for path in (corpus, *model.iterdir())} == before


def test_convert_sets_a_model_up(run, made, tmp_path):
    edits = ("--chat-template", "chatml", "--role", "pad=<pad>", "--ends", "eos")
    tokens = ("--add-token", "New York", "--remove-token", "Ġthe")
    status, _, said = run(
        "convert", made / "bytes.json", *edits, *tokens, "-o", tmp_path, "--format", "folder"
    )
    tok = tokviz.load(tmp_path)
    assert (status, "The chat template was added." in said) == (0, True)
    assert tok.encode("New York").tokens == ["New York", "<|im_end|>"]
    assert (tok.id_to_token(tok.roles["pad"]), tok.token_to_id("Ġthe")) == ("<pad>", None)
    chat = tok.render_chat([{"role": "user", "content": "Hi"}], add_generation_prompt=True)
    assert chat == "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
    for bad in (("--role", "end=x"), ("--chat-template", "nope"), ("--remove-token", "nope")):
        assert run("convert", made / "bytes.json", *bad, "-o", tmp_path / "x/")[0] == 2


def test_vocab_lists_candidates(run, made, tmp_path):
    the = tokviz.load(made / "bytes.json").token_to_id("Ġthe")
    weights.model_folder(made, tmp_path, [the])
    listed = json.loads(run("vocab", tmp_path, "--undertrained", "--json")[1])["tokens"]
    assert (listed[0]["id"], listed[0]["score"] < 0.01 < listed[1]["score"]) == (the, True)
    assert "·the" in run("vocab", tmp_path, "--undertrained")[1].split("\n")[1]
    lines = run("vocab", made / "bytes.json", "--weights", tmp_path, "--csv")[1].splitlines()
    assert lines[0].endswith(",score")
    assert "no safetensors weights" in run("vocab", made / "bytes.json", "--undertrained")[2]


@pytest.fixture
def train(run, tmp_path):
    (corpus := tmp_path / "corpus.txt").write_text(small.CORPUS + " x² a\u200db ½" * 9, "utf-8")
    return lambda *words: run("train", corpus, "--add", 60, *words)


@pytest.mark.parametrize("split", [r"\w+|\W", r"[\w'-]+|[^\w\s]+|\\w", r"\b\S", r"[\W\d]+"])
@pytest.mark.parametrize("model", ["bpe", "unigram"])
def test_a_pattern_with_word_classes_is_saved_with_its_meaning(train, tmp_path, model, split):
    assert train("--model", model, "--split", split, "-o", tmp_path / "out.json")[0] == 0
    ours = tokviz.train([tmp_path / "corpus.txt"], add=60, model=model, split=split)
    text = "the x² of a\u200db, ½ and a\u200cb \\w it's 12-3"
    theirs = compare.theirs_from(tmp_path / "out.json")
    assert theirs.encode(text).ids == ours.encode(text).ids.tolist()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(("--split", "[[:alpha:]]+"), "--split"), (("--chat-template", "plain"), "role eos")],
)
def test_what_cannot_be_saved_is_refused_before_the_corpus_is_read(run, tmp_path, flags, cause):
    (corpus := tmp_path / "empty.txt").touch()
    status, _, said = run("train", corpus, "--add", 9, *flags, "-o", f"{tmp_path}/out/")
    assert (status, cause in said) == (2, True)


def test_a_template_whose_end_token_is_gone_is_named(run, made, tmp_path):
    setup = ("--chat-template", "plain", "--role", "eos=</s>")
    said = run("convert", made / "bytes.json", *setup, "-o", tmp_path / "a")[2]
    assert "no token has the role" not in said
    said = run("convert", tmp_path / "a", "--role", "eos=", "-o", tmp_path / "b")[2]
    assert "no token has the role eos" in said


def test_roles_that_a_single_file_loses_are_named(train, tmp_path):
    assert (
        "Only a folder"
        in train("--role", "eos=<p>", "--ends", "eos", "-o", tmp_path / "out.json")[2]
    )


@pytest.mark.parametrize("name", ["out/", "out.json"])
def test_a_map_left_by_an_earlier_tokenizer_is_removed(train, made, tmp_path, name):
    output = f"{tmp_path}/{name}"
    for _ in range(2):
        assert "Removed" not in train("--base", made / "bytes.json", "-o", output)[2]
    assert "ids_in_base.json" in train("-o", output)[2]
    assert not list(tmp_path.rglob("*ids_in_base.json"))


@pytest.mark.parametrize("token", ["Müller", "New York", "Frau Müller", "мир"])
def test_an_added_token_decodes_to_itself(run, made, tmp_path, token):
    assert run("convert", made / "bytes.json", "--add-token", token, "-o", tmp_path / "out")[0] == 0
    theirs = compare.theirs_from(tmp_path / "out/tokenizer.json")
    assert theirs.decode([theirs.token_to_id(token)]) == token


@pytest.mark.filterwarnings("ignore:A rank file")
def test_a_base_takes_the_flags_of_any_source(train, tmp_path):
    tokviz.train([small.CORPUS], 300).save(ranks := tmp_path / "base.tiktoken", "tiktoken")
    output = ("--pattern", "[a-z]|[^a-z]+", "-o", tmp_path / "out.json")
    assert train("--base", ranks, *output)[0] == 0
    assert len(compare.theirs_from(tmp_path / "out.json").encode("the")) == 3
    status, _, said = train(*output)
    assert (status, "--split" in said) == (2, True)


def test_converting_to_a_folder_keeps_the_template(run, tmp_path):
    assert run("convert", "starter", "-o", f"{tmp_path}/new/")[0] == 0
    chat = [{"role": "user", "content": "Hi"}]
    assert tokviz.load(tmp_path / "new").render_chat(chat) == tokviz.load().render_chat(chat)


@pytest.mark.parametrize("roles", [(), ("--role", "eos=</s>")])
def test_a_trained_folder_with_no_end_token_says_so(run, tmp_path, roles):
    (tmp_path / "a.txt").write_text("low lower lowest")
    status, _, said = run("train", tmp_path / "a.txt", "--add", 2, *roles, "-o", f"{tmp_path}/m/")
    assert (status, "no end token" in said) == (0, not roles)


@pytest.mark.parametrize(
    "flags", [("--chat-template", "chatml"), ("--role", "pad=<p>"), ("--python", sys.executable)]
)
def test_a_flag_that_would_do_nothing_is_refused(run, tmp_path, flags):
    assert run("convert", "starter", *flags, "-o", tmp_path / "out.json")[0] == 2
    assert not list(tmp_path.iterdir())
