"""translate and evaluate."""

from contextlib import closing
from pathlib import Path

from freshmt.cli.common import (
    HERE,
    EngineName,
    Json,
    ReleaseId,
    Where,
    print_json,
    print_table,
    read_segments,
)
from freshmt.engines.release import chosen_manifest
from freshmt.text.normalize import normalize
from freshmt.textfile import line_groups
from freshmt.translate.pipeline import open_release


def translate(*, engine: EngineName = None, release: ReleaseId = None, where: Where = HERE) -> None:
    """Translate standard input, line for line."""
    project = where.open()
    with closing(open_release(project, chosen_manifest(project, engine, release).id)) as translator:
        for lines in line_groups(0, "standard input"):
            print(*translator.translate(list(map(normalize, lines))), sep="\n", flush=True)


def evaluate(
    source: Path,
    reference: Path,
    /,
    *,
    engine: EngineName = None,
    release: ReleaseId = None,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """Translate a file and score it against a reference."""
    from freshmt.evaluate import metrics

    project = where.open()
    sources, references = zip(*filter(any, read_segments(source, reference)), strict=True)
    manifest = chosen_manifest(project, engine, release)
    with closing(open_release(project, manifest.id)) as translator:
        outputs = translator.translate(sources)
    settings = manifest.lineage.settings_in_force(project.settings)
    lowercase = settings.casing == "lower"
    scores = dict(
        metrics.evaluate(outputs, references, lowercase=lowercase, language=settings.target)
    )
    if as_json:
        print_json(scores | {"release": manifest.id})
        return
    names = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER", "sentence_bleu": "sentence BLEU"}
    print_table(manifest.id, list(names.values()), [[scores[key] for key in names]])
    print(scores["signature"])
