"""demo: three updates and a pre-translated file, on real human translations."""

import random
import shlex
import shutil
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import polib

from freshmt.cli.add import add
from freshmt.cli.common import HERE, Where, print_table
from freshmt.cli.data import model_name
from freshmt.cli.demo_data import fetch_pairs
from freshmt.cli.effort import effort
from freshmt.cli.translate import translate
from freshmt.cli.updates import run_update
from freshmt.config.neural import NeuralSettings
from freshmt.config.settings import Settings
from freshmt.corpus.intake import add_pairs
from freshmt.corpus.project import Project, create_project
from freshmt.corpus.screening import fault
from freshmt.engines.interface import Kind, Request
from freshmt.engines.neural.engine import require_extra
from freshmt.engines.release import default_engine
from freshmt.errors import InputError
from freshmt.evaluate.metrics import evaluate
from freshmt.formats.units import Pair
from freshmt.translate.pipeline import open_release
from freshmt.update.results import raise_for
from freshmt.update.screening import screen_for

_CUSTOMER = "pretix"
_AT_FIRST = {"test": 500, "dev": 400, "gate": 200, "train": 2200}
# So few that a CPU tunes the model in minutes.
_NEURAL_AT_FIRST = {"test": 300, "dev": 100, "gate": 200, "train": 800}
_NEURAL_DAY = 100
_NEW_STRINGS = 300
_EXAMPLES = 4


def demo(folder: Path | None = None, /, *, neural: str | None = None, where: Where = HERE) -> None:
    """Build an English-German system, improve it for two days, and pre-translate a file.

    Args:
        folder: Default: demo, or demo-neural.
        neural: Build this Hugging Face model beside it, on less data, and compare the two.
    """
    folder = folder or Path("demo-neural" if neural else "demo")
    settings = Settings(source="en", target="de")
    if neural:
        require_extra()
        settings = Settings(
            source="en", target="de", neural=NeuralSettings(model=model_name(neural))
        )
    project = _fresh_project(where.root / folder, settings)
    test, days, strings = _add_first_data(project, _NEURAL_AT_FIRST if neural else _AT_FIRST)
    days = [days[0][:_NEURAL_DAY]] if neural else days
    rows: list[list[object]] = []
    outputs = []
    for number, day in enumerate([[], *days]):
        kind: Kind = "quick" if day else "slow"
        print(f"Running a {kind} update{f' with {len(day):,} new pairs' if day else ''}...")
        started = time.monotonic()
        add_pairs(project, day, f"{_CUSTOMER}, day {number}", "in", "train", screen_for(project))
        results, _ = run_update(project, Request(kind))
        raise_for(results)
        seconds = time.monotonic() - started
        for release in (str(result.release) for result in results):
            output, bleu, chrf = _tried(project, release, test)
            outputs.append(output)
            rows.append([kind, release, len(day), seconds, bleu, chrf])
    header = ["update", "release", "new pairs", "seconds", "BLEU", "chrF"]
    print_table(f"\nOn {len(test)} unseen {_CUSTOMER} segments", header, rows)
    if neural:
        best = default_engine(project)
        print(f"The default engine is {best.engine}: {best.reason}.\n")
    _show_examples(test, outputs[0], outputs[-1])
    _post_edit(Where(where.root / folder), dict(strings))
    program = "freshmt" if shutil.which("freshmt") else sys.argv[0]
    command = shlex.join([program, "-C", str(where.root / folder)])
    print(f'\nTry it: echo "Your order has been paid." | {command} translate')
    print(f"See it: {command} report")


def _fresh_project(folder: Path, settings: Settings) -> Project:
    # The downloads also mark a folder as the demo's own, and so as safe to clear.
    downloads = folder / ".demo-downloads"
    if folder.exists() and any(folder.iterdir()) and not downloads.is_dir():
        raise InputError(f"{folder} is not empty. Name another folder: `freshmt demo DIR`.")
    downloads.mkdir(parents=True, exist_ok=True)
    for name in ("store", "state", ".snakemake", "models", "cycles", "releases", "live", "report"):
        shutil.rmtree(folder / name, ignore_errors=True)
    (folder / "config.yaml").unlink(missing_ok=True)
    return create_project(folder, settings)


def _add_first_data(
    project: Project, sizes: dict[str, int]
) -> tuple[list[Pair], list[list[Pair]], list[Pair]]:
    """Returns the test pairs, the two days of pairs that are still to arrive, and the file's."""
    print("Fetching the German translations of pretix, Weblate and Plone...")
    packages = fetch_pairs(project.root / ".demo-downloads")
    own = [pair for pair in packages.pop(_CUSTOMER) if not fault(*pair, project.settings.cleaning)]
    random.Random(1).shuffle(own)
    for package, pairs in packages.items():
        add_pairs(project, pairs, package, "out", "train")
    sets = {}
    for role, size in sizes.items():
        sets[role], own = own[:size], own[size:]
        add_pairs(project, sets[role], f"{_CUSTOMER}, {role}", "in", role)
    first = sizes["train"]
    general = sum(map(len, packages.values()))
    print(f"Starting from {general:,} pairs of other software, and {first:,} of {_CUSTOMER}.")
    strings, own = own[:_NEW_STRINGS], own[_NEW_STRINGS:]
    return sets["test"], [own[: len(own) // 2], own[len(own) // 2 :]], strings


def _post_edit(where: Where, human: dict[str, str]) -> None:
    """The translator's whole loop, with the catalogue's real translations as the post-edits."""
    empty, drafts, edited = (where.root / f"{name}.po" for name in ("new", "drafts", "edited"))
    catalogue = polib.POFile()
    catalogue.metadata = {"Language": "de", "Content-Type": "text/plain; charset=UTF-8"}
    catalogue.extend(polib.POEntry(msgid=source) for source in human)
    catalogue.save(str(empty))
    print(f"Pre-translating {empty}, with {len(human)} more {_CUSTOMER} strings...")
    translate(empty, output=str(drafts), force=True, where=where)

    catalogue = polib.pofile(str(drafts), wrapwidth=0)
    for entry in catalogue:
        entry.msgstr, entry.fuzzy = human[entry.msgid], False
    catalogue.save(str(edited))
    print(f"\nAdding {edited}, where each draft has been changed to {_CUSTOMER}'s own German...")
    since = datetime.now(UTC).isoformat()
    add([edited], where=where)
    effort(by="engine", since=since, where=where)
    print("Its translators never saw these drafts. A post-editor would have kept more of them.")


def _tried(project: Project, release: str, test: list[Pair]) -> tuple[list[str], float, float]:
    with closing(open_release(project, release)) as translator:
        output = translator.translate([source for source, _ in test])
    scores = evaluate(output, [target for _, target in test], lowercase=False, language="de")
    return output, scores["bleu"], scores["chrf"]


def _show_examples(test: list[Pair], first: list[str], last: list[str]) -> None:
    from sacrebleu import sentence_chrf

    def gain(row: tuple[Pair, str, str]) -> float:
        (_, reference), before, after = row
        return sentence_chrf(after, [reference]).score - sentence_chrf(before, [reference]).score

    rows = [row for row in zip(test, first, last, strict=True) if 30 <= len(row[0][0]) <= 70]
    print("The sentences that gained most:\n")
    for (source, reference), before, after in sorted(rows, key=gain, reverse=True)[:_EXAMPLES]:
        print(f"  source  {source}\n  before  {before}\n  after   {after}\n  human   {reference}\n")
