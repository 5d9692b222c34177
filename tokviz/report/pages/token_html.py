"""Coloured tokens as HTML."""

from collections.abc import Sequence
from html import escape
from unicodedata import bidirectional

import numpy as np

from tokviz.engine.files.output_kinds import PAGE_MARK
from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.style import direction
from tokviz.report.style.colours import Palette, colour_slots

_DIRECTION_MARKS = {"R": "&rlm;", "AL": "&rlm;", "L": "&lrm;", "EN": "&lrm;", "AN": "&lrm;"}


def _chip(label: Label, fill: str, palette: Palette) -> str:
    looks = {
        "faint": f'<span style="color:{palette.faint}">{{}}</span>',
        "code": '<span style="font-size:75%;border:1px dotted;margin:0 1px">{}</span>',
        "text": "{}",
    }
    inside = "".join(looks[style].format(escape(text)) for text, style in label.parts)
    shape = f"background:{fill};border-radius:3px"
    if label.kind in ("special", "added"):
        shape = f"background:{palette.special};color:{palette.on_special};border-radius:1em"
    elif label.kind != "normal":
        shape = f"color:{palette.error};outline:1px dashed"
    common = "display:inline-block;unicode-bidi:isolate;padding:0 3px;margin:1px"
    return f'<span title="{label.id}" style="{common};{shape}">{inside}</span>'


def html_fragment(tokenizer: Tokenizer, ids: Sequence[int], palette: Palette) -> str:
    """Returns chips with inline styles, so that they look the same in any page or notebook."""
    labels, slots = labels_of(tokenizer), colour_slots(np.array(ids, np.int64)).tolist()
    keys = list(zip(ids, slots, strict=True))
    chips = {(i, slot): _chip(labels[i], palette.fills[slot], palette) for i, slot in set(keys)}
    lines: list[list[tuple[int, int]]] = [[]]
    for key in keys:
        lines[-1].append(key)
        if labels[key[0]].ends_line:
            lines.append([])
    shown = (_line([labels[i] for i, _ in line], [chips[key] for key in line]) for line in lines)
    style = f"font-family:monospace;padding:8px;color:{palette.text};background:{palette.paper}"
    return f'<div dir="ltr" style="{style}">{"".join(shown)}</div>'


def _line(labels: list[Label], chips: list[str]) -> str:
    """Joins a line's chips. To a browser a chip has no direction, so marks around it give one."""
    if not direction.has_right_to_left(labels):
        return f"<div>{''.join(chips)}</div>"
    marks = [_DIRECTION_MARKS.get(bidirectional(each), "") for each in direction.stand_ins(labels)]
    way = "rtl" if direction.runs_right_to_left(labels) else "ltr"
    marked = (f"{mark}{chip}{mark}" for mark, chip in zip(marks, chips, strict=True))
    return f'<div dir="{way}">{"".join(marked)}</div>'


def html_page(tokenizer: Tokenizer, ids: Sequence[int], palette: Palette) -> str:
    title = escape(f"{len(ids):,} tokens of {tokenizer.meta.name}")
    return (
        f'<!DOCTYPE html>\n<html><head><meta charset="utf-8">{PAGE_MARK}'
        f"<title>{title}</title></head>\n"
        f'<body style="background:{palette.paper}">{html_fragment(tokenizer, ids, palette)}'
        "</body></html>\n"
    )
