import shutil

import pytest

from tests.support import data
from tests.support.browser import Reader, open_chromium


@pytest.fixture(scope="package")
def chromium():
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    data.need(browser, "chromium")
    data.need(driver, "chromedriver")
    with open_chromium() as session:
        yield session


@pytest.fixture
def reader(chromium, tmp_path):
    yield Reader(chromium, tmp_path)
    assert chromium.get_log("browser") == []  # no error, and nothing that the policy blocked
