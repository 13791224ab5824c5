"""/v1/matches: the memory's fuzzy matches for one segment."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from freshmt.corpus.matches import LEAST_SCORE, USUAL_SCORE, Match, find_matches
from freshmt.serve.access import Access
from freshmt.serve.replies import example
from freshmt.serve.service import Service

_MOST_MATCHES = 50


class Matches(BaseModel):
    matches: list[Match] = Field(description="The best first.")


def routes(service: Service, access: Access) -> APIRouter:
    async def may_read(request: Request) -> None:
        access.check_read(request)

    router = APIRouter(tags=["freshmt"], dependencies=[Depends(may_read)])

    @router.get("/v1/matches")
    async def list_matches(
        text: Annotated[str, Query(min_length=1, openapi_examples=example("Save the file."))],
        min_score: Annotated[int, Query(ge=LEAST_SCORE, le=100)] = USUAL_SCORE,
        limit: Annotated[int, Query(ge=1, le=_MOST_MATCHES)] = 5,
    ) -> Matches:
        """The pairs in force whose source is like `text`, each with its score as a percentage."""
        service.check_lengths(text)
        if not service.settings.live.memory:
            return Matches(matches=[])
        find = partial(find_matches, segment=text, min_score=min_score, limit=limit)
        return Matches(matches=await service.search(find))

    return router
