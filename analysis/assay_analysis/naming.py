"""Labels and captions, put together from the phrases and lists of `assay export --report`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from .export import Row


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def rounded(value: float, digits: int = 3) -> str:
    """Rounds to a number of significant digits, but keeps all digits before the decimal point."""
    if value == 0:
        return "0"
    return f"{value:.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def shared(rows: Sequence[Row]) -> Row:
    """The entries that are the same in all rows."""
    return {key: value for key, value in rows[0].items() if all(r.get(key) == value for r in rows)}


def variables_of(row: Row) -> list[str]:
    """The columns of the user's own axes."""
    return [key for key in row if key.startswith("var_")]


def distinct(rows: Sequence[Row], settings: Sequence[str]) -> int:
    """The number of different combinations that the settings have in the rows."""
    return len({tuple(row.get(key) for key in settings) for row in rows})


def quantity(metric: str, row: Row, per: str = "") -> str:
    """The label of an axis that shows the metric of a summary's row."""
    if metric == "score":
        return f"Rate{per} ({row.get('unit', 'score')})"
    return metric + (f" ({row['unit']})" if "unit" in row else "")


class Naming:
    """Applies the export's `naming` data to whichever rows share a figure."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        # The type is part of the key because True == 1 in Python.
        self._phrases: dict[tuple[str, bool, Any], str] = {
            (setting, isinstance(value, bool), value): phrase
            for setting, value, phrase in data["phrases"]
        }
        self.headings: dict[str, str] = data["headings"]

    def phrase(self, setting: str, value: Any) -> str:
        return self._phrases[setting, isinstance(value, bool), value]

    def backend_name(self, row: Row) -> str:
        return str(self._data["backends"][row["backend"]]["name"])

    def is_portable(self, row: Row) -> bool:
        """Whether the row's backend runs on any vendor's devices."""
        return "backend" in row and bool(self._data["backends"][row["backend"]]["is_portable"])

    def describe(self, row: Row, settings: Iterable[str], beside: Sequence[Row] = ()) -> str:
        """Joins the phrases of a row's settings. `beside` holds the other rows of the figure."""
        phrases = {key: self.phrase(key, row[key]) for key in settings if key in row}
        for omitted, kept in self._data["omitted_if_equal"]:
            if {omitted, kept} <= phrases.keys() and row[omitted] == row[kept]:
                del phrases[omitted]
        if "backend" in phrases and any(map(self.is_portable, beside)):
            phrases["backend"] = self.backend_name(row)
        return ", ".join(filter(None, phrases.values()))

    def style_number(self, setting: str, row: Row) -> int | None:
        """The number of the colour and marker of a row's program, backend or smoother."""
        number: int | None = self._data["style_numbers"][setting].get(row.get(setting))
        return number

    def distinguishing(self, rows: Sequence[Row], drop_first: Sequence[str] = ()) -> list[str]:
        """The settings that tell the rows apart, by the lists that the export's tables use."""
        same = shared(rows)
        settings = [key for key in dict.fromkeys(k for row in rows for k in row) if key not in same]
        count = distinct(rows, settings)
        for droppable in (*drop_first, *self._data["droppable"]):
            fewer = [key for key in settings if key != droppable]
            if fewer != settings and distinct(rows, fewer) == count:
                settings = fewer

        def restates_program(key: str) -> bool:
            has_one_value = len({row[key] for row in rows if key in row}) == 1
            return (
                key not in self._data["always_shown"]
                and (has_one_value or key in self._data["implied_by_program"])
                and distinct(rows, ["program", key]) == distinct(rows, ["program"])
            )

        return [key for key in settings if not restates_program(key)]

    def labels(self, rows: Sequence[Row]) -> list[str]:
        """A different label for each row of settings."""
        if len(rows) == 1:
            known = ([key for key in keys if key in rows[0]] for keys in self._data["single_row"])
            return [self.describe(rows[0], [keys[0] for keys in known if keys]) or "all runs"]
        settings = self.distinguishing(rows, self._data["left_to_captions"])
        # In a scaling experiment, each rank's size follows from the scale.
        scale = [key for key in settings if key in self._data["scale_settings"]]
        if "design" in shared(rows) and distinct(rows, [*scale, "local"]) == distinct(rows, scale):
            settings = [key for key in settings if key != "local"]
        settings.sort(key=lambda key: key != "program")
        source = ["experiment"] * ("experiment" not in shared(rows))
        return [
            self.describe(row, settings, rows) or self.describe(row, source) or "default"
            for row in rows
        ]

    def unlabelled(self, rows: Sequence[Row], labels: Iterable[str], axes: Sequence[str]) -> str:
        """A caption's sentence on the differences that neither the labels nor the axes show."""
        shown = {phrase for label in labels for phrase in label.split(", ")}
        builds = ["program", "backend"]
        found = []
        for key in self._data["left_to_captions"]:
            known = [row for row in rows if key in row]
            varies = distinct(known, [*builds, key]) > distinct(known, builds)
            if varies and key not in axes and self.phrase(key, known[0][key]) not in shown:
                found.append(key.removeprefix("parameter_"))
        return f"The runs also differ in: {', '.join(found)}." if found else ""

    def title(self, row: Row, subject: str) -> str:
        """A figure's title, such as "HPCG efficiency (thesis, weak)"."""
        is_external = row.get("program") in self._data["external_programs"]
        keys = ("study", "experiment", *(["program"] if is_external else []))
        source = ", ".join(row[key] for key in keys if key in row)
        benchmark = self.phrase("benchmark", row["benchmark"])
        return f"{benchmark} {subject}" + (f" ({source})" if source else "")

    def in_common(self, rows: Sequence[Row]) -> str:
        """A caption's sentences about the settings that the rows share, and their hardware."""
        models = dict.fromkeys(row.get("gpu", row.get("cpu")) for row in rows)
        same = shared(rows)
        parts = {
            "Settings": self.describe(same, [*self._data["captioned"], *variables_of(same)]),
            "Hardware": "; ".join(filter(None, models)),
        }
        return " ".join(f"{title}: {text}." for title, text in parts.items() if text)
