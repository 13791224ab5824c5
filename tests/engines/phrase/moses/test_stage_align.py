import os
import subprocess
from pathlib import Path

import pytest

from freshmt.engines.phrase.align.mgiza import (
    align_direction,
    make_classes,
    save_priors,
    symmetrize,
)
from freshmt.engines.phrase.lexicon import count_words
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.errors import FreshmtError
from freshmt.files import read_lines, write_lines

pytestmark = pytest.mark.moses

TOOLS = Toolbox()
PAIRS = [
    ("the house", "la maison"),
    ("the flower", "la fleur"),
    ("a house", "une maison"),
    ("a flower", "une fleur"),
    ("the big house", "la grande maison"),
]


def align(folder, pairs, threads=1):
    folder = folder / "a folder"
    folder.mkdir()
    scratch = folder / "scratch space"
    for side, lines in [("en", [en for en, _ in pairs]), ("fr", [fr for _, fr in pairs])]:
        write_lines(folder / side, lines)
        make_classes(TOOLS, folder / side, folder / f"{side} classes", scratch=scratch)
    for one, other in [("en", "fr"), ("fr", "en")]:
        names = [one, other, f"{one} classes", f"{other} classes", f"from {one}"]
        align_direction(TOOLS, *(folder / n for n in names), threads=threads, scratch=scratch)
    symmetrize(TOOLS, folder / "from en", folder / "from fr", folder / "links")
    assert list(scratch.iterdir()) == []
    return list(read_lines(folder / "links"))


@pytest.mark.parametrize(
    ("pairs", "links"),
    [
        ([], []),
        ([("", "rien")], [""]),
        ([("yes", "oui")], ["0-0"]),
        (PAIRS, ["0-0 1-1"] * 4 + ["0-0 1-1 2-2"]),
    ],
)
def test_a_small_night_under_cron(tmp_path, monkeypatch, pairs, links):
    for name in ("USER", "HOME", "LANG", "LC_ALL", "PATH"):
        monkeypatch.delenv(name, raising=False)
    assert align(tmp_path, pairs, threads=64) == links


def test_priors_count_the_links_of_the_pairs_before_the_context(tmp_path):
    pairs = [("the", ""), *PAIRS]
    align(tmp_path, pairs)
    halves = (tmp_path / f"a folder/from {side}" for side in ("en", "fr"))
    save_priors(*zip(*pairs[:-1], strict=True), *halves, tmp_path / "priors")
    counts = count_words([tmp_path / "priors"], ["the", "house", "big", "la", "maison", "grande"])
    assert counts.links == {"the": {"la": 2}, "house": {"maison": 2}}


def test_links_equal_those_of_train_model_perl(tmp_path, golden):
    sides = {side: list(read_lines(golden / f"b.{side}"))[:60] for side in ("en", "fr")}
    for side, lines in sides.items():
        write_lines(tmp_path / f"c.{side}", lines)
    script = Path(os.environ["MOSES_ROOT"], "scripts/training/train-model.perl")
    options = "-f en -e fr -alignment grow-diag-final-and -mgiza -mgiza-cpus 1 -last-step 3"
    places = ["-corpus", tmp_path / "c", "-external-bin-dir", os.environ["MGIZA_ROOT"]]
    subprocess.run(["perl", script, *places, *options.split()], cwd=tmp_path, check=True)
    expected = list(read_lines(tmp_path / "model/aligned.grow-diag-final-and"))
    assert align(tmp_path, list(zip(*sides.values(), strict=True))) == expected


def test_pairs_past_the_limits_get_no_links_and_shift_nothing(tmp_path):
    long = " ".join(["a"] * 101)
    unfit = [("", "la"), ("the", ""), (long, long), ("a", "une " * 10), ("a " * 10, "une")]
    mixed = [pair for both in zip(unfit, PAIRS, strict=True) for pair in both]
    links = align(tmp_path, mixed)
    assert links[::2] == [""] * 5
    assert links[1::2] == ["0-0 1-1"] * 4 + ["0-0 1-1 2-2"]


@pytest.mark.parametrize("word", ["NULL", "({", "})", "#", "150\u00a0000", "x" * 20_000])
def test_words_that_look_like_mgizas_own_syntax(tmp_path, word):
    pairs = [(en.replace("house", word), fr.replace("fleur", word)) for en, fr in PAIRS]
    assert align(tmp_path, pairs)[:4] == ["0-0 1-1"] * 4


def test_sides_of_different_length_are_refused(tmp_path):
    write_lines(tmp_path / "en", ["a", "b"])
    write_lines(tmp_path / "fr", ["a"])
    paths = [tmp_path / name for name in ("en", "fr", "c", "d", "out")]
    with pytest.raises(FreshmtError, match=r"en has 2, .*fr has 1"):
        align_direction(TOOLS, *paths, threads=1, scratch=tmp_path)
