"""Puts the protocols, the page and the API's docs at one address."""

import warnings
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from freshmt import __version__
from freshmt.serve.access import Access
from freshmt.serve.protocols import (
    api,
    deepl,
    deepl_glossaries,
    files,
    glossary,
    libretranslate,
    matches,
    mosesrpc,
    opuscat,
    post_edits,
)
from freshmt.serve.replies import (
    ERRORS,
    RELEASE_HEADER,
    RefusalError,
    error_reply,
    invalid,
    refusal_reply,
)
from freshmt.serve.service import Service

_PAGE = Path(__file__).with_name("page")

# FastAPI hides this from itself, but not in a way that holds while several threads build apps.
warnings.filterwarnings("ignore", "The 'alias' attribute with value")


def build_app(service: Service, access: Access) -> FastAPI:
    app = FastAPIOffline(
        title="freshmt",
        version=__version__,
        description=f"Every reply names its release in the header `{RELEASE_HEADER}`.",
        redoc_url=None,
        redirect_slashes=False,
    )
    own = api, post_edits, matches, glossary, files
    for protocol in (*own, deepl, deepl_glossaries, libretranslate, opuscat):
        app.include_router(protocol.routes(service, access), responses=ERRORS)
    app.include_router(mosesrpc.routes(service, access))
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    _word_errors(app)
    # The routes read keys themselves, from more places than OpenAPI can name.
    schema = app.openapi()
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{}, {"key": []}]
    return app


def _word_errors(app: FastAPI) -> None:
    @app.exception_handler(RefusalError)
    async def refused(_: Request, refusal: RefusalError) -> Response:
        return refusal_reply(refusal)

    @app.exception_handler(HTTPException)
    async def not_routed(_: Request, error: HTTPException) -> Response:
        return error_reply(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def not_valid(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            message = "Send JSON, with `Content-Type: application/json`."
            return error_reply(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, message, None)
        return refusal_reply(invalid(HTTPStatus.UNPROCESSABLE_ENTITY, error.errors()))
