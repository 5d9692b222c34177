"""A slot hears only from its latest job."""

import pytest
from PySide6.QtCore import QObject

from tokviz.ui.jobs.jobs import Job, Jobs


@pytest.mark.workers
@pytest.mark.parametrize("new_slot", [Jobs.slot_for_short_jobs, Jobs.slot_for_long_jobs])
def test_a_later_job_makes_the_running_and_the_waiting_one_stale(qtbot, new_slot):
    owner, answers = QObject(), []
    jobs = Jobs(owner)
    slot = new_slot(jobs)
    for number in (1, 2, 3):
        slot.run(Job(str, (number,), answers.append, answers.append))
    qtbot.waitUntil(lambda: not jobs.busy, timeout=60_000)
    jobs.shut_down()
    assert answers == ["3"]
