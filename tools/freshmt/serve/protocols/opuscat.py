"""OPUS-CAT's routes, as its plugins for Trados, memoQ and OmegaT, and Wordfast, call them."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel
from starlette.types import Scope

from freshmt.serve.access import Access
from freshmt.serve.replies import RELEASE_HEADER
from freshmt.serve.service import Service
from freshmt.text.normalize import primary_language

_PREFIX = "/MtRestService"
_CALLS = (
    "TranslateJson",
    "TranslatePost",
    "ListSupportedLanguagePairs",
    "GetLanguagePairModelTags",
    "CheckModelStatus",
    "PreOrderBatch",
)
_PATHS = {f"{_PREFIX}/{call}".lower(): f"{_PREFIX}/{call}" for call in _CALLS}
_NAMES = {
    name.lower(): name
    for name in b"input srcLangCode trgLangCode sourceCode targetCode modelTag tokenCode".split()
}

_Source = Annotated[str, Query(alias="srcLangCode")]
_Target = Annotated[str, Query(alias="trgLangCode")]
_Tag = Annotated[str, Query(alias="modelTag", description="An engine's name, or the API key.")]


class OpusTranslation(BaseModel):
    translation: str
    from_memory: bool
    repairs: list[str] = []
    release: str


def respell(scope: Scope) -> None:
    """The plugins differ in letter case, which OPUS-CAT's own server ignores."""
    if path := _PATHS.get(scope["path"].lower()):
        scope["path"] = path
        scope["query_string"] = re.sub(
            rb"(?<![^&])\w+",
            lambda name: _NAMES.get(name[0].lower(), name[0]),
            scope["query_string"],
        )


def routes(service: Service, access: Access) -> APIRouter:
    async def may_read(request: Request) -> None:
        # The plugins have no field for a key, so the model tag may carry it.
        access.check_read(request, *map(request.query_params.get, ("tokenCode", "modelTag")))

    router = APIRouter(prefix=_PREFIX, tags=["OPUS-CAT"])
    reading = [Depends(may_read)]

    @router.post("/TranslatePost", dependencies=reading, response_model_exclude_defaults=True)
    @router.get("/TranslateJson", dependencies=reading, response_model_exclude_defaults=True)
    async def translate_json(
        response: Response,
        text: Annotated[str, Query(alias="input")] = "",
        source: _Source = "",
        target: _Target = "",
        tag: _Tag = "",
    ) -> OpusTranslation:
        service.check_languages(source, target)
        release, (found,) = await service.translate(tag, [text])
        response.headers[RELEASE_HEADER] = release
        return OpusTranslation(
            translation=found.text,
            from_memory=found.from_memory,
            repairs=list(found.repairs),
            release=release,
        )

    # The plugins make the calls below before the user can enter anything, so they need no key.

    @router.get("/ListSupportedLanguagePairs")
    async def list_supported_language_pairs() -> list[str]:
        languages = service.settings.source, service.settings.target
        return ["-".join(map(primary_language, languages))]

    @router.get("/GetLanguagePairModelTags")
    async def get_language_pair_model_tags(source: _Source = "", target: _Target = "") -> list[str]:
        """The engines that are being served."""
        served = [name for name, route in service.routes.items() if route.serving]
        return served if service.translates(source, target) else []

    @router.get("/CheckModelStatus")
    async def check_model_status(
        source: _Source = "",
        target: _Target = "",
        source_code: Annotated[str, Query(alias="sourceCode")] = "",
        target_code: Annotated[str, Query(alias="targetCode")] = "",
        tag: _Tag = "",
    ) -> str:
        """A sentence for the user to read. Plugins differ in their names for the languages."""
        release = service.route(tag).serving
        if release and service.translates(source or source_code, target or target_code):
            return f"freshmt is serving {release}."
        return "freshmt has no release for this language pair and model tag."

    @router.post("/PreOrderBatch")
    async def pre_order_batch() -> None:
        """Accepted and ignored: a translation made ahead could miss the next release."""

    return router
