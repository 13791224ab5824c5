"""`freshmt translate FILE... --output PATH`: which files, where each goes, and the analysis."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from freshmt.cli.common import print_json, print_table, warn
from freshmt.corpus.deliveries import files_in
from freshmt.errors import InputError, as_freshmt_error, counted
from freshmt.files import atomically
from freshmt.formats.units import OtherFileError
from freshmt.formats.writing import ENDINGS, output_name
from freshmt.text.normalize import normalize
from freshmt.text.structure import Format
from freshmt.translate.analysis import EXACT, MT, REPEATS, Analysis
from freshmt.translate.files import Pretranslator, Progress

_BANDS = {EXACT: "exact matches", REPEATS: "repeats", MT: "no match (MT)"}


class Job(NamedTuple):
    input: Path
    # None in a dry run.
    output: Path | None
    # A folder may hold anything, but a file that was named was meant.
    is_named: bool


def plan_jobs(paths: list[Path], named: str | None) -> list[Job]:
    """One folder's tree goes into `output`. Several paths go into it under their own names."""
    jobs, output = [], Path(named) if named else None
    is_folder = output and (str(named).endswith("/") or output.is_dir() or not output.suffix)
    for path in paths:
        if not path.is_dir():
            if not path.is_file():
                raise InputError(f"{path}: is no file or folder. Check the path.")
            is_inside = is_folder or len(paths) > 1
            place = output / output_name(path.name) if output and is_inside else output
            jobs.append(Job(path, place, True))
            continue
        top = output / path.resolve().name if output and len(paths) > 1 else output
        for file in sorted(files_in(path)):
            # What an earlier run has put inside the folder is no input.
            is_output = output and _is_below(output, path) and _is_below(file, output)
            if file.suffix.lower() in ENDINGS and not is_output:
                inside = file.relative_to(path).with_name(output_name(file.name))
                jobs.append(Job(file, top / inside if top else None, False))
    if not jobs:
        raise InputError(f"{', '.join(map(str, paths))}: has no file named {', '.join(ENDINGS)}.")
    _check_outputs(jobs)
    return jobs


def _is_below(path: Path, folder: Path) -> bool:
    return folder.resolve() in path.resolve().parents


def _check_outputs(jobs: list[Job]) -> None:
    inputs = {job.input.resolve() for job in jobs}
    taken: dict[Path, Path] = {}
    for file, output, _ in jobs:
        if output is None:
            continue
        if output.resolve() in inputs:
            raise InputError(f"{output}: is one of the input files. Choose another --output.")
        if output.exists() and not output.is_file():
            raise InputError(f"{output}: is not a plain file. Choose another --output.")
        if (other := taken.setdefault(output, file)) != file:
            raise InputError(
                f"{other} and {file} would both become {output}. Translate them apart."
            )


def translate_files(
    files: Pretranslator, jobs: list[Job], format: Format | None, force: bool, as_json: bool
) -> None:
    total, done, failed, passed = Analysis(), [], [], []
    with _progress(sum(job.input.stat().st_size for job in jobs)) as progress:
        for job in jobs:
            name = normalize(str(job.input))
            try:
                analysis = _translate(files, job, format, force, progress)
            except InputError as error:
                if len(jobs) == 1:
                    raise
                reason = {"name": name, "reason": normalize(str(as_freshmt_error(error)))}
                if isinstance(error, OtherFileError) and not job.is_named:
                    passed.append(reason)
                else:
                    failed.append(reason)
                    print(f"Failed: {reason['reason']}", file=sys.stderr)
                continue
            _warn(analysis)
            total.add(analysis)
            output = job.output and normalize(str(job.output))
            done.append({"name": name, "output": output} | analysis.as_json())
    if not done and not failed:
        raise InputError(f"No file is in this project's languages. {passed[0]['reason']}")
    if as_json:
        sums = {k: v for k, v in total.as_json().items() if "warnings" not in k}
        print_json(sums | {"files": done, "failed": failed, "passed_over": passed})
    elif done:
        _print(total, done, len(passed))
    if failed:
        raise InputError(f"Could not translate {counted(len(failed), 'file')}.")


def _warn(analysis: Analysis) -> None:
    for warning in analysis.warnings:
        warn(warning)
    if analysis.more_warnings:
        warn(f"and {analysis.more_warnings:,} more.")


def _translate(
    files: Pretranslator, job: Job, format: Format | None, force: bool, progress: Progress
) -> Analysis:
    if (output := job.output) is None:
        return files.file(job.input, None, format, progress)

    def check_free() -> None:
        if os.path.lexists(output) and not force:
            raise InputError(
                f"{output}: is there already, and may hold a translator's work. "
                "Choose another --output, or pass --force to replace it."
            )

    check_free()
    # A file with no name, of which a kill leaves nothing. It is on the disk that it is meant for.
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    try:
        unnamed = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose another --output.") from error
    with unnamed:
        analysis = files.file(job.input, unnamed, format, progress)
        check_free()
        unnamed.seek(0)
        with atomically(output) as draft, draft.open("wb") as copy:
            shutil.copyfileobj(unnamed, copy)
    return analysis


@contextmanager
def _progress(size: int) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.BarColumn(20),
        rich.TaskProgressColumn(),
        rich.TextColumn("{task.description}"),
        rich.TimeRemainingColumn(),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task, segments = bar.add_task("", total=size), 0

        def advance(size: int, more: int) -> None:
            nonlocal segments
            segments += more
            bar.update(task, advance=size, description=counted(segments, "segment"))

        yield advance


def _print(total: Analysis, done: list[dict[str, Any]], passed: int) -> None:
    counts = {_BANDS.get(name, f"{name}% matches"): one for name, one in total.bands.items()}
    rows = [
        [name, *vars(one).values(), f"{one.words / max(total.total.words, 1):.0%}"]
        for name, one in (counts | {"total": total.total}).items()
    ]
    if total.total.segments:
        print_table("", ["", "segments", "words", "characters", "of the words"], rows)
    memory, fuzzy, mt = total.filled.values()
    outputs = [one["output"] for one in done if one["output"]]
    lines = [
        f"{'Filled' if outputs else 'Would fill'} {counted(memory + fuzzy + mt, 'segment')}: "
        f"{memory:,} from exact matches, {fuzzy:,} from fuzzy matches, {mt:,} by MT."
    ]
    if total.kept:
        lines.append(f"Kept {counted(total.kept, 'segment')} as translated or locked.")
    if total.left_empty:
        lines.append(f"Left {counted(total.left_empty, 'segment')} empty.")
    if passed:
        lines.append(f"Passed over {counted(passed, 'file')} in other languages or formats.")
    if outputs:
        place = outputs[0] if len(outputs) == 1 else os.path.commonpath(outputs)
        lines.append(f"Wrote {counted(len(outputs), 'file')}: {place}")
    print(*lines, sep="\n")
