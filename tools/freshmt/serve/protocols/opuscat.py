"""OPUS-CAT's routes, as its plugins for Trados, memoQ and OmegaT, and Wordfast, call them."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.types import Scope

from freshmt.serve.access import Access
from freshmt.serve.addressing import reached
from freshmt.serve.replies import RELEASE_HEADER, example
from freshmt.serve.service import Service
from freshmt.text.normalize import primary_language
from freshmt.translate.pipeline import Extras, Links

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
# Trados's plugin writes a word for each tag, with a space on either side.
_MARKER = re.compile(r" ?(?<!\S)(PLACEHOLDER|TAGPAIRSTART|TAGPAIREND)(?!\S) ?")
_TAG = re.compile(r"(</?trados\d+/?>)")
_SPACE = "▁"

_Source = Annotated[str, Query(alias="srcLangCode")]
_Target = Annotated[str, Query(alias="trgLangCode")]
_Tag = Annotated[str, Query(alias="modelTag", description="An engine's name, or the API key.")]


class OpusTranslation(BaseModel):
    translation: str
    from_memory: bool
    repairs: list[str] = []
    release: str
    # By these the plugins put tags back.
    source_pieces: list[str] = Field(serialization_alias="SegmentedSourceSentence")
    target_pieces: list[str] = Field(serialization_alias="SegmentedTranslation")
    forward: dict[int, list[int]] = Field(serialization_alias="SegmentedAlignmentSourceToTarget")
    backward: dict[int, list[int]] = Field(serialization_alias="SegmentedAlignmentTargetToSource")
    alignment: str = Field(serialization_alias="AlignmentString")


def respell(scope: Scope) -> None:
    """The plugins differ in letter case."""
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
        text: Annotated[str, Query(alias="input", openapi_examples=example("Save it."))] = "",
        source: _Source = "",
        target: _Target = "",
        tag: _Tag = "",
    ) -> OpusTranslation:
        service.check_languages(source, target)
        service.check_lengths(text)
        tagged, markers = _with_tags(text)
        release, (found,) = await service.translate(tag, [tagged], extras=Extras(links=True))
        response.headers[RELEASE_HEADER] = release
        if markers and _TAG.findall(found.text) != list(markers):
            # The plugin hands out its tags in their old order to the markers that it finds.
            translation, links = _TAG.sub("", found.text), _between_tags(tagged, found.text)
        else:
            translation = _with_markers(found.text, markers) if markers else found.text
            links = _padded(found.links or Links([text], [translation], [(0, 0)]))
        forward: dict[int, list[int]] = {}
        backward: dict[int, list[int]] = {}
        for i, j in sorted(links.pairs):
            forward.setdefault(i, []).append(j)
            backward.setdefault(j, []).append(i)
        return OpusTranslation(
            translation=translation,
            from_memory=found.from_memory,
            repairs=list(found.repairs),
            release=release,
            source_pieces=[piece.replace(" ", _SPACE) for piece in links.source],
            target_pieces=[piece.replace(" ", _SPACE) for piece in links.target],
            forward=forward,
            backward=backward,
            alignment=" ".join(f"{i}-{j}" for i, j in sorted(links.pairs)),
        )

    # The plugins make the calls below before the user can enter anything, so they need no key.

    @router.get("/ListSupportedLanguagePairs")
    async def list_supported_language_pairs(request: Request) -> list[str]:
        sides = ((one.settings.source, one.settings.target) for one in reached(request))
        return list(dict.fromkeys("-".join(map(primary_language, pair)) for pair in sides))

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


def _with_tags(text: str) -> tuple[str, dict[str, str]]:
    """The text with a tag for each marker, and each tag's marker, in order."""
    pieces, opened = _MARKER.split(text), []
    places = range(1, len(pieces), 2)
    # A segment may hold only one end of a pair.
    tags = {n: f"<trados{n}/>" for n in places}
    for n in places:
        if pieces[n] == "TAGPAIRSTART":
            opened.append(n)
        elif pieces[n] == "TAGPAIREND" and opened:
            start = opened.pop()
            tags[start], tags[n] = f"<trados{start}>", f"</trados{start}>"
    tagged = "".join(tags.get(n, piece) for n, piece in enumerate(pieces))
    return tagged, {tag: pieces[n] for n, tag in tags.items()}


def _with_markers(translation: str, markers: dict[str, str]) -> str:
    """The plugin keeps most spaces round a marker, so it gets one only beside a word."""
    text = ""
    for piece in filter(None, (markers.get(one, one) for one in _TAG.split(translation))):
        text += " " * bool(re.fullmatch(r"\w\w", text[-1:] + piece[0])) + piece
    return text


def _between_tags(source: str, translation: str) -> Links:
    """Links from the text after each tag to the text after its place in the translation."""
    links, pieces = Links([], _TAG.split(translation)[::2], []), _TAG.split(source)
    slots = {tag: j for j, tag in enumerate(_TAG.findall(translation), 1)}
    for piece in filter(None, pieces):
        if not _TAG.fullmatch(piece):
            links.source.append(piece)
        elif piece in slots and len(links.source) not in dict(links.pairs):
            links.pairs.append((len(links.source), slots[piece]))
    return links if links.pairs else Links([source], links.target, [(0, 0)])


def _padded(links: Links) -> Links:
    """memoQ's plugin skips the first piece if a tag starts the segment, so that one is empty."""
    pairs = [(0, 0), *((i + 1, j + 1) for i, j in links.pairs)]
    return Links(["", *links.source], ["", *links.target], pairs)
