"""The report's plots, as SVG. They hold numbers and freshmt's own words, never a user's text."""

import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from freshmt.evaluate.effort.summary import Effort
from freshmt.evaluate.layouts.result import Comparison
from freshmt.evaluate.report.cycles import Built, Cycle
from freshmt.evaluate.report.novelty import Novelty
from freshmt.evaluate.report.streams import Stream

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_BLUE, _ORANGE, _GREEN, _PINK, _, _RED, _ = _COLOURS
_GREY = "#8a929c"
_KINDS = {"quick": _BLUE, "slow": _ORANGE, "tune": _GREEN}
_FAILED = {"refused": "X", "rolled back": "v"}
_STYLE = {
    "font.size": 9.5,
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8ebee",
    "xtick.color": "#4a525c",
    "ytick.color": "#4a525c",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    "lines.markersize": 5,
}
_MOST_BARS = 30
_LEAST_BLEU_RANGE = 4


def svg(draw: Callable[[Axes], None], height: float = 2.6) -> str:
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(4.7, height), layout="constrained")
        axes = figure.subplots()
        draw(axes)
        if labels := axes.get_legend_handles_labels()[1]:
            figure.legend(loc="outside upper left", ncols=min(len(labels), 3))
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def editing(axes: Axes, periods: Mapping[str, Effort]) -> None:
    names, efforts = list(periods), list(enumerate(periods.values()))
    measured = [(n, effort) for n, effort in efforts if not effort.estimated]
    estimated = [(n, effort.ter) for n, effort in efforts if effort.estimated]
    unedited = [(n, None if e.unedited is None else 100 * e.unedited) for n, e in efforts]
    _line(axes, [(n, effort.ter) for n, effort in measured], "o-", "TER", _BLUE)
    _line(axes, estimated, "D:", "TER, estimated", _PINK)
    _line(axes, unedited, "s-", "% unedited", _GREEN)
    step = -(-len(names) // 4)
    axes.set_xticks(range(len(names))[::step], names[::step])
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(0, axes.dataLim.ymax * 1.15 or 1))


def quality(axes: Axes, history: Sequence[Built]) -> None:
    released = [built for built in history if built.state not in _FAILED]
    gate_before = [(built.cycle, built.live_bleu) for built in history]
    _line(axes, [(b.cycle, b.test_bleu) for b in released], "s-", "test", _GREEN)
    _line(axes, [(b.cycle, b.gate_bleu) for b in released], "o-", "gate", _BLUE)
    _line(axes, gate_before, "_", "release before", _GREY, size=11)
    for state, shape in _FAILED.items():
        failed = [b for b in history if b.state == state]
        points = [(b.cycle, b.test_bleu if b.gate_bleu is None else b.gate_bleu) for b in failed]
        _line(axes, points, shape, state, _RED, size=7)
    _count_along(axes, "cycle", "BLEU")
    # A hundredth of a point must not fill the plot, and pass for a collapse.
    low, high = axes.get_ylim()
    spare = max(_LEAST_BLEU_RANGE - (high - low), 0) / 2
    axes.set_ylim(low - spare, high + spare)


def update_time(axes: Axes, cycles: Sequence[Cycle]) -> None:
    for kind, colour in _KINDS.items():
        points = [(cycle.id, cycle.seconds) for cycle in cycles if cycle.kind == kind]
        _line(axes, points, "o-" if kind == "quick" else "D", kind, colour)
    _count_along(axes, "cycle", "seconds")
    seconds = [max(cycle.seconds, 0.01) for cycle in cycles]
    axes.set(yscale="log", ylim=(min(seconds) / 2, max(seconds) * 2))
    _plain_numbers(axes.yaxis)


def stage_colours(cycles: Sequence[Cycle]) -> dict[str, str]:
    """The longest stages, in the order that they run."""
    totals: Counter[str] = Counter()
    for cycle in cycles:
        whole = sum(cycle.stages.values()) or 1
        totals.update({stage: seconds / whole for stage, seconds in cycle.stages.items()})
    longest = dict(totals.most_common(len(_COLOURS)))
    return dict(zip((stage for stage in totals if stage in longest), _COLOURS, strict=False))


def stage_time(axes: Axes, cycles: Sequence[Cycle], colours: dict[str, str]) -> None:
    cycles = cycles[-_MOST_BARS:]
    places, bottoms = range(len(cycles)), [0.0] * len(cycles)
    for stage, colour in (colours | {"other": _GREY}).items():
        heights = [
            sum(
                s for name, s in c.stages.items() if stage == (name if name in colours else "other")
            )
            for c in cycles
        ]
        if any(heights):
            axes.bar(places, heights, 0.7, bottom=bottoms, label=stage, color=colour)
            bottoms = [bottom + height for bottom, height in zip(bottoms, heights, strict=True)]
    step = -(-len(cycles) // 12)
    axes.set_xticks(places[::step], [str(cycle.id) for cycle in cycles[::step]])
    spare = max(0.6, (6 - len(cycles)) / 2)
    axes.set(xlabel="cycle", ylabel="seconds", xlim=(-spare, len(cycles) - 1 + spare))
    axes.set_ylim(0, max(bottoms) * 1.05 or 1)


def row_numbers(comparison: Comparison) -> dict[str, str]:
    """They tie a point to the table beside the plot, where names would run into each other."""
    plotted = (row.name for row in comparison.rows if row.cost)
    return {name: str(number) for number, name in enumerate(plotted, 1)}


def quality_for_cost(axes: Axes, comparison: Comparison) -> None:
    chosen = comparison.recommendation.row if comparison.recommendation else None
    seconds = [max(row.cost.cpu_seconds, 0.01) for row in comparison.rows if row.cost] or [1]
    kept: list[tuple[float, float | None]] = []
    numbers = row_numbers(comparison)
    for row in comparison.rows:
        if row.cost is None:
            axes.axhline(row.tuned.bleu, color=_GREY, linestyle=":", linewidth=1)
            at = (1, row.tuned.bleu), ("axes fraction", "data")
            axes.annotate(row.name, at[0], (0, 3), at[1], "offset points", ha="right", color=_GREY)
            continue
        place = max(row.cost.cpu_seconds, 0.01), row.tuned.bleu
        label = "recommended" if row.name == chosen else None
        axes.plot(*place, "o", color=_RED if label else _BLUE, markersize=14, label=label, zorder=3)
        number = numbers[row.name]
        axes.text(*place, number, color="white", ha="center", va="center_baseline", size=8)
        if row.not_retuned:
            kept.append((place[0], row.not_retuned.bleu))
            axes.vlines(*place, row.not_retuned.bleu, color=_GREY, linewidth=1)
    _line(axes, kept, "_", "not re-tuned", _GREY, size=20)
    axes.set(xlabel="CPU seconds for the update", ylabel="BLEU", xscale="log")
    axes.set_xlim(min(seconds) / 1.5, max(seconds) * 1.5)
    axes.margins(y=0.1)
    _plain_numbers(axes.xaxis)


def unknown_words(axes: Axes, batches: Sequence[Novelty]) -> None:
    _line(axes, [(each.cycle, 100 * each.unknown) for each in batches], "o", None, _PINK, size=6)
    _count_along(axes, "cycle", "% of source words")
    axes.set_ylim(0, max(100 * each.unknown for each in batches) * 1.15 or 1)


def perplexity(axes: Axes, batches: Sequence[Novelty]) -> None:
    _line(axes, [(each.cycle, each.perplexity) for each in batches], "o", None, _GREEN, size=6)
    _count_along(axes, "cycle", "perplexity")
    axes.set_ylim(0, max(each.perplexity or 0 for each in batches) * 1.15)


def learning_curve(axes: Axes, stream: Stream) -> None:
    _line(axes, [(part.last, part.bleu) for part in stream.curve], "o-", "learning", _BLUE)
    _line(axes, [(part.last, part.static_bleu) for part in stream.curve], "o--", "static", _GREY)
    _count_along(axes, "sentences translated", "BLEU of each stretch")


def _line(
    axes: Axes,
    points: Sequence[tuple[float, float | None]],
    shape: str,
    label: str | None,
    colour: str,
    size: float = 5,
) -> None:
    if known := [(x, y) for x, y in points if y is not None]:
        size /= 1 if len(known) < 60 else 2
        axes.plot(*zip(*known, strict=True), shape, label=label, color=colour, markersize=size)


def _count_along(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _plain_numbers(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())
