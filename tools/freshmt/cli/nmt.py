"""`freshmt nmt`: try a neural model on a stream of post-edits. No project is needed."""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from freshmt.errors import FreshmtError, InputError
from freshmt.wording import counted

if TYPE_CHECKING:
    from freshmt.config.neural import NeuralSettings

# Setting -> help. NeuralSettings parses and checks the values.
_MODEL_FLAGS = {
    "prefix": "text put before every source (T5's is found by itself)",
    "source_code": "the model's own code for the source language, such as eng_Latn",
    "target_code": "the model's own code for the target language, such as deu_Latn",
    "device": "auto (the default), cpu or cuda",
}
_LEARNING_FLAGS = {
    "strategy": "static, a-priori-no-pe, a-priori-keep-general, a-priori-keep-local, "
    "a-posteriori (the default), double-update-general or double-update-local",
    "optimizer": "adam (the default), sgd, adagrad or adadelta",
    "learning_rate": "one rate for all weights",
    "relative_rate": "Adam's rate as a share of each tensor's typical weight",
    "momentum": "Adam's first beta",
    "epochs": "steps taken on each pair",
    "clip_norm": "longest gradient allowed; 0 turns clipping off",
    "layers": "what is tuned: all, body, encoder, decoder or attention",
    "replay": "older pairs learned with each post-edit",
    "matches": "retrieved pairs tuned on before a translation",
    "min_similarity": "ignore a retrieved pair less similar than this, 0 to 1",
    "scale_by_similarity": "yes or no: set a match's epochs and rate by its similarity",
}
_ENDING = re.compile(r"\.([a-z]{2}(?:[-_][A-Z]{2})?)(?:\.txt)?$")


def add_commands(subparsers: Any) -> None:
    nmt = subparsers.add_parser("nmt", help="try a neural model on a stream of post-edits")
    commands = nmt.add_subparsers(required=True, metavar="COMMAND")

    stream = commands.add_parser("stream", help="translate, then learn, sentence by sentence")
    _add_arguments(stream, _MODEL_FLAGS | _LEARNING_FLAGS)
    stream.add_argument("--preset", choices=["paper"], help="start from the paper's settings")
    stream.add_argument(
        "--output", type=Path, metavar="FILE", help="keep the translations; lets a run resume"
    )
    stream.set_defaults(run=_stream)

    tables = commands.add_parser("tables", help="reproduce the tables of Turchi et al. (2017)")
    _add_arguments(tables, _MODEL_FLAGS)
    tables.add_argument(
        "--folder", type=Path, required=True, help="keeps the translations; lets a run resume"
    )
    tables.add_argument("--jobs", type=_count, default=1, help="runs at a time (default: 1)")
    tables.add_argument(
        "--paper-only", action="store_true", help="leave out the table of freshmt's own defaults"
    )
    tables.set_defaults(run=_tables)


def _add_arguments(parser: argparse.ArgumentParser, flags: dict[str, str]) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("post_edits", type=Path, metavar="POST_EDITS")
    parser.add_argument("--model", required=True, help="Hugging Face name or folder")
    parser.add_argument(
        "--languages",
        nargs=2,
        metavar=("SOURCE", "TARGET"),
        help="default: the files' endings, such as .en and .fr",
    )
    parser.add_argument(
        "--pool",
        nargs=2,
        type=Path,
        metavar=("SOURCE", "TARGET"),
        help="training data to retrieve and replay from",
    )
    parser.add_argument("--lines", type=_count, metavar="N", help="use only the first N pairs")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    for setting, text in flags.items():
        parser.add_argument(_flag(setting), metavar="VALUE", help=text)


def _stream(args: argparse.Namespace) -> None:
    settings, languages, pairs, training = _inputs(args)
    inputs = [args.source, args.post_edits, *(args.pool or [])]
    if args.output and args.output.exists():
        if not args.output.is_file():
            raise InputError(f"{args.output}: is not a plain file. Choose another --output.")
        if any(map(args.output.samefile, inputs)):
            raise InputError(f"{args.output}: is one of the input files. Choose another --output.")

    from freshmt.files import write_lines
    from freshmt.nmt.model import Model
    from freshmt.nmt.static import Translator
    from freshmt.nmt.stream import StreamResult, run_stream
    from freshmt.score.stream import describe, stream_report

    with tempfile.TemporaryDirectory(prefix="freshmt-") as scratch, _running(len(pairs)) as advance:
        output = args.output or Path(scratch, "translations")
        output.parent.mkdir(parents=True, exist_ok=True)
        output.open("a").close()  # Fail now if it cannot be written.
        static = Translator(args.model, settings, languages).translate([pair[0] for pair in pairs])
        if settings.strategy == "static":
            write_lines(output, static)
            output.with_name(f"{output.name}.state").joinpath("run.json").unlink(missing_ok=True)
            result = StreamResult(static, [])
        else:
            model = Model(args.model, settings, languages)
            result = run_stream(model, settings, languages, pairs, output, training, advance)
    if result.skipped:
        print(
            f"Did not learn {counted(len(result.skipped), 'post-edit')}, the first on line "
            f"{result.skipped[0]:,}: a side is empty or too long, or the loss was not finite.",
            file=sys.stderr,
        )
    post_edits = [pair[1] for pair in pairs]
    report = stream_report(
        result.translations, static, post_edits, lowercase=False, language=languages[1]
    )
    report |= {"strategy": settings.strategy, "skipped_lines": result.skipped}
    print(json.dumps(report) if args.json else describe(report))


def _tables(args: argparse.Namespace) -> None:
    settings, languages, pairs, training = _inputs(args)

    from freshmt.nmt.tables import reproduce

    with _running(len(pairs)) as advance:
        args.folder.mkdir(parents=True, exist_ok=True)
        inputs = args.model, settings, languages, pairs, args.folder, training
        rows = reproduce(*inputs, args.jobs, advance, args.paper_only)
    if args.json:
        print(json.dumps({"sentences": len(pairs), "rows": rows}))
        return
    print(f"{'table':12}{'row':26}{'BLEU':>6}{'p':>7}{'paper':>7}")
    for row in rows:
        figures = f"{row['bleu']:6.1f}{row['p_better']:7.3f}{row['paper_bleu'] or '':>7}"
        print(f"{row['table']:12}{row['row']:26}{figures}")


def _inputs(
    args: argparse.Namespace,
) -> tuple["NeuralSettings", tuple[str, str], list[tuple[str, str]], list[tuple[str, str]]]:
    from pydantic import ValidationError

    from freshmt.config.neural import MAX_SEGMENT_CHARACTERS, PAPER_PRESET, NeuralSettings
    from freshmt.nmt.extra import require_extra

    require_extra()
    given = {k: v for k, v in vars(args).items() if k in NeuralSettings.model_fields}
    preset = PAPER_PRESET if vars(args).get("preset") else {}
    try:
        settings = NeuralSettings(**preset | {k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        flag = _flag(str(fault["loc"][0]))
        raise InputError(f"{flag} {fault['input']}: {fault['msg']}.") from error
    pairs = _read_pairs(args.source, args.post_edits)[: args.lines]
    for number, pair in enumerate(pairs, 1):
        if max(map(len, pair)) > MAX_SEGMENT_CHARACTERS:
            path = args.source if len(pair[0]) > len(pair[1]) else args.post_edits
            raise InputError(
                f"{path}, line {number}: longer than {MAX_SEGMENT_CHARACTERS:,} characters. "
                "Split it into sentences."
            )
    source, target = args.languages or _named_languages(args.source, args.post_edits)
    return settings, (source, target), pairs, _read_pairs(*args.pool) if args.pool else []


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


def _read_pairs(source: Path, target: Path) -> list[tuple[str, str]]:
    from freshmt.store.textfile import user_lines

    sides = [[" ".join(line.split()) for line in user_lines(path)] for path in (source, target)]
    filled = max((n for side in sides for n, line in enumerate(side, 1) if line), default=0)
    if min(map(len, sides)) < filled:
        raise InputError(
            f"{source} has {counted(len(sides[0]), 'line')} but {target} has {len(sides[1]):,}. "
            "Give two files that match line for line."
        )
    if not filled:
        raise InputError(f"{source} and {target} are empty. Give one segment on each line.")
    return list(zip(sides[0][:filled], sides[1][:filled], strict=True))


@contextmanager
def _running(total: int) -> Iterator[Callable[[int], None]]:
    """Show progress on a terminal, and word a failure to write or a full GPU."""
    import torch
    from rich.console import Console
    from rich.progress import Progress

    try:
        with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty()) as progress:
            task = progress.add_task("Sentences", total=total)
            yield lambda done: progress.update(task, completed=done)
    except OSError as error:
        raise FreshmtError(f"Cannot write the results: {error}. Check path and disk.") from error
    except torch.OutOfMemoryError as error:
        raise FreshmtError(
            "The GPU's memory is full. Use a smaller model, fewer runs at a time, or --device cpu."
        ) from error


def _flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
