import pytest

import toy
from freshmt.corpus.project import open_project
from freshmt.engines.screen import live_screen

MISFIT = "sides do not match"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = toy.make_project(tmp_path_factory.mktemp("screen"), cleaning={"screen": False})
    toy.add(folder, [pair for topic in range(4) for pair in toy.pairs(150, 1, topic)])
    toy.freshmt(folder, "slow")
    return folder


def new_pairs():
    return [toy.pairs(1, seed, seed % 4)[0] for seed in range(2, 42)]


def shifted():
    sources, targets = zip(*new_pairs(), strict=True)
    return list(zip(sources, targets[1:], strict=False))


def test_sides_that_do_not_fit_stay_out_and_the_rest_get_in(trained):
    screen = live_screen(open_project(trained))
    assert screen([]) == []
    found = screen([*new_pairs(), *shifted(), *new_pairs()])
    assert found == [None] * 40 + [MISFIT] * 39 + [None] * 40


def test_new_words_get_in(trained):
    screen = live_screen(open_project(trained))
    assert not any(screen(toy.pairs(200, 2, topic=4)))
    # Known sources whose every word is now translated otherwise.
    reworded = [(s, t.replace("et", "ette")) for s, t in new_pairs()]
    assert not any(screen(reworded))


@pytest.mark.parametrize("lacking", ["release", "priors", "sound priors"])
def test_with_no_lexicon_only_languages_and_markup_are_judged(trained, tmp_path, lacking):
    folder = toy.copy_project(trained, tmp_path / "copy")
    live = folder / "live"
    if lacking == "sound priors":
        (live / "smt/live/priors0.bin").write_bytes(b"damaged")
    else:
        for path in list(live.glob("*" if lacking == "release" else "smt/live/*")):
            path.unlink()
    screen = live_screen(open_project(folder))
    assert not any(screen(shifted()))
    assert all(screen([("This is not translated.",) * 2, ("Page %s", "Page")]))
