"""How often inline tags come through a translation whole, and lie round the right words."""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from freshmt.corpus.project import open_project
from freshmt.engines import all_engines
from freshmt.engines.release import chosen_manifest
from freshmt.files import read_lines
from freshmt.text.markup import TAG
from freshmt.translate.pipeline import open_release


class Element(NamedTuple):
    tag: str
    words: str


def plain(text: str) -> str:
    return " ".join(TAG.sub("", text).split())


def elements(text: str) -> list[Element] | None:
    """None if the tags do not nest."""
    found: list[Element] = []
    unclosed: list[re.Match[str]] = []
    for tag in TAG.finditer(text):
        if tag[0].startswith("</"):
            if not unclosed or unclosed[-1]["name"] != tag["name"]:
                return None
            opening = unclosed.pop()
            found.append(Element(opening[0], plain(text[opening.end() : tag.start()])))
        elif tag["name"] and not tag[0].endswith("/>"):
            unclosed.append(tag)
    return None if unclosed else found


def is_well_formed(source: str, output: str) -> bool:
    theirs, ours = (Counter(tag[0] for tag in TAG.finditer(text)) for text in (source, output))
    return theirs == ours and elements(output) is not None


def held_words(reference: str, output: str) -> Counter[str]:
    """The words of each of the reference's pairs, as often as the output holds them whole."""
    held: Counter[str] = Counter()
    for _, words in elements(reference) or ():
        whole = rf"(?<!\w){re.escape(words)}(?!\w)"
        if words and held[words] < len(re.findall(whole, plain(output))):
            held[words] += 1
    return held


def missed_words(reference: str, output: str) -> Counter[str]:
    tagged = Counter(element.words for element in elements(output) or ())
    return held_words(reference, output) - tagged


def same_tags(reference: str, output: str) -> int:
    """A lower bound: a reference may keep the source's order of tags where its words change it."""
    same = Counter(elements(reference)) & Counter(elements(output))
    return (Counter(words for _, words in same.elements()) & held_words(reference, output)).total()


def report(name: str, rows: Sequence[tuple[str, str, str]]) -> None:
    formed = sum(is_well_formed(source, output) for source, _, output in rows)
    held = sum(held_words(*row[1:]).total() for row in rows)
    missed = sum(missed_words(*row[1:]).total() for row in rows)
    same = sum(same_tags(*row[1:]) for row in rows)
    print(
        f"{name:12} well formed {share(formed, len(rows))}  exact {share(held - missed, held)}"
        f"  with the reference's tag {share(same, held)}"
    )


def share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):6.1%} ({part:3} of {whole:3})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("data", type=Path, help="a folder of tagged files: NAME.en, NAME.de")
    parser.add_argument("--engine", choices=all_engines(), required=True)
    parser.add_argument("--show", action="store_true", help="list the misplaced pairs")
    args = parser.parse_args()
    project = open_project(args.project)
    translator = open_release(project, chosen_manifest(project, args.engine, None).id)
    try:
        for path in sorted(args.data.glob(f"*.{project.settings.source}")):
            references = read_lines(path.with_suffix(f".{project.settings.target}"))
            lines = enumerate(zip(read_lines(path), references, strict=True), 1)
            tagged = {number: pair for number, pair in lines if TAG.search(pair[0])}
            outputs = translator.translate([source for source, _ in tagged.values()])
            rows = {
                number: (*pair, getattr(output, "text", output))
                for (number, pair), output in zip(tagged.items(), outputs, strict=True)
            }
            report(path.stem, list(rows.values()))
            report("  odd lines", [row for number, row in rows.items() if number % 2])
            report("  even lines", [row for number, row in rows.items() if not number % 2])
            for number, row in rows.items() if args.show else ():
                if missed := list(missed_words(*row[1:])):
                    print(f"{path.name}:{number}: {missed}\n    {row[0]}\n    {row[2]}")
    finally:
        translator.close()


if __name__ == "__main__":
    main()
