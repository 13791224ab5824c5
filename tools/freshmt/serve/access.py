"""Who may read and who may write."""

import base64
import hashlib
import hmac
import ipaddress
import os
import socket
from collections.abc import Iterable, Iterator
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.requests import Request

from freshmt.config.settings import Server
from freshmt.serve.replies import RefusalError


class Access:
    def __init__(self, settings: Server, host: str, *, exposed: bool, alone: bool) -> None:
        """It is `exposed` beyond loopback. Only a project served `alone` has $FRESHMT_ keys."""
        self._exposed, self._environment = exposed, os.environ if alone else {}
        self._own_names = {"localhost", host.lower(), socket.gethostname().lower()}
        self.follow(settings)

    def follow(self, settings: Server) -> None:
        """These settings hold from the next request on."""
        self._api_key = _configured(settings.api_key, self._environment.get("FRESHMT_API_KEY"))
        write_key = _configured(settings.write_key, self._environment.get("FRESHMT_WRITE_KEY"))
        self._write_key = write_key or self._api_key
        self._names = {name.lower() for name in settings.host_names}
        self.is_closed = self._exposed and not (self._api_key or settings.accept_no_key)
        if self.is_closed:
            self._api_key = self._write_key = _digest(os.urandom(32))

    @property
    def has_api_key(self) -> bool:
        return self._api_key is not None

    def holds(self, offered: list[bytes]) -> bool:
        return _fits(offered, self._api_key, self._write_key)

    def check_read(self, request: Request, *fields: str | None) -> None:
        """`fields` are where the protocol itself can carry a key."""
        offered = offered_keys(request, fields)
        if self._api_key and not self.holds(offered):
            raise wrong_key()
        if not self._api_key and request.method == "GET":
            # A browser can send a GET for a page without naming its origin.
            headers = request.headers
            self._check_host(headers)
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            if foreign and headers.get("sec-fetch-dest") != "document":
                raise _foreign_page()

    def check_write(self, request: Request, *fields: str | None) -> None:
        offered = offered_keys(request, fields)
        if self._write_key and not _fits(offered, self._write_key):
            may_read = _fits(offered, self._api_key)
            status = HTTPStatus.FORBIDDEN if may_read else HTTPStatus.UNAUTHORIZED
            raise RefusalError(status, "The key for changes is missing or wrong.")

    def check_origin(self, headers: Headers) -> None:
        """Keep out other sites' pages, which the user's browser would send here for them."""
        origin = headers.get("origin")
        if origin is None:
            return
        if not self._api_key:
            self._check_host(headers)
        own = origin.lower().partition("://")[2] == headers.get("host", "").lower()
        # A proxy may have rewritten Host.
        if not own and _host_name(origin) not in self._names:
            raise _foreign_page()

    def _check_host(self, headers: Headers) -> None:
        """Whoever owns a name can point it at this machine. Nobody can do so with an address."""
        name = _host_name(f"//{headers.get('host', 'localhost')}")
        if name not in self._names | self._own_names and not _is_address(name):
            raise RefusalError(
                HTTPStatus.FORBIDDEN,
                f"This server does not answer to the name '{name}'. Add it to server.host_names.",
            )


class NoAccess(Access):
    """For requests that have found no project. It raises the reason, which the guard has noted."""

    def __init__(self) -> None:
        super().__init__(Server(), "", exposed=True, alone=False)

    def check_read(self, request: Request, *fields: str | None) -> None:
        raise request.state.refusal

    def check_write(self, request: Request, *fields: str | None) -> None:
        raise request.state.refusal

    def check_origin(self, headers: Headers) -> None:
        """There is nothing here to keep from other sites."""


def wrong_key() -> RefusalError:
    return RefusalError(HTTPStatus.UNAUTHORIZED, "The API key is missing or wrong.")


def _foreign_page() -> RefusalError:
    return RefusalError(HTTPStatus.FORBIDDEN, "Pages of other sites cannot use this server.")


def _configured(setting: SecretStr | None, variable: str | None) -> bytes | None:
    key = (setting.get_secret_value() if setting else variable or "").strip()
    return _digest(os.fsencode(key)) if key else None


def _digest(key: bytes) -> bytes:
    """Digests are what is compared, so that not even a key's length shows in the time taken."""
    return hashlib.sha256(key).digest()


def _fits(offered: list[bytes], *keys: bytes | None) -> bool:
    return sum(hmac.compare_digest(one, key) for one in offered for key in keys if key) > 0


def offered_keys(request: Request, fields: Iterable[str | None]) -> list[bytes]:
    """As digests."""
    sent = filter(None, (request.query_params.get("api_key"), *fields))
    texts = (text.encode(errors="replace") for text in sent)
    return [_digest(key) for key in (*texts, *_in_headers(request.headers)) if key]


def _in_headers(headers: Headers) -> Iterator[bytes]:
    yield headers.get("x-api-key", "").encode("latin-1")
    scheme, _, value = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() in (b"bearer", b"deepl-auth-key"):
        yield value.strip()
    elif scheme.lower() == b"basic":
        with suppress(ValueError):
            yield from base64.b64decode(value).split(b":", 1)


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
