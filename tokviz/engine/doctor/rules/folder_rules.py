"""Rules about the configs beside the vocabulary, and the roles that they give."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tokviz.engine.chat.chat import render_chat
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.findings import Finding, code, editing, finding, named, parting
from tokviz.engine.doctor.rules.template_rules import SAMPLE_CHAT, writes_an_end
from tokviz.engine.doctor.rules.vocabulary_rules import file_of
from tokviz.engine.editing import repairs
from tokviz.engine.editing.edits import with_config, with_surroundings
from tokviz.engine.equivalence import probes
from tokviz.engine.equivalence.pair import TokenizerPair
from tokviz.engine.files.model_files import (
    MODEL_CONFIG,
    MODEL_CONFIGS,
    STANDARD_NAMES,
    TOKENIZER_CONFIG,
    VOCABULARY_FILES,
)
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.write.folder_configs import text_config
from tokviz.engine.model_input.model_input import PADDING, ModelInput
from tokviz.engine.model_input.prompt import Prompt, encode_prompt
from tokviz.engine.pipeline.columns import CONTINUES
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.metadata import GUESS, ROLES
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, EncodeOptions, Tokenizer
from tokviz.engine.vocabulary.embeddings import input_table, weights_beside

_SENTENCEPIECE_CLASSES = (
    "Llama",
    "CodeLlama",
    "Gemma",
    "T5",
    "XLNet",
    "XLMRoberta",
    "Albert",
    "Camembert",
)


def id_beyond_embeddings(tokenizer: Tokenizer, weights: Path | None = None) -> Iterator[Finding]:
    """Goes by the real table where there are weights, and otherwise by `config.json`."""
    size = text_config(dict(tokenizer.meta.configs.get(MODEL_CONFIG, {}))).get("vocab_size")
    where = f"{MODEL_CONFIG}: vocab_size"
    if weights := weights or weights_beside(tokenizer):
        with suppress(TokvizError):
            table = input_table(tokenizer, weights)
            size, where = len(table), f"{table.file.name}: {table.name}"
    if isinstance(size, int) and tokenizer.highest_id >= size:
        yield finding(
            "id-beyond-embeddings",
            f"The model has {size:,} rows of embeddings, but the highest token is "
            f"{named(tokenizer, tokenizer.highest_id)}. Using it crashes the model.",
            f"Resize the embeddings to at least {tokenizer.highest_id + 1:,}.",
            where,
        )


def config_id_mismatch(tokenizer: Tokenizer) -> Iterator[Finding]:
    configs = Configs.of(tokenizer)
    for file, name in ((file, name) for file in MODEL_CONFIGS for name in ROLES):
        ids, role, key = configs.ids(file, name), tokenizer.meta.roles.get(name), f"{name}_token_id"
        real = [token_id for token_id in ids if tokenizer.has_id(token_id)]
        differs = role and role.source != GUESS and role.id not in ids
        if ids and (differs or len(real) < len(ids)):
            own = (
                f", but the tokenizer's {name} token is {named(tokenizer, role.id)}" if role else ""
            )
            adds = len(ids) > 1 or (name == "eos" and real)  # an end that is listed may be in use
            value: list[int] | int | None = None
            if role:
                value = list(dict.fromkeys([*real, role.id])) if adds else role.id
            yield finding(
                "config-id-mismatch",
                f"In {file}, `{key}` is {' or '.join(named(tokenizer, i) for i in ids)}{own}. The "
                "model and the tokenizer will use different ones.",
                f"Copy the tokenizer's id into {file}.",
                f"{file}: {key}",
                remedy=editing(with_config, file, key, value),
            )


def _padded_row(tokenizer: Tokenizer) -> ModelInput:
    """Returns an example row, padded and masked as by a collator that masks by id."""
    eos, pad = (tokenizer.meta.roles[name].id for name in ("eos", "pad"))
    row = encode_prompt(tokenizer, Prompt("Hello", options=NOTHING_ADDED))
    ids = np.append(row.ids, [eos, pad, pad])
    offsets = np.append(row.offsets, np.zeros((3, 2), np.int64), axis=0)
    kinds = np.append(row.kinds, [CONTINUES, PADDING, PADDING])
    return ModelInput(row.text, ids, offsets, kinds, ids != pad, row.own_spans)


def padding(tokenizer: Tokenizer) -> Iterator[Finding]:
    """Reports a pad token that is missing, or is also the end token."""
    pad, eos = (tokenizer.meta.roles.get(name) for name in ("pad", "eos"))
    remedy, spare = editing(repairs.with_own_pad), repairs.spare_token(tokenizer)
    choice = f"Pad with the unused {named(tokenizer, spare.id)}" if spare else "Add a pad token"
    if pad is None:
        message, fix = "Batches need one.", f"{choice}. Do not pad with the end token."
        where = f"{TOKENIZER_CONFIG}: pad_token"
        yield finding("no-pad", message, fix, where, remedy=remedy)
    elif eos and pad.id == eos.id:
        yield finding(
            "pad-is-eos",
            f"{named(tokenizer, pad.id)} both ends and pads. A collator that masks padding by id "
            "also masks the real end token, and the model never learns to stop.",
            f"{choice}, or mask by position.",
            "pad_token, which is a guess" if pad.source == GUESS else f"{pad.source}: pad_token",
            remedy=remedy,
            example=_padded_row,
        )


def ends(tokenizer: Tokenizer) -> Iterator[Finding]:
    """Reports flags that the post-processor contradicts, and an end token that is never added."""
    roles, (before, after) = tokenizer.meta.roles, tokenizer.surroundings() or ([], [])
    sides = {"bos": tuple(before), "eos": tuple(after)}
    for name, ids in sides.items():
        flag = tokenizer.meta.configs.get(TOKENIZER_CONFIG, {}).get(f"add_{name}_token")
        said = isinstance(flag, bool) and not tokenizer.meta.built_by
        if name in roles and said and flag != (roles[name].id in ids):
            wanted = sides | {name: (roles[name].id,) if flag else ()}
            yield finding(
                "flag-ignored",
                f"`add_{name}_token` is {str(flag).lower()}, but the post-processor "
                f"{'does not add' if flag else 'adds'} {named(tokenizer, roles[name].id)}. "
                "The ids depend on which loader is used.",
                "Edit the post-processor to match.",
                f"{TOKENIZER_CONFIG}: add_{name}_token",
                remedy=editing(with_surroundings, *wanted.values()),
                example=partial(encode_prompt, prompt=Prompt("Hello")),
            )
    if "eos" in roles and not sides["eos"] and not writes_an_end(tokenizer):
        yield finding(
            "eos-not-appended",
            f"This tokenizer does not add {named(tokenizer, roles['eos'].id)} to a text, which is "
            "usual for causal models.",
            "Make sure that training text ends in it.",
            f"{file_of(tokenizer)}: post_processor",
        )


def loader_options(tokenizer: Tokenizer) -> Iterator[Finding]:
    """Reports entries of the tokenizer's config that make transformers change ids or text."""
    config = tokenizer.meta.configs.get(TOKENIZER_CONFIG, {})
    name = str(config.get("tokenizer_class"))
    if (
        tokenizer.is_byte_level
        and name.startswith(_SENTENCEPIECE_CLASSES)
        and not tokenizer.meta.built_by
    ):
        yield finding(
            "class-contradicts-file",
            f"{code(name)} is a SentencePiece-style class, and the file is byte-level. "
            "A loader that builds the pipeline from the class's name would give other ids.",
            "Name the generic class, `PreTrainedTokenizerFast`.",
            f"{TOKENIZER_CONFIG}: tokenizer_class",
            remedy=editing(
                with_config, TOKENIZER_CONFIG, "tokenizer_class", "PreTrainedTokenizerFast"
            ),
        )
    if tokenizer.bpe and config.get(key := "clean_up_tokenization_spaces") is True:
        yield finding(
            "cleanup-damages-text",
            f"With `{key}`, some versions of transformers decode `x != y` as `x!= y`.",
            f"Set it to false in {TOKENIZER_CONFIG}.",
            f"{TOKENIZER_CONFIG}: {key}",
            remedy=editing(with_config, TOKENIZER_CONFIG, key, False),
        )


def files_disagree(tokenizer: Tokenizer) -> Iterator[Finding]:
    path = tokenizer.meta.path
    as_read = not (tokenizer.meta.edited or tokenizer.meta.built_by)
    if path is None or not as_read or path.name not in STANDARD_NAMES:
        return
    present = [
        path.with_name(group[0]) for group in VOCABULARY_FILES if path.with_name(group[0]).is_file()
    ]
    for other in (each for each in present if each != path):
        with suppress(TokvizError):
            yield from _vocabularies_disagree(tokenizer, loading.load(other))
    with suppress(TokvizError):
        yield from _templates_disagree(tokenizer)


def _vocabularies_disagree(tokenizer: Tokenizer, other: Tokenizer) -> Iterator[Finding]:
    pair = TokenizerPair(tokenizer, other, EncodeOptions(False, "plain"))
    names = f"{file_of(tokenizer)} and {file_of(other)}"
    everyday = probes.ordinary()
    if (text := pair.first_of_many([*everyday, *probes.rare(tokenizer, 300)])) is None:
        return
    offsets = set()
    for mine, theirs in map(pair.ids, filter(str.isascii, everyday)):
        if mine and theirs and len(mine) == len(theirs):
            offsets |= {a - b for a, b in zip(mine, theirs, strict=True) if b != other.model.unk_id}
    fix = f"tokviz read {file_of(tokenizer)}. Make sure that training and serving read one file."
    if len(offsets) == 1 and (offset := offsets.pop()):
        message = f"Every id in {file_of(tokenizer)} is that of {file_of(other)} {offset:+}."
        yield finding(
            "files-disagree",
            message,
            fix,
            names,
            severity="note",
            title="two files differ by an offset",
        )
    else:
        message = f"With {file_of(other)}, {pair.describe(pair.shrink(text))}."
        yield finding("files-disagree", message, fix, names)


def _templates_disagree(tokenizer: Tokenizer) -> Iterator[Finding]:
    found = [
        (file, source)
        for file, name, source in Configs.of(tokenizer).chat_templates()
        if name == "default"
    ]
    for file, source in found[:-1]:
        used, used_source = found[-1]
        if source.rstrip("\n") != used_source.rstrip("\n"):
            texts = [
                render_chat(tokenizer, replace(SAMPLE_CHAT, template=each))
                for each in (source, used_source)
            ]
            one, other = parting(*texts) if texts[0] != texts[1] else parting(source, used_source)
            message = f"{file} has {one} where {used} has {other}."
            fix = f"tokviz uses the one in {used}. Remove the other, so that all programs agree."
            yield finding(
                "files-disagree",
                message,
                fix,
                f"{file} and {used}",
                title="two chat templates differ",
            )


CHECKS = (
    id_beyond_embeddings,
    config_id_mismatch,
    padding,
    ends,
    loader_options,
    files_disagree,
)
