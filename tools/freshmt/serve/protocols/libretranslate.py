"""LibreTranslate's routes, as Weblate and its other clients call them."""

import codecs
from http import HTTPStatus
from typing import Any, Literal, TypeVar
from urllib.parse import parse_qs

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, ValidationError

from freshmt.formats.units import Unit
from freshmt.serve.access import Access
from freshmt.serve.replies import RELEASE_HEADER, RefusalError, Text, invalid
from freshmt.serve.service import EngineName, Service


class _Asked(BaseModel):
    source: Text
    target: Text
    api_key: Text | None = None


class _Translate(_Asked):
    q: Text | list[Text]
    format: Literal["text", "html", ""] | None = Field(
        default=None, description="Tags are carried over in text too."
    )
    engine: EngineName | None = None


class _Suggest(_Asked):
    q: Text = Field(description="The source segment.")
    s: Text = Field(description="Its corrected translation.")


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


class TranslatedText(BaseModel):
    text: str | list[str] = Field(serialization_alias="translatedText")
    from_memory: bool | list[bool]
    repairs: list[str] = Field(
        default=[], description="What the last check did; absent if nothing."
    )
    release: str


class Success(BaseModel):
    success: Literal[True]


_Model = TypeVar("_Model", bound=_Asked)


def routes(service: Service, access: Access) -> APIRouter:
    router = APIRouter(tags=["LibreTranslate"])
    source, target = service.settings.source, service.settings.target

    @router.get("/languages")
    async def languages() -> list[Language]:
        """It needs no key, as in LibreTranslate."""
        return [
            Language(code=source, name=source, targets=[target]),
            Language(code=target, name=target, targets=[]),
        ]

    @router.post(
        "/translate",
        openapi_extra=_described(_Translate, source, target),
        response_model_exclude_defaults=True,
    )
    async def translate(request: Request, response: Response) -> TranslatedText:
        """`translatedText` and `from_memory` have the shape of `q`."""
        asked = await _read(request, _Translate)
        access.check_read(request, asked.api_key)
        service.check_languages(asked.source, asked.target)
        segments = [asked.q] if isinstance(asked.q, str) else asked.q
        release, found = await service.translate(asked.engine, segments, asked.format or None)
        response.headers[RELEASE_HEADER] = release
        texts, recalled = [one.text for one in found], [one.from_memory for one in found]
        is_one = isinstance(asked.q, str)
        return TranslatedText(
            text=texts[0] if is_one else texts,
            from_memory=recalled[0] if is_one else recalled,
            repairs=[note for one in found for note in one.repairs],
            release=release,
        )

    @router.post("/suggest", openapi_extra=_described(_Suggest, source, target))
    async def suggest(request: Request) -> Success:
        """Stores a post-edit."""
        asked = await _read(request, _Suggest)
        access.check_write(request, asked.api_key)
        service.check_languages(asked.source, asked.target)
        (receipt,) = await service.record([Unit(asked.q, asked.s, 0)])
        if receipt.status == "retracted":
            raise RefusalError(HTTPStatus.BAD_REQUEST, str(receipt.reason))
        if receipt.status == "set_aside":
            raise RefusalError(HTTPStatus.BAD_REQUEST, f"It is set aside: {receipt.reason}.")
        return Success(success=True)

    return router


async def _read(request: Request, model: type[_Model]) -> _Model:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        if kind == "application/json":
            return model.model_validate_json((await request.body()).removeprefix(codecs.BOM_UTF8))
        fields: dict[str, list[Any]]
        if kind == "multipart/form-data":
            form = await request.form(max_files=0)
            fields = {name: form.getlist(name) for name in form}
        else:
            # Starlette's reader would take the unescaped UTF-8 of `curl -d` for Latin-1.
            body = (await request.body()).decode("utf-8-sig")
            fields = parse_qs(body, keep_blank_values=True, errors="strict")
        query = request.query_params
        fields = {name: query.getlist(name) for name in query} | fields
        # A field that is repeated is a list.
        return model.model_validate({k: v[0] if len(v) == 1 else v for k, v in fields.items()})
    except ValidationError as error:
        raise invalid(HTTPStatus.BAD_REQUEST, error.errors()) from None
    except UnicodeError:
        raise RefusalError(HTTPStatus.BAD_REQUEST, "The form is not in UTF-8.") from None


def _described(model: type[_Asked], source: str, target: str) -> dict[str, Any]:
    schema = model.model_json_schema()
    schema["title"] = model.__name__.lstrip("_")
    for side, code in (("source", source), ("target", target)):
        schema["properties"][side]["examples"] = [code]
    kinds = ("application/json", "application/x-www-form-urlencoded", "multipart/form-data")
    return {"requestBody": {"required": True, "content": {k: {"schema": schema} for k in kinds}}}
