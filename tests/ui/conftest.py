import pytest
from PySide6.QtCore import QSettings

from tests.support.driver import Driver


@pytest.fixture
def app(qtbot, monkeypatch):
    """The window with the starter vocabulary, and ways to use it as a person would."""
    QSettings("tokviz", "tokviz").clear()
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.close()
