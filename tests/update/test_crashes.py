"""Random kills seldom hit the instant of going live, so these hit each of its writes in turn."""

import os
from itertools import count

import pytest

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import open_project
from freshmt.engines.interface import Request
from freshmt.engines.release import live_id
from freshmt.update.cycle import updating
from freshmt.update.switching import probe, roll_back
from toy import copy_project, pairs

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")

WRITES = [
    (os, "replace"),
    *((Ledger, name) for name in ("note_going_live", "move_batches", "end_cycle")),
]


def quick(project, *, release=True):
    with updating(project, Request("quick", gate=False)) as update:
        update.begin()
        update.build(lambda _: None)
        if release:
            update.finish(lambda _: None)


def crashed_copies(folder, action):
    """Copies of the project, in which the action died before its first write, its second, ..."""
    for step in count():
        project = open_project(copy_project(folder, folder.with_name(str(step))))
        if not (child := os.fork()):
            _die_in(action, project, step)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if not status:
            return
        assert status == 9
        probe(project, live_id(project, "smt"))
        yield project


def _die_in(action, project, step):
    calls, status = count(), 1

    def mortal(write):
        return lambda *args: os._exit(9) if next(calls) == step else write(*args)

    try:
        for owner, name in WRITES:
            setattr(owner, name, mortal(getattr(owner, name)))
        action(project)
        status = 0
    finally:
        os._exit(status)


def test_a_crash_while_going_live_or_rolling_back(project, cli):
    batch = cli.add(pairs(20, 2, topic=2))
    quick(open_project(project), release=False)
    seen = set()
    for crashed in crashed_copies(project, quick):
        seen.add(live_id(crashed, "smt"))
        quick(crashed)
        status = cli("status", "--check", "--json", "-C", crashed.root)
        assert (status["pending_pairs"], status["components"]["TableNew"]) == (0, 125)
        assert roll_back(crashed, "smt").quarantined == [batch]
        crashed.root.rename(crashed.root.with_suffix(".done"))
    assert seen == {"smt-0001", "smt-0003"}

    quick(open_project(project))
    states = set()
    for crashed in crashed_copies(project, lambda copy: roll_back(copy, "smt")):
        status = cli("status", "--json", "-C", crashed.root)
        states.add((status["live_release"], batch in status["quarantined"]))
    assert states == {("smt-0003", False), ("smt-0003", True), ("smt-0001", True)}
