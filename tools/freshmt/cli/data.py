"""Commands for a project and its data."""

import os
import re
from dataclasses import asdict
from pathlib import Path

from freshmt.cli.common import HERE, Json, Where, print_records, warn
from freshmt.config.neural import NEW_MODELS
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
        chosen["neural"] = {"model": model_name(neural)}
    settings = validate_settings({"source": source, "target": target} | chosen, "init", {})
    project = create_project(where.root / folder, settings)
    print(f"Made {project.config}. Next: `freshmt -C {folder} add FILE`.")
    try:
        require_segmenter(source, target)
        if neural:
            require_extra()
    except InputError as error:
        warn(str(error))


def model_name(given: str) -> str:
    """A folder is given its whole path, since a project reads a relative one from its own."""
    if given and (folder := Path(os.path.expanduser(given))).is_dir():  # noqa: PTH111
        return str(folder.resolve())
    if given not in NEW_MODELS and not _HUB_NAME.fullmatch(given):
        raise InputError(
            f"--neural {given}: there is no such folder, and it is no Hugging Face name "
            f"such as Helsinki-NLP/opus-mt-en-de. To train one: {', '.join(NEW_MODELS)}."
        )
    return given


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
