"""Writes a workspace file, and reads one of any version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tokviz.engine.common.errors import TokvizError, reading
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.files.atomic import replace_files
from tokviz.engine.files.output_files import write_output
from tokviz.engine.files.output_kinds import WORKSPACE
from tokviz.engine.formats.schema.json_nodes import JsonNode, read_bytes, text_of
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.workspace import text_entry, version_1
from tokviz.workspace.contents import Choices, OpenedFile, SavedTokenizer, SavedWorkspace
from tokviz.workspace.stored_keys import read_options, write_options
from tokviz.workspace.tokenizer_entries import entry_of, read_embedded, read_named

FORMAT, VERSION = "tokviz workspace", 2
SUFFIX = ".tokviz"
_DAMAGED = "Mend it in a text editor, or open another copy."


class NotAWorkspace(TokvizError):
    """The file was read, and is damaged or of another kind. Trying again would not help."""


@dataclass(frozen=True, kw_only=True)
class ChoicesRead(Progress):
    """Reports the choices ahead of the tokenizers, which may take seconds to open."""

    choices: Choices
    text_file: OpenedFile | None


def write_workspace(
    work: SavedWorkspace, path: Path, *, as_session: bool = False, overwrite: bool = False
) -> list[str]:
    """Writes the file, and gives notes on anything that could not be stored.

    A session names the file that its text is in. Any other workspace holds the text itself.
    """
    entries, notes = [], []
    for handle, tokenizer, unsaved, ancestor in work.tokenizers:
        try:
            entries.append({"handle": handle, "unsaved": unsaved, **entry_of(tokenizer)})
            if ancestor:
                entries[-1]["ancestor"] = _ancestor_entry(ancestor, work)
        except TokvizError as error:
            notes.append(f"{tokenizer.meta.name} was left out: {error}. Export it by itself.")
    choices: Any = write_options(work.choices)
    document = {"format": FORMAT, "version": VERSION, **choices, "tokenizers": entries}
    if as_session and work.text_file:
        document |= {"text": "", "text_file": text_entry.entry_of(work.text_file)}
    text = json.dumps(document, ensure_ascii=False) + "\n"
    content = text.encode(errors="replace")
    if as_session:
        replace_files({path: content}, private=True)
    else:
        write_output(path, content, WORKSPACE, overwrite=overwrite)
    return notes


def _ancestor_entry(ancestor: Tokenizer, work: SavedWorkspace) -> dict[str, Any]:
    """Returns the ancestor's entry, which is only its handle if it is open too."""
    handle = next((each.handle for each in work.tokenizers if each.tokenizer is ancestor), None)
    return {"handle": handle} if handle else entry_of(ancestor)


def read_workspace(
    path: Path, report: Report = silent, *, as_session: bool = False
) -> SavedWorkspace:
    """Reads the file, and downloads nothing. What cannot be opened is noted, and the rest opens.

    Only the user's own session may name a text file to read, as a workspace can be a stranger's.
    """
    notes: list[str] = []
    with reading(path):
        data = read_bytes(path)
    with _as_workspace(path):
        root = JsonNode.parse(text_of(data))
        version = _version_of(root, path)
    if version > VERSION:
        raise TokvizError(
            f"Cannot read {path}: it has version {version} of the format. Update tokviz."
        )
    with _as_workspace(path):
        if version < 2:
            root = JsonNode(version_1.migrated(root))
        root["text"].of(str, "")  # without its text, the rest would mislead
        work = SavedWorkspace(read_options(Choices(), root, notes), [], notes=notes)
        entries = [(entry["name"].of(str), entry) for entry in root["tokenizers"]]
        if root["text_file"] and not as_session:
            notes.append("The text is in another file, which was not read. Open that yourself.")
        elif root["text_file"] and (file := text_entry.read_named(root["text_file"], work)):
            work = replace(work, choices=replace(work.choices, text=file.text), text_file=file)
    report(ChoicesRead("Opening the workspace", choices=work.choices, text_file=work.text_file))
    read = []
    for name, entry in entries:
        report(Progress(f"Opening {name}"))
        try:
            with reading(path, _DAMAGED):
                tokenizer = _read_tokenizer(entry, path, notes)
                handle, unsaved = entry["handle"].of(str, name), entry["unsaved"].of(bool, False)
            work.tokenizers.append(SavedTokenizer(handle, tokenizer.named(name), unsaved))
            read.append(entry)
        except loading.NotDownloaded as error:
            notes.append(str(error))
            work.downloadable.append(entry["source"].value)
        except TokvizError as error:
            notes.append(f"{name} is left out. {error}")
    for place, (saved, entry) in enumerate(zip(work.tokenizers, read, strict=True)):
        work.tokenizers[place] = saved._replace(ancestor=_read_ancestor(entry, path, work))
    return work


def _read_tokenizer(entry: JsonNode, path: Path, notes: list[str]) -> Tokenizer:
    return read_embedded(entry) if entry["embedded"] else read_named(entry, path, notes)


def _read_ancestor(entry: JsonNode, path: Path, work: SavedWorkspace) -> Tokenizer | None:
    try:
        with reading(path, _DAMAGED):
            if not (ancestor := entry["ancestor"]):
                return None
            if handle := ancestor["handle"].of(str, ""):  # if it is left out, that has its note
                return next((e.tokenizer for e in work.tokenizers if e.handle == handle), None)
            return _read_tokenizer(ancestor, path, work.notes).named(ancestor["name"].of(str))
    except TokvizError as error:
        work.notes.append(f"{entry['name'].value} will be saved with no map of its ids. {error}")
        return None


@contextmanager
def _as_workspace(path: Path) -> Iterator[None]:
    """Turns a fault in the file's content into `NotAWorkspace`."""
    try:
        with reading(path, _DAMAGED):
            yield
    except TokvizError as error:
        raise NotAWorkspace(str(error)) from None


def _version_of(root: JsonNode, path: Path) -> int:
    if not isinstance(root.value, dict) or root["format"].value != FORMAT:
        raise TokvizError(
            f"Cannot read {path}: it is not a workspace. Choose one that tokviz saved."
        )
    return root["version"].of(int)
