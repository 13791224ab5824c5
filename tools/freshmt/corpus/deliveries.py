"""Which files of a folder belong together, and whether they have finished arriving."""

import fcntl
import os
import re
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from freshmt.config.settings import Settings
from freshmt.errors import InputError
from freshmt.formats.labels import MT, side_named
from freshmt.formats.languages import SOURCE, TARGET
from freshmt.formats.reading import format_of, read_units
from freshmt.formats.units import Reading, Unit

# What copying tools, browsers, office programs and file managers leave lying about.
_UNFINISHED = re.compile(
    r"(\.|~\$).*|.*(~|\.(part|partial|filepart|crdownload|tmp))|thumbs\.db|desktop\.ini|__macosx",
    re.IGNORECASE | re.DOTALL,
)


# A file's size and time of writing; None once it is gone.
Fingerprint = list[int] | None


@dataclass(frozen=True)
class Delivery:
    files: list[Path]
    # Why it cannot be read as it stands.
    fault: str | None = None
    awaits_partner: bool = False

    def units(self, reading: Reading, name: str) -> Iterator[Unit]:
        if self.fault:
            raise InputError(f"{name}: {self.fault}")
        try:
            yield from read_units(self.files, reading)
        except (InputError, ImportError, MemoryError):
            raise
        except Exception as error:  # One odd file must not stop the others.
            raise InputError(f"{name}: cannot be read: {error!r}.") from error


def find_deliveries(
    inbox: Path, skip: Collection[Path], settings: Settings, warn: Callable[[str], None]
) -> list[Delivery]:
    files = files_in(inbox, skip, lambda error: warn(f"{error.filename}: {error.strerror}."))
    return oldest_first(group_files(files, settings.source, settings.target))


def _raise(error: OSError) -> None:
    raise error


def files_in(
    top: Path, skip: Collection[Path] = (), fail: Callable[[OSError], None] = _raise
) -> Iterator[Path]:
    for folder, folders, names in os.walk(top, onerror=fail):
        here = Path(folder)
        folders[:] = [f for f in folders if here / f not in skip and not _UNFINISHED.fullmatch(f)]
        files = [here / name for name in sorted(names) if not _UNFINISHED.fullmatch(name)]
        # Unlike Path.is_file, this takes a link that cannot be followed for no file.
        yield from filter(os.path.isfile, files)


def oldest_first(deliveries: Iterable[Delivery]) -> list[Delivery]:
    """So that the newest pairs are the last in the store."""
    return sorted(deliveries, key=lambda each: (max(map(_written, each.files)), each.files))


def group_files(files: Iterable[Path], source: str, target: str) -> Iterator[Delivery]:
    """Plain text is paired by name, within each folder."""
    stems = defaultdict(list)
    for file in files:
        if not format_of(file) and (named := side_named(file, source, target)):
            stems[file.parent, named[0]].append((named[1], file))
        else:
            yield Delivery([file])
    for found in stems.values():
        found.sort(key=lambda each: (SOURCE, MT, TARGET).index(each[0]))
        sides, group = [side for side, _ in found], [file for _, file in found]
        if len(set(sides)) < len(sides):
            yield Delivery(group, "Two of these are named as the same side. Leave one out.")
        elif SOURCE in sides and TARGET in sides:
            yield Delivery(group)
        else:
            missing = target if SOURCE in sides else source
            yield Delivery(group, f"No {missing} file of the same name has come.", True)


def reason_to_wait(delivery: Delivery, settings: Settings) -> str | None:
    now, limits = time.time(), settings.inbox
    if now - max(map(_written, delivery.files)) < limits.settle_seconds:
        return f"It changed in the last {limits.settle_seconds:g} seconds."
    if any(map(_is_open_for_writing, delivery.files)):
        return "A program has it open for writing."
    if delivery.awaits_partner:
        # A copy may keep its old date, but its ctime is when it came.
        arrived = max(
            (file.stat().st_ctime for file in delivery.files if file.exists()), default=now
        )
        if now - arrived < limits.partner_hours * 3600:
            return delivery.fault
    return None


def fingerprint(file: Path) -> Fingerprint:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return [status.st_size, status.st_mtime_ns]


def _written(file: Path) -> float:
    """A date in the future, from another machine's clock, must not hold a file back."""
    try:
        status = file.stat()
    except FileNotFoundError:
        return time.time()
    return min(status.st_mtime, status.st_ctime)


def _is_open_for_writing(file: Path) -> bool:
    """Linux refuses a read lease on such a file. Only a file's owner, or root, may ask."""
    try:
        with file.open("rb") as opened:
            # A writer that comes during the lease sends a signal: make it one that is ignored.
            fcntl.fcntl(opened, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return _is_local(file)
    except OSError:
        pass
    return False


def _is_local(file: Path) -> bool:
    """NFS and SMB refuse leases on files that nobody writes."""
    import psutil

    mounts = [m for m in psutil.disk_partitions(all=True) if file.is_relative_to(m.mountpoint)]
    nearest = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is not None and not nearest.fstype.startswith(("nfs", "cifs", "smb"))
