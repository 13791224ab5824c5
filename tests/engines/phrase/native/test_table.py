import gzip
import os
import random
import subprocess
from collections import defaultdict
from functools import partial
from math import log, prod, sqrt
from pathlib import Path

import pytest

from freshmt.engines.phrase.tables.embedded import (
    build_table,
    join_tables,
    pack_table,
    write_table_text,
)
from freshmt.errors import InputError

pack_reordering = partial(pack_table, role="reordering")
write_reordering_text = partial(write_table_text, role="reordering")


@pytest.fixture
def build(tmp_path):
    """Builds from files or strings; gives the paths of the text table and reordering table."""

    def run(*inputs, **settings):
        files = []
        for name, given in zip(("s", "t", "l"), inputs, strict=True):
            files.append(given if isinstance(given, Path) else tmp_path / name)
            if isinstance(given, str):
                files[-1].write_bytes(given.encode())
        table = tmp_path / "table"
        pairs = build_table(*files, table, reordering=True, scratch=tmp_path, **settings)
        write_table_text(table, tmp_path / "table.txt")
        write_reordering_text(table, tmp_path / "reordering.gz")
        assert pairs == (tmp_path / "table.txt").read_bytes().count(b"\n")
        return tmp_path / "table.txt", tmp_path / "reordering.gz"

    return run


def assert_same_entries(ours, theirs):
    """The same pairs and links in the same order, and scores within a part in 10,000."""
    ours, theirs = ([line.split(" ||| ") for line in lines] for lines in (ours, theirs))
    assert [row[:2] + row[3:4] for row in ours] == [row[:2] + row[3:4] for row in theirs]
    worst = max(
        abs(float(a) / float(b) - 1)
        for mine, other in zip(ours, theirs, strict=True)
        for a, b in zip(mine[2].split(), other[2].split(), strict=True)
    )
    assert worst < 1e-4


@pytest.mark.parametrize(
    ("name", "good_turing", "expected"),
    [
        ("a", True, "a.phrase-table.gz"),
        ("a", False, "a.phrase-table.unsmoothed.gz"),
        ("b", True, "b.phrase-table.gz"),
    ],
)
def test_tables_match_moses(build, golden, lines_of, name, good_turing, expected):
    inputs = [golden / f"{name}.{suffix}" for suffix in ("en", "fr", "align")]
    table, reordering = build(*inputs, good_turing=good_turing)
    assert_same_entries(lines_of(table), lines_of(golden / expected))
    if name == "a":
        assert_same_entries(lines_of(reordering), lines_of(golden / "a.reordering-table.gz"))


def test_scores_of_a_small_corpus(build, lines_of):
    table, reordering = build("a b\na\n", "y x\nx z\n", "0-1 1-0\n0-0\n", good_turing=False)
    assert lines_of(table) == [
        "a b ||| y x ||| 1 1 1 1 ||| 1-0 0-1 ||| ||| |||",
        "a ||| x z ||| 1 1 0.333333 1 ||| 0-0 ||| ||| |||",
        "a ||| x ||| 1 1 0.666667 1 ||| 0-0 ||| ||| |||",
        "b ||| y ||| 1 1 1 1 ||| 0-0 ||| ||| |||",
    ]
    assert lines_of(reordering) == [
        "a b ||| y x ||| 0.6 0.2 0.2 0.6 0.2 0.2",
        "a ||| x z ||| 0.6 0.2 0.2 0.6 0.2 0.2",
        "a ||| x ||| 0.428571 0.428571 0.142857 0.142857 0.142857 0.714286",
        "b ||| y ||| 0.2 0.2 0.6 0.2 0.6 0.2",
    ]


def test_counts_too_large_for_a_byte(build, lines_of):
    table, _ = build("a\n" * 300 + "b\n" * 100, "x\n" * 400, "0-0\n" * 400)
    assert [line.split(" ||| ")[2] for line in lines_of(table)] == [
        "0.75 0.75 1 1",
        "0.25 0.25 1 1",
    ]


@pytest.mark.parametrize("inputs", [("", "", ""), ("a\n", "x\n", "\n"), ("\n", "\n", "\n")])
def test_nothing_to_extract(build, lines_of, inputs):
    assert [lines_of(path) for path in build(*inputs)] == [[], []]


def test_max_length(build, lines_of):
    table, _ = build("a b c", "x y z", "0-0 1-1 2-2 2-2", max_length=2)
    assert [line.split(" ||| ")[0] for line in lines_of(table)] == ["a b", "a", "b c", "b", "c"]


def test_result_is_the_same_for_any_budget_and_threads(corpus, tmp_path):
    table, scratch, results = tmp_path / "table", tmp_path / "scratch", []
    for threads, memory_mb in [(1, 2000), (3, 0)]:
        settings = {"threads": threads, "memory_mb": memory_mb, "scratch": scratch}
        assert build_table(*corpus, table, reordering=True, prunable=700, **settings) > 5000
        assert not list(scratch.iterdir())
        results.append(table.read_bytes())
    assert results[0] == results[1]


def by_pair(lines):
    rows = (line.split(" ||| ") for line in lines)
    return {(row[0], row[1]): [float(score) for score in row[2].split()] for row in rows}


@pytest.mark.parametrize(("prunable", "kept"), [(0, "ade"), (3, "de"), (4, "d"), (99, "d")])
def test_only_a_long_pair_seen_once_in_the_prunable_lines_is_pruned(
    build, lines_of, prunable, kept
):
    text = "a b c\nd b c\nd b c\ne b c\n"
    table, reordering = build(text, text, "0-0 1-1 2-2\n" * 4, prunable=prunable)
    short = {"a", "b", "c", "d", "e", "a b", "d b", "e b", "b c"}
    expected = {(phrase, phrase) for phrase in short | {f"{word} b c" for word in kept}}
    assert by_pair(lines_of(table)).keys() == by_pair(lines_of(reordering)).keys() == expected


def test_a_pruned_table_has_the_same_scores_to_half_a_step(build, corpus, lines_of):
    (exact, turns), (rounded, same_turns) = (
        [by_pair(lines_of(text)) for text in build(*corpus, prunable=lines)] for lines in (0, 1500)
    )
    assert len(exact) / 10 < len(rounded) < len(exact) / 2
    assert same_turns.items() <= turns.items()
    for pair, scores in rounded.items():
        for ours, theirs in zip(scores, exact[pair], strict=True):
            assert abs(sqrt(-log(ours) / 100) - sqrt(-log(theirs) / 100)) < 0.51 / 255


def test_joined_shards_have_the_counts_of_the_whole_corpus(build, corpus, lines_of, tmp_path):
    shards, rows = [], [path.read_text().splitlines(keepends=True) for path in corpus]
    for start, stop in [(0, 100), (100, 300)]:
        build(*("".join(lines[start:stop]) for lines in rows), good_turing=False)
        shards.append((tmp_path / "table").rename(tmp_path / f"shard{len(shards)}"))
    texts = build(*("".join(lines[:300]) for lines in rows), good_turing=False)
    whole, turns = by_pair(lines_of(texts[0])), lines_of(texts[1])

    def join(**settings):
        room = {"reordering": True, "memory_mb": 10, "scratch": tmp_path}
        join_tables(shards, tmp_path / "joined", **room, **settings)
        write_table_text(tmp_path / "joined", texts[0])
        write_reordering_text(tmp_path / "joined", texts[1])
        return by_pair(lines_of(texts[0]))

    joined = join(smooth=False, keep_best=0)
    assert lines_of(texts[1]) == turns
    assert [row[2] for row in joined.values()] == pytest.approx(
        [row[2] for row in whole.values()], rel=1e-4
    )
    assert joined["s1", "t1"] == pytest.approx(whole["s1", "t1"], rel=0.05)
    best = join(smooth=True, keep_best=1)
    assert sorted(source for source, _ in best) == sorted({source for source, _ in whole})
    assert all(scores[2] < joined[pair][2] for pair, scores in best.items())


def test_a_table_without_orientations_is_no_reordering_table(corpus, tmp_path):
    build_table(*corpus, tmp_path / "table", max_length=1, scratch=tmp_path)
    with pytest.raises(InputError, match="table: is a phrase table with no reordering scores"):
        write_reordering_text(tmp_path / "table", tmp_path / "text")


def test_keep_best_prunes_after_scoring(build, corpus, lines_of):
    def by_source(path):
        options = defaultdict(dict)
        for line in lines_of(path):
            source, _, scores, *_ = line.split(" ||| ")
            options[source][line] = prod(map(float, scores.split()))
        return options

    table, reordering = build(*corpus)
    full, all_orientations = by_source(table), lines_of(reordering)
    table, reordering = build(*corpus, keep_best=2)
    kept = by_source(table)
    assert by_pair(lines_of(reordering)).keys() == by_pair(lines_of(table)).keys()
    assert set(lines_of(reordering)) < set(all_orientations)
    assert max(map(len, full.values())) > 2
    for source, options in full.items():
        assert kept[source].keys() <= options.keys()
        best = sorted(options.values())[-2:]
        assert sorted(kept[source].values()) == pytest.approx(best, rel=1e-4, abs=0)


def test_text_round_trips_however_it_was_saved(build, corpus, lines_of, tmp_path):
    converters = [(pack_table, write_table_text), (pack_reordering, write_reordering_text)]
    for text, (pack, write) in zip(build(*corpus), converters, strict=True):
        lines = lines_of(text)
        assert lines == sorted(lines, key=str.encode)
        saved = "\ufeff" + "\r\n".join(random.Random(0).sample(lines, len(lines))) + "\r\n\r\n"
        (tmp_path / "saved.gz").write_bytes(gzip.compress(saved.encode(), 1))
        pack(tmp_path / "saved.gz", tmp_path / "packed")
        write(tmp_path / "packed", tmp_path / "again")
        assert_same_entries(lines_of(tmp_path / "again"), lines)


@pytest.mark.parametrize(
    ("inputs", "settings", "message"),
    [
        (("a\nb\n", "x\n", "0-0\n"), {}, "s has 2 lines, but .*l has 1"),
        (("a\na\n", "x\nx\n", "0-0\n0-1\n"), {}, "l, line 2: '0-1' is not a link .* 1 and 1 words"),
        (("a\n", "x\n", "0p0\n"), {}, "l, line 1: '0p0' is not a link"),
        (("a |||\n", "x\n", "0-0\n"), {}, r"s, line 1: '\|\|\|' would break"),
        ((Path("/no/such"), "x\n", "0-0\n"), {}, "/no/such: cannot be read"),
        (("a\n", "x\n", "0-0\n"), {"max_length": 21}, "max_length is 21"),
        (("a\n", "x\n", "0-0\n"), {"threads": 0}, "threads is 0"),
    ],
)
def test_bad_corpus_is_refused(build, tmp_path, inputs, settings, message):
    with pytest.raises(InputError, match=message):
        build(*inputs, **settings)
    assert {path.name for path in tmp_path.iterdir()} <= {"s", "t", "l"}


@pytest.mark.parametrize(
    ("pack", "text", "message"),
    [
        (pack_table, "a\tx\n", "line 1: expected 'source"),
        (pack_table, "a ||| x ||| 1 1\nb ||| y ||| 1\n", "line 2: has 1 scores, not 2"),
        (pack_table, "a ||| x ||| -0.5\n", "line 1: '-0.5' is not a probability"),
        (pack_table, "a ||| x ||| nan\n", "line 1: 'nan' is not a probability"),
        (pack_table, "a ||| x ||| 1 ||| 0-1\n", "line 1: '0-1' is not a link"),
        (pack_table, "a " * 256 + "||| x ||| 1\n", "line 1: a phrase has over 255 words"),
        (pack_reordering, "a ||| x ||| 0.5 0.5\n", "line 1: has 2 scores, not 6"),
    ],
)
def test_bad_text_is_refused(tmp_path, pack, text, message):
    (tmp_path / "mine.txt").write_text(text)
    with pytest.raises(InputError, match=f"mine.txt, {message}"):
        pack(tmp_path / "mine.txt", tmp_path / "packed")


@pytest.mark.moses
def test_moses_binarises_our_text(build, corpus, tmp_path):
    def moses(program, *arguments, **options):
        command = [Path(os.environ["MOSES_ROOT"], "bin", program), *arguments]
        return subprocess.run(command, check=True, capture_output=True, cwd=tmp_path, **options)

    table, reordering = build(*corpus, max_length=3)
    moses("CreateProbingPT", "--input-pt", table, "--output-dir", "probing", "--num-scores", "4")
    moses("processLexicalTableMin", "-in", reordering, "-out", "binarised", "-threads", "1")
    (tmp_path / "moses.ini").write_text(
        "[input-factors]\n0\n[mapping]\n0 T 0\n[feature]\nUnknownWordPenalty\nWordPenalty\n"
        "ProbingPT name=TM num-features=4 path=probing input-factor=0 output-factor=0\n"
        "LexicalReordering name=R num-features=6 type=wbe-msd-bidirectional-fe-allff "
        "input-factor=0 output-factor=0 path=binarised\n"
        "[weight]\nWordPenalty0= 0\nTM= 1 1 1 1\nR= 1 1 1 1 1 1\n"
    )
    entry = moses("moses", "-f", "moses.ini", "-n-best-list", "-", "1", input=b"s1\n").stdout
    assert entry.split()[2] in (b"t1", b"t2")
    assert b"R= -" in entry
