"""What can be opened by name: what is on this computer, the catalogue, and the Hub's search."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tokviz.engine.common.wording import first_few
from tokviz.engine.files.model_files import STANDARD_NAMES, entries
from tokviz.engine.sources import catalogue, hub, model_folders, presets
from tokviz.engine.sources.catalogue import Preset

Access = Literal["offline", "download", "login"]
ACCESS_WORDS: dict[Access, str] = {
    "offline": "opens offline",
    "download": "downloads once",
    "login": "needs a Hub login",
}
_MOST_SUGGESTED = 4


@dataclass(frozen=True)
class Listed:
    name: str
    source: str  # what `load` takes
    about: str
    access: Access
    names: Sequence[str] = ()  # that a search finds it by
    copy_of: str = ""  # the source of the gated model that this is a public copy of


def cached_models() -> Iterator[Listed]:
    """Yields the tokenizers and the GGUF files in the Hugging Face cache."""
    from huggingface_hub import constants

    root, about = Path(constants.HF_HUB_CACHE), "In the Hugging Face cache"
    for folder in (root / name for name in entries(root) if name.startswith("models--")):
        repository = folder.name.removeprefix("models--").replace("--", "/")
        for revision, snapshot in _snapshots(folder):
            source = repository if revision == "main" else f"{repository}@{revision}"
            places = (snapshot, snapshot / model_folders.TOKENIZER_FOLDER)
            if any(model_folders.standard_file(place) for place in places):
                yield Listed(source, source, about, "offline", [source])
            for path in model_folders.candidates(snapshot, ".gguf"):
                yield Listed(path.name, str(path), about, "offline", [path.name, repository])


def _snapshots(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yields each branch or tag of a cached repository, with the folder of its files."""
    for revision in entries(folder / "refs"):
        with suppress(OSError, ValueError):
            snapshot = folder / "snapshots" / (folder / "refs" / revision).read_text().strip()
            if entries(snapshot):
                yield revision, snapshot


def _has_ranks(name: str) -> bool:
    encoding = presets.for_model(name)
    return encoding in presets.OPENAI and bool(presets.cached_ranks(presets.file_of(encoding)))


def _of_preset(preset: Preset, cached: set[str]) -> Iterator[Listed]:
    access: Access = "login" if preset.public_copy else "download"
    if preset.key == "starter" or preset.repository in cached or _has_ranks(preset.key):
        access = "offline"
    about = " · ".join(filter(None, (preset.maker, preset.repository, preset.also)))
    yield Listed(preset.name, preset.key, about, access, preset.names)
    if copy := preset.public_copy:
        about = f"Uploaded by {copy.partition('/')[0]}, not by {preset.maker} · {copy}"
        access = "offline" if copy in cached else "download"
        names = [*preset.names, copy]
        yield Listed(f"{preset.name}, a public copy", copy, about, access, names, preset.key)


def _of_recent(source: str, cached: set[str]) -> Listed | None:
    path = Path(source)
    if not path.is_absolute():
        access: Access = "offline" if source in cached or _has_ranks(source) else "download"
        return Listed(source, source, "Opened before", access, [source])
    name = path.parent.name if path.name in STANDARD_NAMES else path.name
    return Listed(name, source, source, "offline", [name]) if os.path.exists(path) else None  # noqa: PTH110


def known_models(recent: Sequence[str] = ()) -> list[Listed]:
    """Lists each tokenizer once, without a look at the network: the `recent` sources come first."""
    cached = list(cached_models())
    sources = {each.source for each in cached}
    known = {each.source: each for each in cached}
    catalogued: dict[str, Listed] = {}
    for preset in catalogue.presets().values():
        known.pop(preset.repository, None)
        catalogued |= {each.source: each for each in _of_preset(preset, sources)}
    known = catalogued | {
        source: each for source, each in known.items() if source not in catalogued
    }
    earlier = []
    for source in recent:
        preset_named = catalogue.preset_of(source)
        earlier.append(
            known.get(preset_named.key if preset_named else source) or _of_recent(source, sources)
        )
    return list({each.source: each for each in (*filter(None, earlier), *known.values())}.values())


def found_by(query: str, models: Sequence[Listed]) -> list[Listed]:
    """Returns the models that the query names, the closest first."""
    wanted = presets.for_model("-".join(query.lower().split()))
    return catalogue.matching(wanted, models, lambda each: each.names)


def on_the_hub(query: str) -> list[Listed]:
    """Asks the Hub, which is sent the query and nothing else."""
    cached, found = {each.source for each in cached_models()}, []
    for repository, is_gated, downloads in hub.search(query):
        access: Access = "login" if is_gated else "download"
        about = f"{downloads:,} downloads last month"
        found.append(
            Listed(repository, repository, about, "offline" if repository in cached else access)
        )
    return found


def as_listed(source: str) -> str:
    """Gives a name as the catalogue or the cache spells it, or as it is if they do not have it."""
    if preset := catalogue.preset_of(source):
        return preset.repository if "/" in source else preset.key
    if "/" not in source:
        model = "-".join(source.lower().split())
        return model if presets.for_model(model) != model else source
    cached = [each.source for each in cached_models() if each.source.lower() == source.lower()]
    return cached[0] if cached and source not in cached else source


def suggestion(name: str) -> str:
    """Words the known names that are near one that was not found, after a space, if any are."""
    models = [each for each in known_models() if not each.copy_of and each.source != name]
    near = [each.source for each in found_by(name.rpartition("/")[2], models)]
    return f" Did you mean {first_few(near, _MOST_SUGGESTED)}?" if near else ""
