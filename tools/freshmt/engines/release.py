"""A system is a folder that translates. A release is a system with a manifest, and never changes.

`live/<engine>` is a link to the live release, and replacing that link is going live. Some ways of
copying a project drop a link, or turn it into a folder: `live/<engine>.id` is for them.
"""

import errno
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar

import msgspec

from freshmt.config.folder import Folder
from freshmt.engines import all_engines, engine_named
from freshmt.engines.interface import Candidate, L
from freshmt.engines.steps import Ref
from freshmt.errors import FreshmtError, InputError
from freshmt.files import atomically, remove
from freshmt.records import Record, read_record, write_record

if TYPE_CHECKING:
    from freshmt.corpus.project import Project

ABOUT = "system.json"
MANIFEST = "manifest.json"
NOT_COMPARED = "the engines have not been compared yet, which the next update does"

_ID = re.compile(r"[a-z]+-[0-9]+")

T = TypeVar("T")


class About(Record, frozen=True):
    """What every engine's `system.json` holds."""

    engine: str = msgspec.field(name="track")
    source: str
    target: str
    # Those of Moses's tokeniser, which finds the source's words and sentences.
    tokenizer_options: list[str] = msgspec.field(default_factory=lambda: ["-a"])


class Metrics(TypedDict):
    bleu: float
    chrf: float
    ter: float
    sentence_bleu: float
    signature: str


class Verdict(Record, frozen=True, omit_defaults=True):
    """The gate's. It has figures only if two systems were compared."""

    passed: bool
    note: str
    pairs: int | None = None
    bleu: float | None = None
    live_bleu: float | None = None
    p_worse: float | None = None


class Scores(Record, frozen=True, omit_defaults=True):
    gate: Verdict
    dev_bleu: float | None = None
    test: Metrics | None = None


class DefaultEngine(Record, frozen=True):
    engine: str
    reason: str


class Manifest(Record, Generic[T], frozen=True):
    id: str
    engine: str = msgspec.field(name="track")
    kind: str
    system: Ref
    # Pairs in training, by batch and by component.
    batches: dict[str, int]
    components: dict[str, int]
    # The batches of its dev pairs.
    tuned_on: list[str]
    lineage: T
    created: str = ""
    scores: Scores = Scores(Verdict(False, "not judged yet"))

    @classmethod
    def of(cls, candidate: Candidate[L], engine: str, cycle: int, kind: str) -> "Manifest[L]":
        """All but what is known only once it is built."""
        batches: Counter[str] = Counter()
        for piece in candidate.lineage.slices():
            batches[piece.batch] += piece.size
        return Manifest(
            f"{engine}-{cycle:04d}",
            engine,
            kind,
            candidate.system,
            dict(batches),
            candidate.components,
            sorted({piece.batch for piece in candidate.lineage.dev()}),
            candidate.lineage,
        )

    @property
    def cycle(self) -> int:
        return _cycle_of(self.id)

    @property
    def used_batches(self) -> list[str]:
        return list(dict.fromkeys([*self.batches, *self.tuned_on]))


def release_ids(folder: Folder) -> list[str]:
    """Oldest first."""
    names = [path.name for path in folder.releases.glob("*") if _ID.fullmatch(path.name)]
    return sorted(names, key=_cycle_of)


def last_cycle(folder: Folder) -> int:
    """By the folders, which a ledger that was restored from a copy may be older than."""
    return max([0, *folder.cycle_numbers(), *map(_cycle_of, release_ids(folder))])


def read_manifest(folder: Folder, release: str) -> Manifest[Any]:
    path = folder.releases / release / MANIFEST
    if not _ID.fullmatch(release) or not path.parent.is_dir():
        raise InputError(f"There is no release '{release}'. `freshmt releases` lists them.")
    lineage = engine_named(release.partition("-")[0]).lineage
    return read_record(path, Manifest[lineage])  # type: ignore[valid-type]


def live_id(folder: Folder, engine: str) -> str | None:
    try:
        return folder.live(engine).readlink().name
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EINVAL):
            raise
    try:
        return _id_file(folder, engine).read_text("utf-8").strip()
    except FileNotFoundError:
        return None


def live_manifest(folder: Folder, engine: str) -> Manifest[Any] | None:
    release = live_id(folder, engine)
    return read_manifest(folder, release) if release else None


def live_manifests(folder: Folder) -> list[Manifest[Any]]:
    """In the registry's order."""
    return [manifest for name in all_engines() if (manifest := live_manifest(folder, name))]


def default_engine(project: "Project") -> DefaultEngine:
    """The one that answers when none is named, through every door."""
    if name := project.settings.server.engine:
        return DefaultEngine(engine_named(name).name, "the setting server.engine names it")
    return best_engine(project)


def best_engine(project: "Project") -> DefaultEngine:
    """As the last update's comparison found it."""
    live = list(contenders(project))
    if not live:
        return DefaultEngine(engine_named(None).name, "no release is live yet")
    if len(live) == 1:
        return DefaultEngine(live[0], "no other engine is in use")
    with suppress(FreshmtError):  # The next update writes it again.
        if (kept := read_record(_best_file(project), DefaultEngine)).engine in live:
            return kept
    return DefaultEngine(live[0], NOT_COMPARED)


def keep_best(folder: Folder, best: DefaultEngine) -> None:
    write_record(_best_file(folder), best)


def contenders(project: "Project") -> dict[str, str]:
    """The live releases, by engine. An engine that is switched off counts only if it is alone."""
    live = {name: release for name in all_engines() if (release := live_id(project, name))}
    return {name: live[name] for name in live if engine_named(name).is_on(project.settings)} or live


def chosen_manifest(project: "Project", engine: str | None, release: str | None) -> Manifest[Any]:
    """The release that the user named, or else the live one."""
    engine = engine_named(engine or default_engine(project).engine).name
    manifest = read_manifest(project, release) if release else live_manifest(project, engine)
    if manifest is None:
        raise InputError(f"There is no live {engine} release yet. Run `freshmt slow` first.")
    return manifest


def point(folder: Folder, engine: str, release: str | None) -> None:
    """Call while `switching`."""
    link = folder.live(engine)
    if release is None:
        remove(_id_file(folder, engine))
        remove(link)
        return
    if not link.is_symlink():
        remove(link)
    # Both are drafted before either is replaced, so a full disk changes neither.
    with atomically(_id_file(folder, engine)) as name, atomically(link) as draft:
        name.write_text(f"{release}\n", encoding="utf-8")
        draft.symlink_to(Path("..", folder.releases.name, release))


def mend_pointers(folder: Folder) -> None:
    """Call while `switching`. Restores what a copy lost, or a kill left half done."""
    for engine in all_engines():
        if release := live_id(folder, engine):
            name = _id_file(folder, engine)
            noted = name.exists() and name.read_text("utf-8").strip() == release
            if not (noted and folder.live(engine).is_symlink()):
                point(folder, engine, release)


def _best_file(folder: Folder) -> Path:
    return folder.live("default.json")


def _id_file(folder: Folder, engine: str) -> Path:
    return folder.live(engine).with_suffix(".id")


def _cycle_of(release: str) -> int:
    return int(release.partition("-")[2])
