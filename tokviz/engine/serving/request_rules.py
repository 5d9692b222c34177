"""Rules about a request's settings. Those of sampling have no bearing on tokens, and get none."""

import re
from collections.abc import Iterator

from tokviz.engine.chat.chat import template_of
from tokviz.engine.chat.provenance import special_spellings
from tokviz.engine.chat.stops import stop_ids
from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import Finding, code, finding, named
from tokviz.engine.doctor.rules.look_alikes import KNOWN_MARKER
from tokviz.engine.files.model_files import MODEL_CONFIG
from tokviz.engine.formats.write.folder_configs import text_config
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.serving.requests import Request
from tokviz.engine.tokenizer.settings import model_max_length
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_TESTED_VARIABLE = re.compile(r"(?<![.\w])(\w+)(?: is (?:not )?(?:un)?defined| ?\| ?default\b)")
_READ_BY_SERVERS = {"model", "user", "stop", "n", "format", "tool_choice", "response_format"}
_FOR_A_VARIABLE = {
    "vLLM": "Put it inside `chat_template_kwargs`.",
    "Ollama": "Ollama passes on only `think`.",
}
_OF_OTHER_INTERFACES = {
    "extra_body": "That is an argument of OpenAI's client. Put its keys beside `model`.",
    "functions": "Give them as `tools`.",
    "system": "Give it as a first message, with the role `system`.",
}
_MISPLACED = {
    "vLLM": _OF_OTHER_INTERFACES
    | {"num_ctx": "That is Ollama's. vLLM's context is set when it is started."},
    "Ollama": _OF_OTHER_INTERFACES
    | dict.fromkeys(("num_ctx", "num_predict", "stop"), "Put it inside `options`.")
    | {"max_tokens": "Give it as `num_predict`, inside `options`."}
    | {"chat_template_kwargs": _FOR_A_VARIABLE["Ollama"]},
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
    """Reports a key that would bear on the tokens, and stands where it has no effect."""
    if not (chat := request.prompt.chat):
        return
    template, server = template_of(tokenizer, chat), request.server
    tested = set(_TESTED_VARIABLE.findall(template)) - _READ_BY_SERVERS
    fixes = dict.fromkeys(tested, _FOR_A_VARIABLE[server]) | _MISPLACED[server]
    for key in request.unread:
        if key in fixes and request.unread[key] is not None:
            message = f"{server} passes over {code(key)} there, so it has no effect."
            yield finding("setting-ignored", message, fixes[key], key)
    for key in request.variables:
        if not re.search(rf"(?<![\w.'\"]){re.escape(key)}\b", template):
            message = f"This model's template never reads the variable {code(key)}."
            yield finding("setting-ignored", message, "", key, severity="note")


def context_of(tokenizer: Tokenizer) -> int | None:
    """Gives the most tokens that the model's configs allow. Scaled positions may reach further."""
    config = text_config(dict(tokenizer.meta.configs.get(MODEL_CONFIG, {})))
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
