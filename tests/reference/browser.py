"""Chromium and Firefox, each driven as a reader would drive it."""

import base64
import io
import os
import shutil
import time

from pypdf import PdfReader
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

BROWSERS = ["chromium", "firefox"]
DESKTOP = (1280, 900)
PHONE = (390, 800)


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on the PATH"
    return path


def start(name, downloads):
    """A headless browser that can resolve no host."""
    os.environ["SE_OFFLINE"] = "true"
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in ["headless", "no-sandbox", "disable-gpu", "host-resolver-rules=MAP * ~NOTFOUND"]:
            options.add_argument(f"--{flag}")
        allowed = {"profile.default_content_setting_values.automatic_downloads": 1}
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)} | allowed)
        launch, service = webdriver.Chrome, webdriver.ChromeService(program("chromedriver"))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr")
        options.add_argument("-headless")
        options.set_preference("network.dns.disabled", True)
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        options.set_preference("browser.download.viewableInternally.enabledTypes", "")
        launch, service = webdriver.Firefox, webdriver.FirefoxService(program("geckodriver"))
    options.enable_bidi = True
    return launch(options=options, service=service)


class Page:
    def __init__(self, name, downloads):
        self.driver, self.downloads = start(name, downloads), downloads
        self.errors = []
        self.driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))
        # The page's policy forbids every request, and so reports any.
        self.driver.script.pin("() => addEventListener('securitypolicyviolation', (e) => reportError(e.blockedURI))")

    def open(self, path, size=DESKTOP):
        self.driver.get("about:blank")
        viewport = {"width": size[0], "height": size[1]}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)
        self.driver.get(path.as_uri())
        assert self.run("return innerWidth") == size[0]

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def each(self, selector, expression):
        """The value of an expression in `node`, for each match."""
        return self.run(f"return [...document.querySelectorAll(arguments[0])].map((node) => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, r"node.textContent.replaceAll('\u00a0', ' ')")

    def text(self, selector):
        return self.texts(selector)[0]

    def boxes(self, selector):
        return self.each(selector, "node.getBoundingClientRect().toJSON()")

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center'})", self.find(selector))
        self.find(selector).click()

    def fill(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a")
        self.find(selector).send_keys(Keys.DELETE, text)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(150):
            self.press(Keys.TAB)
            if self.run("return document.activeElement.matches(arguments[0])", selector):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    def download(self, name, act):
        """The file that an action saves."""
        path = self.downloads / name
        path.unlink(missing_ok=True)
        act()
        until(lambda: path.exists() and path.stat().st_size > 0 and not list(self.downloads.glob("*.part")))
        return path

    def printed(self):
        """The text on paper, with every gap as one space."""
        pages = PdfReader(io.BytesIO(base64.b64decode(self.driver.print_page()))).pages
        return " ".join(" ".join(page.extract_text() for page in pages).split())


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
