"""Slips of the hand that leave a config, or one of its entries, without effect."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.tokenizer.metadata import ROLES

_SWITCHES = (
    "add_bos_token",
    "add_eos_token",
    "add_prefix_space",
    "do_lower_case",
    "strip_accents",
    "tokenize_chinese_chars",
)


def misnamed(folder: Path, names: Collection[str]) -> Iterator[str]:
    """Windows and macOS find `config.JSON` by its usual name, and Linux does not."""
    for path in sorted(folder.glob("*")):
        usual = path.name.lower()
        if usual in names and path.is_file() and not (folder / usual).exists():
            yield f"{path.name} was left out. Rename it to {usual}."


def mistyped(files: Mapping[str, JsonNode]) -> Iterator[str]:
    for name, root in files.items():
        for key in _SWITCHES:
            if root[key] and type(root[key].value) is not bool:
                yield _left_out(name, root[key], "true or false")
        for node in (root[f"{role}_token_id"] for role in ROLES):
            ids = node.value if isinstance(node.value, list) else [node.value]
            if node and any(type(each) is not int for each in ids):
                yield _left_out(name, node, "a whole number")


def _left_out(name: str, node: JsonNode, expected: str) -> str:
    return f"In {name}, {node.place} should be {expected}, so {quoted(node.value)} was left out."
