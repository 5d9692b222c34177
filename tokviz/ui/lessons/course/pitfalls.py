"""Special tokens, and what tokens make hard for a model."""

import re

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import Label, Phrase
from tokviz.ui.lessons.page import Page
from tokviz.ui.lessons.scene import Scene, quotable, say
from tokviz.workspace.options import InspectOptions

_CHAT = "<|im_start|>user\nHello!<|im_end|>\n"
_MOST_MATCHES = 50
_MARKER = re.compile(r"<\|[^<>\n]{1,30}\|>")
_WITH_IDS = InspectOptions(show_ids=True)


def _structure(scene: Scene) -> Phrase:
    opening = (
        "Special tokens mark structure, such as where a turn of a chat ends. They are not learned "
        "by merging, but added afterwards, and found by their exact spelling. "
    )
    found = [each.label for each in scene.tokens if each.label.kind == "special"]
    if not found:
        return [opening + "None is found in this text."]
    return say(
        opening + "{token} is one token, with the id {id}.", token=found[-1], id=str(found[-1].id)
    )


def _last_marker(scene: Scene) -> Phrase:
    """Says what became of the last thing in the text that looks like a special token."""
    if not (markers := list(_MARKER.finditer(scene.beginning))):
        return ["Type <|im_end|> to try it."]
    count = counted(len(scene.tokens_of(*markers[-1].span())), "token")
    return [f"Here {markers[-1][0]} is {count}."]


def _as_plain_text(scene: Scene) -> Phrase:
    return [
        "In what a user types, such markers should be encoded as plain text. Otherwise the user "
        "could end their turn, and write the assistant's. ",
        *_last_marker(scene),
    ]


def _misspelled(scene: Scene) -> Phrase:
    return [
        "The spelling must be exact. With one stray space, the model gets ordinary tokens where it "
        "expected the end of a turn, and nothing raises an error. ",
        *_last_marker(scene),
    ]


SPECIAL_TOKENS = (
    Page("inspect", _structure, _CHAT, select="<|im_end|>"),
    Page("inspect", _as_plain_text, _CHAT, specials="plain"),
    Page("inspect", _misspelled, _CHAT.replace("<|im_end|>", "<|im_end |>")),
)


def _matches(scene: Scene, pattern: str) -> list[tuple[str, list[Label]]]:
    """Returns each match in the text, and its tokens."""
    found = list(re.finditer(pattern, scene.beginning))[:_MOST_MATCHES]
    return [(match[0], tokens) for match in found if (tokens := scene.tokens_of(*match.span()))]


def _spelling(scene: Scene) -> Phrase:
    opening = "A model gets ids, not letters, so it must learn by heart how each token is spelled. "
    if not (words := _matches(scene, r"[^\W\d]+")):
        return [opening + "Type a word."]
    word, tokens = max(words, key=lambda each: len(each[0]))
    return say(
        opening + "“{word}” has {letters}, but arrives as {tokens}. That makes it hard to count "
        "or reverse letters.",
        word=quotable(word),
        letters=counted(len(word), "letter"),
        tokens=tokens,
    )


def _digits(scene: Scene) -> Phrase:
    opening = "Many vocabularies cut numbers by what was frequent, not by place value. "
    ending = "The digits of a sum then do not line up. So Llama 2 and Qwen give each digit a token."
    numbers = sorted(_matches(scene, r"\d{2,}"), key=lambda each: len(each[1]))
    are_alike = len({len(tokens) for _, tokens in numbers}) < 2
    if are_alike or all(len(text) == len(tokens) for text, tokens in numbers):
        return [opening + ending]
    few, many = numbers[0][1], numbers[-1][1]
    return say(opening + "Compare {few} with {many}. " + ending, few=few, many=many)


def _trailing_space(scene: Scene) -> Phrase:
    opening = "In most vocabularies, a space is part of the word after it. "
    last = scene.tokens[-1].label
    if last.data and not last.data.strip(b" "):
        return say(
            opening
            + "This prompt ends in a lone {last}, after which such a model has seldom seen a "
            "word. So leave that space off.",
            last=last,
        )
    if scene.beginning.endswith(" ") and not last.data.endswith(b" ") and last.kind != "unknown":
        return [opening + f"But “{scene.name}” drops the space at the end, so it does no harm."]
    return say(
        opening + "So a prompt should not end in a space. This one ends in {last}.",
        last=last,
    )


def _rare_tokens(scene: Scene) -> Phrase:
    return say(
        "Even a rare name gets a token, if the tokenizer's corpus was full of it. The longest "
        "token here is {token}. A model that hardly meets such a token in its own training never "
        "learns it, and answers oddly, as GPT-3 did to “SolidGoldMagikarp”.",
        token=max((each.label for each in scene.tokens), key=lambda label: len(label.data)),
    )


TRIPPING = (
    Page(
        "inspect", _spelling, "How many r's are in strawberry?", select="straw", inspect=_WITH_IDS
    ),
    Page("inspect", _digits, "256 + 677 = 933\n100 + 704 = 804"),
    Page(
        "inspect", _trailing_space, "Once upon a time\nOnce upon a ", select=" ", inspect=_WITH_IDS
    ),
    Page("inspect", _rare_tokens, "Mrs. Cadwallader has no internet.", select="Cadwallader"),
)
