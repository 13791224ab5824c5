"""translate and evaluate."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache, partial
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
from freshmt.corpus.memory import recall_in
from freshmt.engines.release import chosen_manifest
from freshmt.errors import InputError
from freshmt.formats.writing import is_bilingual
from freshmt.text.structure import Format
from freshmt.textfile import line_groups
from freshmt.translate.pipeline import Recall, Translation, Translator, open_release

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
        if not files:
            recall = partial(recall_in, project) if uses_memory else None
            _translate_input(model(), recall, format)
            return
        from freshmt.cli.translate_files import plan_jobs, translate_files
        from freshmt.translate.files import pretranslator

        jobs = plan_jobs(list(files), None if dry_run else output)
        name = chosen.engine if chosen else ""
        with pretranslator(
            project, name, lambda texts: model().translations(texts), memory=uses_memory
        ) as filling:
            translate_files(filling, jobs, format, force, as_json)


def _input() -> Iterator[list[str]]:
    start = ""
    for lines in line_groups(0, "standard input"):
        if len(start) < _LONGEST_START and is_bilingual(start := "\n".join([start, *lines])):
            raise InputError(
                "Standard input is a file of two languages. To fill a PO or XLIFF file, run "
                "`freshmt translate FILE --output PATH`; to learn from one, `freshmt add FILE`."
            )
        yield lines


def _translate_input(translator: Translator, recall: Recall | None, format: Format | None) -> None:
    """Text goes line for line, and a document as a whole."""
    translator.recall, is_text, number = recall, format in (None, "text"), count(1)
    for texts in _input() if is_text else [["\n".join(chain.from_iterable(_input()))]]:
        known = recall(texts) if recall else {}
        if is_text:
            known = {source: _LINE_BREAK.sub(" ", target) for source, target in known.items()}
        made = iter(translator.translations([one for one in texts if one not in known], format))
        found = [Translation(known[one]) if one in known else next(made) for one in texts]
        print(*(one.text for one in found), sep="\n", flush=True)
        for one, line in zip(found, number, strict=False):
            for note in one.repairs:
                warn(f"line {line}: {note}." if is_text else f"{note}.")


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
