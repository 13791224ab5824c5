"""A project driven through its command line, and an audit of what became of each pair."""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml
from sample_project import corpus_lines, megabytes

from freshmt.corpus.batches import read_pairs
from freshmt.formats.units import Pair
from freshmt.text.normalize import normalize


def add_data_arguments(parser: argparse.ArgumentParser, out_pairs: int, first: int) -> None:
    parser.add_argument("work", metavar="WORK", type=Path, help="a new folder")
    files = {"type": Path, "required": True, "metavar": "STEM"}
    parser.add_argument("--out", **files, help="out-of-domain text: STEM.en and STEM.fr, or .xz")
    parser.add_argument("--stream", **files, nargs="+", help="in-domain text, in order of arrival")
    parser.add_argument("--languages", nargs=2, default=["en", "fr"])
    parser.add_argument("--casing", default="truecase")
    parser.add_argument("--out-pairs", type=int, default=out_pairs)
    parser.add_argument("--first", type=int, default=first, help="in-domain pairs at the start")
    parser.add_argument("--night", type=int, default=100, help="pairs in a night")


def read_corpus(stems: Iterable[Path], languages: list[str]) -> Iterator[Pair]:
    for stem in stems:
        yield from zip(*(corpus_lines(stem, language) for language in languages), strict=True)


def key(pair: Iterable[str]) -> tuple[str, ...]:
    return tuple(normalize(text).casefold() for text in pair)


def expect(condition: object, fault: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {fault}")


def enter_mount_namespace(*flags: str) -> None:
    """Starts this script again where no other process sees what it mounts."""
    if "IN_MOUNT_NAMESPACE" not in os.environ:
        command = ["unshare", *flags, "--mount", sys.executable, *sys.argv]
        os.execvpe(command[0], command, os.environ | {"IN_MOUNT_NAMESPACE": "1"})


class Shop:
    """A small project, with a narrow beam and short tuning. `notify` writes outside it."""

    def __init__(self, root: Path, args: argparse.Namespace, **settings: object) -> None:
        self.root, self.work, self.languages = root.absolute(), args.work.absolute(), args.languages
        self.stream = read_corpus(args.stream, args.languages)
        self.delivered: list[Pair] = []
        self.root.mkdir(parents=True)
        settings |= dict(zip(("source", "target"), args.languages, strict=True))
        settings |= {
            "casing": args.casing,
            "search": {"pop_limit": 30, "stack": 30},
            "notify": 'cat >> "$NOTES"',
        }
        (self.root / "config.yaml").write_text(yaml.safe_dump(settings))
        out = list(islice(read_corpus([args.out], args.languages), args.out_pairs))
        self.run("add", *self.write(self.work / "out", out), "--domain", "out")
        self.run("add", *self.write(self.work / "first", self.take(args.first)))
        self.delivered += out

    def take(self, count: int) -> list[Pair]:
        pairs = list(islice(self.stream, count))
        expect(len(pairs) == count, "--stream has too few pairs")
        self.delivered += pairs
        return pairs

    def write(self, stem: Path, pairs: list[Pair]) -> list[Path]:
        """Dated long ago, so that the inbox does not take the files for unfinished."""
        stem.parent.mkdir(exist_ok=True)
        files = [Path(f"{stem}.{language}") for language in self.languages]
        for side, file in enumerate(files):
            file.write_text("".join(f"{pair[side]}\n" for pair in pairs), encoding="utf-8")
            os.utime(file, (1e9, 1e9))
        return files

    def start(self, *args: object) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [sys.executable, "-m", "freshmt", "-C", self.root, *map(str, args)],
            env=os.environ | {"NOTES": str(self.work / "notes.jsonl")},
            encoding="utf-8",
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )

    def finish(self, process: "subprocess.Popen[str]", *statuses: int, given: str = "") -> str:
        output, errors = process.communicate(given)
        expected = process.returncode in (statuses or [0]) and "Traceback" not in errors
        expect(expected, f"{process.args} exited {process.returncode}:\n{output}{errors}")
        self.errors = errors
        return output

    def run(self, *args: object) -> str:
        return self.finish(self.start(*args))

    def ask(self, *args: object) -> Any:
        return json.loads(self.run(*args, "--json"))

    def check_translates(self) -> None:
        source, _ = self.delivered[0]
        output = self.finish(self.start("translate", "--no-memory"), given=f"{source}\n")
        expect(output.strip() and key([output]) != key([source]), "the live release is no use")

    def notes(self) -> list[dict[str, Any]]:
        file = self.work / "notes.jsonl"
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []

    def megabytes(self) -> float:
        return megabytes(self.root)

    def in_live_release(self) -> dict[str, set[tuple[str, ...]]]:
        """The text of its training pairs and of its held-out sample."""
        lineage = json.loads((self.root / "live/smt/manifest.json").read_bytes())["lineage"]
        stored = {b.name: list(read_pairs(b.parent, b.name)) for b in self.root.glob("store/[!.]*")}
        trained = (
            stored[batch][row]
            for part in lineage["parts"].values()
            for batch, start, stop, skip in part
            for row in set(range(start, stop)) - set(skip)
        )
        sample = (stored[b][row] for role in ("dev", "gate") for b, row in lineage["sample"][role])
        return {"trained on": set(map(key, trained)), "held out": set(map(key, sample))}

    def replaced(self) -> set[tuple[str, ...]]:
        edits = self.ask("edits")
        return {key([e["source"], e["target"]]) for e in edits if e["state"] == "replaced"}

    def account(self, **other_fates: Iterable[Pair]) -> Counter[str]:
        """Every delivered pair is looked for by its text. One that is nowhere fails the run."""
        fates = self.in_live_release()
        for command, fate in (("retracted", "retracted"), ("set-aside", "set aside by cleaning")):
            fates[fate] = {key([row["source"], row["target"]]) for row in self.ask(command)}
        fates["refused by the gate"] = {
            key(pair)
            for batch in self.ask("status")["refused"]
            for pair in read_pairs(self.root / "store", batch)
        }
        fates |= {name.replace("_", " "): set(map(key, of)) for name, of in other_fates.items()}
        fates["replaced"] = self.replaced()
        fates["blank"] = {("", "")}
        counts = Counter(
            next((fate for fate, keys in fates.items() if pair in keys), "lost")
            for pair in map(key, self.delivered)
        )
        expect(not counts["lost"], f"pairs are lost: {counts}")
        for fate in ("held out", "retracted"):
            expect(not fates[fate] & fates["trained on"], f"pairs are {fate}, yet trained on")
        return counts
