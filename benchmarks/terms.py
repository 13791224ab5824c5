"""How many of a request's terms appear in its translation, and what they do to chrF++.

FILE has a JSON object on each line: {"source": ..., "target": ..., "terms": {source: target}}.
"""

import argparse
import json
import random
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import sacrebleu

from freshmt.corpus.project import open_project
from freshmt.engines import all_engines
from freshmt.engines.release import chosen_manifest
from freshmt.files import read_lines
from freshmt.text.spans import SpanFinder
from freshmt.translate.pipeline import Translation, Translator, open_release

BATCH = 64
SPANS = SpanFinder(())


class Line(NamedTuple):
    source: str
    target: str
    terms: dict[str, str]


def folded(text: str) -> str:
    """Without case or accents, and with a space for a hyphen."""
    letters = unicodedata.normalize("NFD", text.casefold().replace("-", " "))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def appears(term: str, text: str) -> bool:
    return term.casefold() in text.casefold()


def appears_shortened(term: str, text: str) -> bool:
    """Each word may lose its last two letters, down to four, and take any ending."""
    stems = (re.escape(word[: max(4, len(word) - 2)]) for word in folded(term).split())
    return re.search(r"\w* ".join(stems), folded(text)) is not None


def is_in_source(term: str, source: str) -> bool:
    """As whole words or with an English ending, outside protected spans."""
    for start, end, kind in SPANS.find(source):
        if kind != "number":
            source = source[:start] + "\0" * (end - start) + source[end:]
    words = []
    for word in folded(term).split():
        cut = re.escape(word[:-1])
        forms = [f"{re.escape(word)}(?:s|es|{re.escape(word[-1])}?(?:ed|ing))?"]
        forms += {"e": [f"{cut}(?:ed|ing)"], "y": [f"{cut}(?:ies|ied)"]}.get(word[-1], [])
        words.append(f"(?:{'|'.join(forms)})")
    return re.search(rf"(?<!\w){' '.join(words)}(?!\w)", folded(source)) is not None


def may_match(term: str, source: str) -> bool:
    """Far looser than any matching of terms, so that a batch is safe."""
    return all(word[:3] in folded(source) for word in re.findall(r"\w+", folded(term)))


def interferes(one: Line, other: Line) -> bool:
    return any(
        other.terms.get(source) != target
        and (source in other.terms or may_match(source, other.source))
        for source, target in one.terms.items()
    )


def batches(lines: Sequence[Line]) -> list[list[int]]:
    """Lines that can share one request, since none would take another's terms."""
    found: list[list[int]] = []
    for n, line in enumerate(lines):
        for batch in found:
            others = (lines[k] for k in batch)
            if len(batch) < BATCH and not any(
                interferes(line, other) or interferes(other, line) for other in others
            ):
                batch.append(n)
                break
        else:
            found.append([n])
    return found


def with_terms(translator: Translator, lines: Sequence[Line]) -> list[Translation]:
    found: dict[int, Translation] = {}
    for batch in batches(lines):
        terms = {source: target for n in batch for source, target in lines[n].terms.items()}
        sources = [lines[n].source for n in batch]
        found.update(zip(batch, translator.translations(sources, None, terms), strict=True))
    return [found[n] for n in range(len(lines))]


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits):4}/{len(hits)} {100 * sum(hits) / max(len(hits), 1):5.1f}%"


def report(name: str, lines: Sequence[Line], outputs: Sequence[str]) -> None:
    score = sacrebleu.corpus_chrf(outputs, [[line.target for line in lines]], word_order=2).score
    print(f"{name}: chrF++ {score:.2f}")
    rows = [
        (is_in_source(source, line.source), target, output)
        for line, output in zip(lines, outputs, strict=True)
        for source, target in line.terms.items()
    ]
    for label, chosen in ("in the source", [row for row in rows if row[0]]), ("all", rows):
        exact, short = ([f(*row[1:]) for row in chosen] for f in (appears, appears_shortened))
        print(f"  {label:14} as given {share(exact)}   shortened {share(short)}")


def names_from(sources: Sequence[str]) -> Iterator[Line]:
    """One or two words of each line, which an engine would rather translate, made into a name."""
    rng = random.Random(1)
    for source in sources:
        runs = re.finditer(
            rf"(?<!\S)[A-Za-z]{{3,}}{' [A-Za-z]{3,}' * rng.randrange(2)}(?![^\s,.])", source
        )
        spans = [(start, end) for start, end, _ in SPANS.find(source)]
        free = [
            r for r in runs if all(end <= r.start() or r.end() <= start for start, end in spans)
        ]
        if free:
            run = rng.choice(free)
            name = rng.choice([run[0].title(), run[0]])
            yield Line(source[: run.start()] + name + source[run.end() :], "", {name: ""})


def report_names(translator: Translator, sources: Sequence[str], show: bool) -> None:
    lines, kept = list(names_from(sources)), []
    for line, output in zip(lines, with_terms(translator, lines), strict=True):
        (name,) = line.terms
        uses = re.compile(rf"(?<!\w){name}(?!\w)").findall
        kept.append(len(uses(output.text)) >= len(uses(line.source)))
        if show and not kept[-1]:
            print(f"{name}\n    {line.source}\n    {output.text}")
    print(f"names left alone {share(kept)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("--engine", choices=all_engines())
    parser.add_argument(
        "--half",
        nargs="?",
        const="odd",
        choices=["even", "odd"],
        help="of the lines with terms, from 0: even to choose a method, odd (default) to report",
    )
    parser.add_argument("--names", type=Path, help="also make names of the words of these lines")
    parser.add_argument("--show", action="store_true", help="list the misses")
    args = parser.parse_args()
    rows = (json.loads(line) for line in read_lines(args.file))
    lines = [Line(row["source"], row["target"], row["terms"]) for row in rows if row.get("terms")]
    lines = lines[args.half == "odd" :: 2] if args.half else lines
    project = open_project(args.project)
    translator = open_release(project, chosen_manifest(project, args.engine, None).id)
    try:
        report("references", lines, [line.target for line in lines])
        report("without terms", lines, translator.translate([line.source for line in lines]))
        outputs = with_terms(translator, lines)
        report("with terms", lines, [output.text for output in outputs])
        print(f"lines repaired {share([bool(output.repairs) for output in outputs])}")
        for line, output in zip(lines, outputs, strict=True) if args.show else ():
            for source, target in line.terms.items():
                if is_in_source(source, line.source) and not appears(target, output.text):
                    print(f"{source} = {target}\n    {line.source}\n    {output.text}")
        if args.names:
            report_names(translator, list(read_lines(args.names)), args.show)
    finally:
        translator.close()


if __name__ == "__main__":
    main()
