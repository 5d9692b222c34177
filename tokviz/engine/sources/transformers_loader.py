"""Has `AutoTokenizer` load a model's folder or Hub id, and reads back what it built."""

import re
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.read.detect import NotATokenizer
from tokviz.engine.sources import interpreters, locating, model_folders, read_back
from tokviz.engine.sources.locating import Location
from tokviz.engine.sources.read_back import Description
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_SNAPSHOT = re.compile(r".*/models--([^/]+)/snapshots/([^/]+)/?(.*)")
_LONGEST_ERROR = 400  # characters


class NotInstalled(TokvizError):
    def __str__(self) -> str:
        return (
            f"transformers is not installed in {self.args[0] or sys.executable}. Install tokviz "
            "with its `reference` extra, or choose the Python that you use transformers with."
        )


def load(location: Location, python: str | None, *, download: bool) -> Tokenizer:
    folder = location.folder
    if folder is None:
        raise TokvizError(
            f"transformers loads a model's folder or a Hub id, and {location.source} is a single "
            "file. Give the model's folder, or use the file loader."
        )
    beside = Configs.read(folder)
    documents = {name: node.value for name, node in beside.files.items()}
    built = read_back.from_transformers(_describe(location, folder, python, download), documents)
    if _names_own_class(beside):
        built = built.with_metadata(
            unread="The model brings a tokenizer class of its own, which was not run. These are "
            "the ids without `trust_remote_code`."
        )
    with suppress(NotATokenizer):  # some classes read files that tokviz does not know
        path = model_folders.vocabulary_file(folder)
        built = built.with_metadata(path=path, sha256=locating.checksum(path))
    return built.with_metadata(
        name=name_of(location.name or folder.resolve().name, built.meta.built_by),
        source=location.source,
        loader="transformers",
        python=python,
    )


def name_of(model: str, library: str) -> str:
    return f"{model} ({library})"


def _names_own_class(beside: Configs) -> bool:
    classes = beside.option("auto_map")
    return bool(classes.get("AutoTokenizer") if isinstance(classes, dict) else classes)


def _describe(location: Location, folder: Path, python: str | None, download: bool) -> Description:
    if python is None and find_spec("transformers") is None:
        raise NotInstalled(python)
    name, options = str(folder), {}
    # Some of transformers' rules go by the Hub id, so it must not be given only the cached folder.
    snapshot = not locating.exists(location.source) and _SNAPSHOT.fullmatch(folder.as_posix())
    if snapshot:
        name = snapshot[1].replace("--", "/")
        options = {"revision": snapshot[2], "subfolder": snapshot[3]}
    request = {"name": name, "options": options, "texts": read_back.SAMPLE_TEXTS}
    answer = interpreters.ask(request, python, offline=not (snapshot and download))
    match answer.get("failure"):
        case "not installed":
            raise NotInstalled(python)
        case "own code":
            raise TokvizError(
                f"{name} needs tokenizer code of its own, which tokviz never runs. If you trust "
                "it, load it in your script and give the object to `tokviz.load` or `tokviz.show`."
            )
        case "error":
            cause = " ".join(answer["error"].split())[:_LONGEST_ERROR].rstrip(".")
            raise TokvizError(
                f"{answer['library']} cannot load {name}: {cause}. Try the file loader, or "
                "another version of transformers."
            )
    return answer
