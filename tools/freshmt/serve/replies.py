"""What the protocols share: refusals, and the shapes of JSON replies."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from http import HTTPStatus
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel
from starlette.responses import Response

from freshmt.text.normalize import locale_of


class RefusalError(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def headers(self) -> dict[str, str]:
        if self.status == HTTPStatus.UNAUTHORIZED:
            return {"WWW-Authenticate": "Bearer"}
        passing = self.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
        return {"Retry-After": "1"} if passing else {}


RELEASE_HEADER = "X-Freshmt-Release"


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("it holds half of a surrogate pair") from None
    return text


Text = Annotated[str, AfterValidator(_encodable)]


class Error(BaseModel):
    error: str


def _described(description: str, message: str) -> dict[str, Any]:
    shown = {"application/json": {"example": {"error": message}}}
    return {"model": Error, "description": description, "content": shown}


# For OpenAPI.
ERRORS: dict[int | str, dict[str, Any]] = {
    401: _described(
        "The route needs a key, which is missing or wrong. Give it under Authorize.",
        "The API key is missing or wrong.",
    ),
    403: _described(
        "The key does not allow changes, or the request comes from another site's page.",
        "The key for changes is missing or wrong.",
    ),
    "4XX": _described(
        "The request is refused: 404, there is no such thing; 409, the engine has no release; "
        "413, it is too large; 422, a field is wrong; 429, too many wait, so see `Retry-After`.",
        "body.text: Field required",
    ),
    "5XX": _described("The decoder or the ledger is out of order.", "The server is stopping."),
}


def example(value: object) -> dict[str, Any]:
    """A parameter's `openapi_examples`, the one kind that Swagger UI fills in."""
    return {"example": {"value": value}}


def example_pair(source: str, target: str) -> tuple[str, str]:
    """Trying an example stores it, so it must be right in the project's languages: a date."""
    from babel.dates import format_date

    day, locales = date(2026, 1, 5), (locale_of(source), locale_of(target))
    first, second = (format_date(day, "full", one) if one else str(day) for one in locales)
    return first, second


def error_reply(status: int, message: str, headers: Mapping[str, str] | None) -> Response:
    # json's own escapes, since the message may name a field that is not valid Unicode.
    return Response(json.dumps({"error": message}), status, headers, "application/json")


def refusal_reply(refusal: RefusalError) -> Response:
    return error_reply(refusal.status, str(refusal), refusal.headers)


def invalid(status: HTTPStatus, faults: Sequence[Mapping[str, Any]]) -> RefusalError:
    """Words pydantic's faults without their input, which may hold a key."""
    return RefusalError(status, "; ".join(f"{_field(f['loc'])}: {f['msg']}" for f in faults[:5]))


def _field(location: Sequence[object]) -> str:
    """Less pydantic's names for the members of a union, such as `list[str]`."""
    return ".".join(part for part in map(str, location) if "[" not in part) or "body"
