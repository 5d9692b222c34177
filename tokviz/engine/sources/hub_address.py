"""The ways in which people write a place on the Hugging Face Hub."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_NAME = r"[A-Za-z0-9][\w.-]*"
_PULL_REQUEST = r"refs/(?:pr|convert)/[\w.-]+"  # the only revisions whose slashes go unescaped
_REVISION = rf"(?P<revision>{_PULL_REQUEST}|[^/]+)"
_PATH = r"(?:/(?P<path>.+))?"
_FORMS = tuple(
    re.compile(form, re.ASCII)
    for form in (
        rf"(?P<repo>{_NAME}(?:/{_NAME})?)/(?:tree|blob|resolve|raw|commit)/{_REVISION}{_PATH}",
        rf"hf://(?:models/)?(?P<repo>{_NAME}(?:/{_NAME})?)(?:@{_REVISION})?{_PATH}",
        rf"(?P<repo>{_NAME}(?:/{_NAME})?)(?:/(?P<path>[\w./-]+))?(?:@(?P<revision>\S+))?",
    )
)
_SITE = re.compile(r"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/", re.IGNORECASE)
_NOT_A_MODEL = re.compile(r"(?:hf://)?(?:datasets|spaces)/")


class Address(NamedTuple):
    repo_id: str
    revision: str | None = None
    path: str = ""  # of a folder or a file inside the repository

    def __str__(self) -> str:
        place = f"{self.repo_id}/{self.path}" if self.path else self.repo_id
        return f"{place}@{self.revision}" if self.revision else place

    def with_path_as_revision(self) -> "Address":
        """Reads `/tree/team/draft` as the branch `team/draft`, and not as the folder `draft`."""
        return Address(self.repo_id, f"{self.revision}/{self.path}")


def names_the_site(text: str) -> bool:
    """Tells whether this can only be meant for the Hub, and not as a path."""
    return bool(_SITE.match(text)) or text.startswith("hf://")


def parse(text: str) -> Address | None:
    """Reads `owner/name/folder@revision`, an `hf://` path, or the address of a page or a file."""
    text = text.strip()
    if site := _SITE.match(text):
        text = re.split(r"[?#]", text[site.end() :])[0]
    if _NOT_A_MODEL.match(text):
        return None
    match = next(filter(None, (form.fullmatch(text.rstrip("/")) for form in _FORMS)), None)
    if match is None:
        return None
    path = unquote(match["path"] or "")
    if path and {"", ".", ".."} & set(re.split(r"[/\\]", path)):
        return None
    return Address(match["repo"], unquote(match["revision"] or "") or None, path)
