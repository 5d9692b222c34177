"""From a path, a preset or a Hub address to files on this computer, and opening those."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tokviz.engine.common.errors import TokvizError, reading
from tokviz.engine.common.progress import Report, silent
from tokviz.engine.common.resources import resource
from tokviz.engine.common.wording import quoted
from tokviz.engine.files.model_files import CONFIG_NAMES, STANDARD_NAMES
from tokviz.engine.formats.read import rank_files, roles
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.read.detect import NotATokenizer, read_file
from tokviz.engine.sources import catalogue, hub, hub_address, listing, model_folders, presets
from tokviz.engine.sources.hub_address import Address
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Source = str | os.PathLike[str]

_HASHED_BYTES = 2**26


class NotDownloaded(TokvizError):
    def __str__(self) -> str:
        return f"{self.args[0]} is not on this computer, and was not downloaded."


@dataclass(frozen=True)
class Location:
    path: Path  # a file or a folder
    source: str  # what finds it again
    name: str = ""  # to show in place of the file's
    variant: str = ""  # the one of tiktoken's encodings, where several share the file

    @property
    def folder(self) -> Path | None:
        """The model's folder, or None for a file that its neighbours' configs do not belong to."""
        if self.path.is_dir():
            with suppress(NotATokenizer):
                return model_folders.vocabulary_file(self.path).parent
            return self.path
        belongs = self.path.name in STANDARD_NAMES or self.path.name in CONFIG_NAMES
        return self.path.parent if belongs else None

    def open(self) -> Tokenizer:
        tokenizer = _open_path(self.path)
        if self.variant:
            tokenizer = rank_files.as_variant(tokenizer, self.variant)
        return tokenizer.with_metadata(name=self.name or tokenizer.meta.name, source=self.source)


def exists(source: Source) -> bool:
    """Tells whether the path exists. pathlib would raise for a long name or an unknown user."""
    return os.path.exists(os.path.expanduser(source))  # noqa: PTH110, PTH111


def checksum(path: Path) -> str:
    """Returns the SHA-256 of the file's first 64 MB."""
    with reading(path), path.open("rb") as file:
        return hashlib.sha256(file.read(_HASHED_BYTES)).hexdigest()


def locate(
    source: Source | None, report: Report = silent, *, download: bool = True, by_name: bool = False
) -> Location:
    """Finds the source's files, and downloads them if need be.

    A file or folder comes before a preset of the same name, and a preset before the Hub.
    With `by_name`, the source is never taken for a file.
    """
    source = "starter" if source is None else source
    if not by_name and exists(source):
        path = Path(source).expanduser().absolute()
        return Location(path, str(path))
    is_name = isinstance(source, str) and not _is_meant_as_path(source)
    if isinstance(source, str) and is_name:
        source = listing.as_listed(source)
        if source == "starter":
            return Location(resource("starter"), "starter", "starter")
        preset = presets.for_model(source)
        if preset in presets.OPENAI:
            return _locate_ranks(source, preset, report, download)
        if address := hub_address.parse(preset):
            _refuse_if_in_local_folder(source, address)
            return _locate_on_hub(source, address, report, download)
    near = listing.suggestion(os.fspath(source)) if is_name else ""
    raise TokvizError(
        f"There is no file or folder {quoted(os.fspath(source), 300)}. Check the path, or give "
        f"the Hub id of a model, such as openai-community/gpt2.{near}"
    )


def _is_meant_as_path(text: str) -> bool:
    if hub_address.names_the_site(text):
        return False
    first, *rest = text.partition("@")[0].rstrip("/").split("/")
    inside_local_folder = len(rest) > 1 and exists(first)
    lone_folder = not rest and text.endswith("/")
    return inside_local_folder or lone_folder or text.endswith(model_folders.SUFFIXES)


def _refuse_if_in_local_folder(source: str, address: Address) -> None:
    """Takes `out/x` for a missing path if `out` is a folder, unless it came from the Hub before.

    A look-up would send the name away, and might open a stranger's model in its place.
    """
    folder, slash, _ = source.partition("/")
    if not slash or hub_address.names_the_site(source) or address.revision:
        return
    if os.path.isdir(folder) and not hub.cached_files(address):  # noqa: PTH112 - as in `exists`
        raise TokvizError(
            f"There is no file or folder {quoted(source, 300)}. Check the path, or if you mean "
            f"the model on the Hub, write hf://{source}."
        )


def _locate_ranks(source: str, preset: str, report: Report, download: bool) -> Location:
    file = presets.file_of(preset)
    path = presets.fetch_ranks(file, report) if download else presets.cached_ranks(file)
    if path is None:
        raise NotDownloaded(source)
    return Location(path, source, source, "" if file == preset else preset)


def _locate_on_hub(source: str, address: Address, report: Report, download: bool) -> Location:
    preset = catalogue.preset_of(address.repo_id)
    full = address._replace(repo_id=preset.repository or preset.key) if preset else address
    try:
        path = hub.fetch_files(full, report) if download else hub.cached_files(full)
    except hub.Refused as error:
        if not (preset and preset.public_copy):
            raise
        copy = f"Or open {preset.public_copy}, a public copy that is not {preset.maker}'s own."
        raise hub.Refused(f"{error} {copy}") from None
    except hub.NotFound as error:
        raise TokvizError(f"{error}{'' if preset else listing.suggestion(source)}") from None
    if path is None:
        raise NotDownloaded(source)
    inside = PurePosixPath(address.path)
    label = Address(
        address.repo_id.rpartition("/")[2],
        address.revision if address.revision != "main" or "@" in source else None,
        inside.name if inside.name == path.name and inside.name != "tokenizer.json" else "",
    )
    return Location(path, source, str(label))


def _open_path(path: Path) -> Tokenizer:
    if path.is_dir():
        return _open_file(model_folders.vocabulary_file(path), beside=True)
    if path.name in CONFIG_NAMES:
        with suppress(NotATokenizer):
            return _open_path(path.parent)
    return _open_file(model_folders.first_part(path), beside=path.name in STANDARD_NAMES)


def _open_file(path: Path, *, beside: bool) -> Tokenizer:
    neighbours = Configs.read(path.parent) if beside else Configs(path.parent, {})
    tokenizer = read_file(path, neighbours)
    declared = bool(tokenizer.meta.roles or neighbours.role_tokens())
    if beside:
        tokenizer = neighbours.apply(tokenizer)
    name = tokenizer.meta.name
    if name == Metadata.name:
        name = path.parent.resolve().name if path.name in STANDARD_NAMES else path.stem
    path = tokenizer.meta.path or path
    return roles.guess(
        tokenizer.with_metadata(name=name or path.name, path=path, sha256=checksum(path)),
        declared=declared,
    )
