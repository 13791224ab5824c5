"""Test BLEU of each layout after a slow update on OUT and IN1, and a quick one on IN2.

DATA holds out, in1, in2, dev and test, each as NAME.SOURCE and NAME.TARGET.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml


def freshmt(project: Path, *args: object) -> Any:
    command = [sys.executable, "-m", "freshmt", "-C", project, *map(str, args), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("work", metavar="WORK", type=Path, help="a new folder for the projects")
    parser.add_argument("--languages", nargs=2, default=["en", "fr"])
    parser.add_argument("--layouts", nargs="+", default=["3-tables", "in-out", "old-new", "batch"])
    parser.add_argument("--toolchain", default="embedded")
    args = parser.parse_args()

    def add(project: Path, name: str, *flags: str) -> None:
        freshmt(project, "add", *(args.data / f"{name}.{side}" for side in args.languages), *flags)

    earlier = None
    for layout in args.layouts:
        project = args.work / layout
        project.mkdir(parents=True)
        if earlier:  # Outputs are named by content, so the layouts share what they can.
            shutil.copytree(earlier / "models", project / "models", copy_function=os.link)
        settings = dict(zip(("source", "target"), args.languages, strict=True))
        settings |= {"layout": layout, "toolchain": args.toolchain, "casing": "lower", "reserve": 0}
        settings |= {"held_out": {"dev": 0, "gate": 0}, "moses": {"decoder": "moses2"}}
        (project / "config.yaml").write_text(yaml.safe_dump(settings))
        add(project, "out", "--domain", "out")
        add(project, "in1")
        freshmt(project, "slow")
        add(project, "in2")
        add(project, "dev", "--role", "dev")
        add(project, "test", "--role", "test")
        scores = freshmt(project, "quick", "--tune")["results"][0]["scores"]["test"]
        print(f"{layout}: BLEU {scores['bleu']:.2f}, chrF {scores['chrf']:.2f}", flush=True)
        earlier = project


if __name__ == "__main__":
    main()
