"""Keeps what many tests would each work out again. Tokenizers never change, so they can share."""

from functools import cache, lru_cache

from tests.support import data
from tokviz.engine.common.inputs import note_input, recording_inputs
from tokviz.engine.common.resources import resource
from tokviz.engine.doctor.rules import vocabulary_rules
from tokviz.engine.sources import interpreters, locating


def share_between_tests(patch):
    _share_loaded_models(patch)
    _share_lineages(patch)
    patch.setattr(interpreters, "_IDLE_SECONDS", 3600.0)  # it takes seconds to start again


def _share_loaded_models(patch):
    """Reads the starter and each published model's folder only once."""
    open_path = locating._open_path
    shared = {resource("starter"), *(data.ROOT / "hf" / name for name in data.HF)}

    @cache
    def open_once(path):
        with recording_inputs() as inputs:
            return open_path(path), inputs

    def open_shared(path):
        if path not in shared:
            return open_path(path)
        tokenizer, inputs = open_once(path)
        for each in inputs:
            note_input(each)
        return tokenizer

    patch.setattr(locating, "_open_path", open_shared)


def _share_lineages(patch):
    """The doctor encodes every token, which gives the same for most edits of one tokenizer."""
    trace_lineage = vocabulary_rules.trace_lineage

    @lru_cache(maxsize=8)
    def known(_model, _added_tokens, _is_byte_level):
        return []

    def trace_once(tokenizer):
        lineages = known(tokenizer.model, tokenizer.added_tokens, tokenizer.is_byte_level)
        if not lineages:
            lineages.append(trace_lineage(tokenizer))
        return lineages[0]

    patch.setattr(vocabulary_rules, "trace_lineage", trace_once)
