import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from serve.harness import NEW, OLD, SOURCE, TARGET, until

MARKUP = '<img src="x" onerror="document.title=1"><script src="x"></script>'


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--no-proxy-server"):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def elements(browser, names):
    return [browser.find_element("id", name) for name in names.split()]


def assert_loads_only_from(browser, url):
    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert {entry["name"].startswith(f"{url}/") for entry in loaded} == {True}
    # The page's policy would block anything else, and the console would say so.
    assert browser.get_log("browser") == []


def test_translate_and_correct_with_markup_staying_text(browser, server):
    browser.get(server.url)
    live, source, target, save, message = elements(browser, "live source target save message")
    until(lambda: live.text == f"Live: {NEW}")
    assert not save.is_enabled()
    source.send_keys(SOURCE + MARKUP)
    browser.find_element("id", "translate").click()
    assert until(lambda: target.get_property("value")) == TARGET + MARKUP
    target.send_keys(" <i>é</i>")
    save.click()
    assert until(lambda: message.text) == "Saved."
    assert server.edits()[-1][1:] == (SOURCE + MARKUP, f"{TARGET}{MARKUP} <i>é</i>")
    target.send_keys("!", Keys.CONTROL, Keys.ENTER)
    until(lambda: message.text == "Saved in place of the earlier correction.")
    source.send_keys("changed")
    assert not save.is_enabled()
    assert browser.title == "freshmt"
    assert browser.find_elements("css selector", "body img, body script, body i") == []
    assert_loads_only_from(browser, server.url)


def test_the_api_docs_load_nothing_from_elsewhere(browser, server):
    browser.get(f"{server.url}/docs")
    until(lambda: "/v1/translate" in browser.find_element("tag name", "body").text)
    assert_loads_only_from(browser, server.url)


def test_another_page_can_neither_post_nor_translate(browser, server):
    def count(route):
        return server.metric("freshmt_requests_total", route=route, status="403")

    # Another port is another origin.
    handler = partial(SimpleHTTPRequestHandler, directory=server.folder / "live")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever).start()
        try:
            browser.get(f"http://127.0.0.1:{other.server_port}/")
        finally:
            other.shutdown()
    routes = "other", "/MtRestService/TranslateJson"
    edits, refused = server.edits(), list(map(count, routes))
    script = """const [url, done] = arguments, mode = "no-cors";
        const body = new URLSearchParams({q: "a", s: "b", source: "en", target: "fr"});
        Promise.allSettled([
            fetch(`${url}/suggest`, {mode, method: "POST", body}),
            fetch(`${url}/MtRestService/TranslateJson?input=a`, {mode}),
        ]).then(() => done());"""
    browser.execute_async_script(script, server.url)
    assert list(map(count, routes)) == [before + 1 for before in refused]
    assert server.edits() == edits
    browser.get("about:blank")
    browser.get_log("browser")


def test_the_page_asks_for_a_key_and_follows_a_swap(browser, copied, serve):
    server = serve(copied(api_key="clé")).ready()
    browser.get(server.url)
    live, key = elements(browser, "live key")
    until(key.is_displayed)
    key.send_keys("clé", Keys.TAB)
    until(lambda: live.text == f"Live: {NEW}")
    server.switch(OLD)
    until(lambda: live.text == f"Live: {OLD}")
    browser.get("about:blank")
    browser.get_log("browser")
