"""A release's size, BLEU and decoding time beside those of an unpruned one, and Moses's sizes.

Both are built from the same alignments. Each is scored with the weights of both, which tells the
models' share from tuning's. The comparison with Moses needs MOSES_ROOT, built with cmph.
"""

import argparse
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import sacrebleu
import yaml
from sample_project import FRESHMT, INI, freshmt, megabytes
from stopwatch import timed

from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.files import read_lines

# By the feature's kind: all of the command but its input and its output.
COMPACT = {
    "PhraseDictionaryMemory": "processPhraseTableMin -nscores 4 -threads 1 -in {} -out {}",
    "LexicalReordering": "processLexicalTableMin -threads 1 -in {} -out {}",
    "KENLM": "build_binary -S 1G -q 8 -b 8 -a 22 trie {} {}",
}


def unpruned_copy(project: Path, copy: Path) -> Path:
    shutil.copytree(project, copy, symlinks=True)
    settings = yaml.safe_load((copy / "config.yaml").read_text())
    for section in ("table", "lm"):
        settings[section] = settings.get(section, {}) | {"prune": False}
    (copy / "config.yaml").write_text(yaml.safe_dump(settings))
    freshmt(copy, "slow", "--no-gate", "--engine", "smt")
    return copy


def show_scores(projects: dict[str, Path], source: Path, reference: Path, output: Path) -> None:
    inis = {name: read_ini(project / INI) for name, project in projects.items()}
    for tuned, weights in ((name, ini.weights) for name, ini in inis.items()):
        for name, project in projects.items():
            replace(inis[name], weights=weights).write(project / INI)
            translate = [*FRESHMT, "-C", project, "translate", "--no-memory"]
            used = timed(*translate, stdin=source, stdout=output)
            bleu = sacrebleu.corpus_bleu(list(read_lines(output)), [list(read_lines(reference))])
            print(f"{name:9} with the weights of {tuned:9}{bleu.score:6.2f} BLEU{used}", flush=True)


def show_sizes(name: str, folder: Path) -> None:
    parts = [f"{part.name} {megabytes(part):.1f}" for part in sorted(folder.glob("*/"))]
    print(f"{name}: {megabytes(folder):.1f} MB, of which {', '.join(parts)}", flush=True)


def compact_copy(project: Path, text: Path, copy: Path) -> Path:
    timed(*FRESHMT, "-C", project, "export", text)
    for feature in read_ini(text / "moses.ini").features:
        if feature.kind in COMPACT:
            (copy / feature.name).mkdir(parents=True)
            program, *words = COMPACT[feature.kind].split()
            files = iter([feature.options["path"], copy / feature.name / "model"])
            arguments = (next(files) if word == "{}" else word for word in words)
            timed(Path(os.environ["MOSES_ROOT"], "bin", program), *arguments)
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="has a live release, and nothing pending")
    parser.add_argument("source", type=Path, help="of a test set")
    parser.add_argument("reference", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        projects = {
            "pruned": shutil.copytree(args.project, work / "pruned", symlinks=True),
            "unpruned": unpruned_copy(args.project, work / "unpruned"),
        }
        for name, project in projects.items():
            show_sizes(name, project / "live/smt")
        show_scores(projects, args.source, args.reference, work / "output")
        for name, project in projects.items() if "MOSES_ROOT" in os.environ else ():
            compact = compact_copy(project, work / f"{name}-text", work / f"{name}-moses")
            show_sizes(f"{name}, in Moses's forms", compact)


if __name__ == "__main__":
    main()
