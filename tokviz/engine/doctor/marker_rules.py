"""Rules about special tokens in an input, and about text that only looks like them."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import regex

from tokviz.engine.doctor.findings import (
    Finding,
    and_more,
    changing_input,
    code,
    editing,
    finding,
    named,
)
from tokviz.engine.editing.edits import with_token
from tokviz.engine.editing.repairs import RESERVED
from tokviz.engine.labels import labels_of
from tokviz.engine.pipeline.added_tokens import AddedToken, longest_first
from tokviz.engine.prompts.chat import template_of
from tokviz.engine.prompts.prompt import ModelInput, Prompt
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import counted

_FOLDED_AWAY = regex.compile(r"[\s_▁\p{Cf}\p{Default_Ignorable_Code_Point}]")
_MARKER = regex.compile(
    r"<[|｜][^\s<>|｜]{1,48}[|｜]>|\[(?:/?[A-Z][A-Z_]{2,24}|unused\d+)\]"
    r"|</?(?:s|think|[a-z]+(?:_[a-z0-9]+)+)>|<(?:bos|eos|pad|unk|mask)>|<</?SYS>>"
)
_MOST_REPORTED = 5


def place_of(model_input: ModelInput, tokens: tuple[int, ...]) -> str:
    spans = [model_input.tokens[at].span for at in tokens if model_input.tokens[at].span != (0, 0)]
    if not spans:
        return "the post-processor"
    return f"{model_input.owner(spans[0]) or 'the template'}, character {spans[0][0]:,}"


def _doubles(tokenizer: Tokenizer, model_input: ModelInput) -> dict[str, tuple[int, int]]:
    """The post-processor's token and its twin, at the start and at the end."""
    tokens, labels, found = model_input.tokens, labels_of(tokenizer), {}
    body = [
        n
        for n, t in enumerate(tokens)
        if t.origin != "post-processor" and labels[t.id].data.strip()
    ]
    for rule, at, others in (
        (
            ("double-bos", body[0], range(body[0])),
            ("double-eos", body[-1], range(body[-1] + 1, len(tokens))),
        )
        if body
        else ()
    ):
        for other in others:
            if tokens[other].origin == "post-processor" and tokens[other].id == tokens[at].id:
                found[rule] = (other, at)
    return found


def doubled(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    for rule, (added, written) in _doubles(tokenizer, model_input).items():
        token = model_input.tokens[written]
        writer = (
            "text" if token.origin == "text" else "chat template" if prompt.chat else "template"
        )
        fix = "Encode with `add_special_tokens=False`."
        if token.origin != "text":
            fix += " Leave the template as it is, or other callers get none."
        yield finding(
            rule,
            f"The {writer} writes {named(tokenizer, token.id)}, and the post-processor adds "
            "another. The model was not trained on two.",
            fix,
            place_of(model_input, (written,)),
            tuple(sorted((added, written))),
            changing_input(options=replace(prompt.options, add_special_tokens=False)),
        )


def special_in_text(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    meant = {written for _, written in _doubles(tokenizer, model_input).values()}
    found = tuple(
        at
        for at, token in enumerate(model_input.tokens)
        if token.added and token.origin == "text" and tokenizer.added_by_id[token.id].special
        # A completion is meant to close with an end token.
        and at not in meant
        and not (prompt.completion and token.span[1] >= len(model_input.text.rstrip()))
    )  # fmt: skip
    if found:
        token = model_input.tokens[found[0]]
        yield finding(
            "special-in-text",
            f"{code(tokenizer.added_by_id[token.id].content)} in {model_input.owner(token.span)} "
            f"becomes id {token.id}, and acts as that token. tiktoken would raise an error, and "
            f"SentencePiece would take it as text.{and_more(len(found))}",
            'Encode text that you do not control with `specials="plain"`.',
            place_of(model_input, found),
            found,
            changing_input(options=replace(prompt.options, specials="plain")),
        )


@lru_cache(maxsize=4096)
def _fold_character(char: str) -> str:
    return _FOLDED_AWAY.sub("", unicodedata.normalize("NFKC", char).casefold())


def _fold(text: str) -> str:
    return "".join(map(_fold_character, text))


def _look_alikes(
    tokenizer: Tokenizer, model_input: ModelInput
) -> dict[tuple[int, int], AddedToken]:
    markers = (t for t in tokenizer.added_tokens if t.special or t.content.startswith(("<", "[")))
    by_fold = {fold: t for t in markers if len(fold := _fold(t.content)) > 2 and not fold.isalnum()}
    sources = [at for at, char in enumerate(model_input.text) for _ in _fold_character(char)]
    matched = {at for token in model_input.tokens if token.added for at in range(*token.span)}
    found = {}
    for match in longest_first(by_fold).finditer(_fold(model_input.text)):
        start, end = sources[match.start()], sources[match.end() - 1] + 1
        exact = tokenizer.token_to_id(model_input.text[start:end]) in tokenizer.added_by_id
        if not exact and matched.isdisjoint(range(start, end)):
            found[start, end] = by_fold[match[0]]
    return found


def _respelled(
    old: str, new: str, tokenizer: Tokenizer, prompt: Prompt
) -> tuple[Tokenizer, Prompt]:
    def fixed(value: object) -> object:
        return value.replace(old, new) if isinstance(value, str) else value

    names = ("text", "pair", "prompt_template", "completion")
    changes = {name: fixed(getattr(prompt, name)) for name in names}
    if chat := prompt.chat:
        messages = tuple(
            {key: fixed(value) for key, value in each.items()} for each in chat.messages
        )
        source = template_of(tokenizer, chat)
        template = source.replace(old, new) if old in source else chat.template
        changes["chat"] = replace(chat, messages=messages, template=template)
    return changing_input(**changes)(tokenizer, prompt)


def look_alike(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    spans = _look_alikes(tokenizer, model_input)
    by_spelling = {model_input.text[slice(*span)]: span for span in reversed(spans)}
    for typed, span in list(by_spelling.items())[:_MOST_REPORTED]:
        token, tokens = spans[span], model_input.covering(*span)

        def only_in(text: str, other: str) -> str:
            chars = [char for char in dict.fromkeys(text) if char not in other][:4]
            return ", ".join(
                f"U+{ord(c):04X} {unicodedata.name(c, '').lower()}".strip() for c in chars
            )

        has, needs = only_in(typed, token.content), only_in(token.content, typed)
        detail = f" It has {has}." if has else ""
        if needs:
            detail += f" The real one has {needs}."
        yield finding(
            "look-alike",
            f"{code(typed)} is {counted(len(tokens), 'id')}, and not "
            f"{named(tokenizer, token.id)}.{detail}",
            f"Use the exact spelling: {token.content}",
            place_of(model_input, tokens),
            tokens,
            partial(_respelled, typed, token.content),
        )


def marker_split(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    alike, seen = _look_alikes(tokenizer, model_input), set[str]()
    for match in _MARKER.finditer(model_input.text):
        known = tokenizer.token_to_id(match[0]) in tokenizer.added_by_id or match.span() in alike
        if known or match[0] in seen or len(seen) == _MOST_REPORTED:
            continue
        if len(tokens := model_input.covering(*match.span())) > 1:
            seen.add(match[0])
            listed = tokenizer.token_to_id(match[0]) is not None
            state = (
                "is in the vocabulary but not registered" if listed else "is not in this vocabulary"
            )
            yield finding(
                "marker-split",
                f"{code(match[0])} {state}, and becomes {len(tokens)} ordinary tokens.",
                "Register it as a special token, or use this model's own template.",
                place_of(model_input, tokens),
                tokens,
                editing(with_token, AddedToken(0, match[0], special=True)),
            )


def around_specials(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    labels, text, tokens = labels_of(tokenizer), model_input.text, model_input.tokens
    markers = [
        n for n, t in enumerate(tokens) if t.added and tokenizer.added_by_id[t.id].content.strip()
    ]
    spaced = tuple(
        at + 1
        for at in markers
        if at + 1 < len(tokens) and tokens[at + 1].span != (0, 0) and not tokens[at + 1].added
        and labels[tokens[at + 1].id].data.startswith(b" ")
        and not text[tokens[at].span[1]].isspace()
    )  # fmt: skip
    if spaced:
        yield finding(
            "space-after-special",
            f"After {named(tokenizer, tokens[spaced[0] - 1].id)} comes "
            f"{named(tokenizer, tokens[spaced[0]].id)}, because the text after a special token "
            f"gets a leading space.{and_more(len(spaced))}",
            "Match what the model was trained with: other loaders may add no space here.",
            place_of(model_input, spaced),
            spaced,
        )
    spelled = {at: text[slice(*tokens[at].span)] for at in markers}
    own = {at: tokenizer.added_by_id[tokens[at].id] for at in markers}
    strips = (at for at in markers if own[at].lstrip or own[at].rstrip)
    if eaten := tuple(
        at for at in strips if spelled[at] not in (spelled[at].strip(), own[at].content)
    ):
        yield finding(
            "whitespace-swallowed",
            f"All of {code(spelled[eaten[0]])} becomes the one id {tokens[eaten[0]].id}, because "
            "of "
            f"its `lstrip` or `rstrip` flag.{and_more(len(eaten))}",
            "Leave that whitespace out of any marker that you search the ids for.",
            place_of(model_input, eaten),
            eaten,
        )
    roles = {role.id for role in tokenizer.meta.roles.values()}
    if spare := tuple(
        at for at in markers if RESERVED.search(own[at].content) and own[at].id not in roles
    ):
        yield finding(
            "reserved-token",
            f"{named(tokenizer, tokens[spare[0]].id)} was reserved, so its embedding is probably "
            f"untrained.{and_more(len(spare))}",
            "Train its embedding, or start it from the mean of the others.",
            place_of(model_input, spare),
            spare,
        )


CHECKS = (doubled, special_in_text, look_alike, marker_split, around_specials)
