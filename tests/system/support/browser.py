"""The live page in headless Chromium, used as a person does."""

import shutil

import numpy as np
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By

from support.daemon import wait_until
from support.web import decode

FLAGS = [
    "--headless=new",
    "--no-sandbox",  # which root cannot have
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Page:
    def __init__(self):
        assert shutil.which("chromedriver"), "run ./setup.sh, which installs Chromium"
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in FLAGS:
            options.add_argument(flag)
        # With a path, Selenium downloads no driver.
        service = webdriver.ChromeService(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(options, service)

    def resize(self, width, height, is_phone=False):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": is_phone})

    def set_theme(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, web, place=""):
        self.driver.get(f"{web.url}#token={web.token}")
        self.run("location.hash = arguments[0]", f"#/{place}")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector, text=""):
        """Waits for a visible, enabled element that has the text."""

        def look():
            try:
                found = self.driver.find_elements(By.CSS_SELECTOR, selector)
                usable = (one for one in found if one.is_displayed() and one.is_enabled())
                return next((one for one in usable if text in one.text), None)
            except StaleElementReferenceException:
                return None

        return wait_until(look, f"{selector} with '{text}'")

    def click(self, selector, text=""):
        self.find(selector, text).click()

    def type(self, selector, text):
        self.find(selector).send_keys(
            webdriver.Keys.CONTROL + "a" + webdriver.Keys.NULL, text, "\n"
        )

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def trace(self, *points, releases=True, button=0, kind="mouse"):
        """Presses at the first point and moves through the rest: fractions of the stage."""
        box = self.run("return document.querySelector('.stage').getBoundingClientRect()")
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        for index, (x, y) in enumerate(points):
            place = round(box["x"] + x * box["width"]), round(box["y"] + y * box["height"])
            actions.pointer_action.move_to_location(*place)
            if index == 0:
                actions.pointer_action.pointer_down(button)
        if releases:
            actions.pointer_action.pointer_up(button)
        actions.perform()

    def release(self):
        ActionChains(self.driver).release().perform()

    def picture(self):
        """The canvas's pixels, as RGB; None if it has none."""
        script = """const canvas = document.querySelector("canvas.picture");
            if (!canvas || !canvas.width) return null;
            const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return [canvas.height, canvas.width, Array.from(data)];"""
        found = self.run(script)
        return found and np.array(found[2]).reshape(*found[:2], 4)[:, :, :3]

    def wait_for_picture(self, condition=lambda picture: True):
        wait_until(lambda: (now := self.picture()) is not None and condition(now), "a picture")

    def look_at(self, selector):
        """An element as it is on the screen, as RGB."""
        return decode(self.find(selector).screenshot_as_png)[:, :, 2::-1]

    def script_errors(self):
        """Failed requests are left out, since the page reports those itself."""
        errors = [entry for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]
        return [entry["message"] for entry in errors if entry["source"] != "network"]
