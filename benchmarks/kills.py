"""Kills commands at random moments, one after another, and checks that nothing is lost.

A moment is drawn evenly from the time that the command last took after its start-up. The victim is
the head process, all its processes at once, or one job. After each kill the live release must
translate. At the end, one quick and one slow update must leave every pair accounted for.
"""

import argparse
import random
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from accounting import Shop, add_data_arguments, expect

COMMANDS = ("quick", "slow", "add", "quick", "gc", "slow", "quick", "rollback")
DRAFTS = ("cycles/*/scratch", "store/.*", "**/.*.draft", "**/.trash-*")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser, out_pairs=500, first=700)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    shop = Shop(args.work / "project", args, tuning={"iterations": 1, "nbest": 20})
    killer = Killer(shop, args.night, random.Random(args.seed))
    killer.attempt("slow")
    turn = 0
    while killer.kills.total() < args.kills:
        killer.attempt(COMMANDS[turn % len(COMMANDS)])
        turn += 1

    for command in ("quick", "slow"):
        shop.run(command, "--no-gate", "--unattended")
    shop.run("gc")
    shop.run("doctor")
    shop.run("status", "--check")
    left = [path for pattern in DRAFTS for path in shop.root.glob(pattern)]
    expect(not left, f"leftovers: {left}")
    for (command, victim), count in sorted(killer.kills.items()):
        print(f"{count:3} x {command}: {victim}")
    print(f"{killer.kills.total()} kills; {len(shop.delivered):,} pairs:", dict(shop.account()))


class Killer:
    def __init__(self, shop: Shop, night: int, rng: random.Random) -> None:
        self.shop, self.night, self.rng = shop, night, rng
        self.kills: Counter[tuple[str, str]] = Counter()
        # A command's first run is left alone, to time it.
        self.seconds: dict[str, float] = {}

    def attempt(self, command: str) -> None:
        shop, flags = self.shop, []
        if command in ("quick", "slow"):
            shop.write(shop.root / f"inbox/{len(shop.delivered)}", shop.take(self.night))
        elif command == "add":
            flags = shop.write(shop.work / "added", shop.take(self.night))
        elif command == "gc":
            flags = ["--keep", 2]
        moment = self.rng.random() * self.seconds.get(command, float("inf"))
        victim = "head"
        if command in ("quick", "slow"):
            victim = self.rng.choice(["head", "tree", "job"])

        process = shop.start(command, *flags)
        while process.poll() is None and not self._has_started_work(process):
            time.sleep(0.01)
        began, killed = time.monotonic(), False
        while process.poll() is None and not killed:
            killed = time.monotonic() - began >= moment and self._kill(process, victim)
            time.sleep(0.005 if moment < 2 else 0.05)
        # The gate may refuse, and there may be nothing to roll back to.
        unharmed = (0, 2) if command == "rollback" else (0, 3)
        shop.finish(process, *unharmed, *((-9, 1) if killed else ()))
        if process.returncode in unharmed:
            if process.returncode != 2:
                self.seconds[command] = time.monotonic() - began
        else:
            self.kills[command, victim] += 1
            print(f"kill {self.kills.total()}: {command}, {victim}, at {moment:.2f} s", flush=True)
            shop.check_translates()
        if command == "add":
            added = shop.ask("add", *flags)
            expect(added["batch"] or added["duplicates"], "the import cannot be repeated")
        if command == "rollback" and (quarantined := shop.ask("status")["quarantined"]):
            shop.run("readmit", *quarantined)

    def _has_started_work(self, process: "subprocess.Popen[str]") -> bool:
        with suppress(psutil.Error):
            files = psutil.Process(process.pid).open_files()
            return any(file.path.startswith(str(self.shop.root / "state")) for file in files)
        return False

    def _kill(self, process: "subprocess.Popen[str]", victim: str) -> bool:
        victims = []
        with suppress(psutil.Error):
            head = psutil.Process(process.pid)
            others = head.children(recursive=True)
            if victim == "job":
                jobs = [job for job in others if _writes_a_job_log(job)]
                victims = self.rng.sample(jobs, min(len(jobs), 1))
            else:
                victims = [head, *(others if victim == "tree" else [])]
        for each in victims:
            with suppress(psutil.Error):
                each.kill()
        return bool(victims)


def _writes_a_job_log(process: psutil.Process) -> bool:
    return any(Path(file.path).match("cycles/*/*/*.log") for file in process.open_files())


if __name__ == "__main__":
    main()
