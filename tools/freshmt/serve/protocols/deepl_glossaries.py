"""DeepL's glossaries. One may have several language pairs, and each project keeps its own part."""

import csv
import io
import uuid
from collections import defaultdict
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from freshmt.corpus.named_glossaries import (
    NamedGlossary,
    delete_named,
    named_entries,
    named_glossaries,
    rename_named,
    store_named,
)
from freshmt.errors import InputError
from freshmt.formats.glossary_entries import entry_fault
from freshmt.formats.languages import pair_fit
from freshmt.serve.access import Access
from freshmt.serve.addressing import allowed
from freshmt.serve.protocols.deepl import (
    DeepLRoute,
    Keyed,
    bad_request,
    glossary_makers,
    language_tags,
)
from freshmt.serve.protocols.forms import JSON, described, read_fields
from freshmt.serve.replies import RefusalError, Text
from freshmt.serve.service import Service
from freshmt.text.normalize import normalize, primary_language

_TSV = "text/tab-separated-values"
_MOST_DICTIONARIES = 100

_Name = Annotated[Text, Field(min_length=1, max_length=1024)]
_Code = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,3}$")]


class GlossaryPair(BaseModel):
    source_lang: _Code
    target_lang: _Code


class Dictionary(GlossaryPair):
    entries: Text
    entries_format: Literal["tsv", "csv"] = "tsv"


class _NewV2(Dictionary, Keyed):
    name: _Name


class _Change(Keyed):
    name: _Name | None = None
    dictionaries: list[Dictionary] = Field(default=[], max_length=_MOST_DICTIONARIES)


class _NewV3(Keyed):
    name: _Name
    dictionaries: list[Dictionary] = Field(min_length=1, max_length=_MOST_DICTIONARIES)


class GlossaryPairs(BaseModel):
    supported_languages: list[GlossaryPair]


class DictionaryInfo(GlossaryPair):
    entry_count: int


class Dictionaries(BaseModel):
    dictionaries: list[Dictionary]


class _Info(BaseModel):
    glossary_id: str
    name: str
    creation_time: str


class GlossaryV2(_Info, DictionaryInfo):
    ready: Literal[True] = True


class GlossaryV3(_Info):
    dictionaries: list[DictionaryInfo]


class GlossariesV2(BaseModel):
    glossaries: list[GlossaryV2]


class GlossariesV3(BaseModel):
    glossaries: list[GlossaryV3]


class _Part(NamedTuple):
    service: Service
    glossary: NamedGlossary


def routes(service: Service, access: Access) -> APIRouter:
    router = APIRouter(tags=["DeepL"], route_class=DeepLRoute)
    example = {
        "source_lang": primary_language(service.settings.source),
        "target_lang": primary_language(service.settings.target),
        "entries": "freshmt\tfreshmt",
        "entries_format": "tsv",
    }
    created, deleted = HTTPStatus.CREATED, HTTPStatus.NO_CONTENT

    @router.get("/v2/glossary-language-pairs")
    async def glossary_language_pairs(request: Request) -> GlossaryPairs:
        """Those for which the key can make a glossary."""
        _allowed(request)
        makers = glossary_makers(request, request.query_params.get("auth_key"))
        tags = (language_tags([one]) for one in makers)
        pairs = {(s, primary_language(t)) for ours, theirs in tags for s in ours for t in theirs}
        found = [GlossaryPair(source_lang=s, target_lang=t) for s, t in sorted(pairs)]
        return GlossaryPairs(supported_languages=found)

    @router.post(
        "/v2/glossaries",
        status_code=created,
        openapi_extra=described(_NewV2, name="Names", **example),
    )
    async def create_glossary_v2(request: Request) -> GlossaryV2:
        asked = await read_fields(request, _NewV2)
        services = allowed(request, asked.auth_key, write=True)
        return _as_v2(await _create(services, asked.name, [asked]))

    @router.post(
        "/v3/glossaries",
        status_code=created,
        openapi_extra=described(_NewV3, JSON, name="Names", dictionaries=[example]),
    )
    async def create_glossary_v3(request: Request) -> GlossaryV3:
        asked = await read_fields(request, _NewV3)
        services = allowed(request, asked.auth_key, write=True)
        return await _create(services, asked.name, asked.dictionaries)

    @router.get("/v2/glossaries")
    async def list_glossaries_v2(request: Request) -> GlossariesV2:
        """Those with one language pair."""
        found = (await list_glossaries_v3(request)).glossaries
        return GlossariesV2(glossaries=[_as_v2(one) for one in found if len(one.dictionaries) == 1])

    @router.get("/v3/glossaries")
    async def list_glossaries_v3(request: Request) -> GlossariesV3:
        by_id = defaultdict(list)
        for part in await _parts(_allowed(request)):
            by_id[part.glossary.id].append(part)
        return GlossariesV3(glossaries=list(map(_as_v3, by_id.values())))

    @router.get("/v2/glossaries/{id}")
    async def show_glossary_v2(request: Request, id: str) -> GlossaryV2:
        return _as_v2(await show_glossary_v3(request, id))

    @router.get("/v3/glossaries/{id}")
    async def show_glossary_v3(request: Request, id: str) -> GlossaryV3:
        return _as_v3(await _parts(_allowed(request), id))

    @router.get(
        "/v2/glossaries/{id}/entries",
        response_class=Response,
        responses={200: {"content": {_TSV: {"schema": {"type": "string"}}}}},
    )
    async def list_entries_v2(request: Request, id: str) -> Response:
        glossary = await show_glossary_v2(request, id)
        found = await list_entries_v3(request, id, glossary.source_lang, glossary.target_lang)
        return Response(found.dictionaries[0].entries, media_type=_TSV)

    @router.get("/v3/glossaries/{id}/entries")
    async def list_entries_v3(
        request: Request, id: str, source_lang: str = "", target_lang: str = ""
    ) -> Dictionaries:
        part = _of_pair(await _parts(_allowed(request), id), source_lang, target_lang)[0]
        entries = await part.service.search(partial(named_entries, id=id))
        tsv = "\n".join(map("\t".join, entries.items()))
        return Dictionaries(dictionaries=[Dictionary(**dict(_info(part.glossary)), entries=tsv)])

    @router.patch("/v3/glossaries/{id}", openapi_extra=described(_Change, JSON, name="Names"))
    async def change_glossary(request: Request, id: str) -> GlossaryV3:
        """The entries are added to those that it has."""
        asked, services = await read_fields(request, _Change), _allowed(request)
        parts = await _parts(services, id)
        await _store(services, parts[0].glossary, asked.dictionaries, merge=True)
        if asked.name:
            for part in await _parts(services, id):
                await part.service.write(partial(rename_named, id=id, name=asked.name))
        return _as_v3(await _parts(services, id))

    @router.put(
        "/v3/glossaries/{id}/dictionaries", openapi_extra=described(Dictionary, JSON, **example)
    )
    async def replace_dictionary(request: Request, id: str) -> DictionaryInfo:
        asked, services = await read_fields(request, Dictionary), _allowed(request)
        await _store(services, (await _parts(services, id))[0].glossary, [asked], merge=False)
        stored = _of_pair(await _parts(services, id), asked.source_lang, asked.target_lang)
        return _info(stored[0].glossary)

    @router.delete("/v3/glossaries/{id}/dictionaries", status_code=deleted)
    async def delete_dictionary(
        request: Request, id: str, source_lang: str = "", target_lang: str = ""
    ) -> None:
        for one, glossary in _of_pair(
            await _parts(_allowed(request), id), source_lang, target_lang
        ):
            await _write(one, NamedGlossary(*glossary[:3]), {}, merge=False)

    @router.delete("/v2/glossaries/{id}", status_code=deleted)
    @router.delete("/v3/glossaries/{id}", status_code=deleted)
    async def delete_glossary(request: Request, id: str) -> None:
        for part in await _parts(_allowed(request), id):
            await part.service.write(partial(delete_named, id=id))

    return router


def _allowed(request: Request) -> list[Service]:
    return allowed(request, request.query_params.get("auth_key"), write=request.method != "GET")


async def _parts(services: list[Service], id: str | None = None) -> list[_Part]:
    """Of one glossary, which must exist, or of all."""
    find = partial(named_glossaries, id=id)
    parts = [_Part(one, glossary) for one in services for glossary in await one.search(find)]
    if id and not parts:
        raise RefusalError(HTTPStatus.NOT_FOUND, f"There is no glossary '{id:.40}'.")
    return parts


def _of_pair(parts: list[_Part], source: str, target: str) -> list[_Part]:
    if not (source and target):
        raise bad_request("Give source_lang and target_lang.")
    found = [p for p in parts if p.glossary.source_lang and p.service.translates(source, target)]
    if not found:
        raise RefusalError(HTTPStatus.NOT_FOUND, "The glossary has no such language pair.")
    return found


async def _create(services: list[Service], name: str, asked: list[Dictionary]) -> GlossaryV3:
    time = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    glossary = NamedGlossary(str(uuid.uuid4()), name, time)
    await _store(services, glossary, asked, merge=True)
    return _as_v3(await _parts(services, glossary.id))


async def _store(
    services: list[Service], glossary: NamedGlossary, asked: list[Dictionary], merge: bool
) -> None:
    """All are checked before any is stored."""
    work = services[0].work
    checked = [(one, _takers(services, one), await work(partial(_read, one))) for one in asked]
    for one, takers, entries in checked:
        part = NamedGlossary(*glossary[:3], one.source_lang.lower(), one.target_lang.lower())
        for taker in takers:
            await _write(taker, part, entries, merge)


def _takers(services: list[Service], pair: GlossaryPair) -> list[Service]:
    """A glossary for `pt` is for both pt-BR and pt-PT, but never for two clients of one pair."""
    found = [one for one in services if one.translates(pair.source_lang, pair.target_lang)]
    named = f"{pair.source_lang} to {pair.target_lang}"
    if not found:
        raise bad_request(f"No project of this key translates {named}.")
    if len({one.settings.target.lower() for one in found}) < len(found):
        raise bad_request(f"Several projects translate {named}. Name one, with /p/NAME/.")
    return found


async def _write(
    service: Service, glossary: NamedGlossary, entries: dict[str, str], merge: bool
) -> None:
    language = service.settings.source
    try:
        await service.write(lambda ledger: store_named(ledger, language, glossary, entries, merge))
    except InputError as error:
        raise RefusalError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error)) from None


def _read(dictionary: Dictionary) -> dict[str, str]:
    """An entry that cannot be a term is left out: Weblate would send it again with each request."""
    text = io.StringIO(dictionary.entries.removeprefix("\ufeff"), newline="")
    pair = dictionary.source_lang, dictionary.target_lang
    is_csv = dictionary.entries_format == "csv"
    rows = csv.reader(
        text,
        delimiter="," if is_csv else "\t",
        quoting=csv.QUOTE_MINIMAL if is_csv else csv.QUOTE_NONE,
        strict=True,
    )
    entries: dict[str, str] = {}
    try:
        for row in (list(map(str.strip, row)) for row in rows):
            while row and not row[-1]:
                row.pop()
            if not row or (is_csv and len(row) == 4 and not pair_fit((row[2], row[3]), pair)):
                continue
            if len(row) not in ((2, 4) if is_csv else (2,)) or not all(row[:2]):
                mark = "comma" if is_csv else "tab"
                raise csv.Error(f"it is not a source and a target with one {mark} between them")
            if entries.setdefault(row[0], row[1]) != row[1]:
                raise csv.Error(f"'{row[0]:.40}' has another target already")
    except csv.Error as error:
        raise bad_request(f"entries, line {rows.line_num}: {error}.") from None
    if not entries:
        raise bad_request("entries: there are none for this language pair.")
    terms = ((normalize(source), normalize(target)) for source, target in entries.items())
    return dict(term for term in terms if not entry_fault(*term))


def _info(glossary: NamedGlossary) -> DictionaryInfo:
    source, target = glossary.source_lang or "", glossary.target_lang or ""
    return DictionaryInfo(source_lang=source, target_lang=target, entry_count=glossary.size)


def _as_v3(parts: list[_Part]) -> GlossaryV3:
    id, name, time = parts[0].glossary[:3]
    by_pair = {one[3:5]: _info(one) for _, one in parts if one.source_lang}
    return GlossaryV3(
        glossary_id=id, name=name, creation_time=time, dictionaries=[*by_pair.values()]
    )


def _as_v2(glossary: GlossaryV3) -> GlossaryV2:
    if len(glossary.dictionaries) != 1:
        raise bad_request("This glossary does not have exactly one language pair. Use /v3.")
    return GlossaryV2(**dict(glossary), **dict(glossary.dictionaries[0]))
