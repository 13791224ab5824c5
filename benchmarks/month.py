"""A month of unattended updates, with what goes wrong in one, and an audit of every pair.

Files come through the inbox. Each week ends with a slow update; the first of these is still running
when the next night's quick update goes live.
"""

import argparse
import json
import signal
import subprocess
import time
from itertools import islice
from pathlib import Path

from accounting import Shop, add_data_arguments, expect, key, read_corpus

EMPTY_NIGHTS = (2, 12, 13, 20)
BAD_FILE, RETRACTION = 2, 17
GATE_PAIRS = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser, out_pairs=2000, first=1500)
    parser.add_argument("--test", type=Path, required=True, metavar="STEM")
    parser.add_argument("--test-pairs", type=int, default=500)
    parser.add_argument("--gate", type=Path, metavar="STEM", help="a gate set; else it is sampled")
    parser.add_argument("--misaligned", type=int, default=1500, help="pairs in the bad batch")
    parser.add_argument("--days", type=int, default=28)
    parser.add_argument("--week", type=int, default=7, help="days between slow updates")
    parser.add_argument("--iterations", type=int, default=2, help="of tuning")
    parser.add_argument("--no-screen", action="store_true", help="leave bad rows to the gate")
    args = parser.parse_args()

    tuning = {"iterations": args.iterations, "nbest": 50}
    shop = Shop(
        args.work / "project",
        args,
        tuning=tuning,
        held_out={"dev": 200, "gate": 300},
        cleaning={"screen": not args.no_screen},
    )
    test = list(islice(read_corpus([args.test], args.languages), args.test_pairs))
    test_files = shop.write(shop.work / "test", test)
    gate = list(islice(read_corpus([args.gate], args.languages), GATE_PAIRS)) if args.gate else []
    if gate:
        shop.run("add", *shop.write(shop.work / "gate", gate), "--role", "gate")
    shop.run("slow")
    before = shop.ask("evaluate", *test_files)["bleu"]
    month = Month(shop, args)
    print("day  update  outcome  release   trained on      MB  event")
    for day in range(1, args.days + 1):
        month.live_through(day)

    moved = [
        file.with_suffix("") for file in shop.root.glob(f"inbox/rejected/**/*.{shop.languages[0]}")
    ]
    stems = {stem.name: stem for stem in moved}
    expect(stems.pop("cut-short", None), "the bad file is not in inbox/rejected")
    rejected = [*month.rejected, *read_corpus(stems.values(), args.languages)]
    counts = shop.account(in_a_rejected_file=rejected, equal_to_a_gate_pair=gate)
    print(f"{len(shop.delivered):,} pairs delivered:", json.dumps(counts))
    print("notified:", ", ".join(note["outcome"] for note in shop.notes()))
    after = shop.ask("evaluate", *test_files)["bleu"]
    print(f"test BLEU: {before:.2f} at the start, {after:.2f} at the end")
    expect(after > before, "the month did not improve the system")
    expect(len(shop.ask("releases")) <= 7, "releases pile up")
    shop.run("doctor")


class Month:
    def __init__(self, shop: Shop, args: argparse.Namespace) -> None:
        self.shop, self.args = shop, args
        self.rejected: list[tuple[str, str]] = []
        self.retracted: set[tuple[str, ...]] = set()
        self.learnt = shop.in_live_release()["trained on"]

    def live_through(self, day: int) -> None:
        shop, args, slow = self.shop, self.args, None
        if day == args.week:
            # It plans before tonight's file is there, and its head is paused until that is live.
            slow = shop.start("slow", "--unattended", "--json")
            while not any(shop.root.glob("cycles/*/slow.wanted")) and slow.poll() is None:
                time.sleep(0.1)
            slow.send_signal(signal.SIGSTOP)
        try:
            event = self._deliver(day)
            self._conclude(day, shop.start("quick", "--unattended", "--json"), "quick", event)
        finally:
            if slow:
                slow.send_signal(signal.SIGCONT)
        if slow:
            self._conclude(day, slow, "slow", "overlapped the quick one")
        elif day % args.week == 0:
            self._conclude(day, shop.start("slow", "--unattended", "--json"), "slow", "")

    def _deliver(self, day: int) -> str:
        shop, inbox, events = self.shop, self.shop.root / "inbox", []
        if day in EMPTY_NIGHTS:
            events.append("no good file")
        else:
            shop.write(inbox / f"day{day}", shop.take(self.args.night))
        if day == BAD_FILE:
            self.rejected = shop.take(20)
            source, _ = shop.write(inbox / "cut-short", self.rejected)
            shop.write(shop.work / "half", self.rejected[:10])[0].replace(source)
            events.append("files of different lengths")
        if day == self.args.week + 1:
            sources, targets = zip(*shop.delivered[-self.args.misaligned :], strict=True)
            slipped = list(zip(sources[1:], targets[:-1], strict=True))
            shop.write(inbox / "slipped", slipped)
            shop.delivered += slipped
            events.append(f"{len(slipped):,} pairs, one line out")
        if day == min(RETRACTION, self.args.days):
            source, target = next(p for p in reversed(shop.delivered) if key(p) in self.learnt)
            shop.run("retract", f"--source={source}", f"--target={target}")
            self.retracted.add(key([source, target]))
            events.append("a pair retracted")
        return "; ".join(events)

    def _conclude(self, day: int, process: "subprocess.Popen[str]", kind: str, event: str) -> None:
        outcome = json.loads(self.shop.finish(process, 0, 3))["outcome"]
        live = self.shop.in_live_release()
        unlearnt = self.learnt - live["trained on"] - live["held out"]
        expect(
            unlearnt <= self.retracted | self.shop.replaced(), f"pairs were unlearnt: {unlearnt}"
        )
        self.learnt = live["trained on"]
        release = (self.shop.root / "live/smt").readlink().name
        print(
            f"{day:3}  {kind:6}  {outcome:7}  {release}  {len(self.learnt):10,}  "
            f"{self.shop.megabytes():6.1f}  {event}",
            flush=True,
        )


if __name__ == "__main__":
    main()
