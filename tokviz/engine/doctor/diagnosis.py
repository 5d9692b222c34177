"""Runs the rules, and tries their fixes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import get_args

from tokviz.engine.doctor import folder_rules, marker_rules, text_rules, vocabulary_rules
from tokviz.engine.doctor.findings import Finding, Severity, named
from tokviz.engine.prompts.prompt import Case, Received, receive
from tokviz.engine.tokenizer import Tokenizer


@lru_cache(maxsize=4)
def _from_files(tokenizer: Tokenizer) -> list[Finding]:
    return [
        each for rule in (*vocabulary_rules.RULES, *folder_rules.RULES) for each in rule(tokenizer)
    ]


def slow_findings(tokenizer: Tokenizer) -> list[Finding]:
    return list(vocabulary_rules.unreachable_tokens(tokenizer))


def by_severity(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def from_input(tokenizer: Tokenizer, case: Case, received: Received) -> list[Finding]:
    rules = (*marker_rules.RULES, *text_rules.RULES)
    findings = [each for rule in rules for each in rule(tokenizer, case, received)]
    if case.chat and all(each.rule != "prompt-not-prefix" for each in _from_files(tokenizer)):
        findings += folder_rules.prompt_not_prefix(tokenizer, case.chat)
    return findings


def quick_findings(tokenizer: Tokenizer, of_input: list[Finding]) -> list[Finding]:
    return by_severity([*of_input, *_from_files(tokenizer)])


def diagnose(tokenizer: Tokenizer, case: Case | None) -> list[Finding]:
    of_input = from_input(tokenizer, case, receive(tokenizer, case)) if case else []
    return quick_findings(tokenizer, of_input) + slow_findings(tokenizer)


@dataclass(frozen=True)
class Trial:
    tokenizer: Tokenizer | None  # the changed copy, if the fix is to the tokenizer
    case: Case
    before: Received
    after: Received
    changes: list[str]
    cured: bool


def try_fix(tokenizer: Tokenizer, case: Case, finding: Finding) -> Trial:
    assert finding.remedy
    fixed, fixed_case = finding.remedy(tokenizer, case)
    if finding.example:
        before, after = finding.example(tokenizer), finding.example(fixed)
    else:
        before, after = receive(tokenizer, case), receive(fixed, fixed_case)
    of_input = from_input(fixed, fixed_case, after) if finding.tokens else []
    left = quick_findings(fixed, of_input)
    cured = all((each.rule, each.message) != (finding.rule, finding.message) for each in left)
    copy = None if fixed is tokenizer else fixed
    return Trial(copy, fixed_case, before, after, _changes(tokenizer, fixed), cured)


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
