"""`freshmt report`."""

from pathlib import Path

from freshmt.cli.common import Args, Commands, command, project_of
from freshmt.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = command(commands, "report", report)
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="default: report/index.html in the project"
    )
    parser.add_argument(
        "--stream",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="also plot what `stream --json` or `nmt stream --json` printed; may be repeated",
    )


def report(args: Args) -> None:
    """write one HTML page of plots: quality, time, layouts and new batches"""
    from freshmt.files import atomically
    from freshmt.report.page import render_report, report_folder
    from freshmt.report.streams import read_stream

    project = project_of(args)
    output: Path = args.output or report_folder(project) / "index.html"
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise InputError(f"--output {output}: give a file whose name ends in .html.")
    page = render_report(project, [read_stream(path) for path in args.stream])
    with atomically(output) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    print(output)
