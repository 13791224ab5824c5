"""Commands for releases."""

from freshmt.cli.common import Args, Commands, command, print_json, print_table, project_of


def add_commands(commands: Commands) -> None:
    command(commands, "releases", releases, json_flag=True)
    parser = command(commands, "rollback", rollback)
    parser.add_argument("--engine", choices=["smt", "nmt"], default="smt")
    parser = command(commands, "promote", promote)
    parser.add_argument("release", metavar="ID", nargs="?", help="default: the newest release")


def releases(args: Args) -> None:
    """list the releases"""
    from freshmt.release.manifest import read_manifest, release_ids
    from freshmt.release.pointer import live_id

    project = project_of(args)
    found = [read_manifest(project, release) for release in release_ids(project)]
    live = {manifest.id for manifest in found if live_id(project, manifest.track) == manifest.id}
    if args.json:
        keys = ("id", "track", "kind", "created", "components", "scores")
        print_json([{k: getattr(m, k) for k in keys} | {"live": m.id in live} for m in found])
        return
    rows = (
        [
            m.id,
            "live" if m.id in live else "",
            m.kind,
            m.created,
            ", ".join(f"{name} {n:,}" for name, n in m.components.items() if "Table" in name),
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


def promote(args: Args) -> None:
    """make a held or an earlier release live"""
    from freshmt.errors import InputError
    from freshmt.release import switching
    from freshmt.release.manifest import release_ids

    project = project_of(args)
    release = args.release or next(reversed(release_ids(project)), None)
    if release is None:
        raise InputError("There is no release yet. Run `freshmt slow` first.")
    print(f"{release} is {'' if switching.promote(project, release) else 'already '}live.")
