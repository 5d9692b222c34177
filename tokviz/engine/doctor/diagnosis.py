"""Runs the rules, and tries their fixes."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, get_args

from tokviz.engine.chat.chat import Chat
from tokviz.engine.chat.sandbox import TemplateFailure
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.doctor.rule_table import Severity
from tokviz.engine.doctor.rules import (
    added_token_rules,
    chat_rules,
    folder_rules,
    loader_rules,
    look_alikes,
    marker_rules,
    template_rules,
    text_rules,
    vocabulary_rules,
    weight_rules,
)
from tokviz.engine.doctor.rules.template_errors import template_error
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt, encode_prompts
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Check = Callable[[Tokenizer, Prompt, ModelInput], Iterable[Finding]]
TRAINING_CHECKS: tuple[Check, ...] = (
    *chat_rules.CHECKS,
    *marker_rules.CHECKS,
    *look_alikes.CHECKS,
    *text_rules.CHECKS,
)
INPUT_CHECKS = (*TRAINING_CHECKS, *text_rules.DECODING_CHECKS)


class CheckedInput(NamedTuple):
    model_input: ModelInput | None  # None if it cannot be encoded
    findings: list[Finding]
    problem: TokvizError | None = None  # why not. A template's refusal is also a finding


@lru_cache(maxsize=8)
def _from_files(tokenizer: Tokenizer) -> list[Finding]:
    checks = (*vocabulary_rules.CHECKS, *added_token_rules.CHECKS, *folder_rules.CHECKS)
    return [each for check in checks for each in check(tokenizer)]


@lru_cache(maxsize=8)
def slow_findings(tokenizer: Tokenizer) -> list[Finding]:
    """Runs the rules that take seconds on a large vocabulary."""
    return list(vocabulary_rules.unreachable_tokens(tokenizer))


def by_severity(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def check_inputs(
    tokenizer: Tokenizer, prompts: Sequence[Prompt], checks: Sequence[Check] = INPUT_CHECKS
) -> list[CheckedInput]:
    """Encodes each prompt and runs the rules for inputs. Batches of a few hundred are quickest."""
    results = []
    for prompt, encoded in zip(prompts, encode_prompts(tokenizer, prompts), strict=True):
        if isinstance(encoded, ModelInput):
            results.append(CheckedInput(encoded, []))
        elif isinstance(encoded, TemplateFailure) and prompt.chat:
            refusal = template_error(tokenizer, prompt.chat, encoded)
            results.append(CheckedInput(None, [refusal], encoded))
        else:
            results.append(CheckedInput(None, [], encoded))
    for check in checks:  # one rule on all inputs stays in the processor's cache
        for prompt, (model_input, findings, _) in zip(prompts, results, strict=True):
            if model_input is not None:
                findings += check(tokenizer, prompt, model_input)
    return results


def quick_findings(
    tokenizer: Tokenizer, of_input: list[Finding], chat: Chat | None = None
) -> list[Finding]:
    """Adds the findings of the files and the chat's template to `of_input`, errors first.

    Without a chat, the default template is checked.
    """
    of_template = template_rules.findings_of(tokenizer, chat)
    return by_severity([*of_input, *of_template, *_from_files(tokenizer)])


def diagnose(
    tokenizer: Tokenizer, prompt: Prompt | None, weights: Path | None = None
) -> list[Finding]:
    """Runs every rule, the slow ones too, and returns the findings with errors first."""
    checked = check_inputs(tokenizer, [prompt])[0] if prompt else CheckedInput(None, [])
    if checked.problem and not checked.findings:
        raise checked.problem
    found = quick_findings(tokenizer, checked.findings, prompt.chat if prompt else None)
    found = with_loader_and_weights(tokenizer, found, checked.model_input, weights)
    return by_severity(found + slow_findings(tokenizer))


def with_loader_and_weights(
    tokenizer: Tokenizer, found: list[Finding], model_input: ModelInput | None, weights: Path | None
) -> list[Finding]:
    """Adds the findings that need transformers or the model's weights."""
    ids = [] if model_input is None else model_input.ids.tolist()
    if weights:  # they overrule what the tokenizer's own folder says
        found = [each for each in found if each.rule != "id-beyond-embeddings"]
        found += folder_rules.id_beyond_embeddings(tokenizer, weights)
    of_weights = weight_rules.untrained_tokens(tokenizer, weights, ids)
    return by_severity([*found, *loader_rules.loaders_disagree(tokenizer), *of_weights])
