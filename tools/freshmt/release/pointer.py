"""`live/<track>` is a link to the live release. Replacing that link is going live."""

from pathlib import Path

from freshmt.errors import InputError
from freshmt.files import atomically
from freshmt.release.manifest import Manifest, read_manifest
from freshmt.store.folder import Folder

TRACKS = ("smt", "nmt")


def live_id(folder: Folder, track: str) -> str | None:
    try:
        return folder.live(track).readlink().name
    except FileNotFoundError:
        return None


def live_manifest(folder: Folder, track: str) -> Manifest | None:
    release = live_id(folder, track)
    return read_manifest(folder, release) if release else None


def chosen_manifest(folder: Folder, track: str, release: str | None) -> Manifest:
    """The release that the user named, or else the live one."""
    manifest = read_manifest(folder, release) if release else live_manifest(folder, track)
    if manifest is None:
        raise InputError(f"There is no live {track} release yet. Run `freshmt slow` first.")
    return manifest


def point(folder: Folder, track: str, release: str | None) -> None:
    if release is None:
        folder.live(track).unlink()
        return
    with atomically(folder.live(track)) as draft:
        draft.symlink_to(Path("..", folder.releases.name, release))
