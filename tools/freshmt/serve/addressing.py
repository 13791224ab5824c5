"""Finds a request's project: by its key, its language pair, and any /p/NAME/ in front of its path.

A request that finds none, or several, goes to the empty project. There, each route that needs a
key refuses it in its own protocol's way.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from starlette.formparsers import MultiPartException
from starlette.requests import Request

from freshmt.engines import all_engines
from freshmt.formats.languages import pair_fit
from freshmt.serve.access import offered_keys, wrong_key
from freshmt.serve.replies import RefusalError
from freshmt.serve.service import Service


class _Protocol(NamedTuple):
    """The names of its fields, in the query or the body."""

    paths: str
    keys: tuple[str, ...]
    source: tuple[str, ...]
    target: tuple[str, ...]
    # What a bare `zh` means, as its target.
    chinese: str = "zh"


_PROTOCOLS = (
    _Protocol(
        r"/(translate(_file)?|suggest|detect)$", ("api_key",), ("source",), ("target",), "zh-Hans"
    ),
    _Protocol(
        r"/MtRestService/",
        ("tokenCode", "modelTag"),
        ("srcLangCode", "sourceCode"),
        ("trgLangCode", "targetCode"),
    ),
    _Protocol(r"/v[23]/", ("auth_key",), ("source_lang",), ("target_lang",), "zh-Hans"),
)
# For all other routes, and only in the query.
_OWN = _Protocol("", (), ("source_lang",), ("target_lang",))
# What OPUS-CAT's plug-ins put in their fields when they have no key to send.
_NO_KEYS = {"0", *all_engines()}
_MOST_NAMED = 10


def reached(request: Request) -> list[Service]:
    """For a route that needs no key: the project served alone, or else all that the key reaches."""
    services: list[Service] = request.state.reached
    return services


def allowed(request: Request, *fields: str | None, write: bool = False) -> list[Service]:
    """For a route that spans projects: all that the key may read, or write. Never none."""
    refusal, services = None, []
    for service in reached(request):
        try:
            (service.access.check_write if write else service.access.check_read)(request, *fields)
            services.append(service)
        except RefusalError as error:
            refusal = error
    if not services:
        raise refusal or request.state.refusal
    return services


async def addressed(
    request: Request, served: Callable[[], list[Service]], name: str | None
) -> Service | None:
    """With none, `request.state.refusal` says why. `served` is read once the body has been."""
    path = request.scope["path"]
    protocol = next((one for one in _PROTOCOLS if re.match(one.paths, path)), _OWN)
    is_alone = any(one.is_alone for one in served())
    fields: dict[str, Any] = dict(request.query_params)
    if protocol is not _OWN and not is_alone:
        fields |= await _body_fields(request)
    source, target = (
        next(_values(fields, side), "") for side in (protocol.source, protocol.target)
    )
    target = protocol.chinese if target.lower() == "zh" else target
    request.state.refusal = wrong_key()
    services = [one for one in served() if name in (None, one.name)]
    # Such a protocol checks the key and the pair by itself.
    if is_alone and services and (protocol is not _OWN or not (source or target)):
        request.state.reached = services
        return services[0]
    keys = list(_values(fields, protocol.keys))
    request.state.reached = services = _reach(request, services, keys, is_alone or bool(name))
    if not services or (path == "/health" and not name):
        return None
    fitting = _fitting(services, (source, target))
    if len(fitting) == 1:
        return fitting[0]
    request.state.refusal = _not_one(services, fitting, protocol, bool(source and target))
    return None


def _reach(
    request: Request, services: list[Service], keys: list[str], is_named: bool
) -> list[Service]:
    """A wrong key must not lead to a project that has none, unless that one was asked for."""
    offered = offered_keys(request, keys)
    # A header that is in no known scheme, or whose key is empty, was meant to hold one too.
    tried = offered_keys(request, set(keys) - _NO_KEYS) or request.headers.get("authorization")
    keyless = is_named or not tried
    held = [one for one in services if one.access.holds(offered)]
    found = []
    for service in held or [one for one in services if keyless and not one.access.has_api_key]:
        try:
            service.access.check_origin(request.headers)
            service.access.check_read(request, *keys)
            found.append(service)
        except RefusalError as refusal:
            request.state.refusal = refusal
    return found


def _fitting(services: list[Service], asked: tuple[str, str]) -> list[Service]:
    """`pt-BR` fits a project into `pt-PT` only if there is none into `pt-BR`."""
    fits = [pair_fit(asked, (one.settings.source, one.settings.target)) for one in services]
    best = max(filter(None, fits), default=None)
    return [one for one, fit in zip(services, fits, strict=True) if fit and fit == best]


def _not_one(
    services: list[Service], fitting: list[Service], protocol: _Protocol, has_pair: bool
) -> RefusalError:
    """It names only projects that the caller may read."""
    shown = sorted(fitting or services, key=lambda one: one.name)
    listed = ", ".join(
        f"{one.name} ({one.settings.source} to {one.settings.target})"
        for one in shown[:_MOST_NAMED]
    ) + (", and more" if len(shown) > _MOST_NAMED else "")
    if not fitting:
        return RefusalError(
            HTTPStatus.BAD_REQUEST, f"No project has that language pair. There are: {listed}."
        )
    pairs = {(one.settings.source, one.settings.target) for one in fitting}
    by_pair = f", or give `{protocol.source[0]}` and `{protocol.target[0]}`"
    by_pair += " in the URL" if protocol is _OWN else ""
    if len(pairs) == 1:
        by_pair = ""
    elif has_pair:
        by_pair = ", or give the languages exactly"
    return RefusalError(
        HTTPStatus.BAD_REQUEST,
        f"The request fits several projects: {listed}. Put /p/NAME before the path{by_pair}.",
    )


async def _body_fields(request: Request) -> Mapping[str, Any]:
    """A body that cannot be read has none. The route will say what is wrong with it."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    with suppress(ValueError, RecursionError, MultiPartException):
        if kind == "multipart/form-data":
            async with request.form() as form:
                return dict(form)
        text = (await request.body()).decode("utf-8-sig")
        fields = json.loads(text) if kind == "application/json" else dict(parse_qsl(text))
        if isinstance(fields, dict):
            return fields
    return {}


def _values(fields: Mapping[str, Any], names: Sequence[str]) -> Iterator[str]:
    return (value for value in map(fields.get, names) if value and isinstance(value, str))
