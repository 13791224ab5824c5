"""LibreTranslate's routes, as Weblate and its other clients call them."""

from collections import defaultdict
from functools import cache
from http import HTTPStatus
from typing import Annotated, Literal

import pycld2
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from freshmt.formats.languages import pair_fit, tags_for
from freshmt.formats.units import Unit
from freshmt.serve.access import Access
from freshmt.serve.addressing import allowed, reached
from freshmt.serve.protocols import documents, weblate
from freshmt.serve.protocols.forms import MULTIPART, Upload, described, read_fields
from freshmt.serve.replies import RELEASE_HEADER, RefusalError, Text, example_pair
from freshmt.serve.service import EngineName, Service
from freshmt.text.markup import without_tags
from freshmt.text.normalize import normalize, primary_language
from freshmt.text.structure.document import plain
from freshmt.translate.pipeline import Extras

_MOST_ALTERNATIVES = 5
_DETECTED_CHARS = 2000
# CLD2 is older than these tags.
_FROM_CLD2 = {"zh": "zh-Hans", "iw": "he", "jw": "jv"}
_SENTENCE = "Save the file."


class _Keyed(BaseModel):
    api_key: Text | None = None


class _Detect(_Keyed):
    q: Text


class _Asked(_Keyed):
    source: Text
    target: Text


class _Translate(_Asked):
    q: Text | list[Text]
    format: Literal["text", "html", ""] | None = Field(
        default=None, description="Tags are carried over in text too."
    )
    alternatives: Annotated[int, Field(ge=0)] | None = Field(
        default=None, description=f"At most {_MOST_ALTERNATIVES} are given."
    )
    engine: EngineName | None = None


class _TranslateFile(_Asked):
    file: Upload


class _Suggest(_Asked):
    q: Text = Field(description="The source segment.")
    s: Text = Field(description="Its corrected translation.")


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


class Detected(BaseModel):
    confidence: int = Field(description="The percentage of the text; 0 if it is too short to tell.")
    language: str


class TranslatedText(BaseModel):
    text: str | list[str] = Field(serialization_alias="translatedText")
    from_memory: bool | list[bool]
    detected: Detected | list[Detected] | None = Field(
        default=None, serialization_alias="detectedLanguage", description="With `source: auto`."
    )
    alternatives: list[str] | list[list[str]] | None = None
    repairs: list[str] = Field(
        default=[], description="What the last check did; absent if nothing."
    )
    release: str


class TranslatedFile(BaseModel):
    url: str = Field(serialization_alias="translatedFileUrl")


class Success(BaseModel):
    success: Literal[True]


def routes(service: Service, access: Access) -> APIRouter:
    router = APIRouter(tags=["LibreTranslate"])
    pair = {"source": service.settings.source, "target": service.settings.target}

    @router.get("/languages")
    async def languages(request: Request) -> list[Language]:
        """It needs no key, as in LibreTranslate."""
        targets: dict[str, list[str]] = defaultdict(list)
        for one in reached(request):
            theirs = tags_for(one.settings.target)
            for code in tags_for(one.settings.source):
                targets[code] += [target for target in theirs if target != code]
            targets |= {code: [] for code in theirs if code not in targets}
        # Weblate sends no key here. Every language tells it nothing of any client, and serves.
        targets = targets or {tag: [] for tag in _all_tags()}
        return [
            Language(code=code, name=code, targets=list(dict.fromkeys(own)))
            for code, own in targets.items()
        ]

    @router.post("/detect", openapi_extra=described(_Detect, q=_SENTENCE))
    async def detect(request: Request) -> list[Detected]:
        asked = await read_fields(request, _Detect)
        sources = [one.settings.source for one in allowed(request, asked.api_key)]
        guess = [one.language for one in _detect(asked.q, sources, guess=True)] or sources
        return _detect(asked.q, sources) or [Detected(confidence=0, language=guess[0])]

    @router.post(
        "/translate",
        openapi_extra=described(_Translate, q=_SENTENCE, **pair),
        response_model_exclude_defaults=True,
    )
    async def translate(request: Request, response: Response) -> TranslatedText:
        """All fields but `repairs` and `release` have the shape of `q`."""
        asked = await read_fields(request, _Translate)
        segments = [asked.q] if isinstance(asked.q, str) else asked.q
        if weblate.is_probe(request, segments, asked.source, asked.target):
            allowed(request, asked.api_key)
            recalled = False if isinstance(asked.q, str) else [False]
            return TranslatedText(text=asked.q, from_memory=recalled, release="none")
        access.check_read(request, asked.api_key)
        check_pair(service, asked.source, asked.target)
        extras = Extras(alternatives=min(asked.alternatives or 0, _MOST_ALTERNATIVES))
        service.check_lengths(*segments)
        texts = [weblate.with_pairs(one, plain) if "[X" in one else plain(one) for one in segments]
        release, found = await service.translate(
            asked.engine, [one.segments[0] for one in texts], asked.format or None, extras=extras
        )
        made = [
            [text.render([each]) for each in (one.text, *one.alternatives)]
            for text, one in zip(texts, found, strict=True)
        ]
        response.headers[RELEASE_HEADER] = release
        fields: dict[str, list[object]] = {
            "text": [one[0] for one in made],
            "from_memory": [one.from_memory for one in found],
        }
        if asked.alternatives:
            fields["alternatives"] = [one[1:] for one in made]
        if asked.source == "auto":
            fields["detected"] = await service.work(
                lambda: [_as_source(text, pair["source"]) for text in segments]
            )
        shaped = {k: v[0] for k, v in fields.items()} if isinstance(asked.q, str) else fields
        repairs = [note for one in found for note in one.repairs]
        return TranslatedText.model_validate({**shaped, "repairs": repairs, "release": release})

    @router.post("/translate_file", openapi_extra=described(_TranslateFile, MULTIPART, **pair))
    async def translate_file(request: Request) -> TranslatedFile:
        """The address that it gives works once, and needs no key."""
        asked = await read_fields(request, _TranslateFile)
        access.check_read(request, asked.api_key)
        check_pair(service, asked.source, asked.target)
        document = documents.start(service, asked.file)
        await documents.translation(document)
        return TranslatedFile(url=f"{request.base_url}download_file/{document.id}.{document.key}")

    @router.get(
        "/download_file/{token}", response_class=Response, responses={200: documents.FILE_REPLY}
    )
    async def download_file(token: str) -> Response:
        id, _, key = token.partition(".")
        return await documents.download(documents.find(id, key))

    q, s = example_pair(service.settings.source, service.settings.target)

    @router.post("/suggest", openapi_extra=described(_Suggest, q=q, s=s, **pair))
    async def suggest(request: Request) -> Success:
        """Stores a post-edit."""
        asked = await read_fields(request, _Suggest)
        access.check_write(request, asked.api_key)
        check_pair(service, asked.source, asked.target)
        await record_or_refuse(service, asked.q, asked.s)
        return Success(success=True)

    return router


def check_pair(service: Service, source: str, target: str) -> None:
    """As a target of LibreTranslate or DeepL, `zh` is simplified Chinese."""
    service.check_languages(source, "zh-Hans" if target.lower() == "zh" else target)


async def record_or_refuse(service: Service, source: str, target: str) -> None:
    """For a client that reads only success or an error."""
    (receipt,) = await service.record([Unit(source, target, 0)])
    if receipt.status == "retracted":
        raise RefusalError(HTTPStatus.BAD_REQUEST, str(receipt.reason))
    if receipt.status == "set_aside":
        raise RefusalError(HTTPStatus.BAD_REQUEST, f"It is set aside: {receipt.reason}.")


@cache
def _all_tags() -> list[str]:
    from babel.localedata import locale_identifiers

    return sorted(one.replace("_", "-") for one in locale_identifiers() if one != "zh")


def _detect(text: str, expected: list[str], guess: bool = False) -> list[Detected]:
    """A close call goes to an expected language."""
    words = "".join(filter(str.isprintable, normalize(without_tags(text[:_DETECTED_CHARS]))))
    hint = ",".join(dict.fromkeys(map(primary_language, expected)))
    _, _, found = pycld2.detect(
        words, isPlainText=True, hintLanguageHTTPHeaders=hint, bestEffort=guess
    )
    return [
        Detected(confidence=percent, language=_FROM_CLD2.get(code, code))
        for name, code, percent, _ in found
        if name in pycld2.DETECTED_LANGUAGES
    ]


def _as_source(text: str, source: str) -> Detected:
    """It was translated from the project's source language, so that is what is reported."""
    own = (one for one in _detect(text, [source]) if pair_fit((one.language, ""), (source, "und")))
    return Detected(confidence=sum(one.confidence for one in own), language=source)
