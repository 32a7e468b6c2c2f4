"""Configurations side by side, with a bar for each and a dot for each trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..export import Row
from ..hover import hover
from ..naming import quantity, rounded, shared, variables_of
from ..results import Results, by, grouped
from .canvas import (
    MAX_BARS,
    MAX_BARS_OF_AN_EXPERIMENT,
    annotate_bars,
    bar_axes,
    bar_places,
    label_x,
    pages,
)
from .lines import trials_text, unit_suffix, value_text
from .plot import Plot, datum, make_plot
from .styles import bar_styles


@dataclass(frozen=True)
class Bars:
    kind: str
    subject: str
    note: str = ""
    # Whether each bar is also given as a multiple of the first bar of its group.
    has_ratios: bool = True
    # The column to draw, its axis label and its unit. The default is the metric.
    column: str = ""
    axis: str = ""
    unit: str = ""


BARS = {
    bars.kind: bars
    for bars in (
        Bars("programs", "by program", "Each is a program's fastest configuration for its work."),
        Bars(
            "cpu-gpu",
            "on the CPU and the GPU",
            "Each is the fastest configuration for equal work on as many nodes.",
        ),
        Bars("kernels", "kernel sets"),
        Bars(
            "smoothers",
            "smoothers",
            "Each smoother's rate counts its own operations, so read it with the convergence.",
            has_ratios=False,
        ),
        Bars("shortcuts", "shortcuts"),
        Bars("precisions", "precisions"),
        Bars("scores", "scores", has_ratios=False),
    )
}
ENERGY = Bars(
    "energy",
    "energy efficiency",
    "The energy is that of the GPUs in a GPU run, and of the processors and their memory in a CPU "
    "run.",
    has_ratios=False,
    column="gflop_per_j",
    axis="Energy efficiency (GFLOP/J)",
    unit=" GFLOP/J",
)


def draw_trial_dots(axes: Axes, places: Sequence[float], trials: Sequence[Sequence[float]]) -> None:
    if dots := [(value, place) for place, values in zip(places, trials) for value in values]:
        axes.plot(*zip(*dots), "o", color="k", mfc="w", mew=0.7, markersize=3.5)


def bar_plot(results: Results, bars: Bars, groups: Sequence[Sequence[Row]]) -> Plot:
    rows = [row for group in groups for row in group]
    settings = [results.settings(row) for row in rows]
    places = bar_places(groups)
    names = results.naming.labels(settings)
    column = bars.column or rows[0]["metric"]
    # Small runs would vanish beside large ones.
    is_per_node = column == "score" and len({row.get("nodes", 1) for row in rows}) > 1
    divisors = [row.get("nodes", 1) if is_per_node else 1 for row in rows]
    all_trials = [
        [value / divisor for value in results.trials(row, column)]
        for row, divisor in zip(rows, divisors)
    ]
    medians = [row["medians"][column] / divisor for row, divisor in zip(rows, divisors)]
    ratios = [row.get("ratio") if bars.has_ratios else None for row in rows]
    axis = bars.axis or quantity(column, rows[0], " per node" * is_per_node)
    unit = bars.unit or unit_suffix(rows[0]) + " per node" * is_per_node

    def draw(title: str) -> Figure:
        figure, axes = bar_axes(title, names, places)
        styles = bar_styles(results.naming, settings)
        for place, name, median, trials, style in zip(places, names, medians, all_trials, styles):
            axes.barh(place, median, 0.72, **style)
            text = f"{name}\n{value_text(median, unit, trials)}"
            hover(axes, median / 2, place, text, median, 0.72)
        draw_trial_dots(axes, places, all_trials)
        multiples = [f" ({rounded(ratio)}×)" if ratio else "" for ratio in ratios]
        annotate_bars(axes, places, [rounded(m) + text for m, text in zip(medians, multiples)])
        label_x(axes, axis, 0.6)
        if not 0.1 < max(medians) < 1e5:
            axes.locator_params("x", nbins=3)  # Such numbers have long labels.
        return figure

    data = [
        datum(row, label, median=median, quantity=axis, trials=trials_text(trials))
        | ({"ratio": ratio or 1} if bars.has_ratios else {})
        for row, label, median, trials, ratio in zip(rows, names, medians, all_trials, ratios)
    ]
    notes = [
        "Bars and numbers are medians, and dots are trials.",
        "A ratio is to the first bar of its group." * any(ratios),
        bars.note,
    ]
    qualifier = rows[0]["backend_slug"] * (bars.kind == "programs")
    return make_plot(results, bars.kind, bars.subject, draw, data, notes, qualifier=qualifier)


def bar_plots(results: Results, bars: Bars, groups: Sequence[Sequence[Row]]) -> Iterator[Plot]:
    is_one_experiment = "experiment" in shared(results.configurations)
    max_bars = MAX_BARS_OF_AN_EXPERIMENT if is_one_experiment else MAX_BARS
    parts = [part for group in groups for part in pages(group, max_bars)]
    for page in pages(parts, max_bars // max(map(len, parts))):
        yield bar_plot(results, bars, page)


def comparison_plots(results: Results, chart: Row) -> Iterator[Plot]:
    groups = [
        [row | {"ratio": ratio} for row, ratio in zip(results.rows(ids), [None, *ratios[1:]])]
        for ids, ratios in zip(chart["groups"], chart["ratios"])
    ]
    rows = [row for group in groups for row in group]
    bars = BARS[chart["kind"]]
    if bars.kind == "cpu-gpu" and any(map(results.naming.is_portable, rows)):
        bars = replace(bars, subject="on each backend")
    if chart["is_selection"]:
        same = shared([results.settings(row) for row in rows])
        point = results.naming.describe(same, ("backend", "nodes", *variables_of(same)))
        bars = replace(bars, subject=f"{bars.subject}: {point}" if point else bars.subject)
    notes = [
        bars.note,
        "Only the far end of each curve, or the best cell of each heat map, is shown."
        * chart["is_selection"],
        "A log seldom names its hardware, so make sure that it is the same."
        * (bars.kind == "programs" and any(row["is_imported"] for row in rows)),
    ]
    yield from bar_plots(results, replace(bars, note=" ".join(filter(None, notes))), groups)


def energy_plots(results: Results) -> Iterator[Plot]:
    """An experiment gets the figure if it compares ways or scales of solving one problem."""
    rows = [row for row in results.detailed if ENERGY.column in row["medians"]]
    for family in grouped(rows, by("benchmark")):
        compares = any(len(same) > 1 for same in grouped(family, by("equations", "n")))
        compares |= len(grouped(family, by("resources"))) > 1
        if compares or results.is_only_experiment(family[0]["benchmark"]):
            yield from bar_plots(results, ENERGY, [family])
