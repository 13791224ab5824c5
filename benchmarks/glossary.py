"""What a large glossary adds to the CPU time of a request, and whether it changes other text.

    python benchmarks/glossary.py PROJECT SENTENCES

It works on a copy of the project. The terms are phrases of one to three of the project's own
words, so a sentence has the first word of many. Those that a sentence has whole are left out.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import islice
from pathlib import Path

from freshmt.corpus.glossary import Glossary, add_terms
from freshmt.corpus.project import Project, open_project
from freshmt.engines.release import chosen_manifest
from freshmt.files import read_lines
from freshmt.formats.units import Unit
from freshmt.translate.pipeline import Translator, open_release


def made_up_terms(project: Project, count: int, skipped: int) -> list[str]:
    """Words come as often as in the corpus, but for the `skipped` commonest."""
    with project.ledger() as ledger:
        sources = [row[0] for row in ledger.db.execute("SELECT source FROM pairs")]
    counts = Counter(
        word for source in sources for word in source.lower().split() if word.isalpha()
    )
    words, weights = zip(*counts.most_common()[skipped:], strict=True)
    rng, terms = random.Random(1), dict[str, None]()
    while len(terms) < count:
        drawn = iter(rng.choices(words, weights, k=3 * count))
        terms |= dict.fromkeys(" ".join(islice(drawn, rng.randint(1, 3))) for _ in range(count))
    return list(terms)[:count]


def timed(translator: Translator, sentence: str) -> tuple[float, str]:
    start = time.process_time()
    (text,) = translator.translate([sentence])
    return time.process_time() - start, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--engine")
    parser.add_argument("--terms", type=int, default=50_000)
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--skip", type=int, default=100, help="commonest words, that no term has")
    args = parser.parse_args()
    sentences = list(islice(read_lines(args.sentences), args.lines))
    with tempfile.TemporaryDirectory() as scratch:
        project = open_project(shutil.copytree(args.project, Path(scratch, "p"), symlinks=True))
        release = chosen_manifest(project, args.engine, None).id
        with closing(open_release(project, release)) as translator:
            measure(project, translator, sentences, made_up_terms(project, args.terms, args.skip))


def measure(
    project: Project, translator: Translator, sentences: list[str], terms: list[str]
) -> None:
    start = time.process_time()
    with project.ledger() as ledger:
        with ledger.transaction():
            units = (Unit(term, "Begriff", line) for line, term in enumerate(terms, 1))
            add_terms(ledger, project.settings.source, "terms", units)
        print(f"Stored {len(terms):,} terms in {time.process_time() - start:.1f} s.")
        while found := {t.source for one in translator.translations(sentences) for t in one.terms}:
            ledger.db.executemany("DELETE FROM glossary_log WHERE source = ?", zip(found))
        left = ledger.db.execute("SELECT count(*) FROM glossary").fetchone()[0]
    glossary, seconds, changed = Glossary(project), [0.0, 0.0], 0
    for n, sentence in enumerate(sentences):
        texts = set()
        # Whichever goes second finds the caches warm.
        for is_on in (n % 2, 1 - n % 2):
            translator._glossary = glossary if is_on else None
            taken, text = timed(translator, sentence)
            seconds[is_on] += taken
            texts.add(text)
        changed += len(texts) > 1
    without, with_it = (1000 * one / len(sentences) for one in seconds)
    print(
        f"{left:,} terms that match nothing: {without:.2f} ms a request without, "
        f"{with_it:.2f} with ({with_it / without - 1:+.1%}); {changed} outputs changed."
    )


if __name__ == "__main__":
    main()
