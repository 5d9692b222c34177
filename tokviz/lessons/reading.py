"""Reads a lesson's file: YAML, with a line of --- between the pages."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from tokviz.engine.common.errors import TokvizError, reading
from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.common.resources import resource
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.examples import examples
from tokviz.engine.files.decoding import read_text
from tokviz.engine.training.common.count_lists import read_count_list
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.lessons import captions, values
from tokviz.lessons.captions import Caption, Part
from tokviz.lessons.entries import Entry, documents
from tokviz.lessons.lesson import (
    ASKS,
    LAST,
    SHOWS,
    SUFFIX,
    Lesson,
    Mistake,
    Named,
    Page,
    Source,
    Training,
)
from tokviz.lessons.sources import BUILT_IN, is_published, lies_in

_LARGEST_FILE = 1_000_000  # bytes, of the lesson or a corpus
_LONGEST_CORPUS = 100_000  # characters
_USUAL_MERGES = 10
_PAGE_KEYS = (
    *("title", "caption", "view", "text", "tokenizer", "train", "select", "step", "show"),
    *("search", "specials", "about", "ask"),
)


def _texts(entry: Entry) -> tuple[str, ...]:
    return tuple(each.text() for each in entry.items())


# The fields of `TrainingOptions` that a lesson can set, under the names of `tokviz train`.
TRAINING_KEYS: dict[str, Callable[[Entry], Any]] = {
    **dict.fromkeys(("add", "vocab-size", "superwords"), Entry.number),
    **dict.fromkeys(("min-count", "max-token-length"), Entry.number),
    **dict.fromkeys(("model", "split", "alphabet", "ties", "score", "estimate"), Entry.text),
    **dict.fromkeys(("word-counts", "split-digits", "lossless"), Entry.yes_or_no),
    **dict.fromkeys(("special-tokens", "normalize"), _texts),
    "end-of-word": lambda entry: None if entry.text() == "none" else entry.text(),
}
_CORPUS_KEYS = ("corpus", "file", "samples")
# For a list of word counts with no example named.
_USUAL_EXAMPLES = {"bpe": "sennrich", "wordpiece": "course-wordpiece", "unigram": "course-unigram"}


def is_lesson(path: Path) -> bool:
    """Goes by the name, to which an editor may have added a suffix of its own."""
    return path.name.lower().removesuffix(".txt").removesuffix(".yaml").endswith(SUFFIX)


@cache
def bundled_lessons() -> dict[str, Path]:
    """Finds the model-written lessons that come with tokviz, by the titles on their first lines."""
    paths = sorted(resource("lessons").absolute().glob(f"*{SUFFIX}"))
    return {
        path.read_text("utf-8").partition("\n")[0].removeprefix("title: "): path for path in paths
    }


def read_lesson(path: Path) -> Lesson:
    with recording_inputs() as files:
        lesson = parse_lesson(read_small_text(path), path.absolute())
    return replace(lesson, files=frozenset(files))


def read_small_text(path: Path) -> str:
    with reading(path):
        if path.is_file() and path.stat().st_size > _LARGEST_FILE:
            raise TokvizError(f"{path} is over 1 MB, which is too much for a lesson. Cut it down.")
    return read_text(path).text


def parse_lesson(source: str, path: Path) -> Lesson:
    title, pages = path.name.partition(".")[0], list[Page]()
    trained: dict[str, Training] = {}
    for number, document in enumerate(documents(source, path)):
        entries = document.keys(_PAGE_KEYS if number == 0 else _PAGE_KEYS[1:])
        if "title" in entries:
            title = entries.pop("title").text()
        if entries:
            pages.append(_page(entries, pages[-1] if pages else Page(path=path), trained))
    if not pages:
        raise Mistake(path, 1, "there is no page. Write one, such as “text: hello”.")
    return Lesson(title, tuple(pages), path)


def _page(entries: dict[str, Entry], last: Page, trained: dict[str, Training]) -> Page:
    """Reads a page. It keeps the text and the tokenizers of the last, unless it names others."""

    def text(key: str, otherwise: str = "") -> str:
        return entries[key].text() if key in entries else otherwise

    def choice(key: str, known: tuple[str, ...], otherwise: str = "") -> str:
        return entries[key].choice(known) if key in entries else otherwise

    ask, sources = choice("ask", ASKS), last.sources
    view = choice("view", tuple(SHOWS), "merges" if ask == "next merge" else "inspect")
    if "train" in entries:
        training = _training(entries["train"])
        trained[training.name], sources = training, (training,)
    if "tokenizer" in entries:
        sources = tuple(_source(each, trained) for each in entries["tokenizer"].items()) or sources
    shown = entries["show"].items() if "show" in entries else []
    steps = entries["step"].items() if "step" in entries else []
    page = Page(
        view,
        _caption(entries["caption"], view) if "caption" in entries else Caption(),
        text("text", last.text),
        tuple(dict.fromkeys(sources)),
        text("select"),
        steps=tuple(LAST if each.text() == "last" else each.number() - 1 for each in steps),
        goes_on=not (steps and entries["step"].is_list),
        show=frozenset(each.choice(SHOWS[view]) for each in shown),
        search=text("search"),
        plain_specials=choice("specials", ("parse", "plain")) == "plain",
        about=choice("about", values.MODELS),
        ask=ask,
        path=last.path,
        lines={key: entry.line for key, entry in entries.items()},
    )
    _require_sense(page)
    return page


def _require_sense(page: Page) -> None:
    has_steps = page.view in ("merges", "train")
    if page.select not in page.text:
        raise page.mistake(f"the text has no {quoted(page.select)}. Select a part of it.", "select")
    if page.steps and not has_steps:
        raise page.mistake("only the views merges and train have steps. Choose one.", "step")
    if page.search and page.view != "vocabulary":
        raise page.mistake("only the view vocabulary has a search. Choose that.", "search")
    if page.view == "train" and not isinstance(page.sources[0], Training):
        raise page.mistake("the view train needs a corpus. Give one under “train:”.", "view")
    if page.ask == "next merge" and (not has_steps or "whole text" in page.show):
        raise page.mistake("ask for the next merge of one piece in merges, or in train.", "ask")
    if not page.text and (page.view == "merges" or (page.ask and page.ask != "next merge")):
        raise page.mistake("this page needs a text. Give one, as in “text: lowest”.", "view", "ask")


def _caption(entry: Entry, view: str) -> Caption:
    """Reads Markdown, or a list of sentences, each of which may stand under "if" and conditions."""
    parts: list[Part] = []
    for item in entry.items():
        if not entry.is_list:
            own = list(captions.paragraphs(item.text()))
        elif not item.has_keys:
            own = [captions.sentences(item.text(), ())]
        else:
            own = [_conditional_part(key, each) for key, each in item.keys().items()]
        for part in own:
            _require_known_values(part, item, view)
        parts += own
    return Caption(tuple(parts))


def _conditional_part(key: str, entry: Entry) -> Part:
    if not key.startswith("if "):
        raise entry.mistake("only “if …” may stand before a colon here. Put the text in quotes.")
    text = replace(entry, key="caption").text()
    return captions.sentences(text, key.removeprefix("if ").split(" and "))


def _require_known_values(part: Part, entry: Entry, view: str) -> None:
    for place, need in enumerate(part.needs):
        is_quoted = place >= len(part.conditions)
        known = [n for n in values.names_in(view) if not (is_quoted and n in values.CONDITIONS)]
        if (name := need if is_quoted else need.removeprefix("not ")) not in known:
            what = f"this view has no value {quoted(name)}. Choose from {', '.join(known)}."
            raise entry.mistake(what, at=f"{{{name}" if is_quoted else name)


def _file(entry: Entry) -> Path:
    """Returns a path in the lesson's folder. No link and no .. may lead out of that."""
    folder, name = entry.path.parent, entry.text()
    if not lies_in(folder / name, folder):
        what = f"{quoted(name)} is not in the lesson's folder. Copy it there, and give its name."
        raise entry.mistake(what)
    return folder / name


def _source(entry: Entry, trained: dict[str, Training]) -> Source:
    name = entry.text()
    if name in trained:
        return trained[name]
    if name in BUILT_IN or (
        not lies_in(entry.path.parent / name, entry.path.parent) and is_published(name)
    ):
        return Named(name)
    return Named(name, _file(entry))


def _training(entry: Entry) -> Training:
    entries = entry.keys((*_CORPUS_KEYS, "example", "name", "underscore", *TRAINING_KEYS))
    given = {
        key.replace("-", "_"): read(entries[key])
        for key, read in TRAINING_KEYS.items()
        if key in entries
    }
    example = entries["example"].choice(TEXTBOOKS) if "example" in entries else ""
    corpus = _corpus(entry, entries, TEXTBOOKS[example].corpus if example else "")
    is_counts = given.get("word_counts", _is_count_list(corpus))
    if is_counts and "word_counts" not in given:
        example = example or _USUAL_EXAMPLES.get(given.get("model", "bpe"), "")
    options = TEXTBOOKS[example].options if example else TrainingOptions(None, add=_USUAL_MERGES)
    if "vocab_size" in given:
        options = replace(options, add=None)
    options = replace(options, **given | {"word_counts": is_counts})
    try:
        options.validate()
    except TokvizError as error:
        raise entry.mistake(str(error)) from None
    underscore = bool(example) and TEXTBOOKS[example].underscore
    return Training(
        corpus,
        options,
        entries["name"].text() if "name" in entries else Training.name,
        entries["underscore"].yes_or_no() if "underscore" in entries else underscore,
    )


def _corpus(entry: Entry, entries: dict[str, Entry], otherwise: str) -> str:
    if sum(key in entries for key in _CORPUS_KEYS) > 1:
        raise entry.mistake("there are two corpora. Keep one of corpus, file and samples.")
    if "file" in entries:
        path = _file(entries["file"])
        try:
            corpus = read_small_text(path)
        except TokvizError as error:
            raise entries["file"].mistake(str(error)) from None
    elif "samples" in entries:
        samples = examples() | {"all": "\n".join(examples().values())}
        corpus = samples[entries["samples"].choice(samples)]
    else:
        corpus = entries["corpus"].text() if "corpus" in entries else otherwise
    if not 0 < len(corpus) <= _LONGEST_CORPUS:
        size = f"1 to {_LONGEST_CORPUS:,} characters"
        raise entry.mistake(f"training needs a corpus of {size}. Give one under corpus or file.")
    return corpus


def _is_count_list(corpus: str) -> bool:
    with suppress(TokvizError):
        return bool(read_count_list(corpus))
    return False
