"""freshmt's own JSON API, with health and metrics."""

from http import HTTPStatus
from typing import Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from freshmt import __version__
from freshmt.engines import all_engines
from freshmt.errors import InputError
from freshmt.formats.glossary_entries import checked_entry
from freshmt.formats.units import Pair
from freshmt.serve.access import Access
from freshmt.serve.replies import RELEASE_HEADER, RefusalError, Text
from freshmt.serve.service import EngineName, Service, Translated
from freshmt.text.structure import Format
from freshmt.update.handshake import Failure


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class TranslationRequest(Body):
    # Without one for the whole body, Swagger UI makes up a value for every field.
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Save the <b>file</b>."}]})

    text: Text | list[Text] = Field(description="One segment or several, as raw text.")
    engine: EngineName | None = None
    format: Format | None = Field(default=None, description="Plain markup is kept in text too.")
    terms: dict[Text, Text] | None = Field(
        default=None,
        description="Each source term's target, or an empty one to leave it untranslated. "
        "They come before the glossary's.",
        examples=[{"file": "Datei"}],
    )


class Term(BaseModel):
    source: str
    target: str
    applied: bool = Field(description="Whether the translation has the target.")
    learnt: bool = Field(description="Whether it comes from post-edits, and was not given.")


class Translation(BaseModel):
    text: str
    from_memory: bool = Field(description="Whether this is the newest post-edit of the segment.")
    repairs: list[str] = Field(
        default=[], description="What the last check did; absent if nothing."
    )
    terms: list[Term] = Field(default=[], description="Those in the segment; absent if none.")


_TRANSLATED: JsonValue = {"text": "Die <b>Datei</b> speichern.", "from_memory": False}


class Translations(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"release": "smt-0002", "translations": [_TRANSLATED]}]}
    )

    release: str
    translations: list[Translation] = Field(description="One for each segment.")


class EngineStatus(BaseModel):
    live: str | None = Field(description="The release that should be served.")
    serving: str | None
    failed: Failure | None = Field(description="The last that did not start, until another does.")
    tier_pairs: int | None = Field(description="Post-edits learnt online; null if it learns none.")


class Status(BaseModel):
    version: str
    project: str = Field(description="The name of its folder.")
    source: str
    target: str
    engine: str = Field(description="The one that answers requests that name none.")
    engines: dict[str, EngineStatus]
    titles: dict[str, str] = Field(description="What to call each engine.")


class Health(BaseModel):
    status: Literal["ok"]
    release: str | None = Field(description="Null where it speaks for many projects.")


def checked_term(source: str, target: str) -> Pair:
    try:
        return checked_entry(source, target)
    except InputError as error:
        raise RefusalError(HTTPStatus.UNPROCESSABLE_ENTITY, str(error)) from None


def _as_reply(found: Translated) -> Translation:
    terms = [Term(**term._asdict()) for term in found.terms]
    return Translation(
        text=found.text, from_memory=found.from_memory, repairs=list(found.repairs), terms=terms
    )


def routes(service: Service, access: Access) -> APIRouter:
    router = APIRouter(tags=["freshmt"])

    async def may_read(request: Request) -> None:
        access.check_read(request)

    reading = [Depends(may_read)]

    @router.post("/v1/translate", dependencies=reading, response_model_exclude_defaults=True)
    async def translate(asked: TranslationRequest, response: Response) -> Translations:
        """One release translates all the segments."""
        segments = [asked.text] if isinstance(asked.text, str) else asked.text
        terms = dict(checked_term(*term) for term in (asked.terms or {}).items())
        release, found = await service.translate(asked.engine, segments, asked.format, terms)
        response.headers[RELEASE_HEADER] = release
        return Translations(release=release, translations=list(map(_as_reply, found)))

    @router.get("/v1/status", dependencies=reading)
    async def status() -> Status:
        """The languages, and each engine's release."""
        engines = {
            name: EngineStatus(
                live=one.live, serving=one.serving, failed=one.failure, tier_pairs=one.learnt_edits
            )
            for name, one in service.routes.items()
        }
        return Status(
            version=__version__,
            project=service.name,
            source=service.settings.source,
            target=service.settings.target,
            engine=service.main_route.name,
            engines=engines,
            titles={name: engine.title.capitalize() for name, engine in all_engines().items()},
        )

    @router.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @router.get("/health")
    async def health(request: Request) -> Health:
        """503 unless a release is being served, for any project. It needs no key."""
        release = service.main_route.serving
        if not (release or (not service.name and request.state.is_healthy())):
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, "No release is being served.")
        return Health(status="ok", release=release)

    @router.get("/metrics", dependencies=reading, response_class=PlainTextResponse)
    async def metrics() -> Response:
        """In Prometheus's text format."""
        # The process's own figures would tell of other projects' work.
        registries = [service.metrics.registry, *([REGISTRY] if service.is_alone else [])]
        text = b"".join(map(generate_latest, registries))
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
