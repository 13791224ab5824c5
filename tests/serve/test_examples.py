"""What /docs shows: every example is sent, as "Try it out" would, and must succeed."""

import xmlrpc.client

import httpx
import pytest


@pytest.fixture
def keyed(copied, serve):
    """A server of its own, as the examples store things."""
    return serve(copied(api_key="key")).ready()


def example_of(described, schemas):
    """Of a parameter or a body; None where Swagger UI would make one up, or leave it empty."""
    schema = described.get("schema", {})
    schema = schemas.get(schema.get("$ref", "").rpartition("/")[2], schema)
    named = [one["value"] for one in described.get("examples", {}).values()]
    whole = [] if "in" in described else schema.get("examples", [])
    return next(iter([*named, *whole]), described.get("example"))


def requests(path, operation, schemas):
    """None if the user must first name a thing of their own, or choose a file."""
    parameters = [(one, example_of(one, schemas)) for one in operation.get("parameters", [])]
    if any(one.get("required") and value is None for one, value in parameters):
        return
    given = {one["name"]: value for one, value in parameters if value is not None}
    request = {"url": path.format(**given), "params": given}
    bodies = operation.get("requestBody", {}).get("content", {})
    if not bodies:
        yield request
    for kind, described in bodies.items():
        body = example_of(described, schemas)
        if list(bodies) == ["multipart/form-data"]:
            continue
        assert body is not None, f"{path} has no example as {kind}"
        if kind == "application/json":
            yield request | {"json": body}
        elif kind == "multipart/form-data":
            fields = httpx.QueryParams(body).multi_items()
            yield request | {"files": [(name, (None, value)) for name, value in fields]}
        elif kind == "application/x-www-form-urlencoded":
            yield request | {"data": body}
        else:
            yield request | {"content": body, "headers": {"Content-Type": kind}}


def test_every_example_succeeds_and_every_401_is_documented(keyed):
    api, sent = keyed.http.get("/openapi.json").json(), set()
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            for request in requests(path, operation, api["components"]["schemas"]):
                if keyed.http.request(method, **request).status_code == 401:
                    assert "401" in operation["responses"], path
                reply = keyed.http.request(method, **request, auth=("", "key"))
                assert reply.is_success, (method, request, reply.text)
                assert '"string"' not in reply.text
                assert '"set_aside"' not in reply.text
                if path == "/RPC2":
                    assert xmlrpc.client.loads(reply.text)[0][0]["text"]
                sent.add(path)
    assert sent >= {"/RPC2", "/v1/translate", "/v1/post-edits", "/v1/glossary", "/v1/matches"}
    assert "string" not in {text for edit in keyed.edits() for text in edit}
