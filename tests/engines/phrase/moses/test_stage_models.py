import gzip

import pytest

from freshmt.engines.phrase.lm import binarize_lm, estimate
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.phrase.tables import moses as moses_table
from freshmt.errors import FreshmtError
from freshmt.files import write_lines

pytestmark = pytest.mark.moses

TOOLS = Toolbox()


def unzipped(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def train(folder, corpus, good_turing=True, keep_best=0):
    folder = folder / "a folder"
    room = {"memory_mb": 50, "scratch": folder / "scratch space"}
    moses_table.extract(TOOLS, *corpus, folder / "extract", max_length=7, threads=2, **room)
    halves = [folder / "direct", folder / "inverse"]
    for inverse, half in enumerate(halves):
        moses_table.score_half(
            TOOLS, folder / "extract", half, inverse=inverse, good_turing=good_turing, **room
        )
    size = moses_table.consolidate(
        TOOLS, *halves, folder / "table.gz", good_turing=good_turing, keep_best=keep_best
    )
    moses_table.build_reordering(
        TOOLS, folder / "extract", folder / "reordering.gz", scratch=room["scratch"]
    )
    table = unzipped(folder / "table.gz")
    assert size == len(table)
    return table, unzipped(folder / "reordering.gz")


def corpus_of(folder, rows):
    paths = [folder / name for name in ("en", "fr", "links")]
    for column, path in enumerate(paths):
        write_lines(path, [row[column] for row in rows])
    return paths


@pytest.mark.parametrize(
    ("good_turing", "name"), [(True, "phrase-table"), (False, "phrase-table.unsmoothed")]
)
def test_tables_equal_those_of_train_model_perl(tmp_path, golden, good_turing, name):
    corpus = [golden / f"a.{side}" for side in ("en", "fr", "align")]
    table, reordering = train(tmp_path, corpus, good_turing)
    assert table == unzipped(golden / f"a.{name}.gz")
    assert reordering == unzipped(golden / "a.reordering-table.gz")


def test_merged_shards_are_the_whole_extract(tmp_path):
    rows = [("a b", "y x", "0-1 1-0"), ("a", "x z", "0-0"), ("B a", "x", "1-0"), ("a", "x", "0-0")]
    room = {"memory_mb": 50, "scratch": tmp_path / "scratch"}
    for name, part in {"whole": rows, "one": rows[:2], "two": rows[2:]}.items():
        corpus = corpus_of(tmp_path, part)
        moses_table.extract(TOOLS, *corpus, tmp_path / name, max_length=7, threads=1, **room)
    moses_table.merge_extracts(TOOLS, [tmp_path / "one", tmp_path / "two"], tmp_path / "m", **room)
    for name in ("extract.gz", "extract.inv.gz", "extract.o.gz", "size.json"):
        assert (tmp_path / "m" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_one_pair(tmp_path):
    assert train(tmp_path, corpus_of(tmp_path, [("yes", "oui", "0-0")]), good_turing=False) == (
        ["yes ||| oui ||| 1 1 1 1 ||| 0-0 ||| 1 1 1 ||| |||"],
        ["yes ||| oui ||| 0.6 0.2 0.2 0.6 0.2 0.2"],
    )


@pytest.mark.parametrize("rows", [[], [("yes", "oui", "")], [("", "", "")]])
def test_no_links_give_empty_tables(tmp_path, rows):
    assert train(tmp_path, corpus_of(tmp_path, rows)) == ([], [])


def test_keep_best_keeps_the_likeliest_in_table_order(tmp_path):
    rows = [("a", word, "0-0") for word in "xyyzzz"] + [("b", "x", "0-0")]
    table, _ = train(tmp_path, corpus_of(tmp_path, rows), keep_best=2)
    assert [line[:7] for line in table] == ["a ||| y", "a ||| z", "b ||| x"]


def test_a_short_half_is_noticed(tmp_path):
    train(tmp_path, corpus_of(tmp_path, [("a", "x", "0-0"), ("b", "y", "0-0")]))
    direct, inverse = tmp_path / "a folder/direct", tmp_path / "a folder/inverse"
    (inverse / "half.gz").write_bytes(gzip.compress(unzipped(inverse / "half.gz")[0].encode()))
    with pytest.raises(FreshmtError, match="joined 1 phrase pairs from halves of 2"):
        moses_table.consolidate(
            TOOLS, direct, inverse, tmp_path / "t.gz", good_turing=True, keep_best=0
        )
    assert not (tmp_path / "t.gz").exists()


def test_lm_equals_the_golden_one(tmp_path, golden):
    estimate(TOOLS, golden / "tiny.fr", tmp_path / "lm", order=5, memory_mb=1, scratch=tmp_path)
    assert (tmp_path / "lm").read_bytes() == (golden / "tiny.arpa").read_bytes()


@pytest.mark.parametrize("lines", [[], [""], ["oui"], ["la maison", "la fleur"]])
def test_lm_of_a_small_night(tmp_path, lines):
    folder = tmp_path / "a folder"
    write_lines(tmp_path / "text", lines)
    estimate(TOOLS, tmp_path / "text", folder / "arpa", order=5, memory_mb=100, scratch=folder)
    binarize_lm(TOOLS, folder / "arpa", folder / "binary", memory_mb=100, scratch=folder)
    words = len(set(" ".join(lines).split()))
    assert f"ngram 1={words + 3}\n" in (folder / "arpa").read_text()
    assert (folder / "binary").read_bytes().startswith(b"mmap lm http")
