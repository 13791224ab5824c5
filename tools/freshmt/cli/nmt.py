"""`freshmt nmt`: try a neural model on a stream of post-edits. No project is needed."""

import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, make_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from cyclopts import App, Parameter, validators
from pydantic import ValidationError

from freshmt.cli.common import Json, Lines, check_output, read_segments
from freshmt.config.neural import MAX_SEGMENT_CHARACTERS, PAPER_PRESET, NeuralSettings
from freshmt.engines.neural.engine import require_extra
from freshmt.errors import FreshmtError, InputError, counted
from freshmt.files import write_lines
from freshmt.formats.units import Pair

nmt = App(help="Try a neural model on a stream of post-edits.")

_ENDING = re.compile(r"\.([a-z]{2}(?:[-_][A-Z]{2})?)(?:\.txt)?$")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class _Trial:
    """
    Args:
        model: Hugging Face name or folder.
        languages: SOURCE TARGET. Default: the files' endings, such as .en and .fr.
        pool: SOURCE TARGET, the training data to retrieve and replay from.
    """

    model: str
    languages: tuple[str, str] | None = None
    pool: tuple[Path, Path] | None = None
    lines: Lines = None
    as_json: Json = False


def _flags(*names: str) -> Any:
    """A trial with a flag for each of these settings, which explain and check themselves."""
    helps = (Parameter(help=NeuralSettings.model_fields[name].description) for name in names)
    fields = [(n, Annotated[str | None, h], None) for n, h in zip(names, helps, strict=True)]
    own = {"__module__": __name__}  # cyclopts looks into no class of the standard library.
    return make_dataclass("Flags", fields, bases=(_Trial,), namespace=own, frozen=True)


_MODEL = "prefix", "source_code", "target_code", "device"
_LEARNING = (
    *("strategy", "optimizer", "learning_rate", "relative_rate", "momentum", "epochs", "clip_norm"),
    *("whitening", "margin", "layers", "replay"),
    *("matches", "min_similarity", "scale_by_similarity"),
)
_ModelFlags: TypeAlias = _flags(*_MODEL)  # type: ignore[valid-type]
_StreamFlags: TypeAlias = _flags(*_MODEL, *_LEARNING)  # type: ignore[valid-type]


@nmt.command
def stream(
    source: Path,
    post_edits: Path,
    /,
    *,
    trial: _StreamFlags,
    preset: Literal["paper"] | None = None,
    output: Path | None = None,
) -> None:
    """Translate, then learn, sentence by sentence.

    Args:
        preset: Start from the paper's settings.
        output: Keep the translations in this file, which lets a run resume.
    """
    settings = _settings(PAPER_PRESET if preset else {}, trial)
    languages, pairs, training = _inputs(source, post_edits, trial)
    if output:
        check_output(output, [source, post_edits, *(trial.pool or ())])

    from freshmt.engines.neural.model import Model
    from freshmt.engines.neural.search import translate
    from freshmt.engines.neural.stream import StreamResult, run_stream
    from freshmt.evaluate.stream import describe, stream_report

    with tempfile.TemporaryDirectory(prefix="freshmt-") as scratch, _running(len(pairs)) as advance:
        output = output or Path(scratch, "translations")
        model = Model(trial.model, settings, languages)
        static = translate(model, [pair[0] for pair in pairs])
        if settings.strategy == "static":
            write_lines(output, static)
            output.with_name(f"{output.name}.state").joinpath("run.json").unlink(missing_ok=True)
            result = StreamResult(static, [])
        else:
            result = run_stream(model, settings, languages, pairs, output, training, advance)
    if result.skipped:
        print(
            f"Did not learn {counted(len(result.skipped), 'post-edit')}, the first on line "
            f"{result.skipped[0]:,}: a side is empty or too long, or the loss was not finite.",
            file=sys.stderr,
        )
    targets = [pair[1] for pair in pairs]
    report = stream_report(
        result.translations, static, targets, lowercase=False, language=languages[1]
    )
    report |= {"strategy": settings.strategy, "skipped_lines": result.skipped}
    print(json.dumps(report) if trial.as_json else describe(report))


@nmt.command
def tables(
    source: Path,
    post_edits: Path,
    /,
    *,
    trial: _ModelFlags,
    folder: Path,
    jobs: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 1,
    paper_only: bool = False,
) -> None:
    """Reproduce the tables of Turchi et al. (2017).

    Args:
        folder: Keeps the translations, which lets a run resume.
        jobs: Runs at a time.
        paper_only: Leave out the table of freshmt's own defaults.
    """
    settings = _settings({}, trial)
    languages, pairs, training = _inputs(source, post_edits, trial)

    from freshmt.evaluate.neural_tables import reproduce

    with _running(len(pairs)) as advance:
        folder.mkdir(parents=True, exist_ok=True)
        inputs = trial.model, settings, languages, pairs, folder, training
        rows = reproduce(*inputs, jobs, advance, paper_only)
    if trial.as_json:
        print(json.dumps({"sentences": len(pairs), "rows": rows}))
        return
    print(f"{'table':12}{'row':26}{'BLEU':>6}{'p':>7}{'paper':>7}")
    for row in rows:
        figures = f"{row['bleu']:6.1f}{row['p_better']:7.3f}{row['paper_bleu'] or '':>7}"
        print(f"{row['table']:12}{row['row']:26}{figures}")


def _settings(preset: dict[str, Any], trial: _Trial) -> NeuralSettings:
    require_extra()
    known = NeuralSettings.model_fields
    given = {k: v for k, v in vars(trial).items() if v is not None and k in known}
    try:
        return NeuralSettings(**preset | given)
    except ValidationError as error:
        fault = error.errors()[0]
        flag = str(fault["loc"][0]).replace("_", "-")
        raise InputError(f"--{flag} {fault['input']}: {fault['msg']}.") from error


def _inputs(
    source: Path, post_edits: Path, trial: _Trial
) -> tuple[tuple[str, str], list[Pair], list[Pair]]:
    pairs = read_segments(source, post_edits)[: trial.lines]
    for number, pair in enumerate(pairs, 1):
        if max(map(len, pair)) > MAX_SEGMENT_CHARACTERS:
            path = source if len(pair[0]) > len(pair[1]) else post_edits
            raise InputError(
                f"{path}, line {number}: longer than {MAX_SEGMENT_CHARACTERS:,} characters. "
                "Split it into sentences."
            )
    first, second = trial.languages or _named_languages(source, post_edits)
    return (first, second), pairs, read_segments(*trial.pool) if trial.pool else []


def _named_languages(source: Path, target: Path) -> list[str]:
    endings = [_ENDING.search(re.sub(r"\.[gx]z$", "", path.name)) for path in (source, target)]
    # .mt and .pe are how post-editing data names its machine output and post-edits.
    codes = [found[1] for found in endings if found and found[1] not in ("mt", "pe")]
    if len(set(codes)) != 2:
        raise InputError(
            f"The names {source.name} and {target.name} do not say which languages they hold. "
            "Add them, such as --languages en de."
        )
    return codes


@contextmanager
def _running(total: int) -> Iterator[Callable[[int], None]]:
    """Show progress on a terminal, and word a failure to write or a full GPU."""
    import torch
    from rich.console import Console
    from rich.progress import Progress

    try:
        with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty()) as progress:
            task = progress.add_task("Preparing", total=None)
            yield lambda done: progress.update(
                task, description="Sentences", total=total, completed=done
            )
    except OSError as error:
        raise FreshmtError(f"Cannot write the results: {error}. Check path and disk.") from error
    except torch.OutOfMemoryError as error:
        raise FreshmtError(
            "The GPU's memory is full. Use a smaller model, fewer runs at a time, or --device cpu."
        ) from error
