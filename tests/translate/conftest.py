import os
from pathlib import Path

import pytest

import toy
from freshmt.locks import locked

T5 = "google-t5/t5-small"


@pytest.fixture(scope="session")
def t5():
    hub = pytest.importorskip("huggingface_hub", reason="needs the neural extra")
    try:
        return Path(hub.snapshot_download(T5, allow_patterns=["*.json", "*.safetensors"]))
    except OSError as error:
        pytest.skip(f"needs {T5}, which cannot be downloaded: {error}")


@pytest.fixture(scope="session")
def german(tmp_path_factory, request):
    """Gives an English-German project in which an engine is live: a tiny one, or t5-small."""
    own = tmp_path_factory.getbasetemp()
    home = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def build(engine):
        folder = home / f"german-{engine}"
        neural = {"model": str(request.getfixturevalue("t5"))} if engine == "nmt" else {}
        with locked(home, folder.name):
            if not folder.exists():
                server, neural = {"xmlrpc_text": "raw"}, neural | {"strategy": "static"}
                toy.make_project(folder, target="de", threads=1, server=server, neural=neural)
                pairs = Path(__file__).with_name("german.tsv")
                toy.freshmt(folder, "add", pairs, "--domain", "out")
                toy.freshmt(folder, "slow", "--engine", engine, "--no-gate")
        return folder

    return build
