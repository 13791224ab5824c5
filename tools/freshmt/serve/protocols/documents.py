"""Uploaded documents whose translation is fetched by a later request. Only memory holds them."""

import asyncio
import contextvars
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from fastapi import Response

from freshmt.serve.protocols.files import attachment, translate_upload
from freshmt.serve.protocols.forms import Upload
from freshmt.serve.replies import RefusalError
from freshmt.serve.service import Service
from freshmt.text.terms import Lookup

_KEPT_SECONDS = 600
# For each project.
_MOST_DOCUMENTS = 20
_MOST_BYTES = 100_000_000

FILE_REPLY = {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}


@dataclass(frozen=True)
class Document:
    id: str
    key: str
    project: Path
    name: str
    size: int
    # Its translation, or why there is none.
    result: asyncio.Task[bytes | RefusalError]


# One for all projects, since a LibreTranslate client sends no API key with a download.
_held: dict[str, Document] = {}


def start(service: Service, upload: Upload, terms: Lookup | None = None) -> Document:
    """A project's documents are translated one after another."""
    earlier = [one for one in _held.values() if one.project == service.project.root]
    if len(earlier) >= _MOST_DOCUMENTS or sum(one.size for one in earlier) >= _MOST_BYTES:
        raise RefusalError(
            HTTPStatus.TOO_MANY_REQUESTS,
            f"{len(earlier)} documents are waiting to be downloaded. Fetch those first.",
        )
    id, key = secrets.token_hex(16).upper(), secrets.token_hex(32).upper()

    async def translate() -> bytes | RefusalError:
        try:
            if earlier:
                await asyncio.wait([earlier[-1].result])
                earlier.clear()
            return (await translate_upload(service, upload.filename, upload.content, None, terms))[
                0
            ]
        except RefusalError as refusal:
            # A new one, whose traceback does not keep the upload.
            return RefusalError(refusal.status, str(refusal))
        finally:
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, forget, id)

    # In the request's context, it would be dropped when the request ends.
    result = asyncio.create_task(translate(), context=contextvars.Context())
    _held[id] = Document(
        id, key, service.project.root, upload.filename, len(upload.content), result
    )
    return _held[id]


def find(id: str, key: str, services: Collection[Service] | None = None) -> Document:
    document = _held.get(id)
    if (
        document
        and secrets.compare_digest(document.key.encode(), key.encode())
        and (services is None or document.project in (one.project.root for one in services))
    ):
        return document
    raise RefusalError(
        HTTPStatus.NOT_FOUND,
        "There is no document with this id and key. One is kept until it is downloaded, "
        f"for {_KEPT_SECONDS // 60} minutes at most.",
    )


async def translation(document: Document) -> bytes:
    if isinstance(result := await asyncio.shield(document.result), RefusalError):
        forget(document.id)
        raise result
    return result


async def download(document: Document) -> Response:
    content = await translation(document)
    forget(document.id)
    return attachment(document.name, content)


def forget(id: str) -> None:
    _held.pop(id, None)
