"""Commands for releases."""

from msgspec import to_builtins

from freshmt.cli.common import HERE, DryRun, EngineName, Json, Where, print_records, print_table
from freshmt.engines.release import live_id, read_manifest, release_ids
from freshmt.errors import InputError, counted
from freshmt.ops.gc import collect_garbage
from freshmt.text.normalize import normalize
from freshmt.update import switching


def releases(*, as_json: Json = False, where: Where = HERE) -> None:
    """List the releases."""
    project = where.open()
    found = [read_manifest(project, release) for release in release_ids(project)]
    live = {manifest.id for manifest in found if live_id(project, manifest.engine) == manifest.id}
    with project.ledger() as ledger:
        held = ledger.held_releases()
    if as_json:
        keys = ["id", "track", "kind", "created", "components", "scores", "live", "held"]
        listed = [to_builtins(m) | {"live": m.id in live, "held": m.id in held} for m in found]
        print_records(True, "", keys, listed)
        return
    rows = (
        [
            m.id,
            "live" if m.id in live else "held" if m.id in held else "",
            m.kind,
            m.created,
            sum(m.batches.values()),
            m.scores.gate.bleu,
            m.scores.test and m.scores.test["bleu"],
        ]
        for m in found
    )
    print_table("Releases", ["id", "", "kind", "created", "pairs", "gate BLEU", "test BLEU"], rows)


def rollback(*, engine: EngineName = None, where: Where = HERE) -> None:
    """Go back to the release before, and quarantine the batches that came since."""
    done = switching.roll_back(where.open(), engine)
    print(f"{done.live} is live again, in place of {done.undone}.")
    if done.quarantined:
        print(f"Its batches are quarantined until `freshmt readmit {' '.join(done.quarantined)}`.")
    if done.taken_out:
        print(f"That takes out {counted(done.taken_out, 'post-edit')}.")
    for source in done.returned:
        print(f"An older translation is back in force for: {normalize(source)}")
    if done.undid_import:
        print("The `import-moses` that came with it is undone too.")


def promote(release: str | None = None, /, *, where: Where = HERE) -> None:
    """Make a held or an earlier release live.

    Args:
        release: Default: the newest held one.
    """
    project = where.open()
    with project.ledger() as ledger:
        held = {r: c for r, c in ledger.held_releases().items() if r in release_ids(project)}
    newest = [name for name, cycle in held.items() if cycle == max(held.values())]
    if not release and not newest:
        raise InputError("No release is held. Name one; `freshmt releases` lists them.")
    for name in [release] if release else newest:
        print(f"{name} is {'' if switching.promote(project, name) else 'already '}live.")


def gc(
    *,
    keep: str | None = None,
    dry_run: DryRun = False,
    where: Where = HERE,
) -> None:
    """Delete old releases, and the models that only they need.

    Args:
        keep: Newest releases to keep. Default: keep_releases.
    """
    if keep is not None and not keep.isdecimal():
        raise InputError(f"--keep {keep}: give a whole number, 0 or more.")
    project = where.open()
    garbage = collect_garbage(project, int(keep or project.settings.keep_releases), dry_run)
    releases = [path.name for path in garbage if path.parent == project.releases]
    verb, others = "Would delete" if dry_run else "Deleted", len(garbage) - len(releases)
    named = ", ".join(releases) or "no release"
    print(f"{verb} {counted(others, 'folder')} of models and logs, and {named}.")
