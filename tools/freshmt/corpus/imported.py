"""The ledger's record of imported Moses systems, and of which one the next slow update uses."""

from typing import Literal

import msgspec

from freshmt.corpus.ledger import Ledger
from freshmt.records import Record

_IN_USE = "imported_system"

Role = Literal["table", "lm", "reordering"]


class ImportedFile(Record, frozen=True):
    # The feature's kind in moses.ini, and its path inside `store/<folder>`.
    kind: str
    path: str
    binary: bool
    folder: str


class ImportedModel(Record, frozen=True):
    role: Role
    options: dict[str, str]
    file: ImportedFile


class ImportedSystem(Record, frozen=True, omit_defaults=True):
    models: dict[str, ImportedModel]
    weights: dict[str, list[float]]
    tokenizer_options: list[str]
    # The truecasing model of each side that has one, as a path inside `store/`.
    casing: dict[str, str]
    id: str = ""
    name: str = ""


def system_in_use(ledger: Ledger) -> ImportedSystem | None:
    if not (system_id := ledger.fact(_IN_USE)):
        return None
    return msgspec.convert(ledger.fact(f"{_IN_USE} {system_id}"), ImportedSystem)


def record_system(ledger: Ledger, system: ImportedSystem) -> None:
    ledger.set_fact(f"{_IN_USE} {system.id}", system)
    use_system(ledger, system.id)


def use_system(ledger: Ledger, system_id: str | None) -> None:
    ledger.set_fact(_IN_USE, system_id)


def swap_system(ledger: Ledger, old: str | None, new: str | None) -> bool:
    """Nothing changes if the user has chosen yet another system since `old`."""
    if old == new or ledger.fact(_IN_USE) != old:
        return False
    use_system(ledger, new)
    return True
