"""translate and evaluate."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache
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
from freshmt.corpus.project import Project
from freshmt.engines.release import chosen_manifest
from freshmt.errors import InputError
from freshmt.formats.writing import is_bilingual
from freshmt.text.structure import Format
from freshmt.textfile import line_groups
from freshmt.translate.pipeline import Translation, Translator, open_release

_LINE_BREAK = re.compile(r"[\r\n]+(?=.*\S)", re.DOTALL)
_LONGEST_START = 100_000


def translate(
    *files: Path,
    output: Annotated[str | None, Parameter(name=["--output", "-o"], metavar="PATH")] = None,
    dry_run: bool = False,
    force: bool = False,
    format: Format | None = None,
    no_memory: Annotated[bool, Parameter(negative=())] = False,
    engine: EngineName = None,
    release: ReleaseId = None,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """Translate files, or standard input.

    Args:
        files: PO, POT, XLIFF, SDLXLIFF, MQXLIFF, Markdown, HTML or text files, or folders of
            them. In a bilingual file, only the empty segments are filled, as drafts.
        output: A file; or a folder, for a folder or several files.
        dry_run: Print the files' analysis, and write nothing.
        force: Replace an output that is there already.
        format: Text goes line for line; html and markdown as one document. Default: by a file's
            name, and text for standard input.
        no_memory: Send even a source that has an approved translation to the engine.
    """
    project = where.open()
    if not files and (output or dry_run or as_json or force):
        raise InputError("Name the files to translate, as in `freshmt translate de.po -o out.po`.")
    if files and not (output or dry_run):
        raise InputError("Say where the translation goes, with --output; or pass --dry-run.")
    chosen = None if dry_run else chosen_manifest(project, engine, release)
    with ExitStack() as opened:

        @cache
        def model() -> Translator:
            assert chosen
            return opened.enter_context(closing(open_release(project, chosen.id, learnt=True)))

        uses_memory = project.settings.live.memory and not no_memory
        if not files and format in (None, "text"):
            _translate_lines(project, model(), uses_memory)
            return
        from freshmt.cli.translate_files import plan_jobs, translate_document, translate_files
        from freshmt.translate.files import pretranslator

        name = chosen.engine if chosen else ""
        with pretranslator(
            project, name, lambda texts: model().translations(texts), memory=uses_memory
        ) as filling:
            if files:
                jobs = plan_jobs(list(files), None if dry_run else output)
                translate_files(filling, jobs, format, force, as_json)
            elif format:
                translate_document(filling, "\n".join(chain.from_iterable(_input())), format)


def _input() -> Iterator[list[str]]:
    start = ""
    for lines in line_groups(0, "standard input"):
        if len(start) < _LONGEST_START and is_bilingual(start := "\n".join([start, *lines])):
            raise InputError(
                "Standard input is a file of two languages. To fill a PO or XLIFF file, run "
                "`freshmt translate FILE --output PATH`; to learn from one, `freshmt add FILE`."
            )
        yield lines


def _translate_lines(project: Project, translator: Translator, uses_memory: bool) -> None:
    settings, number = project.settings, count(1)
    with project.ledger_to_read() as ledger:
        memory = Memory(ledger, (settings.source, settings.target))
        for lines in _input():
            known = memory.recall(lines) if uses_memory else {}
            made = iter(translator.translations([line for line in lines if line not in known]))
            # A stored translation may have line breaks, and output goes line for line.
            found = [
                Translation(_LINE_BREAK.sub(" ", known[line])) if line in known else next(made)
                for line in lines
            ]
            print(*(one.text for one in found), sep="\n", flush=True)
            for one, line in zip(found, number, strict=False):
                for note in one.repairs:
                    warn(f"line {line}: {note}.")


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
