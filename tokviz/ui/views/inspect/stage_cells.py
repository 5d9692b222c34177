"""What a stage leaves of the text, as cells."""

import regex

from tokviz.engine.explain.stage_changes import Change, StageChanges
from tokviz.engine.tokenizer.labels import Labels, label_of_text
from tokviz.report.style.colours import SLOTS, own_slot
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.cells import Cell, Cells
from tokviz.ui.tokens.chips import NEUTRAL, Mark
from tokviz.ui.tokens.rows import ChipRows

_MARKS: dict[Change, Mark] = {"changed": "typed", "added": "inserted", "dropped": "wrong"}
_KEY = {
    "changed": "Amber outline: changed.",
    "added": "Dashed: added.",
    "dropped": "Red, with a wedge: dropped.",
}
_LONGEST_CHIP = 24  # characters; a longer piece takes a chip for each word, so that it can wrap
_WORDS = regex.compile(rf"[ \t]*\S{{1,{_LONGEST_CHIP}}}\n?|[ \t]*\n|\s{{1,{_LONGEST_CHIP}}}")


class StageCells(Cells):
    is_running_text = True

    def __init__(self, stage: StageChanges, labels: Labels) -> None:
        self._cells: list[Cell] = []
        self.numbers: list[str] = []  # under each cell
        kinds = {change for piece in stage.pieces for _, change in piece}
        self.key = " ".join(words for kind, words in _KEY.items() if kind in kinds)
        for place, piece in enumerate(stage.pieces):
            slot, number, token_id = place % SLOTS, "", stage.ids[place] if stage.ids else None
            if stage.marks:
                taken = stage.marks.taken[place] if place < len(stage.marks.taken) else None
                slot, number = (NEUTRAL, "–") if taken is None else (taken % SLOTS, str(taken + 1))
            elif token_id is not None:
                slot, number = own_slot(token_id), str(token_id)
            is_long = sum(len(text) for text, _ in piece) > _LONGEST_CHIP and token_id is None
            starts_line = place in stage.line_starts
            for text, change in piece:
                for part in _WORDS.findall(text) if is_long and change != "token" else [text]:
                    label = label_of_text(part) if token_id is None else labels[token_id]
                    if change == "token" and token_id is None:
                        label = label._replace(kind="special")
                    at, is_lost = len(self._cells), change == "dropped"
                    cell = Cell(
                        at, at + 1, label, slot, starts_line, _MARKS.get(change, ""), is_lost
                    )
                    self._cells.append(cell._replace(remark=change if change in _MARKS else ""))
                    self.numbers.append("" if is_lost else number)
                    starts_line = label.ends_line
        super().__init__(len(self._cells))

    def make(self, start: int, stop: int) -> list[Cell]:
        return self._cells[start:stop]


class StageRows(ChipRows):
    """Chips with the number of their alternative, or their id, under them."""

    def __init__(self, cells: StageCells, look: Look, width: int) -> None:
        super().__init__(cells, look, width, with_ids=any(cells.numbers))
        self._numbers = cells.numbers

    def number_under(self, cell: Cell) -> str:
        return self._numbers[cell.start]
