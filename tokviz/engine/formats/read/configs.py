"""Reads the configs in a model's folder, applies them, and notes the mistakes in them."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tokviz.engine.common.errors import Damaged, reading
from tokviz.engine.common.wording import quoted
from tokviz.engine.files.model_files import (
    ADDED_TOKENS,
    CONFIG_NAMES,
    MODEL_CONFIGS,
    PROCESSOR_TEMPLATE,
    SPECIAL_TOKENS_MAP,
    TEMPLATE_FOLDER,
    TOKENIZER_CONFIG,
)
from tokviz.engine.formats.read import gguf, roles, tokenizer_json
from tokviz.engine.formats.schema.json_nodes import JsonNode, read_bytes, text_of
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.post_processors import RobertaProcessing, TemplateProcessing
from tokviz.engine.tokenizer.metadata import ROLES
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_SWITCHES = (
    "add_bos_token",
    "add_eos_token",
    "add_prefix_space",
    "do_lower_case",
    "strip_accents",
    "tokenize_chinese_chars",
)
_OPTIONAL = (*MODEL_CONFIGS, PROCESSOR_TEMPLATE)  # the tokens are known without these
_JSON_FILES = (TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, ADDED_TOKENS, *_OPTIONAL)


@dataclass(frozen=True)
class Configs:
    """The JSON files beside a tokenizer, which give its roles, added tokens and templates."""

    folder: Path
    files: dict[str, JsonNode]
    notes: tuple[str, ...] = ()  # on what could not be read

    @staticmethod
    def read(folder: Path) -> "Configs":
        """Reads the folder's configs. An optional one that is damaged only leaves a note."""
        files, notes = {}, []
        for path in filter(Path.is_file, (folder / name for name in _JSON_FILES)):
            with reading(path, "Repair it, download it again, or move it out of the folder."):
                try:
                    files[path.name] = _read_object(path)
                except (Damaged, OSError) as error:
                    if path.name not in _OPTIONAL:
                        raise
                    cause = error.strerror if isinstance(error, OSError) else error
                    notes.append(f"{path.name} cannot be read, and was left out: {cause}.")
        notes += _misnamed(folder, CONFIG_NAMES)
        notes += _mistyped(files)
        return Configs(folder, files, tuple(notes))

    @staticmethod
    def of(tokenizer: Tokenizer) -> "Configs":
        """Returns the configs that the tokenizer was read with."""
        meta = tokenizer.meta
        files = {name: JsonNode(document) for name, document in meta.configs.items()}
        return Configs(meta.path.parent if meta.path else Path(), files)

    def option(self, key: str) -> object:
        """Returns an entry of `tokenizer_config.json`, or None."""
        return self.files.get(TOKENIZER_CONFIG, JsonNode({}))[key].value

    def family(self) -> str:
        """Returns the tokenizer's class and then the model's type, in lower case."""
        model_type = self.files.get("config.json", JsonNode({}))["model_type"].value
        return f"{self.option('tokenizer_class') or ''}{model_type or ''}".lower()

    def _each(self, *names: str) -> Iterator[tuple[str, JsonNode]]:
        return ((name, self.files[name]) for name in names if name in self.files)

    def role_tokens(self) -> dict[str, tuple[str | None, str]]:
        """Returns the spelling of each role that is mentioned, and the file that gives it.

        As in transformers, the map wins over a config that is too old to list the added tokens.
        """
        if self.option("added_tokens_decoder") is None:
            return self._role_tokens(TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP)
        return self.pipeline_tokens()

    def pipeline_tokens(self) -> dict[str, tuple[str | None, str]]:
        """Returns the same as `role_tokens`, for building stages: the tokenizer's config wins."""
        return self._role_tokens(SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG)

    def _role_tokens(self, loser: str, winner: str) -> dict[str, tuple[str | None, str]]:
        found = {}
        for name, root in self._each(loser, winner):
            with reading(self.folder / name):
                for role in ROLES:
                    node = root[f"{role}_token"]
                    if node or (f"{role}_token" in root.value and role not in found):
                        found[role] = (_content(node) if node else None, name)
        return found

    def apply(self, tokenizer: Tokenizer) -> Tokenizer:
        """Returns the tokenizer with the configs' added tokens, roles, ends and chat templates."""
        self_contained = tokenizer.meta.format in (tokenizer_json.FORMAT, tokenizer_json.FORMAT_2)
        tokenizer = self.with_roles(self._with_added_tokens(tokenizer, self_contained))
        if not self_contained:
            tokenizer = self._with_post_processor(tokenizer)
            tokenizer = tokenizer.with_notes(*self._class_notes(tokenizer))
        return self._with_chat_templates(tokenizer).with_notes(*self.notes)

    def _class_notes(self, tokenizer: Tokenizer) -> Iterator[str]:
        """Warns that without a `tokenizer.json`, the class holds rules that are in no file."""
        named = self.option("tokenizer_class")
        if (
            named
            and tokenizer.meta.format != gguf.FORMAT
            and not (self.folder / "tokenizer.json").is_file()
        ):
            yield (
                f"The folder has no tokenizer.json, and its class {quoted(named, 60)} may give "
                'other ids than these files do. To see those, use the loader "transformers".'
            )

    def _with_chat_templates(self, tokenizer: Tokenizer) -> Tokenizer:
        """Adds the chat templates.

        As in transformers, the templates of the best kind of file replace all others.
        """
        by_kind: dict[str, dict[str, str]] = {}
        for file, name, source in self.chat_templates():
            by_kind.setdefault("jinja" if file.endswith(".jinja") else file, {})[name] = source
        if list(by_kind) == [PROCESSOR_TEMPLATE]:
            tokenizer = tokenizer.with_notes(
                f"The chat template is from {PROCESSOR_TEMPLATE}, which a model's processor reads "
                "and AutoTokenizer does not."
            )
        best = next(reversed(by_kind.values()), {})
        empty = [f"The chat template {quoted(name)} is empty." for name in best if not best[name]]
        templates = {**tokenizer.meta.chat_templates, **best}
        return tokenizer.with_metadata(chat_templates=templates).with_notes(*empty)

    def _declared_tokens(self, tokenizer: Tokenizer) -> Iterator[AddedToken]:
        """Yields the tokens that the configs name. A later one overrides an earlier one."""
        special = [text for text, _ in self.pipeline_tokens().values() if text]
        for name, root in self._each(SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG):
            with reading(self.folder / name):
                for key in ("additional_special_tokens", "extra_special_tokens"):
                    listed = root[key]
                    named = isinstance(listed.value, dict)
                    special += map(_content, (n for _, n in listed.items()) if named else listed)
        for text in special:
            if (token_id := tokenizer.token_to_id(text)) is not None:
                yield AddedToken(token_id, text, special=True)
        for name, token in self.numbered_tokens():
            yield (
                replace(token, special=token.content in special) if name == ADDED_TOKENS else token
            )

    def numbered_tokens(self) -> Iterator[tuple[str, AddedToken]]:
        """Yields the tokens that the configs give ids to, each with its file."""
        for name, root in self._each(ADDED_TOKENS):
            with reading(self.folder / name):
                ids = root.ids_by_token()
            yield from ((name, AddedToken(token_id, text)) for text, token_id in ids.items())
        for name, root in self._each(TOKENIZER_CONFIG):
            with reading(self.folder / name):
                for key, node in root["added_tokens_decoder"].items():
                    token_id = JsonNode(int(key[:11]) if key.isdecimal() else key, node.place).id()
                    yield name, tokenizer_json.read_added_token(node, token_id)

    def _with_added_tokens(self, tokenizer: Tokenizer, self_contained: bool) -> Tokenizer:
        """Adds the configs' tokens. They override any file but a `tokenizer.json`."""
        added = {token.id: token for token in tokenizer.added_tokens}
        notes = []
        declared = {t.content: t for t in self._declared_tokens(tokenizer) if t.content}
        for token in declared.values():
            known = tokenizer.token_to_id(token.content)
            if known is not None and self_contained:
                continue
            if known in tokenizer.model.vocab.spellings:
                added[known] = replace(token, id=known)
            elif token.id in tokenizer.model.vocab.spellings or (
                self_contained and token.id in added
            ):
                notes.append(
                    f"The configs give {quoted(token.content)} the id {token.id}, which belongs "
                    f"to {quoted(tokenizer.spell(token.id))}, so it was left out."
                )
            else:
                added = {i: t for i, t in added.items() if t.content != token.content}
                added[token.id] = token
        if self_contained and (new := len(added) - len(tokenizer.added_by_id)):
            notes.append(f"The configs add tokens that tokenizer.json lacks ({new:,}).")
        return replace(tokenizer, added_tokens=tuple(added.values())).with_notes(*notes[:5])

    def ids(self, name: str, role: str) -> tuple[int, ...]:
        """Returns the ids that the config `name` gives a role, as in `eos_token_id`."""
        value = self.files.get(name, JsonNode({}))[f"{role}_token_id"].value
        return tuple(i for i in (value if isinstance(value, list) else [value]) if type(i) is int)

    def with_roles(self, tokenizer: Tokenizer) -> Tokenizer:
        """Gives the tokenizer the configs' roles and stop ids, and the configs themselves."""
        stop_ids = next(filter(None, (self.ids(name, "eos") for name in MODEL_CONFIGS)), ())
        documents = {name: node.value for name, node in self.files.items()}
        tokenizer = tokenizer.with_metadata(
            stop_ids=stop_ids or tokenizer.meta.stop_ids, configs=documents
        )
        mentioned = self.role_tokens()
        for name in MODEL_CONFIGS:
            settled = {*mentioned, *tokenizer.meta.roles}
            ids = {role: next(iter(self.ids(name, role)), None) for role in ROLES}
            tokenizer = roles.declare(tokenizer, {r: ids[r] for r in ids.keys() - settled}, name)
        for role, (text, name) in mentioned.items():
            token_id = tokenizer.token_to_id(text) if text else None
            if text and token_id is None:
                note = (
                    f"{name} names {quoted(text)} as the {role} token, but there is no such token."
                )
                tokenizer = tokenizer.with_notes(note)
            tokenizer = roles.declare(tokenizer, {role: token_id}, name)
        return tokenizer

    def _with_post_processor(self, tokenizer: Tokenizer) -> Tokenizer:
        ids = {role: (found.id,) for role, found in tokenizer.meta.roles.items()}
        for role, (text, _) in self.pipeline_tokens().items():
            if text and (token_id := tokenizer.token_to_id(text)) is not None:
                ids[role] = (token_id,)
        is_roberta = self.family().startswith(("roberta", "bart", "longformer"))
        if is_roberta and "bos" in ids and "eos" in ids:
            sep, cls = ((tokenizer.spell(ids[role][0]), ids[role][0]) for role in ("eos", "bos"))
            processor = RobertaProcessing(sep, cls, True, self.option("add_prefix_space") is True)
            return replace(tokenizer, post_processors=(processor,))
        before, after = (
            ids.get(role, ()) if self.option(f"add_{role}_token") is True else ()
            for role in ("bos", "eos")
        )
        if before or after:
            return replace(tokenizer, post_processors=(TemplateProcessing.around(before, after),))
        return tokenizer

    def chat_templates(self) -> Iterator[tuple[str, str, str]]:
        """Yields each template's file, name and source. A later one overrides an earlier one."""
        for name, root in self._each(PROCESSOR_TEMPLATE, TOKENIZER_CONFIG):
            with reading(self.folder / name):
                node = root["chat_template"]
                if isinstance(node.value, str):
                    yield name, "default", node.value
                elif isinstance(node.value, dict):
                    yield from ((name, key, item.of(str)) for key, item in node.items())
                else:
                    yield from ((name, n["name"].of(str), n["template"].of(str)) for n in node)
        paths = {path.stem: path for path in sorted(self.folder.glob(f"{TEMPLATE_FOLDER}/*.jinja"))}
        for name, path in (paths | {"default": self.folder / "chat_template.jinja"}).items():
            if path.is_file():
                with reading(path):
                    yield path.name, name, re.sub("\r\n?", "\n", text_of(read_bytes(path)))


def _read_object(path: Path) -> JsonNode:
    text = text_of(read_bytes(path))
    if not text.strip():
        raise Damaged("it is empty")
    return JsonNode(JsonNode.parse(text).of(dict))


def _content(node: JsonNode) -> str:
    return (node["content"] if isinstance(node.value, dict) else node).of(str)


def _misnamed(folder: Path, names: Collection[str]) -> Iterator[str]:
    """Yields a note for a name such as `config.JSON`, which only Windows and macOS find."""
    for path in sorted(folder.glob("*")):
        usual = path.name.lower()
        if usual in names and path.is_file() and not (folder / usual).exists():
            yield f"{path.name} was left out. Rename it to {usual}."


def _mistyped(files: Mapping[str, JsonNode]) -> Iterator[str]:
    """Yields a note for each switch or id that is left out because of its type."""
    for name, root in files.items():
        for key in _SWITCHES:
            if root[key] and type(root[key].value) is not bool:
                yield _left_out(name, root[key], "true or false")
        for node in (root[f"{role}_token_id"] for role in ROLES):
            ids = node.value if isinstance(node.value, list) else [node.value]
            if node and any(type(each) is not int for each in ids):
                yield _left_out(name, node, "a whole number")


def _left_out(name: str, node: JsonNode, expected: str) -> str:
    return f"In {name}, {node.place} should be {expected}, so {quoted(node.value)} was left out."
