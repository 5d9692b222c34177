import pytest
from PySide6.QtCore import QSettings

from tests.support.driver import Driver
from tokviz.ui.state import settings


@pytest.fixture
def app(qtbot, monkeypatch, tmp_path_factory):
    """The window with the starter vocabulary, and ways to use it as a person would."""
    path = str(tmp_path_factory.mktemp("settings") / "tokviz.ini")
    monkeypatch.setattr(settings, "store", lambda: QSettings(path, QSettings.Format.IniFormat))
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.close()
