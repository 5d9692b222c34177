"""The workspaces that windows keep by themselves, one file for each."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from secrets import token_hex

from platformdirs import user_state_path

from tokviz.engine.common.progress import Report, silent
from tokviz.engine.corpus.examples import examples
from tokviz.engine.files.atomic import replace_files
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.workspace.contents import SavedWorkspace
from tokviz.workspace.file import SUFFIX, read_workspace, write_workspace
from tokviz.workspace.options import SpecialsOptions

_MOST_DISPOSABLE = 10
_BEGINNING = 60  # characters


@dataclass(frozen=True)
class Summary:
    """What the list of sessions shows of one.

    It is kept beside the session, so that listing reads no text or vocabulary.
    """

    beginning: str = ""  # of the text, or else the name of the file that it is in
    unsaved: list[str] = field(default_factory=list)  # names of tokenizers
    disposable: bool = False  # it holds nothing that cannot be had again

    @staticmethod
    def of(work: SavedWorkspace) -> "Summary":
        text, options = work.choices.text, work.choices.view_options
        unsaved = [each.tokenizer.meta.name for each in work.tokenizers if each.unsaved]
        own_text = not work.text_file and not is_sample(text)
        own_corpus = options.train.own_text != text and not is_sample(options.train.own_text)
        own_chat = options.specials != SpecialsOptions(kind=options.specials.kind)
        beginning = work.text_file.path.name if work.text_file else text[:_BEGINNING]
        return Summary(beginning, unsaved, not (unsaved or own_text or own_corpus or own_chat))


@dataclass(frozen=True)
class Session:
    path: Path

    @staticmethod
    def new() -> "Session":
        return Session(_folder() / f"{datetime.now():%Y%m%d-%H%M%S}-{token_hex(3)}{SUFFIX}")

    @property
    def changed_at(self) -> float:
        """The time of the last change, or 0 if another window has just discarded it."""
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

    def read(self, report: Report = silent) -> SavedWorkspace:
        """Gives the work, with the text of the file that it names, if it names one."""
        return read_workspace(self.path, report, as_session=True)

    def write(self, work: SavedWorkspace) -> list[str]:
        """Writes the work, and gives notes on anything that could not be stored."""
        # With no summary a session is never disposable, so a kill between the two loses nothing.
        with suppress(OSError):
            self._summary_path.unlink()
        notes = write_workspace(work, self.path, as_session=True)
        summary = json.dumps(asdict(Summary.of(work)))
        replace_files({self._summary_path: summary.encode()}, private=True)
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
    """Lists the sessions, beginning with the one changed last."""
    _adopt_earlier_sessions()
    sessions = map(Session, _folder().glob(f"*{SUFFIX}"))
    return sorted(sessions, key=lambda each: each.changed_at, reverse=True)


def outdated_sessions() -> list[Session]:
    """Lists the disposable sessions beyond the newest few."""
    return [each for each in all_sessions() if each.summary.disposable][_MOST_DISPOSABLE:]


def is_sample(text: str) -> bool:
    """Tells whether the text is blank or comes with tokviz, so that it is none of the user's
    work.
    """
    return not text.strip() or text in _samples()


@cache
def _samples() -> set[str]:
    corpora = (book.corpus for book in TEXTBOOKS.values())
    return {*examples().values(), *corpora, SpecialsOptions().typed}


def make_private() -> None:
    """Takes others' access away from what is there, as earlier versions left it readable."""
    folder = _folder()
    files = (*folder.glob("*"), *folder.parent.glob(f"*{SUFFIX}"))
    modes = {folder.parent: 0o700, folder: 0o700}
    modes |= {each: 0o600 for each in files if each.is_file()}
    for path, mode in modes.items():
        with suppress(OSError):  # some file systems have no modes
            path.chmod(mode)


def _folder() -> Path:
    folder = user_state_path("tokviz") / "sessions"
    with suppress(OSError):  # writing says so, if it matters
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def _adopt_earlier_sessions() -> None:
    """Moves in the two files that version 0.1 kept for all windows together."""
    for name in ("previous", "last"):
        with suppress(OSError):
            _folder().with_name(f"{name}{SUFFIX}").rename(Session.new().path)
