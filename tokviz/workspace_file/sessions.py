"""The workspaces that windows keep by themselves, one file for each."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from secrets import token_hex

from platformdirs import user_state_path

from tokviz.engine.text.examples import examples
from tokviz.engine.text.output_files import write_files
from tokviz.workspace_file.contents import SavedWorkspace
from tokviz.workspace_file.file import SUFFIX, write_workspace
from tokviz.workspace_file.options.specials import SpecialsOptions

_MOST_DISPOSABLE = 10
_BEGINNING = 60  # characters


@dataclass(frozen=True)
class Summary:
    """Kept beside a session, so that listing sessions reads no text or vocabulary."""

    beginning: str = ""  # of the text
    unsaved: list[str] = field(default_factory=list)  # names of tokenizers
    disposable: bool = False  # it holds nothing that cannot be had again


@dataclass(frozen=True)
class Session:
    path: Path

    @staticmethod
    def new() -> "Session":
        return Session(_folder() / f"{datetime.now():%Y%m%d-%H%M%S}-{token_hex(3)}{SUFFIX}")

    @property
    def changed_at(self) -> float:
        """0 if another window has just discarded it."""
        with suppress(OSError):
            return self.path.stat().st_mtime
        return 0

    @property
    def summary(self) -> Summary:
        with suppress(OSError, ValueError, TypeError):
            return Summary(**json.loads(self._summary_path.read_bytes()))
        return Summary()

    @property
    def _summary_path(self) -> Path:
        return self.path.with_suffix(".summary")

    def write(self, work: SavedWorkspace, text_is_in_a_file: bool) -> list[str]:
        """Gives notes on anything that could not be stored."""
        text, specials = work.choices.text, work.choices.view_options.specials
        unsaved = [each.tokenizer.meta.name for each in work.tokenizers if each.unsaved]
        typed = text.strip() and not text_is_in_a_file and text not in examples().values()
        disposable = not (unsaved or typed) and specials == SpecialsOptions(kind=specials.kind)
        summary = Summary(text[:_BEGINNING], unsaved, disposable)
        # With no summary a session is never disposable, so a kill between the two loses nothing.
        with suppress(OSError):
            self._summary_path.unlink()
        notes = write_workspace(work, self.path)
        write_files({self._summary_path: json.dumps(asdict(summary)).encode()})
        return notes

    def discard(self) -> None:
        for path in (self.path, self._summary_path):
            with suppress(OSError):
                path.unlink()

    def set_aside(self) -> Path:
        """Takes it out of the list, and gives its new place."""
        place = self.path.parent.with_name(f"unreadable-{self.path.name}")
        try:
            self.path.replace(place)
        except OSError:
            return self.path
        self.discard()
        return place


def all_sessions() -> list[Session]:
    """From the one changed last."""
    _adopt_earlier_sessions()
    sessions = map(Session, _folder().glob(f"*{SUFFIX}"))
    return sorted(sessions, key=lambda each: each.changed_at, reverse=True)


def outdated_sessions() -> list[Session]:
    return [each for each in all_sessions() if each.summary.disposable][_MOST_DISPOSABLE:]


def _folder() -> Path:
    folder = user_state_path("tokviz") / "sessions"
    with suppress(OSError):  # writing says so, if it matters
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _adopt_earlier_sessions() -> None:
    """Version 0.1 kept two files for all windows together."""
    for name in ("previous", "last"):
        with suppress(OSError):
            _folder().with_name(f"{name}{SUFFIX}").rename(Session.new().path)
