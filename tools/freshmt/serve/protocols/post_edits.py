"""freshmt's own routes for post-edits: storing, listing and withdrawing them."""

from functools import partial
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi import Path as InPath
from pydantic import BaseModel, BeforeValidator, Field

from freshmt.corpus.edits import Receipt
from freshmt.corpus.pairs import Listed, find_edits, numbered_edit, parse_moment
from freshmt.corpus.retraction import retract_edits
from freshmt.errors import InputError
from freshmt.formats.units import Origin, Unit
from freshmt.serve.access import Access
from freshmt.serve.protocols.api import Body
from freshmt.serve.replies import RefusalError, Text, example_pair
from freshmt.serve.service import Service

_MOST_LISTED = 1000
_LARGEST_NUMBER = 2**63 - 2
_Number = Annotated[int, InPath(ge=1, le=_LARGEST_NUMBER)]

# CAT tools number their segments, documents and users.
_Name = Annotated[
    Text,
    Field(min_length=1),
    BeforeValidator(lambda name: str(name) if type(name) is int else name, str | int),
]


class PostEdit(Body):
    source: Text
    target: Text
    id: _Name | None = Field(
        default=None,
        description="Your name for the segment. A later edit with the same one and the same "
        "`document` replaces this, as does any later edit of the same source.",
    )
    document: _Name | None = None
    user: _Name | None = None
    mt: Text | None = Field(default=None, description="The translation that was edited.")
    mt_origin: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z0-9][A-Za-z0-9 ._-]{0,39}$",
        description="What made `mt`: `memory`, `fuzzy`, or an engine's name.",
    )

    def as_unit(self) -> Unit:
        origin = Origin(self.document, self.id, self.user)
        return Unit(
            self.source, self.target, 0, mt=self.mt, origin=origin, mt_origin=self.mt_origin
        )


class PostEdits(Body):
    edits: list[PostEdit]


class Receipts(BaseModel):
    receipts: list[Receipt] = Field(description="One for each edit.")


class Edits(BaseModel):
    edits: list[Listed] = Field(description="Highest number first.")


def routes(service: Service, access: Access) -> APIRouter:
    async def may_write(request: Request) -> None:
        """Listing shows other people's text, so it needs the same key as changing it."""
        access.check_write(request)
        if request.method == "GET":
            access.check_read(request)

    router = APIRouter(tags=["freshmt"], dependencies=[Depends(may_write)])
    source, target = example_pair(service.settings.source, service.settings.target)
    shown = {"source": source, "target": target, "document": "example", "id": "1"}

    @router.post("/v1/post-edits", openapi_extra=_showing(shown))
    async def store_post_edit(edit: PostEdit) -> Receipt:
        """Before the reply it is on disk and, unless the reply says otherwise, in force."""
        return (await service.record([edit.as_unit()]))[0]

    @router.post("/v1/post-edits/bulk", openapi_extra=_showing({"edits": [shown]}))
    async def store_post_edits(bulk: PostEdits) -> Receipts:
        """All are stored, in order, or none is."""
        return Receipts(receipts=await service.record([edit.as_unit() for edit in bulk.edits]))

    @router.get("/v1/post-edits")
    async def list_post_edits(
        containing: str | None = None,
        user: str | None = None,
        since: str | None = None,
        below: Annotated[int | None, Query(ge=1, le=_LARGEST_NUMBER)] = None,
        limit: Annotated[int, Query(ge=1, le=_MOST_LISTED)] = 100,
    ) -> Edits:
        """For the next page, give the last edit's number as `below`."""
        find = partial(
            find_edits, containing=containing, user=user, since=_moment(since), below=below
        )
        return Edits(edits=await service.search(lambda ledger: list(islice(find(ledger), limit))))

    @router.delete("/v1/post-edits")
    async def withdraw_a_users(user: Annotated[str, Query(min_length=1)], since: str) -> Edits:
        """Retracts all that one user has sent since a time."""
        find = partial(find_edits, user=user, since=_moment(since))
        found = await service.withdraw(lambda one: retract_edits(one, find(one), undo=True))
        return Edits(edits=found)

    async def numbered(number: int) -> list[Listed]:
        if found := await service.search(partial(numbered_edit, number=number)):
            return found
        raise RefusalError(HTTPStatus.NOT_FOUND, f"There is no post-edit {number}.")

    @router.delete("/v1/post-edits/{number:int}")
    async def withdraw_one(number: _Number, undo: bool = False) -> Edits:
        """With its copies. To `undo` leaves an earlier pair that it only repeated."""
        found = await numbered(number)
        return Edits(edits=await service.withdraw(partial(retract_edits, edits=found, undo=undo)))

    @router.post("/v1/post-edits/{number:int}/readmit")
    async def readmit_one(number: _Number) -> Edits:
        """Lets back one that was retracted or set aside. The reply has its state after that."""
        found = await numbered(number)
        await service.readmit([one for one in found if one.state in ("retracted", "set aside")])
        return Edits(edits=await numbered(number))

    return router


def _showing(body: object) -> dict[str, Any]:
    return {"requestBody": {"content": {"application/json": {"example": body}}}}


def _moment(text: str | None) -> float | None:
    try:
        return None if text is None else parse_moment(text)
    except InputError as error:
        raise RefusalError(HTTPStatus.UNPROCESSABLE_ENTITY, f"since: {error}") from None
