"""Fetches a model's tokenizer and config files from the Hugging Face Hub, and never its weights."""

import inspect
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress, Report
from tokviz.engine.common.wording import quoted
from tokviz.engine.files.model_files import (
    CONFIG_NAMES,
    STANDARD_NAMES,
    TEMPLATE_FOLDER,
    VOCABULARY_FILES,
)
from tokviz.engine.formats.read import other_families
from tokviz.engine.sources import model_folders
from tokviz.engine.sources.hub_address import Address
from tokviz.engine.sources.model_folders import ADAPTER_CONFIG, TOKENIZER_FOLDER

# Some of transformers' tokenizer classes read these too.
_CLASS_FILES = re.compile(
    r"(entity_vocab|target_vocab|vocab-src|vocab-tgt|normalizer|emoji|byte_maps|word_shape"
    r"|word_pronunciation|tokenizer\.[\d.]+)\.json|(source|target)\.spm|spm_char\.model"
    r"|tokenizer\.model\.v\w+|bpe\.codes|dict\.txt|prophetnet\.tokenizer"
)
_VOCABULARY = re.compile(
    r".*(token|vocab|merges|tekken).*\.(json|txt)|.+\.(model|tiktoken|bpe)(\.v\w+)?"
)
_TEMPLATE = re.compile(rf"{TEMPLATE_FOLDER}/[\w.-]+\.jinja")
_TIMEOUT_SECONDS = 10
_MAYBE_OFFLINE = "You may be offline: connect and unset HF_HUB_OFFLINE, or open a local copy."


class Refused(TokvizError):
    """The Hub has the model, and wants a login for it."""


class NotFound(TokvizError):
    """The Hub lacks the model or cannot be reached, so the name may be misspelled."""


def search(words: str) -> list[tuple[str, bool, int]]:
    """Gives each of the most used models of that name, whether it is gated, and its downloads.

    No token is sent. Unlike `list_models`, this call has a time-out.
    """
    from huggingface_hub import constants, get_session

    query: dict[str, Any] = {
        "search": words,
        "sort": "downloads",
        "limit": 20,
        "expand": ["gated", "downloads"],
    }
    try:
        answer = get_session().get(
            f"{constants.ENDPOINT}/api/models", params=query, timeout=_TIMEOUT_SECONDS
        )
    except Exception:  # the Hub's client raises errors of several libraries
        raise TokvizError(f"The Hub cannot be reached. {_MAYBE_OFFLINE}") from None
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        if answer.status_code == 200:
            return [
                (str(each["id"]), bool(each.get("gated")), int(each.get("downloads", 0)))
                for each in answer.json()
            ]
    raise TokvizError(
        f"The Hub answered the search with status {answer.status_code} and no list of models. "
        "Try again later."
    )


def fetch_files(address: Address, report: Report) -> Path:
    """Downloads the files, and returns their folder in the cache or the one file asked for."""
    if address.path.endswith(".gguf"):
        raise TokvizError(
            f"{address} holds a model's weights, which tokviz does not download. Download the "
            "file and open it, or open the model that it was made from."
        )
    report(Progress(f"Looking up {address.repo_id}"))
    try:
        return _fetch(address, report)
    except TokvizError:
        raise
    except Exception as error:  # the Hub's client raises errors of several libraries
        if found := cached_files(address):
            return found
        raise _explained(error, address) from None


def _fetch(address: Address, report: Report) -> Path:
    from huggingface_hub.errors import RevisionNotFoundError

    try:
        available = list_files(address)
    except RevisionNotFoundError:
        if not (address.revision and address.path):
            raise
        return _fetch(address.with_path_as_revision(), report)
    if address.path and address.path not in available and not _inside(address.path, available):
        raise TokvizError(
            f"{address.repo_id} on the Hub has no file or folder {quoted(address.path, 100)}. "
            "Check the spelling and the revision."
        )
    folder = _parent(address.path) if address.path in available else address.path
    if _is_vocabulary(address.path) and address.path in available:
        for name in _wanted(_inside(folder, available)) if _has_standard_name(address.path) else ():
            download(address, _join(folder, name), report)
        return download(address, address.path, report)
    for each in (folder, _join(folder, TOKENIZER_FOLDER)):
        if names := _wanted(_inside(each, available)):
            paths = [download(address, _join(each, name), report) for name in names]
            return paths[-1].parent
    raise TokvizError(_without_tokenizer(address, folder, available, report))


def list_files(address: Address) -> list[str]:
    """Lists the repository's files. Unlike `list_repo_files`, this call has a time-out."""
    from huggingface_hub import HfApi

    found = HfApi().model_info(address.repo_id, revision=address.revision, timeout=_TIMEOUT_SECONDS)
    return [file.rfilename for file in found.siblings or ()]


def download(address: Address, name: str, report: Report) -> Path:
    """Downloads one file, whose `name` counts from the top of the repository."""
    from huggingface_hub import hf_hub_download

    report(Progress(f"Downloading {name}"))
    options: dict[str, Any] = {"revision": address.revision}
    if "tqdm_class" in inspect.signature(hf_hub_download).parameters:  # since version 1.1
        options["tqdm_class"] = _bar(name, report)
    return Path(hf_hub_download(address.repo_id, name, **options))


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _inside(folder: str, paths: Collection[str]) -> list[str]:
    prefix = _join(folder, "")
    return [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]


def _has_standard_name(path: str) -> bool:
    return PurePosixPath(path).name in STANDARD_NAMES


def _is_vocabulary(path: str) -> bool:
    """Tells whether the path names a vocabulary file.

    The address of any other file, such as a config or the weights, stands for its folder.
    """
    name = PurePosixPath(path).name
    return name not in CONFIG_NAMES and bool(_VOCABULARY.fullmatch(name))


def _wanted(available: Collection[str]) -> list[str]:
    """Lists the files to download.

    Configs come first, then the best vocabulary, so that a cache never holds half a model.
    """
    groups = [group for group in VOCABULARY_FILES if group[0] in available]
    if not groups:
        return []
    others = [n for n in available if _TEMPLATE.fullmatch(n) or _CLASS_FILES.fullmatch(n)]
    vocabularies = [name for group in groups for name in reversed(group)]
    return [name for name in (*CONFIG_NAMES, *others, *vocabularies) if name in available]


def _without_tokenizer(
    address: Address, folder: str, available: Collection[str], report: Report
) -> str:
    problem = f"{address} on the Hub has no tokenizer file."
    if (adapter := _join(folder, ADAPTER_CONFIG)) in available:
        return f"{problem} {model_folders.adapter_advice(download(address, adapter, report))}"
    if any("rwkv_vocab" in path for path in available):
        return str(other_families.refusal(address, other_families.RWKV))
    if elsewhere := sorted({_parent(path) for path in available if _has_standard_name(path)}):
        places = ", ".join(str(address._replace(path=path)) for path in elsewhere[:4])
        return f"{problem} Open a folder that has one: {places}."
    return (
        f"{problem} Open the model that it was made from, or download its GGUF file and open that."
    )


def cached_files(address: Address) -> Path | None:
    """Returns what `fetch_files` gave earlier, without asking the Hub."""
    if _is_vocabulary(address.path):
        return _cached_file(address, address.path)
    names_a_file = re.search(r"\.[a-z]+$", address.path)
    folder = _parent(address.path) if names_a_file else address.path
    for each in (address.path, folder, _join(folder, TOKENIZER_FOLDER)):
        for name, *_ in VOCABULARY_FILES:
            if found := _cached_file(address, _join(each, name)):
                return found.parent
    return (
        cached_files(address.with_path_as_revision()) if address.revision and address.path else None
    )


def _cached_file(address: Address, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(address.repo_id, name, revision=address.revision)
    except ValueError:
        return None
    return Path(found) if isinstance(found, str) else None


def _bar(name: str, report: Report) -> Any:
    """Returns a class for the client's progress bar that reports to us and prints nothing."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]
            self.update(0)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(Progress(f"Downloading {name}", int(self.n), int(self.total or 0)))

    return Bar


def _explained(error: Exception, address: Address) -> TokvizError:
    """Gives a refusal for an error of the Hub's client, with its cause and a remedy."""
    from huggingface_hub import errors

    # The client reports a refused download as a file that is missing from the cache.
    if isinstance(error, errors.LocalEntryNotFoundError) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    repo_id, revision, _ = address
    name = quoted(str(address), 100)
    if isinstance(error, errors.GatedRepoError):
        return Refused(
            f"{repo_id} is gated. Accept its terms at https://huggingface.co/{repo_id}, "
            "then sign in with `hf auth login`."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return TokvizError(
            f"{repo_id} has no revision {quoted(revision)}. Check the branch, tag or commit."
        )
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return NotFound(
            f"{name} was not found as a file, a preset or a repository on the "
            "Hub. Check the spelling; for a private repository, sign in with `hf auth login`."
        )
    if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403):
        return Refused(
            f"The Hub refused access to {name}, with status {error.response.status_code}. Sign in "
            "with `hf auth login`, with a token that may read it, or open a local copy."
        )
    if type(error).__name__ == "ProxyError":  # of whichever HTTP library the client uses
        return NotFound(
            f"{name} is not a file or in the cache, and your proxy refused the Hub ({error}). "
            "Check HTTPS_PROXY, or open a local copy."
        )
    if isinstance(error, errors.HfHubHTTPError):
        return NotFound(
            f"{name} is not a file or a preset, and the Hub answered it with "
            f"status {error.response.status_code}. Check the spelling, or try again later."
        )
    if isinstance(error, OSError) and error.filename:
        return TokvizError(
            f"Cannot store {repo_id} in {error.filename}: {error.strerror}. "
            "Free that place, or set HF_HOME."
        )
    if not isinstance(error, OSError) and not type(error).__module__.startswith("http"):
        return TokvizError(
            f"The Hub's client failed on {name} ({type(error).__name__}: {error}). "
            "Upgrade huggingface_hub, or download the files and open their folder."
        )
    return NotFound(
        f"{name} is not a file or in the cache, and the Hub cannot be reached. {_MAYBE_OFFLINE}"
    )
