"""`freshmt glossary`: lists, sets and removes terms."""

import getpass
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from freshmt.cli.common import HERE, Json, Where, print_json, print_table
from freshmt.corpus.glossary import (
    GivenTerm,
    given_terms,
    remove_file,
    remove_term,
    set_term,
    term_history,
)
from freshmt.corpus.learnt_terms import LearntTerm, learnt_terms, reject_term, terms_by_state
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import folded
from freshmt.errors import InputError, counted
from freshmt.text.normalize import normalize

# A table takes a millisecond a row to set.
_MOST_SHOWN = 500
_MOST_EVIDENCE = 10
_USAGE = {
    "list": "[--containing TEXT] [--file NAME]",
    "set": "SOURCE [TARGET] [--user NAME]",
    "remove": "SOURCE [--user NAME], or `remove --file NAME`",
    "history": "SOURCE",
    "accept": "SOURCE [--user NAME]",
    "reject": "SOURCE",
}


def glossary(
    action: Literal["list", "set", "remove", "history", "accept", "reject"] = "list",
    source: str | None = None,
    target: str | None = None,
    /,
    *,
    containing: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    file: Path | None = None,
    user: str | None = None,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """List or change the glossary, or accept or reject a learnt term.

    `freshmt add FILE --role glossary` adds many. A change holds from the next request on.

    Args:
        source: The term in the source language.
        target: For `set`. Without it, the term is left untranslated.
        containing: List only those with this text, on either side.
        file: List, or remove, all that came from the file of this name.
        user: Who makes the change. Default: your login name.
    """
    project, name = where.open(), None if file is None else normalize(file.name)
    language = project.settings.source
    with project.ledger() as ledger:
        match action, source, target, containing, name, user:
            case "list", None, None, _, _, None:
                learnt = (
                    {"learnt": [], "suggested": []} if name else terms_by_state(ledger, containing)
                )
                _list(given_terms(ledger, containing=containing, file=name), learnt, as_json)
            case "set", str(source), _, None, None, _:
                _set(*set_term(ledger, language, source, target or "", _who(user)), as_json)
            case "remove", str(source), None, None, None, _:
                if not (removed := remove_term(ledger, language, source, _who(user))):
                    raise _no_entry(ledger, source)
                _removed(removed, as_json)
            case "remove", None, None, None, str(name), None:
                if (of_file := remove_file(ledger, name)) is None:
                    raise InputError(f"The glossary has nothing from a file '{name}'.")
                _removed(of_file, as_json)
            case "history", str(source), None, None, None, None:
                _history(ledger, source, as_json)
            case "accept", str(source), None, None, None, _:
                term = _learnt(ledger, source)
                _set(*set_term(ledger, language, term.source, term.target, _who(user)), as_json)
            case "reject", str(source), None, None, None, None:
                term = _learnt(ledger, source)
                reject_term(ledger, source)
                if as_json:
                    print_json({"rejected": term})
                else:
                    print(f"Rejected: no term is learnt for {term.source} again.")
            case _:
                raise InputError(f"`freshmt glossary {action}` takes {_USAGE[action]}.")


def _learnt(ledger: Ledger, source: str) -> LearntTerm:
    """The one in use, or else the first that is suggested."""
    for term in learnt_terms(ledger):
        if folded(term.source) == folded(source):
            return term
    raise InputError(f"No term is learnt for '{normalize(source)}'. `freshmt glossary` lists them.")


def _list(given: list[GivenTerm], learnt: dict[str, list[LearntTerm]], as_json: bool) -> None:
    given.sort(key=lambda entry: entry.source.casefold())
    if as_json:
        print_json({"given": given, **learnt})
        return
    if given:
        rows = ([e.source, _target(e), _origin(e), e.time] for e in given[:_MOST_SHOWN])
        print_table("Given terms", ["source", "target", "from", "time"], rows)
        if len(given) > _MOST_SHOWN:
            print(f"{_MOST_SHOWN} of {len(given):,}. Narrow it with --containing, or use --json.")
    else:
        print("No given terms. `freshmt add FILE --role glossary` adds some.")
    for name, terms in learnt.items():
        if terms:
            columns = ["source", "target", "instead of", "post-edits (see `freshmt edits`)"]
            cells = (
                [t.source, t.target, t.instead_of, " ".join(map(str, t.evidence[-_MOST_EVIDENCE:]))]
                for t in terms[:_MOST_SHOWN]
            )
            print_table(f"{name.capitalize()} terms", columns, cells)
    if any(learnt.values()):
        print("`freshmt glossary accept SOURCE` makes one a given term, and `reject` ends it.")


def _set(status: str, entry: GivenTerm, as_json: bool) -> None:
    if as_json:
        print_json({"status": status, "entry": entry})
    else:
        print(f"{status.capitalize()}: {entry.source} → {_target(entry)}")


def _removed(entries: list[GivenTerm], as_json: bool) -> None:
    if as_json:
        print_json({"removed": entries})
    else:
        print(f"Removed {counted(len(entries), 'term')}.")


def _history(ledger: Ledger, source: str, as_json: bool) -> None:
    if not (changes := term_history(ledger, source)):
        raise _no_entry(ledger, source)
    if as_json:
        print_json({"history": changes})
    else:
        rows = ([one.time, _target(one), _origin(one), one.state] for one in changes)
        print_table(changes[0].source, ["time", "target", "from", "state"], rows)


def _no_entry(ledger: Ledger, source: str) -> InputError:
    alike = ", ".join(f"'{e.source}'" for e in given_terms(ledger, containing=source, limit=5))
    cure = f"It has {alike}." if alike else "`freshmt glossary` lists them."
    return InputError(f"The glossary has no term '{normalize(source)}'. {cure}")


def _target(entry: GivenTerm) -> str | None:
    return "(left untranslated)" if entry.target == "" else entry.target


def _origin(entry: GivenTerm) -> str | None:
    return f"{entry.file}, line {entry.line}" if entry.file else entry.user


def _who(user: str | None) -> str | None:
    # A container may run under a number that has no name.
    with suppress(KeyError, OSError):
        return normalize(user or getpass.getuser())
    return None
