"""Decides what a saved model folder holds, so that saving changes only what was edited.

A model's folder that was not edited is copied. After an edit, the folder keeps its tokenizer class
if transformers then gives the ids that tokviz shows, and otherwise names the generic class.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import unrecorded
from tokviz.engine.common.wording import first_few
from tokviz.engine.equivalence import probes
from tokviz.engine.equivalence.pair import TokenizerPair
from tokviz.engine.files import model_files
from tokviz.engine.files.atomic import replace_files
from tokviz.engine.files.model_files import MODEL_CONFIG, MODEL_CONFIGS, TOKENIZER_CONFIG
from tokviz.engine.formats.read import gguf_splits, tokenizer_json
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.write import folder_writer, tokenizer_json_writer
from tokviz.engine.formats.write.exporting import Export
from tokviz.engine.formats.write.folder_configs import GENERIC_CLASS, own_class
from tokviz.engine.saving import side_files
from tokviz.engine.sources import locating, transformers_loader
from tokviz.engine.tokenizer.metadata import GUESS, Role
from tokviz.engine.tokenizer.settings import config_of
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, Tokenizer

# What a class settles for itself, and the generic one has to be told.
_CLASS_SETTINGS = (
    "padding_side",
    "truncation_side",
    "model_max_length",
    "clean_up_tokenization_spaces",
)


class ModelFolder:
    """The files of a model folder before they are written, and notes for the user.

    `base` is the tokenizer as it was read. With `keep_class`, the class stays in any case.
    """

    def __init__(
        self, tokenizer: Tokenizer, base: Tokenizer, path: Path, *, keep_class: bool
    ) -> None:
        self._export: Export | None = None
        self.notes: list[str] = []
        if (copied := _unchanged_files(tokenizer)) is not None:
            self.files = copied
            return
        tokenizer = _with_trusted_guesses(tokenizer, base)
        # In a folder the templates get files of their own, and so are no loss.
        self._export = Export(tokenizer.with_metadata(chat_templates={}), path, "tokenizer.json")
        others, self.notes = side_files.other_vocabularies(tokenizer, base)
        if folder := side_files.folder_of(base):
            others |= side_files.class_files(base, folder)
        self.files = others | folder_writer.folder_files(tokenizer, keep_class=True)
        if own_class(tokenizer) and not keep_class:
            tokenizer = self._settle_class(tokenizer, others)
        self.notes += folder_writer.folder_notes(tokenizer, self.files)
        self.notes += _notes_for_llama_cpp(tokenizer, base)

    def verify(self, *, force: bool) -> None:
        """Reads `tokenizer.json` back and compares the ids. A copied folder needs no check."""
        if self._export:
            self._export.verify(force=force)
            self.notes[:0] = self._export.notes

    def _settle_class(self, tokenizer: Tokenizer, others: dict[str, bytes]) -> Tokenizer:
        """Switches to the generic class, unless the model's own gives the same ids."""
        built, flaw = _try_in_transformers(tokenizer, self.files)
        if built and not flaw and built.cuts != tokenizer.cuts:  # probes cannot clear that
            flaw = "would split text in another way"
        if not flaw:
            return tokenizer
        lost = own_class(tokenizer)
        if built:
            tokenizer = _with_class_settings(tokenizer, built)
        self.files = others | folder_writer.folder_files(tokenizer, keep_class=False)
        still_flawed = None
        if built and MODEL_CONFIG in self.files:  # for some types of model, that file decides
            _, still_flawed = _try_in_transformers(tokenizer, self.files)
        if still_flawed:
            self.notes.append(
                f"AutoTokenizer takes its class from {MODEL_CONFIG} for this type of model, and "
                f"{still_flawed}. Load the folder with {GENERIC_CLASS}.from_pretrained instead."
            )
        else:
            self.notes.append(
                f"The folder names {GENERIC_CLASS} in place of {lost}, which {flaw}. What that "
                "class does beyond tokenizer.json is lost: its own methods and options, and any "
                "tidying of decoded text."
            )
        return tokenizer


def _unchanged_files(tokenizer: Tokenizer) -> dict[str, bytes] | None:
    """Gives the files of the tokenizer's own folder, if they still describe it exactly."""
    meta, folder = tokenizer.meta, side_files.folder_of(tokenizer)
    is_as_read = not (meta.edited or meta.pattern or meta.built_by)
    names_class = own_class(tokenizer) or "tokenizer_class" in config_of(tokenizer)
    if not (folder and meta.path and meta.path.is_file() and is_as_read and names_class):
        return None
    on_disk = {name: node.value for name, node in Configs.read(folder).files.items()}
    if on_disk != meta.configs or locating.checksum(meta.path) != meta.sha256:
        return None
    names = [*model_files.tokenizer_files(folder), *MODEL_CONFIGS]
    names = [name for name in names if not name.endswith(model_files.ID_MAP_FILE)]
    files = side_files.read_files(folder, names) | side_files.class_files(tokenizer, folder)
    if meta.format == tokenizer_json.FORMAT_2:  # transformers cannot load that version
        files["tokenizer.json"] = tokenizer_json_writer.write(tokenizer)
    return files


def _with_trusted_guesses(tokenizer: Tokenizer, base: Tokenizer) -> Tokenizer:
    """Turns into facts the guessed roles that are more than guesses.

    Those are the usual spellings in a vocabulary that was trained here, the tokens that the
    pipeline itself puts around a text or in place of unknown text, and what a template names.
    """
    is_users_own = base.meta.path is None and not base.meta.built_by
    before, after = tokenizer.surroundings() or ([], [])
    in_use = {"bos": before, "cls": before, "eos": after, "sep": after}
    in_use["unk"] = [] if tokenizer.model.unk_id is None else [tokenizer.model.unk_id]
    templates = "\n".join(tokenizer.meta.chat_templates.values())
    trusted = {
        name: Role(role.id, TOKENIZER_CONFIG)
        for name, role in tokenizer.meta.roles.items()
        if role.source == GUESS
        and name != "turn_start"
        and (is_users_own or role.id in in_use.get(name, ()) or f"{name}_token" in templates)
    }
    if not trusted:
        return tokenizer
    return tokenizer.with_metadata(roles={**tokenizer.meta.roles, **trusted})


def _try_in_transformers(
    tokenizer: Tokenizer, files: dict[str, bytes]
) -> tuple[Tokenizer | None, str | None]:
    """Gives what AutoTokenizer builds from these files, and how it departs from the tokenizer."""
    with tempfile.TemporaryDirectory() as folder, unrecorded():
        replace_files({Path(folder, name): data for name, data in files.items()})
        try:
            location = locating.Location(Path(folder), folder, "transformers")
            built = transformers_loader.load(location, tokenizer.meta.python, download=False)
        except transformers_loader.NotInstalled:
            return None, "could not be checked, as transformers is not installed"
        except TokvizError:
            return None, "could not be loaded with these files"
    return built, _departure(tokenizer, built)


def _departure(tokenizer: Tokenizer, built: Tokenizer) -> str | None:
    if built.highest_id != tokenizer.highest_id:
        return f"would make {built.highest_id + 1:,} ids of its {tokenizer.highest_id + 1:,}"
    pair = TokenizerPair(tokenizer, built, DEFAULT_OPTIONS)
    text = pair.first_of_many([*probes.ordinary(), *probes.rare(tokenizer)])
    if text is not None:
        return f"would give other ids ({pair.describe(pair.shrink(text))})"
    if built.meta.unread:
        return "would give other ids for some text"
    garbled = [
        token.content
        for token in tokenizer.added_tokens
        if tokenizer.decode([token.id]) == token.content != built.decode([token.id]).strip()
        and token.content.strip() == token.content
    ]
    return f"would not decode {first_few(garbled, 3)}" if garbled else None


def _with_class_settings(tokenizer: Tokenizer, built: Tokenizer) -> Tokenizer:
    """Writes out the sides, limits and roles that the class supplied and the config did not."""
    own, supplied = config_of(tokenizer), config_of(built)
    settings = {key: supplied[key] for key in _CLASS_SETTINGS if key in supplied}
    roles = {
        name: Role(role.id, TOKENIZER_CONFIG)
        for name, role in built.meta.roles.items()
        if role.source != GUESS and f"{name}_token" not in own and role.id in tokenizer.added_by_id
    }
    configs = {**tokenizer.meta.configs, TOKENIZER_CONFIG: {**settings, **own}}
    return tokenizer.with_metadata(configs=configs, roles={**tokenizer.meta.roles, **roles})


def _notes_for_llama_cpp(tokenizer: Tokenizer, base: Tokenizer) -> Iterator[str]:
    """Warns that the converter knows a byte-level vocabulary by the ids of a sample text."""
    is_changed = tokenizer.model is not base.model or tokenizer.wrap([-1]) != base.wrap([-1])
    is_resplit = tokenizer.pre_tokenizers != base.pre_tokenizers
    if tokenizer.bpe and tokenizer.is_byte_level and (is_changed or is_resplit) and base.meta.path:
        name = gguf_splits.name_of(tokenizer)
        if is_resplit and not name:
            yield "llama.cpp has no pre-tokenizer with this split. For it, choose gpt4 or qwen35."
            return
        answer = f'"{name}"' if name else "the name that it gives for the base model"
        yield (
            "llama.cpp's convert_hf_to_gguf.py knows a byte-level vocabulary by a checksum of its "
            "ids, so it may now say that the pre-tokenizer was not recognized. Make its "
            f"get_vocab_base_pre return {answer}."
        )
