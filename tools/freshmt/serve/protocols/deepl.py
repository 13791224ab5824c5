"""DeepL's routes for text, documents, languages and usage."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Coroutine
from functools import partial
from http import HTTPStatus
from itertools import islice
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, BeforeValidator, Field

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.named_glossaries import NamedLookup, named_glossaries
from freshmt.formats.languages import english_name, tags_for
from freshmt.serve.access import Access
from freshmt.serve.addressing import allowed
from freshmt.serve.protocols import documents, weblate
from freshmt.serve.protocols.forms import MULTIPART, Upload, described, read_fields
from freshmt.serve.protocols.libretranslate import check_pair
from freshmt.serve.replies import RELEASE_HEADER, RefusalError, Text
from freshmt.serve.service import EngineName, Service
from freshmt.text.normalize import primary_language
from freshmt.text.structure import html, xml
from freshmt.text.structure.document import Document, embed, plain, prose

# What DeepL reports for an account with no limit.
_NO_LIMIT = 10**12
# DeepL's libraries sleep for 5 seconds if a document is not done when they first ask.
_STATUS_SECONDS = 2
_NOT_OFFERED = ("style_id", "translation_memory_id", "custom_instructions")

_Texts = Annotated[list[Text], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
_Names = Annotated[
    list[Text],
    BeforeValidator(lambda v: re.findall(r"[^,\s]+", v) if isinstance(v, str) else v or []),
]


class Keyed(BaseModel):
    auth_key: Text | None = Field(default=None, description="Older clients' place for the key.")


class _Asked(Keyed):
    source_lang: Text | None = None
    target_lang: Text = Field(min_length=1)
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less", ""] | None = None
    glossary_id: Text | None = None
    glossary_ids: _Names = Field(default=[], max_length=5)
    style_id: Text | None = None
    translation_memory_id: Text | None = None
    custom_instructions: _Texts | None = None


class _Translate(_Asked):
    text: _Texts
    tag_handling: Literal["xml", "html", ""] | None = None
    ignore_tags: _Names = []
    splitting_tags: _Names = []
    non_splitting_tags: _Names = []
    outline_detection: bool | None = None
    engine: EngineName | None = None


class _Upload(_Asked):
    file: Upload
    filename: Text | None = None
    output_format: Text | None = None


class _DocumentKey(Keyed):
    document_key: Text


class _Languages(Keyed):
    type: Literal["source", "target"] = "source"


class _Resource(Keyed):
    resource: Text


class DeepLTranslation(BaseModel):
    detected_source_language: str = Field(description="The project's source language.")
    text: str
    billed_characters: int
    repairs: list[str] = []


class DeepLTranslations(BaseModel):
    translations: list[DeepLTranslation]


class Usage(BaseModel):
    character_count: int = Field(description="Of /v2/translate, since the server started.")
    character_limit: int


class LanguageV2(BaseModel):
    language: str
    name: str
    supports_formality: bool = False


class LanguageV3(BaseModel):
    lang: str
    name: str
    usable_as_source: bool
    usable_as_target: bool
    status: Literal["stable"] = "stable"
    features: dict[str, dict[str, str]]


class DocumentHandle(BaseModel):
    document_id: str
    document_key: str


class DocumentStatus(BaseModel):
    document_id: str
    status: Literal["translating", "done", "error"]
    error_message: str | None = None


class DeepLRoute(APIRoute):
    """DeepL's clients read `message`, and know a bad key by 403."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def reworded(request: Request) -> Response:
            try:
                return await handle(request)
            except RefusalError as refusal:
                is_key = refusal.status == HTTPStatus.UNAUTHORIZED
                status = HTTPStatus.FORBIDDEN if is_key else refusal.status
                body = dict.fromkeys(("message", "error"), str(refusal))
                return JSONResponse(body, status, None if is_key else refusal.headers)

        return reworded


# By project.
_characters: Counter[Path] = Counter()


def routes(service: Service, access: Access) -> APIRouter:
    router = APIRouter(tags=["DeepL"], route_class=DeepLRoute)
    source = primary_language(service.settings.source).upper()
    pair = {"source_lang": source, "target_lang": service.settings.target.upper()}

    async def admit(request: Request, asked: _Asked) -> NamedLookup | None:
        """Returns the glossaries that the request names."""
        access.check_read(request, asked.auth_key)
        check_pair(service, asked.source_lang or "", asked.target_lang)
        _check_options(asked)
        ids = tuple(filter(None, (asked.glossary_id, *asked.glossary_ids)))
        return await service.search(partial(_lookup, ids)) if ids else None

    @router.get("/v2/translate", include_in_schema=False, response_model_exclude_defaults=True)
    @router.post(
        "/v2/translate",
        openapi_extra=described(_Translate, text=["Save the file."], **pair),
        response_model_exclude_defaults=True,
    )
    async def translate_text(request: Request, response: Response) -> DeepLTranslations:
        asked = await read_fields(request, _Translate)
        if weblate.is_probe(request, asked.text, asked.source_lang or "", asked.target_lang):
            allowed(request, asked.auth_key)
            same = DeepLTranslation(detected_source_language="EN", text="test", billed_characters=0)
            return DeepLTranslations(translations=[same])
        terms = await admit(request, asked)
        limit = service.settings.server.max_segment_chars
        texts = await service.work(lambda: [_parse(one, asked, limit) for one in asked.text])
        release, found = await service.translate(
            asked.engine,
            [segment for one in texts for segment in one.segments],
            "html" if asked.tag_handling == "html" else None,
            terms,
        )
        response.headers[RELEASE_HEADER] = release
        _characters[service.project.root] += sum(map(len, asked.text))
        rest, translations = iter(found), []
        for text, parsed in zip(asked.text, texts, strict=True):
            own = list(islice(rest, len(parsed.segments)))
            translations.append(
                DeepLTranslation(
                    detected_source_language=source,
                    text=parsed.render([one.text for one in own]),
                    billed_characters=len(text),
                    repairs=[note for one in own for note in one.repairs],
                )
            )
        return DeepLTranslations(translations=translations)

    @router.post("/v2/document", openapi_extra=described(_Upload, MULTIPART, **pair))
    async def upload_document(request: Request) -> DocumentHandle:
        asked = await read_fields(request, _Upload)
        terms = await admit(request, asked)
        asked.file.filename = name = asked.filename or asked.file.filename
        if (
            asked.output_format
            and f".{asked.output_format.lower()}" != PurePath(name).suffix.lower()
        ):
            raise bad_request("A document keeps its format. Leave out output_format.")
        document = documents.start(service, asked.file, terms)
        return DocumentHandle(document_id=document.id, document_key=document.key)

    handle = described(_DocumentKey)

    @router.post("/v2/document/{id}", openapi_extra=handle, response_model_exclude_none=True)
    async def document_status(request: Request, id: str) -> DocumentStatus:
        document = await _document(request, id)
        await asyncio.wait([document.result], timeout=_STATUS_SECONDS)
        if not document.result.done():
            return DocumentStatus(document_id=id, status="translating")
        try:
            await documents.translation(document)
        except RefusalError as refusal:
            return DocumentStatus(document_id=id, status="error", error_message=str(refusal))
        return DocumentStatus(document_id=id, status="done")

    @router.post(
        "/v2/document/{id}/result",
        openapi_extra=handle,
        response_class=Response,
        responses={200: documents.FILE_REPLY},
    )
    async def download_document(request: Request, id: str) -> Response:
        """It can be downloaded once."""
        document = await _document(request, id)
        if not document.result.done():
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, "The document is not ready.")
        return await documents.download(document)

    @router.post("/v2/usage", include_in_schema=False)
    @router.get("/v2/usage")
    async def usage(request: Request) -> Usage:
        services = allowed(request, (await read_fields(request, Keyed)).auth_key)
        count = sum(_characters[one.project.root] for one in services)
        return Usage(character_count=count, character_limit=_NO_LIMIT)

    @router.post("/v2/languages", include_in_schema=False)
    @router.get("/v2/languages", openapi_extra=_query("type", "target"))
    async def languages_v2(request: Request) -> list[LanguageV2]:
        asked = await read_fields(request, _Languages)
        sources, targets = language_tags(allowed(request, asked.auth_key))
        targets += ["zh"] * ("zh-Hans" in targets and "zh" not in targets)
        tags = sources if asked.type == "source" else targets
        return [LanguageV2(language=tag.upper(), name=english_name(tag)) for tag in tags]

    @router.get("/v3/languages", openapi_extra=_query("resource", "translate_text"))
    async def languages_v3(request: Request) -> list[LanguageV3]:
        asked = await read_fields(request, _Resource)
        services = allowed(request, asked.auth_key)
        features = ["glossary", "tag_handling"] if asked.resource == "translate_text" else []
        if asked.resource == "glossary":
            services = glossary_makers(request, asked.auth_key)
        elif asked.resource not in ("translate_text", "translate_document"):
            services = []
        sources, targets = language_tags(services)
        return [
            LanguageV3(
                lang=tag,
                name=english_name(tag),
                usable_as_source=tag in sources,
                usable_as_target=tag in targets,
                features={name: {"status": "stable"} for name in features},
            )
            for tag in dict.fromkeys(sources + targets)
        ]

    return router


def bad_request(message: str) -> RefusalError:
    return RefusalError(HTTPStatus.BAD_REQUEST, message)


def glossary_makers(request: Request, key: str | None) -> list[Service]:
    """Told of no others, Weblate does not try a glossary, whose refusal would turn it off."""
    try:
        return allowed(request, key, write=True)
    except RefusalError:
        return []


def language_tags(services: list[Service]) -> tuple[list[str], list[str]]:
    """The sources and the targets. DeepL's clients know a source by its language alone."""
    sources = [tag for one in services for tag in tags_for(one.settings.source)]
    targets = [tag for one in services for tag in tags_for(one.settings.target)]
    return list(dict.fromkeys(map(primary_language, sources))), list(dict.fromkeys(targets))


def _check_options(asked: _Asked) -> None:
    if asked.formality in ("more", "less"):
        raise bad_request(
            "'formality' is not supported for given 'target_lang': a project writes as its "
            "post-edits do. Leave it out."
        )
    for name in _NOT_OFFERED:
        if getattr(asked, name):
            raise bad_request(f"This server does not offer {name}.")


def _lookup(ids: tuple[str, ...], ledger: Ledger) -> NamedLookup:
    for id in ids:
        if not any(one.source_lang for one in named_glossaries(ledger, id)):
            message = f"There is no glossary '{id:.40}' for this language pair."
            raise RefusalError(HTTPStatus.NOT_FOUND, message)
    return NamedLookup(ledger.uri, ids)


def _parse(text: str, asked: _Translate, limit: int) -> Document:
    """A whole page may come as one text. Its blocks are what the memory and the limit apply to."""
    ignored, splitting, non_splitting = (
        {name.lower() for name in names}
        for names in (asked.ignore_tags, asked.splitting_tags, asked.non_splitting_tags)
    )
    if asked.tag_handling == "xml":
        outline = xml.Outline(splitting, non_splitting, asked.outline_detection is not False)
        run = partial(weblate.with_pairs, parse=plain) if "x" in ignored else plain
        return xml.ignoring(text, ignored, partial(xml.blocks, outline=outline, parse=run))
    if asked.tag_handling == "html":
        return xml.ignoring(text, ignored, partial(html.blocks, parse=_html_run, is_html=True))
    if len(text) > limit:
        return embed(text, ((*m.span(), prose(m[0])) for m in re.finditer(r"[^\r\n]+", text)))
    return plain(text)


def _html_run(run: str) -> Document:
    return html.escaping(plain(run), run)


async def _document(request: Request, id: str) -> documents.Document:
    asked = await read_fields(request, _DocumentKey)
    return documents.find(id, asked.document_key, allowed(request, asked.auth_key))


def _query(name: str, example: str) -> dict[str, Any]:
    """By hand, because a client may send it in a form instead."""
    schema = {"type": "string", "examples": [example]}
    return {"parameters": [{"name": name, "in": "query", "schema": schema, "example": example}]}
