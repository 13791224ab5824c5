"""The page at `/`, as a translator handles it in Chromium."""

from contextlib import suppress

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.keys import Keys

from serve.harness import until

LAPTOP, PHONE = (1280, 800), (390, 660)
SUBMIT = Keys.CONTROL + Keys.ENTER

_IN_VIEW = """const [node] = arguments, box = node.getBoundingClientRect();
    const top = document.elementFromPoint(box.left + 2, (box.top + box.bottom) / 2);
    return box.top >= 0 && box.bottom <= innerHeight && node.contains(top);"""


class Page:
    """Things are named by CSS selectors. Each method waits for what it names."""

    def __init__(self, browser, url, size=LAPTOP):
        self.browser, self.width = browser, size[0]
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
        self.command("Emulation.setDeviceMetricsOverride", **screen, mobile=size == PHONE)
        browser.get(url)

    def command(self, name, **parameters):
        self.browser.execute_cdp_cmd(name, parameters)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def __getitem__(self, selector):
        return until(lambda: self.all(selector))[0]

    def texts(self, selector):
        """Of those that are shown; a box's is its value."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((one) => one.checkVisibility())
            .map((one) => one.matches("textarea, input") ? one.value : one.textContent)"""
        return self.browser.execute_script(script, selector)

    def shows(self, selector, *texts):
        with suppress(AssertionError):
            return until(lambda: self.texts(selector) == list(texts), 40)
        raise AssertionError(f"{selector} shows {self.texts(selector)}, and not {texts}")

    def idle(self):
        until(lambda: not self.texts("#busy"))

    def press(self, label, within="body"):
        def press():
            try:
                found = [one for one in self.all(f"{within} :is(button, a)") if one.text == label]
                return found and not self.click(found[0])
            except StaleElementReferenceException:
                return False

        until(press, 40)

    def click(self, element):
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def type(self, selector, *keys):
        """In place of what the box holds."""
        until(self[selector].is_displayed, 40)
        self[selector].send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)

    def translate(self, *lines):
        self["#text"].send_keys("\n".join(lines), SUBMIT)

    def is_in_view(self, selector):
        return self.browser.execute_script(_IN_VIEW, self[selector])

    def fits(self):
        """Nothing is wider than the screen, and no box hides any of its text."""
        return self.browser.execute_script(
            """const boxes = [...document.querySelectorAll("textarea")];
            return document.documentElement.scrollWidth <= arguments[0]
                && boxes.every((box) => box.scrollHeight <= box.clientHeight + 1)""",
            self.width,
        )

    def cut_off(self, *patterns):
        self.command("Network.enable")
        self.command("Network.setBlockedURLs", urls=list(patterns))

    def close_tab_and_return(self, url):
        old = self.browser.current_window_handle
        self.browser.switch_to.new_window("tab")
        new = self.browser.current_window_handle
        self.browser.switch_to.window(old)
        self.browser.close()
        self.browser.switch_to.window(new)
        self.browser.get(url)
