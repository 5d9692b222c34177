"""How the rows are read and trained on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from tokviz.engine.audit.conversion import convert
from tokviz.engine.audit.forms import ChosenColumns, flattened, require_known_parts
from tokviz.engine.audit.live_trainer import Prepared
from tokviz.engine.audit.trl.rows import renamed, require_fitting
from tokviz.engine.audit.trl.settings import TrlSettings
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.tables.base import Fields
from tokviz.engine.corpus.token_shards import IdType
from tokviz.engine.model_input.prompt import Prompt, TrainOn
from tokviz.engine.tokenizer.settings import Side, truncation_side
from tokviz.engine.tokenizer.tokenizer import Tokenizer

FIRST_ROWS = 20  # that `settled_by` is given


@dataclass(frozen=True)
class RowSettings:
    train_on: TrainOn = "assistant"
    columns: ChosenColumns = field(default_factory=dict)
    trl: TrlSettings | None = None
    id_type: IdType | None = None  # of .bin shards
    prepared: Prepared | None = None  # by a live trainer
    # The first rows settle these.
    first: Mapping[str, Any] = field(default_factory=dict)  # trl chooses the form by this row
    are_prompts: bool = False  # whether none of them has an answer

    def __post_init__(self) -> None:
        Prompt(train_on=self.train_on)  # which refuses a wrong one
        require_known_parts(self.columns)
        if self.id_type not in (None, *get_args(IdType)):
            types = ", ".join(get_args(IdType))
            raise TokvizError(
                f"The type of ids must be one of {types}, not {quoted(self.id_type)}."
            )
        if self.trl and self.train_on != "assistant":
            raise TokvizError(
                "trl's own settings say what is trained on. Leave out train_on, and set "
                "assistant_only_loss or completion_only_loss."
            )

    @property
    def named_columns(self) -> list[str]:
        return [name for name in self.columns.values() if name]

    @property
    def has_prompts_for_trl(self) -> bool:
        """Whether the set is for trl's trainers that generate, and so is only measured."""
        return self.are_prompts and "prompt" in self.first

    def side(self, tokenizer: Tokenizer) -> Side:
        """Gives the side at which rows are cut. trl slices them, whatever the tokenizer says."""
        return self.trl.side if self.trl else truncation_side(tokenizer)

    def settled_by(self, rows: Sequence[Fields]) -> "RowSettings":
        settled = replace(self, are_prompts=bool(rows) and all(map(self._is_prompt, rows)))
        if not (self.trl and rows):
            return settled
        first = renamed(rows[0], self.columns)
        require_fitting(self.trl, first)
        starts = {name: v[:1] if isinstance(v, list) else None for name, v in first.items()}
        return replace(settled, first=starts)

    def _is_prompt(self, row: Fields) -> bool:
        with suppress(Exception):  # the row's own check reports it
            fields = flattened(row, self.named_columns)
            return not convert(fields, self.columns, self.train_on, True).reading.learned
        return False
