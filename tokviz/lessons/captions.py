"""Captions: Markdown in which `{count}` stands for a value of what is on screen.

A caption is made of parts. A part is left out if it quotes a value that the screen does not have,
such as `{unknown}` where no token is unknown, or if a condition of its own fails. So a caption
stays true whatever is typed. `scripts/captions.js` does the same in a browser.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import Label, Phrase, printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Value = int | str | Phrase | bool | None  # None and False say that there is no such thing
Values = Callable[[str], Value]
DrawToken = Callable[[Label], str]  # gives a token's HTML

_QUOTE = re.compile(r"\{([a-zA-Z][a-zA-Z ]*)(?:: ?([^\W\d][\w ]*))?\}")
_BLANK = re.compile(r'<span data-value="([^"]*)" data-noun="([^"]*)"></span>')


class Part(NamedTuple):
    html: str  # with an empty element for each value
    conditions: tuple[str, ...] = ()  # the names of values, each perhaps after "not "

    @property
    def needs(self) -> list[str]:
        """Lists the conditions, and the values that the part quotes."""
        return [*self.conditions, *(name for name, _ in _BLANK.findall(self.html))]


@dataclass(frozen=True)
class Caption:
    parts: tuple[Part, ...] = ()

    def quotes(self, name: str) -> bool:
        return any(name in part.needs for part in self.parts)

    def html(self, values: Values, draw: DrawToken) -> str:
        """Returns the parts that hold, with their values filled in."""

        def holds(name: str) -> bool:
            if name.startswith("not "):
                return not holds(name.removeprefix("not "))
            value = values(name)
            return value is not None and value is not False

        def filled(blank: re.Match[str]) -> str:
            value, noun = values(blank[1]), blank[2]
            if isinstance(value, int):
                return counted(value, noun) if noun else f"{value:,}"
            return phrase_html(value if isinstance(value, list) else [value or ""], draw)

        kept = (part.html for part in self.parts if all(map(holds, part.needs)))
        return _BLANK.sub(filled, " ".join(kept))


def phrase_html(phrase: Phrase, draw: DrawToken) -> str:
    return "".join(escape(printable(p)) if isinstance(p, str) else draw(p) for p in phrase)


def paragraphs(markdown: str) -> Iterator[Part]:
    """Makes a part of each paragraph, list or other block."""
    parser, block = _parser(), []
    for token in parser.parse(markdown):
        block.append(token)
        if token.level == 0 and token.nesting <= 0:
            yield Part(parser.renderer.render(block, parser.options, {}))
            block = []


def sentences(markdown: str, conditions: Sequence[str]) -> Part:
    """Makes a part that runs on in one paragraph with its neighbours."""
    return Part(_parser().renderInline(markdown.strip()), tuple(conditions))


@cache
def _parser() -> "MarkdownIt":
    """Builds a parser with no HTML and no pictures, so that a caption can run and fetch nothing."""
    from markdown_it import MarkdownIt

    def text(_renderer: object, tokens: Sequence["Token"], at: int, *_: object) -> str:
        blank = r'<span data-value="\1" data-noun="\2"></span>'
        return _QUOTE.sub(blank, escape(printable(tokens[at].content)))

    parser = MarkdownIt("commonmark", {"html": False}).disable("image")
    parser.validateLink = lambda url: url.startswith(("https://", "http://"))  # type: ignore[method-assign]
    parser.add_render_rule("text", text)
    return parser
