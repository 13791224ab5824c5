"""Commands for releases."""

import argparse

from freshmt.cli.common import Args, Commands, command, print_json, print_table, project_of


def add_commands(commands: Commands) -> None:
    command(commands, "releases", releases, json_flag=True)
    parser = command(commands, "rollback", rollback)
    parser.add_argument("--engine", choices=["smt", "nmt"], default="smt")
    parser = command(commands, "promote", promote)
    parser.add_argument("release", metavar="ID", nargs="?", help="default: the newest held one")
    parser = command(commands, "gc", gc)
    parser.add_argument("--keep", type=_count, help="newest releases to keep (keep_releases)")
    parser.add_argument("--dry-run", action="store_true", help="delete nothing")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number, 0 or more")
    return int(text)


def releases(args: Args) -> None:
    """list the releases"""
    from freshmt.release.manifest import read_manifest, release_ids
    from freshmt.release.pointer import live_id

    project = project_of(args)
    found = [read_manifest(project, release) for release in release_ids(project)]
    live = {manifest.id for manifest in found if live_id(project, manifest.track) == manifest.id}
    with project.ledger() as ledger:
        held = ledger.held_releases()
    if args.json:
        keys = ("id", "track", "kind", "created", "components", "scores")
        print_json(
            [
                {k: getattr(m, k) for k in keys} | {"live": m.id in live, "held": m.id in held}
                for m in found
            ]
        )
        return
    rows = (
        [
            m.id,
            "live" if m.id in live else "held" if m.id in held else "",
            m.kind,
            m.created,
            ", ".join(
                f"{name} {n:,}"
                for name, n in m.components.items()
                if name.startswith(("Table", "Neural"))
            ),
            m.scores["gate"].get("bleu"),
            m.scores.get("test", {}).get("bleu"),
        ]
        for m in found
    )
    print_table("Releases", ["id", "", "kind", "created", "pairs", "gate BLEU", "test BLEU"], rows)


def rollback(args: Args) -> None:
    """go back to the release before, and quarantine the batches that came since"""
    from freshmt.release.switching import roll_back

    done = roll_back(project_of(args), args.engine)
    print(f"{done.live} is live again, in place of {done.undone}.")
    if done.quarantined:
        print(f"Its batches are quarantined until `freshmt readmit {' '.join(done.quarantined)}`.")
    if done.undid_import:
        print("The `import-moses` that came with it is undone too.")


def promote(args: Args) -> None:
    """make a held or an earlier release live"""
    from freshmt.errors import InputError
    from freshmt.release import switching
    from freshmt.release.manifest import release_ids

    project = project_of(args)
    with project.ledger() as ledger:
        held = {r: c for r, c in ledger.held_releases().items() if r in release_ids(project)}
    newest = [release for release, cycle in held.items() if cycle == max(held.values())]
    if not args.release and not newest:
        raise InputError("No release is held. Name one; `freshmt releases` lists them.")
    for release in [args.release] if args.release else newest:
        print(f"{release} is {'' if switching.promote(project, release) else 'already '}live.")


def gc(args: Args) -> None:
    """delete old releases, and the models that only they need"""
    from freshmt.cycle.garbage import collect_garbage

    project = project_of(args)
    keep = project.settings.keep_releases if args.keep is None else args.keep
    garbage = collect_garbage(project, keep, args.dry_run)
    releases = [path.name for path in garbage if path.parent == project.releases]
    verb, others = "Would delete" if args.dry_run else "Deleted", len(garbage) - len(releases)
    print(f"{verb} {others} folders of models and logs, and {', '.join(releases) or 'no release'}.")
