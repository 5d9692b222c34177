"""Rules about a request's settings. Those of sampling have no bearing on tokens, and get none."""

import re
from collections.abc import Iterator, Mapping

from tokviz.engine.chat.chat import template_of
from tokviz.engine.chat.provenance import special_spellings
from tokviz.engine.chat.stops import stop_ids
from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import Finding, code, finding, named
from tokviz.engine.doctor.rules.look_alikes import KNOWN_MARKER
from tokviz.engine.files.model_files import MODEL_CONFIG
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.serving.requests import Request
from tokviz.engine.tokenizer.settings import model_max_length
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# Keys that the server reads, or that are words of many a template's own text.
_NO_VARIABLES = {
    "model",
    "user",
    "stop",
    "n",
    "format",
    "options",
    "tool_choice",
    "response_format",
}


def findings_of(tokenizer: Tokenizer, request: Request, whole: ModelInput) -> list[Finding]:
    """Runs the rules. `whole` is the prompt before any truncation."""
    checks = (_stop_strings, _ignored_end, _ignored_keys, _length)
    return [*request.findings, *(f for check in checks for f in check(tokenizer, request, whole))]


def _stop_strings(tokenizer: Tokenizer, request: Request, whole: ModelInput) -> Iterator[Finding]:
    own_stops = stop_ids(tokenizer)
    stopping = {*request.stop_ids, *(() if request.ignores_eos else own_stops)}
    own = f"This model stops at {named(tokenizer, own_stops[0])} by itself. " if own_stops else ""
    known = "\n".join([whole.text, *tokenizer.meta.chat_templates.values()])
    added = {each.content: each.id for each in tokenizer.added_tokens}
    for stop in request.stop:
        special = special_spellings(tokenizer).search(stop)
        if special and request.strips_special_tokens and added[special[0]] not in stopping:
            token_id = added[special[0]]
            fixes = {
                "vLLM": f'Send `"stop_token_ids": [{token_id}]` or `"skip_special_tokens": false`.',
                "Ollama": "Make it an end token of the model's file.",
            }
            yield finding(
                "stop-stripped",
                f"The stop string {code(stop)} holds {named(tokenizer, token_id)}. The server "
                "looks for it in text from which special tokens are gone, and so never finds it.",
                fixes[request.server],
                "stop",
            )
        elif KNOWN_MARKER.fullmatch(marker := stop.strip()) and not (
            marker in added or marker in known
        ):
            yield finding(
                "foreign-stop",
                f"The stop string {code(stop)} is another model's marker. {tokenizer.meta.name} "
                "has no such special token, and its template never writes it.",
                f"{own}Take the string out.",
                "stop",
            )
    for token_id in request.stop_ids:
        if not tokenizer.has_id(token_id):
            message = f"The stop id {token_id} is no token of {tokenizer.meta.name}."
            yield finding("foreign-stop", message, f"{own}Take the id out.", "stop_token_ids")


def _ignored_end(tokenizer: Tokenizer, request: Request, whole: ModelInput) -> Iterator[Finding]:
    if request.ignores_eos and not set(stop_ids(tokenizer)) <= set(request.stop_ids):
        limit = counted(request.max_tokens, "token") if request.max_tokens else "the context's end"
        yield finding(
            "ignore-eos",
            f"With `ignore_eos`, the model writes on past its end token, up to {limit}.",
            "Leave it out, unless you are measuring speed.",
            "ignore_eos",
        )


def _ignored_keys(tokenizer: Tokenizer, request: Request, whole: ModelInput) -> Iterator[Finding]:
    """Reports a key that is meant for the template, and stands where the server passes over it."""
    if not request.prompt.chat:
        return
    statements = re.findall(r"\{[%{].*?[%}]\}", template_of(tokenizer, request.prompt.chat), re.S)
    without_strings = re.sub(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", "", "\n".join(statements))
    tested = set(re.findall(r"(?<![.\w])(\w+) is (?:not )?(?:un)?defined", without_strings))
    for key in request.unread:
        is_wrapping = key == "extra_body" or (key, request.server) == (
            "chat_template_kwargs",
            "Ollama",
        )
        if is_wrapping or key in tested - _NO_VARIABLES:
            fix = "Put it inside `chat_template_kwargs`."
            if key == "extra_body":
                fix = "That is an argument of OpenAI's client. Put its keys beside `model`."
            elif request.server == "Ollama":
                fix = "Ollama passes on only `think`."
            message = f"{request.server} passes over {code(key)}, so it has no effect."
            yield finding("setting-ignored", message, fix, key)


def context_of(tokenizer: Tokenizer) -> int | None:
    """Gives the most tokens that the model's configs allow. Scaled positions may reach further."""
    config = tokenizer.meta.configs.get(MODEL_CONFIG, {})
    config = config["text_config"] if isinstance(config.get("text_config"), Mapping) else config
    positions = config.get("max_position_embeddings", config.get("n_positions"))
    if not isinstance(positions, int):
        return model_max_length(tokenizer)
    is_scaled = config.get("rope_scaling")
    return max(positions, model_max_length(tokenizer) or 0) if is_scaled else positions


def _length(tokenizer: Tokenizer, request: Request, whole: ModelInput) -> Iterator[Finding]:
    length = len(whole.ids[request.kept])
    if cut := len(whole) - length:
        yield finding(
            "context-exceeded",
            f"`truncate_prompt_tokens` cuts {counted(cut, 'token')} off the prompt, whatever they "
            "are. The template's own may be among them.",
            "Shorten the text instead.",
            "truncate_prompt_tokens",
            severity="warning",
            title="the prompt is cut",
        )
    context = request.context or context_of(tokenizer)
    if not context or length + (request.max_tokens or 1) <= context:
        return
    setting = "num_ctx" if request.context else "the model's context"
    sizes = f"The prompt is {counted(length, 'token')}, and {setting} is {context:,}"
    fix = "Shorten the prompt, or raise num_ctx." if request.context else "Shorten the prompt."
    if length >= context:
        fates = {"vLLM": "refuses it", "Ollama": "drops old messages, and then tokens, in silence"}
        message = f"{sizes}. {request.server} {fates[request.server]}."
        yield finding("context-exceeded", message, fix, setting)
    else:
        yield finding(
            "context-exceeded",
            f"{sizes}. That leaves {context - length:,} for the answer, and not the "
            f"{request.max_tokens:,} that were asked for.",
            f"{fix} Or ask for fewer tokens.",
            setting,
            severity="warning",
            title="the answer may not fit the context",
        )
