from pathlib import Path

import pytest

import toy
from freshmt.cli.common import Where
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
