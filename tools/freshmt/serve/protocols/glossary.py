"""freshmt's own routes for the glossary: listing, setting and removing terms."""

from functools import partial
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from freshmt.corpus.glossary import (
    Change,
    GivenTerm,
    given_terms,
    remove_file,
    remove_term,
    set_term,
    term_history,
)
from freshmt.corpus.learnt_terms import LearntTerm, reject_term, terms_by_state
from freshmt.serve.access import Access
from freshmt.serve.protocols.api import Body, checked_term
from freshmt.serve.replies import RefusalError, Text, example
from freshmt.serve.service import Service

_MOST_LISTED = 1000
# Trying an example stores it. A name that is left alone is right in every language.
_NAME = "freshmt"
_SHOWN = Query(openapi_examples=example(_NAME))


class NewTerm(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"source": _NAME, "target": ""}]})

    source: Text
    target: Text = Field(description="Empty, to leave it untranslated.")
    user: Text | None = None


class TermReceipt(BaseModel):
    status: str = Field(description="`added`, `replaced` or `unchanged`.")
    entry: GivenTerm


class Terms(BaseModel):
    given: list[GivenTerm] = Field(description="Highest number first.")
    learnt: list[LearntTerm] = Field(default=[], description="On the first page only.")
    suggested: list[LearntTerm] = Field(default=[], description="Likewise.")


class RemovedTerms(BaseModel):
    removed: list[GivenTerm]


class TermHistory(BaseModel):
    history: list[Change] = Field(description="Newest first.")


def routes(service: Service, access: Access) -> APIRouter:
    async def is_allowed(request: Request) -> None:
        (access.check_read if request.method == "GET" else access.check_write)(request)

    router = APIRouter(tags=["freshmt"], dependencies=[Depends(is_allowed)])
    language = service.settings.source

    @router.get("/v1/glossary")
    async def list_terms(
        containing: str | None = None,
        file: str | None = None,
        below: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
        limit: Annotated[int, Query(ge=1, le=_MOST_LISTED)] = 100,
    ) -> Terms:
        """For the next page, give the last entry's number as `below`."""
        find = partial(given_terms, containing=containing, file=file, below=below, limit=limit)
        learnt = (
            {}
            if below or file
            else await service.search(partial(terms_by_state, containing=containing))
        )
        return Terms(given=await service.search(find), **learnt)

    @router.get("/v1/glossary/history")
    async def show_history(source: Annotated[str, _SHOWN]) -> TermHistory:
        return TermHistory(history=await service.search(partial(term_history, source=source)))

    @router.post("/v1/glossary")
    async def store_term(term: NewTerm) -> TermReceipt:
        """It holds from the next request on."""
        source, target = checked_term(term.source, term.target)
        service.check_lengths(term.user or "")
        status, entry = await service.write(
            lambda ledger: set_term(ledger, language, source, target, term.user)
        )
        return TermReceipt(status=status, entry=entry)

    @router.delete("/v1/glossary")
    async def remove_terms(
        source: Annotated[str | None, _SHOWN] = None,
        file: str | None = None,
        user: str | None = None,
    ) -> RemovedTerms:
        """One by its `source`, or all that came from a `file`."""
        service.check_lengths(user or "")
        if source and not file:
            found = await service.write(
                lambda one: remove_term(one, language, source, user) or None
            )
        elif file and not source:
            found = await service.write(partial(remove_file, file=file))
        else:
            raise RefusalError(HTTPStatus.UNPROCESSABLE_ENTITY, "Give either source or file.")
        if found is None:
            what = f"no term '{source:.200}'" if source else f"nothing from a file '{file:.200}'"
            raise RefusalError(HTTPStatus.NOT_FOUND, f"The glossary has {what}.")
        return RemovedTerms(removed=found)

    @router.delete("/v1/glossary/learnt", status_code=HTTPStatus.NO_CONTENT)
    async def reject_learnt_term(source: str) -> None:
        """For good. To accept one, store it."""
        if not await service.write(partial(reject_term, source=source)):
            raise RefusalError(HTTPStatus.NOT_FOUND, f"No term is learnt for '{source:.200}'.")

    return router
