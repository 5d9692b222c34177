"""Tokens as HTML, with those that are trained on marked. The styles are inline, for notebooks."""

from collections.abc import Container, Iterable, Mapping
from html import escape

from tokviz.engine.audit.sequences import CUT_AT, TrainedTokens
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.common.wording import counted
from tokviz.engine.model_input.batch import IGNORED
from tokviz.engine.tokenizer.labels import labels_of, printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.style.colours import PALETTES, colour_slots

LEGEND = "Coloured and underlined: trained on. Grey: not trained on."
_MOST_TOKENS, _MOST_ROWS = 5000, 32  # in one picture
_PALETTE = PALETTES[False, False]
_MUTED = "color:#5b6577"
_CHIP = "display:inline-block;unicode-bidi:isolate;padding:0 3px;margin:2px 1px;border-radius:3px"
_SPECIAL = f"background:{_PALETTE.special};color:{_PALETTE.on_special}"
_LINE = "border-top:2px dashed;text-align:right;margin-top:6px"


def token_strip(
    tokenizer: Tokenizer,
    ids: IntArray,
    trained: BoolArray,
    shown: range,
    lines: Mapping[int, str],
    flagged: Container[int] = (),
) -> str:
    """Draws the tokens at the positions `shown`, with a captioned line before each of `lines`."""
    labels, slots = labels_of(tokenizer), colour_slots(ids[: shown.stop]).tolist()
    parts = ["…"] if shown.start else []
    for at in shown:
        label, look = labels[int(ids[at])], f"background:#edf0f6;{_MUTED}"
        if trained[at]:
            fill = f"background:{_PALETTE.fills[slots[at]]};color:{_PALETTE.text}"
            look = (
                f"{_SPECIAL if label.kind == 'special' else fill};border-bottom:3px solid #17753a"
            )
        if label.kind == "special":
            look += ";border-radius:1em;padding:0 8px"
        if at in flagged:
            look += f";outline:2px dashed {_PALETTE.error}"
        if at in lines:
            colour = f"color:{_PALETTE.error}" if lines[at].startswith(CUT_AT) else _MUTED
            parts.append(f'<div style="{_LINE};{colour}">{_text(lines[at])}</div>')
        state = "trained on" if trained[at] else "not trained on"
        chip = f'<span title="id {label.id}, {state}" style="{_CHIP};{look}">'
        parts.append(f"{chip}{_text(str(label))}</span>{'<br>' * label.ends_line}")
    if rest := len(ids) - shown.stop:
        parts.append(f" … and {rest:,} more")
    return f'<div dir="ltr" style="font-family:monospace;margin:4px 0 8px">{"".join(parts)}</div>'


def notebook_picture(tokenizer: Tokenizer, rows: Mapping[str, TrainedTokens], more: int = 0) -> str:
    """Draws each row under its title. `more` is the number of further rows that are not given."""
    parts = []
    for title, (ids, labels, documents) in rows.items():
        trained, shown = labels != IGNORED, range(min(len(ids), _MOST_TOKENS // len(rows)))
        figures = f"{counted(len(ids), 'token')}, {trained.sum():,} trained on"
        parts.append(f'<div><b>{_text(title)}</b> <span style="{_MUTED}">{figures}</span></div>')
        parts.append(token_strip(tokenizer, ids, trained, shown, documents))
    rest = f"And {counted(more, 'more row')}. " if more else ""
    paper = f"padding:8px 12px;color:{_PALETTE.text};background:{_PALETTE.paper}"
    return f'<div style="{paper}">{"".join(parts)}<div style="{_MUTED}">{rest}{LEGEND}</div></div>'


def batch_picture(tokenizer: Tokenizer, ids: IntArray, labels: Iterable[IntArray]) -> str:
    first = enumerate(zip(ids[:_MOST_ROWS], labels, strict=False), 1)
    rows = {f"Row {number}": TrainedTokens(*row, documents={}) for number, row in first}
    return notebook_picture(tokenizer, rows, len(ids) - len(rows))


def _text(text: str) -> str:
    """Escapes for HTML, and keeps a notebook from taking dollar signs for mathematics."""
    return escape(printable(text)).replace("$", "<span>$</span>")
