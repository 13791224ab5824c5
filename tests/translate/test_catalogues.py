"""Django's catalogues, as real strings. FRESHMT_ALL_STRINGS=1 gives t5-small all of them."""

import os
import re
import shutil
import subprocess
from contextlib import closing

import polib
import pytest

import toy
from django_strings import entries
from freshmt.engines.neural.engine import ModelChoice
from freshmt.engines.neural.stages import MODEL, NeuralAbout
from freshmt.engines.release import ABOUT
from freshmt.engines.steps import Environment
from freshmt.records import write_record
from freshmt.text.segmenter import UNSPACED
from freshmt.text.style import Conventions
from freshmt.translate.pipeline import open_system

ENVIRONMENT = Environment(2, 1000, "cpu", None, None, {})


def trained(folder, source, target, pairs):
    """With every default, but for tuning."""
    folder.mkdir()
    toy.configure(folder, source=source, target=target, held_out={"dev": 0, "gate": 0})
    toy.add(folder, [[" ".join(side.split()) for side in pair] for pair in pairs])
    toy.freshmt(folder, "slow", "--no-gate")
    return folder


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext's msgfmt")
@pytest.mark.parametrize("language", ["de", "fr"])
@pytest.mark.parametrize("engine", ["smt", "nmt"])
def test_a_translated_catalogue_passes_msgfmt(tmp_path, request, engine, language):
    wanted = entries(language)
    if engine == "smt":
        pairs = [(e.msgid, e.msgstr) for e in wanted[::2] if e.msgstr]
        system = trained(tmp_path / "project", "en", language, pairs) / "live/smt"
    else:
        system, choice = tmp_path, ModelChoice("t5", None, None, None)
        (system / MODEL).symlink_to(request.getfixturevalue("t5"))
        write_record(system / ABOUT, NeuralAbout("nmt", "en", language, neural=choice))
        if not os.environ.get("FRESHMT_ALL_STRINGS"):
            wanted = [entry for entry in wanted if entry.flags][::6]
    sources = sorted({text for e in wanted for text in (e.msgid, e.msgid_plural)})
    with closing(open_system(system, ENVIRONMENT, Conventions())) as translator:
        found = dict(zip(sources, translator.translate(sources), strict=True))
    catalogue = polib.POFile()
    catalogue.metadata = {
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": "nplurals=2; plural=(n != 1);",
    }
    for entry in wanted:
        entry.msgstr = "" if entry.msgid_plural else found[entry.msgid]
        if entry.msgid_plural:
            entry.msgstr_plural = {0: found[entry.msgid], 1: found[entry.msgid_plural]}
        catalogue.append(entry)
    catalogue.save(tmp_path / "out.po")
    command = ["msgfmt", "-c", "-o", tmp_path / "out.mo", tmp_path / "out.po"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert sum(text != source for source, text in found.items()) > len(found) / 3


@pytest.mark.parametrize(
    ("languages", "locale"),
    [(("en", "ja"), "ja"), (("en", "zh-Hans"), "zh_Hans"), (("th", "en"), "th")],
)
def test_unspaced_languages_go_from_raw_text_to_raw_text(tmp_path, languages, locale):
    pairs = [(e.msgid, e.msgstr) for e in entries(locale) if e.msgstr and "\n" not in e.msgid]
    pairs = pairs if languages[0] == "en" else [pair[::-1] for pair in pairs]
    held_out = [pair for pair in pairs if min(map(len, pair)) > 12][::10]
    folder = trained(tmp_path / "project", *languages, [p for p in pairs if p not in held_out])
    files = toy.write_pairs(tmp_path, held_out)
    assert toy.ask(folder, "evaluate", *files)["chrf"] > 20
    text = toy.freshmt(folder, "translate", stdin=files[0].read_text()).stdout
    assert not re.search(f"{UNSPACED.pattern} {UNSPACED.pattern}", text) or languages[1] == "en"
