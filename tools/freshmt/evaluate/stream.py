"""How well any engine learned from a stream of post-edits, against the same engine left static."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from freshmt.errors import counted
from freshmt.evaluate.bootstrap import compare
from freshmt.evaluate.metrics import bleu, evaluate

_CURVE_POINTS = 10
_SHORTEST_STRETCH = 50
_WORD = re.compile(r"\w+")


def stream_report(
    translations: Sequence[str],
    static: Sequence[str],
    post_edits: Sequence[str],
    *,
    lowercase: bool,
    language: str,
) -> dict[str, Any]:
    """`evaluate`'s keys, and `sentences`, `static`, `gain`, `p_better`, `curve` and `corrected`."""
    options: dict[str, Any] = {"lowercase": lowercase, "language": language}
    report = evaluate(translations, post_edits, **options)
    baseline = report if translations == static else evaluate(static, post_edits, **options)
    size = len(post_edits)
    points = max(1, min(_CURVE_POINTS, size // _SHORTEST_STRETCH))
    curve = [
        {
            "first": start + 1,
            "last": end,
            "bleu": bleu(translations[start:end], post_edits[start:end], **options),
            "static_bleu": bleu(static[start:end], post_edits[start:end], **options),
        }
        for start, end in pairwise(size * point // points for point in range(points + 1))
    ]
    return report | {
        "sentences": size,
        "static": {metric: baseline[metric] for metric in ("bleu", "chrf", "ter")},
        "gain": report["bleu"] - baseline["bleu"],
        "p_better": compare(translations, static, post_edits, seed=1, **options).p_better,
        "curve": curve,
        "corrected": _corrected_words(translations, static, post_edits, lowercase),
    }


def without_repeats(
    sources: Sequence[str],
    translations: Sequence[str],
    static: Sequence[str],
    post_edits: Sequence[str],
    **options: Any,
) -> dict[str, Any]:
    """The gain on the lines whose source has not come before."""
    firsts: dict[str, int] = {}
    for line, source in enumerate(sources):
        firsts.setdefault(source, line)
    ours, theirs, wanted = (
        [lines[line] for line in firsts.values()] for lines in (translations, static, post_edits)
    )
    return {
        "sentences": len(firsts),
        "gain": bleu(ours, wanted, **options) - bleu(theirs, wanted, **options),
        "p_better": compare(ours, theirs, wanted, seed=1, **options).p_better,
    }


def describe(report: dict[str, Any]) -> str:
    """The report as text for a terminal."""
    lines = [counted(report["sentences"], "sentence"), f"{'':14}{'adapted':>8}{'static':>8}"]
    for label, metric in ("BLEU", "bleu"), ("chrF", "chrf"), ("TER", "ter"):
        lines.append(f"{label:14}{report[metric]:8.1f}{report['static'][metric]:8.1f}")
    gain = "{gain:+.1f} BLEU, p = {p_better:.3f}".format_map
    lines.append(f"Gain {gain(report)}")
    firsts = report.get("without_repeats")
    if firsts and (repeats := report["sentences"] - firsts["sentences"]):
        lines.append(f"Without the {repeats:,} repeated sources: {gain(firsts)}")
    lines += ["", "BLEU by line"]
    for point in report["curve"]:
        stretch = f"{point['first']}-{point['last']}"
        lines.append(f"{stretch:14}{point['bleu']:8.1f}{point['static_bleu']:8.1f}")
    if words := report["corrected"]["words"]:
        right, static_right = (report["corrected"][key] for key in ("right", "static_right"))
        lines.append(
            f"\nOf {counted(words, 'word')} corrected once and needed again, {right / words:.0%} "
            f"were right the next time (static: {static_right / words:.0%})."
        )
    return "\n".join([*lines, report["signature"]])


def next_uses(
    translations: Sequence[str], post_edits: Sequence[str], lowercase: bool
) -> Iterator[tuple[str, int, int]]:
    """Each corrected word, the line of its first correction, and the next post-edit that has it.

    A word is corrected when a post-edit has it and the translation did not.
    """
    corrected: set[str] = set()
    waiting: dict[str, int] = {}
    for line, texts in enumerate(zip(translations, post_edits, strict=True)):
        ours, wanted = (_words(text, lowercase) for text in texts)
        yield from ((word, waiting.pop(word), line) for word in wanted if word in waiting)
        waiting |= dict.fromkeys(wanted - ours - corrected, line)
        corrected |= wanted - ours


def _corrected_words(
    translations: Sequence[str], static: Sequence[str], post_edits: Sequence[str], lowercase: bool
) -> dict[str, int]:
    counts = {"words": 0, "right": 0, "static_right": 0}
    for word, _, line in next_uses(translations, post_edits, lowercase):
        counts["words"] += 1
        counts["right"] += word in _words(translations[line], lowercase)
        counts["static_right"] += word in _words(static[line], lowercase)
    return counts


def _words(text: str, lowercase: bool) -> set[str]:
    return set(_WORD.findall(text.lower() if lowercase else text))
