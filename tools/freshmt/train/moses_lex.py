"""Word translation tables, counted as train-model.perl counts them.

Moses's extract-lex is no substitute: it counts in floats, which round, and stop at 2**24.
"""

from collections import Counter
from pathlib import Path

from freshmt.errors import FreshmtError


def write_word_tables(source: Path, target: Path, links: Path, out_dir: Path) -> None:
    """Write lex.f2e and lex.e2f."""
    joint: Counter[tuple[bytes, bytes]] = Counter()
    with source.open("rb") as f_file, target.open("rb") as e_file, links.open("rb") as link_file:
        for number, lines in enumerate(zip(f_file, e_file, link_file, strict=True), 1):
            f_words, e_words, points = map(bytes.split, lines)
            linked = [(int(i), int(j)) for i, j in (point.split(b"-") for point in points)]
            if any(i >= len(f_words) or j >= len(e_words) for i, j in linked):
                raise FreshmtError(f"{links}, line {number}: a link lies outside its pair.")
            f_linked, e_linked = {i for i, _ in linked}, {j for _, j in linked}
            joint.update((f_words[i], e_words[j]) for i, j in linked)
            joint.update((f, b"NULL") for i, f in enumerate(f_words) if i not in f_linked)
            joint.update((b"NULL", e) for j, e in enumerate(e_words) if j not in e_linked)
    for given, name in enumerate(["lex.f2e", "lex.e2f"]):
        totals: Counter[bytes] = Counter()
        for pair, count in joint.items():
            totals[pair[given]] += count
        with (out_dir / name).open("wb") as file:
            file.writelines(
                b"%b %b %.7f\n" % (pair[1 - given], pair[given], count / totals[pair[given]])
                for pair, count in joint.items()
            )
