"""`freshmt stream`: what online learning would gain on a stream of post-edits."""

from contextlib import closing
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from freshmt.cli.common import (
    HERE,
    Json,
    Lines,
    ReleaseId,
    Where,
    check_output,
    print_json,
    read_segments,
    warn,
)
from freshmt.corpus.glossary import Glossary
from freshmt.corpus.pairs import StoredEdit, conventions_of
from freshmt.corpus.screening import fault
from freshmt.engines.phrase.engine import PhraseEngine, why_no_learning
from freshmt.engines.phrase.online.learner import open_learner
from freshmt.engines.release import chosen_manifest
from freshmt.errors import InputError, counted
from freshmt.evaluate.stream import describe, stream_report, without_repeats
from freshmt.files import write_lines
from freshmt.translate.pipeline import Translator, open_release


def stream(
    source: Path,
    post_edits: Path,
    /,
    *,
    release: ReleaseId = None,
    lines: Lines = None,
    output: Path | None = None,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """Translate, then learn, sentence by sentence, and score against the release left static.

    Args:
        output: Keep the translations in this file.
    """
    project, pairs = where.open(), read_segments(source, post_edits)[:lines]
    manifest = chosen_manifest(project, PhraseEngine.name, release)
    settings = project.settings
    if obstacle := why_no_learning(project, manifest):
        raise InputError(obstacle)
    if output:
        check_output(output, (source, post_edits))
    sources, targets = ([pair[side] for pair in pairs] for side in (0, 1))
    translations, skipped, console = [], [], Console(stderr=True)
    learner = open_learner(project, manifest)
    translator = Translator(
        learner.about, learner, conventions_of(project), Glossary(project, learnt=False)
    )
    with closing(translator):
        shown = track(pairs, "Sentences", console=console, disable=not console.is_terminal)
        for line, pair in enumerate(shown, 1):
            translations += translator.translate([pair[0]])
            if fault(*pair, settings.cleaning):
                skipped.append(line)
            else:
                learner.learn([StoredEdit(line, *pair)])
    with closing(open_release(project, manifest.id)) as static:
        unadapted = static.translate(sources)
    if output:
        write_lines(output, translations)
    if skipped:
        warn(f"Set aside {counted(len(skipped), 'post-edit')}, the first on line {skipped[0]:,}.")
    lowercase = learner.about.casing == "lower"
    options: dict[str, Any] = {"lowercase": lowercase, "language": settings.target}
    report = stream_report(translations, unadapted, targets, **options) | {
        "without_repeats": without_repeats(sources, translations, unadapted, targets, **options),
        "strategy": "live-tier",
        "skipped_lines": skipped,
        "release": manifest.id,
    }
    if as_json:
        print_json(report)
    else:
        print(describe(report))
