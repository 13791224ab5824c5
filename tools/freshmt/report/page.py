"""Gathers what is known of a project, and renders it as one HTML page."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jinja2

from freshmt.compare.result import kept_comparison
from freshmt.errors import FreshmtError
from freshmt.release.pointer import TRACKS, live_manifest
from freshmt.report import plots
from freshmt.report.changes import find_changes
from freshmt.report.cycles import read_cycles
from freshmt.report.novelty import measure_novelty
from freshmt.report.streams import Stream
from freshmt.store.folder import Folder
from freshmt.store.ledger import now
from freshmt.store.project import Project
from freshmt.store.snapshot import take_snapshot


def report_folder(project: Folder) -> Path:
    return project.root / "report"


def render_report(project: Project, streams: Sequence[Stream]) -> str:
    live = [manifest for track in TRACKS if (manifest := live_manifest(project, track))]
    with project.ledger() as ledger:
        cycles = read_cycles(ledger)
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
        plots=plots,
        image=_image,
        name=project.root.name,
        settings=project.settings,
        created=now(),
        live=live,
        imported=bool(snapshot.imported),
        pairs={d: sum(b.pairs for b in snapshot.active("train", domain=d)) for d in ("in", "out")},
        cycles=cycles,
        scored={track: [built for built in scored if built.track == track] for track in TRACKS},
        comparison=kept_comparison(project),
        batches=measure_novelty(project, snapshot, history, kept),
        streams=streams,
        changes=changes,
        failure=failure,
    )


def _image(plot: Callable[..., None], *data: Any, **size: float) -> str:
    drawing = plots.svg(lambda axes: plot(axes, *data), **size)
    return f"data:image/svg+xml;base64,{b64encode(drawing.encode()).decode()}"


def _figure(value: float | None, spec: str = ",.2f") -> str:
    return "" if value is None else format(value, spec)
