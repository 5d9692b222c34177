"""Rules about a chat template itself, which is tried on a short chat."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

from tokviz.engine.chat.chat import Chat, render_chats
from tokviz.engine.chat.stops import stop_ids
from tokviz.engine.chat.turns import TurnMarkers, settings_of, turn_markers
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.findings import Finding, code, editing, finding, named, parting
from tokviz.engine.editing.edits import with_chat_template, with_config
from tokviz.engine.files.model_files import GENERATION_CONFIG
from tokviz.engine.model_input.model_input import Marker, ModelInput
from tokviz.engine.model_input.prompt import Prompt, encode_prompt
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer

SAMPLE_CHAT = Chat(
    ({"role": "user", "content": "How are you?"}, {"role": "assistant", "content": "Very well"})
)
_WHERE = "the chat template"


def _sample(tokenizer: Tokenizer, settings: str) -> Chat:
    markers = turn_markers(tokenizer, settings)
    messages = [markers.message(each["role"], each["content"]) for each in SAMPLE_CHAT.messages]
    return Chat.of(messages, json.loads(settings))


def _encode_sample(tokenizer: Tokenizer, settings: str | None = None) -> ModelInput:
    chat = _sample(tokenizer, settings or settings_of(tokenizer, SAMPLE_CHAT))
    return encode_prompt(tokenizer, Prompt(chat=chat, options=NOTHING_ADDED))


@dataclass(frozen=True)
class _Trial:
    tokenizer: Tokenizer
    settings: str
    markers: TurnMarkers
    sample: ModelInput

    @property
    def source(self) -> str:
        return str(json.loads(self.settings)["chat_template"])

    @property
    def own_name(self) -> str | None:
        """The template's name, or None if it is not one of the tokenizer's."""
        templates = self.tokenizer.meta.chat_templates
        return next((name for name, source in templates.items() if source == self.source), None)

    def added_ids(self, text: str) -> list[int]:
        found = self.tokenizer.split(text).found
        return [each.token.id for each in found if each.token.content.strip()]

    @property
    def end_of_turn(self) -> list[int]:
        """What closes every answer, or failing that the last one."""
        closing = self.markers.without_forced_prompt(self.markers.after_answer)
        always = self.markers.shared(closing, self.markers.before_question)
        return self.added_ids(always) or self.added_ids(closing)


def _stopping(trial: _Trial) -> Iterator[Finding]:
    tokenizer, ends, stops = trial.tokenizer, trial.end_of_turn, stop_ids(trial.tokenizer)
    following = tokenizer.plain_ids(trial.markers.before_question, NOTHING_ADDED)
    if not trial.markers.before_answer or not set(stops).isdisjoint([*ends, *following]):
        return
    stopping = " or ".join(named(tokenizer, i) for i in stops[:5]) or "no token at all"
    sure = GENERATION_CONFIG in tokenizer.meta.configs
    own = tokenizer.meta.stop_ids and not tokenizer.meta.configs
    doubt = "" if sure or own else f" There is no {GENERATION_CONFIG} to say otherwise."
    # A marker that only the user's turn begins with can serve as the end of the answer.
    openers = trial.added_ids(trial.markers.before_question)[:1]
    by_role = (
        not ends and openers and openers[0] not in trial.added_ids(trial.markers.before_answer)
    )
    if not ends and not by_role:
        yield finding(
            "no-stop-token",
            f"Generation stops on {stopping}, and the template writes no such token after an "
            "answer. A model trained with it never learns to stop.",
            "Make the template write the end token after each answer.",
            _WHERE,
            example=partial(_encode_sample, settings=trial.settings),
        )
        return
    end = (ends or openers)[-1]
    what = "ends the assistant's turn with" if ends else "follows an answer only with the user's"
    yield finding(
        "turn-end-not-stop" if ends else "no-stop-token",
        f"The template {what} {named(tokenizer, end)}, but generation stops on {stopping}, so the "
        f"model will run on.{doubt}",
        f"List {end} in `eos_token_id`.",
        f"{GENERATION_CONFIG}: eos_token_id",
        remedy=editing(with_config, GENERATION_CONFIG, "eos_token_id", [*stops, end]),
        example=partial(_encode_sample, settings=trial.settings),
        severity="error" if sure else "warning",
    )


def untrained_ends(model_input: ModelInput) -> list[Marker]:
    """Returns the tokens that end a turn of the assistant, and lie outside `{% generation %}`."""
    rendered = model_input.rendered
    if not rendered or (generated := rendered.generated) is None:
        return []
    ends = [end for _, _, end in rendered.turns if not any(a < end <= b for a, b in generated)]
    return [m for end in ends for m in model_input.markers if m.start < end <= m.end]


def stop_not_trained(tokenizer: Tokenizer, end: Marker, tokens: tuple[int, ...] = ()) -> Finding:
    return finding(
        "stop-not-trained",
        f"{named(tokenizer, end.id)} ends the assistant's turn, and lies outside "
        "`{% generation %}`. It is never trained on, so the model does not learn to stop.",
        "Move `{% endgeneration %}` to after that token.",
        _WHERE,
        tokens,
    )


def _stop_not_trained(trial: _Trial) -> Iterator[Finding]:
    ends = [each for each in untrained_ends(trial.sample) if each.id in trial.end_of_turn]
    for end in ends[:1]:
        yield stop_not_trained(trial.tokenizer, end)


def _omits_bos(trial: _Trial) -> Iterator[Finding]:
    tokenizer, name = trial.tokenizer, trial.own_name
    before = (tokenizer.surroundings() or ([], []))[0]
    if not before or before[0] in trial.sample.ids[:2]:
        return
    bos = tokenizer.meta.roles.get("bos")
    fixable = name and bos and bos.id == before[0]
    yield finding(
        "template-omits-bos",
        f"The post-processor adds {named(tokenizer, before[0])}, and the template does not write "
        "it. `apply_chat_template` gives ids without it, and encoding the rendered text gives ids "
        "with it.",
        "Begin the template with `{{ bos_token }}`, and encode chats with "
        "`add_special_tokens=False`.",
        _WHERE,
        remedy=editing(with_chat_template, "{{ bos_token }}" + trial.source, name)
        if fixable
        else None,
        example=_encode_sample if name == "default" else None,
    )


def _prompt_forced(trial: _Trial) -> Iterator[Finding]:
    if forced := trial.markers.forced_prompt:
        yield finding(
            "generation-prompt-forced",
            f"The template ends even a finished chat with {code(forced)}. Every training row then "
            "ends in the start of another answer.",
            "Put that part inside `{% if add_generation_prompt %}`.",
            _WHERE,
        )


def prompt_not_prefix(request: str, answered: str) -> Finding:
    return finding(
        "prompt-not-prefix",
        "With a generation prompt the template writes {}, and in the finished chat {}. A loss "
        "mask by the prompt's length is wrong.".format(*parting(request, answered)),
        "Split the two at their common prefix.",
        _WHERE,
    )


def _prompt_not_prefix(trial: _Trial) -> Iterator[Finding]:
    chat = _sample(trial.tokenizer, trial.settings).up_to(1, prompted=True)
    (request,) = render_chats(trial.tokenizer, [chat])
    if isinstance(request, str) and not trial.sample.text.startswith(request):
        yield prompt_not_prefix(request, trial.sample.text)


CHECKS = (_stopping, _stop_not_trained, _omits_bos, _prompt_forced, _prompt_not_prefix)


@lru_cache(maxsize=16)
def _trial(tokenizer: Tokenizer, settings: str) -> _Trial | None:
    """Tries the template on the sample chat, and returns None if it wants other messages."""
    try:
        sample = _encode_sample(tokenizer, settings)
    except TokvizError:
        return None
    return _Trial(tokenizer, settings, turn_markers(tokenizer, settings), sample)


@lru_cache(maxsize=16)
def _findings(tokenizer: Tokenizer, settings: str) -> list[Finding]:
    trial = _trial(tokenizer, settings)
    return [each for check in CHECKS for each in check(trial)] if trial else []


def findings_of(tokenizer: Tokenizer, chat: Chat | None) -> list[Finding]:
    """Checks the template that this chat is rendered with, or else the default one."""
    try:
        return _findings(tokenizer, settings_of(tokenizer, chat or SAMPLE_CHAT))
    except TokvizError:
        return []


def writes_an_end(tokenizer: Tokenizer) -> bool:
    """Tells whether the default template marks the end of an answer with a token."""
    if "default" not in tokenizer.meta.chat_templates:
        return False
    trial = _trial(tokenizer, settings_of(tokenizer, SAMPLE_CHAT))
    return bool(trial and (trial.end_of_turn or not any(_stopping(trial))))
