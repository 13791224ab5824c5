import pytest

from freshmt.engines.phrase.decode.nbest import format_entry, gather, read_nbest
from freshmt.engines.phrase.decode.results import Hypothesis
from freshmt.errors import InputError

LINE = "3 ||| la maison  ||| LM0= -7.5 TM0= -1 0 ||| -2.25"
FEATURES = {"LM0": [-7.5], "TM0": [-1, 0]}


@pytest.mark.parametrize(
    ("ending", "links", "phrases"),
    [
        ("", [], []),
        (" ||| 2=0 0-1=1-1\r\n", [], [(2, 2, 0), (0, 1, 1)]),
        (" ||| 2-0 0-1 \n\n", [(2, 0), (0, 1)], []),
        (" ||| 0-2=0-1 ||| 2-0 0-1 \n", [(2, 0), (0, 1)], [(0, 2, 0)]),
    ],
)
def test_reads_optional_fields(tmp_path, ending, links, phrases):
    (tmp_path / "nbest").write_text(LINE + ending)
    expected = Hypothesis("la maison", -2.25, FEATURES, links, phrases)
    assert list(read_nbest(tmp_path / "nbest")) == [(3, expected)]
    assert format_entry(3, expected) == LINE


def test_writes_what_moses_wrote(golden, lines_of):
    entries = read_nbest(golden / "nbest.txt")
    assert [format_entry(*entry) for entry in entries] == lines_of(golden / "nbest.txt")


@pytest.mark.parametrize("line", ["la maison", "0 ||| a ||| -1 ||| 0", "x ||| a ||| A= 1 ||| 0"])
def test_bad_line_is_refused(tmp_path, line):
    (tmp_path / "nbest").write_text(f"{LINE}\n{line}\n")
    with pytest.raises(InputError, match="nbest, line 2: not an n-best entry"):
        list(read_nbest(tmp_path / "nbest"))


def test_gather():
    lists = gather(
        [(0, Hypothesis("a", 0, FEATURES, [], [])), (2, Hypothesis("", 0, {"TM0": [1, 2]}, [], []))]
    )
    assert (lists.columns, lists.texts) == ({"LM0": 1, "TM0": 2}, ["a", ""])
    assert lists.sentence.tolist() == [0, 2]
    assert lists.features.tolist() == [[-7.5, -1, 0], [0, 1, 2]]
    assert gather([]).features.shape == (0, 0)
