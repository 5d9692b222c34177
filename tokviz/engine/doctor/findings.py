"""What a rule reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from os.path import commonprefix
from typing import Any

from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.doctor.rule_table import RULES, Severity
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.tokenizer.labels import label_of_text, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# Remedies cross between processes, so they are module-level functions or partials of them.
Remedy = Callable[[Tokenizer, Prompt], tuple[Tokenizer, Prompt]]


@dataclass(frozen=True)
class Finding:
    """One mistake, with its place, advice on fixing it, and any `remedy` that applies the fix."""

    rule: str
    severity: Severity
    title: str
    message: str
    fix: str
    where: str  # a file and key, or a part of the input
    tokens: tuple[int, ...] = ()  # positions among those received
    remedy: Remedy | None = None
    # What shows the problem, where the user's own input need not.
    example: Callable[[Tokenizer], ModelInput] | None = None

    def as_json(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in ("rule", "severity", "message", "fix", "where")}


def finding(
    rule: str,
    message: str,
    fix: str,
    where: str,
    tokens: tuple[int, ...] = (),
    remedy: Remedy | None = None,
    *,
    example: Callable[[Tokenizer], ModelInput] | None = None,
    severity: Severity | None = None,
    title: str | None = None,
) -> Finding:
    """Makes a finding with the rule's own severity and title, unless others are given."""
    usual = RULES[rule]
    severity, title = severity or usual.severity, title or usual.title
    return Finding(rule, severity, title, message, fix, where, tokens, remedy, example)


def _change_prompt(
    changes: dict[str, Any], tokenizer: Tokenizer, prompt: Prompt
) -> tuple[Tokenizer, Prompt]:
    return tokenizer, replace(prompt, **changes)


def _change_tokenizer(
    edit: Callable[..., Tokenizer],
    arguments: tuple[object, ...],
    tokenizer: Tokenizer,
    prompt: Prompt,
) -> tuple[Tokenizer, Prompt]:
    return edit(tokenizer, *arguments), prompt


def changing_input(**changes: object) -> Remedy:
    """Returns a remedy that sets these fields of the prompt."""
    return partial(_change_prompt, changes)


def editing(edit: Callable[..., Tokenizer], *arguments: object) -> Remedy:
    """Returns a remedy that calls `edit(tokenizer, *arguments)`."""
    return partial(_change_tokenizer, edit, arguments)


def code(text: str) -> str:
    """Sets text off in backticks, with whitespace and invisible characters shown."""
    return _set_off(str(label_of_text(replace_surrogates(text)[0])))


def _set_off(shown: str) -> str:
    return f"`` {shown} ``" if "`" in shown else f"`{shown}`"


def named(tokenizer: Tokenizer, token_id: int) -> str:
    """Names a token for a message, by its label and its id."""
    if not tokenizer.has_id(token_id):
        return f"{token_id}, which is no token"
    return f"{_set_off(str(labels_of(tokenizer)[token_id]))} ({token_id})"


def place_of(model_input: ModelInput, tokens: tuple[int, ...]) -> str:
    """Says where in the input the first of these tokens is, as in "message 2, character 14"."""
    span = next((span for span in map(model_input.span, tokens) if span != (0, 0)), None)
    if span is None:
        return "the post-processor"
    return place_of_span(model_input, span)


def place_of_span(model_input: ModelInput, span: Span) -> str:
    owner = model_input.owner(span)
    is_alone = model_input.own_spans == [(owner, 0, len(model_input.text))]
    counted_in = "" if is_alone else " of the whole input"
    return f"{owner or 'the template'}, character {span[0]:,}{counted_in}"


def parting(first: str, second: str) -> tuple[str, str]:
    """Quotes two texts from a little before they differ."""
    at = max(len(commonprefix([first, second])) - 12, 0)  # noqa: RUF071 - these are not paths
    return code(first[at : at + 48]), code(second[at : at + 48])


def and_more(number: int) -> str:
    """Returns a sentence that counts the cases after the first, or "" if there is only one."""
    return f" The same goes for {number - 1:,} more." if number > 1 else ""


def as_markdown(tokenizer: Tokenizer, findings: Iterable[Finding]) -> str:
    entries = [
        f"- **{each.severity.capitalize()}: {each.title}** (`{each.rule}`, {each.where})\n"
        f"  {each.message}" + (f"\n  Fix: {each.fix}" if each.fix else "")
        for each in findings
    ]
    return "\n".join(
        [f"### Findings for {code(tokenizer.meta.name)}", "", *(entries or ["None."]), ""]
    )
