"""Turns a workspace of version 1 into version 2.

Version 1 stored a row of buttons as the number of the chosen one, and knew a tokenizer by its name.
That name becomes its handle. Values that make no sense are passed on, for the reader to note.
"""

from typing import Any

from tokviz.engine.formats.schema.json_nodes import JsonNode

Json = dict[str, Any]

# By view and option, what each stored value meant.
_MEANINGS: dict[tuple[str, str], dict[object, object]] = {
    ("inspect", "mode"): {0: "chips", 1: "flowing", 2: "table", 3: "stages"},
    ("merges", "scope"): {0: "piece", 1: "text"},
    ("merges", "speed"): {0.5: 2400, 1: 1200, 2: 600, 4: 300, 16: 75},
    ("train", "corpus"): {0: "text", 1: "samples"},
    ("train", "held_out"): {0: "nothing", 1: "tenth"},
    ("train", "max_token_length"): {0: None},
    ("compression", "corpus"): {0: "text", 1: "samples"},
    ("vocabulary", "search_by"): {0: "text", 1: "regex", 2: "id", 3: "bytes"},
    ("vocabulary", "kind"): {"": None},
    ("vocabulary", "script"): {"": None},
    ("vocabulary", "most_bytes"): {0: None},
}
_NORMALIZERS = ("nfc", "nfkc", "lowercase", "collapse-spaces")


def migrated(root: JsonNode) -> Json:
    options = {view: _by_meaning(view, node.of(dict)) for view, node in root["options"].items()}
    options["specials"] = _renamed(root["inputs"].of(dict, {}), "rows", "batch")
    options["merges"] = _renamed(options.get("merges", {}), "speed", "step_milliseconds")
    options["train"] = _train(options.get("train", {}))
    vocabulary = options.get("vocabulary", {})
    options["vocabulary"] = vocabulary | {"query": vocabulary}
    switches = {key: root[key].value for key in ("add_special_tokens", "specials") if root[key]}
    return {**root.value, "encoding": switches, "options": options}


def _by_meaning(view: str, options: Json) -> Json:
    return {
        key: value
        if isinstance(value, list | dict)
        else _MEANINGS.get((view, key), {}).get(value, value)
        for key, value in options.items()
    }


def _renamed(options: Json, old: str, new: str) -> Json:
    return {new if key == old else key: value for key, value in options.items()}


def _train(options: Json) -> Json:
    """Moves the trainer's own options under one key. The reader ignores those left over."""
    training = options | {"normalize": [name for name in _NORMALIZERS if options.get(name) is True]}
    if isinstance(spellings := options.get("special_tokens"), str):
        training["special_tokens"] = spellings.split()
    return _renamed(options, "pattern", "own_pattern") | {"training": training}
