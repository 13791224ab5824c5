from contextlib import ExitStack, closing
from functools import cache, partial

import pytest

import toy
from serve.harness import Server


@pytest.fixture(scope="session")
def trained(built_once):
    """A project with two releases, for each toolchain. Copy it before use."""

    def build(toolchain, folder):
        toy.make_project(folder, toolchain=toolchain, threads=2)
        toy.add(folder, toy.pairs(300, 1))
        toy.freshmt(folder, "slow")
        toy.add(folder, toy.pairs(100, 2, topic=1))
        toy.freshmt(folder, "quick")

    return lambda toolchain: built_once(f"served-{toolchain}", partial(build, toolchain))


@pytest.fixture(params=["embedded", pytest.param("moses", marks=pytest.mark.moses)])
def toolchain(request):
    return request.param


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda folder, env=None: servers.enter_context(closing(Server(folder, env)))


@pytest.fixture
def copied(trained, tmp_path):
    def copy(toolchain="embedded", **server_settings):
        folder = toy.copy_project(trained(toolchain), tmp_path / "project")
        toy.configure(folder, server=server_settings)
        return folder

    return copy


@pytest.fixture(scope="session")
def shared(trained, tmp_path_factory):
    """One server for all the tests that ask for the same settings. Leave its releases alone."""
    with ExitStack() as servers:

        @cache
        def start(toolchain="embedded", **server_settings):
            folder = tmp_path_factory.mktemp("shared") / "project"
            toy.copy_project(trained(toolchain), folder)
            # With a tier, one test's post-edits could change another's translations.
            toy.configure(folder, server=server_settings, live={"tier": False})
            return servers.enter_context(closing(Server(folder))).ready()

        yield start


@pytest.fixture(scope="session")
def server(shared):
    return shared()


@pytest.fixture(scope="session")
def unusual(shared):
    return shared(xmlrpc_text="raw", max_queue=1)


@pytest.fixture(scope="session")
def many(trained, tmp_path_factory):
    """One server of a folder of projects. A key is its client's name, followed by `-key`."""
    home = tmp_path_factory.mktemp("many")
    clients = home / "clients"
    for name in ("acme", "beta", "vendor-fr"):
        toy.copy_project(trained("embedded"), clients / name)
    toy.make_project(clients / "vendor-br", target="pt-BR")
    toy.make_project(clients / "vendor-pt", target="pt-PT")
    (toy.make_project(clients / "damaged") / "state").mkdir()
    (clients / "damaged/state/ledger.sqlite").write_text("not a ledger" * 100)
    for folder in clients.iterdir():
        key = f"{folder.name.partition('-')[0]}-key"
        toy.configure(folder, server={"api_key": key, "xmlrpc_text": "raw"})
    toy.make_project(clients / "open")
    toy.make_project(clients / "unreadable", no_such_setting=1)
    with closing(Server(home, {"FRESHMT_API_KEY": "environment-key"}, "clients")) as server:
        yield server
