import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_runtest_setup(item):
    if item.get_closest_marker("moses") and not {"MOSES_ROOT", "MGIZA_ROOT"} <= set(os.environ):
        pytest.skip("needs Moses and MGIZA: set MOSES_ROOT and MGIZA_ROOT")


@pytest.fixture(scope="session")
def golden():
    """Outputs of the real Moses and KenLM tools."""
    return _shared("golden")


@pytest.fixture(scope="session")
def corpora():
    return _shared("data")


def _shared(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"needs ../shared/{name}, which is not part of the repository")
    return SHARED / name
