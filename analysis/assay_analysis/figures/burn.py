"""Each device's rate during a burn-in, with its temperature, power and clock if they were read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from ..export import Row
from ..hover import hover
from ..naming import rounded
from ..results import Results, at
from .canvas import new_figure
from .plot import Plot, datum, make_plot
from .styles import MAX_LINES, Style, plain_line_style

MAX_HOVERS_OF_A_LINE = 40
GREY: Style = {"color": "0.7", "lw": 0.5, "zorder": 1.9, "label": "others"}
MAX_GREY_LINES = 64
PANELS = {
    "gflop_per_s": "Rate (GFLOP/s)",
    "temperature_c": "Temperature (°C)",
    "power_w": "Power (W)",
    "clock_mhz": "Clock (MHz)",
    "errors": "Errors so far",
}


@dataclass(frozen=True)
class Trace:
    label: str
    # Faulty devices sort first, then slow ones.
    order: tuple[bool, float]
    # Times and values, by panel.
    series: dict[str, tuple[list[float], list[float | None]]]


def traces_of(run: Row, record: Any, trial: str) -> Iterator[Trace]:
    # GPUs of different hosts can have the same UUID.
    sensors: dict[Any, Any] = {
        (at(d, "host"), at(d, "id")): at(d, "samples")
        for d in at(record, "telemetry/devices") or []
    }
    for device in at(record, "devices") or []:
        readings = sensors.get((at(device, "host"), at(device, "uuid")), {})
        series = {
            panel: (samples["time_s"], samples[panel])
            for samples in (at(device, "samples"), readings)
            for panel in PANELS
            if any(at(samples, panel) or [])
        }
        if "gflop_per_s" not in series:
            continue
        index, verdict = at(device, "index"), at(device, "verdict")
        parts = [f"host {at(device, 'host')}"]
        # Earlier releases gave an OpenCL CPU device an index too.
        if index is not None and run.get("gpus") != 0:
            parts.append(f"GPU {index}")
        elif run.get("ranks", 1) > 1:
            parts.append(f"rank {at(device, 'rank')}")
        is_healthy = verdict in ("ok", None)
        label = ", ".join(filter(None, [*parts, trial, "" if is_healthy else verdict]))
        yield Trace(label, (is_healthy, at(device, "gflop_per_s") or 0), series)


def burn_plot(results: Results, row: Row, traces: list[Trace]) -> Plot:
    if len(traces) > MAX_LINES:
        traces.sort(key=lambda trace: trace.order)
    count = len(traces)
    traces[MAX_LINES:] = traces[MAX_LINES :: math.ceil(count / MAX_GREY_LINES)]
    panels = [panel for panel in PANELS if any(panel in trace.series for trace in traces)]

    def draw(title: str) -> Figure:
        figure = new_figure(title, 1.8 + 1.3 * len(panels))
        stack = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for axes, panel in zip(stack, panels):
            for index, trace in enumerate(traces):
                if panel not in trace.series:
                    continue
                times, values = trace.series[panel]
                if index >= MAX_LINES:
                    axes.plot(times, values, **GREY)
                    continue
                style = plain_line_style(index)
                axes.plot(times, values, **style, markevery=0.12, ms=4, label=trace.label)
                stride = math.ceil(len(times) / MAX_HOVERS_OF_A_LINE)
                for time_s, value in zip(times[::stride], values[::stride]):
                    if value is not None:
                        text = f"{trace.label}\n{time_s:g} s\n{PANELS[panel]}: {rounded(value, 4)}"
                        hover(axes, time_s, value, text)
            axes.set_ylim(0, 1.1 * axes.dataLim.ymax)
            axes.set_ylabel(PANELS[panel])
            axes.locator_params("y", integer=True)
        stack[-1].set(xlabel="Time (s)", xlim=(0, None))
        figure.align_ylabels()
        return figure

    notes = [
        "A line for each device of each run.",
        "The faulty and the slowest are in colour." * (len(traces) > MAX_LINES),
        f"These are {len(traces)} of {count}, spread evenly by rate." * (len(traces) < count),
    ]
    data = [
        datum(row, trace.label, quantity=panel, time_s=time_s, value=value)
        for trace in traces
        for panel, samples in trace.series.items()
        for time_s, value in zip(*samples)
    ]
    subject = f"over time: {results.naming.describe(row, ('backend', 'precision', 'n'))}"
    return make_plot(results, "time-series", subject, draw, data, notes)


def burn_plots(results: Results) -> Iterator[Plot]:
    """Draws failed runs too, because finding failures is the purpose of a burn-in."""
    for row in results.configurations:
        runs = results.runs_of(row) if row["benchmark"] == "burn" else []
        traces = [
            trace
            for number, run in enumerate(runs, 1)
            for trace in traces_of(
                run,
                results.record(run),
                f"run {run.get('trial', number)}" if len(runs) > 1 else "",
            )
        ]
        if any(len(trace.series["gflop_per_s"][0]) > 1 for trace in traces):
            yield burn_plot(results, row, traces)
