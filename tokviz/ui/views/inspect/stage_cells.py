"""What a stage leaves of the text, as cells."""

import regex

from tokviz.engine.explain.stage_changes import Change, StageChanges
from tokviz.engine.tokenizer.labels import Labels, Style, label_of_text
from tokviz.report.style.colours import SLOTS, own_slot
from tokviz.ui.tokens.cells import Cell, Cells
from tokviz.ui.tokens.chips import NEUTRAL, Mark

_MARKS: dict[Change, Mark] = {"changed": "typed", "added": "inserted", "dropped": "wrong"}
_KEY = {
    "typed": "Amber: changed.",
    "inserted": "Dashed: added.",
    "padding": "Grey: dropped whitespace.",
    "wrong": "Red wedge: dropped.",
}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_LONGEST_CHIP = 24  # characters; a longer piece takes a chip for each word, so that it can wrap
_WORDS = regex.compile(rf"[ \t]*\S{{1,{_LONGEST_CHIP}}}\n?|[ \t]*\n|\s{{1,{_LONGEST_CHIP}}}")


class StageCells(Cells):
    is_running_text = True

    def __init__(self, stage: StageChanges, labels: Labels) -> None:
        self._cells: list[Cell] = []
        for place in range(len(stage.pieces)):
            self._add_piece(stage, place, labels)
        marks = {cell.mark for cell in self._cells}
        self.key = " ".join(words for mark, words in _KEY.items() if mark in marks)
        super().__init__(len(self._cells))

    def _add_piece(self, stage: StageChanges, place: int, labels: Labels) -> None:
        slot, number = place % SLOTS, ""
        token_id = stage.ids[place] if stage.ids else None
        if stage.marks:
            taken = stage.marks.taken[place] if place < len(stage.marks.taken) else None
            slot, number = (NEUTRAL, "") if taken is None else (taken % SLOTS, str(taken + 1))
        elif token_id is not None:
            slot = own_slot(token_id)
        piece, starts_line = stage.pieces[place], place in stage.line_starts
        is_long = sum(len(text) for text, _ in piece) > _LONGEST_CHIP and token_id is None
        for text, change in piece:
            for part in _WORDS.findall(text) if is_long and change != "token" else [text]:
                label = label_of_text(part) if token_id is None else labels[token_id]
                mark = _MARKS.get(change, "")
                if change == "token" and token_id is None:
                    label = label._replace(kind="special")
                elif change == "dropped" and part.isspace():
                    mark = "padding"
                elif number and change != "dropped":
                    subscript: tuple[str, Style] = (number.translate(_SUBSCRIPTS), "faint")
                    label = label._replace(parts=(*label.parts, subscript))
                at, remark = (
                    len(self._cells),
                    change if mark else number and f"alternative {number}",
                )
                starts_line |= bool(at) and self._cells[-1].label.ends_line
                self._cells.append(
                    Cell(at, at + 1, label, slot, starts_line, mark, mark == "wrong", remark=remark)
                )
                starts_line = False

    def make(self, start: int, stop: int) -> list[Cell]:
        return self._cells[start:stop]
