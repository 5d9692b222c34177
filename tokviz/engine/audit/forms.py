"""The forms that the rows of a fine-tuning set come in, and how a row or a file is matched to
one.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.preview import is_data
from tokviz.engine.corpus.records import RecordReader
from tokviz.engine.corpus.tables.base import Fields
from tokviz.engine.corpus.token_shards import shards_in

_ROWS_SAMPLED = 10
ChosenColumns = Mapping[str, str]  # for a part, its column, or "" to leave the part out

MASKS = {
    "attention_mask": ("attention_mask",),
    "assistant_masks": ("assistant_masks", "assistant_mask", "assistant_tokens_mask"),
    "completion_mask": ("completion_mask", "completion_masks"),
    "loss_mask": (
        *("loss_mask", "loss_masks", "loss_weight", "loss_weights", "label_mask", "labels_mask"),
        *("response_mask", "action_mask", "target_mask", "train_mask"),
    ),
}
PACKING = {
    "position_ids": ("position_ids",),
    "seq_lengths": ("seq_lengths", "seq_lens", "doc_lens", "document_lengths"),
    "cu_seqlens": ("cu_seqlens", "cu_seq_lens", "cu_seq_lens_q"),
    "document_ids": ("document_ids", "doc_ids", "segment_ids", "seq_idx"),
}
_CHATS = ("messages", "conversations", "conversation", "contents", "input.messages")
_INSTRUCTIONS = ("instruction", "question", "query")
_REJECTED = ("rejected_response", "rejected_messages")
_AROUND_A_CHAT = {
    "system": ("system", "system_prompt", "system_instruction", "systeminstruction"),
    "tools": ("tools", "input.tools"),
    "documents": ("documents",),
    "chat_template_kwargs": ("chat_template_kwargs",),
}


@dataclass(frozen=True, eq=False)
class Form:
    """One form of row, such as Alpaca. Each part has the names that its column usually has."""

    name: str
    required: Mapping[str, tuple[str, ...]]
    optional: Mapping[str, tuple[str, ...]]
    is_variant: bool = False  # of a later form, which a row has if one of these parts is null

    @property
    def parts(self) -> dict[str, tuple[str, ...]]:
        return {**self.required, **self.optional}


# A row that fits several has the first.
FORMS = (
    Form(
        "ids",
        {"input_ids": ("input_ids",)},
        {"labels": ("labels",), **MASKS, **PACKING},
    ),
    Form(
        "ids of a pair",
        {
            "chosen_ids": ("chosen_input_ids", "chosen_ids"),
            "rejected_ids": ("rejected_input_ids", "rejected_ids"),
        },
        {
            "prompt_ids": ("prompt_input_ids", "prompt_ids"),
            "chosen_labels": ("chosen_labels",),
            "rejected_labels": ("rejected_labels",),
        },
    ),
    Form(
        "chosen and rejected",
        {
            "chosen": ("chosen", "chosen_messages", "chosen_response", "preferred_output"),
            "rejected": ("rejected", *_REJECTED, "non_preferred_output"),
        },
        {
            "prompt": ("prompt", *_CHATS),
            "instruction": _INSTRUCTIONS,
            "input": ("input",),
            **_AROUND_A_CHAT,
        },
    ),
    Form(
        "messages and a rejected answer",
        {"messages": _CHATS, "rejected": _REJECTED},
        _AROUND_A_CHAT,
        is_variant=True,
    ),
    Form("messages", {"messages": _CHATS}, _AROUND_A_CHAT),
    Form(
        "prompt and completion",
        {"prompt": ("prompt",), "completion": ("completion",)},
        _AROUND_A_CHAT,
    ),
    Form(
        "Alpaca",
        {
            "instruction": (*_INSTRUCTIONS, "prompt", "input"),
            "output": ("output", "response", "answer"),
        },
        {"input": ("input", "context"), "history": ("history",), **_AROUND_A_CHAT},
    ),
    Form("plain text", {"text": ("text",)}, {}),
    Form("prompts", {"prompt": ("prompt",)}, _AROUND_A_CHAT),
)
PARTS = tuple(dict.fromkeys(part for form in FORMS for part in form.parts))


class RowForm(NamedTuple):
    """The form that one row has, and the columns that hold its parts."""

    name: str
    columns: dict[str, str]  # for each part that the row has


def require_known_parts(chosen: object) -> None:
    if not isinstance(chosen, Mapping) or not all(isinstance(v, str) for v in chosen.values()):
        raise TokvizError('Give the columns as a mapping, such as {"messages": "dialogue"}.')
    if unknown := [part for part in chosen if part not in PARTS]:
        raise TokvizError(
            f"A row has no part {quoted(unknown[0])}. Choose from {', '.join(PARTS)}."
        )
    if not _candidates(chosen):
        raise TokvizError(
            f"No form of row has the parts {' and '.join(chosen)}. Name those of one form, such "
            "as prompt and completion, or instruction and output."
        )


def _candidates(chosen: ChosenColumns) -> list[Form]:
    named = {part for part, column in chosen.items() if column}
    return [form for form in FORMS if named <= form.parts.keys()]


def flattened(fields: Fields, chosen: Collection[str]) -> Fields:
    """Makes columns such as `input.messages` of an object that holds messages or chosen ones."""
    outer = {name.partition(".")[0] for name in chosen if "." in name and name not in fields}
    flat: Fields = {}
    for name, value in fields.items():
        if isinstance(value, dict) and (name in outer or (name == "input" and "messages" in value)):
            inner = [each.removeprefix(f"{name}.") for each in chosen]
            flat |= {f"{name}.{key}": each for key, each in flattened(value, inner).items()}
        else:
            flat[name] = value
    return flat


def form_of(fields: Mapping[str, object], chosen: ChosenColumns) -> RowForm | None:
    """Finds the first form that the row fits, or None.

    A column that is null counts as absent, as Parquet gives every row every column. But a row with
    an instruction and a null output is still Alpaca, whatever else it has.
    """
    present = tuple(name for name, value in fields.items() if value is not None)
    return _form_of(tuple(fields), present, tuple(chosen.items()))


@lru_cache(maxsize=256)
def _form_of(
    names: tuple[str, ...], present: tuple[str, ...], choices: tuple[tuple[str, str], ...]
) -> RowForm | None:
    chosen = dict(choices)
    for form in _candidates(chosen):
        if columns := _columns(form, present, chosen):
            return RowForm(form.name, columns)
        if not form.is_variant and (columns := _columns(form, names, chosen)):
            required = {part: columns[part] for part in form.required}
            if any(name in present for name in required.values()):
                return RowForm(form.name, required)
    return None


def _columns(form: Form, names: tuple[str, ...], chosen: ChosenColumns) -> dict[str, str] | None:
    columns: dict[str, str] = {}
    free = {name.strip().lower(): name for name in sorted(names) if name not in chosen.values()}
    for part, usual in form.parts.items():
        if part in chosen:
            column = chosen[part] if chosen[part] in names else None
        else:
            column = next((free.pop(name) for name in usual if name in free), None)
        if column:
            columns[part] = column
        elif part in form.required:
            return None
    return columns


def holds_training_rows(path: Path) -> bool:
    """Tells whether the file begins with rows of a known form.

    Plain text does not count, as it may as well be meant for another view.
    """
    with suppress(TokvizError, OSError):
        if is_data(path):
            if shards_in(Corpus([path])):
                return True
            records = islice(RecordReader(Corpus([path])).records(), _ROWS_SAMPLED)
            forms = (form_of(flattened(each.fields, ()), {}) for each in records if each.fields)
            return any(form and form.name != "plain text" for form in forms)
    return False
