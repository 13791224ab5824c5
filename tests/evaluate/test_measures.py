import json

import pytest

from freshmt.config.folder import Folder
from freshmt.errors import FreshmtError, InputError
from freshmt.evaluate.layouts.result import kept_comparison
from freshmt.evaluate.report.changes import describe_change
from freshmt.evaluate.report.cycles import Built
from freshmt.evaluate.report.novelty import _arrivals, mixed_perplexity
from freshmt.evaluate.report.streams import read_stream
from freshmt.evaluate.stream import stream_report


def test_perplexity_mixes_the_models_and_skips_words_that_none_knows():
    def large(_):
        return [(-1.0, False), (-9.0, True), (-9.0, True)]

    def small(_):
        return [(-1.0, False), (-2.0, False), (-0.5, True)]

    assert mixed_perplexity([large, small], ["a b"]) == pytest.approx((0.1 * 0.005) ** -0.5)


def test_a_batch_is_measured_against_the_release_that_did_not_know_it():
    updates = [
        ("live", None, "first"),
        ("live", 1, "a"),
        ("refused", None, "b"),
        ("held", 5, "c"),  # promoted over a later release
        ("live", 2, "c"),
        ("live", 2, "d"),  # after a rollback
    ]
    history = [
        Built(n, "quick", "smt", how, how, f"r{n}", was and f"r{was}", [batch], *[0] * 4)
        for n, (how, was, batch) in enumerate(updates, 1)
    ]
    assert _arrivals(history) == {"a": (2, "r1"), "b": (3, "r2"), "c": (4, "r2"), "d": (6, "r2")}


def test_a_change_marks_the_words_that_differ():
    change = describe_change("a red cat", "un chat rouge", "un red chat", "un chat rouge")
    assert change.before == [("un", False), ("red", True), ("chat", False)]
    assert change.after == [("un", False), ("chat", False), ("rouge", True)]
    assert change.words == 2 and change.chrf_gain > 50


def test_a_stream_is_read_as_it_is_printed_or_saved_on_windows(tmp_path):
    edits = ["a b c d"] * 100
    printed = stream_report(edits, ["x"] * 100, edits, lowercase=False, language="de")
    path = tmp_path / "stream.json"
    path.write_text(json.dumps(printed, indent=2), encoding="utf-8-sig", newline="\r\n")
    curve = [(part.last, round(part.bleu), part.static_bleu) for part in read_stream(path).curve]
    assert curve == [(50, 100, 0), (100, 100, 0)]


@pytest.mark.parametrize("text", ["", "[]", "BLEU 30", '{"gain": 1, "p_better": 1, "curve": []}'])
def test_another_file_is_no_stream(tmp_path, text):
    (tmp_path / "other").write_text(text)
    with pytest.raises(InputError, match=r"other: .*nmt stream --json"):
        read_stream(tmp_path / "other")


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "damaged"), ('{"format": 1}', "damaged"), ('{"format": 2}', "newer")],
)
def test_a_kept_comparison_that_cannot_be_used(tmp_path, text, message):
    (tmp_path / "comparison").mkdir()
    (tmp_path / "comparison/result.json").write_text(text)
    with pytest.raises(FreshmtError, match=message):
        kept_comparison(Folder(tmp_path))
