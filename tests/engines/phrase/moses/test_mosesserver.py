import os
import select
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import pytest

from engines.phrase.moses.tiny_system import tiny_system
from freshmt.engines.phrase.decode.moses import MosesDecoder
from freshmt.engines.phrase.decode.mosesserver import MosesServer
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.errors import FreshmtError

pytestmark = pytest.mark.moses

TOOLS = Toolbox()
PRELUDE = """
import ctypes, os, socket, sys, time
from pathlib import Path
from freshmt.engines.phrase.decode.mosesserver import MosesServer
from freshmt.errors import InputError
from freshmt.engines.phrase.moses.isolation import enter_private_network
from freshmt.engines.phrase.moses.tools import Toolbox

def serve(**options):
    return MosesServer(Toolbox(), Path(sys.argv[1]), program="moses", threads=1, **options)

def report(server):
    shared = os.readlink("/proc/self/ns/net") == os.readlink(f"/proc/{server.pid}/ns/net")
    print(server.translate(["house"])[0][0].text, "shared" if shared else "private")
    server.close()
"""


def python(code, ini):
    return [sys.executable, "-c", PRELUDE + code, ini]


@cache
def namespaces_allowed():
    return subprocess.run(python("exit(not enter_private_network())", "")).returncode == 0


@pytest.fixture
def ini(tmp_path):
    if not namespaces_allowed():
        pytest.skip("this system allows no private network namespace")
    return tiny_system(tmp_path, "moses")


def serving(ini, program="moses", **options):
    return closing(MosesServer(TOOLS, ini, program=program, threads=2, **options))


@contextmanager
def expect_exit(pid):
    process = os.pidfd_open(pid)
    yield
    assert select.select([process], [], [], 30)[0] == [process]
    os.close(process)


def test_answers_as_the_batch_decoder_does(ini):
    sentences = ["blue house", "", "house &amp; 150\u00a0000", "house"]
    expected = MosesDecoder(TOOLS, ini, program="moses", threads=1).translate(sentences, 2)
    with serving(ini) as server:
        answers = server.translate(sentences, 2)
    assert [len(options) for options in answers] == [1, 1, 2, 2]
    for options, others in zip(answers, expected, strict=True):
        for ours, theirs in zip(options, others, strict=True):
            assert (ours.text, ours.phrases) == (theirs.text, theirs.phrases)
            assert sorted(ours.links) == sorted(theirs.links)
            assert ours.score == pytest.approx(theirs.score, abs=0.01)
            assert ours.features == {
                name: pytest.approx(values, abs=0.01) for name, values in theirs.features.items()
            }


@pytest.mark.parametrize("program", ["moses", "moses2"])
def test_many_threads_and_awkward_text(ini, program):
    cases = {"blue house": "maison bleue", "": "", "a😀\uffff": "a😀\uffff", "thanks": "merci"}
    with serving(ini, program) as server, ThreadPoolExecutor(24) as clients:
        with pytest.raises(FreshmtError, match=r"bare '\|'"):
            server.translate(["a | b"])
        answers = clients.map(lambda text: server.translate([text])[0][0].text, [*cases] * 50)
        assert list(answers) == [*cases.values()] * 50


def test_is_out_of_reach_of_the_host(ini):
    with serving(ini, accept_exposure=True) as server:
        process = Path(f"/proc/{server.pid}")
        devices = (process / "net/dev").read_text().splitlines()[2:]
        port = int((process / "cmdline").read_text().split("\0")[-2])
        assert (process / "ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        assert "lo" in [line.split(":")[0].strip() for line in devices]
        assert (process / "net/route").read_text().splitlines()[1:] == []
        # The port is free here. Holding it means that the attempt below can reach nobody else.
        with socket.socket() as holder, socket.socket() as client:
            holder.bind(("127.0.0.1", port))
            with pytest.raises(ConnectionRefusedError):
                client.connect(("127.0.0.1", port))


def test_needs_no_privilege(ini):
    code = """
ctypes.CDLL(None).prctl(24, 21)  # As root, deny CAP_SYS_ADMIN to the children.
server = serve()
print(os.readlink("/proc/self/ns/user") != os.readlink(f"/proc/{server.pid}/ns/user"))
report(server)
"""
    assert subprocess.check_output(python(code, ini), text=True) == "True\nmaison private\n"


def test_without_a_namespace_it_starts_only_when_exposure_is_accepted(ini):
    code = """
assert enter_private_network()
# A user namespace with no identity mapped can make no further namespace.
ctypes.CDLL(None).unshare(0x10000000)
try:
    serve()
except InputError as error:
    print("moses.accept_exposed_server" in str(error))
report(serve(accept_exposure=True))
"""
    assert subprocess.check_output(python(code, ini), text=True) == "True\nmaison shared\n"


def test_outlives_the_thread_that_started_it_and_leaks_nothing(ini):
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    with ThreadPoolExecutor(1) as starter:
        server = starter.submit(MosesServer, TOOLS, ini, program="moses", threads=1).result()
    assert server.translate(["house"])[0][0].text == "maison"
    server.close()
    server.close()
    assert not server.alive() and not Path(f"/proc/{server.pid}").exists()
    assert len(list(Path("/proc/self/fd").iterdir())) == descriptors
    with pytest.raises(FreshmtError, match="stopped answering"):
        server.translate(["house"])


def test_dies_when_its_parent_is_killed(ini):
    command = python("server = serve(); print(server.pid, flush=True); time.sleep(600)", ini)
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as parent,
        expect_exit(int(parent.stdout.readline())),
    ):
        parent.kill()


@pytest.mark.parametrize(
    ("blow", "message"), [(signal.SIGKILL, "stopped answering"), (signal.SIGSTOP, "no answer in")]
)
def test_a_dead_or_frozen_server_is_noticed(ini, blow, message):
    with serving(ini, deadline_s=2) as server:
        with expect_exit(server.pid), pytest.raises(FreshmtError, match=message):
            os.kill(server.pid, blow)
            server.translate(["house"] * 8)
        assert not server.alive()


def test_a_corrupt_model_is_reported_in_the_decoders_words(ini):
    (ini.parent / "lm").write_text("not a model\n")
    with pytest.raises(FreshmtError, match=r"(?s)did not start.*not a model"):
        serving(ini)


def test_a_server_that_never_loads_is_stopped(ini):
    (ini.parent / "lm").unlink()
    os.mkfifo(ini.parent / "lm")
    with pytest.raises(FreshmtError, match="did not load in"):
        serving(ini, load_deadline_s=0.3)
