"""Copies of a tokenizer that cut a text into pieces by another pattern."""

from dataclasses import replace

from tokviz.engine.editing.edits import edited
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import normalizers
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.steps import Cut, Stage
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_SPACE_MARK = "▁"
_MARKS_TO_SPACES = normalizers.Replace(Pattern(_SPACE_MARK, "literal"), " ")


def with_split(tokenizer: Tokenizer, split: str | None) -> Tokenizer:
    """Replaces all cutting by one pattern: a known name, "none", or a regular expression.

    The pattern sees ordinary spaces. A tokenizer that dropped whitespace still drops it, one that
    put a space first still does, and what the pattern does not match becomes a piece of its own.
    """
    pattern = pre.chosen_pattern(split)
    normalizing = tokenizer.normalizers
    before: list[Stage] = [pre.WhitespaceSplit()] if _drops_spaces(tokenizer) else []
    cut: list[Stage] = [pre.Split(pattern)] if pattern else []
    after: list[Stage] = []
    if _SPACE_MARK in tokenizer.normalize("a b"):  # as in Llama 2
        normalizing += (_MARKS_TO_SPACES,)
        after.append(pre.Metaspace(_SPACE_MARK, "never", split=False))
    for stage in tokenizer.pre_tokenizers:
        if isinstance(stage, pre.ByteLevel):
            if stage.add_prefix_space:
                before.append(_space_first("always"))
            elif pattern and pattern.source == splits.GPT2:  # the form that GPT-2's own file has
                cut = []
            has_own_pattern = pattern is not None and not cut
            after.append(replace(stage, add_prefix_space=False, use_regex=has_own_pattern))
        elif isinstance(stage, pre.JoinWords | pre.Metaspace):
            if stage.prepend_scheme != "never":
                before.append(_space_first(stage.prepend_scheme))
            if stage.replacement != " ":
                after.append(pre.Metaspace(stage.replacement, "never", split=False))
        elif not any(isinstance(step, Cut) for step in stage.steps):
            after.append(stage)
    stages = (*before, *cut, *dict.fromkeys(after))
    return _with_stages(tokenizer, normalizers=normalizing, pre_tokenizers=stages)


def with_stage_pattern(tokenizer: Tokenizer, place: int, pattern: Pattern) -> Tokenizer:
    """Gives another pattern to the pre-tokenizer at `place`, and leaves the others as they are."""
    stage = tokenizer.pre_tokenizers[place]
    new: list[Stage] = []
    if isinstance(stage, pre.ByteLevel):
        if stage.add_prefix_space:
            new.append(_space_first("always"))
        new += [pre.Split(pattern), replace(stage, add_prefix_space=False, use_regex=False)]
    else:
        (split,) = stage.steps
        assert isinstance(split, pre.Split)
        new.append(replace(split, pattern=pattern))
    stages = (*tokenizer.pre_tokenizers[:place], *new, *tokenizer.pre_tokenizers[place + 1 :])
    return _with_stages(tokenizer, pre_tokenizers=stages)


def _with_stages(tokenizer: Tokenizer, **stages: tuple[Stage, ...]) -> Tokenizer:
    return edited(tokenizer, **stages).with_metadata(guessed_split=None, pattern=None)


def _space_first(scheme: pre.PrependScheme) -> Stage:
    """Returns a stage that puts a space before the text, which has to precede the cut."""
    return pre.Metaspace(" ", scheme, split=False)


def _drops_spaces(tokenizer: Tokenizer) -> bool:
    if any(isinstance(stage, pre.JoinWords) for stage in tokenizer.pre_tokenizers):
        return True
    return any(" " not in "".join(cut.apply("a b")) for cut in tokenizer.cuts)
