"""OPUS-CAT's routes, as its plugins for Trados, memoQ and OmegaT call them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel

from freshmt.prepare.perl import primary_language
from freshmt.serve.access import Access
from freshmt.serve.replies import RELEASE_HEADER
from freshmt.serve.service import DEFAULT_ENGINE, Service

_PREFIX = "/MtRestService"
_CALLS = (
    "TranslateJson",
    "ListSupportedLanguagePairs",
    "GetLanguagePairModelTags",
    "CheckModelStatus",
    "PreOrderBatch",
)
_PATHS = {f"{_PREFIX}/{call}".lower(): f"{_PREFIX}/{call}" for call in _CALLS}

_Source = Annotated[str, Query(alias="srcLangCode")]
_Target = Annotated[str, Query(alias="trgLangCode")]
_Tag = Annotated[str, Query(alias="modelTag", description="smt, nmt, or the API key.")]


class OpusTranslation(BaseModel):
    translation: str
    release: str


def canonical_path(path: str) -> str:
    """The plugins differ in letter case, which OPUS-CAT's own server ignores."""
    return _PATHS.get(path.lower(), path)


def routes(service: Service, access: Access) -> APIRouter:
    async def may_read(request: Request) -> None:
        # The plugins have no field for a key, so the model tag may carry it.
        access.check_read(request, *map(request.query_params.get, ("tokenCode", "modelTag")))

    def engine_of(tag: str) -> str:
        return tag if tag in service.tracks else DEFAULT_ENGINE

    router = APIRouter(prefix=_PREFIX, tags=["OPUS-CAT"])

    @router.get("/TranslateJson", dependencies=[Depends(may_read)])
    async def translate_json(
        response: Response,
        text: Annotated[str, Query(alias="input")] = "",
        source: _Source = "",
        target: _Target = "",
        tag: _Tag = "",
    ) -> OpusTranslation:
        service.check_languages(source, target)
        release, (translation,) = await service.translate(engine_of(tag), [text])
        response.headers[RELEASE_HEADER] = release
        return OpusTranslation(translation=translation, release=release)

    # The plugins make the calls below before the user can enter anything, so they need no key.

    @router.get("/ListSupportedLanguagePairs")
    async def list_supported_language_pairs() -> list[str]:
        languages = service.settings.source, service.settings.target
        return ["-".join(map(primary_language, languages))]

    @router.get("/GetLanguagePairModelTags")
    async def get_language_pair_model_tags(source: _Source = "", target: _Target = "") -> list[str]:
        """The engines that are being served."""
        served = [name for name, track in service.tracks.items() if track.serving]
        return served if service.translates(source, target) else []

    @router.get("/CheckModelStatus")
    async def check_model_status(
        source: Annotated[str, Query(alias="sourceCode")] = "",
        target: Annotated[str, Query(alias="targetCode")] = "",
        tag: _Tag = "",
    ) -> str:
        """A sentence for the user to read."""
        release = service.tracks[engine_of(tag)].serving
        if release and service.translates(source, target):
            return f"freshmt is serving {release}."
        return "freshmt has no release for this language pair and model tag."

    @router.post("/PreOrderBatch")
    async def pre_order_batch() -> None:
        """Accepted and ignored: a translation made ahead could miss the next release."""

    return router
