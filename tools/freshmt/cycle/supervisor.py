"""Runs the jobs so that they end with the head process, even after kill -9.

The head starts this in a session of its own, sends one order, and holds standard input open.
"""

import gc
import json
import os
import pkgutil
import pwd
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from queue import SimpleQueue

from freshmt.cycle.launcher import CANCEL_SECONDS


def _follow_head(lifeline: int, orders: SimpleQueue[bytes], remote: bool) -> None:
    with os.fdopen(lifeline, "rb") as head:
        if order := head.readline():
            orders.put(order)
            head.read()
    if remote and order:
        # Snakemake then cancels what it has submitted.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        time.sleep(CANCEL_SECONDS)
    os.killpg(0, signal.SIGKILL)


def _user_name() -> str:
    """cron may set none. Snakemake needs one, and finds the Slurm account by it."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return "freshmt"


def _load(mode: str) -> Callable[[list[str]], object]:
    if mode == "direct":
        from freshmt.cycle import direct

        direct.preload()
        return lambda arguments: direct.run_directly(arguments[0], int(arguments[1]))
    if mode == "local":
        # Snakemake imports every plugin that this finds, and Slurm's brings in pandas.
        pkgutil.iter_modules = lambda path=None, prefix="": iter(())
    from snakemake import cli

    return lambda arguments: cli.main(arguments)


def main() -> None:
    mode, orders = sys.argv[1], SimpleQueue[bytes]()
    remote = mode == "remote"
    # A head that a shell started in the background ignores SIGINT, and hands that down.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_follow_head, args=[os.dup(0), orders, remote], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.environ.setdefault("USER", _user_name())
    gc.disable()
    run = _load(mode)
    gc.freeze()
    gc.enable()
    order = json.loads(orders.get())
    os.chdir(order["folder"])
    os.environ["XDG_CACHE_HOME"] = order["cache"]  # cron's HOME may not be writable
    done, log = os.dup(1), os.open(order["log"], os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(log, stream)
    try:
        run(order["arguments"])
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os.close(done)
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
