"""Commands that connect a project with a Moses install."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from freshmt.cli.common import HERE, ReleaseId, Where
from freshmt.corpus.imported import use_system
from freshmt.engines.phrase.engine import PhraseEngine
from freshmt.engines.phrase.exporting import export_system
from freshmt.engines.phrase.importing import import_system
from freshmt.engines.phrase.lineage import PhraseLineage
from freshmt.engines.release import chosen_manifest
from freshmt.errors import InputError
from freshmt.text.tokenizer import check_options


def import_moses(
    ini: Path | None = None,
    /,
    *,
    source_truecase: Path | None = None,
    target_truecase: Path | None = None,
    tokenizer_options: Annotated[str, Parameter(allow_leading_hyphen=True)] = "",
    remove: bool = False,
    where: Where = HERE,
) -> None:
    """Use an existing Moses system as the out-of-domain component.

    Args:
        ini: Its moses.ini.
        source_truecase: Its truecasing model of the source language.
        target_truecase: And that of the target language.
        tokenizer_options: Those that its text was tokenised with, as in --tokenizer-options=-a.
        remove: Stop using the imported system.
    """
    if remove == bool(ini):
        raise InputError("Give the system's moses.ini, or --remove.")
    project = where.open()
    if not ini:
        with project.ledger() as ledger:
            use_system(ledger, None)
        print("The next slow update will use no imported system.")
        return
    given = {"source": source_truecase, "target": target_truecase}
    casing = {side: model for side, model in given.items() if model}
    if project.settings.casing == "truecase" and len(casing) < 2:
        raise InputError(
            "Give the system's truecasing models with --source-truecase and --target-truecase. "
            "If it was trained on lower-cased text, set `casing: lower` in config.yaml."
        )
    # A word that is no flag is -protected's file, which jobs must find from any folder.
    words = tokenizer_options.split()
    options = [word if word.startswith("-") else str(Path(word).resolve()) for word in words]
    check_options(options)
    names = import_system(project, ini, casing, options)
    print(f"Imported {', '.join(names)}. Next: `freshmt slow`.")


def export(
    folder: Path, /, *, release: ReleaseId = None, relative: bool = False, where: Where = HERE
) -> None:
    """Write a release as a folder that stock Moses runs.

    Args:
        relative: Write paths that work only from inside the folder.
    """
    project = where.open()
    manifest = chosen_manifest(project, PhraseEngine.name, release)
    if not isinstance(manifest.lineage, PhraseLineage):
        raise InputError(f"{manifest.id} is not phrase-based, so Moses cannot run it.")
    export_system(project.releases / manifest.id, folder, relative=relative)
    print(f"Exported {manifest.id} to {folder / 'moses.ini'}.")
