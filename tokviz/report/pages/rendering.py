"""Fills in the templates in `resources/page`.

Every frame is written out as HTML, and the page's script only chooses which one shows. So the page
holds no tokenizer, and where scripts do not run, as in a mail preview, it reads as a handout.
"""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from html import escape
from typing import TYPE_CHECKING

from tokviz.engine.common.resources import resource
from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import printable
from tokviz.report.style.colours import PALETTES, own_slot

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_CHIPS = 12_000  # in all frames together, which makes a page of one or two megabytes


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
    script = (folder / "page.js").read_text("utf-8")
    environment.filters.update(printable=printable, counted=counted, own_slot=own_slot)
    environment.globals.update(
        style=(folder / "page.css").read_text("utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        light=PALETTES[False, False],
        dark=PALETTES[True, False],
    )
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def framed(page: str) -> str:
    """Wraps a page in a frame for a notebook, so that it shares no styles, names or keys."""
    style = "width:100%;height:720px;border:0"
    return (
        f'<iframe title="Steps of the tokenizer" style="{style}" srcdoc="{escape(page)}"></iframe>'
    )
