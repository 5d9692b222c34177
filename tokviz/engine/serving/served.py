"""One body as the model gets it, with its findings. The command and the window both show this."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tokviz.engine.audit.conversion import convert
from tokviz.engine.chat.chat import Chat
from tokviz.engine.common.errors import Damaged, TokvizError
from tokviz.engine.doctor.diagnosis import (
    by_severity,
    check_inputs,
    quick_findings,
    with_loader_and_weights,
)
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt, encode_prompt, input_of_ids
from tokviz.engine.serving import ollama, request_rules, vllm
from tokviz.engine.serving.bodies import Body, Document, read_body
from tokviz.engine.serving.parting import Parting, Side, parting_of
from tokviz.engine.serving.requests import Request
from tokviz.engine.serving.responses import Answer, read_answer
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, NOTHING_ADDED, Tokenizer

_BESIDE_SERVING = (
    *("no-pad", "pad-is-eos", "eos-not-appended", "stop-not-trained", "prompt-not-prefix"),
    *("nothing-trained", "boundary-merge", "origin-unknown", "turn-order", "unreachable-tokens"),
    *("baked-in-length", "split-character", "cleanup-damages-text"),
)
_ROW_RULES = "Read as a training row, and not as a request, since it names no model."
_SECOND_START_FIXES = {
    "vLLM": 'Send `"add_special_tokens": false`, or a prompt without the start token.',
    "Ollama": "Send the prompt without the start token.",
}


@dataclass(frozen=True)
class Served:
    rules: str  # a sentence on what it was read as
    prompt: Prompt | None
    model_input: ModelInput | None  # None if the template refuses it, or a response has no prompt
    findings: list[Finding]
    is_for_training: bool = False
    answer: Answer | None = None
    request: Request | None = None


@contextmanager
def _errors_named(name: str) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        raise TokvizError(f"Cannot read {name}: {error}.") from None


def read_request(tokenizer: Tokenizer, body: Document, name: str = "the request") -> Request:
    """Normalizes a body by Ollama's rules if it has one of Ollama's keys, and else by vLLM's."""
    with _errors_named(name):
        if not ("messages" in body or "prompt" in body):
            raise Damaged("it has neither messages nor a prompt")
        if ollama.is_for_ollama(body):
            return ollama.read(JsonNode(dict(body)))
        return vllm.read(tokenizer, JsonNode(dict(body)))


def _with_start_token(tokenizer: Tokenizer, request: Request) -> Prompt:
    """Gives the prompt. Ollama starts a chat with the start token, if its template does not."""
    prompt, opening = request.prompt, (tokenizer.surroundings() or ([], []))[0]
    if request.server == "Ollama" and prompt.chat and opening:
        with suppress(TokvizError):  # the caller reports it
            if encode_prompt(tokenizer, prompt).ids[: len(opening)].tolist() != opening:
                return replace(prompt, options=DEFAULT_OPTIONS)
    return prompt


def _as_received(whole: ModelInput, request: Request) -> ModelInput:
    """Makes the request's cut. Nothing in a request is trained on."""
    ids, offsets, kinds = (each[request.kept] for each in (whole.ids, whole.offsets, whole.kinds))
    untrained = np.zeros(len(ids), bool)
    return replace(whole, ids=ids, offsets=offsets, kinds=kinds, trained=untrained, is_served=True)


def encode_request(tokenizer: Tokenizer, body: Document, name: str = "the request") -> ModelInput:
    """Gives the prompt's tokens, and checks nothing."""
    request = read_request(tokenizer, body, name)
    if request.ids is not None:
        return _as_received(input_of_ids(tokenizer, request.ids), request)
    return _as_received(encode_prompt(tokenizer, _with_start_token(tokenizer, request)), request)


def that_bear_on_serving(findings: Iterable[Finding]) -> list[Finding]:
    """Leaves out what a server is not touched by, such as padding, or what is not learned."""
    return [
        each
        for each in findings
        if each.rule not in _BESIDE_SERVING
        and (each.rule, each.severity) != ("double-bos", "note")
        and "reasoning is left out" not in each.title
    ]


def serve(tokenizer: Tokenizer, body: Body, name: str) -> Served:
    """Encodes a body, and finds the mistakes in it and in the model's files."""
    if body.kind == "request":
        return _serve_request(tokenizer, read_request(tokenizer, body.document, name))
    if body.kind == "response":
        with _errors_named(name):
            return _serve_answer(
                tokenizer, read_answer(tokenizer, list(map(JsonNode, body.chunks)))
            )
    return serve_prompt(tokenizer, prompt_of_row(body.document, name))


def serve_prompt(tokenizer: Tokenizer, prompt: Prompt) -> Served:
    return Served(_ROW_RULES, prompt, *_checked(tokenizer, prompt), is_for_training=True)


def diagnose_request(
    tokenizer: Tokenizer, body: Document, weights: Path | None, name: str = "the request"
) -> list[Finding]:
    """Gives a request's findings, with those that take long: of the loader and the weights."""
    served = serve(tokenizer, Body("request", body), name)
    return with_loader_and_weights(tokenizer, served.findings, served.model_input, weights)


def prompt_of_row(row: Document, name: str) -> Prompt:
    """Reads messages with their template's variables, or else any row as an audit does.

    Of a pair, it takes the chosen side.
    """
    messages = row.get("messages")
    if isinstance(messages, list) and any(isinstance(m, dict) and "role" in m for m in messages):
        try:
            chat = Chat.of(
                messages, {key: value for key, value in row.items() if key != "messages"}
            )
        except TokvizError as error:
            raise TokvizError(f"Cannot read {name} as a chat: {error}") from None
        return Prompt(chat=chat, options=NOTHING_ADDED)
    try:
        first = convert(row, {}, "assistant", are_prompts=False).inputs[0]
    except Damaged as error:
        raise TokvizError(
            f"Cannot read {name}: it is no request, and as a row it {error}."
        ) from None
    if not isinstance(first, Prompt):
        raise TokvizError(f"Cannot read {name}: it is a row of ids. Audit it, or decode them.")
    return first


def chat_in(body: Body, name: str) -> Chat:
    if chat := prompt_of_row(body.document, name).chat:
        return chat
    raise TokvizError(f'{name} holds no chat. Give a list of {{"role": …, "content": …}}.')


def prompt_in(tokenizer: Tokenizer, text: str) -> Prompt:
    """Gives the prompt of a body, and an empty one if it has none or cannot be read."""
    with suppress(TokvizError):
        body = read_body(text, "")
        if body.kind == "request":
            return read_request(tokenizer, body.document).prompt
        return prompt_of_row(body.document, "")
    return Prompt()


def _checked(tokenizer: Tokenizer, prompt: Prompt) -> tuple[ModelInput | None, list[Finding]]:
    ((model_input, findings, problem),) = check_inputs(tokenizer, [prompt])
    if problem and not findings:
        raise problem
    return model_input, quick_findings(tokenizer, findings, prompt.chat)


def _serve_request(tokenizer: Tokenizer, request: Request) -> Served:
    prompt = _with_start_token(tokenizer, request)
    if request.ids is None:
        whole, findings = _checked(tokenizer, prompt)
    else:
        whole, findings = input_of_ids(tokenizer, request.ids), quick_findings(tokenizer, [])
    findings = [_for_request(each, request) for each in that_bear_on_serving(findings)]
    if whole is None:
        return Served(request.rules, prompt, None, findings)
    findings = by_severity([*request_rules.findings_of(tokenizer, request, whole), *findings])
    return Served(request.rules, prompt, _as_received(whole, request), findings, request=request)


def _for_request(found: Finding, request: Request) -> Finding:
    """Words a fix for a body. A remedy that changes the input would not reach its JSON."""
    if found.rule == "double-bos":
        found = replace(found, fix=_SECOND_START_FIXES[request.server])
    if not found.tokens:
        return found
    return replace(found, remedy=None, tokens=found.tokens if request.kept == slice(None) else ())


def _serve_answer(tokenizer: Tokenizer, answer: Answer) -> Served:
    ids = [each.id for each in answer.tokens if each.id is not None]
    model_input = None
    if answer.prompt_ids and len(ids) == len(answer.tokens):
        model_input = replace(input_of_ids(tokenizer, [*answer.prompt_ids, *ids]), is_served=True)
    return Served(
        f"Read as a response. {answer.ending}", None, model_input, answer.findings, answer=answer
    )


def compare(tokenizer: Tokenizer, first: Served, second: Served) -> Parting:
    """Finds where two inputs part. A response stands for its prompt and its answer together."""
    sides = []
    for place, each in (("first", first), ("second", second)):
        if each.model_input is None:
            cause = "its template refuses it"
            if each.answer:
                cause = 'it lacks the ids of its prompt, which vLLM sends for "return_token_ids"'
            raise TokvizError(f"The {place} input cannot be compared, as {cause}.")
        sides.append(
            Side(each.model_input, each.prompt.chat if each.prompt else None, each.request)
        )
    return parting_of(tokenizer, *sides)
