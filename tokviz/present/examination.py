"""Everything that the Specials view shows for one input, worked out in one go."""

from dataclasses import dataclass, field, replace
from typing import get_args

from tokviz.engine.arrays import IntArray
from tokviz.engine.doctor.diagnosis import from_input, quick_findings
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.errors import TokvizError
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.prompts.batch import BatchArrays, make_batch
from tokviz.engine.prompts.model_input import ModelInput
from tokviz.engine.prompts.prompt import Prompt, encode_apart, encode_prompt
from tokviz.engine.prompts.typed_batch import TypedBatch
from tokviz.engine.tokenizer import EncodeOptions, Tokenizer

_DIAGNOSED_ROWS = 50


@dataclass
class Examination:
    findings: list[Finding] = field(default_factory=list)
    # By title: the tokens, or why there are none. The findings' positions refer to the first.
    strips: dict[str, ModelInput | str] = field(default_factory=dict)
    batch: BatchArrays | None = None
    grids: dict[str, IntArray] = field(default_factory=dict)
    problem: TokvizError | None = None


def examine(
    tokenizer: Tokenizer, given: Prompt, rows: TypedBatch | None, all_policies: bool = False
) -> Examination:
    """`rows` take the place of the prompt's text, and are encoded with its options."""
    result, of_input = Examination(), list[Finding]()
    try:
        if rows:
            of_input = _examine_rows(tokenizer, rows, given.options, result)
        else:
            model_input = result.strips[""] = encode_prompt(tokenizer, given)
            of_input = from_input(tokenizer, given, model_input)
            if given.completion is not None:
                apart = encode_apart(tokenizer, given)
                result.strips = {"Encoded together": model_input, "Encoded apart": apart}
    except TokvizError as error:
        result.problem = error
    if all_policies and not rows:
        policies = dict.fromkeys((given.options.specials, *get_args(Specials)))
        result.strips = {f"Specials: {each}": _under(tokenizer, given, each) for each in policies}
    result.findings = quick_findings(tokenizer, of_input, given.chat)
    return result


def _under(tokenizer: Tokenizer, prompt: Prompt, policy: Specials) -> ModelInput | str:
    try:
        return encode_prompt(
            tokenizer, replace(prompt, options=replace(prompt.options, specials=policy))
        )
    except TokvizError as error:
        return str(error)


def _examine_rows(
    tokenizer: Tokenizer, rows: TypedBatch, encode_options: EncodeOptions, result: Examination
) -> list[Finding]:
    (texts, seconds), options = rows.columns(), rows.options
    pairs = None if rows.labels == "targets" else seconds
    batch = result.batch = make_batch(tokenizer, texts, pairs, options, encode_options)
    result.grids = batch.named()
    if rows.labels == "causal":
        result.grids["inputs"], result.grids["targets"] = batch.shifted(rows.mask_by)
    elif rows.labels == "targets":
        result.grids["labels"] = make_batch(
            tokenizer, seconds or [], None, options, encode_options
        ).labels(rows.mask_by)
    findings: dict[str, Finding] = {}
    limit = (
        options.max_length
        if options.stride is None and options.truncation_side == "right"
        else None
    )
    for number, text in enumerate(texts[:_DIAGNOSED_ROWS]):
        prompt = Prompt(
            text, pairs[number] if pairs else None, max_length=limit, options=encode_options
        )
        model_input = encode_prompt(tokenizer, prompt)
        last = len(model_input.tokens) - 1
        for each in from_input(tokenizer, prompt, model_input):
            if each.rule == "special-in-text" and each.tokens == (last,):  # a row's own end token
                continue
            where = f"row {number + 1}: {each.where}"
            findings.setdefault(each.rule, replace(each, where=where, tokens=(), remedy=None))
    return list(findings.values())
