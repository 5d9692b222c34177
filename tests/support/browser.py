"""Reads a saved page in a real browser."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By


def open_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["--headless=new", "--disable-background-networking", "--disable-component-update"]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    # Given the driver's path, selenium downloads nothing.
    return webdriver.Chrome(options, Service(shutil.which("chromedriver")))


class Reader:
    """Sees only what is displayed."""

    def __init__(self, chromium, folder):
        self.browser, self.path = chromium, folder / "page.html"

    def open(self, page=None, width=1100):
        if page:
            self.path.write_text(page, "utf-8")
        screen = {"width": width, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.browser.get(self.path.as_uri())

    def texts(self, selector):
        return self.browser.execute_script(
            """return [...document.querySelectorAll(arguments[0])]
                .filter((each) => each.checkVisibility({visibilityProperty: true}))
                .map((each) => each.textContent.trim())""",
            selector,
        )

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def click(self, selector):
        self.browser.find_element(By.CSS_SELECTOR, selector).click()

    @property
    def place(self):
        return tuple(map(int, self.texts("#place")[0].split("/")))

    def on_every_stop(self, selector):
        seen = [self.texts(selector)]
        for _ in range(self.place[1] - self.place[0]):
            self.browser.execute_script("document.getElementById('next').click()")
            seen.append(self.texts(selector))
        return seen

    def printed(self):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        text = self.browser.execute_script("return document.body.innerText")
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
        return text

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def retype(self, text):
        box = self.browser.find_element(By.ID, "text")
        box.send_keys(Keys.CONTROL, "a")
        box.send_keys(Keys.DELETE, text)

    def paste(self, text):
        """For what the driver cannot type, such as an emoji."""
        self.run(
            """const box = document.getElementById("text");
            box.value = arguments[0];
            box.dispatchEvent(new Event("input"))""",
            text,
        )

    @property
    def ids(self):
        return list(map(int, self.run("return document.getElementById('ids').textContent").split()))

    @property
    def width(self):
        return self.run("return document.documentElement.scrollWidth")
