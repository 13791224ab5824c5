"""`freshmt stream`: what the live tier would gain on a stream of post-edits."""

from contextlib import closing
from pathlib import Path
from typing import Any

from freshmt.cli.common import Args, Commands, command, count, print_json, project_of, warn
from freshmt.errors import InputError
from freshmt.wording import counted


def add_commands(commands: Commands) -> None:
    parser = command(commands, "stream", stream, json_flag=True)
    parser.add_argument("source", metavar="SOURCE", type=Path)
    parser.add_argument("post_edits", metavar="POST_EDITS", type=Path)
    parser.add_argument("--release", metavar="ID", help="default: the live release")
    parser.add_argument("--lines", type=count, metavar="N", help="use only the first N pairs")
    parser.add_argument("--output", type=Path, metavar="FILE", help="keep the translations")


def stream(args: Args) -> None:
    """translate, then learn, sentence by sentence, and score against the release left static"""
    from rich.console import Console
    from rich.progress import track

    from freshmt.files import write_lines
    from freshmt.release.engines import project_tools
    from freshmt.release.live import NO_TIER, LiveTranslator, has_tier
    from freshmt.release.pointer import chosen_manifest
    from freshmt.release.translator import open_translator
    from freshmt.score.stream import describe, stream_report, without_repeats
    from freshmt.store.cleaning import fault

    project = project_of(args)
    pairs = _read_pairs(args)
    release = chosen_manifest(project, "smt", args.release).id
    system, settings = project.releases / release, project.settings
    if not has_tier(system):
        raise InputError(f"{release} {NO_TIER}")
    if args.output:
        _check_output(args)
    sources, post_edits = ([pair[side] for pair in pairs] for side in (0, 1))
    translations, skipped, console = [], [], Console(stderr=True)
    with (
        closing(open_translator(system, project_tools(project), project.threads)) as static,
        closing(LiveTranslator(system, static, settings.live.max_pairs)) as learner,
    ):
        shown = track(pairs, "Sentences", console=console, disable=not console.is_terminal)
        for line, (source, post_edit) in enumerate(shown, 1):
            translations += learner.translator.translate([source])
            if fault(source, post_edit, settings.cleaning):
                skipped.append(line)
            else:
                learner.learn([(line, source, post_edit)])
        unadapted = static.translate(sources)
    if args.output:
        write_lines(args.output, translations)
    if skipped:
        warn(f"Set aside {counted(len(skipped), 'post-edit')}, the first on line {skipped[0]:,}.")
    lowercase = static.about.casing == "lower"
    options: dict[str, Any] = {"lowercase": lowercase, "language": settings.target}
    report = stream_report(translations, unadapted, post_edits, **options) | {
        "without_repeats": without_repeats(sources, translations, unadapted, post_edits, **options),
        "strategy": "live-tier",
        "skipped_lines": skipped,
        "release": release,
    }
    if args.json:
        print_json(report)
    else:
        print(describe(report))


def _read_pairs(args: Args) -> list[tuple[str, str]]:
    from freshmt.store.aligned_text import read_aligned
    from freshmt.store.normalize import normalize

    lines = read_aligned(args.source, args.post_edits, warn)
    pairs = [(normalize(source), normalize(post_edit)) for source, post_edit in lines][: args.lines]
    while pairs and not any(pairs[-1]):
        pairs.pop()
    if not pairs:
        raise InputError(f"{args.source} is empty. Give one segment on each line.")
    return pairs


def _check_output(args: Args) -> None:
    """Now, rather than after the run."""
    output = args.output
    if output.exists() and any(map(output.samefile, (args.source, args.post_edits))):
        raise InputError(f"{output}: is one of the input files. Choose another --output.")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.open("a").close()
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}. Choose another --output.") from error
