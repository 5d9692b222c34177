"""Keeps the window's work in a session of its own, and brings earlier sessions back."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QTimer

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.common.wording import first_few
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.jobs.messages import details_of
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.window.files.file_jobs import FileJobs
from tokviz.workspace.contents import SavedWorkspace
from tokviz.workspace.file import ChoicesRead, NotAWorkspace
from tokviz.workspace.sessions import Session, all_sessions, make_private, outdated_sessions
from tokviz.workspace.tokenizer_entries import is_named

_KEEP_EVERY = 1000  # milliseconds, at most


def lock(session: Session) -> QLockFile | None:
    """Locks the session, or returns None if a running window has it.

    The lock of a window that was killed does not count.
    """
    file = QLockFile(f"{session.path}.lock")
    file.setStaleLockTime(0)  # however long a window stays open
    in_use = not file.tryLock(0) and file.error() == QLockFile.LockError.LockFailedError
    if file.isLocked():
        with suppress(OSError):  # it names the user's machine, and is as private as the session
            Path(file.fileName()).chmod(0o600)
    return None if in_use else file


def discard(session: Session) -> bool:
    """Deletes the session, and returns False if a running window has it."""
    if held := lock(session):
        session.discard()
        held.unlock()
    return held is not None


class Autosave:
    """Writes the window's work to its session.

    A session is written only by the window that holds its lock, and only with its own work.
    """

    def __init__(
        self, workspace: Workspace, jobs: FileJobs, users_work: Callable[[], SavedWorkspace]
    ) -> None:
        self._workspace, self._jobs, self._users_work = workspace, jobs, users_work
        self.keeping = False  # only the program does; a window that a script opened does not
        self.session: Session | None = None  # until the work has changed, there may be none
        self._lock: QLockFile | None = None
        self._kept: SavedWorkspace | None = None  # the work as it was last written, or launched
        self._notes: list[str] = []
        self._slot = workspace.jobs.slot_for_short_jobs()
        self._timer = QTimer(workspace, singleShot=True, interval=_KEEP_EVERY)
        self._timer.timeout.connect(self._keep_in_background)

    def start(self, *, resume: bool, view: str | None = None) -> None:
        workspace, self.keeping, self._kept = self._workspace, True, self._users_work()
        for signal in (
            workspace.document_changed,
            workspace.options.changed,
            workspace.view_changed,
        ):
            signal.connect(self._keep_soon)
        # In a moment, when a lesson knows whether a new one is its own.
        workspace.tokenizers_changed.connect(
            workspace.jobs.later(0, self._keep_in_background).start
        )
        workspace.about_to_restore.connect(self._leave_session)
        workspace.about_to_replace.connect(self._keep_a_copy)
        for each in outdated_sessions():
            discard(each)
        make_private()
        sessions = all_sessions()
        if resume and sessions and (held := lock(sessions[0])):
            self._read(sessions[0], held, view)
        else:
            self._tell_of_unsaved()

    # Earlier sessions

    def reopen(self, session: Session) -> None:
        """Opens a session in place of the present one, which stays in the list."""
        if held := lock(session):
            self._read(session, held, None)
        else:
            self._workspace.notify(Notice("That session is open in another window.", "info"))

    def _read(self, session: Session, held: QLockFile, view: str | None) -> None:
        """Restores a session, its text first, as the tokenizers may take seconds."""
        workspace = self._workspace
        left_behind: list[Tokenizer] = []  # unsaved, but kept in the session that is being left

        def advance(progress: Progress) -> None:
            self._jobs.progress.show_progress(progress)
            if isinstance(progress, ChoicesRead):
                all_kept = self._leave_session()
                self._kept = None  # nothing is written while the two change places
                if all_kept:
                    left_behind.extend(entry.tokenizer for entry in workspace.opened.unsaved)
                choices = replace(progress.choices, view=view or progress.choices.view)
                workspace.restore_choices(choices, progress.text_file)
                self._kept = self._users_work()

        def finish(work: SavedWorkspace) -> None:
            self._timer.stop()
            self._kept = None
            for entry in workspace.opened.unsaved:
                if entry.tokenizer in left_behind:  # so it need not stay open beside the others
                    entry.saved = entry.tokenizer
            workspace.restore_tokenizers(work)
            # If something could not be opened, the file stays as it is and a new session begins.
            if self.keeping and not work.notes:
                self._take(session, held)
                if not work.remarks:
                    self._tell_of_unsaved()
            else:
                held.unlock()
            # A remark makes it differ from the present work, so a changed file is noted afresh.
            self._kept = replace(work, notes=[], downloadable=[])
            self._keep_soon()

        def fail(error: TokvizError) -> None:
            if isinstance(error, NotAWorkspace):
                notice = Notice(
                    f"The session is set aside as {session.set_aside()}. {error}", "error"
                )
            else:  # such as a crash, which says nothing about the file
                text = (
                    f"The session was not restored, and stays under File → Recent sessions. {error}"
                )
                again = ("Try again", partial(self.reopen, session))
                notice = Notice(text, "error", again, details_of(error))
            held.unlock()
            workspace.notify(notice)

        self._jobs.run(
            "Restoring the session",
            session.read,
            (),
            finish,
            on_progress=advance,
            on_error=fail,
        )

    def _tell_of_unsaved(self) -> None:
        for each in all_sessions():
            if each.summary.unsaved and (held := lock(each)):
                held.unlock()
                names = first_few(each.summary.unsaved, 3)
                text = f"An earlier session holds vocabularies that were never saved: {names}"
                self._workspace.notify(
                    Notice(text, "info", ("Reopen it", partial(self.reopen, each)))
                )
                return

    # The present one

    def keep_now(self) -> bool:
        """Writes without a worker, as for closing. True if all of the work is in the session."""
        self._timer.stop()
        unfinished = self._slot.busy
        self._slot.cancel()  # or an older state could be written after this one
        if not (self._note_change() or unfinished):
            return not self._notes
        assert self.session
        try:
            self._report(self.session.write(self._users_work()))
        except TokvizError as error:
            self._report([str(error)])
        return not self._notes

    def finish(self) -> None:
        self._take(None, None)
        self.keeping = False

    def _keep_a_copy(self) -> None:
        """Writes what was typed to a session of its own, as something is about to replace it.

        Vocabularies that would have to be embedded stay in the present session alone.
        """
        if not self.keeping:
            return
        work = self._users_work()
        named = [each for each in work.tokenizers if is_named(each.tokenizer)]
        try:
            Session.new().write(replace(work, tokenizers=named))
        except TokvizError as error:
            self._report([str(error)])
        else:
            text = "What you had typed is kept under File → Recent sessions."
            self._workspace.notify(Notice(text, "info"))

    def _leave_session(self) -> bool:
        """Writes and releases the session, and returns True if all of the work is kept."""
        all_kept = self.keep_now() and self.keeping
        self._take(None, None)
        return all_kept

    def _take(self, session: Session | None, held: QLockFile | None) -> None:
        if self._lock:
            self._lock.unlock()
        self.session, self._lock = session, held

    def _note_change(self) -> bool:
        """Tells whether there is something to write. If so, there is a session to write it to."""
        work = self._users_work()
        if not self.keeping or self._kept is None or (work == self._kept and not self._notes):
            return False
        if self.session is None:
            # Looking at another view does not yet make a launch worth keeping.
            if (
                replace(work, choices=replace(work.choices, view=self._kept.choices.view))
                == self._kept
            ):
                return False
            session = Session.new()
            self._take(session, lock(session))
        self._kept = work
        return True

    def _keep_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _keep_in_background(self) -> None:
        if self._note_change() and self.session:
            self._slot.run(
                Job(
                    self.session.write,
                    (self._kept,),
                    self._report,
                    lambda error: self._report([str(error)]),
                )
            )

    def _report(self, notes: list[str]) -> None:
        if notes and notes != self._notes:
            self._workspace.notify(
                Notice(" ".join(["The session is not fully kept.", *notes]), "error")
            )
        self._notes = notes
