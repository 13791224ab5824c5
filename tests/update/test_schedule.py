import os
import re
import shutil
import subprocess
import sys

import pytest

from freshmt.cli.main import main
from toy import make_project

AWKWARD = r"""50% o'"ff \% \\ $HOME #é"""


@pytest.fixture
def schedule(tmp_path, capsys, monkeypatch):
    for name in ("MOSES_ROOT", "MGIZA_ROOT", "PYTHONPATH", "HF_HOME", "SLURM_CONF"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", os.defpath)

    def run(name, *args, check=0):
        assert main(["-C", str(make_project(tmp_path / name)), "schedule", *args]) == check
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """A script in place of a program that would change this machine."""

    def make(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\ncd '{tmp_path}'\n{script}\n")
        (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")

    return make


def test_cron_lines(schedule, tmp_path, monkeypatch):
    monkeypatch.setenv("MOSES_ROOT", "/opt/my moses")
    text = schedule("shop", "--quick-at", "23:05", "--slow-on", "Sat")
    start = f"MOSES_ROOT='/opt/my moses' {sys.executable} -P -m freshmt -C {tmp_path}/shop"
    assert re.sub("freshmt-[0-9a-f]{8}", "ID", text).splitlines() == [
        f"5 23 * * * {start} quick --unattended # ID",
        f"0 3 * * 6 {start} slow --unattended # ID",
    ]


def test_any_folder_name_reaches_the_command(schedule, tmp_path):
    command = schedule(AWKWARD).splitlines()[0].split(maxsplit=5)[5]
    assert not re.search(r"(?<!\\)%|\\\\", command)
    for line in (command, command.replace("\\%", "%")):  # pasted into a shell; as cron passes it
        words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {line}"], text=True)
        assert words.splitlines()[-3:] == [str(tmp_path / AWKWARD), "quick", "--unattended"]


@pytest.mark.parametrize(("name", "cause"), [("a\nb", "control"), ("long/" * 200, "too long")])
def test_a_path_that_cron_cannot_hold(schedule, name, cause):
    assert cause in schedule(name, check=2)


def test_installing_keeps_every_other_line(schedule, stand_in, tmp_path):
    stand_in("crontab", '[ "$1" = - ] && exec cat > table; cat table')
    table, own = tmp_path / "table", b"MAILTO=me\n\n# caf\xe9\n0 1 * * * backup\n"
    other = schedule("other", "--install").partition("\n")[2].encode()
    table.write_bytes(own + table.read_bytes())
    schedule("shop", "--install")
    lines = schedule("shop", "--install", "--quick-at", "4:00").partition("\n")[2].encode()
    assert table.read_bytes() == own + other + lines
    schedule("shop", "--remove")
    assert table.read_bytes() == own + other


def test_a_crontab_that_cannot_be_read_is_not_replaced(schedule, stand_in, tmp_path):
    stand_in("crontab", '[ "$1" = - ] && exec cat > table; echo not allowed >&2; exit 1')
    assert "not allowed" in schedule("shop", "--install", check=1)
    assert not (tmp_path / "table").exists()


def test_systemd_units(schedule, stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    stand_in("systemctl", 'echo "$2" >> calls')
    schedule(AWKWARD, "--systemd", "--install")
    units = sorted((tmp_path / "systemd/user").iterdir())
    texts = [unit.read_text() for unit in units]
    assert rf"""-C "{tmp_path}/50%% o'\"ff \\%% \\\\ $$HOME #é" quick --unattended""" in texts[0]
    assert re.findall("OnCalendar=(.*)", "".join(texts)) == ["*-*-* 02:00:00", "Sun *-*-* 03:00:00"]
    if shutil.which("systemd-analyze"):
        done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
        assert (done.returncode, re.findall(".*freshmt-.*", done.stderr)) == (0, [])
    schedule(AWKWARD, "--systemd", "--remove")
    assert not any(unit.exists() for unit in units)
    assert {"enable", "disable"} < set((tmp_path / "calls").read_text().split())


@pytest.fixture
def many(schedule, tmp_path):
    def run(count, *args):
        for number in range(count):
            make_project(tmp_path / f"clients/c{number:02}")
        return schedule("elsewhere", "../clients", *args)

    return run


def times(text):
    return [" ".join(line.split()[:5]) for line in text.splitlines()]


def test_many_nights_are_staggered(many):
    assert times(many(2)) == ["0 2 * * *", "0 3 * * 0", "15 2 * * *", "15 3 * * 1"]
    late = many(2, "--slow-at", "23:30", "--slow-on", "sat", "--apart", "45")
    assert times(late)[1::2] == ["30 23 * * 6", "15 0 * * 0"]
    fifty = times(many(50))
    assert (len(set(fifty)), fifty[-2]) == (100, "55 5 * * *")


def test_many_are_installed_and_removed_together(many, schedule, stand_in, tmp_path):
    stand_in("crontab", '[ "$1" = - ] && exec cat > table; cat table')
    (tmp_path / "table").touch()
    other = schedule("other", "--install").partition("\n")[2]
    many(2, "--install")
    lines = many(3, "--install").partition("\n")[2]
    assert (tmp_path / "table").read_text() == other + lines
    shutil.rmtree(tmp_path / "clients/c02")
    schedule("elsewhere", "../clients", "../clients/c02", "--remove")
    assert (tmp_path / "table").read_text() == other


def test_the_servers_unit(many, schedule, stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("FRESHMT_API_KEY", "a-secret")
    stand_in("systemctl", 'echo "$@" >> calls')
    said = many(2, "--systemd", "--install", "--port", "81", "--memory", "2000")
    (unit,) = (tmp_path / "systemd/user").glob("*-serve.service")
    assert f"freshmt serve {tmp_path}/clients --port=81 --memory=2000\n" in unit.read_text()
    # Another server may be running, so it is the user who starts this one.
    assert unit.name in said
    assert unit.name not in (tmp_path / "calls").read_text()
    many(2, "--systemd", "--remove")
    assert unit.name in (tmp_path / "calls").read_text()
    assert not any((tmp_path / "systemd/user").iterdir())
    alone = schedule("shop", "--systemd")
    assert ("EnvironmentFile=%h" in alone, "a-secret" in alone) == (True, False)
