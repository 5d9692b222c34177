"""No chart, table or sentence favours a tokenizer for losing text, or hides one behind another."""

import io
import random
import re

import numpy as np
import pytest
from PIL import Image, ImageColor

import tokviz
from tests.support import compare, data
from tests.support.gini import naive_gini
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus, NamedText
from tokviz.engine.stats.metrics import Loss, gini
from tokviz.report.charts.chart_drawing import figure_of
from tokviz.report.charts.chart_layout import as_saved, crowding_note
from tokviz.report.charts.chart_request import ChartRequest
from tokviz.report.charts.charts import content, draw
from tokviz.report.charts.corpus_plots import plot_of
from tokviz.report.charts.figure_options import FigureOptions, size_in_dots
from tokviz.report.charts.plots import Plot, Series
from tokviz.report.differences import aligned_and_counted
from tokviz.report.languages import LanguageTable, language_names
from tokviz.report.study import FileCount, Study, study_along, study_corpus, study_lines
from tokviz.report.style.colours import series_colour
from tokviz.report.style.short_names import tokenizer_names
from tokviz.report.verdicts import corpus_verdict, language_verdict, partial_verdict


def studied(tokenizer, *sources, method=study_corpus):
    *_, whole = method(tokenizer._inner, Corpus(list(sources)))
    return whole


def test_gini():
    assert (gini([5, 5, 5]), gini([0, 0, 0, 8]), gini([7]), gini([0, 0])) == (0, 0.75, None, None)
    choose = random.Random(0).randint
    for _ in range(50):
        costs = [choose(1, 30) for _ in range(choose(2, 12))]
        assert gini(costs) == pytest.approx(naive_gini(costs))


def test_languages_of_the_udhr(real):
    theirs = compare.theirs_from(real / "hf/gpt2/tokenizer.json")
    tokens = [
        sum(len(theirs.encode(line)) for line in path.read_text("utf-8").split("\n"))
        for path in (real / "udhr").iterdir()
    ]
    study = studied(data.load("hf/gpt2"), real / "udhr", method=study_lines)
    table, plot = LanguageTable([study], "en"), plot_of("language", [study], "en")
    ratios = dict(zip(plot.categories, plot.series[0].x.round(2), strict=True))
    assert study.files["en.txt"].tokens == 1520
    assert [ratios[name] for name in ("German", "Russian", "Burmese")] == [2.33, 6.71, 22.43]
    assert study.gini == pytest.approx(naive_gini(tokens))
    assert ["German", "2.33"] in table.cells()
    assert not study.total.loss


def test_unknown_tokens_win_no_language(real):
    files = [real / "udhr" / name for name in ("en.txt", "th.txt", "de.txt")]
    bert, starter = (
        studied(each, *files, method=study_lines)
        for each in (data.load("hf/bert-base-cased"), tokviz.load())
    )
    assert bert.files["th.txt"].tokens < bert.files["en.txt"].tokens  # which looks like a win
    table, plot = LanguageTable([bert, starter], "en"), plot_of("language", [bert, starter], "en")
    cells = {name: rest for name, *rest in table.cells()}
    assert (cells["Gini"][0], cells["English"]) == ("–", ["1.00", "1.00"])
    assert [cell.startswith("(") for cell in cells["Thai"]] == [True, False]
    assert "bert-base-cased is not ranked" in language_verdict([bert, starter])
    assert plot.categories[0] == "English"
    figure = figure_of(ChartRequest(plot))
    (hollow,) = (each for each in figure.axes[0].lines if each.get_markerfacecolor() == "none")
    assert hollow.get_ydata().round().tolist() == [plot.categories.index("Thai")]
    legend = [each.get_text() for each in figure.legends[0].get_texts()]
    assert legend == ["bert-base-cased (loses text)", "starter"]
    (band,) = figure.axes[0].patches
    assert sorted([band.get_x(), band.get_x() + band.get_width()])[1] == pytest.approx(1)
    # A base that is lost spoils every ratio.
    assert len(LanguageTable([bert], "th").columns[0].lossy) == 3


@pytest.mark.parametrize("kind", ["size", "file", "lengths", "ranks", "along"])
def test_dropped_line_ends_are_marked_in_every_chart(made, kind):
    method = study_along if kind == "along" else study_corpus
    lossy, sound = (
        studied(tokviz.load(made / name), "the\n\nthe\n" * 20, method=method)
        for name in ("wordpiece.json", "bytes.json")
    )
    assert lossy.total.tokens < sound.total.tokens
    plot = plot_of(kind, [lossy, sound])
    assert [each.label for each in plot.series] == ["wordpiece (loses whitespace)", "bytes"]
    faces = [each.get_markerfacecolor() for each in figure_of(ChartRequest(plot)).axes[0].lines]
    assert "none" in faces
    assert series_colour(0) not in faces
    assert lossy.figures["warning"] == "60 whitespace"
    assert corpus_verdict([lossy, sound]).endswith(
        "with bytes. wordpiece is not ranked, as it loses whitespace."
    )


def test_unknown_tokens_do_not_flatten_the_chart_along_a_text(made):
    studies = [
        studied(tokviz.load(made / name), ("ሰ" * 29 + " ") * 4, method=study_along)
        for name in ("wordpiece.json", "bytes.json")
    ]
    axes = figure_of(ChartRequest(plot_of("along", studies))).axes[0]
    assert axes.get_yscale() == "log"
    assert [each.get_text() for each in axes.texts] == ["Only by losing text"]


def test_the_chart_along_a_folder_passes_over_an_empty_file(tmp_path):
    (tmp_path / "__init__.py").touch()
    (tmp_path / "main.py").write_text("print(1)", "utf-8")
    assert [*studied(tokviz.load(), tmp_path, method=study_along).files] == ["main.py"]


@pytest.mark.parametrize(
    ("text", "mark"),
    [("a ⚗", " (loses text)"), ("a\na", " (loses whitespace)"), ("a [UNK]", ""), ("", "")],
)
def test_the_counts_of_one_text_say_what_is_lost(made, text, mark):
    paths = [made / "wordpiece.json", made / "bytes.json"]
    _, counts = aligned_and_counted([tokviz.load(each)._inner for each in paths], text, "parse")
    lossy, sound = (
        len(compare.theirs_from(each).encode(text, add_special_tokens=False)) for each in paths
    )
    assert counts == [f"wordpiece: {lossy} tokens{mark}", f"bytes: {sound} tokens"]


def test_figures_of_different_parts_are_not_offered_for_comparison():
    start, more = (studied(tokviz.load(), text) for text in ("a", "a b"))
    assert "cannot be compared" in partial_verdict([start, more], "Cancelled.")
    assert "cannot be compared" not in partial_verdict([start, start], "")


@pytest.mark.parametrize("count", [25, 33, 100])
def test_a_figure_too_small_for_its_rows_says_what_height_they_need(count):
    names, rows = [f"file {n}" for n in range(count)], np.arange(count)
    plot = Plot("x", "y", [Series("a", rows + 1, rows, loss="loses text")], categories=names)

    def saved(height):
        return as_saved(ChartRequest(plot, options=FigureOptions(size=f"3.3x{height}")))

    (height,) = re.findall(r"A height of (\S+) inches", crowding_note(saved(2)))
    assert len(figure_of(saved(2)).axes[0].get_yticks()) < count
    assert len(figure_of(saved(height)).axes[0].get_yticks()) == count
    assert not crowding_note(saved(height))


def test_an_unknown_token_has_no_length(made):
    study = studied(tokviz.load(made / "wordpiece.json"), "a ⚗ a a")
    lengths = study.curves["lengths"]
    assert dict(zip(lengths.x.tolist(), lengths.y.tolist(), strict=True)) == {1: 75}


def test_the_most_even_tokenizer_does_not_pass_for_the_cheapest():
    def study(name, *tokens):
        files = {str(n): FileCount(100, count, Loss()) for n, count in enumerate(tokens)}
        return Study(name, FileCount(200, sum(tokens), Loss()), files, {}, {}, [], 1, True)

    assert language_verdict([study("bytes", 100, 100), study("words", 10, 30)]) == (
        "Fewest tokens in all: words. Most even: bytes (Gini 0.000)."
    )


def test_rows_that_do_not_fit_are_scrolled_to_and_all_are_saved():
    names, rows = [f"file {n}" for n in range(60)], np.arange(60)
    plot = Plot("x", "y", [Series("a", rows + 1, rows)], categories=names)

    def named(request):
        return [each.get_text() for each in figure_of(request).axes[0].get_yticklabels()]

    first, last = (ChartRequest(plot, 400, 250, first_row=row) for row in (0, 59))
    count = len(named(first))
    assert 10 < count < 25
    assert (named(first), named(last)) == (names[:count], names[-count:])
    assert named(as_saved(last)) == names


def test_a_tokenizer_that_gives_the_text_back_raises_no_alarm(real):
    text = "A literal <unk> here.\r\n\n\tTwo  spaces,\u00a0😎 and ሰው.\n "
    for name in ("gpt2", "llama2"):
        assert not studied(data.load(f"hf/{name}"), text).total.loss


@pytest.mark.parametrize(
    ("text", "has_words"),
    [
        ("የሰው፡ልጅ፡ሁሉ፡ሲወለድ፡ነጻና", False),
        ("የሰው ልጅ ሁሉ ሲወለድ ነጻና", True),
        ("ꦱꦧꦼꦤ꧀ꦲꦸꦮꦺꦴꦁ ꦏꦭꦲꦶꦫꦏꦺ", False),
        ("ACGT" * 50, False),
        ("Inuit tamarmik inunngorput nammineersinnaassuseqarlutik", True),
    ],
)
def test_words_are_counted_only_where_spaces_part_them(text, has_words):
    tokenizer = tokviz.load()
    expected = tokenizer.count(text) / len(text.split()) if has_words else None
    assert studied(tokenizer, text).figures["tokens_per_word"] == expected


@pytest.mark.parametrize(
    ("x", "y", "categories"),
    [([1], [50], []), ([1, 2, 3], [1, 3, 4], []), ([1, 2], [0, 1], ["a", "b"])],
)
def test_equal_values_all_show(x, y, categories):
    series = [Series(str(n), np.array(x), np.array(y)) for n in range(5)]
    picture = draw(ChartRequest(Plot("x", "y", series, categories=categories), 400, 300, 2))
    pixels = np.frombuffer(picture.rgba, np.uint8).reshape(picture.height, picture.width, 4)
    below_legend = pixels[int(2 * picture.frame[1]) :, :, :3]
    for number in range(5):
        assert (below_legend == ImageColor.getrgb(series_colour(number))).all(axis=2).sum() > 20


def test_namesakes_keep_only_what_tells_them_apart(tmp_path):
    paths = [
        tmp_path / each
        for each in ("a/final", "b/final/tokenizer.json", "x/a/m.json", "y/a/m.json")
    ]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    names = ["final", "final", "m", "m", "gpt2", "gpt2", "t", "t", "alone"]
    sources = [*map(str, paths), "gpt2", "gpt2", "o/t@v1", "o/t@v2", "some/where/alone"]
    assert tokenizer_names(names, sources) == [
        *("a/final", "b/final", "x/m", "y/m", "gpt2", "gpt2 (2)", "t@v1", "t@v2", "alone")
    ]
    assert [*language_names(["de.txt", "en.txt", "/far/away/dev/en.txt"]).values()] == [
        *("German", "English (en.txt)", "English (dev/en.txt)")
    ]


def test_a_saved_figure_has_its_labels_its_size_and_no_type_3_font():
    plot = plot_of("file", [studied(tokviz.load(), NamedText("a", "b"))])
    request = ChartRequest(plot, options=FigureOptions("$$ title", "across", "up", "12.7x7.62cm"))
    figure, pdf = figure_of(request), content(request, "pdf")
    assert figure.legends[0].get_title().get_text() == "$$ title"
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("across", "up")
    assert (b"/Type3" in pdf, b"/FontFile2" in pdf) == (False, True)
    assert b"/MediaBox [ 0 0 360 216 ]" in pdf
    assert Image.open(io.BytesIO(content(request, "png"))).size == (1000, 600)


def test_sizes():
    for size in ("5x3", "5 × 3 in", "127mm x 76.2mm", "360X216pt"):
        assert size_in_dots(size) == pytest.approx((480, 288))
    for size in ("5", "-5x3", "nanxinf", "800x600", "1x1", "5cm x 3in"):
        with pytest.raises(TokvizError, match="Give"):
            size_in_dots(size)
