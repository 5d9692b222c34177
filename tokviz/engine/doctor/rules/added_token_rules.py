"""Rules about what added tokens do to ordinary text, and to decoding."""

import re
from collections.abc import Iterator
from functools import partial

import regex

from tokviz.engine.doctor.findings import Finding, and_more, code, finding, named
from tokviz.engine.doctor.rules.marker_rules import ANSWER_TAG
from tokviz.engine.doctor.rules.vocabulary_rules import file_of
from tokviz.engine.formats.read import gguf, sentencepiece_model
from tokviz.engine.model_input.prompt import Prompt, encode_prompt
from tokviz.engine.pipeline import byte_level, decoders
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer

_TRIED_WORDS = 20
_WORDLIKE = regex.compile(r"\p{LC}[\p{LC}\d-]+")


def added_token_garbled(tokenizer: Tokenizer) -> Iterator[Finding]:
    if not any(isinstance(each, decoders.ByteLevel) for each in tokenizer.decoders or ()):
        return
    spelled = {token: tokenizer.spell(token.id) for token in tokenizer.added_tokens}
    doubtful = (t for t, text in spelled.items() if byte_level.unspell(text) != text.encode())
    if garbled := [t for t in doubtful if tokenizer.decode([t.id]) != spelled[t]]:
        token = garbled[0]
        yield finding(
            "added-token-garbled",
            f"{named(tokenizer, token.id)} decodes as "
            f"{code(tokenizer.decode([token.id], lossless=True))}, "
            f"because the decoder reads its characters as bytes.{and_more(len(garbled))}",
            f"Add it in byte form, as {code(byte_level.spell(token.content.encode()))}.",
            f"{file_of(tokenizer)}: added_tokens",
        )


def tag_hidden_on_decode(tokenizer: Tokenizer) -> Iterator[Finding]:
    if tags := [t for t in tokenizer.added_tokens if t.special and ANSWER_TAG.search(t.content)]:
        yield finding(
            "tag-hidden-on-decode",
            f"{named(tokenizer, tags[0].id)} is special, so decoding with `skip_special_tokens` "
            f"removes it before a parser can see it.{and_more(len(tags))}",
            "Decode answers with `skip_special_tokens=False`.",
            f"{file_of(tokenizer)}: added_tokens",
        )


def _disturbance(
    tokenizer: Tokenizer, token: AddedToken, vocabulary: str
) -> tuple[str, str] | None:
    """Returns a text that the token breaks up, and what happens to it."""
    labels = labels_of(tokenizer)
    words = re.findall(f"^[Ġ▁]?([a-zA-Z]*{re.escape(token.content)}[a-zA-Z]*)$", vocabulary, re.M)
    everyday = [word for word in words if word.islower() and len(word) > len(token.content) + 2]
    for word in (everyday or sorted(words, key=len, reverse=True))[:1]:
        ids = tokenizer.plain_ids(word, NOTHING_ADDED)
        if word != token.content and token.id in ids:
            pieces = " ".join(code(labels[i].data.decode(errors="replace")) for i in ids)
            return word, f"matches inside ordinary words: {code(word)} becomes {pieces}"
    ids = tokenizer.plain_ids(text := f"a {token.content}", NOTHING_ADDED)
    if ids[-1:] == [token.id] and len(ids) > 1 and labels[ids[-2]].data == b" ":
        return (
            text,
            f"leaves the space before it as a token of its own, {named(tokenizer, ids[-2])}",
        )
    return None


def added_token_splits_words(tokenizer: Tokenizer) -> Iterator[Finding]:
    """Reports the first added token that breaks up ordinary words.

    SentencePiece and GGUF files are skipped: their tokens were there while the model was trained.
    """
    if tokenizer.meta.format in (gguf.FORMAT, sentencepiece_model.FORMAT):
        return
    wordlike = [t for t in tokenizer.added_tokens if _WORDLIKE.fullmatch(t.content)]
    vocabulary = "\n".join(tokenizer.model.vocab.ids) if wordlike else ""
    for token in wordlike[:_TRIED_WORDS]:
        if found := _disturbance(tokenizer, token, vocabulary):
            yield finding(
                "added-token-splits-words",
                f"The added token {named(tokenizer, token.id)} {found[1]}. The model has rarely "
                "seen text cut like that.",
                "Learn the word with merges, by `tokviz train --base`, or add it with its leading "
                "space.",
                f"{file_of(tokenizer)}: added_tokens",
                example=partial(encode_prompt, prompt=Prompt(found[0])),
            )
            return


CHECKS = (added_token_garbled, tag_hidden_on_decode, added_token_splits_words)
