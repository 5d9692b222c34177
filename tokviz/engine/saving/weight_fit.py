"""Whether the weights in a folder would still fit the ids, were a tokenizer saved there."""

from contextlib import suppress
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import unrecorded
from tokviz.engine.common.wording import counted, first_few
from tokviz.engine.files import model_files
from tokviz.engine.formats.write.folder_configs import text_config
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.embeddings import input_table

_MOST_PADDING = 1.05  # models pad their tables by up to 2%


def require_fit_for_weights(tokenizer: Tokenizer, folder: Path, base: Tokenizer) -> None:
    """Refuses a folder whose weights were trained on other ids. Nothing overrules this."""
    weights = model_files.weight_files(folder)
    if not weights:
        return
    with unrecorded():
        old, rows = _tokenizer_in(folder), _embedding_rows(tokenizer, folder)
    size = tokenizer.highest_id + 1
    if old is None and rows != size:  # the base is then the best witness of the weights' ids
        misfit = _misfit_in_size(size, rows) or _misfit(base, tokenizer, rows)
    else:
        misfit = _misfit(old, tokenizer, rows) if old else None
    if misfit:
        raise TokvizError(
            f"Cannot save {tokenizer.meta.name} to {folder}: its weights "
            f"({first_few(weights, 2)}) would no longer fit, as {misfit}. Choose a new folder."
        )


def _tokenizer_in(folder: Path) -> Tokenizer | None:
    with suppress(TokvizError):
        return loading.load(folder, download=False)
    return None


def _embedding_rows(tokenizer: Tokenizer, folder: Path) -> int | None:
    """Returns the length of the table itself, or else what `config.json` says of it."""
    with suppress(TokvizError):
        return len(input_table(tokenizer, folder))
    config = model_files.json_object(folder / model_files.MODEL_CONFIG)
    stated = text_config(config).get("vocab_size")
    return stated if isinstance(stated, int) else None


def _misfit_in_size(size: int, rows: int | None) -> str | None:
    if rows is None or size <= rows <= _MOST_PADDING * size + 128:
        return None
    return f"they have {rows:,} rows for {size:,} ids"


def _misfit(old: Tokenizer, new: Tokenizer, rows: int | None) -> str | None:
    """Says how `new` departs from the ids of `old`. It may fill rows that were spare."""
    before, after = old.spellings, new.spellings
    changed = sum(
        token_id not in after
        or labels_of(old).data_of(token_id) != labels_of(new).data_of(token_id)
        for token_id, spelling in before.items()
        if after.get(token_id) != spelling
        and new.meta.renamed.get(after.get(token_id, "")) != spelling
    )
    if changed:
        return f"{counted(changed, 'id')} would stand for another token or for none"
    limit = old.highest_id + 1 if rows is None else rows
    if beyond := sum(token_id >= limit for token_id in after.keys() - before.keys()):
        return f"{counted(beyond, 'new token')} would have no embedding row"
    return None
