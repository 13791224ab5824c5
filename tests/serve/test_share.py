import asyncio
from contextlib import closing
from types import SimpleNamespace

import pytest

from freshmt.corpus.ledger import Ledger
from freshmt.serve import share
from freshmt.serve.queue import CLIENT_GONE
from freshmt.serve.replies import RefusalError
from freshmt.serve.share import Share


@pytest.fixture
def clock(monkeypatch):
    """Time passes only in a sleep, and in work, which is a millisecond at each look at it."""
    now = SimpleNamespace(slept=0, worked=0)

    def sleep(seconds):
        now.slept += seconds

    async def sleep_on_loop(seconds):
        sleep(seconds)

    def work():
        now.worked += 0.001
        return now.worked

    time = SimpleNamespace(monotonic=lambda: now.slept + now.worked, sleep=sleep, thread_time=work)
    monkeypatch.setattr(share, "time", time)
    monkeypatch.setattr(share, "asyncio", SimpleNamespace(Lock=asyncio.Lock, sleep=sleep_on_loop))
    return now


@pytest.mark.parametrize(
    ("limited", "requests", "seconds"), [(True, 10, 0), (True, 1020, 5), (False, 1020, 0)]
)
def test_only_a_flood_among_many_waits(clock, limited, requests, seconds):
    async def flood(own):
        for _ in range(requests):
            await own.admit()

    asyncio.run(flood(Share(limited)))
    assert clock.slept == pytest.approx(seconds)


def test_a_request_whose_client_has_gone_leaves_the_line_at_no_cost():
    async def is_gone():
        return True

    async def flood(own):
        CLIENT_GONE.set(is_gone)
        return await asyncio.gather(*(own.admit() for _ in range(100)), return_exceptions=True)

    first, *others = asyncio.run(flood(Share(True)))
    assert (first, set(map(type, others))) == (None, {RefusalError})


def test_long_work_on_the_ledger_gets_a_fifth_of_the_time(clock, tmp_path):
    count = (
        "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 100000) SELECT max(i) FROM n"
    )
    with closing(Ledger(tmp_path / "ledger.sqlite", tmp_path)) as ledger:
        assert Share(True).pausing(ledger).db.execute(count).fetchone()[0] == 100000
    assert clock.slept == pytest.approx(4 * clock.worked, rel=0.05)
    assert clock.slept > 1
