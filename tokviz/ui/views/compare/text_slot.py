"""Where a job on the text runs."""

from tokviz.ui.jobs.jobs import Job, Jobs

_LONGEST_SHORT_TEXT = 20_000  # characters


class TextSlot:
    """Runs a job on a short text in the process that stays, which can keep up with typing."""

    def __init__(self, jobs: Jobs) -> None:
        self._short, self._long = jobs.slot_for_short_jobs(), jobs.slot_for_long_jobs()

    def run_if_new(self, job: Job, text: str) -> bool:
        """Runs the job and returns True, unless this call is the one that ran last."""
        slot = self._short if len(text) <= _LONGEST_SHORT_TEXT else self._long
        if slot.has_run(job.function, job.arguments):
            return False
        self.forget()
        slot.run(job)
        return True

    def forget(self) -> None:
        self._short.forget()
        self._long.forget()
