"""The ledger's record of imported Moses systems, and of which one the next slow update uses."""

from typing import Any

from freshmt.store.ledger import Ledger

_IN_USE = "imported_system"


def system_in_use(ledger: Ledger) -> dict[str, Any] | None:
    system_id = ledger.fact(_IN_USE)
    return ledger.fact(f"{_IN_USE} {system_id}") if system_id else None


def record_system(ledger: Ledger, system: dict[str, Any]) -> None:
    ledger.set_fact(f"{_IN_USE} {system['id']}", system)
    use_system(ledger, system["id"])


def use_system(ledger: Ledger, system_id: str | None) -> None:
    ledger.set_fact(_IN_USE, system_id)


def swap_system(ledger: Ledger, old: str | None, new: str | None) -> bool:
    """Nothing changes if the user has chosen yet another system since `old`."""
    if old == new or ledger.fact(_IN_USE) != old:
        return False
    use_system(ledger, new)
    return True
