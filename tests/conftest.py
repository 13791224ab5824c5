import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import toy
from freshmt.cli.main import main
from freshmt.locks import locked

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Each worker has one core. PyTorch's threads would spin while they wait for another.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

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


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """`built_once(name, build)` is a folder that `build` filled, once for all the workers."""
    own = tmp_path_factory.getbasetemp()
    home = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def built(name, build):
        folder, done = home / name, home / f"{name}.built"
        with locked(home, name):
            if not folder.exists():
                build(folder)
                done.touch()
        assert done.exists(), "an earlier test could not build the project"
        return folder

    return built


@pytest.fixture(scope="module")
def chromium():
    from selenium import webdriver

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ("--headless", "--disable-dev-shm-usage", "--no-proxy-server"):
        options.add_argument(flag)
    if os.geteuid() == 0:  # Its sandbox does not start as root.
        options.add_argument("--no-sandbox")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    # Drawing the busy line in software would take most of the tests' time.
    options.add_argument("--force-prefers-reduced-motion")
    options.add_argument("--disable-gpu")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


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
    from freshmt.formats.reading import read_units
    from freshmt.formats.units import Reading
    from freshmt.text.normalize import normalize

    def read(name, content, languages=("en", "fr"), **flags):
        file, read.warnings = tmp_path / name, []
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        read.units = list(read_units([file], Reading(*languages, read.warnings.append, **flags)))
        return [
            (normalize(unit.source), normalize(unit.target), *filter(None, [unit.fault]))
            for unit in read.units
        ]

    return read
