from hypothesis import given
from hypothesis import strategies as st

from engines.phrase.plan.planning import NOTHING_HELD_OUT, History
from freshmt.corpus.slices import Slice, shards_of, size_of


@st.composite
def corpora(draw):
    pieces = []
    for batch in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, 5))
        stop = start + draw(st.integers(1, 30))
        skip = draw(st.sets(st.integers(start, stop - 1), max_size=stop - start - 1))
        pieces.append(Slice(str(batch), start, stop, tuple(sorted(skip))))
    return pieces


def rows(slices):
    return [(piece.batch, row) for piece in slices for row in piece.rows()]


@given(corpora(), st.integers(1, 40))
def test_shards_are_even_and_hold_each_pair_once_in_order(data, most):
    shards = shards_of(data, most)
    assert rows(piece for shard in shards for piece in shard) == rows(data)
    sizes = list(map(size_of, shards))
    assert max(sizes) <= min(most, min(sizes) + 1)
    assert (len(shards) - 1) * most < size_of(data)


def built(toolchain="embedded", **cluster):
    cluster |= {"shard_pairs": 1000}
    history = History(toolchain=toolchain, cluster=cluster, held_out=NOTHING_HELD_OUT)
    history.add("news", 3000, domain="out")
    history.add("own", 400)
    return history.run("slow")


def sizes(history, stage):
    return list(history.work(stage).values())


def test_one_machine_shards_tokens_and_links_but_not_tables():
    history = built()
    assert [sizes(history, stage) for stage in ("tokens", "survey", "links")] == [[1000] * 3] * 3
    assert not sizes(history, "phrases")


def test_a_cluster_shards_the_extraction_of_moses_too_and_builds_the_same_system():
    for toolchain, shards in (("embedded", []), ("moses", [1000] * 3)):
        history = built(toolchain, profile="slurm")
        assert sizes(history, "phrases") == shards
        assert history.live.system == built(toolchain).live.system


def test_an_embedded_table_has_a_shard_size_of_its_own():
    assert sizes(built(table_shard_pairs=2000), "phrases") == [1500] * 2


def test_mgiza_has_a_shard_size_of_its_own():
    assert not sizes(built("moses"), "links")
    assert sizes(built("moses", mgiza_shard_pairs=2000), "links") == [1500] * 2


def test_another_shard_size_rebuilds_nothing_out_of_domain():
    history = built(profile="slurm")
    history.settings["cluster"] = {"shard_pairs": 500}
    assert not history.run("slow").ran
