"""The findings that are about the model's files and template, and about no row."""

from collections.abc import Collection
from dataclasses import replace

from tokviz.engine.doctor.diagnosis import quick_findings
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.doctor.rules.weight_rules import untrained_tokens
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_PLACES = ("the template", "the chat template", "the normalizer")
_OF_THE_PIPELINE = ("space-after-special", "whitespace-swallowed")
_OF_DECODING = ("cleanup-damages-text", "tag-hidden-on-decode")
_OF_PADDING = ("no-pad", "pad-is-eos")
_OF_THE_TEMPLATE = (
    *("turn-end-not-stop", "no-stop-token", "stop-not-trained", "template-omits-bos"),
    *("generation-prompt-forced", "prompt-not-prefix"),
)
_OF_THE_WEIGHTS = ("id-beyond-embeddings", "untrained-token")


def findings_of_model(tokenizer: Tokenizer) -> list[Finding]:
    return quick_findings(tokenizer, []) + untrained_tokens(tokenizer)


def is_about_the_model(found: Finding) -> bool:
    """Tells whether a finding in a row is the fault of the template or the pipeline."""
    if found.rule == "template-error":  # whoever is to blame, the row has no tokens
        return False
    return found.rule in _OF_THE_PIPELINE or found.where.startswith(_PLACES)


def is_beside_training(found: Finding) -> bool:
    """Tells whether it is about decoding, or about a second start token that is not there."""
    return found.rule in _OF_DECODING or (found.rule, found.severity) == ("double-bos", "note")


def as_it_matters(found: Finding, kinds: Collection[str], by_trl: bool) -> Finding | None:
    """Returns a finding about the model as grave as it is for this data, or None if harmless.

    `kinds` are those of the rows: "chat", "text" or "ids".
    """
    rule = found.rule
    if rule in _OF_THE_WEIGHTS:
        return found
    if is_beside_training(found) or not {"chat", "text"} & set(kinds):
        return None
    # trl masks padding by position, appends the end token, and stops on the end of a turn.
    if by_trl and rule in (*_OF_PADDING, "eos-not-appended", "turn-end-not-stop"):
        return None
    if rule in _OF_THE_TEMPLATE and "chat" not in kinds:
        return None
    if rule == "eos-not-appended" and "text" not in kinds:
        return None
    if rule in ("pad-is-eos", "whitespace-swallowed"):  # only code that is not here can be misled
        return replace(found, severity="note")
    return found
