"""Commands for a project and its data."""

import re
from dataclasses import asdict
from pathlib import Path

from freshmt.cli.common import HERE, Json, Where, print_records, warn
from freshmt.config.settings import Casing, Layout, Toolchain
from freshmt.config.yaml_file import validate_settings
from freshmt.corpus.ledger import read_refusals
from freshmt.corpus.project import create_project
from freshmt.corpus.retraction import set_aside_rows
from freshmt.engines.neural.engine import require_extra
from freshmt.errors import InputError
from freshmt.text.segmenter import require_segmenter

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


def init(
    folder: Path,
    /,
    *,
    source: str,
    target: str,
    layout: Layout = "3-tables",
    toolchain: Toolchain = "embedded",
    casing: Casing = "truecase",
    neural: str | None = None,
    where: Where = HERE,
) -> None:
    """Make a project folder.

    Args:
        source: Language to translate from, such as en.
        target: Language to translate into.
        neural: Build the neural engine too, from this Hugging Face name or folder.
    """
    chosen: dict[str, object] = {"layout": layout, "toolchain": toolchain, "casing": casing}
    if neural is not None:
        # The project reads a relative path from its own folder.
        is_folder = bool(neural) and (given := Path(neural).expanduser()).is_dir()
        if not is_folder and not _HUB_NAME.fullmatch(neural):
            raise InputError(
                f"--neural {neural}: there is no such folder, and it is no Hugging Face name "
                "such as Helsinki-NLP/opus-mt-en-de."
            )
        chosen["neural"] = {"model": str(given.resolve()) if is_folder else neural}
    settings = validate_settings({"source": source, "target": target} | chosen, "init", {})
    project = create_project(where.root / folder, settings)
    print(f"Made {project.config}. Next: `freshmt -C {folder} add FILE`.")
    try:
        require_segmenter(source, target)
        if neural:
            require_extra()
    except InputError as error:
        warn(str(error))


def batches(*, as_json: Json = False, where: Where = HERE) -> None:
    """List the batches."""
    with where.open().ledger() as ledger:
        refusals, screened = read_refusals(ledger), ledger.left_out("set_aside")
        rows = [
            asdict(batch)
            | {"pairs": batch.pairs, "refused_by": [t for t in refusals if batch.id in refusals[t]]}
            | {"set_aside": batch.set_aside + len(screened.get(batch.id, ()))}
            for batch in ledger.batches_in_force()
        ]
    keys = ["id", "added", "domain", "role", "pairs", "set_aside", "state", "refused_by", "name"]
    print_records(as_json, "Batches", keys, rows)


def set_aside(batch: str | None = None, /, *, as_json: Json = False, where: Where = HERE) -> None:
    """List the pairs that cleaning and screening set aside, with the reasons."""
    project = where.open()
    with project.ledger() as ledger:
        chosen = [ledger.find_batch(batch)] if batch else ledger.batches()
        rows = [{"batch": b.id} | row for b in chosen for row in set_aside_rows(project, ledger, b)]
    print_records(as_json, "Set aside", ["batch", "line", "reason", "source", "target"], rows)
