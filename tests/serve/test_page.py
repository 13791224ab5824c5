import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium.webdriver.common.keys import Keys

import toy
from engines.neural.conftest import both_engines, tiny  # noqa: F401
from serve.browser import LAPTOP, PHONE, SUBMIT, Page
from serve.harness import NEW, OLD, SOURCE, TARGET, Server, until

MARKUP = '<img src="x" onerror="document.title=1"><script src="x"></script>'
FIRST, SECOND = ".segment:nth-child(1)", ".segment:nth-child(2)"
NO_KEY = "The API key is missing or wrong."


@pytest.fixture
def browser(chromium):
    """Each test leaves no text kept, and no error in a script."""
    yield chromium
    origin = chromium.execute_script("sessionStorage.clear(); return origin")
    chromium.get("about:blank")
    chromium.execute_cdp_cmd(
        "Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"}
    )
    chromium.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
    assert [one for one in chromium.get_log("browser") if one["source"] != "network"] == []


@pytest.fixture
def page(browser, server):
    page = Page(browser, server.url)
    page.shows("#live", f"Live: {NEW}")
    return page


@pytest.fixture(scope="module")
def both(chromium, both_engines, tmp_path_factory):  # noqa: F811
    folder = toy.copy_project(both_engines, tmp_path_factory.mktemp("page") / "project")
    with closing(Server(folder)) as server:
        yield server


@pytest.fixture
def many(tmp_path):
    """Each project is named, and keyed, by its target language."""
    for name in "he", "fr":
        toy.make_project(tmp_path / name, target=name, server={"api_key": name})
    with closing(Server(tmp_path, None, "he", "fr")) as server:
        yield server


def newest(server):
    return server.http.get("/v1/post-edits?limit=1").json()["edits"][0]


def assert_loads_only_from(browser, url):
    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert {entry["name"].startswith(f"{url}/") for entry in loaded} == {True}
    # The page's policy would block anything else, and the console would say so.
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_translators_round_with_both_engines(browser, both, size, tmp_path):
    page, source = Page(browser, both.url, size), f"The {toy.word(size[0])} bur the %(name)s."
    page.shows("#live", "Live: smt-0001, nmt-0001")
    known, remembered = toy.pairs(16, 1)[size == PHONE]
    page.translate(source, known)
    page.shows(".about .badge", "Phrase-based · smt-0001", "Memory")
    page.shows(f"{SECOND} .target", remembered)
    left, right = (page[f"{FIRST} .{side}"].rect for side in ("source", "target"))
    assert (left["y"] == right["y"], left["x"] == right["x"]) == (size == LAPTOP, size == PHONE)

    page["#engine"].send_keys("Neural")
    page.click(page[f"{FIRST} .again"])
    page.idle()
    page.shows(f"{FIRST} .about .badge", "Neural · nmt-0001")
    (made,) = both.translate(source, engine="nmt").json()["translations"]
    page.shows(f"{FIRST} .target", made["text"])
    page.shows(".repair", *(f"Check the draft: {one}" for one in made["repairs"]))
    target = f"Le {toy.word(size[0])} rubet le %(name)s, {'et le mabet, ' * 5}voilà."
    page.type(f"{FIRST} .target", target, SUBMIT)
    page.shows(f"{FIRST} .state", "Saved.")
    until(lambda: browser.switch_to.active_element == page[f"{SECOND} .target"])
    sent = {"target": target, "mt": made["text"], "mt_origin": "nmt"}
    assert newest(both).items() >= sent.items()
    assert page.fits()

    page.press("Corrections")
    page.press("Undo", "#edits li:first-child")
    page.shows("#message", f"Number {newest(both)['number']} is undone.")
    browser.execute_script("scrollTo(0, 1000)")
    assert page.is_in_view("#message")
    assert page.fits()

    page.press("Files")
    page.shows("#message", "")
    file = tmp_path / "café.pot"
    file.write_text(f'msgid "{known}"\nmsgstr ""\n\nmsgid "Bal {size[0]}"\nmsgstr ""\n')
    page.command("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    page["#file"].send_keys(str(file))
    page.press("Count words")
    page.shows("#analysis td:nth-child(2)", *"1000012")
    page.shows("#download")
    page.click(page["#translate-file"])
    until((tmp_path / "café.po").exists)
    assert f'msgstr "{remembered}"' in (tmp_path / "café.po").read_text()
    assert page.fits()
    assert_loads_only_from(browser, both.url)


def test_markup_stays_text_in_every_view(page, server):
    page.type("#user", "<i>Ann</i>")
    page.press("Glossary")
    page.type("#term-source", "<i>plugh</i>", Keys.ENTER)
    page.type("#term-search", "plugh")
    page.shows("#terms p", "<i>plugh</i>", "left untranslated", "<i>Ann</i>")
    page.press("Remove", "#terms")
    page.shows("#terms p")
    page.press("Translate", ".tabs")
    page.translate(SOURCE + MARKUP)
    page.shows(".target", TARGET + MARKUP)
    page[".target"].send_keys(" <i>é</i>", SUBMIT)
    page.shows(".state", "Saved.")
    page[".target"].send_keys("!", SUBMIT)
    page.shows(".state", "Saved in place of the earlier translation.")
    page.press("Corrections")
    page.type("#edit-search", "<I>É")
    page.shows("#edits .outcome", "In force.", "Replaced by another with the same source.")
    page.shows("#edits li:first-child .text", SOURCE + MARKUP, f"{TARGET}{MARKUP} <i>é</i>!")
    assert newest(server)["user"] == "<i>Ann</i>"
    assert page.browser.title == "project · freshmt"
    assert page.all("body img, body script, body i") == []
    assert_loads_only_from(page.browser, server.url)


def test_no_translation_overwrites_typing(page, server, tmp_path):
    source = f"wait for {tmp_path}/go"
    try:
        page.translate(source)
        page.shows(".state", "Translating…")
        assert page["#busy"].get_property("hidden") is False
        page[".target"].send_keys("Le mien")
    finally:
        (tmp_path / "go").touch()
    made = server.text(source)
    page.shows(".offers .text", made)
    page.shows(".target", "Le mien")

    page.type(".source", "The bem bur the bal bal.")
    page.press("Use")
    page.shows(".state", "The source has changed. Save it as it is, or translate again.")
    page.shows(".offers .text", "Le mien")
    page.press("Use")
    page[".source"].send_keys(SUBMIT)
    page.idle()
    page.shows(".target", "Le mien")
    page.press("Save")
    page.shows(".state", "Saved.")
    sent = {"source": "The bem bur the bal bal.", "target": "Le mien", "mt": None}
    assert newest(server).items() >= sent.items()


def test_typing_outlasts_a_failed_save_a_reload_and_the_tab(page, server):
    page.translate("The xyzzy bur.", "The xyzzy bem.")
    page.idle()
    page.type(f"{FIRST} .target", "Le premier.", SUBMIT)
    page.shows(".state", "Saved.", "")
    page.cut_off("*/v1/*")
    page.type(f"{SECOND} .target", "Le second.", SUBMIT)
    page.shows(".state", "Saved.", "Not saved. The server does not answer.")
    page.cut_off()
    page.shows(".state", "Saved.", "Not saved yet.")
    page["#text"].send_keys("Half a sent")
    page.browser.refresh()
    page.shows("#text, .target", "Half a sent", "Le premier.", "Le second.")
    page.close_tab_and_return(server.url)
    page.shows("#text, .target", "Half a sent", "Le second.")
    page.press("Clear")
    page.press("Save")
    page.shows(".state", "Saved.")
    assert newest(server).items() >= {"target": "Le second.", "mt_origin": "smt"}.items()


def test_a_browser_that_keeps_nothing_asks_before_leaving(page):
    leaves = "return dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    page["#text"].send_keys("Kept")
    assert page.browser.execute_script(leaves)
    page.browser.execute_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    page["#text"].send_keys(", and not kept")
    assert not page.browser.execute_script(leaves)
    page.type("#text", Keys.DELETE)
    assert page.browser.execute_script(leaves)


def test_an_undo_can_be_undone(page, server):
    source, undone = "The thud bur.", "Undone. It stays out until it is restored."
    page.translate(source)
    page.idle()
    page.type(".target", "Le bruit.", SUBMIT)
    page.press("Undo")
    page.shows(".state", undone)
    assert server.text(source) != "Le bruit."
    server.correct(source, "Le fracas.")
    page.press("Save")
    page.shows(".state", "Not saved: this same correction was undone, so it stays out.")
    page.press("Restore")
    page.shows(".state", "Saved in place of the earlier translation.")
    assert server.text(source) == "Le bruit."

    page.press("Corrections")
    page.press("Undo", "#edits li:first-child")
    page.press("Translate", ".tabs")
    page.shows(".state", undone)
    assert server.text(source) == "Le fracas."

    page.type(".target", "un " * 50, SUBMIT)
    page.shows(".state", "Set aside, and not used: length ratio over 9.")
    page.press("Use anyway")
    until(lambda: page[".state"].text.startswith("This cannot be overruled"))


def test_matches_and_terms_stand_beside_the_draft(page, server):
    server.correct("The grault bur the bam in the garply.", "Le choix du client.")
    page.press("Glossary")
    page.type("#term-source", "waldo", Keys.TAB, "Charlie", Keys.ENTER)
    page.shows("#term-source", "")
    page.type("#term-search", "charl")
    page.shows("#terms .text", "waldo", "Charlie")
    page.press("Remove", "#terms")
    page.shows("#term-count", "Nothing has this text.")
    page.press("Undo", "#notice")
    page.shows("#terms .text", "waldo", "Charlie")
    page.press("Translate", ".tabs")
    page.translate("The grault bur the bam in the waldo.")
    page.shows(".chip", "waldo → Charlie")
    page.shows(".offers :is(.badge, mark)", "87% match", "garply")
    page.press("Use")
    page[".target"].send_keys("!", SUBMIT)
    page.shows(".state", "Saved.")
    assert newest(server).items() >= {"mt": "Le choix du client.", "mt_origin": "fuzzy"}.items()


def test_two_projects_stay_apart_and_one_reads_right_to_left(browser, many):
    page = Page(browser, f"{many.url}/p/he")
    page.type("#key", "he", Keys.ENTER)
    page.shows("#live", "No release is being served")
    page.translate("%s saved")
    until(lambda: page[".segment"].get_attribute("data-look") == "trouble")
    page.type(".target", "%s נשמר", SUBMIT)
    page.shows(".state", "Saved.")
    page.shows(".heads h2", "English", "Hebrew")
    page.press("Corrections")
    page.shows("#edits .text", "%s saved", "%s נשמר")
    sides = page.all(".segment textarea, #edits .text")
    assert [one.value_of_css_property("direction") for one in sides] == ["ltr", "rtl"] * 2

    browser.get(many.url)
    page.type("#key", "he", Keys.ENTER)
    page.translate("For one client")
    page.shows("#project, .source", "he", "For one client")
    for name, sources in ("fr", []), ("he", ["For one client"]):
        page.close_tab_and_return(many.url)
        page.type("#key", name, Keys.ENTER)
        page.shows("#project, .source", name, *sources)


def test_a_phone_is_asked_for_its_keys_and_follows_a_swap(browser, copied, serve):
    server = serve(copied(api_key="clé", write_key="plume")).ready()
    page = Page(browser, server.url, PHONE)
    page.shows("#key-reason", NO_KEY)
    page.translate(*["Bal"] * 7, SOURCE)
    page.type("#key", "clé", Keys.ENTER)
    page.shows(".segment:last-child .target", TARGET)
    page.shows("#key-reason")

    page[".segment:last-child .target"].send_keys("!", SUBMIT)
    page.shows("#key-reason", "The key for changes is missing or wrong.")
    assert browser.execute_script("return scrollY") > PHONE[1]
    assert page.is_in_view("#key")
    assert page.is_in_view(".segment:last-child .state")
    page.type("#key", "plume", Keys.ENTER)
    page.shows(".segment:last-child .state", "Not saved yet.")
    browser.refresh()
    page.press("Save", ".segment:last-child")
    page.shows(".segment:last-child .state", "Saved.")
    assert server.edits()[-1][1:] == (SOURCE, f"{TARGET}!")
    server.switch(OLD)
    page.shows("#live", f"Live: {OLD}")
    page.close_tab_and_return(server.url)
    page.shows("#key-reason", NO_KEY)


def test_the_api_docs_show_xml_and_load_nothing_from_elsewhere(browser, server):
    page = Page(browser, f"{server.url}/docs")
    page.click(page["[data-path='/RPC2']"])
    until(lambda: "<methodName>translate</methodName>" in page[".opblock.is-open"].text, 40)
    assert "cannot be generated" not in page[".opblock.is-open"].text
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
