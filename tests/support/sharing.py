"""Keeps what many tests would each work out again. Tokenizers never change, so they can share."""

import marshal
import os
import pickle
from dataclasses import replace
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from weakref import WeakKeyDictionary

from tests.support import data
from tokviz.engine.common.inputs import note_input, recording_inputs
from tokviz.engine.common.resources import resource
from tokviz.engine.doctor.rules import vocabulary_rules
from tokviz.engine.equivalence import pair
from tokviz.engine.formats.read import tokenizer_json
from tokviz.engine.sources import interpreters, locating
from tokviz.engine.sources.cross_check import Reference

_UNCHANGING = (resource("starter"), data.ROOT)
_MOST_MODELS = 48
_first_read = WeakKeyDictionary()  # for a model, the equal one that was read first


def _is_unchanging(path):
    return any(Path(path).is_relative_to(each) for each in _UNCHANGING)


def share_between_tests(patch):
    _share_loaded_models(patch)
    _share_model_sections(patch)
    _share_probe_ids(patch)
    _share_lineages(patch)
    _share_references(patch)
    _share_descriptions(patch)
    _share_transformers_process(patch)
    _share_charts(patch)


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


def _share_model_sections(patch):
    """Copies, saves and random pipelines repeat the `model` of a tokenizer.json.

    Each reading still gets an object of its own, since tokviz tells edits apart by identity.
    """
    read_model, recent = tokenizer_json._read_model, {}

    def read_once(node):
        key = sha256(marshal.dumps(node.value, 2)).digest()  # later versions also note identity
        first = recent[key] = recent.pop(key) if key in recent else read_model(node)
        if len(recent) > _MOST_MODELS:
            del recent[next(iter(recent))]
        model = replace(first)
        vars(model)["_cache"], _first_read[model] = first._cache, first
        return model

    patch.setattr(tokenizer_json, "_read_model", read_once)


def _share_probe_ids(patch):
    """Each save and each comparison tries its two tokenizers on much the same texts."""
    encode_many, known = pair.encode_many, WeakKeyDictionary()

    def encode_once(tokenizer, texts, specials):
        results = known.setdefault(_first_read.get(tokenizer.model, tokenizer.model), {})
        stages = tokenizer.added_tokens, repr(tokenizer.steps), tokenizer.meta.split_special_tokens
        if (key := (stages, specials, tuple(texts))) not in results:
            results[key] = encode_many(tokenizer, texts, specials)
        return results[key]

    patch.setattr(pair, "encode_many", encode_once)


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


def _share_transformers_process(patch):
    """Keeps the usual process while a test asks for another, as it takes seconds to start."""
    child_for, usual = interpreters._child_for, interpreters._environment(None, offline=True)
    children, kept = interpreters._children, {}

    def child_for_keeping(python, offline):
        pid, environment = os.getpid(), interpreters._environment(python, offline)
        if pid in children and interpreters._suits(children[pid], None, usual):
            kept[pid] = children.pop(pid)
        if pid in kept and interpreters._suits(kept[pid], python, environment):
            interpreters.end_child()
            children[pid] = kept.pop(pid)
        return child_for(python, offline)

    patch.setattr(interpreters, "_child_for", child_for_keeping)
    patch.setattr(interpreters, "_IDLE_SECONDS", 3600.0)


def _share_charts(patch):
    """Many windows draw the same chart of the same sample."""
    from tokviz.report.charts import chart_drawing  # only now has matplotlib its own folder

    pixels = chart_drawing.pixels
    picture_of = lru_cache(maxsize=32)(lambda request: pixels(pickle.loads(request)))
    patch.setattr(chart_drawing, "pixels", lambda request: picture_of(pickle.dumps(request)))
