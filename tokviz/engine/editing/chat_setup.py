"""What makes a vocabulary ready for a model: its roles, its ends and its chat template."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing import edits
from tokviz.engine.tokenizer.metadata import GUESS
from tokviz.engine.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class ReadyTemplate:
    source: str
    markers: tuple[str, ...] = ()  # the special tokens that it writes
    end_of_turn: str | None = None  # which generation must stop on


def _turns(opening: str, closing: str) -> str:
    """Returns a template that writes each message between two expressions, which may use `role`."""
    return (
        "{%- for message in messages %}\n"
        "    {%- set role = message['role'] %}\n"
        f"    {{{{- {opening} + message['content'] + {closing} }}}}\n"
        "{%- endfor %}\n"
        "{%- if add_generation_prompt %}\n"
        "    {%- set role = 'assistant' %}\n"
        f"    {{{{- {opening} }}}}\n"
        "{%- endif %}"
    )


TEMPLATES = {
    "chatml": ReadyTemplate(
        _turns(r"'<|im_start|>' + role + '\n'", r"'<|im_end|>\n'"),
        ("<|im_start|>", "<|im_end|>"),
        "<|im_end|>",
    ),
    "role-tokens": ReadyTemplate(
        _turns(r"'<|' + role + '|>\n'", r"'<|end|>\n'"),
        ("<|system|>", "<|user|>", "<|assistant|>", "<|end|>"),
        "<|end|>",
    ),
    "plain": ReadyTemplate(_turns(r"(role | capitalize) + ':\n'", r"eos_token + '\n'")),
}


def template_from(tokenizer: Tokenizer) -> ReadyTemplate:
    """Returns the tokenizer's default template, for use with another vocabulary."""
    source, eos = tokenizer.meta.chat_templates["default"], tokenizer.meta.roles.get("eos")
    markers = tuple(t.content for t in tokenizer.added_tokens if t.special and t.content in source)
    end = edits.spelling_of(tokenizer, eos.id) if eos else None
    return ReadyTemplate(source, markers, end if end in markers else None)


@dataclass(frozen=True)
class Setup:
    """The roles, ends and template to give a tokenizer. What is not given stays as it is."""

    roles: Mapping[str, str | None] = field(default_factory=dict)
    ends: tuple[bool | None, bool | None] = (None, None)
    template: str | None = None  # empty for none
    markers: tuple[str, ...] = ()  # to make special


def setup_of(tokenizer: Tokenizer) -> Setup:
    meta, (before, after) = tokenizer.meta, tokenizer.surroundings() or ([], [])
    roles = {name: edits.spelling_of(tokenizer, role.id) for name, role in meta.roles.items()}
    return Setup(roles, (bool(before), bool(after)), meta.chat_templates.get("default", ""))


def with_setup(tokenizer: Tokenizer, setup: Setup) -> Tokenizer:
    """Returns a copy with this setup, or the same tokenizer if it is set up so already."""
    present, special = setup_of(tokenizer), {t.content for t in tokenizer.added_tokens if t.special}
    guessed = {name for name, role in tokenizer.meta.roles.items() if role.source == GUESS}
    guessed.discard("turn_start")
    if markers := [marker for marker in setup.markers if marker not in special]:
        tokenizer = edits.with_tokens(tokenizer, markers, special=True)
    roles = {
        name: text
        for name, text in setup.roles.items()
        if text != present.roles.get(name) or name in guessed  # naming a guess confirms it
    }
    tokenizer = edits.with_roles(tokenizer, roles)
    bos, eos = (
        new if new != old else None for new, old in zip(setup.ends, present.ends, strict=True)
    )
    if (bos, eos) != (None, None):
        tokenizer = edits.with_ends(tokenizer, bos, eos)
    if setup.template == TEMPLATES["plain"].source and "eos" not in tokenizer.meta.roles:
        raise TokvizError(
            "The plain template closes each turn with the end token, and there is none. Give a "
            "token the role eos, or choose another template."
        )
    if setup.template not in (None, present.template):
        tokenizer = edits.with_chat_template(tokenizer, setup.template)
    return tokenizer
