"""Runs Snakemake so that it and its jobs end with the head process, even after kill -9.

The head starts this in a session of its own, and holds its standard input open.
"""

import os
import pwd
import signal
import sys
import threading
import time
import traceback

from freshmt.startup import shorten_start_and_exit

# How long Snakemake gets to take its jobs off a cluster.
CANCEL_SECONDS = 60


def _follow_head(lifeline: int, remote: bool) -> None:
    os.read(lifeline, 1)
    if remote:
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


def main() -> None:
    where, *arguments = sys.argv[1:]
    # A head that a shell started in the background ignores SIGINT, and hands that down.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_follow_head, args=[os.dup(0), where == "remote"], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.environ.setdefault("USER", _user_name())
    shorten_start_and_exit()
    try:
        from snakemake import cli

        cli.main(arguments)
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
