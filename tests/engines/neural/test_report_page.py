"""The report in Chromium, for a project with both engines live."""

import pytest

import toy
from freshmt.cli.main import main
from freshmt.corpus.edits import record_edits
from freshmt.corpus.project import open_project
from freshmt.formats.units import Unit
from serve.browser import LAPTOP, PHONE, Page

MARKUP = "<img src=x onerror=document.title=1>"


@pytest.fixture(scope="module")
def report(both_engines, tmp_path_factory):
    project = open_project(toy.copy_project(both_engines, tmp_path_factory.mktemp("report") / "p"))
    edits = [
        Unit("One two", "Un deux", 0, mt="Un trois", mt_origin="smt"),
        Unit("Six ten", "Six dix", 0, mt="Six dix", mt_origin="nmt"),
    ]
    with project.ledger() as ledger:
        record_edits(project, ledger, edits)
    rejected = project.inbox / "rejected" / (MARKUP + "long" * 30)
    rejected.mkdir(parents=True)
    (rejected / "day.tsv").touch()
    assert main(["-C", str(project.root), "report"]) == 0
    return (project.root / "report/index.html").as_uri()


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_it_opens_with_the_answer_and_fits_the_screen(chromium, report, size):
    page, script = Page(chromium, report, size), chromium.execute_script
    improving, editing, next_step = page.all(".answers dd")
    assert "phrase-based engine" in improving.text and "neural engine" in improving.text
    assert "25 edits for every 100 words" in editing.text
    assert "See to the warning" in next_step.text and "the 2 new pairs" in next_step.text
    assert next_step.rect["y"] < size[1]
    assert MARKUP in page[".warnings"].text and chromium.title == "p: freshmt report"
    assert page[".facts dd"].text == "smt-0001, nmt-0001"
    assert page.texts("#effort .cards td:nth-child(-n+2)") == ["smt", "50.0", "nmt", "0.0"]

    for summary in page.all("summary"):
        summary.click()
    assert page.texts("#updates td:nth-child(4)") == ["live", "live"]
    assert script("return document.documentElement.scrollWidth") <= size[0]
    # A column of one character would make its row very tall.
    assert max(row.rect["height"] for row in page.all("tr")) < 70
    widths = script("return [...document.images].map((i) => i.naturalWidth && i.width)")
    assert len(widths) >= 3 and min(widths) >= 340
    assert chromium.get_log("browser") == []
