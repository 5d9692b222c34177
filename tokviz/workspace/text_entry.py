"""A text file in a session, which is named and not copied, as it may be large or private."""

import hashlib
import os
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.files.decoding import WINDOW_BYTES, read_text
from tokviz.engine.formats.schema.json_nodes import JsonNode
from tokviz.workspace.contents import OpenedFile, SavedWorkspace


def entry_of(file: OpenedFile) -> dict[str, str]:
    """Gives what finds the file again, and tells whether its text is still the same."""
    return {"path": str(file.path), "encoding": file.encoding, "sha256": _checksum(file.text)}


def read_named(entry: JsonNode, work: SavedWorkspace) -> OpenedFile | None:
    """Reads the file as it is now. A change or a failure is noted in `work`."""
    path = Path(entry["path"].of(str))
    encoding, checksum = entry["encoding"].of(str), entry["sha256"].of(str)
    if not os.path.isfile(path):  # noqa: PTH113 - pathlib raises for a folder that is locked
        work.notes.append(f"The text was in {path}, which is no longer there.")
        return None
    try:
        file = read_text(path, encoding, WINDOW_BYTES)
        if _checksum(file.text) != checksum:
            file = read_text(path, None, WINDOW_BYTES)  # its encoding may be another now
    except TokvizError as error:
        work.notes.append(f"The text is left out. {error}")
        return None
    if _checksum(file.text) != checksum:
        work.remarks.append(f"{path} has changed, and is shown as it is now.")
        if file.note:
            work.remarks.append(file.note)
    return OpenedFile(path, file.text, file.encoding)


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
