"""Gathers what is known of a project, and renders it as one HTML page."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jinja2

from freshmt.config.folder import Folder
from freshmt.corpus.ledger import now
from freshmt.corpus.project import Project
from freshmt.corpus.snapshot import take_snapshot
from freshmt.engines import all_engines
from freshmt.engines.release import live_manifests
from freshmt.errors import FreshmtError
from freshmt.evaluate.effort.estimate import estimate
from freshmt.evaluate.effort.segments import Segment, read_segments
from freshmt.evaluate.effort.summary import By, Effort, describe_estimate, grouped, sum_up
from freshmt.evaluate.layouts.result import kept_comparison
from freshmt.evaluate.report import plots
from freshmt.evaluate.report.answers import Status, answers
from freshmt.evaluate.report.changes import find_changes
from freshmt.evaluate.report.cycles import read_cycles
from freshmt.evaluate.report.novelty import measure_novelty
from freshmt.evaluate.report.streams import Stream

_MOST_DAYS = 30


def report_folder(project: Folder) -> Path:
    return project.root / "report"


def render_report(project: Project, streams: Sequence[Stream], status: Status) -> str:
    live = live_manifests(project)
    with project.ledger() as ledger:
        cycles = read_cycles(ledger, {release.engine: release.id for release in live})
        segments = read_segments(project, ledger)
        drafted_by = estimate(project, ledger, segments)
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
        replaced = [(release, ledger.replaced_by(release.id)) for release in live]
    history = [built for cycle in cycles for built in cycle.built]
    scored = [b for b in history if b.gate_bleu is not None or b.test_bleu is not None]
    changes, failure = None, None
    for release, before in replaced:
        if not changes and before and (project.releases / before).is_dir():
            try:
                changes = find_changes(project, snapshot, release, before)
            except FreshmtError as error:  # The other sections need no decoder.
                failure = f"{before} and {release.id} cannot be compared: {error}"
    kept = report_folder(project) / "batches.json"
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["figure"] = _figure
    return pages.get_template("page.html").render(
        answers=answers(segments, history, live, status, project.settings.gate),
        warnings=status.warnings,
        periods=_periods(segments),
        origins=_summed(segments, "engine"),
        estimate_notes=list(describe_estimate(segments, drafted_by)),
        plots=plots,
        image=_image,
        name=project.root.name,
        settings=project.settings,
        created=now(),
        live=live,
        imported=bool(snapshot.imported),
        pairs={d: sum(b.pairs for b in snapshot.active("train", domain=d)) for d in ("in", "out")},
        cycles=cycles,
        scored=[
            (engine, [built for built in scored if built.engine == name])
            for name, engine in all_engines().items()
        ],
        comparison=kept_comparison(project),
        batches=measure_novelty(project, snapshot, history, kept),
        streams=streams,
        changes=changes,
        failure=failure,
    )


def _periods(segments: Sequence[Segment]) -> dict[str | None, Effort]:
    """Days; but batches on the first day, and weeks once the days are too many to read."""
    days = _summed(segments, "day")
    if len(days) == 1:
        batches = _summed(segments, "batch").values()
        return {f"batch {number}": effort for number, effort in enumerate(batches, 1)}
    return days if len(days) <= _MOST_DAYS else _summed(segments, "week")


def _summed(segments: Sequence[Segment], by: By) -> dict[str | None, Effort]:
    return {name: sum_up(group) for name, group in grouped(segments, by).items()}


def _image(plot: Callable[..., None], *data: Any, **size: float) -> str:
    drawing = plots.svg(lambda axes: plot(axes, *data), **size)
    return f"data:image/svg+xml;base64,{b64encode(drawing.encode()).decode()}"


def _figure(value: float | None, spec: str = ",.2f") -> str:
    return "" if value is None else format(value, spec)
