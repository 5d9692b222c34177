"""What the public interface gives back."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.explain import explanation
from tokviz.engine.files.output_files import write_output
from tokviz.engine.files.output_kinds import BATCH
from tokviz.engine.model_input.batch import BatchArrays, MaskBy, file_content
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.tokenizer import tokenizer as engine
from tokviz.report.pages.encoding import encoding_page
from tokviz.report.pages.rendering import framed
from tokviz.report.pages.token_html import html_fragment
from tokviz.report.style.colours import PALETTES

_NOTEBOOK_TOKENS = 5000


class Encoding:
    """The tokens of a text. Made by `Tokenizer.encode`."""

    def __init__(
        self, tokenizer: engine.Tokenizer, columns: Columns, located: Callable[[], Columns]
    ) -> None:
        self._tokenizer, self._columns, self._located = tokenizer, columns, located
        self._columns.ids.flags.writeable = self._columns.type_ids.flags.writeable = False

    @property
    def ids(self) -> IntArray:
        return self._columns.ids

    @property
    def type_ids(self) -> IntArray:
        return self._columns.type_ids

    @cached_property
    def offsets(self) -> IntArray:
        """An (n, 2) array of half-open spans in code points. They may overlap or leave gaps."""
        offsets = self._located().offsets
        offsets.flags.writeable = False
        return offsets

    @property
    def tokens(self) -> list[str]:
        """The tokens as the vocabulary spells them."""
        return list(map(self._tokenizer.spell, self.ids.tolist()))

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Encoding of {len(self):,} tokens>"

    def _repr_html_(self) -> str:
        """Notebooks show this."""

        shown = self.ids[:_NOTEBOOK_TOKENS].tolist()
        chips = html_fragment(self._tokenizer, shown, PALETTES[False, False])
        rest = len(self) - len(shown)
        return chips + (f"<p>and {rest:,} more tokens</p>" if rest else "")


class Explanation(explanation.Explanation):
    """Each stage and step of an encoding. Made by `Tokenizer.explain`."""

    def _repr_html_(self) -> str:
        """Notebooks show this."""
        return framed(encoding_page(self._tokenizer, self._text))


class ChatEncoding:
    """The tokens of a chat, and which of them are learned. Made by `Tokenizer.encode_chat`."""

    def __init__(self, model_input: ModelInput) -> None:
        self.text, self.ids = model_input.text, model_input.ids
        self.offsets, self.labels = model_input.offsets, model_input.labels

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<ChatEncoding of {len(self):,} tokens, {(self.labels >= 0).sum():,} trained>"


class Batch:
    """Rows of equal width. Made by `Tokenizer.batch`."""

    def __init__(self, arrays: BatchArrays, inputs: frozenset[Path] = frozenset()) -> None:
        self._arrays, self._inputs = arrays, inputs
        self.input_ids, self.token_type_ids = arrays.input_ids, arrays.token_type_ids
        self.attention_mask, self.keep_mask = arrays.attention_mask, arrays.keep_mask
        self.lengths, self.sources, self.cut = arrays.lengths, arrays.sources, arrays.cut

    def __repr__(self) -> str:
        return "<Batch of {:,} rows of {:,} tokens>".format(*self.input_ids.shape)

    def labels(self, mask_by: MaskBy = "position") -> IntArray:
        """The ids with -100 for padding, for a batch of targets."""
        return self._arrays.labels(mask_by)

    def shifted(self, mask_by: MaskBy = "position") -> tuple[IntArray, IntArray]:
        """Inputs and targets for a causal model, with -100 where nothing is learned."""
        return self._arrays.shifted(mask_by)

    def save(
        self, path: str | os.PathLike[str], *, overwrite: bool = False, **more: IntArray
    ) -> None:
        """As .json or .npz, with any further arrays, such as `labels=`."""

        target = Path(path)
        content = file_content(self._arrays.named() | more, target.suffix[1:].lower())
        with recording_inputs(self._inputs):
            write_output(target, content, BATCH, overwrite=overwrite)


@dataclass(frozen=True)
class Finding:
    """One mistake. Made by `tokviz.diagnose`."""

    rule: str
    severity: str  # "error", "warning" or "note"
    message: str
    fix: str
    where: str
