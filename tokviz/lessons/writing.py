"""Adds a page to a lesson's file, and leaves all that is written there as it is."""

import re
from dataclasses import fields, replace
from itertools import count
from pathlib import Path

import yaml

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import unrecorded
from tokviz.engine.files.output_files import holds, write_output
from tokviz.engine.files.output_kinds import OutputKind
from tokviz.engine.formats.write import tokenizer_json_writer
from tokviz.engine.saving.saving import save_tokenizer
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.lessons.lesson import LAST, SUFFIX, Named, Page, Source, Training
from tokviz.lessons.reading import TRAINING_KEYS, is_lesson, parse_lesson, read_small_text
from tokviz.lessons.sources import is_published, lies_in

_LESSON = OutputKind("a lesson", (SUFFIX, ".yaml"), is_lesson)
_CAPTIONS = {
    "merges": "After {done:step}, the piece is {symbol count:symbol} long.",
    "train": "After {done:step}, the corpus takes {tokens now:token}.",
}
_USUAL_CAPTION = "With “{name}”, this text takes {count:token}."


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]
    """Writes a text of several lines as those lines, where that keeps it exact."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None if data.isprintable() else '"'
        if re.fullmatch(r"(?s)\S.*\n.*\S", data) and data.replace("\n", "").isprintable():
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def add_page(path: Path, page: Page, tokenizers: list[Source | Tokenizer]) -> int:
    """Writes the page at the end of a lesson, or of a new one, and returns its number.

    A tokenizer that the lesson could not name is saved in its folder.
    """
    with unrecorded():
        old = read_small_text(path) if path.exists() else ""
        number = len(parse_lesson(old, path).pages) + 1 if old.strip() else 1
        opening = old if old.strip() else _as_yaml({"title": path.name.partition(".")[0]})
        sources = [
            _source_of(e, path.parent) if isinstance(e, Tokenizer) else e for e in tokenizers
        ]
        page = replace(page, sources=tuple(dict.fromkeys(sources)))
        added = "\n" * (not opening.endswith("\n")) + "---\n" + _as_yaml(_entries(page))
        text = opening + added.replace("\n", "\r\n" if "\r\n" in old else "\n")
        read_back = parse_lesson(text, path).pages[-1]
        if replace(read_back, caption=page.caption) != page:
            raise TokvizError(
                "One page cannot hold these trainings. Close a tokenizer, or use fewer options."
            )
        write_output(path, text.encode(), _LESSON)
    return number


def _as_yaml(entries: dict[str, object]) -> str:
    return str(yaml.dump(entries, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**6))


def _source_of(tokenizer: Tokenizer, folder: Path) -> Named:
    meta = tokenizer.meta
    if meta.source and not (meta.edited or meta.pattern) and meta.loader == "file":
        if meta.source == "starter" or is_published(meta.source):
            return Named(meta.source)
        if lies_in(path := Path(meta.source), folder):
            name = path.resolve().relative_to(folder.resolve()).as_posix()
            return Named(name, folder / name)
    stem = re.sub(r"[^\w-]+", "-", meta.name)
    names = (f"{stem}.json" if n == 1 else f"{stem}-{n}.json" for n in count(1))
    content = tokenizer_json_writer.write(tokenizer)
    paths = (folder / name for name in names if name != "tokenizer.json")
    path = next(each for each in paths if not each.exists() or holds(each, content))
    if not path.exists():
        save_tokenizer(tokenizer, path, "tokenizer.json")
    return Named(path.name, path)


def _entries(page: Page) -> dict[str, object]:
    names = [source.name for source in page.sources]
    trainings = [source for source in page.sources if isinstance(source, Training)]
    steps = ["last" if step == LAST else step + 1 for step in page.steps]
    optional = {
        "train": _training_entries(trainings[0]) if trainings else None,
        "tokenizer": names if len(names) > 1 else None if trainings else names[0],
        "select": page.select,
        "step": steps[0] if steps else None,
        "show": sorted(page.show),
        "search": page.search,
        "specials": "plain" * page.plain_specials,
        "caption": _CAPTIONS.get(page.view, _USUAL_CAPTION),
    }
    return {"view": page.view, "text": page.text} | {k: v for k, v in optional.items() if v}


def _training_entries(training: Training) -> dict[str, object]:
    entries: dict[str, object] = {"name": training.name, "corpus": training.corpus}
    for each in fields(TrainingOptions):
        key, value = each.name.replace("_", "-"), getattr(training.options, each.name)
        if key == "end-of-word" and value is None:
            entries[key] = "none"
        elif key in TRAINING_KEYS and value not in (each.default, None):
            entries[key] = list(value) if isinstance(value, tuple) else value
    entries["word-counts"] = training.options.word_counts  # or the corpus would decide
    return entries | ({"underscore": True} if training.underscore else {})
