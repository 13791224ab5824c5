"""Reads the requests that may come as JSON, a form or a query, and describes them for OpenAPI."""

import codecs
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import parse_qs

from fastapi import Request
from pydantic import BaseModel, ValidationError

from freshmt.serve.replies import RefusalError, invalid

JSON, FORM, MULTIPART = (
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data",
)

_Model = TypeVar("_Model", bound=BaseModel)


class Upload(BaseModel):
    filename: str
    content: bytes


async def read_fields(request: Request, model: type[_Model]) -> _Model:
    """A field that is repeated is a list, and a file is an `Upload`."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    fields: dict[str, list[Any]] = {}
    try:
        if kind == MULTIPART:
            async with request.form(max_files=1) as form:
                for name, part in form.multi_items():
                    fields.setdefault(name, []).append(
                        part
                        if isinstance(part, str)
                        else Upload(filename=part.filename or "", content=await part.read())
                    )
        elif body := (await request.body()).removeprefix(codecs.BOM_UTF8):
            if kind == JSON:
                return model.model_validate_json(body)
            # Starlette's reader would take the unescaped UTF-8 of `curl -d` for Latin-1.
            fields = parse_qs(body.decode(), keep_blank_values=True, errors="strict")
        query = request.query_params
        fields = {name: query.getlist(name) for name in query} | fields
        return model.model_validate({k: v[0] if len(v) == 1 else v for k, v in fields.items()})
    except ValidationError as error:
        raise invalid(HTTPStatus.BAD_REQUEST, error.errors()) from None
    except UnicodeError:
        raise RefusalError(HTTPStatus.BAD_REQUEST, "The form is not in UTF-8.") from None


def described(model: type[BaseModel], *kinds: str, **example: object) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    schema = model.model_json_schema()
    schema["title"] = model.__name__.lstrip("_")
    parts = schema.pop("$defs", {}) | {"Upload": {"type": "string", "format": "binary"}}
    for name, field in schema["properties"].items():
        for place in (field, field.get("items", {})):
            place |= parts.get(place.pop("$ref", "").rpartition("/")[2], {})
        if name in example:
            field["examples"] = [example[name]]
    body = {"schema": schema, "example": example}
    content = dict.fromkeys(kinds or (JSON, FORM, MULTIPART), body)
    return {"requestBody": {"required": True, "content": content}}
