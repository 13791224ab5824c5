"""Translate, then learn, sentence by sentence. An interrupted run goes on where it stopped."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural import checkpoint, search
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.strategies import Learner
from freshmt.engines.neural.trainer import known_pairs
from freshmt.engines.neural.vocabulary import Languages
from freshmt.files import read_json, read_lines, remove, write_json
from freshmt.formats.units import Pair
from freshmt.records import content_name

# This many sources are drafted together by the model as it then is. No post-edit is looked at.
_DRAFTED_AHEAD = {"cpu": 32, "cuda": 250}


class StreamResult(NamedTuple):
    translations: list[str]
    # Lines, from 1, whose post-edits could not be learned.
    skipped: list[int]


def run_stream(
    model: Model,
    settings: NeuralSettings,
    languages: Languages,
    pairs: Sequence[Pair],
    output: Path,
    training: Sequence[Pair] = (),
    advance: Callable[[int], object] = lambda done: None,
    training_index: Path | None = None,
) -> StreamResult:
    """Write a translation of each source to `output`, adapting `model` on the way.

    What a resumed run needs is kept in the folder `<output>.state`. A finished run is not repeated.
    Runs on the same data can save time by sharing an index.
    """
    folder = output.with_name(f"{output.name}.state")
    record, saved = folder / "run.json", folder / "checkpoint.safetensors"
    shaping = settings.model_dump(exclude={"model", "device"})
    run = content_name(
        [model.fingerprint(), known_pairs(model), shaping, languages, pairs, training]
    )
    before = read_json(record) if record.exists() and output.exists() else {}
    translations = _whole_lines(output, len(pairs)) if before.get("run") == run else []
    if translations and before.get("output") == content_name(translations):
        return StreamResult(translations, before["skipped"])
    if "output" in before or not translations:
        translations = []
        output.write_bytes(b"")
        saved.unlink(missing_ok=True)
        write_json(record, {"run": run})

    progress = checkpoint.progress(saved, run)
    if not progress or progress["learned"] > len(translations):
        progress = {"learned": 0, "skipped": []}
    start, skipped = progress["learned"], progress["skipped"]
    learner = Learner(model, settings, folder, training, pairs[:start], training_index)
    if start:
        learner.trainer.load(checkpoint.load(saved))

    ahead = _DRAFTED_AHEAD[model.device.type]
    drafted, saved_at = 0, time.monotonic()
    drafts: search.Drafts = {}
    with output.open("a", encoding="utf-8", newline="\n") as file:
        for number in range(start, len(pairs)):
            # Lines written after the last checkpoint stand, and are only learned again.
            unwritten = number == len(translations)
            if unwritten and number >= drafted:
                drafted = number + ahead
                drafts = search.draft(model, [source for source, _ in pairs[number:drafted]])
            source = pairs[number][0]
            learner.prepare(source)
            if unwritten:
                translations.append(learner.translate(source, drafts))
                print(translations[-1], file=file, flush=True)
            if not learner.learn(pairs[number]):
                skipped.append(number + 1)
            if time.monotonic() - saved_at >= checkpoint.SECONDS_APART:
                progress = {"learned": number + 1, "skipped": skipped}
                checkpoint.save(saved, learner.trainer.state(), run, progress)
                saved_at = time.monotonic()
            advance(number + 1)
    write_json(record, {"run": run, "output": content_name(translations), "skipped": skipped})
    # A run killed while saving leaves a hidden draft as large as the model.
    for leftover in saved, folder / "post-edits", *folder.glob(".*"):
        remove(leftover)
    return StreamResult(translations, skipped)


def _whole_lines(path: Path, most: int) -> list[str]:
    """Cut off the half line that a killed run may have left. A spoilt file gives no lines."""
    with path.open("rb+") as file:
        file.truncate(file.read().rfind(b"\n") + 1)
    try:
        lines = list(read_lines(path))
    except UnicodeDecodeError:
        return []
    return lines if len(lines) <= most else []
