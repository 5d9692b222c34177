"""Every special and added token, with which file says what about it."""

from collections import defaultdict
from dataclasses import dataclass

from tokviz.engine.files.model_files import SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.tokenizer.labels import roles_text
from tokviz.engine.tokenizer.metadata import GUESS
from tokviz.engine.tokenizer.tokenizer import Tokenizer

FLAGS = ("special", "normalized", "lstrip", "rstrip", "single_word")


@dataclass(frozen=True)
class SpecialTokenEntry:
    token: AddedToken
    roles: str
    sources: list[str]
    disagreements: list[str]

    @property
    def flags(self) -> str:
        return ", ".join(flag for flag in FLAGS if getattr(self.token, flag))


def special_entries(tokenizer: Tokenizer) -> list[SpecialTokenEntry]:
    """Lists the added tokens and those that have a role, the latter first."""
    meta, configs = tokenizer.meta, Configs.of(tokenizer)
    roles = {role.id: tokenizer.spell(role.id) for role in meta.roles.values()}
    tokens = {i: AddedToken(i, text) for i, text in roles.items()} | tokenizer.added_by_id
    by_content = {token.content: token for token in tokens.values()}
    sources: dict[str, list[str]] = defaultdict(list)
    disagreements: dict[str, list[str]] = defaultdict(list)
    if meta.edited:
        file = "this copy"
    elif meta.path:
        file = meta.path.name
    else:
        file = "training"

    def note(source: str, content: str, token_id: int) -> None:
        sources[content].append(source)
        if content in by_content and by_content[content].id != token_id:
            disagreements[content].append(f"{source} says id {token_id}")

    for declared_id in meta.declared_ids:
        note(
            file if declared_id.key == "added_tokens" else declared_id.key.replace("_", "-"),
            declared_id.content,
            declared_id.id,
        )
    for name, said in configs.numbered_tokens():
        note(name, said.content, said.id)
        for flag in FLAGS if name == TOKENIZER_CONFIG and said.content in by_content else ():
            if getattr(said, flag) != getattr(by_content[said.content], flag):
                disagreements[said.content].append(
                    f"{name} says {flag}: {str(getattr(said, flag)).lower()}"
                )
    said_by = {
        name: Configs(configs.folder, {name: configs.files[name]}).role_tokens()
        for name in (SPECIAL_TOKENS_MAP, TOKENIZER_CONFIG)
        if name in configs.files
    }
    for name, role in meta.roles.items():
        content = tokens[role.id].content
        if role.source != GUESS:
            sources[content].append(role.source)
        for config, said_roles in said_by.items():
            if (other := said_roles.get(name, (None, ""))[0]) not in (None, content):
                disagreements[content].append(f"{config} says {name} is {other}")
    return [
        SpecialTokenEntry(
            t,
            roles_text(tokenizer, t.id),
            list(dict.fromkeys(sources[t.content] or [file])),
            disagreements[t.content],
        )
        for t in sorted(tokens.values(), key=lambda token: (token.id not in roles, token.id))
    ]
