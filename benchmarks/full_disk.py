"""Fills the project's disk in each stage of an update, and under add, rollback and gc.

Each time, the command must fail with a message, `notify` must hear of it, and the live release must
translate while the disk is still full. Then the space is given back, and nothing else is done.
The disk is a tmpfs in a mount namespace of this script's own.
"""

import argparse
import errno
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
from accounting import Shop, add_data_arguments, enter_mount_namespace, expect

from freshmt.corpus.project import open_project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser, out_pairs=500, first=700)
    parser.add_argument("--megabytes", type=int, default=150, help="the disk's size")
    args = parser.parse_args()
    enter_mount_namespace("--map-root-user")
    disk = args.work.absolute() / "disk"
    disk.mkdir(parents=True)
    size = f"size={args.megabytes}m"
    subprocess.run(["mount", "-t", "tmpfs", "-o", size, "tmpfs", disk], check=True)

    shop = Shop(disk / "project", args, tuning={"iterations": 1, "nbest": 20}, threads=1)
    shop.run("slow")
    files = shop.write(shop.work / "added", shop.take(args.night))
    shop.write(shop.root / "inbox/night", shop.take(args.night))
    with full(disk):
        for command in (["add", *files], ["quick", "--unattended"]):
            check_failure(shop, shop.start(*command), f"{command[0]}, from the start")
    # The ledger opens if it is open elsewhere, as under a server. Then the first write fails.
    for command in (["add", *files], ["quick"]):
        with open_project(shop.root).ledger(), full(disk):
            check_failure(shop, shop.start(*command), f"{command[0]}, with the ledger open")
    shop.run("add", *files)

    shop.run("add", *shop.write(shop.work / "test", shop.delivered[:10]), "--role", "test")
    update = ("slow", "--full", "--no-gate")
    stages = {step["stage"] for step in shop.ask(*update, "--dry-run")["steps"]}
    while stages:
        process = shop.start(*update)
        stages.remove(stage := await_stage(shop, process, stages))
        with full(disk, process):
            errors = check_failure(shop, process, f"slow, in {stage}")
        expect(f"Stage {stage}" in errors, f"{stage} did not fail: {errors}")
    left = [step["output"] for step in shop.ask(*update, "--dry-run")["steps"]]
    process = shop.start(*update)
    while process.poll() is None and not all(any(shop.root.glob(f"cycles/*/{r}")) for r in left):
        time.sleep(0.02)
    with full(disk, process):
        check_failure(shop, process, "slow, in going live")
    shop.run(*update)

    with open_project(shop.root).ledger(), full(disk):
        check_failure(shop, shop.start("rollback"), "rollback")
    shop.write(shop.root / "inbox/last", shop.take(args.night))
    squeeze(shop, disk)
    with full(disk):
        print(f"{'gc':28}  exit 0: {shop.run('gc', '--keep', 0)}", end="")
        expect(psutil.disk_usage(str(disk)).free, "gc freed nothing")
    shop.run("doctor")
    shop.run("status", "--check")
    print(f"{len(shop.delivered):,} pairs:", dict(shop.account(test_set=shop.delivered[:10])))


def squeeze(shop: Shop, disk: Path) -> None:
    """Gives a quick update a little more room each time, so that it fails halfway through files."""
    for spare in (int(32 * 1.25**turn) << 10 for turn in count()):
        with full(disk, spare=spare):
            process = shop.start("quick", "--no-gate")
            if process.wait() == 0:
                shop.finish(process)
                break
            check_failure(shop, process, f"quick, with {spare >> 10} kB free")
    print(f"{f'quick, with {spare >> 10} kB free':28}  exit 0")


@contextmanager
def full(
    disk: Path, paused: "subprocess.Popen[str] | None" = None, spare: int = 0
) -> Iterator[None]:
    """The `paused` command and its jobs stand still while the disk is filled."""
    head = paused and psutil.Process(paused.pid)
    processes = [head, *head.children(recursive=True)] if head else []
    _each(processes, "suspend")
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(1 << 20))
        except OSError as error:
            expect(error.errno == errno.ENOSPC, str(error))
        file.truncate(file.tell() - spare)
    _each(processes, "resume")
    try:
        yield
    finally:
        filler.unlink()


def check_failure(shop: Shop, process: "subprocess.Popen[str]", where: str) -> str:
    live = (shop.root / "live/smt").readlink()
    shop.finish(process, 1)
    errors = shop.errors
    message = errors.partition("freshmt: ")[2].partition("\nLog")[0].replace("\n", " ")
    expect(re.search("disk( is)? full|No space", errors), f"no cause is named: {errors}")
    if {"quick", "slow"} & set(process.args):
        (note,) = shop.notes()
        expect(note["outcome"] == "failed" and note["message"] in errors, f"notified {note}")
        (shop.work / "notes.jsonl").unlink()
    expect((shop.root / "live/smt").readlink() == live, "the live release changed")
    shop.check_translates()
    print(f"{where:28}  exit 1: {message.replace(str(shop.root), '.')}", flush=True)
    return errors


def await_stage(shop: Shop, process: "subprocess.Popen[str]", stages: set[str]) -> str:
    """The first of the stages to start a job."""
    earlier = set(shop.root.glob("cycles/*/*/*.log"))
    while process.poll() is None:
        for log in set(shop.root.glob("cycles/*/*/*.log")) - earlier:
            if log.parent.name in stages:
                return log.parent.name
        time.sleep(0.02)
    sys.exit(f"FAILED: no job of {stages} ran: {process.communicate()}")


def _each(processes: list[psutil.Process], action: str) -> None:
    for process in processes:
        with suppress(psutil.Error):
            getattr(process, action)()


if __name__ == "__main__":
    main()
