"""Runs the rules, and tries their fixes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import get_args

from tokviz.engine.doctor import folder_rules, marker_rules, text_rules, vocabulary_rules
from tokviz.engine.doctor.findings import Finding, named
from tokviz.engine.doctor.rules import Severity
from tokviz.engine.prompts.prompt import ModelInput, Prompt, encode_prompt
from tokviz.engine.tokenizer import Tokenizer


@lru_cache(maxsize=4)
def _from_files(tokenizer: Tokenizer) -> list[Finding]:
    return [
        each
        for check in (*vocabulary_rules.CHECKS, *folder_rules.CHECKS)
        for each in check(tokenizer)
    ]


def slow_findings(tokenizer: Tokenizer) -> list[Finding]:
    return list(vocabulary_rules.unreachable_tokens(tokenizer))


def by_severity(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def from_input(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> list[Finding]:
    checks = (*marker_rules.CHECKS, *text_rules.CHECKS)
    findings = [each for check in checks for each in check(tokenizer, prompt, model_input)]
    if prompt.chat and all(each.rule != "prompt-not-prefix" for each in _from_files(tokenizer)):
        findings += folder_rules.prompt_not_prefix(tokenizer, prompt.chat)
    return findings


def quick_findings(tokenizer: Tokenizer, of_input: list[Finding]) -> list[Finding]:
    return by_severity([*of_input, *_from_files(tokenizer)])


def diagnose(tokenizer: Tokenizer, prompt: Prompt | None) -> list[Finding]:
    of_input = from_input(tokenizer, prompt, encode_prompt(tokenizer, prompt)) if prompt else []
    return quick_findings(tokenizer, of_input) + slow_findings(tokenizer)


@dataclass(frozen=True)
class FixTrial:
    tokenizer: Tokenizer | None  # the changed copy, if the fix is to the tokenizer
    prompt: Prompt
    before: ModelInput
    after: ModelInput
    changes: list[str]
    cured: bool


def try_fix(tokenizer: Tokenizer, prompt: Prompt, finding: Finding) -> FixTrial:
    assert finding.remedy
    fixed, fixed_prompt = finding.remedy(tokenizer, prompt)
    if finding.example:
        before, after = finding.example(tokenizer), finding.example(fixed)
    else:
        before, after = encode_prompt(tokenizer, prompt), encode_prompt(fixed, fixed_prompt)
    of_input = from_input(fixed, fixed_prompt, after) if finding.tokens else []
    left = quick_findings(fixed, of_input)
    cured = all((each.rule, each.message) != (finding.rule, finding.message) for each in left)
    copy = None if fixed is tokenizer else fixed
    return FixTrial(copy, fixed_prompt, before, after, _changes(tokenizer, fixed), cured)


def _changes(old: Tokenizer, new: Tokenizer) -> list[str]:
    changes = [
        f"{file}: `{key}` is now {value!r}."
        for file, document in new.meta.configs.items()
        for key, value in document.items()
        if value != old.meta.configs.get(file, {}).get(key) and key != "added_tokens_decoder"
    ]
    added = [token.id for token in new.added_tokens if old.token_to_id(token.content) is None]
    if added:
        changes.append(f"New token: {named(new, added[-1])}. The model's embeddings must reach it.")
    return changes
