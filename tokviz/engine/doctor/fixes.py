"""Tries a finding's fix on a copy. One that would bring a new error is not offered."""

from dataclasses import dataclass, replace
from functools import lru_cache

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.diagnosis import check_inputs, quick_findings
from tokviz.engine.doctor.file_changes import FileChanges, file_changes
from tokviz.engine.doctor.findings import Finding, named
from tokviz.engine.doctor.rule_table import require_rule
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt, encode_prompt
from tokviz.engine.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class FixTrial:
    """What a fix does: the tokens before and after it, and whether the finding is gone."""

    tokenizer: Tokenizer | None  # the changed copy, if the fix is to the tokenizer
    prompt: Prompt
    before: ModelInput
    after: ModelInput
    files: FileChanges | None
    notes: list[str]
    cured: bool


def _findings(tokenizer: Tokenizer, prompt: Prompt | None) -> list[Finding]:
    of_input = check_inputs(tokenizer, [prompt])[0].findings if prompt else []
    return quick_findings(tokenizer, of_input, prompt.chat if prompt else None)


def _applied(
    tokenizer: Tokenizer, prompt: Prompt | None, finding: Finding
) -> tuple[Tokenizer, Prompt | None, list[Finding]]:
    """Returns the fixed tokenizer and input, and what is found in them.

    Raises if the fix does harm.
    """
    assert finding.remedy
    fixed, fixed_prompt = finding.remedy(tokenizer, prompt or Prompt())
    new_prompt = fixed_prompt if prompt else None
    left = _findings(fixed, new_prompt)
    known = {each.rule for each in _findings(tokenizer, prompt) if each.severity == "error"}
    for each in left:
        if each.severity == "error" and each.rule not in known:
            raise TokvizError(
                f"The fix for {finding.rule} is not offered, as it would cause the error "
                f"{each.rule}: {each.message} {each.fix}"
            )
    return fixed, new_prompt, left


@lru_cache(maxsize=8)
def _verdicts(tokenizer: Tokenizer) -> dict[tuple[str, str], bool]:
    """Returns the cache of whether a fix is harmless, by its finding's rule and message."""
    return {}


def _is_harmless(tokenizer: Tokenizer, prompt: Prompt | None, finding: Finding) -> bool:
    verdicts, key = _verdicts(tokenizer), (finding.rule, finding.message)
    if key not in verdicts:
        try:
            _applied(tokenizer, prompt, finding)
            verdicts[key] = True
        except TokvizError:
            verdicts[key] = False
    return verdicts[key]


def offered(tokenizer: Tokenizer, prompt: Prompt | None, findings: list[Finding]) -> list[Finding]:
    """Returns the findings, less the remedies that do harm."""
    return [
        replace(each, remedy=None)
        if each.remedy and not _is_harmless(tokenizer, prompt, each)
        else each
        for each in findings
    ]


def try_fix(tokenizer: Tokenizer, prompt: Prompt, finding: Finding) -> FixTrial:
    fixed, fixed_prompt, left = _applied(tokenizer, prompt, finding)
    assert fixed_prompt
    if finding.example:
        before, after = finding.example(tokenizer), finding.example(fixed)
    else:
        before, after = encode_prompt(tokenizer, prompt), encode_prompt(fixed, fixed_prompt)
    cured = all((each.rule, each.message) != (finding.rule, finding.message) for each in left)
    if fixed is tokenizer:
        return FixTrial(None, fixed_prompt, before, after, None, [], cured)
    files, notes = file_changes(tokenizer, fixed), new_token_notes(tokenizer, fixed)
    return FixTrial(fixed, fixed_prompt, before, after, files, notes, cured)


def new_token_notes(old: Tokenizer, new: Tokenizer) -> list[str]:
    added = [token.id for token in new.added_tokens if old.token_to_id(token.content) is None]
    return [f"{named(new, i)} is new. The model's embeddings must reach it." for i in added[-1:]]


def repair(tokenizer: Tokenizer, rule: str, prompt: Prompt | None = None) -> Tokenizer:
    """Returns a copy with the fix of every finding of this rule."""
    require_rule(rule)
    found = [each for each in _findings(tokenizer, prompt) if each.rule == rule]
    if not found:
        raise TokvizError(f"{tokenizer.meta.name} has no {rule} finding with a fix to its files.")
    fixed = tokenizer
    for first in found:  # one fix may settle the next finding, or change it
        now = (each for each in _findings(fixed, prompt) if each.rule == rule and each.remedy)
        if finding := next(now, None):
            fixed, _, _ = _applied(fixed, prompt, finding)
        if fixed is tokenizer:
            raise TokvizError(f"tokviz cannot fix {rule} in the tokenizer's files. {first.fix}")
    return fixed
