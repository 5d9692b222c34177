"""What differs in the set-up of two tokenizers, in words."""

from tokviz.engine.labels import label_of_text, labels_of
from tokviz.engine.metadata import ROLES
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import first_few
from tokviz.present.overview import stage_names
from tokviz.present.token_facts import Facts


def setup_differences(first: Tokenizer, second: Tokenizer) -> Facts:
    facts: Facts = {}

    def contrast(title: str, one: str, other: str) -> None:
        facts[title] = f"{one}  ≠  {other}" if one != other else f"{one}, with other settings"

    if first.summary != second.summary:
        contrast("Model", first.summary, second.summary)
    for title, name in {
        "Normalizer": "normalizers",
        "Pre-tokenizer": "pre_tokenizers",
        "Post-processor": "post_processors",
        "Decoder": "decoders",
    }.items():
        if (one := getattr(first, name)) != (other := getattr(second, name)):
            contrast(title, stage_names(one), stage_names(other))
    for role in ROLES:
        one, other = (
            str(labels_of(t)[t.meta.roles[role].id]) if role in t.meta.roles else "none"
            for t in (first, second)
        )
        if one != other:
            contrast(role, one, other)
    ours, theirs = ({token.content: token for token in t.added_tokens} for t in (first, second))
    specials = {
        "Special in first only": [text for text in ours if text not in theirs],
        "Special in second only": [text for text in theirs if text not in ours],
        "Other id or flags": [text for text in ours if theirs.get(text, ours[text]) != ours[text]],
    }
    for title, texts in specials.items():
        if texts:
            shown = [str(label_of_text(text)) for text in texts[:5]]
            facts[title] = f"{len(texts):,}: {first_few(shown, 4, ' ')}"
    return facts
