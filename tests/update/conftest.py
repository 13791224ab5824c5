import json
import signal

import pytest

import toy
from freshmt.cli.main import main


@pytest.fixture(scope="session")
def first_release(built_once):
    """Topic 0 is out-of-domain and topic 1 in-domain. The gate has topic 1."""

    def build(folder):
        toy.add(toy.make_project(folder), toy.pairs(300, 1), "--domain", "out")
        own = toy.pairs(300, 1, topic=1)
        toy.add(folder, own[:210])
        toy.add(folder, own[210:240], "--role", "dev")
        toy.add(folder, own[240:], "--role", "gate")
        toy.freshmt(folder, "slow")

    return built_once("first-release", build)


@pytest.fixture
def project(first_release, tmp_path):
    # The copy also shows that a project can move, and that its path may have a space.
    return toy.copy_project(first_release, tmp_path / "my project")


@pytest.fixture
def cli(project, capsys):
    """Runs a command in this process, which spares its start-up. Gives its JSON, or all it said."""

    def run(*args, check=0):
        handler = signal.getsignal(signal.SIGTERM)
        try:
            status = main(["-C", str(project), *map(str, args)])
        finally:
            signal.signal(signal.SIGTERM, handler)
        output, errors = capsys.readouterr()
        assert status == check, output + errors
        return json.loads(output) if "--json" in args else output + errors

    def on_pairs(command, key):
        return lambda pairs, *flags: run(
            command, *toy.write_pairs(project, pairs), "--json", *flags
        )[key]

    run.add, run.bleu = on_pairs("add", "batch"), on_pairs("evaluate", "bleu")
    return run


@pytest.fixture
def notes(project):
    """What `notify` has been told."""
    toy.configure(project, notify="cat >> ../notes")
    file = project.parent / "notes"
    file.touch()
    return lambda: [json.loads(line) for line in file.read_text().splitlines()]
