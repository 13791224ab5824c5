import pytest

import toy


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """Topic 0 is out-of-domain and topic 1 in-domain. The gate has topic 1."""
    folder = toy.make_project(tmp_path_factory.mktemp("first"))
    toy.add(folder, toy.pairs(300, 1), "--domain", "out")
    own = toy.pairs(300, 1, topic=1)
    toy.add(folder, own[:210])
    toy.add(folder, own[210:240], "--role", "dev")
    toy.add(folder, own[240:], "--role", "gate")
    toy.freshmt(folder, "slow")
    return folder


@pytest.fixture
def project(first_release, tmp_path):
    # The copy also shows that a project can move, and that its path may have a space.
    return toy.copy_project(first_release, tmp_path / "my project")
