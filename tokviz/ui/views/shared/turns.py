"""The tokens that a model receives: by turn, grey where nothing is learned, and with the cut."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QWidget

from tokviz.engine.common.wording import counted
from tokviz.engine.model_input.model_input import InputToken, ModelInput
from tokviz.engine.model_input.sections import Section, sections_of
from tokviz.engine.model_input.truncation import NO_CUT, InputCut
from tokviz.engine.serving.responses import Answer
from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.examination import size_of
from tokviz.ui.state.theme import Look, Theme
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import Cell, ListedCells
from tokviz.ui.tokens.chips import Mark, shade
from tokviz.ui.tokens.rows import MARGIN, ChipRows, Row
from tokviz.ui.widgets.layout import column
from tokviz.ui.widgets.plain import ShortLabel

UNLIKELY = 0.1  # a probability
_SHARED_SHOWN = 4  # tokens
_GUTTER = 84  # pixels, for the turns' headings


class InputCells(ListedCells):
    """The cells of what a model receives."""

    def __init__(self, tokenizer: Tokenizer, model_input: ModelInput, cut: InputCut) -> None:
        labels = labels_of(tokenizer)
        super().__init__([labels[token_id] for token_id in model_input.ids.tolist()])
        self._model_input, self._masked = model_input, model_input.has_mask
        self.sections = {each.tokens.start: each for each in sections_of(model_input)}
        self.cut = cut.edge
        self.cut_heading = "cut above" if cut.side == "left" else f"cut at {cut.max_length:,}"

    def _mark(self, token: InputToken, cell: Cell) -> Mark:
        if token.crosses:
            return "wrong"
        if token.origin == "post-processor":
            return "inserted"
        if token.origin == "text" and cell.label.kind == "special":
            return "typed"
        greyed = self._masked and not token.trained and cell.label.kind in ("normal", "added")
        return "padding" if greyed or token.origin == "padding" else ""

    def make(self, start: int, stop: int) -> list[Cell]:
        tokens, cells = self._model_input.tokens, []
        for at, cell in enumerate(super().make(start, stop), start):
            token = tokens[at]
            source = self._model_input.owner(token.span) or f"the {token.origin}"
            remark = f"id {token.id}, from {source}" + (", trained on" if token.trained else "")
            # The headings take the place of the template's own line breaks.
            breaks = cell.starts_line and not (self.sections and tokens[at - 1].origin != "text")
            cells.append(
                cell._replace(
                    starts_line=breaks or at in self.sections or at == self.cut,
                    mark=self._mark(token, cell),
                    underlined=token.trained,
                    remark=remark,
                )
            )
        return cells


class PartedCells(ListedCells):
    """One of two inputs: grey while they are the same, and with a mark where they part."""

    def __init__(self, labels: list[Label], shared: int) -> None:
        super().__init__(labels, flagged=(shared,), breaks_lines=False)
        self._shared = shared

    def make(self, start: int, stop: int) -> list[Cell]:
        return [
            cell._replace(mark="padding", remark="shared") if cell.start < self._shared else cell
            for cell in super().make(start, stop)
        ]


class AnswerCells(ListedCells):
    """The tokens of a response, each shaded by its probability."""

    def __init__(self, answer: Answer) -> None:
        super().__init__([each.label for each in answer.tokens])
        self._tokens = answer.tokens

    def make(self, start: int, stop: int) -> list[Cell]:
        cells = []
        for cell in super().make(start, stop):
            _, token_id, chance, _ = self._tokens[cell.start]
            remark = "its id is not known" if token_id is None else f"id {token_id}"
            if chance is None:
                cells.append(cell._replace(remark=remark))
            else:
                shaded = cell._replace(slot=shade(1 - chance), underlined=chance < UNLIKELY)
                cells.append(shaded._replace(remark=f"{remark}, probability {chance:.1%}"))
        return cells


class TurnRows(ChipRows):
    def __init__(self, cells: InputCells, look: Look, width: int, *, with_ids: bool) -> None:
        has_headings = cells.sections or cells.cut is not None
        self._gutter = min(round(_GUTTER * look.zoom), width // 3) if has_headings else 0
        super().__init__(cells, look, width - self._gutter, with_ids=with_ids)
        self._sections, self._cut, self._cut_heading = cells.sections, cells.cut, cells.cut_heading
        self.height += 3 * bool(has_headings)

    def lay_out(self, start: int) -> Row:
        row = super().lay_out(start)
        return replace(row, boxes=[box._replace(x=box.x + self._gutter) for box in row.boxes])

    def paint(self, painter: QPainter, row: Row, y: int) -> None:
        super().paint(painter, row, y)
        if row.start == self._cut:
            self._paint_heading(painter, row, y, self._cut_heading, "error", Qt.PenStyle.DashLine)
        elif section := self._sections.get(row.start):
            number = "" if section.message is None else f"{section.message + 1} "
            line = Qt.PenStyle.SolidLine if row.start else Qt.PenStyle.NoPen
            self._paint_heading(painter, row, y, number + section.title, "muted", line)

    def _paint_heading(
        self, painter: QPainter, row: Row, y: int, text: str, colour: str, line: Qt.PenStyle
    ) -> None:
        right, look = self._gutter + self.width + MARGIN, self.look
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(look.colour("border" if colour == "muted" else colour), 1, line))
        top = y - row.headroom - 3
        painter.drawLine(QPointF(0, top), QPointF(right, top))
        painter.setFont(look.prose())
        painter.setPen(look.colour(colour))
        short = QFontMetrics(look.prose()).elidedText(
            text, Qt.TextElideMode.ElideRight, self._gutter
        )
        area = QRectF(0, y, self._gutter, self.box_height)
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, short)


def legend(*inputs: ModelInput) -> str:
    tokens = [token for each in inputs for token in each.tokens]
    origins = {token.origin for token in tokens if token.added or token.span == (0, 0)}
    keys = {
        "Underlined: trained on.": any(token.trained for token in tokens),
        "Grey: not trained on.": any(each.has_mask and not each.trained.all() for each in inputs),
        "Dashed: from the post-processor.": "post-processor" in origins,
        "Solid: the template's special tokens.": "template" in origins,
        "Amber: a special token in your text.": "text" in origins,
        "Red: crosses from the prompt into the completion.": any(t.crosses for t in tokens),
    }
    return "  ".join(key for key, present in keys.items() if present)


class TurnsView(QWidget):
    def __init__(self, theme: Theme, *, with_ids: bool = True) -> None:
        super().__init__()
        self.title = ShortLabel()
        self.canvas = Canvas(theme, "Tokens received")
        self.canvas.setMinimumHeight(50)  # a row with its ids
        self.sections: list[Section] = []
        self._rows = partial(TurnRows, with_ids=with_ids)
        self.setLayout(column(self.title, self.canvas, spacing=2))

    def show_input(
        self,
        tokenizer: Tokenizer,
        model_input: ModelInput,
        cut: InputCut = NO_CUT,
        title: str = "",
    ) -> None:
        cells = InputCells(tokenizer, model_input, cut)
        self.sections = list(cells.sections.values())
        self._reset(title and f"{title} · {size_of(model_input, cut)}", "No tokens.")
        self.canvas.show_cells(cells, self._rows)

    def show_answer(self, answer: Answer) -> None:
        self.sections = []
        self._reset(counted(len(answer.tokens), "token"), "")
        has_ids = all(each.id is not None for each in answer.tokens)
        self.canvas.show_cells(AnswerCells(answer), partial(ChipRows, with_ids=has_ids))

    def show_parted(
        self, tokenizer: Tokenizer, model_input: ModelInput, shared: int, title: str
    ) -> None:
        """Shows an input from a little before it parts from another, so that the two line up."""
        start, labels = max(shared - _SHARED_SHOWN, 0), labels_of(tokenizer)
        self.sections = []
        self._reset(
            f"{title} · {size_of(model_input)} · shown from token {start + 1:,}", "No tokens."
        )
        own = [labels[token_id] for token_id in model_input.ids[start:].tolist()]
        self.canvas.show_cells(PartedCells(own, shared - start), partial(ChipRows, with_ids=False))
        self.canvas.rewind()

    def show_hint(self, hint: str, title: str = "") -> None:
        """Shows why there are no tokens, in their place."""
        self.sections = []
        self._reset(title, hint)
        self.canvas.show_cells(ListedCells([]), ChipRows)

    def _reset(self, title: str, hint: str) -> None:
        self.title.setText(title)
        self.title.setVisible(bool(title))
        self.canvas.hint = hint
        self.canvas.set_selection(range(0), reveal=False)

    def scroll_to(self, *positions: int) -> None:
        """Brings each into view in turn, so that the last is seen if not all of them fit."""
        selection = self.canvas.selection
        for position in positions:
            self.canvas.visible_rows()
            self.canvas.set_selection(range(position, position + 1), reveal=True)
        self.canvas.set_selection(selection, reveal=False)

    def step_turn(self, by: int) -> bool:
        """Selects the next turn, or the one before. False if there is none."""
        chosen, turns = self.canvas.selection, [each.tokens for each in self.sections]
        later = [turn for turn in turns if turn.start >= chosen.stop]
        earlier = [turn for turn in reversed(turns) if turn.start < chosen.start]
        if turn := next(iter(later if by > 0 else earlier), None):
            self._select(turn)
        return bool(turn)

    def select_message(self, number: int) -> None:
        """Selects a message's tokens, or nothing if the template leaves it out."""
        own = next((each.tokens for each in self.sections if each.message == number), range(0))
        self._select(own)

    def _select(self, tokens: range) -> None:
        self.canvas.set_selection(tokens, reveal=False)
        if tokens:
            self.scroll_to(tokens[-1], tokens[0])
