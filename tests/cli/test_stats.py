"""The table by language, and a figure's labels and size."""

import csv
import json

import pytest

from tests.support import compare
from tests.support.gini import naive_gini
from tokviz.cli import main

LINES = {"en": "the man is free", "de": "der Mensch ist frei geboren", "th": "คนเป็นอิสระ"}


@pytest.fixture
def stats(made, tmp_path, monkeypatch, capfd):
    (tmp_path / "texts").mkdir()
    for language, line in LINES.items():
        (tmp_path / f"texts/{language}.txt").write_text(f"{line}\n", "utf-8")
    monkeypatch.chdir(tmp_path)

    def stats(flags):
        sources = [str(made / name) for name in ("bytes.json", "wordpiece.json")]
        status = main(["stats", *sources, "--corpus", "texts", *flags.split()])
        return (status or 0, *capfd.readouterr())

    return stats


def test_the_table_by_language(stats, made):
    theirs = compare.theirs_from(made / "bytes.json")
    english, german, thai = tokens = [len(theirs.encode(line)) for line in LINES.values()]
    flags = "--table language --relative-to en --label A --label B"
    output = stats(flags)[1]
    cells = {line.split()[0]: line.split()[1:] for line in output.splitlines() if line}
    assert cells["Gini"] == [f"{naive_gini(tokens):.3f}", "–"]
    assert cells["Thai"][0] == f"{thai / english:.2f}"
    assert cells["Thai"][1].startswith("(")
    assert "B is not ranked, as it loses text." in output

    rows = {name: rest for name, *rest in csv.reader(stats(f"{flags} --csv")[1].splitlines())}
    assert (rows["Language"], float(rows["German"][0])) == (["A", "B"], german / english)
    assert "Thai" in rows["flattered"][1]
    found = json.loads(stats(f"{flags} --json")[1])
    assert [each["gini"] for each in found["gini"]] == [pytest.approx(naive_gini(tokens)), None]
    assert {row["counted_by"] for row in found["rows"]} == {"tokviz"}


def test_an_empty_file_is_no_language(stats, tmp_path):
    flags = "--table language --relative-to en"
    without = stats(flags)
    (tmp_path / "texts/fr.txt").touch()
    assert stats(flags)[1] == without[1]
    for table in ("language", "file"):
        assert "Choose one of 'de, en, th'" in stats(f"--table {table} --relative-to fr")[2]


def test_the_table_by_file_ends_with_the_totals(stats, made):
    theirs = compare.theirs_from(made / "bytes.json")
    tokens = sum(len(theirs.encode(f"{line}\n")) for line in LINES.values())
    *_, sound, lossy = (line.split() for line in stats("")[1].split("\n\n")[0].splitlines())
    assert (sound[:4], sound[5]) == (["bytes", "all", "3", "files"], str(tokens))
    assert lossy[5].startswith("(")


def test_labels_and_size_reach_the_figure(stats, tmp_path):
    texts = "--title Costs --x-label Across --y-label Up --label First --label Second"
    assert stats(f"--plot a.svg --figure-size 4x3 {texts}")[0] == 0
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert 'width="288pt" height="216pt"' in svg
    for text in ("Costs", "Across", "Up", "First", "Second (loses text)"):
        assert f"<!-- {text} -->" in svg


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ("--title Costs", "Add --plot"),
        ("--label A", "once for each SOURCE"),
        ("--plot a.pdf --figure-size 800x600", "Give sides of 2 to 40 inches"),
        ("--table language --relative-to fr", "Choose one of 'de, en, th'"),
    ],
)
def test_wrong_flags_are_refused_with_the_remedy(stats, tmp_path, flags, remedy):
    status, output, error = stats(flags)
    assert (bool(status), output, remedy in error) == (True, "", True)
    assert not (tmp_path / "a.pdf").exists()
