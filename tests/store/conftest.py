import json

import pytest

import toy
from freshmt.cli.main import main


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """The command line, in a new project and in this process."""
    monkeypatch.chdir(toy.make_project(tmp_path))

    def run(*args, check=0):
        status = main(list(args))
        out, run.err = capsys.readouterr()
        assert status == check, run.err
        return json.loads(out) if "--json" in args and not status else out

    return run


@pytest.fixture
def read(tmp_path):
    """A file's units as (source, target), with the fault after them if there is one."""
    from freshmt.store.formats.reading import read_units
    from freshmt.store.formats.units import Reading
    from freshmt.store.normalize import normalize

    def read(name, content, languages=("en", "fr"), **flags):
        file, read.warnings = tmp_path / name, []
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        read.units = list(read_units([file], Reading(*languages, read.warnings.append, **flags)))
        return [
            (normalize(unit.source), normalize(unit.target), *filter(None, [unit.fault]))
            for unit in read.units
        ]

    return read
