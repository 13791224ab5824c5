import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from freshmt.errors import FreshmtError
from freshmt.text import perl
from freshmt.text.perl import PerlFilter


@pytest.fixture
def script():
    with closing(PerlFilter("tokenizer-v1.1.perl", "en")) as running:
        assert running.run(["a!"]) == ["a !"]
        yield running


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_dead_or_frozen_script_is_replaced(script, monkeypatch, fault):
    monkeypatch.setattr(perl, "_SILENCE_SECONDS", 2)
    old = script._process.pid
    os.kill(old, fault)
    assert script.run(["b?"]) == ["b ?"]
    assert not psutil.pid_exists(old)


def test_request_larger_than_the_pipes(script):
    assert script.run(["x" * 999 + "!"] * 300) == ["x" * 999 + " !"] * 300


def test_threads_get_their_own_answers(script):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: script.run([f"{n}!"] * 3), range(200)))
    assert answers == [[f"{n} !"] * 3 for n in range(200)]


def test_failure_quotes_perl():
    broken = PerlFilter("tokenizer-v1.1.perl", "en", ["-protected", "/absent"])
    with pytest.raises(FreshmtError, match="Unable to open /absent"):
        broken.run(["a"])


def test_script_ends_with_its_parent():
    program = (
        "import os; from freshmt.text.perl import PerlFilter;"
        "script = PerlFilter('detokenizer.perl', 'en'); script.run(['a']);"
        "print(script._process.pid, flush=True); os.kill(os.getpid(), 9)"
    )
    pid = int(subprocess.run([sys.executable, "-c", program], capture_output=True).stdout)
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
            psutil.wait_procs([psutil.Process(pid)], timeout=0.05)
        except psutil.NoSuchProcess:
            return
    pytest.fail("perl outlived its parent")
