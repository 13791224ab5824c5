"""The reasons for which `status --check` fails."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from freshmt.config.operations import Stale
from freshmt.store.ledger import Ledger

# An update that finds nothing to do has shown that the live release is current.
_GOOD = ("live", "nothing")


def why_stale(ledger: Ledger, limits: Stale) -> Iterator[str]:
    for kinds, what, hours in (
        (["quick", "slow"], "update", limits.hours),
        (["slow"], "slow update", 24 * limits.slow_days),
    ):
        good = ledger.last_cycle(kinds, _GOOD) or ledger.last_cycle(kinds, ["held"])
        if good:
            ended = _age(good["started"]) - json.loads(good["report"]).get("seconds", 0) / 3600
            if ended > hours:
                yield f"The last good {what} was {ended:,.0f} hours ago."
    for kind, mended_by in (("quick", ["quick", "slow"]), ("slow", ["slow"])):
        bad = ledger.last_cycle([kind], ["failed", "refused"])
        good = ledger.last_cycle(mended_by, _GOOD)
        if bad and (not good or good["id"] < bad["id"]):
            how = "failed" if bad["outcome"] == "failed" else "was refused"
            yield f"The last {kind} update {how} (cycle {bad['id']})."


def _age(moment: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)) / timedelta(hours=1)
