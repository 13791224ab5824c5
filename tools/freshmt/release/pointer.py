"""`live/<track>` is a link to the live release. Replacing that link is going live.

Some ways of copying a project drop a link, or turn it into a folder. `live/<track>.id` is for them.
"""

import errno
from pathlib import Path

from freshmt.errors import InputError
from freshmt.files import atomically, remove
from freshmt.release.manifest import Manifest, read_manifest
from freshmt.store.folder import Folder

TRACKS = ("smt", "nmt")


def live_id(folder: Folder, track: str) -> str | None:
    try:
        return folder.live(track).readlink().name
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EINVAL):
            raise
    try:
        return _id_file(folder, track).read_text("utf-8").strip()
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
    """Call while `switching`."""
    link = folder.live(track)
    if release is None:
        remove(_id_file(folder, track))
        remove(link)
        return
    if not link.is_symlink():
        remove(link)
    # Both are drafted before either is replaced, so a full disk changes neither.
    with atomically(_id_file(folder, track)) as name, atomically(link) as draft:
        name.write_text(f"{release}\n", encoding="utf-8")
        draft.symlink_to(Path("..", folder.releases.name, release))


def mend_pointers(folder: Folder) -> None:
    """Call while `switching`. Restores what a copy lost, or a kill left half done."""
    for track in TRACKS:
        if release := live_id(folder, track):
            name = _id_file(folder, track)
            noted = name.exists() and name.read_text("utf-8").strip() == release
            if not (noted and folder.live(track).is_symlink()):
                point(folder, track, release)


def _id_file(folder: Folder, track: str) -> Path:
    return folder.live(track).with_suffix(".id")
