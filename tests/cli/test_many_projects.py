import json
import re
from pathlib import Path

import pytest

import toy
from freshmt.cli.common import Where
from freshmt.cli.main import main
from freshmt.errors import InputError


@pytest.fixture
def clients(tmp_path):
    folder = tmp_path / "clients"
    for name in ("beta", "acme", ".trash"):
        toy.make_project(folder / name)
    (folder / "notes").mkdir()
    (folder / "README").touch()
    return folder


def test_a_folder_stands_for_its_projects(clients):
    where = Where(clients.parent)
    (clients.parent / "other").symlink_to(clients / "beta")
    assert where.roots([Path("clients")]) == [clients / "acme", clients / "beta"]
    named = where.roots([Path("other"), Path("clients/notes/..")])
    assert [root.name for root in named] == ["other", "acme"]
    assert where.alone([Path("clients")]) is None
    assert where.alone([Path("clients/acme")]).root == clients / "acme"


@pytest.mark.parametrize("name", ["notes", "README", "missing"])
def test_a_path_with_no_project_is_named(clients, name):
    with pytest.raises(InputError, match=name):
        Where(clients).roots([Path("acme"), Path(name)])


def test_status_shows_each_project_however_broken_another_is(clients, capsys):
    toy.make_project(clients / "damaged")
    (clients / "damaged/state").mkdir()
    (clients / "damaged/state/ledger.sqlite").write_text("not a ledger" * 100)
    (clients / "acme/config.yaml").write_text("source: [")
    assert main(["status", str(clients), "--json"]) == 1
    out, errors = capsys.readouterr()
    acme, beta, damaged = json.loads(out)
    assert (beta["project"], beta["stale"]) == ("beta", ["There is no live release."])
    assert "not valid YAML" in acme["error"]
    assert "not a database" in damaged["error"]
    assert errors == "freshmt: Cannot read acme, damaged.\n"
    assert main(["status", str(clients)]) == 1
    assert re.search(r"acme +cannot be read\s+beta +stale +en to fr", capsys.readouterr().out)
    assert main(["-C", str(clients), "status", "--check", "beta", "damaged"]) == 1
    assert "\nbeta: There is no live release.\ndamaged: " in capsys.readouterr().err
