"""The tokens that a model receives, each showing where it came from."""

from functools import partial

from PySide6.QtWidgets import QWidget

from tokviz.engine.labels import labels_of
from tokviz.engine.prompts.model_input import ModelInput
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import counted
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import Cell, ListedCells
from tokviz.ui.tokens.chips import Mark
from tokviz.ui.tokens.rows import ChipRows
from tokviz.ui.widgets.layout import column
from tokviz.ui.widgets.plain import ShortLabel

_MARKS: dict[str, Mark] = {"post-processor": "inserted", "padding": "padding"}


class InputCells(ListedCells):
    def __init__(self, tokenizer: Tokenizer, model_input: ModelInput) -> None:
        labels = labels_of(tokenizer)
        super().__init__([labels[token.id] for token in model_input.tokens])
        self._model_input = model_input

    def make(self, start: int, stop: int) -> list[Cell]:
        cells = super().make(start, stop)
        for at, (cell, token) in enumerate(
            zip(cells, self._model_input.tokens[start:stop], strict=True)
        ):
            typed = token.origin == "text" and cell.label.kind == "special"
            mark: Mark = (
                "wrong" if token.crosses else "typed" if typed else _MARKS.get(token.origin, "")
            )
            source = self._model_input.owner(token.span) or f"the {token.origin}"
            remark = f"id {token.id}, from {source}" + (", trained on" if token.trained else "")
            cells[at] = cell._replace(mark=mark, underlined=token.trained, remark=remark)
        return cells


def legend(*strips: ModelInput) -> str:
    tokens = [token for strip in strips for token in strip.tokens]
    origins = {token.origin for token in tokens if token.added or token.span == (0, 0)}
    keys = {
        "Dashed: from the post-processor.": "post-processor" in origins,
        "Solid: from the template.": "template" in origins,
        "Amber: from your text.": "text" in origins,
        "Grey: padding.": "padding" in origins,
        "Underlined: trained on.": any(token.trained for token in tokens),
        "Red: crosses the join.": any(token.crosses for token in tokens),
    }
    return "  ".join(key for key, present in keys.items() if present)


class InputTokens(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.title = ShortLabel()
        self.canvas = Canvas(theme, "Tokens received", partial(ChipRows, with_ids=True))
        self.setLayout(column(self.title, self.canvas, spacing=2))

    def show_tokens(self, title: str, tokenizer: Tokenizer, model_input: ModelInput | str) -> None:
        """A str says why there are no tokens."""
        failed = isinstance(model_input, str)
        self.canvas.hint = model_input if isinstance(model_input, str) else "No tokens."
        cells = (
            ListedCells([]) if isinstance(model_input, str) else InputCells(tokenizer, model_input)
        )
        self.title.setText(title + (f" · {counted(cells.count, 'token')}" if not failed else ""))
        self.title.setVisible(bool(title))
        self.canvas.set_selection(range(0), reveal=False)
        self.canvas.show_cells(cells)
