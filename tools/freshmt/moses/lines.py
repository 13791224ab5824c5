"""Line counts: many of Moses's programs exit 0 after losing lines."""

from pathlib import Path

from freshmt.errors import FreshmtError


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def common_length(*paths: Path) -> int:
    """The number of lines in files that must have one line for each pair."""
    counts = [count_lines(path) for path in paths]
    if len(set(counts)) > 1:
        sizes = ", ".join(f"{path} has {n:,}" for path, n in zip(paths, counts, strict=True))
        raise FreshmtError(f"These files should have the same number of lines, but {sizes}.")
    return counts[0]
