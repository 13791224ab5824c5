"""Runs Snakemake so that it and its jobs end with the head process, even after kill -9.

The head holds this process's standard input open, and starts it in a session of its own.
"""

import os
import signal
import threading


def _end_with_head(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    threading.Thread(target=_end_with_head, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    from snakemake.cli import main as snakemake

    snakemake()


if __name__ == "__main__":
    main()
