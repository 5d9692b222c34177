"""What several tokenizers' studies come to, in sentences. One that loses text is never ranked."""

from collections.abc import Mapping, Sequence

from tokviz.engine.common.wording import first_few
from tokviz.engine.stats.metrics import GINI
from tokviz.report.study import Study

_FILES_CHANGED = "The files changed between two measurements. Choose them again."


def corpus_verdict(studies: Sequence[Study]) -> str:
    """Says which tokenizer needs the fewest tokens, and which are not ranked."""
    if len({each.total.bytes for each in studies}) > 1:
        return _FILES_CHANGED
    sound, sentence = [each for each in studies if not each.total.loss], ""
    if sound:
        figure = f"{max(each.total.bytes_per_token for each in sound):.2f} bytes per token"
        sentence = (
            f"Fewest tokens: {_with_fewest_tokens(sound)}, at {figure}."
            if len(sound) > 1
            else f"The text has {figure} with {sound[0].name}."
        )
    return f"{sentence} {_not_ranked(studies)}".strip()


def partial_verdict(studies: Sequence[Study], problem: str) -> str:
    """Says that the figures are partial, and whether they can be compared.

    The tokenizers take turns, so one may have read much that the others have not.
    """
    if len({each.total.bytes for each in studies}) > 1:
        return f"Partial: the rows are of different text, and cannot be compared. {problem}".strip()
    return f"Partial. {problem or 'The figures settle as the rest is read.'}"


def language_verdict(studies: Sequence[Study]) -> str:
    """Says which tokenizer is cheapest in all, and which is most even.

    Both are named, as a tokenizer that is costly in every language is even too.
    """
    if len({each.total.bytes for each in studies}) > 1:
        return _FILES_CHANGED
    ginis = {each: gini for each in studies if (gini := each.gini) is not None}
    sentence = ""
    if ginis:
        figure = GINI.show(min(ginis.values()))
        sentence = (
            f"Fewest tokens in all: {_with_fewest_tokens([*ginis])}. "
            f"Most even: {_lowest(ginis)} (Gini {figure})."
            if len(ginis) > 1
            else f"{_lowest(ginis)} has a Gini of {figure}; with 0, all languages cost the same."
        )
    return f"{sentence} {_not_ranked(studies)}".strip()


def _lowest(values: Mapping[Study, float]) -> str:
    least = min(values.values())
    return first_few([each.name for each, value in values.items() if value == least], 3)


def _with_fewest_tokens(studies: Sequence[Study]) -> str:
    return _lowest({each: each.total.tokens for each in studies})


def _not_ranked(studies: Sequence[Study]) -> str:
    losing = [each for each in studies if each.total.loss]
    if len(losing) == 1:
        return f"{losing[0].name} is not ranked, as it {losing[0].total.loss.reason}."
    names = first_few([each.name for each in losing], 4)
    return f"Not ranked, as they lose text: {names}." if losing else ""
