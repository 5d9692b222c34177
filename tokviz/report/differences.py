"""Words what differs between tokenizers: in their set-up, and in their ids for one text."""

from collections.abc import Sequence
from os.path import commonprefix

from tokviz.engine.chat.chat import Chat, render_chat
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted, first_few, quoted
from tokviz.engine.compare.alignment import Alignment, align
from tokviz.engine.compare.difference_kinds import difference_in_text
from tokviz.engine.compare.overlap import Overlap, are_numbered_alike, overlap
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.stats.metrics import Loss
from tokviz.engine.stats.text_counts import TextCounter
from tokviz.engine.tokenizer.labels import label_of_text, labels_of
from tokviz.engine.tokenizer.metadata import ROLES
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer
from tokviz.report.overview import stage_names
from tokviz.report.token_facts import Facts

_MESSAGES = (
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Hello"},
    {"role": "user", "content": "Bye"},
)


def contrast(first: Tokenizer, second: Tokenizer) -> tuple[Overlap, Facts]:
    """Returns the vocabularies' overlap and the set-ups' differences, as one job."""
    return overlap(first, second), setup_differences(first, second)


def cause_in_text(first: Tokenizer, second: Tokenizer, text: str, options: EncodeOptions) -> str:
    """Says which stage makes the ids differ on this text.

    It returns "" if the ids are the same, or come from different vocabularies anyway.
    """
    if not are_numbered_alike(first, second):
        return ""
    found = difference_in_text(first, second, text, options)
    if not found:
        return ""
    ours, theirs = ("an error" if ids is None else quoted(ids) for ids in found.ids)
    return (
        f"The stage at fault on this text is the {found.stage}: for "
        f"“{label_of_text(found.example[:60])}”, {first.meta.name} gives {ours} and "
        f"{second.meta.name} gives {theirs}."
    )


def setup_differences(first: Tokenizer, second: Tokenizer) -> Facts:
    """Words each difference in stages, roles, added tokens and templates, by title."""
    facts: Facts = {}

    def note(title: str, one: str, other: str) -> None:
        facts[title] = f"{one}  ≠  {other}" if one != other else f"{one}, with other settings"

    if first.summary != second.summary:
        note("Model", first.summary, second.summary)
    for title, name in {
        "Normalizer": "normalizers",
        "Pre-tokenizer": "pre_tokenizers",
        "Post-processor": "post_processors",
        "Decoder": "decoders",
    }.items():
        if (one := getattr(first, name)) != (other := getattr(second, name)):
            note(title, stage_names(one), stage_names(other))
    for role in ROLES:
        one, other = (
            _token(t, t.meta.roles[role].id) if role in t.meta.roles else "none"
            for t in (first, second)
        )
        if one != other:
            note(f"Role {role}", one, other)
    ours, theirs = ({token.content: token for token in t.added_tokens} for t in (first, second))
    specials = {
        "Added in first only": [text for text in ours if text not in theirs],
        "Added in second only": [text for text in theirs if text not in ours],
        "Other id or flags": [text for text in ours if theirs.get(text, ours[text]) != ours[text]],
    }
    for title, texts in specials.items():
        if texts:
            shown = [str(label_of_text(text)) for text in texts[:5]]
            facts[title] = f"{len(texts):,}: {first_few(shown, 4, ' ')}"
    stops = _stop_tokens(first), _stop_tokens(second)
    if stops[0] != stops[1]:
        note("Stop ids", *stops)
    if first.meta.split_special_tokens != second.meta.split_special_tokens:
        one, other = ("split" if t.meta.split_special_tokens else "whole" for t in (first, second))
        note("Special tokens in text", one, other)
    return facts | _template_differences(first, second)


def _token(tokenizer: Tokenizer, token_id: int) -> str:
    known = tokenizer.has_id(token_id)
    return f"{labels_of(tokenizer)[token_id]} ({token_id})" if known else str(token_id)


def _stop_tokens(tokenizer: Tokenizer) -> str:
    return ", ".join(_token(tokenizer, i) for i in sorted(tokenizer.meta.stop_ids)) or "none"


def _template_differences(first: Tokenizer, second: Tokenizer) -> Facts:
    ours, theirs = first.meta.chat_templates, second.meta.chat_templates
    facts: Facts = {}
    for name in {**ours, **theirs}:
        title = "Chat template" if name == "default" else f"Chat template {label_of_text(name)}"
        if name not in ours or name not in theirs:
            facts[title] = f"only in the {'first' if name in ours else 'second'}"
            continue
        chats = [_sample_chat(each, name) for each in (first, second)]
        if None not in chats and chats[0] != chats[1]:
            facts[title] = f"a short chat has {_parting(*map(str, chats))}"
        elif ours[name] != theirs[name]:
            facts[title] = f"its source has {_parting(ours[name], theirs[name])}"
    return facts


def _sample_chat(tokenizer: Tokenizer, template: str) -> str | None:
    try:
        return render_chat(tokenizer, Chat(_MESSAGES, True, template))
    except TokvizError:
        return None


def _parting(first: str, second: str) -> str:
    """Quotes the two texts from a little before they differ."""
    at = max(len(commonprefix([first, second])) - 12, 0)  # noqa: RUF071 - these are not paths
    return "  ≠  ".join(f"“{label_of_text(text[at : at + 48])}”" for text in (first, second))


def aligned_and_counted(
    tokenizers: Sequence[Tokenizer], text: str, specials: Specials
) -> tuple[Alignment, list[str]]:
    """Aligns the tokenizers' tokens for a text, and words each one's count and loss."""
    alignment, counts = align(tokenizers, text, specials), []
    for tokenizer, ids in zip(tokenizers, alignment.ids, strict=True):
        count = f"{tokenizer.meta.name}: {counted(len(ids), 'token')}"
        reason = _loss(tokenizer, text, ids, specials).reason
        counts.append(f"{count} ({reason})" if reason else count)
    return alignment, counts


def _loss(tokenizer: Tokenizer, text: str, ids: IntArray, specials: Specials) -> Loss:
    """Measures the text that is lost. An unknown token that is typed in the text is no loss."""
    unknown, unk_id = 0, tokenizer.model.unk_id
    if unk_id is not None and (unknown := int((ids == unk_id).sum())):
        unknown -= sum(each.token.id == unk_id for each in tokenizer.split(text, specials).found)
    return Loss(unknown, *TextCounter(tokenizer).losses(text))
