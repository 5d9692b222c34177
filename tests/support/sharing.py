"""Keeps what many tests would each work out again. Tokenizers never change, so they can share."""

import pickle
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path

from tests.support import data
from tokviz.engine.common.inputs import note_input, recording_inputs
from tokviz.engine.common.resources import resource
from tokviz.engine.doctor.rules import vocabulary_rules
from tokviz.engine.sources import interpreters, locating
from tokviz.engine.sources.cross_check import Reference

_UNCHANGING = (resource("starter"), data.ROOT)


def _is_unchanging(path):
    return any(Path(path).is_relative_to(each) for each in _UNCHANGING)


def share_between_tests(patch):
    _share_loaded_models(patch)
    _share_lineages(patch)
    _share_references(patch)
    _share_descriptions(patch)
    _share_charts(patch)
    patch.setattr(interpreters, "_IDLE_SECONDS", 3600.0)  # it takes seconds to start again


def _share_loaded_models(patch):
    """Reads the starter and each published vocabulary only once."""
    open_path = locating._open_path

    @cache
    def open_once(path):
        with recording_inputs() as inputs:
            return open_path(path), inputs

    def open_shared(path):
        if not _is_unchanging(path):
            return open_path(path)
        tokenizer, inputs = open_once(path)
        for each in inputs:
            note_input(each)
        return tokenizer

    patch.setattr(locating, "_open_path", open_shared)


def _share_lineages(patch):
    """The doctor encodes every token, which gives the same for most edits of one tokenizer."""
    trace_lineage, lineages = vocabulary_rules.trace_lineage, {}
    checksum = lru_cache(maxsize=8)(lambda model: sha256(pickle.dumps(model)).digest())

    def trace_once(tokenizer, **options):
        key = checksum(tokenizer.model), tokenizer.added_tokens, repr(tokenizer.steps)
        if key not in lineages:
            lineages[key] = trace_lineage(tokenizer, **options)
        return lineages[key]

    patch.setattr(vocabulary_rules, "trace_lineage", trace_once)


def _share_references(patch):
    """Each window gives its tokenizer's file to tokenizers, for the tick in the status bar."""
    build, encoders = Reference._tokenizers, {}

    def build_once(reference, module):
        meta = reference.tokenizer.meta
        if meta.edited or meta.built_by or not (meta.path and _is_unchanging(meta.path)):
            return build(reference, module)
        key = module, meta.path, reference.tokenizer.added_tokens
        if key not in encoders:
            encoders[key] = build(reference, module), reference.detail
        encode, reference.detail = encoders[key]
        return encode

    patch.setattr(Reference, "_tokenizers", build_once)


def _share_descriptions(patch):
    """Asks transformers only once about each published model."""
    ask, answers = interpreters.ask, {}

    def ask_once(request, python, *, offline):
        if python or not _is_unchanging(request["name"]):
            return ask(request, python, offline=offline)
        if request["name"] not in answers:
            answers[request["name"]] = ask(request, python, offline=offline)
        return answers[request["name"]]

    patch.setattr(interpreters, "ask", ask_once)


def _share_charts(patch):
    """Many windows draw the same chart of the same sample."""
    from tokviz.report.charts import chart_drawing  # only now has matplotlib its own folder

    pixels = chart_drawing.pixels
    picture_of = lru_cache(maxsize=32)(lambda request: pixels(pickle.loads(request)))
    patch.setattr(chart_drawing, "pixels", lambda request: picture_of(pickle.dumps(request)))
