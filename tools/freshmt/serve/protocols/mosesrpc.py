"""mosesserver's XML-RPC."""

import xmlrpc.client
from http import HTTPStatus
from typing import Any

from defusedxml.xmlrpc import DefusedExpatParser
from fastapi import APIRouter, Request, Response

from freshmt.engines import engine_named
from freshmt.engines.phrase.decode.results import Hypothesis
from freshmt.serve.access import Access
from freshmt.serve.protocols.libretranslate import record_or_refuse
from freshmt.serve.protocols.moses_text import from_omegat, from_tokens, is_from_omegat
from freshmt.serve.replies import RELEASE_HEADER, RefusalError
from freshmt.serve.service import Service
from freshmt.text.normalize import clean, normalize
from freshmt.text.tokenizer import escape_bare

_MAX_NBEST = 1000
_MAX_TOKENS = 250
_METHODS = ["system.listMethods", "translate", "updater"]
_NOT_OFFERED = ("sg", "topt", "weights", "lambda", "context-weights", "context-scope")
# A proxy or a client's retry logic acts on these. All else is a fault under status 200.
_HTTP_ERRORS = (
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.SERVICE_UNAVAILABLE,
)

_Struct = dict[str, Any]


def _shown(root: str, example: str, **more: str) -> _Struct:
    """Swagger UI shows an XML example as it is only under an object's schema."""
    schema = {"type": "object", "xml": {"name": root}}
    return {"content": {"text/xml": {"schema": schema, "example": example}}, **more}


_CALL = xmlrpc.client.dumps(({"text": "this is a test ."},), "translate")
_ANSWER = xmlrpc.client.dumps(({"text": "das ist ein Test ."},), methodresponse=True)
_NO_KEY = xmlrpc.client.dumps(xmlrpc.client.Fault(401, "The API key is missing or wrong."))
_DESCRIBED = {
    "requestBody": _shown("methodCall", _CALL),
    "responses": {
        "200": _shown("methodResponse", _ANSWER),
        "401": _shown("methodResponse", _NO_KEY, description="The key is missing or wrong."),
    },
}


class _XmlResponse(Response):
    media_type = "text/xml"


def routes(service: Service, access: Access) -> APIRouter:
    router = APIRouter(tags=["mosesserver"])

    @router.post("/RPC2", response_class=_XmlResponse, openapi_extra=_DESCRIBED)
    async def xml_rpc(request: Request) -> Response:
        """`translate({text, align?, word-align?, nbest?})`, and `updater({source, target})`."""
        try:
            access.check_read(request)
            method, parameters = _parse(await request.body())
            if method == "system.listMethods":
                return _XmlResponse(_reply((_METHODS,)))
            if method == "updater":
                access.check_write(request)
                await _update(service, parameters)
                return _XmlResponse(_reply(("Phrase table updated",)))  # mosesserver's words
            if method != "translate":
                raise _bad_call(f"The only methods are {', '.join(_METHODS)}.")
            answer = await _translate(service, parameters)
        except RefusalError as refusal:
            fault = xmlrpc.client.Fault(int(refusal.status), normalize(str(refusal)))
            status = refusal.status if refusal.status in _HTTP_ERRORS else HTTPStatus.OK
            return _XmlResponse(_reply(fault), status, refusal.headers)
        # A long n-best list takes seconds to write, in which no other request would move.
        values = (answer,)
        body = await service.work(lambda: _reply(values)) if "nbest" in answer else _reply(values)
        return _XmlResponse(body, headers={RELEASE_HEADER: answer["release"]})

    return router


def _parse(body: bytes) -> tuple[str | None, tuple[Any, ...]]:
    reader = xmlrpc.client.Unmarshaller()
    parser = DefusedExpatParser(reader, forbid_dtd=True)
    try:
        parser.feed(body)
        parser.close()
        return reader.getmethodname(), reader.close()
    except Exception as error:  # The standard reader lets each conversion's own error through.
        raise _bad_call("This is not an XML-RPC call, or it has a DOCTYPE.") from error


def _reply(value: tuple[Any] | xmlrpc.client.Fault) -> str:
    return xmlrpc.client.dumps(value, methodresponse=True)


def _bad_call(message: str) -> RefusalError:
    return RefusalError(HTTPStatus.BAD_REQUEST, message)


async def _update(service: Service, parameters: tuple[Any, ...]) -> None:
    """Its `alignment` is not read: each engine links the words of a post-edit by itself."""
    match parameters:
        case [{"source": str(source), "target": str(target)}]:
            service.check_lengths(source, target)
        case _:
            raise _bad_call("updater takes one struct, with strings named source and target.")
    if service.settings.server.xmlrpc_text != "raw":
        lines = escape_bare(normalize(source)), escape_bare(normalize(target))
        source, target = await service.work(lambda: from_tokens(service.project, lines))
    await record_or_refuse(service, source, target)


async def _translate(service: Service, parameters: tuple[Any, ...]) -> _Struct:
    match parameters:
        case [{"text": str(text)} as options]:
            service.check_lengths(text)
        case _:
            raise _bad_call("translate takes one struct, with a string named text.")
    nbest = options.get("nbest", 0)
    if type(nbest) is not int or not 0 <= nbest <= _MAX_NBEST:
        raise _bad_call(f"nbest must be an integer from 0 to {_MAX_NBEST}.")
    for name in _NOT_OFFERED:
        if options.get(name) and str(options[name]).lower() not in ("false", "0"):
            raise _bad_call(f"This server does not offer {name}.")
    if len(options) == 1 and is_from_omegat(text):
        # Its tokens are not Moses's, and it could not join a `@-@`. It does read entities.
        written = await service.work(lambda: from_omegat(service.project, text))
        release, (found,) = await service.translate(None, [written])
        return {"text": clean(found.text).replace("&", "&amp;"), "release": release}
    if service.settings.server.xmlrpc_text == "raw":
        if nbest or _is_on(options, "align") or _is_on(options, "word-align"):
            raise _bad_call("align, word-align and nbest need `server.xmlrpc_text: tokenised`.")
        release, (found,) = await service.translate(None, [text])
        # A post-edit may hold characters that XML cannot.
        reply = {"text": clean(found.text), "from_memory": found.from_memory, "release": release}
        return reply | ({"repairs": list(found.repairs)} if found.repairs else {})
    return await _decode(service, escape_bare(normalize(text)), nbest, options)


async def _decode(service: Service, sentence: str, nbest: int, options: _Struct) -> _Struct:
    if (tokens := len(sentence.split())) > _MAX_TOKENS:
        raise RefusalError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"The sentence has {tokens} tokens, and the limit is {_MAX_TOKENS}. Split it.",
        )
    distinct = _is_on(options, "nbest-distinct")
    release, found = await service.routes[engine_named(None).name].decode(
        sentence, max(nbest, 1), distinct
    )
    answer = {"text": found[0].text, **_alignments(found[0], options), "release": release}
    if nbest:
        answer["nbest"] = [_nbest_entry(hypothesis, options) for hypothesis in found]
    return answer


def _is_on(options: _Struct, switch: str) -> bool:
    return options.get(switch) in (True, "true", "True", "TRUE", "1")


def _alignments(hypothesis: Hypothesis, options: _Struct) -> _Struct:
    fields: _Struct = {}
    if _is_on(options, "align"):
        starts = [*(start for _, _, start in hypothesis.phrases), len(hypothesis.text.split())]
        fields["align"] = [
            {"src-start": first, "src-end": last, "tgt-start": start, "tgt-end": following - 1}
            for (first, last, start), following in zip(hypothesis.phrases, starts[1:], strict=True)
        ]
    if _is_on(options, "word-align"):
        fields["word-align"] = [{"source-word": s, "target-word": t} for s, t in hypothesis.links]
    return fields


def _nbest_entry(hypothesis: Hypothesis, options: _Struct) -> _Struct:
    entry = {"hyp": hypothesis.text, "totalScore": hypothesis.score}
    if _is_on(options, "add-score-breakdown"):
        features = hypothesis.features.items()
        entry["scores"] = {name: [values, {}] for name, values in features}
        entry["fvals"] = " ".join(
            f"{name}= {' '.join(f'{value:g}' for value in values)}" for name, values in features
        )
    return entry | _alignments(hypothesis, options)
