"""A seeded toy language pair, and the command line as a user runs it."""

import io
import json
import random
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout
from itertools import product

import yaml

from freshmt.cli.main import main
from freshmt.corpus.edits import record_edits
from freshmt.corpus.memory import Memory
from freshmt.corpus.project import open_project
from freshmt.formats.units import Origin, Unit
from freshmt.update.screening import screen_for

_WORDS = ["".join(letters) for letters in product("bdgklmnprstv", "aeiou", "lmnrs")]
_WORDS_IN_TOPIC = 24


def translation(word):
    return word[::-1] + "et"


def word(number):
    """A new word for each number. One with digits would be a protected span."""
    return "".join("abcdefghij"[int(digit)] for digit in str(number))


def pairs(count, seed, topic=0):
    """Distinct pairs. Each topic has its own words, and an adjective changes sides of its noun."""
    words = _WORDS[topic * _WORDS_IN_TOPIC : (topic + 1) * _WORDS_IN_TOPIC]
    nouns, adjectives, verbs = words[:12], words[12:18], words[18:]
    rng = random.Random(f"{seed} {topic}")
    made = {}
    while len(made) < count:
        source, target = [], []
        for clause in range(2):
            noun, adjective = rng.choice(nouns), rng.choice(adjectives)
            group = [adjective, noun] if rng.random() < 0.6 else [noun]
            verb = [] if clause else [rng.choice(verbs)]
            source += ["the", *group, *verb]
            target += ["le", *map(translation, [*reversed(group), *verb])]
        made[" ".join(source).capitalize() + "."] = " ".join(target).capitalize() + "."
    return list(made.items())


def freshmt(folder, *args, stdin=None, check=0, env=None):
    done = subprocess.run(
        [sys.executable, "-m", "freshmt", "-C", folder, *map(str, args)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=env,
        timeout=900,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert check is None or done.returncode == check, done.stdout + done.stderr
    return done


def make_project(folder, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    usual = {"source": "en", "target": "fr", "tuning": {"iterations": 1}}
    # The toy words are in no language, and tests of the gate need bad pairs to get in.
    cleaning = {"screen": False} | settings.get("cleaning", {})
    configure(folder, **usual | settings | {"cleaning": cleaning})
    return folder


def configure(folder, **settings):
    config = folder / "config.yaml"
    before = yaml.safe_load(config.read_text()) if config.exists() else {}
    config.write_text(yaml.safe_dump(before | settings))


def copy_project(original, folder):
    return shutil.copytree(original, folder, symlinks=True)


def write_pairs(folder, some_pairs):
    files = folder / "input.en", folder / "input.fr"
    for file, lines in zip(files, zip(*some_pairs, strict=True), strict=True):
        file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return files


def add(folder, some_pairs, *flags):
    """Returns the batch's id."""
    return ask(folder, "add", *write_pairs(folder, some_pairs), *flags)["batch"]


def send(folder, source, target, **origin):
    """As the server stores a post-edit. Returns the receipt."""
    project = open_project(folder)
    with project.ledger() as ledger:
        edit = Unit(source, target, 0, origin=Origin(**origin))
        return record_edits(project, ledger, [edit], screen_for(project))[0]


def recall(folder, source):
    """What the server's memory answers."""
    with open_project(folder).ledger() as ledger:
        return Memory(ledger).recall([source]).get(source)


def ask(folder, *args, check=0):
    """A command's JSON answer. It runs in this process if it can, which spares its start-up."""
    if threading.current_thread() is not threading.main_thread():
        return json.loads(freshmt(folder, *args, "--json", check=check).stdout)
    handler = signal.getsignal(signal.SIGTERM)
    try:
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
            status = main(["-C", str(folder), *map(str, args), "--json"])
    finally:
        signal.signal(signal.SIGTERM, handler)
    assert check is None or status == check, output.getvalue() + errors.getvalue()
    return json.loads(output.getvalue())


def bleu(folder, some_pairs, *flags):
    return ask(folder, "evaluate", *write_pairs(folder, some_pairs), *flags)["bleu"]
