"""Takes an existing Moses system into the store, to serve as the out-of-domain component."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from freshmt.checksums import digests_of
from freshmt.corpus.imported import ImportedFile, ImportedModel, ImportedSystem, Role, record_system
from freshmt.corpus.project import Project
from freshmt.engines.phrase.decode.ini import TABLE_KINDS, Feature, MosesIni, read_ini
from freshmt.engines.phrase.system import FIXED_FEATURES, REORDERING_TYPE
from freshmt.errors import InputError
from freshmt.files import atomically
from freshmt.locks import writing_to_store
from freshmt.records import content_name

_TEXT_TABLE = "PhraseDictionaryMemory"
_ROLES: dict[str, Role] = {
    **dict.fromkeys(TABLE_KINDS, "table"),
    **dict.fromkeys(["KENLM", "SRILM", "IRSTLM"], "lm"),
    "LexicalReordering": "reordering",
}
# Moses takes these paths without their ending.
_ENDINGS = ("", ".gz", ".minphr", ".minlexr")
_KEPT_OPTIONS = ("num-features", "type", "order")
_KENLM_MAGIC = b"mmap lm "


def import_system(
    project: Project, path: Path, casing: dict[str, Path], tokenizer_options: list[str]
) -> list[str]:
    """`casing` has the truecasing model of each side, if any. Returns the new feature names."""
    ini = read_ini(path)
    _check_decoding_paths(ini, path)
    models, weights, files = {}, {}, {}
    counts: Counter[str] = Counter()
    for feature in ini.features:
        if feature.kind in FIXED_FEATURES:
            name = f"{feature.kind}0"
        else:
            role = _role(feature, path)
            name = f"{role.title()}Imported{counts[role]}"
            counts[role] += 1
            files[name] = _locate(feature, path)
            models[name] = _describe(project, feature, role, files[name], path)
        if feature.name in ini.weights:
            weights[name] = ini.weights[feature.name]
    if not counts["table"]:
        raise InputError(f"{path}: it has no phrase table, so there is nothing to import.")
    for model in casing.values():
        if not model.is_file():
            raise InputError(f"{model}: no such file. Give the model of Moses's train-truecaser.")

    with project.ledger() as ledger:
        for name, file in files.items():
            stored = replace(models[name].file, folder=_store(project, file))
            models[name] = replace(models[name], file=stored)
        cased = {side: f"{_store(project, model)}/{model.name}" for side, model in casing.items()}
        system = ImportedSystem(models, weights, tokenizer_options, cased)
        record_system(ledger, replace(system, id=content_name(system), name=str(path)))
    return list(files)


def _check_decoding_paths(ini: MosesIni, path: Path) -> None:
    steps = [line.split() for line in ini.sections.get("mapping", [])]
    paths = [step[0] if len(step) == 3 else "0" for step in steps]
    if len(set(paths)) < len(paths) or "decoding-graph-backoff" in ini.sections:
        raise InputError(
            f"{path}: [mapping] chains or backs off between tables. "
            "Only systems with one decoding path for each table can be imported."
        )


def _role(feature: Feature, path: Path) -> Role:
    factors = {value for key, value in feature.options.items() if key.endswith("factor")}
    if feature.kind not in _ROLES or factors - {"0"}:
        what = "is factored" if feature.kind in _ROLES else "is not a kind that freshmt can carry"
        raise InputError(
            f"{path}: the feature {feature.name} ({feature.kind}) {what}. "
            "Remove it and its weights from a copy of the file, and import that."
        )
    return _ROLES[feature.kind]


def _locate(feature: Feature, path: Path) -> Path:
    given = feature.options.get("path", "")
    for ending in _ENDINGS:
        if given and (file := path.parent / (given + ending)).exists():
            return file
    raise InputError(f"{path}: the path of {feature.name}, '{given}', does not exist.")


def _describe(
    project: Project, feature: Feature, role: Role, file: Path, path: Path
) -> ImportedModel:
    if role == "lm":
        with file.open("rb") as model:
            binary = model.read(len(_KENLM_MAGIC)) == _KENLM_MAGIC
    else:
        binary = feature.kind != _TEXT_TABLE if role == "table" else file.suffix == ".minlexr"
    options = {key: feature.options[key] for key in _KEPT_OPTIONS if key in feature.options}
    if role == "table" and not binary and options.get("num-features", "4") != "4":
        raise InputError(f"{path}: {feature.name} does not have the usual four scores.")
    if project.settings.decoder == "embedded" and (
        binary or options.get("type", REORDERING_TYPE) != REORDERING_TYPE
    ):
        raise InputError(
            f"{path}: the embedded decoder cannot read {feature.name}. It takes text tables, ARPA "
            f"and {REORDERING_TYPE}. Import those, or set `toolchain: moses` in config.yaml."
        )
    name = file.name.removesuffix(".minlexr")
    kind = "KENLM" if role == "lm" else feature.kind
    return ImportedModel(role, options, ImportedFile(kind, name, binary, folder=""))


def _store(project: Project, original: Path) -> str:
    """Copy a file or folder into the store, and return the name of the folder that holds it."""
    project.store.mkdir(exist_ok=True)
    with (
        writing_to_store(project.state),
        tempfile.TemporaryDirectory(prefix=".adding-", dir=project.store) as scratch,
    ):
        copy = Path(scratch, "copy")
        copy.mkdir()
        (shutil.copytree if original.is_dir() else shutil.copyfile)(original, copy / original.name)
        home = project.store / f"imported-{content_name(digests_of(copy, {}))}"
        if not home.exists():
            with atomically(home) as draft:
                copy.rename(draft)
    return home.name
