import io
from pathlib import Path

import pytest

import toy
from filling import MEMORY, capitals
from freshmt.corpus.glossary import set_term
from freshmt.corpus.project import open_project
from freshmt.translate.files import pretranslator
from freshmt.translate.pipeline import Translation

T5 = "google-t5/t5-small"


@pytest.fixture(scope="session")
def t5():
    hub = pytest.importorskip("huggingface_hub", reason="needs the neural extra")
    try:
        return Path(hub.snapshot_download(T5, allow_patterns=["*.json", "*.safetensors"]))
    except OSError as error:
        pytest.skip(f"needs {T5}, which cannot be downloaded: {error}")


@pytest.fixture(scope="session")
def german(built_once, request):
    """Gives an English-German project in which an engine is live: a tiny one, or t5-small."""

    def project(engine):
        neural = {"model": str(request.getfixturevalue("t5"))} if engine == "nmt" else {}

        def build(folder):
            settings = {"server": {"xmlrpc_text": "raw"}, "neural": neural | {"strategy": "static"}}
            toy.make_project(folder, target="de", threads=1, **settings)
            toy.freshmt(folder, "add", Path(__file__).with_name("german.tsv"), "--domain", "out")
            toy.freshmt(folder, "slow", "--engine", engine, "--no-gate")

        return built_once(f"german-{engine}", build)

    return project


@pytest.fixture(scope="session")
def remembering(tmp_path_factory):
    folder = toy.make_project(tmp_path_factory.mktemp("files"))
    for pair in MEMORY.items():
        toy.send(folder, *pair)
    project = open_project(folder)
    with project.ledger() as ledger:
        set_term(ledger, "en", "folder", "dossier")
    return project


@pytest.fixture(scope="session")
def fill(remembering):
    project = remembering

    def fill(name, content, engine=capitals):
        fill.path, fill.asked, output = project.root / name, [], io.BytesIO()
        fill.path.parent.mkdir(parents=True, exist_ok=True)
        fill.path.write_bytes(content if isinstance(content, bytes) else content.encode())

        def translate(texts):
            fill.asked += texts
            return [Translation(engine(text)) for text in texts]

        with pretranslator(project, "smt", translate, memory=True) as files:
            fill.analysis = files.file(fill.path, output)
        fill.path.write_bytes(made := output.getvalue())
        return made if isinstance(content, bytes) else made.decode()

    return fill
