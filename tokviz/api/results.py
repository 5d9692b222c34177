"""What the public interface gives back."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tokviz.engine.audit.sequences import TrainedTokens
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.inputs import recording_inputs
from tokviz.engine.encoding.many_texts import Ids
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
from tokviz.report.pages.trained_html import batch_picture, notebook_picture
from tokviz.report.style.colours import PALETTES

_NOTEBOOK_TOKENS = 5000


class Encoding:
    """The tokens of a text. Made by `Tokenizer.encode`.

    It has `ids`, `type_ids`, `offsets` and `tokens`. A notebook shows it in colour.

    >>> len(tokviz.load().encode("the cat"))
    2
    """

    def __init__(
        self, tokenizer: engine.Tokenizer, columns: Ids, located: Callable[[], Columns]
    ) -> None:
        self._tokenizer, self._columns, self._located = tokenizer, columns, located
        self._columns.ids.flags.writeable = self._columns.type_ids.flags.writeable = False

    @property
    def ids(self) -> IntArray:
        """The tokens' ids, as a read-only array.

        >>> tokviz.load().encode("the cat").ids.tolist()
        [462, 6153]
        """
        return self._columns.ids

    @property
    def type_ids(self) -> IntArray:
        """The type id of each token, which tells the texts of a pair apart, as a read-only array.

        >>> tokviz.load().encode("the cat", "a").type_ids.tolist()
        [0, 0, 1]
        """
        return self._columns.type_ids

    @cached_property
    def offsets(self) -> IntArray:
        """An (n, 2) array of half-open spans in code points. They may overlap or leave gaps.

        >>> tokviz.load().encode("the cat").offsets.tolist()
        [[0, 3], [3, 7]]
        """
        offsets = self._located().offsets
        offsets.flags.writeable = False
        return offsets

    @property
    def tokens(self) -> list[str]:
        """The tokens as the vocabulary spells them. A byte-level one writes a space as Ġ.

        >>> tokviz.load().encode("the cat").tokens
        ['the', 'Ġcat']
        """
        return list(map(self._tokenizer.spell, self.ids.tolist()))

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Encoding of {len(self):,} tokens>"

    def _repr_html_(self) -> str:
        """Notebooks show this."""

        shown = self.ids[:_NOTEBOOK_TOKENS].tolist()
        chips = html_fragment(self._tokenizer, shown, PALETTES[False, False])
        rest = len(self) - len(shown)
        return chips + (f"<p>and {rest:,} more tokens</p>" if rest else "")


class Explanation(explanation.Explanation):
    """Each stage and step of an encoding. Made by `Tokenizer.explain`.

    Attributes:
        stages: For each stage, its `stage`, its `name` and the `pieces` that it left.
        pieces: For each piece, its `text`, `spelling`, `span`, `ids`, the model's `steps`, and
            whether it is an `added` token.
        ids: All the ids, with those that the post-processor adds.
        boundaries: For the boundary before each id, its `offset`, `cause` and `sentence`.

    >>> explanation = tokviz.load().explain("the cat")
    >>> [(piece.text, piece.ids) for piece in explanation.pieces]
    [('the', [462]), (' cat', [6153])]
    """

    def _repr_html_(self) -> str:
        """Notebooks show this."""
        return framed(encoding_page(self._tokenizer, self._text))


class ChatEncoding:
    r"""The tokens of a chat, and which of them are learned. Made by `Tokenizer.encode_chat`.

    Attributes:
        text: The chat as its template writes it.
        ids: An array of the tokens' ids.
        offsets: An (n, 2) array of their spans in `text`, in code points.
        labels: The ids, with -100 where nothing is learned. They are not shifted.

    >>> encoding = tokviz.load().encode_chat([{"role": "user", "content": "Hi"}])
    >>> encoding.text, set(encoding.labels.tolist())
    ('<|im_start|>user\nHi<|im_end|>\n', {-100})
    """

    def __init__(self, tokenizer: engine.Tokenizer, model_input: ModelInput) -> None:
        self._tokenizer = tokenizer
        self.text, self.ids = model_input.text, model_input.ids
        self.offsets, self.labels = model_input.offsets, model_input.labels

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<ChatEncoding of {len(self):,} tokens, {(self.labels >= 0).sum():,} trained>"

    def _repr_html_(self) -> str:
        """Notebooks show this."""
        return notebook_picture(self._tokenizer, {"Chat": TrainedTokens(self.ids, self.labels, {})})


class Batch:
    """Rows of equal width, as numpy arrays. Made by `Tokenizer.batch`.

    Attributes:
        input_ids: The padded ids, a row for each text or window.
        attention_mask: 1 for a token, and 0 for padding.
        token_type_ids: The type ids, which tell the texts of a pair apart.
        keep_mask: The attention mask, with 0 also for the tokens in `skip`.
        lengths: The length of each row without its padding.
        sources: The number of the text that each row came from.
        cut: For each row, a list of the ids that truncation left out.

    >>> batch = tokviz.load().batch(["the cat", "a b c"])
    >>> batch.attention_mask.tolist()
    [[1, 1, 0], [1, 1, 1]]
    """

    def __init__(self, tokenizer: engine.Tokenizer, arrays: BatchArrays) -> None:
        self._tokenizer, self._arrays = tokenizer, arrays
        self.input_ids, self.token_type_ids = arrays.input_ids, arrays.token_type_ids
        self.attention_mask, self.keep_mask = arrays.attention_mask, arrays.keep_mask
        self.lengths, self.sources, self.cut = arrays.lengths, arrays.sources, arrays.cut

    def __repr__(self) -> str:
        return "<Batch of {:,} rows of {:,} tokens>".format(*self.input_ids.shape)

    def _repr_html_(self) -> str:
        """Notebooks show this."""
        return batch_picture(self._tokenizer, self.input_ids, self.labels())

    def labels(self, mask_by: MaskBy = "position") -> IntArray:
        """Returns the ids with -100 for padding, for a batch of targets.

        `mask_by` finds padding by its "position" or by its "id". The latter is what many collators
        do, and also hides a real token that has the pad's id.

        >>> tokviz.load().batch(["the cat", "a b c"]).labels().tolist()
        [[462, 6153, -100], [97, 274, 281]]
        """
        return self._arrays.labels(mask_by)

    def shifted(self, mask_by: MaskBy = "position") -> tuple[IntArray, IntArray]:
        """Returns inputs and targets for a causal model, with -100 where nothing is learned.

        `mask_by` is "position" or "id", as for `labels`.

        >>> inputs, targets = tokviz.load().batch(["the cat", "a b c"]).shifted()
        >>> inputs.tolist(), targets.tolist()
        ([[462, 6153], [97, 274]], [[6153, -100], [274, 281]])
        """
        return self._arrays.shifted(mask_by)

    def save(
        self, path: str | os.PathLike[str], *, overwrite: bool = False, **more: IntArray
    ) -> None:
        """Writes the arrays to a file.

        Args:
            path: A name that ends in .json or .npz.
            overwrite: Allows replacing an existing file.
            more: Further arrays to write, by name.

        >>> batch = tokviz.load().batch(["the cat", "a b c"])
        >>> batch.save("batch.npz", labels=batch.labels())
        """
        target = Path(path)
        content = file_content(self._arrays.named() | more, target.suffix[1:].lower())
        with recording_inputs(self._tokenizer.meta.inputs):
            write_output(target, content, BATCH, overwrite=overwrite)


@dataclass(frozen=True)
class Finding:
    """One mistake. Made by `tokviz.diagnose`.

    Attributes:
        rule: The name of the rule, which `tokviz.repair` takes.
        severity: "error", "warning" or "note".
        message: What is wrong.
        fix: What to do about it. It may be empty.
        where: The file and key, or the part of the input.

    >>> (finding,) = tokviz.diagnose(tokviz.load(), "The answer is ")
    >>> finding.rule, finding.severity
    ('trailing-space', 'warning')
    """

    rule: str
    severity: str
    message: str
    fix: str
    where: str
