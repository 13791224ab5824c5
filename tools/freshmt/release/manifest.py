"""A release is a system with a name and a manifest, under `releases/`. It never changes."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from freshmt.checksums import record_checksums
from freshmt.errors import FreshmtError, InputError
from freshmt.files import atomically, read_json, share, write_json
from freshmt.store.folder import Folder

if TYPE_CHECKING:
    from freshmt.plan.candidates import Standing

FORMAT = 1
MANIFEST = "manifest.json"

_ID = re.compile(r"[a-z]+-[0-9]+")


@dataclass(frozen=True)
class Manifest:
    id: str
    track: str
    kind: str
    created: str
    system: str
    batches: dict[str, int]
    tuned_on: list[str]
    components: dict[str, int]
    scores: dict[str, Any]
    lineage: dict[str, Any]

    @property
    def used_batches(self) -> list[str]:
        return list(dict.fromkeys([*self.batches, *self.tuned_on]))

    @property
    def standing(self) -> "Standing":
        from freshmt.plan.candidates import Standing  # It loads NumPy, which a server need not.

        return Standing(self.id, self.system, self.lineage)


def release_id(track: str, cycle: int) -> str:
    return f"{track}-{cycle:04d}"


def write_release(folder: Folder, manifest: Manifest, drafts: Path) -> None:
    with atomically(folder.releases / manifest.id, drafts) as draft:
        share(folder.models / manifest.system, draft)
        write_json(draft / MANIFEST, {"format": FORMAT, **asdict(manifest)})
        record_checksums(draft, [folder.models / manifest.system])


def release_ids(folder: Folder) -> list[str]:
    """Oldest first."""
    names = [path.name for path in folder.releases.glob("*") if _ID.fullmatch(path.name)]
    return sorted(names, key=lambda name: int(name.partition("-")[2]))


def read_manifest(folder: Folder, release: str) -> Manifest:
    path = folder.releases / release / MANIFEST
    if not _ID.fullmatch(release) or not path.parent.is_dir():
        raise InputError(f"There is no release '{release}'. `freshmt releases` lists them.")
    try:
        fields = read_json(path)
        if fields.pop("format") > FORMAT:
            raise FreshmtError(f"{release} was written by a newer freshmt. Upgrade freshmt.")
        return Manifest(**fields)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise FreshmtError(f"{path} is damaged ({error}). Restore it from a copy.") from error
