"""Every rule, by its name. Names are public: users filter findings by them."""

from difflib import get_close_matches
from typing import Literal, NamedTuple

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted

Severity = Literal["error", "warning", "note"]


class Rule(NamedTuple):
    """A rule's usual severity and title.

    A finding may be milder than its rule, or have a more exact title.
    """

    severity: Severity
    title: str


RULES = {
    "turn-end-not-stop": Rule("error", "generation does not stop at the end of a turn"),
    "id-beyond-embeddings": Rule("error", "an id lies beyond the embeddings"),
    "missing-tokens": Rule("warning", "a stage needs tokens that are not there"),
    "config-id-mismatch": Rule("warning", "a config names another token"),
    "no-pad": Rule("note", "no pad token"),
    "pad-is-eos": Rule("warning", "padding uses the end token"),
    "flag-ignored": Rule("warning", "a flag and the post-processor disagree"),
    "eos-not-appended": Rule("note", "no end token is appended"),
    "class-contradicts-file": Rule("warning", "the class does not fit the file"),
    "cleanup-damages-text": Rule("warning", "decoding may remove spaces"),
    "prompt-not-prefix": Rule("warning", "the prompt is not how the finished chat begins"),
    "files-disagree": Rule("warning", "two tokenizer files differ"),
    "loaders-disagree": Rule("warning", "transformers gives other ids than the file"),
    "no-stop-token": Rule("error", "nothing after an answer stops generation"),
    "stop-not-trained": Rule("error", "the end of the turn is not trained on"),
    "template-omits-bos": Rule("warning", "the template writes no start token"),
    "generation-prompt-forced": Rule("warning", "the generation prompt is always written"),
    "tag-hidden-on-decode": Rule("note", "decoding may hide a tag"),
    "added-token-splits-words": Rule("warning", "an added token disturbs ordinary words"),
    "untrained-token": Rule("warning", "a token in use was never trained"),
    "template-error": Rule("error", "the template refuses this chat"),
    "content-dropped": Rule("error", "part of the chat never reaches the model"),
    "content-garbled": Rule("error", "part of the chat is written wrongly"),
    "origin-unknown": Rule("warning", "part of the chat cannot be traced"),
    "turn-order": Rule("warning", "the turns are not in the usual order"),
    "history-rewritten": Rule("note", "earlier turns are rewritten"),
    "nothing-trained": Rule("error", "there is nothing to learn"),
    "row-too-long": Rule("warning", "a row is longer than the model takes"),
    "row-truncated": Rule("warning", "a row is longer than max_length"),
    "bad-row": Rule("error", "a row cannot be read"),
    "labels-wrong": Rule("error", "the labels do not fit the ids"),
    "packing-wrong": Rule("error", "the packing does not fit the ids"),
    "foreign-ids": Rule("warning", "the ids look like another tokenizer's"),
    "pair-same": Rule("error", "the two answers of a pair are the same"),
    "pair-prompts-differ": Rule("error", "the two sides of a pair have different prompts"),
    "media-mismatch": Rule("error", "the placeholders do not match the media"),
    "not-read": Rule("warning", "parts of the rows are not read"),
    "splits-overlap": Rule("note", "two splits share rows"),
    "trainer-fails": Rule("error", "trl would stop with an error"),
    "trainer-misreads": Rule("error", "trl would not train on what the rows mean"),
    "double-bos": Rule("error", "the start token appears twice"),
    "double-eos": Rule("error", "the end token appears twice"),
    "special-in-text": Rule("warning", "the text holds a control token"),
    "look-alike": Rule("warning", "text only looks like a special token"),
    "marker-split": Rule("warning", "a marker falls into pieces"),
    "space-after-special": Rule("warning", "a space appears that was not typed"),
    "whitespace-swallowed": Rule("warning", "a special token swallows whitespace"),
    "reserved-token": Rule("warning", "a reserved token is in use"),
    "truncation-drops-eos": Rule("warning", "truncation cuts off the end token"),
    "boundary-merge": Rule("warning", "the completion changes the prompt's tokens"),
    "trailing-space": Rule("warning", "the prompt ends in a space"),
    "text-lost": Rule("warning", "some text is lost"),
    "split-character": Rule("note", "a character spans tokens"),
    "foreign-stop": Rule("warning", "a stop string is another model's"),
    "stop-stripped": Rule("warning", "a stop string can never be found"),
    "ignore-eos": Rule("warning", "the end token is ignored"),
    "setting-ignored": Rule("warning", "a setting has no effect"),
    "context-exceeded": Rule("error", "the prompt does not fit the context"),
    "id-clash": Rule("error", "two tokens share an id"),
    "added-id-shifted": Rule("error", "an added token does not get its declared id"),
    "stale-processor-id": Rule("error", "a stored id is not its token's"),
    "special-not-matched": Rule("error", "a special token is missed"),
    "byte-id-collision": Rule("error", "merge ids overlap byte values"),
    "baked-in-length": Rule("warning", "the file stores a length"),
    "format-too-new": Rule("warning", "the file is version 2.0"),
    "gguf-pre-tokenizer": Rule("warning", "the pre-tokenizer is not known"),
    "added-token-garbled": Rule("warning", "an added token does not decode to itself"),
    "unreachable-tokens": Rule("note", "some tokens are out of reach"),
}


def require_rule(name: str) -> str:
    if not isinstance(name, str) or name not in RULES:
        close = get_close_matches(str(name), RULES, 1)
        remedy = f"The closest is {close[0]}." if close else "Use the name that a finding shows."
        raise TokvizError(f"There is no rule called {quoted(name)}. {remedy}")
    return name
