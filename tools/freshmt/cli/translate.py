"""translate and evaluate."""

import re
from collections.abc import Iterable
from contextlib import closing
from itertools import chain, count
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from freshmt.cli.common import (
    HERE,
    EngineName,
    Json,
    ReleaseId,
    Where,
    print_json,
    print_table,
    read_segments,
    warn,
)
from freshmt.corpus.memory import Memory
from freshmt.engines.release import chosen_manifest
from freshmt.text.structure import Format
from freshmt.textfile import line_groups
from freshmt.translate.pipeline import Translation, Translator, open_release

_LINE_BREAK = re.compile(r"[\r\n]+(?=.*\S)", re.DOTALL)


def translate(
    *,
    format: Format = "text",
    no_memory: Annotated[bool, Parameter(negative=())] = False,
    engine: EngineName = None,
    release: ReleaseId = None,
    where: Where = HERE,
) -> None:
    """Translate standard input.

    Args:
        format: Text goes line for line; html and markdown as one document.
        no_memory: Send even a source that has an approved translation to the engine.
    """
    project, number = where.open(), count(1)
    groups: Iterable[list[str]] = line_groups(0, "standard input")
    settings, manifest = project.settings, chosen_manifest(project, engine, release)
    with (
        closing(open_release(project, manifest.id, learnt=True)) as translator,
        project.ledger_to_read() as ledger,
    ):
        memory = Memory(ledger, (settings.source, settings.target))
        if format != "text":
            groups = [["\n".join(chain.from_iterable(groups))]]
        for lines in groups:
            known = memory.recall(lines) if settings.live.memory and not no_memory else {}
            found = _translations(translator, lines, format, known)
            print(*(one.text for one in found), sep="\n", flush=True)
            for one, line in zip(found, number, strict=False):
                for note in one.repairs:
                    warn(f"line {line}: {note}." if format == "text" else f"{note}.")


def _translations(
    translator: Translator, texts: list[str], format: Format, known: dict[str, str]
) -> list[Translation]:
    # A stored translation may have line breaks, and output goes line for line.
    if format == "text":
        known = {text: _LINE_BREAK.sub(" ", target) for text, target in known.items()}
    made = iter(translator.translations([text for text in texts if text not in known], format))
    return [Translation(known[text]) if text in known else next(made) for text in texts]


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
