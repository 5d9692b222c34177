import pytest
from PySide6.QtCore import QSettings

from tests.support import warm_start
from tests.support.driver import Driver
from tests.support.local_worker import LocalWorker, shorten_pauses
from tokviz.ui.jobs import jobs
from tokviz.ui.state import settings


@pytest.fixture(autouse=True)
def local_workers(request, monkeypatch):
    """Runs jobs in this process, unless the test is marked `workers`."""
    shorten_pauses(monkeypatch.setattr)
    if not (marker := request.node.get_closest_marker("workers")):
        monkeypatch.setattr(jobs, "WorkerProcess", LocalWorker)
    elif not marker.kwargs.get("cold"):
        warm_start.start_workers_warm(monkeypatch)


@pytest.fixture
def app(qtbot, monkeypatch, tmp_path_factory):
    """The window with the starter vocabulary, and ways to use it as a person would."""
    path = str(tmp_path_factory.mktemp("settings") / "tokviz.ini")
    monkeypatch.setattr(settings, "store", lambda: QSettings(path, QSettings.Format.IniFormat))
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.close()
