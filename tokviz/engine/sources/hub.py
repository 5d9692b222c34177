"""Fetches a model's tokenizer and config files from the Hugging Face Hub, and never its weights."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import configs
from tokviz.engine.progress import Progress, Report
from tokviz.engine.wording import quoted

# In order of preference. A group is used if its first file exists.
VOCABULARY_FILES = (
    ("tokenizer.json",),
    ("tekken.json",),
    ("tokenizer.model",),
    ("spiece.model",),
    ("sentencepiece.bpe.model",),
    ("sentencepiece.model",),
    ("spm.model",),
    ("tiktoken.model",),
    ("qwen.tiktoken",),
    ("vocab.json", "merges.txt"),
    ("vocab.txt",),
)
_NAME = r"[A-Za-z0-9][\w.-]*"
_ID = re.compile(
    rf"(?:https://(?:huggingface\.co|hf\.co)/)?({_NAME}(?:/{_NAME})?)(?:(?:@|/tree/)(\S+?))?/?",
    re.ASCII,
)


def parse_id(text: str) -> tuple[str, str | None] | None:
    """The repository and revision in `owner/name`, `owner/name@revision` or a page's address."""
    match = _ID.fullmatch(text.strip())
    return (match[1], match[2]) if match else None


def fetch(repo_id: str, revision: str | None, report: Report) -> Path:
    """The folder in the Hub's cache that holds the files."""
    from huggingface_hub import hf_hub_download, list_repo_files

    report(Progress(f"Looking up {repo_id}"))
    try:
        names = _wanted(list_repo_files(repo_id, revision=revision))
        paths = [
            hf_hub_download(repo_id, name, revision=revision, tqdm_class=_bar(name, report))
            for name in names
        ]
    except Exception as error:  # the Hub's client raises errors of several libraries
        if folder := cached(repo_id, revision):
            return folder
        raise TokvizError(_explain(error, repo_id, revision)) from None
    if not paths:
        raise TokvizError(
            f"{repo_id} on the Hub has no tokenizer file. Open the model that it was made from, "
            "or download its GGUF file and open that."
        )
    return Path(str(paths[-1])).parent


def _wanted(available: Collection[str]) -> list[str]:
    """The vocabulary comes last, so that a cache which has it has the configs too."""
    group = next((group for group in VOCABULARY_FILES if group[0] in available), None)
    if group is None:
        return []
    templates = [
        n for n in available if re.fullmatch(rf"{configs.TEMPLATE_FOLDER}/[\w.-]+\.jinja", n)
    ]
    return [name for name in (*configs.FILE_NAMES, *templates, *group[::-1]) if name in available]


def cached(repo_id: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    for name, *_ in VOCABULARY_FILES:
        try:
            found = try_to_load_from_cache(repo_id, name, revision=revision)
        except ValueError:
            return None
        if isinstance(found, str):
            return Path(found).parent
    return None


def _bar(name: str, report: Report) -> Any:
    """A stand-in for the client's progress bar that reports to us and prints nothing."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]
            self.update(0)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(Progress(f"Downloading {name}", int(self.n), int(self.total or 0)))

    return Bar


def _explain(error: Exception, repo_id: str, revision: str | None) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return (
            f"{repo_id} is gated. Accept its terms at https://huggingface.co/{repo_id}, "
            "then sign in with `hf auth login`."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{repo_id} has no revision {quoted(revision)}. Check the branch, tag or commit."
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return (
            f"{quoted(repo_id, 100)} was not found as a file, a preset or a repository on the "
            "Hub. Check the spelling; for a private repository, sign in with `hf auth login`."
        )
    if isinstance(error, errors.HfHubHTTPError):
        return (
            f"{quoted(repo_id, 100)} is not a file or a preset, and the Hub answered it with "
            f"status {error.response.status_code}. Check the spelling, or try again later."
        )
    if isinstance(error, OSError) and error.filename:
        return (
            f"Cannot store {repo_id} in {error.filename}: {error.strerror}. "
            "Free that place, or set HF_HOME."
        )
    return (
        f"{quoted(repo_id, 100)} is not a file or in the cache, and the Hub cannot be reached. "
        "You may be offline: connect and unset HF_HUB_OFFLINE, or open a local copy."
    )
