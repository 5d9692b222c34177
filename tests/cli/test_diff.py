"""`diff` tells all that differs. Expected ids and shares are those of tokenizers."""

import json

import pytest

from tests.support import compare, folders, small
from tokviz.cli import main


def diff(capsys, *words):
    status = main(["diff", *map(str, words)])
    return status, capsys.readouterr()


@pytest.fixture
def pair(made, tmp_path):
    """The second has one more token, a normalizer, and another template, role and stop id."""
    changed = compare.theirs_from(made / "bytes.json")
    changed.add_special_tokens(["[PAD1]"])
    document = json.loads(changed.to_str()) | {"normalizer": {"type": "NFKC"}}
    (tmp_path / "changed.json").write_text(json.dumps(document))
    configs = (
        {"chat_template": "User: {{ messages[0].content }}"},
        {
            "chat_template": "Human: {{ messages[0].content }}",
            "pad_token": "[PAD1]",
        },
    )
    first = folders.model_folder(tmp_path / "first", made / "bytes.json", configs[0])
    second = folders.model_folder(tmp_path / "second", tmp_path / "changed.json", configs[1])
    (second / "generation_config.json").write_text('{"eos_token_id": 0}')
    return first, second


def test_each_kind_of_difference_and_the_share_of_a_corpus(pair, tmp_path, capsys):
    lines = [*small.LINES, "ﬁ", "x²"]
    (tmp_path / "corpus.txt").write_text("\n".join(lines) + "\n", "utf-8")
    status, output = diff(capsys, *pair, "--corpus", tmp_path / "corpus.txt", "--json")
    found = json.loads(output.out)
    theirs = [compare.theirs_from(each / "tokenizer.json") for each in pair]
    assert (status, found["same"]) == (1, False)
    kinds = {(each["stage"], each["kind"]) for each in found["differences"]}
    assert {("matching of added tokens", "an added token"), ("normalizer", "digits")} <= kinds
    for each in found["differences"]:
        assert each["ids"] == [one.encode(each["example"]).ids for one in theirs]
        assert "".join(chr(int(code[2:], 16)) for code in each["code_points"]) == each["example"]
    agreeing = sum(theirs[0].encode(line).ids == theirs[1].encode(line).ids for line in lines)
    expected = {"lines": len(lines), "agreeing": agreeing, "share": agreeing / len(lines)}
    assert found["corpus"] == expected
    assert {"Normalizer", "Role pad", "Stop ids", "Chat template"} <= found["setup"].keys()
    assert "“User:·Hi”  ≠  “Human:·Hi”" in found["setup"]["Chat template"]


def test_other_templates_alone_are_a_difference(pair, made, tmp_path, capsys):
    twin = folders.model_folder(tmp_path / "twin", made / "bytes.json", {"chat_template": "x"})
    status, output = diff(capsys, pair[0], twin)
    assert (status, "No difference" in output.out, "Chat template" in output.out) == (1, True, True)


def test_each_source_has_its_own_loader(made, tmp_path, capsys):
    folder, _ = folders.disagreeing("lower-case", made, tmp_path)
    status, output = diff(capsys, folder, folder, "--loader", "file", "--loader", "transformers")
    assert (status, "ASCII letters, in the normalizer" in output.out) == (1, True)
    status, output = diff(capsys, folder, folder, *["--loader", "file"] * 3)
    assert (status, "once for each SOURCE" in output.err) == (2, True)
