"""translate, evaluate and decode."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from freshmt.cli.common import Args, Commands, command, print_json, print_table, project_of, warn
from freshmt.errors import InputError

if TYPE_CHECKING:
    from freshmt.store.project import Project


def add_commands(commands: Commands) -> None:
    translating = command(commands, "translate", translate)
    evaluating = command(commands, "evaluate", evaluate, json_flag=True)
    evaluating.add_argument("source", metavar="SOURCE", type=Path)
    evaluating.add_argument("reference", metavar="REFERENCE", type=Path)
    for parser in (translating, evaluating):
        parser.add_argument("--engine", choices=["smt", "nmt"], default="smt")
        parser.add_argument("--release", metavar="ID", help="default: the live release")
    # Its flags are Moses's, so it parses them itself.
    parser = commands.add_parser("decode", help=decode.__doc__, add_help=False, allow_abbrev=False)
    parser.set_defaults(run=decode, rest=[])


def translate(args: Args) -> None:
    """translate standard input, line for line"""
    from freshmt.release.engines import open_release
    from freshmt.store.arriving import arriving_lines
    from freshmt.store.normalize import normalize

    project = project_of(args)
    with closing(open_release(project, _release(project, args))) as engine:
        for lines in arriving_lines(0, "standard input"):
            print(*engine.translate([normalize(line) for line in lines]), sep="\n", flush=True)


def evaluate(args: Args) -> None:
    """translate a file and score it against a reference"""
    from freshmt.release.engines import open_release
    from freshmt.release.system import describe
    from freshmt.score import metrics
    from freshmt.store.aligned_text import read_aligned
    from freshmt.store.normalize import normalize

    project = project_of(args)
    lines = read_aligned(args.source, args.reference, warn)
    pairs = [(normalize(source), normalize(reference)) for source, reference in lines]
    pairs = [pair for pair in pairs if any(pair)]
    if not pairs:
        raise InputError(f"{args.source} is empty. There is nothing to score.")
    release, settings = _release(project, args), project.settings
    with closing(open_release(project, release)) as engine:
        outputs = engine.translate([source for source, _ in pairs])
    references = [reference for _, reference in pairs]
    lowercase = describe(project.releases / release).get("casing", settings.casing) == "lower"
    scores = metrics.evaluate(outputs, references, lowercase=lowercase, language=settings.target)
    if args.json:
        print_json(scores | {"release": release})
        return
    names = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER", "sentence_bleu": "sentence BLEU"}
    print_table(release, list(names.values()), [[scores[key] for key in names]])
    print(scores["signature"])


def decode(args: Args) -> int:
    """run the embedded decoder on a moses.ini, with Moses's flags"""
    from freshmt.cli.decode import run

    return run(args.rest)


def _release(project: "Project", args: Args) -> str:
    from freshmt.release.pointer import chosen_manifest

    return chosen_manifest(project, args.engine, args.release).id
