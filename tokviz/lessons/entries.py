"""The entries of a YAML file, each with its line.

Nothing is built from the YAML but text, lists and keys. So no tag can run code, and `text: 007` or
`text: no` stays the text that it looks like.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import yaml

from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.common.wording import quoted
from tokviz.lessons.lesson import Mistake

_QUOTING = (
    "Put a text in quotes if it has a colon or a # in it, or begins with a sign. For a long one, "
    "write | and indent the lines under it."
)


@dataclass(frozen=True)
class Entry:
    node: yaml.Node
    key: str  # that it stands under
    path: Path
    source: str  # the whole file

    @property
    def line(self) -> int:
        return self.source.count("\n", 0, self.node.start_mark.index) + 1

    def mistake(self, what: str, at: str = "") -> Mistake:
        """Blames the entry's line, or the line within it where `at` is written."""
        start, end = self.node.start_mark.index, self.node.end_mark.index
        within = max(self.source.find(at, start, end), start)
        return Mistake(self.path, self.source.count("\n", 0, within) + 1, what)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def has_keys(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def text(self) -> str:
        """Returns a text. One under | does not end in the line break that closes it."""
        node = self.node
        if not isinstance(node, yaml.ScalarNode) or not node.tag.endswith(":str"):
            raise self.mistake(f"{self.key} takes a text. {_QUOTING}")
        if not node.style and self.source[node.start_mark.index :].startswith("&"):
            raise self.mistake(f"YAML takes & for a mark of its own. {_QUOTING}")
        is_prose = self.key in ("text", "caption", "corpus", "select", "search")
        if is_prose and not node.style and re.match(" +#", self.source[node.end_mark.index :]):
            raise self.mistake(f"YAML takes all after the # for a comment. {_QUOTING}", " #")
        text: str = node.value.removesuffix("\n") if node.style in ("|", ">") else node.value
        return replace_surrogates(text)[0]

    def choice(self, known: Collection[str]) -> str:
        if (text := self.text()) not in known:
            choices = f"Choose from {', '.join(known)}." if known else "Leave it out in this view."
            raise self.mistake(f"{self.key} cannot be {quoted(text)}. {choices}")
        return text

    def number(self) -> int:
        if not re.fullmatch("[1-9][0-9]{0,8}", text := self.text()):
            raise self.mistake(f"{self.key} takes a whole number from 1, not {quoted(text)}.")
        return int(text)

    def yes_or_no(self) -> bool:
        return self.choice(("yes", "no", "true", "false")) in ("yes", "true")

    def items(self) -> list["Entry"]:
        """Returns the items of a list. Anything else is a list of one."""
        if not self.is_list:
            return [self]
        return [Entry(node, self.key, self.path, self.source) for node in self.node.value]

    def keys(self, known: Collection[str] | None = None) -> dict[str, "Entry"]:
        if not self.has_keys:
            raise self.mistake(f"{self.key} takes lines such as “key: value”.")
        entries: dict[str, Entry] = {}
        for key_node, node in self.node.value:
            key = Entry(key_node, "a key", self.path, self.source)
            name = key.text() if known is None else key.choice(known)
            if name in entries:
                raise key.mistake(f"{name} is given twice. A line with --- begins a new page.")
            entries[name] = Entry(node, name, self.path, self.source)
        return entries


def documents(source: str, path: Path) -> list[Entry]:
    """Returns what stands between the lines of ---, but for the empty parts."""
    try:
        nodes = list(yaml.compose_all(source, yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        # What is left open is noticed late, and its context says where it began.
        is_open = "scanning" in (error.context or "") or "flow" in (error.context or "")
        mark = error.context_mark if is_open and error.context_mark else error.problem_mark
        line = source.count("\n", 0, mark.index if mark else 0) + 1
        remedy = "Indent with spaces." if r"'\t'" in str(error.problem) else _QUOTING
        raise Mistake(path, line, f"{error.problem}. {remedy}") from None
    except yaml.reader.ReaderError as error:
        what = r'there is a control character. Write it in quotes, as in "\x07".'
        raise Mistake(path, source.count("\n", 0, error.position) + 1, what) from None
    except RecursionError:
        raise Mistake(path, 1, "the lists are nested too deeply for a lesson.") from None
    return [Entry(node, "a page", path, source) for node in nodes if node.value != ""]
