"""Works out what a model would receive: for one input, and for a set-up that is being chosen.

That is all that the Specials view shows, its check against transformers, and the set-up's preview.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np

from tokviz.engine.chat.chat import Chat, render_chat
from tokviz.engine.chat.message_fields import Part
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.diagnosis import by_severity, check_inputs, quick_findings
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.doctor.fixes import offered
from tokviz.engine.doctor.rules.text_rules import cut_off
from tokviz.engine.doctor.rules.weight_rules import untrained_tokens
from tokviz.engine.editing.chat_setup import Setup, with_setup
from tokviz.engine.model_input.batch import BatchArrays, make_batch
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt, encode_apart, encode_prompt
from tokviz.engine.model_input.truncation import NO_CUT, InputCut
from tokviz.engine.model_input.typed_batch import TypedBatch
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.serving.bodies import read_body
from tokviz.engine.serving.responses import Answer
from tokviz.engine.serving.served import Served, compare, serve, serve_prompt
from tokviz.engine.sources.cross_check import ReferenceResult, against_transformers
from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.tokenizer.tokenizer import (
    DEFAULT_OPTIONS,
    NOTHING_ADDED,
    EncodeOptions,
    Tokenizer,
)

_TEXT = "Hello"
_CHAT = ({"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"})
_MOST_CHARACTERS = 2000
_ROWS_AT_ONCE = 500


@dataclass
class Examination:
    """The tokens, batch and findings of one input."""

    findings: list[Finding] = field(default_factory=list)
    # By title: the tokens, or why there are none. The findings' positions refer to the first.
    strips: dict[str, ModelInput | str] = field(default_factory=dict)
    batch: BatchArrays | None = None
    grids: dict[str, IntArray] = field(default_factory=dict)
    problem: TokvizError | None = None
    cuts: dict[str, InputCut] = field(default_factory=dict)  # by the strips' titles
    dropped_parts: Container[Part] = ()
    sentence: str = ""  # how a pair is cut, what pasted JSON was read as, or why two inputs part
    # For pasted JSON:
    answer: Answer | None = None
    is_served: bool = False  # so that what bears only on training is left out
    shared: int | None = None  # the leading ids that two inputs have in common


def examine(
    tokenizer: Tokenizer, given: Prompt, rows: TypedBatch | None, all_policies: bool = False
) -> Examination:
    """Encodes an input and finds its mistakes.

    `rows` take the place of the prompt's text, and are encoded with its options.
    """
    result, of_input = Examination(), list[Finding]()
    try:
        if rows:
            of_input = _examine_rows(tokenizer, rows, given.options, result)
        else:
            of_input = _examine_prompt(tokenizer, given, result)
    except TokvizError as error:
        result.problem = error
    if all_policies and not rows:
        policies = dict.fromkeys((given.options.specials, *get_args(Specials)))
        result.strips = {f"Specials: {each}": _under(tokenizer, given, each) for each in policies}
    _place_cuts(tokenizer, given, result)
    shown = next(iter(result.strips.values()), None)
    ids = shown.ids.tolist() if isinstance(shown, ModelInput) else []
    of_input = [*of_input, *untrained_tokens(tokenizer, None, ids)]
    findings = quick_findings(tokenizer, of_input, given.chat)
    result.findings = offered(tokenizer, None if rows else given, findings)
    return result


def _place_cuts(tokenizer: Tokenizer, prompt: Prompt, result: Examination) -> None:
    inputs = {title: each for title, each in result.strips.items() if isinstance(each, ModelInput)}
    cuts = {title: cut_off(tokenizer, prompt, each) for title, each in inputs.items()}
    if prompt.pair is None:
        result.cuts = cuts
    elif any(each.lost for each in cuts.values()):  # no one line would show what is lost
        result.sentence = "This pair is too long, and its longer text is cut first. See Batch."


def size_of(model_input: ModelInput, cut: InputCut = NO_CUT) -> str:
    """Words the input's size, as in "36 tokens, of which 9 are trained on"."""
    total = counted(len(model_input), "token")
    trained = int(np.delete(model_input.trained, cut.lost).sum())
    if cut.lost:
        total += f", {'first' if cut.side == 'left' else 'last'} {len(cut.lost):,} cut"
    if not model_input.has_mask:
        return total
    if cut.lost:
        return f"{total}, {trained:,} left to train on"
    share = {0: "none is", 1: "1 is"}.get(trained, f"{trained:,} are")
    return f"{total}, of which {share} trained on"


def examine_bodies(tokenizer: Tokenizer, first: str | Prompt, second: str) -> Examination:
    """Examines pasted JSON, or a typed chat, and where it parts from any `second`."""
    result = Examination(is_served=True)
    try:
        if isinstance(first, Prompt):
            inputs = [serve_prompt(tokenizer, first)]
        else:
            inputs = [serve(tokenizer, read_body(first, "this"), "this")]
        if second:
            inputs.append(serve(tokenizer, read_body(second, "the second"), "the second"))
            result.shared, result.sentence = compare(tokenizer, *inputs)
        else:
            result.sentence, result.answer = inputs[0].rules, inputs[0].answer
    except TokvizError as error:
        result.problem = error
        return result
    for title, each in zip(("First", "Second") if second else ("",), inputs, strict=True):
        if each.model_input is not None and not result.answer:
            result.strips[title] = each.model_input
    result.is_served = not any(each.is_for_training for each in inputs)
    result.findings = _findings_of_both(tokenizer, inputs)
    return result


def _findings_of_both(tokenizer: Tokenizer, inputs: list[Served]) -> list[Finding]:
    """Lists each finding once. Only a fix of the model's files can be tried."""
    known = {each.message for each in inputs[0].findings}
    of_second = [
        replace(each, where=f"the second: {each.where}", tokens=(), remedy=None)
        for served in inputs[1:]
        for each in served.findings
        if each.message not in known
    ]
    of_first = [replace(each, remedy=None) if each.tokens else each for each in inputs[0].findings]
    of_first = offered(tokenizer, None, of_first)
    if len(inputs) > 1:  # only the tokens around the parting are on show
        of_first = [replace(each, tokens=()) for each in of_first]
    return by_severity([*of_first, *of_second])


def _examine_prompt(tokenizer: Tokenizer, prompt: Prompt, result: Examination) -> list[Finding]:
    ((model_input, findings, result.problem),) = check_inputs(tokenizer, [prompt])
    if model_input is None:
        return findings
    result.strips = {"": model_input}
    if model_input.rendered:
        result.dropped_parts = set(model_input.rendered.dropped_parts)
    if prompt.completion is not None:
        apart = encode_apart(tokenizer, prompt)
        result.strips = {"Encoded together": model_input, "Encoded apart": apart}
    return findings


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
    limit = (
        options.max_length
        if options.stride is None and options.truncation_side == "right"
        else None
    )
    prompts = [
        Prompt(text, pairs[n] if pairs else None, max_length=limit, options=encode_options)
        for n, text in enumerate(texts)
    ]
    return _findings_of_rows(tokenizer, prompts)


def _findings_of_rows(tokenizer: Tokenizer, prompts: list[Prompt]) -> list[Finding]:
    """Reports each rule once, as it is in the first row that has it."""
    firsts: dict[str, Finding] = {}
    rows: Counter[str] = Counter()
    for start in range(0, len(prompts), _ROWS_AT_ONCE):
        checked = check_inputs(tokenizer, prompts[start : start + _ROWS_AT_ONCE])
        for number, (model_input, findings, _) in enumerate(checked, start + 1):
            own_end = ("special-in-text", (len(model_input or ()) - 1,))
            found = {f.rule: f for f in reversed(findings) if (f.rule, f.tokens) != own_end}
            rows.update(found.keys())
            for rule, each in reversed(found.items()):
                where, message = f"row {number:,}: {each.where}", f"Row {number:,}: {each.message}"
                placed = replace(each, where=where, message=message, tokens=(), remedy=None)
                firsts.setdefault(rule, placed)
    return [
        replace(each, message=f"{each.message} It is found in {counted(rows[rule], 'row')}.")
        if rows[rule] > 1
        else each
        for rule, each in firsts.items()
    ]


def compare_with_transformers(file: Tokenizer, built: Tokenizer, prompt: Prompt) -> ReferenceResult:
    """Compares the file's ids for an input with transformers'.

    Each renders the chat for itself, as their templates and named tokens may differ too.
    """
    ways = {"": encode_prompt}
    if prompt.completion is not None:
        ways["encoded apart, "] = encode_apart
    for way, encode in ways.items():
        try:
            ours, theirs = (encode(each, prompt).ids.tolist() for each in (file, built))
        except TokvizError as error:
            return ReferenceResult("transformers not checked", None, str(error))
        if ours != theirs:
            advice = "Click to see this input as transformers has it."
            return against_transformers(built, ours, theirs, advice, way)
    if built.meta.unread:
        return ReferenceResult("its class may give other ids", None, built.meta.unread)
    return ReferenceResult(f"same ids as {built.meta.built_by}", True)


@dataclass(frozen=True)
class SetupPreview:
    text: list[Label]
    chat: list[Label]
    remark: str = ""
    problem: str = ""  # of the template, on the sample chat


def preview_setup(tokenizer: Tokenizer, setup: Setup) -> SetupPreview:
    """Shows a sample text and chat as the tokenizer would encode them with this set-up."""
    changed = with_setup(tokenizer, setup)
    labels, new = labels_of(changed), changed.vocab_size - tokenizer.vocab_size
    remark = f"This adds {counted(new, 'token')}, for which a model needs rows." if new else ""
    text = [labels[i] for i in changed.plain_ids(_TEXT, DEFAULT_OPTIONS)]
    try:
        chat = render_chat(changed, Chat(_CHAT)) if "default" in changed.meta.chat_templates else ""
    except TokvizError as error:
        return SetupPreview(text, [], remark, str(error))
    ids = changed.plain_ids(chat[:_MOST_CHARACTERS], NOTHING_ADDED)
    return SetupPreview(text, [labels[i] for i in ids], remark)
