"""Rules about the configs and templates beside the vocabulary, and the roles that they give."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os.path import commonprefix

from tokviz.engine.difference import probes
from tokviz.engine.difference.pair import TokenizerPair
from tokviz.engine.doctor.findings import Finding, code, editing, finding, named
from tokviz.engine.doctor.vocabulary_rules import file_of
from tokviz.engine.editing import repairs
from tokviz.engine.editing.edits import with_config
from tokviz.engine.errors import TokvizError
from tokviz.engine.formats.configs import MODEL_CONFIGS, TOKENIZER_CONFIG, Configs
from tokviz.engine.metadata import GUESS, ROLES
from tokviz.engine.prompts.chat import Chat, render_chat
from tokviz.engine.prompts.prompt import InputToken, ModelInput, Prompt, encode_prompt
from tokviz.engine.sources import hub, loading
from tokviz.engine.tokenizer import NOTHING_ADDED, EncodeOptions, Tokenizer

_GENERATION = "generation_config.json"
_ANSWER = "Very well"
_CHAT = Chat(
    ({"role": "user", "content": "How are you?"}, {"role": "assistant", "content": _ANSWER})
)
_SENTENCEPIECE_CLASSES = (
    "Llama",
    "CodeLlama",
    "Gemma",
    "T5",
    "XLNet",
    "XLMRoberta",
    "Albert",
    "Camembert",
)


def _sample_chat(tokenizer: Tokenizer) -> ModelInput:
    return encode_prompt(tokenizer, Prompt(chat=_CHAT, options=NOTHING_ADDED))


def turn_end_not_stop(tokenizer: Tokenizer) -> Iterator[Finding]:
    try:
        model_input = _sample_chat(tokenizer)
    except TokvizError:  # no template, or one that wants other messages
        return
    after = model_input.text.rfind(_ANSWER)
    markers = (t.id for t in model_input.tokens if t.added and t.span[0] > after >= 0)
    end = next((i for i in markers if tokenizer.added_by_id[i].content.strip()), None)
    meta = tokenizer.meta
    listed = Configs.of(tokenizer).ids(_GENERATION, "eos")
    own = meta.stop_ids if not meta.configs else ()
    stops = list(listed or own or ([meta.roles["eos"].id] if "eos" in meta.roles else []))
    if end is None or end in stops:
        return
    sure = _GENERATION in meta.configs
    stopping = " or ".join(named(tokenizer, i) for i in stops) or "no token at all"
    yield finding(
        "turn-end-not-stop",
        f"The template ends the assistant's turn with {named(tokenizer, end)}, but generation "
        f"stops on {stopping}, so the model will run on."
        + (f" There is no {_GENERATION} to say otherwise." if not sure and not own else ""),
        f"List {end} in `eos_token_id`.",
        f"{_GENERATION}: eos_token_id",
        remedy=editing(with_config, _GENERATION, "eos_token_id", [*stops, end]),
        example=_sample_chat,
        severity="error" if sure else "warning",
    )


def id_beyond_embeddings(tokenizer: Tokenizer) -> Iterator[Finding]:
    config = tokenizer.meta.configs.get("config.json", {})
    inner = config.get("text_config")
    size = inner.get("vocab_size") if isinstance(inner, dict) else config.get("vocab_size")
    if isinstance(size, int) and tokenizer.highest_id >= size:
        yield finding(
            "id-beyond-embeddings",
            f"The model has {size:,} rows of embeddings, but the highest token is "
            f"{named(tokenizer, tokenizer.highest_id)}. Using it crashes the model.",
            f"Resize the embeddings to at least {tokenizer.highest_id + 1:,}.",
            "config.json: vocab_size",
        )


def config_id_mismatch(tokenizer: Tokenizer) -> Iterator[Finding]:
    configs = Configs.of(tokenizer)
    for file, name in ((file, name) for file in MODEL_CONFIGS for name in ROLES):
        ids, role, key = configs.ids(file, name), tokenizer.meta.roles.get(name), f"{name}_token_id"
        real = [token_id for token_id in ids if tokenizer.has_id(token_id)]
        differs = role and role.source != GUESS and role.id not in ids
        if ids and (differs or len(real) < len(ids)):
            own = (
                f", but the tokenizer's {name} token is {named(tokenizer, role.id)}" if role else ""
            )
            value = role and (list(dict.fromkeys([*real, role.id])) if len(ids) > 1 else role.id)
            yield finding(
                "config-id-mismatch",
                f"`{key}` is {' or '.join(named(tokenizer, i) for i in ids)}{own}. The model and "
                "the tokenizer will use different ones.",
                "Copy the tokenizer's ids into the config.",
                f"{file}: {key}",
                remedy=editing(with_config, file, key, value),
            )


def _padded_row(tokenizer: Tokenizer) -> ModelInput:
    """As a collator that masks by id would have it."""
    roles, row = (
        tokenizer.meta.roles,
        encode_prompt(tokenizer, Prompt("Hello", options=NOTHING_ADDED)),
    )
    pads = [InputToken(roles["pad"].id, (0, 0), "padding")] * 2
    tokens = [*row.tokens, InputToken(roles["eos"].id, (5, 5), "text"), *pads]
    return replace(row, tokens=[replace(t, trained=t.id != roles["pad"].id) for t in tokens])


def padding(tokenizer: Tokenizer) -> Iterator[Finding]:
    pad, eos = (tokenizer.meta.roles.get(name) for name in ("pad", "eos"))
    remedy = editing(repairs.with_own_pad)
    if pad is None:
        message, fix = "Batches need one.", "Pick a reserved token, and not the end token."
        where = f"{TOKENIZER_CONFIG}: pad_token"
        yield finding("no-pad", message, fix, where, remedy=remedy)
    elif eos and pad.id == eos.id:
        yield finding(
            "pad-is-eos",
            f"{named(tokenizer, pad.id)} both ends and pads. A collator that masks padding by id "
            "also masks the real end token, and the model never learns to stop.",
            "Pad with a reserved token, or mask by position.",
            "pad_token, which is a guess" if pad.source == GUESS else f"{pad.source}: pad_token",
            remedy=remedy,
            example=_padded_row,
        )


def ends(tokenizer: Tokenizer) -> Iterator[Finding]:
    roles, (before, after) = tokenizer.meta.roles, tokenizer.surroundings() or ([], [])
    sides = {"bos": tuple(before), "eos": tuple(after)}
    for name, ids in sides.items():
        flag = tokenizer.meta.configs.get(TOKENIZER_CONFIG, {}).get(f"add_{name}_token")
        if name in roles and isinstance(flag, bool) and flag != (roles[name].id in ids):
            wanted = sides | {name: (roles[name].id,) if flag else ()}
            yield finding(
                "flag-ignored",
                f"`add_{name}_token` is {str(flag).lower()}, but the post-processor "
                f"{'does not add' if flag else 'adds'} {named(tokenizer, roles[name].id)}. "
                "The ids depend on which loader is used.",
                "Edit the post-processor to match.",
                f"{TOKENIZER_CONFIG}: add_{name}_token",
                remedy=editing(repairs.with_ends, *wanted.values()),
                example=partial(encode_prompt, prompt=Prompt("Hello")),
            )
    if "eos" in roles and not sides["eos"]:
        yield finding(
            "eos-not-appended",
            f"This tokenizer does not add {named(tokenizer, roles['eos'].id)} to a text, which is "
            "usual for causal models.",
            "Make sure that training text ends in it. Chat templates usually write it.",
            f"{file_of(tokenizer)}: post_processor",
        )


def loader_options(tokenizer: Tokenizer) -> Iterator[Finding]:
    config = tokenizer.meta.configs.get(TOKENIZER_CONFIG, {})
    name = str(config.get("tokenizer_class"))
    if tokenizer.is_byte_level and name.startswith(_SENTENCEPIECE_CLASSES):
        yield finding(
            "class-contradicts-file",
            f"{code(name)} is a SentencePiece-style class, and the file is byte-level. "
            "transformers 5 follows the class, and drops the spaces.",
            "Name the generic class, `PreTrainedTokenizerFast`.",
            f"{TOKENIZER_CONFIG}: tokenizer_class",
            remedy=editing(
                with_config, TOKENIZER_CONFIG, "tokenizer_class", "PreTrainedTokenizerFast"
            ),
        )
    if tokenizer.bpe and config.get(key := "clean_up_tokenization_spaces") is True:
        yield finding(
            "cleanup-damages-text",
            f"With `{key}`, some versions of transformers decode `x != y` as `x!= y`.",
            f"Set it to false in {TOKENIZER_CONFIG}.",
            f"{TOKENIZER_CONFIG}: {key}",
            remedy=editing(with_config, TOKENIZER_CONFIG, key, False),
        )


def _parting(first: str, second: str) -> tuple[str, str]:
    """The two texts from a little before they differ."""
    at = max(len(commonprefix([first, second])) - 12, 0)  # noqa: RUF071 - these are not paths
    return code(first[at : at + 48]), code(second[at : at + 48])


def prompt_not_prefix(tokenizer: Tokenizer, chat: Chat = _CHAT) -> Iterator[Finding]:
    if len(chat.messages) < 2 or chat.messages[-1]["role"] != "assistant":
        chat = replace(chat, messages=(*chat.messages, _CHAT.messages[-1]))
    with suppress(TokvizError):
        whole = render_chat(tokenizer, replace(chat, add_generation_prompt=False))
        prompt = render_chat(
            tokenizer, replace(chat, messages=chat.messages[:-1], add_generation_prompt=True)
        )
        if not whole.startswith(prompt):
            yield finding(
                "prompt-not-prefix",
                "With a generation prompt the template writes {}, and in the finished chat {}. "
                "A loss mask by the prompt's length is wrong.".format(*_parting(prompt, whole)),
                "Split the two at their common prefix.",
                "the chat template",
            )


def files_disagree(tokenizer: Tokenizer) -> Iterator[Finding]:
    path = tokenizer.meta.path
    if path is None or tokenizer.meta.edited or path.name not in loading.STANDARD_NAMES:
        return
    present = [
        path.with_name(group[0])
        for group in hub.VOCABULARY_FILES
        if path.with_name(group[0]).is_file()
    ]
    for other in (each for each in present if each != path):
        with suppress(TokvizError):
            yield from _vocabularies_disagree(tokenizer, loading.load(other), present[0].name)
    with suppress(TokvizError):
        yield from _templates_disagree(tokenizer)


def _vocabularies_disagree(
    tokenizer: Tokenizer, other: Tokenizer, preferred: str
) -> Iterator[Finding]:
    pair = TokenizerPair(tokenizer, other, EncodeOptions(False, "plain"))
    names = f"{file_of(tokenizer)} and {file_of(other)}"
    everyday = probes.ordinary()
    if (text := pair.first_difference([*everyday, *probes.rare(tokenizer, 300)])) is None:
        return
    offsets = set()
    for mine, theirs in map(pair.ids, filter(str.isascii, everyday)):
        if mine and theirs and len(mine) == len(theirs):
            offsets |= {a - b for a, b in zip(mine, theirs, strict=True) if b != other.model.unk_id}
    fix = f"transformers takes {preferred} if it can; other loaders may take the other file."
    if len(offsets) == 1 and (offset := offsets.pop()):
        message = f"Every id in {file_of(tokenizer)} is that of {file_of(other)} {offset:+}."
        yield finding(
            "files-disagree",
            message,
            fix,
            names,
            severity="note",
            title="two files differ by an offset",
        )
    else:
        message = f"With {file_of(other)}, {pair.describe(pair.shrink(text))}."
        yield finding("files-disagree", message, fix, names)


def _templates_disagree(tokenizer: Tokenizer) -> Iterator[Finding]:
    found = [
        (file, source)
        for file, name, source in Configs.of(tokenizer).chat_templates()
        if name == "default"
    ]
    for file, source in found[:-1]:
        used, used_source = found[-1]
        if source.rstrip("\n") != used_source.rstrip("\n"):
            texts = [
                render_chat(tokenizer, replace(_CHAT, template=each))
                for each in (source, used_source)
            ]
            one, other = _parting(*texts) if texts[0] != texts[1] else _parting(source, used_source)
            message = f"{file} has {one} where {used} has {other}."
            fix = f"transformers takes {used}. Remove the other template."
            yield finding(
                "files-disagree",
                message,
                fix,
                f"{file} and {used}",
                title="two chat templates differ",
            )


CHECKS = (
    turn_end_not_stop,
    id_beyond_embeddings,
    config_id_mismatch,
    padding,
    ends,
    loader_options,
    prompt_not_prefix,
    files_disagree,
)
