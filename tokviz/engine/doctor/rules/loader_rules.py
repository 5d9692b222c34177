"""The rule that transformers gives the ids of the model's own file."""

from weakref import WeakKeyDictionary

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import first_few
from tokviz.engine.compare.difference_kinds import Difference
from tokviz.engine.compare.difference_search import search_difference
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.files.model_files import TOKENIZER_CONFIG
from tokviz.engine.sources import loading
from tokviz.engine.sources.transformers_check import (
    Rebuilt,
    encode_alike,
    is_from_model_folder,
    rebuilt_by_transformers,
)
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_RULE = "loaders-disagree"
_findings: WeakKeyDictionary[Tokenizer, list[Finding]] = WeakKeyDictionary()


def loaders_disagree(tokenizer: Tokenizer) -> list[Finding]:
    """Compares the file's ids with transformers', once for each tokenizer, as it takes seconds."""
    if tokenizer not in _findings and is_from_model_folder(tokenizer):
        _findings[tokenizer] = compare_loaders(tokenizer, tokenizer.meta.python)[1]
    return list(_findings.get(tokenizer, ()))


def compare_loaders(tokenizer: Tokenizer, python: str | None) -> tuple[Rebuilt, list[Finding]]:
    """Compares both loaders on a model's folder, whichever of them gave this tokenizer."""
    if tokenizer.meta.loader == "transformers":
        try:
            file = loading.load(tokenizer.meta.path)
        except TokvizError:  # then there is only one way to load it
            return Rebuilt(), []
        return Rebuilt(), _disagreement(file, tokenizer)
    rebuilt = rebuilt_by_transformers(tokenizer, python)
    if (built := rebuilt.applied_to(tokenizer)) is None:
        return rebuilt, [_not_checked(tokenizer, rebuilt.problem)]
    findings = _disagreement(tokenizer, built)
    if not findings and built.meta.unread:
        findings = [_not_checked(tokenizer, built.meta.unread)]
    return rebuilt, findings


def _where(file: Tokenizer) -> str:
    names_class = "tokenizer_class" in file.meta.configs.get(TOKENIZER_CONFIG, {})
    return f"{TOKENIZER_CONFIG}: tokenizer_class" if names_class else "the model's folder"


def _file_name(file: Tokenizer) -> str:
    assert file.meta.path
    return file.meta.path.name


def _not_checked(file: Tokenizer, problem: str) -> Finding:
    """Reports that transformers could not be asked.

    That is a warning where the class supplies stages that no `tokenizer.json` holds.
    """
    configs = file.meta.configs.values()
    has_class = any(each.get("tokenizer_class") or each.get("model_type") for each in configs)
    at_risk = has_class and _file_name(file) != "tokenizer.json"
    risk = "There is no tokenizer.json, so its class builds the pipeline, and may give other ids. "
    return finding(
        _RULE,
        f"{risk if at_risk else ''}The ids were not checked against transformers. {problem}",
        "If you use AutoTokenizer, give its object to `tokviz.diagnose`, or name its Python.",
        _where(file),
        severity="warning" if at_risk else "note",
        title="not checked against transformers",
    )


def _disagreement(file: Tokenizer, built: Tokenizer) -> list[Finding]:
    if encode_alike(file, built):
        return []
    search = search_difference(file, built, Corpus([]), thorough=False)
    if not search.differences:
        return []
    first, *others = search.differences
    more = first_few([f"{code(each.example)} ({each.stage})" for each in others], 3)
    return [
        finding(
            _RULE,
            _example(first, _file_name(file), built.meta.built_by)
            + (f" They also differ on {more}." if others else ""),
            "Use one loader for training and for inference. To see the ids of AutoTokenizer, open "
            'the model with `loader="transformers"`.',
            _where(file),
        )
    ]


def _example(difference: Difference, file: str, library: str) -> str:
    ours, theirs = ("an error" if ids is None else ids for ids in difference.ids)
    return (
        f"For {code(difference.example)}, {library} gives {theirs} and {file} gives {ours}. "
        f"The first stage that differs is the {difference.stage}."
    )
