"""The settings of trl's `SFTConfig` and `DPOConfig` that bear on ids and labels."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from tokviz.engine.common.errors import TokvizError, reading
from tokviz.engine.common.wording import quoted
from tokviz.engine.tokenizer.settings import Side

VERSION = "trl 1.20.0"
Packing = Literal["bfd", "bfd_split", "wrapped"]

_REMOVED = ("max_seq_length", "max_prompt_length", "max_completion_length")
_BESIDE_THE_ROWS = re.compile(
    r"output_dir|learning_rate|num_train_epochs|max_steps|beta|bf16|fp16|use_cpu|report_to|"
    r"loss_type|pad_token|pad_to_multiple_of|dataset_num_proc|.*_batch_size|gradient_.*"
)
_KINDS = {bool: "true or false", int: "a whole number", str: "a text", type(None): "null"}


@dataclass(frozen=True)
class TrlSettings:
    """These have trl's names and defaults."""

    max_length: int | None = 1024
    truncation_mode: Literal["keep_start", "keep_end"] = "keep_start"
    assistant_only_loss: bool = False
    completion_only_loss: bool | None = None
    packing: bool = False
    packing_strategy: Packing = "bfd"
    eval_packing: bool | None = None
    padding_free: bool = False
    shuffle_dataset: bool = False
    seed: int = 42
    dataset_text_field: str = "text"
    eos_token: str | None = None
    chat_template_path: str | None = None

    @property
    def packs_by(self) -> Packing | None:
        return self.packing_strategy if self.packing else None

    @property
    def chops(self) -> bool:
        """Whether a long row goes on in another packed row, so that nothing is cut off."""
        return self.packs_by in ("bfd_split", "wrapped")

    @property
    def side(self) -> Side:
        return "left" if self.truncation_mode == "keep_end" and not self.packing else "right"

    @property
    def masks_first_label(self) -> bool:
        """Whether the collator masks the first label of each document, where positions restart."""
        return self.packs_by != "wrapped" and (self.packing or self.padding_free)


def read_yaml(text: str, name: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise TokvizError(f"Cannot read {name} as YAML: {cause}. Mend it.") from None


def _read_config(path: Path) -> dict[str, Any]:
    """Reads the YAML file of trl's command line, and keeps what bears on the rows."""
    with reading(path):
        config = read_yaml(path.read_text("utf-8-sig", "replace"), str(path))
    if not isinstance(config, dict):
        raise TokvizError(f"{path} holds no settings. Give lines such as `packing: true`.")
    return _bearing_on_rows(config, is_whole_config=True)


def settings_of(given: object, changes: Mapping[str, Any]) -> TrlSettings:
    """Checks a mapping of trl's settings, or those in the YAML file at a path, with `changes`."""
    if isinstance(given, str | os.PathLike):
        given = _read_config(Path(given))
    if not isinstance(given, Mapping):
        raise TokvizError('Give the settings as a mapping, such as {"packing": True}.')
    values = _bearing_on_rows(given, is_whole_config="output_dir" in given)
    values |= _bearing_on_rows(changes, is_whole_config=False)
    for name, value in values.items():
        _require_kind(name, value)
    settings = TrlSettings(**values)
    if settings.max_length is not None and settings.max_length < 1:
        raise TokvizError(f"max_length must be 1 or more, not {settings.max_length}.")
    if settings.packing and settings.max_length is None:
        raise TokvizError("trl cannot pack without a max_length. Give one.")
    if settings.seed < 0:
        raise TokvizError(f"seed must be 0 or more, not {settings.seed}.")
    return settings


def _bearing_on_rows(given: Mapping[Any, Any], *, is_whole_config: bool) -> dict[str, Any]:
    """Drops the settings of the optimizer and the like, and refuses what looks like a slip."""
    known = list(TrlSettings.__dataclass_fields__)
    for name in (str(each) for each in given if each not in known):
        close = get_close_matches(name, known, 1, 0.85)
        if name in _REMOVED:
            raise TokvizError(f"{VERSION} has no setting {name}. It has only max_length.")
        if name == "dataset_kwargs":
            if "skip_prepare_dataset" in str(given[name]):
                raise TokvizError(
                    "With skip_prepare_dataset, trl leaves the rows to your collator. "
                    "Give the trainer itself to `tokviz.audit`."
                )
        elif close or not (is_whole_config or _BESIDE_THE_ROWS.fullmatch(name)):
            remedy = f"The closest is {close[0]}" if close else f"Choose from {', '.join(known)}"
            raise TokvizError(f"{quoted(name)} is no setting of trl for the rows. {remedy}.")
    return {name: value for name, value in given.items() if name in known}


def _require_kind(name: str, value: object) -> None:
    hint = get_type_hints(TrlSettings)[name]
    allowed = get_args(hint) or (hint,)
    if get_origin(hint) is Literal:
        fits, words = value in allowed, list(allowed)
    else:
        fits, words = type(value) in allowed, [_KINDS[each] for each in allowed]
    if not fits:
        raise TokvizError(f"{name} must be {' or '.join(words)}, not {quoted(value)}.")
