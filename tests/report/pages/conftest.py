import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from tests.support import data
from tests.support.browser import Reader


@pytest.fixture(scope="package")
def chromium():
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    data.need(browser, "chromium")
    data.need(driver, "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    flags = ["--headless=new", "--disable-background-networking", "--disable-component-update"]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    # Given the driver's path, selenium downloads nothing.
    with webdriver.Chrome(options, Service(driver)) as session:
        yield session


@pytest.fixture
def reader(chromium, tmp_path):
    yield Reader(chromium, tmp_path)
    assert chromium.get_log("browser") == []  # no error, and nothing that the policy blocked
