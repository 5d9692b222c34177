"""Workspace files: the text, the tokenizers and the options, as JSON. See docs/workspaces.md."""

import json
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

from tokviz.engine.errors import TokvizError, quoted, reading
from tokviz.engine.formats import roles, tokenizer_json, tokenizer_json_writer
from tokviz.engine.formats.configs import FILE_NAMES
from tokviz.engine.formats.json_nodes import JsonNode, read_bytes, text_of
from tokviz.engine.metadata import Metadata
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.prompts.chat import Chat
from tokviz.engine.prompts.inputs import Inputs
from tokviz.engine.sources import loading
from tokviz.engine.text.files import write_files
from tokviz.engine.tokenizer import Tokenizer

T = TypeVar("T")
FORMAT, VERSION = "tokviz workspace", 1
_DAMAGED = "Mend it in a text editor, or open another copy."


@dataclass(frozen=True)
class Choices:
    text: str = ""
    view: str = "inspect"
    current: str = ""  # the name of the tokenizer in use
    add_special_tokens: bool = True
    specials: Specials = "parse"
    inputs: Inputs = field(default_factory=Inputs)
    options: dict[str, dict[str, Any]] = field(default_factory=dict)  # by view, then by name


@dataclass(frozen=True)
class Work:
    choices: Choices
    tokenizers: list[Tokenizer]
    unsaved: list[str] = field(default_factory=list)  # names
    # What came of reading the file:
    notes: list[str] = field(default_factory=list)
    downloadable: list[str] = field(default_factory=list)


def write_work(work: Work, path: Path) -> list[str]:
    """Gives notes on anything that could not be stored."""
    entries, notes = [], []
    for tokenizer in work.tokenizers:
        try:
            entries.append(_entry(tokenizer) | {"unsaved": tokenizer.meta.name in work.unsaved})
        except TokvizError as error:
            notes.append(f"{tokenizer.meta.name} was left out: {error}. Export it by itself.")
    document = {"format": FORMAT, "version": VERSION, **asdict(work.choices), "tokenizers": entries}
    write_files({path: (json.dumps(document, ensure_ascii=False) + "\n").encode(errors="replace")})
    return notes


def write_with(tokenizers: list[Tokenizer], work: Work, path: Path) -> None:
    """For a process that holds the tokenizers from one save to the next."""
    write_work(replace(work, tokenizers=tokenizers), path)


@lru_cache(maxsize=16)
def _entry(tokenizer: Tokenizer) -> dict[str, Any]:
    meta = tokenizer.meta
    if meta.path and not meta.edited:
        return {
            "name": meta.name,
            "source": meta.source,
            "sha256": meta.sha256,
            "pattern": meta.pattern,
        }
    return {
        "name": meta.name,
        "embedded": json.loads(tokenizer_json_writer.write(tokenizer)),
        "edited": meta.edited,
        "roles": {name: [role.id, role.source] for name, role in meta.roles.items()},
        "stop_ids": meta.stop_ids,
        "configs": meta.configs,
        "chat_templates": meta.chat_templates,
    }


def read_work(path: Path, report: Report = silent) -> Work:
    """Downloads nothing. A tokenizer that cannot be opened is noted, and the rest opens."""
    with reading(path, _DAMAGED):
        root = JsonNode.parse(text_of(read_bytes(path)))
        if not isinstance(root.value, dict) or root["format"].value != FORMAT:
            raise TokvizError(
                f"Cannot read {path}: it is not a workspace. Choose one that tokviz saved."
            )
        if (version := root["version"].of(int)) > VERSION:
            raise TokvizError(
                f"Cannot read {path}: it has version {version} of the format. Update tokviz."
            )
        work = Work(_filled(Choices(), root), [])
        entries = [(entry["name"].of(str), entry) for entry in root["tokenizers"]]
    report(Progress("Opening the workspace", detail=work.choices))
    for name, entry in entries:
        report(Progress(f"Opening {name}"))
        try:
            with reading(path, _DAMAGED):
                tokenizer = _embedded(entry) if entry["embedded"] else _named(entry, path, work)
                if entry["unsaved"].of(bool, False):
                    work.unsaved.append(name)
            work.tokenizers.append(tokenizer.named(name))
        except loading.NotDownloaded as error:
            work.notes.append(str(error))
            work.downloadable.append(entry["source"].value)
        except TokvizError as error:
            work.notes.append(f"{name} is left out. {error}")
    return work


def _embedded(entry: JsonNode) -> Tokenizer:
    tokenizer = tokenizer_json.read(entry["embedded"])
    for name, role in entry["roles"].items():
        match role.value:
            case [int(token_id), str(source)]:
                tokenizer = roles.declare(tokenizer, {name: token_id}, source)
    edited = entry["edited"].of(bool, False)
    return tokenizer.with_metadata(
        format=tokenizer.meta.format if edited else Metadata.format,
        edited=edited,
        stop_ids=tuple(each.id() for each in entry["stop_ids"]),
        configs={
            name: each.of(dict) for name, each in entry["configs"].items() if name in FILE_NAMES
        },
        chat_templates={name: each.of(str) for name, each in entry["chat_templates"].items()},
    )


def _named(entry: JsonNode, path: Path, work: Work) -> Tokenizer:
    """A file that has moved is looked for beside the workspace, as when both go to a class."""
    source, name = entry["source"].of(str), entry["name"].value
    parts = source.replace("\\", "/").split("/")
    nearby = (path.parent.joinpath(*parts[-size:]) for size in (2, 1) if len(parts) > size)
    found = next(filter(loading.exists, chain([source], map(str, nearby))), None)
    absolute = PurePosixPath(source).is_absolute() or PureWindowsPath(source).is_absolute()
    if absolute and not found:
        raise TokvizError(
            f"{quoted(source, 300)} is missing. Put it beside the workspace file, and open that "
            "again."
        )
    tokenizer = loading.load(found or source, entry["pattern"].of(str, "") or None, download=False)
    if tokenizer.meta.sha256 != entry["sha256"].of(str, ""):
        work.notes.append(
            f"{name} has changed since the workspace was saved, so its ids may differ."
        )
    return tokenizer


def _filled(default: T, node: JsonNode) -> T:
    """The default with each field that the file gives, so that older files may lack some."""
    assert is_dataclass(default)
    assert not isinstance(default, type)
    given = {each.name: (each.type, node[each.name]) for each in fields(default) if node[each.name]}
    return replace(
        default, **{name: _value(getattr(default, name), *rest) for name, rest in given.items()}
    )


def _value(default: object, kind: Any, node: JsonNode) -> object:
    if isinstance(default, Chat):
        messages = tuple(each.of(dict) for each in node["messages"] if each["role"].of(str))
        template = node["template"].of(str) if node["template"] else None
        prompt = node["add_generation_prompt"].of(bool, False)
        variables = node["variables"].of(dict, {})
        return Chat(messages or default.messages, prompt, template, variables)
    if is_dataclass(default):
        return _filled(default, node)
    if get_origin(kind) is tuple:
        return tuple(each.of(str) for each in node)
    if get_origin(kind) is dict:
        return {view: options.of(dict) for view, options in node.items()}
    if get_origin(kind) is Literal:
        if node.value not in get_args(kind):
            raise node.wrong(f"one of {quoted(get_args(kind), 200)}")
        return node.value
    kinds = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    found = type(node.value) if type(node.value) in kinds else kinds[0]
    return node.id() if found is int else node.of(found)
