import zipfile

import pytest

from freshmt.cli import demo_data as catalogues
from freshmt.errors import FreshmtError

WHEEL = "tiny_texts-1.0-py3-none-any.whl"
CATALOGUE = r"""
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\n"

msgid "Size\n  now"
msgstr "Größe jetzt"

#, fuzzy
msgid "Guess"
msgstr "Vermutung"

msgid "Untranslated"
msgstr ""

msgid "Blank"
msgstr " "

msgctxt "again"
msgid "Size now"
msgstr "Größe jetzt"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d Dateien"

#. Default: "Save \"it\""
msgid "label_save"
msgstr "Sichern"

msgid "label_without_english"
msgstr "Ohne"

#~ msgid "Old"
#~ msgstr "Alt"
"""
PAIRS = [
    ("Size now", "Größe jetzt"),
    ("%d file", "%d Datei"),
    ("%d files", "%d Dateien"),
    ('Save "it"', "Sichern"),
]


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A folder that pip uses in place of its index."""
    folder = tmp_path / "index"
    folder.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setattr(catalogues, "_VERSIONS", {"Tiny.texts": "1.0"})
    return folder


def test_downloads_once_and_reads_usable_german(index, tmp_path):
    with zipfile.ZipFile(index / WHEEL, "w") as wheel:
        metadata = "Metadata-Version: 2.1\nName: tiny.texts\nVersion: 1.0\nRequires-Dist: absent\n"
        wheel.writestr("tiny_texts-1.0.dist-info/METADATA", metadata)
        wheel.writestr("tiny_texts-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr("tiny/de/LC_MESSAGES/a.po", CATALOGUE)
        wheel.writestr("tiny/de_Informal/LC_MESSAGES/a.po", 'msgid "You"\nmsgstr "Du"\n')
    assert catalogues.fetch_pairs(tmp_path / "cache") == {"Tiny.texts": PAIRS}
    (index / WHEEL).unlink()
    assert catalogues.fetch_pairs(tmp_path / "cache") == {"Tiny.texts": PAIRS}


def test_failed_download_is_named_and_leaves_nothing(index, tmp_path):
    with pytest.raises(FreshmtError, match=r"Could not download Tiny\.texts==1\.0"):
        catalogues.fetch_pairs(tmp_path / "cache")
    assert list((tmp_path / "cache").iterdir()) == []


def test_damaged_wheel_is_named(index, tmp_path):
    (tmp_path / WHEEL).write_text("half")
    with pytest.raises(FreshmtError, match="Delete it"):
        catalogues.fetch_pairs(tmp_path)
