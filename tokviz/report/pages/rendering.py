"""Fills in the templates in `resources/page`.

A frame that only replays is written out as HTML, and a script chooses which one shows. So where
scripts do not run, as in a mail preview, it reads as a handout. A page that holds a tokenizer gets
the scripts that run it too.
"""

import json
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from html import escape
from typing import TYPE_CHECKING

from tokviz.engine.common.resources import resource
from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import Label, printable
from tokviz.report.style.colours import PALETTES, own_slot
from tokviz.report.style.direction import runs_right_to_left

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_CHIPS = 12_000  # in all frames together, which makes a page of one or two megabytes
_MODULE_SYNTAX = r"(?m)^import [^;]*;\n|^/\*\* @import .*\n|^export "
_LIVE_SCRIPTS = (  # each after those that it imports
    *("pipeline", "models", "labels", "tokenizer", "walkthrough"),
    *("drawing", "player", "captions", "live", "exercises"),
)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    folder = resource("page")
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        printable=printable, counted=counted, own_slot=own_slot, as_json=_as_json
    )
    environment.tests.update(right_to_left=runs_right_to_left)
    environment.globals.update(
        style=(folder / "page.css").read_text("utf-8"),
        held_data=[],
        credits=[],
        light=PALETTES[False, False],
        dark=PALETTES[True, False],
    )
    return environment


def _as_json(value: object) -> str:
    """Writes compact JSON, with nothing in it that could end its element or fail to encode."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return re.sub("[<\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text)


@cache
def _script(names: tuple[str, ...]) -> str:
    """Joins modules into one script. They share its scope, so their imports and exports go."""
    sources = (resource(f"page/scripts/{name}.js").read_text("utf-8") for name in names)
    return '"use strict";\n' + re.sub(_MODULE_SYNTAX, "", "\n".join(sources))


def render(template: str, **values: object) -> str:
    script = _script(_LIVE_SCRIPTS if "held" in values else ("player",))
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    page = _environment().get_template(template)
    return page.render(values, script=script, script_hash=script_hash)


def chip_html(label: Label) -> str:
    """Returns a token as the templates draw it."""
    return str(_environment().get_template("parts.html").module.chip(label))  # type: ignore[attr-defined]


def framed(page: str) -> str:
    """Wraps a page in a frame for a notebook, so that it shares no styles, names or keys."""
    style = "width:100%;height:720px;border:0"
    return (
        f'<iframe title="Steps of the tokenizer" style="{style}" srcdoc="{escape(page)}"></iframe>'
    )
