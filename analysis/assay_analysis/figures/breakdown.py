"""Where the time goes, kernel by kernel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..export import Row
from ..hover import hover
from ..naming import rounded
from ..results import Results, at, by, grouped
from .canvas import MAX_BARS_OF_AN_EXPERIMENT, annotate_bars, bar_panels, fitted, label_x, pages
from .plot import Plot, datum, make_plot
from .scores import draw_trial_dots
from .styles import Style, part_style

PARTS = {
    "ddot": "dot products",
    "waxpby": "vector updates",
    "spmv": "SpMV",
    "mg": "multigrid",
    "trsm": "TRSM",
    "convert": "conversion",
    "product": "FP64 GEMV",
    "halo": "halo exchange",
    "all_reduce": "all-reduce",
}
# The kernels in the order of their styles, so that a kernel looks the same in every figure.
HPCG_PARTS = ("multigrid", "dot products", "SpMV", "vector updates")
LU_PARTS = ("update", "panel", "TRSM", "swap", "broadcast", "solve", "conversion", "FP64 GEMV")


@dataclass(frozen=True)
class Breakdown:
    """Where the time went in a configuration's typical run. Times are sums over the timed part."""

    row: Row
    total_s: float
    parts: dict[str, Any]
    # HPCG's timed iterations, if the record determines them.
    iterations: int | None


def kernel_times(record: Any) -> dict[str, float]:
    if not record["benchmark"].startswith(("hpcg", "hpl")):
        return {}  # STREAM times its kernels separately, and a burn-in has only one kernel.
    times = {}
    for kernel, entry in (at(record, "kernels") or {}).items():
        levels = at(entry, "levels") or []
        times.update(
            {f"multigrid level {i}": at(level, "time_s") for i, level in enumerate(levels)}
        )
        if not levels:
            times[PARTS.get(kernel, kernel)] = at(entry, "time_s")
    times = {part: float(time) for part, time in times.items() if time is not None}
    return times if len(times) > 1 else {}


def families(
    results: Results, parts_of: Callable[[Any], dict[str, Any]], needs_iterations: bool = False
) -> Iterator[tuple[Sequence[Breakdown], list[str]]]:
    """Yields each figure's bars, with notes on the configurations that it leaves out."""

    def sentence(text: str, programs: set[Any]) -> str:
        return f"{text}: {', '.join(sorted(map(str, programs)))}." if programs else ""

    for rows in grouped(results.detailed, by("benchmark")):
        rows.sort(
            key=lambda row: (
                row.get("ranks", 0),
                row.get("equations", row.get("n", 0)),
                row["is_external"],
            )
        )
        bars = []
        for row in rows:
            run = results.typical_run(row)
            if run.get("total_s") and (parts := parts_of(results.typical(row))):
                bars.append(Breakdown(row, run["total_s"], parts, run.get("timed_iterations")))
        absent = {row.get("program") for row in rows} - {bar.row.get("program") for bar in bars}
        scored = sum(row["benchmark"] == rows[0]["benchmark"] for row in results.scored)
        notes = [
            "Of the configurations on curves, only the ends are shown." * (len(rows) < scored),
            sentence("Not reported by", absent),
        ]
        if needs_iterations and rows[0]["benchmark"] == "hpcg":
            unknown = {bar.row.get("program") for bar in bars if not bar.iterations}
            notes.append(sentence("Left out, as the number of iterations is unknown", unknown))
            bars = [bar for bar in bars if bar.iterations]
        for page in pages(bars, MAX_BARS_OF_AN_EXPERIMENT):
            yield page, notes


def kernel_styles(bars: Sequence[Breakdown]) -> dict[str, Style]:
    """The levels of the multigrid are lighter shades of the whole multigrid."""
    known = HPCG_PARTS if bars[0].row["benchmark"] == "hpcg" else LU_PARTS
    parts = list(dict.fromkeys(part for bar in bars for part in bar.parts))
    order = list(dict.fromkeys([*known, *(part.partition(" level ")[0] for part in parts)]))
    styles = {}
    for part in parts:
        kernel, _, level = part.partition(" level ")
        lightness = min(1, 0.32 * int(level) - 0.3) if level.isdigit() else 0
        styles[part] = part_style(order.index(kernel), lightness)
    return styles


def draw_stacks(
    axes: Axes, bars: Sequence[Breakdown], names: Sequence[str], scales: Sequence[float], unit: str
) -> None:
    """Draws each bar's times, multiplied by its scale. A bar with a scale of zero is left out."""
    lefts = [0.0] * len(bars)
    for part, style in kernel_styles(bars).items():
        places = [i for i, bar in enumerate(bars) if part in bar.parts and scales[i]]
        widths = [scales[i] * bars[i].parts[part] for i in places]
        if places:
            axes.barh(places, widths, 0.72, [lefts[i] for i in places], **style, label=part)
        for i, width in zip(places, widths):
            text = f"{names[i]}\n{part}: {rounded(width)}{unit}"
            hover(axes, lefts[i] + width / 2, i, text, width, 0.72)
            lefts[i] += width


def kernel_plot(results: Results, bars: Sequence[Breakdown], notes: Sequence[str]) -> Plot:
    names = results.naming.labels([results.settings(bar.row) for bar in bars])
    has_iterations = any(bar.iterations for bar in bars)
    places = range(len(bars))

    def draw(title: str) -> Figure:
        figure, stack = bar_panels(title, names, places, 1 + has_iterations, 0)
        width = 0.32 if has_iterations and fitted(100) >= 80 else 0.6
        draw_stacks(stack[-1], bars, names, [100 / bar.total_s for bar in bars], "%")
        stack[-1].set_xlim(0, max(100, stack[-1].dataLim.xmax))
        overlaps = any(sum(bar.parts.values()) > 1.05 * bar.total_s for bar in bars)
        label_x(stack[-1], "Share of the timed part (%)" + "; phases overlap" * overlaps, width)
        if has_iterations:
            scales = [1000 / bar.iterations if bar.iterations else 0 for bar in bars]
            draw_stacks(stack[0], bars, names, scales, " ms per iteration")
            trials = [results.trials(bar.row, "total_s_per_iteration") for bar in bars]
            draw_trial_dots(stack[0], places, [[1000 * t for t in times] for times in trials])
            totals = [scale * bar.total_s for scale, bar in zip(scales, bars)]
            annotate_bars(stack[0], places, [rounded(t) if t else "unknown" for t in totals])
            stack[0].set_xlim(0, 1.04 * stack[0].dataLim.xmax)
            label_x(stack[0], "Time per iteration (ms)", width)
        return figure

    first_notes = [
        "Each bar is the trial with the median score.",
        "Dots are the total times of all trials." * has_iterations,
        "A kernel's time includes its communication. Phases that overlap add up to over 100%.",
    ]
    data = [
        datum(bar.row, label, kernel=part, time_s=time_s, total_s=bar.total_s)
        | ({"time_s_per_iteration": time_s / bar.iterations} if bar.iterations else {})
        for bar, label in zip(bars, names)
        for part, time_s in bar.parts.items()
    ]
    subject = f"time {'per iteration ' * has_iterations}by kernel"
    return make_plot(results, "kernel-times", subject, draw, data, [*first_notes, *notes])


def without_levels(bar: Breakdown) -> Breakdown:
    parts: dict[str, float] = {}
    for part, time_s in bar.parts.items():
        kernel = part.partition(" level ")[0]
        parts[kernel] = parts.get(kernel, 0) + time_s
    return replace(bar, parts=parts)


def kernel_plots(results: Results) -> Iterator[Plot]:
    for bars, notes in families(results, kernel_times):
        # The bars can be compared only if all of them split the multigrid by level, or none does.
        if any(PARTS["mg"] in bar.parts for bar in bars):
            bars = list(map(without_levels, bars))
        yield kernel_plot(results, bars, notes)
