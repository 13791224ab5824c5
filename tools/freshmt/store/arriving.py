"""Reads a stream in groups of lines: many where they are at hand, one where a pipe awaits each."""

from collections.abc import Iterator
from queue import Queue
from threading import Thread

from freshmt.errors import InputError
from freshmt.store.textfile import stream_lines

_MOST_LINES = 2000


def arriving_lines(descriptor: int, name: str) -> Iterator[list[str]]:
    queue: Queue[str | InputError | None] = Queue(_MOST_LINES)

    def read() -> None:
        # Not sys.stdin: Python aborts at exit if a thread is still blocked reading that.
        try:
            with open(descriptor, "rb", closefd=False) as stream:
                for line in stream_lines(stream, name):
                    queue.put(line)
            queue.put(None)
        except InputError as error:
            queue.put(error)
        except OSError as error:
            queue.put(InputError(f"{name} cannot be read: {error.strerror}."))

    Thread(target=read, daemon=True).start()
    while True:
        items = [queue.get()]
        items += [queue.get() for _ in range(queue.qsize())]
        if lines := [item for item in items if isinstance(item, str)]:
            yield lines
        if isinstance(items[-1], InputError):
            raise items[-1]
        if items[-1] is None:
            return
