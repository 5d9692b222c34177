"""The arguments that change a tokenizer before it is saved."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import terminal, text_arguments
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.editing import edits
from tokviz.engine.editing.changes import changes
from tokviz.engine.editing.chat_setup import TEMPLATES, ReadyTemplate, Setup, with_setup
from tokviz.engine.editing.removal import without_tokens
from tokviz.engine.editing.renaming import renamed
from tokviz.engine.formats.write.exporting import FOLDER
from tokviz.engine.tokenizer.metadata import ROLES
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_ENDS = {"none": (False, False), "bos": (True, False), "eos": (False, True), "both": (True, True)}


def add_setup(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what a model folder holds besides the vocabulary").add_argument
    add(
        "--role",
        action="append",
        default=[],
        metavar="ROLE=TOKEN",
        help=f"as in pad='<pad>', or pad= for none. Roles: {', '.join(ROLES)}",
    )
    add("--ends", choices=_ENDS, help="which of the start and end tokens go around each text")
    add(
        "--chat-template",
        metavar="T",
        help=f"a Jinja file, none, or one of {', '.join(TEMPLATES)}, which brings its tokens",
    )


def add_edits(parser: ArgumentParser) -> None:
    """Adds the flags that add or remove tokens, and those of `add_setup`."""
    add = parser.add_argument_group("changes to the tokens, each of which can repeat").add_argument
    for flag, meaning in (
        ("--add-token", "a text to match as one token, as add_tokens does"),
        ("--add-special", "a special token to add"),
        ("--remove-token", "a token to remove, as the file spells it; later ids move down"),
    ):
        add(flag, action="append", default=[], metavar="T", help=meaning)
    add(
        "--rename",
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="a special or reserved token's new spelling; no id moves",
    )
    add_setup(parser)


def has_edits(arguments: Namespace) -> bool:
    tokens = arguments.add_token + arguments.add_special + arguments.remove_token + arguments.rename
    return bool(tokens or arguments.role or arguments.ends or arguments.chat_template)


def require_room_for_setup(arguments: Namespace, format_name: str) -> None:
    """Refuses a template or a role that the format would drop. `--ends` puts a role to use."""
    has_template = arguments.chat_template not in (None, "none")
    if format_name != FOLDER and (has_template or (arguments.role and not arguments.ends)):
        raise TokvizError(
            f"Only a model folder holds roles and a chat template, and {format_name} does not. "
            "End the output's name in a slash."
        )


def setup(arguments: Namespace) -> Setup:
    """Reads and checks the arguments of `add_setup`, which is best done before long work."""
    template = _template(arguments.chat_template)
    roles = {"eos": template.end_of_turn} if template and template.end_of_turn else {}
    given = dict(map(_role, map(text_arguments.typed, arguments.role)))
    ends = _ENDS[arguments.ends] if arguments.ends else (None, None)
    source, markers = (template.source, template.markers) if template else (None, ())
    return Setup({**roles, **given}, ends, source, markers)


def edited(tokenizer: Tokenizer, arguments: Namespace) -> Tokenizer:
    """Applies the arguments of `add_edits`, and tells the user what has changed."""
    changed = tokenizer
    changed = renamed(changed, dict(map(_renaming, map(text_arguments.typed, arguments.rename))))
    changed = without_tokens(changed, map(text_arguments.typed, arguments.remove_token))
    for special, texts in ((False, arguments.add_token), (True, arguments.add_special)):
        if texts:
            changed = edits.with_tokens(changed, map(text_arguments.typed, texts), special=special)
    changed = with_setup(changed, setup(arguments))
    for sentence in changes(tokenizer, changed) if changed is not tokenizer else ():
        terminal.tell(sentence)
    return changed


def _renaming(argument: str) -> tuple[str, str]:
    old, equals, new = argument.partition("=")
    if not equals:
        raise TokvizError(f"--rename needs OLD=NEW, as in '<a>=<b>', not {quoted(argument)}.")
    return old, new


def _role(argument: str) -> tuple[str, str | None]:
    role, equals, token = argument.partition("=")
    if not equals or role not in ROLES:
        raise TokvizError(
            f"--role cannot be {quoted(argument)}. Give one of {', '.join(ROLES)}, then = and "
            "the token, as in eos='</s>'."
        )
    return role, token or None


def _template(name: str | None) -> ReadyTemplate | None:
    if name is None:
        return None
    if name == "none":
        return ReadyTemplate("")
    if name in TEMPLATES:
        return TEMPLATES[name]
    if name != "-" and not Path(name).is_file():
        raise TokvizError(
            f"There is no chat template or file {quoted(name, 200)}. Give a Jinja file, none, or "
            f"one of {', '.join(TEMPLATES)}."
        )
    return ReadyTemplate(text_arguments.file_text(name))
