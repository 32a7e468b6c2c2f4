"""The data behind a report: the document of `assay export --report`, and the run records."""

import copy
import json
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from .export import Row, StrPath, export_report, unreadable
from .naming import Naming

Item = TypeVar("Item")
# An entry of the export's `scopes`: a set of configurations that figures are drawn for.
Scope = dict[str, Any]


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Splits items by a key. The groups are in the order of their first items."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def by(*columns: str) -> Callable[[Row], Hashable]:
    return lambda row: tuple(row.get(column) for column in columns)


def at(node: Any, path: str) -> Any:
    """A record's value at a path such as "kernels/mg/time_s", or None if it is absent."""
    for key in path.split("/"):
        node = node.get(key) if isinstance(node, dict) else None
    return node


class Results:
    """The runs, statistics and series of a dataset. The arguments are the same as load()'s.

    With `pools_nodes`, runs that differ only in tags that name their nodes are pooled.
    A row of `configurations` or `series` has the export's columns and its entry of `details`.
    """

    def __init__(
        self,
        *paths: StrPath,
        ignore: Sequence[str] = (),
        assay: StrPath | None = None,
        pools_nodes: bool = False,
        where: Sequence[str] = (),
        metric: str = "score",
        baseline: str = "",
    ) -> None:
        data = export_report(paths, ignore, assay, where, metric, pools_nodes, baseline)
        details = {entry["configuration"]: entry for entry in data["details"]}

        def with_details(rows: list[Row]) -> list[Row]:
            return [row | details[row["configuration"]] for row in rows]

        # The whole document, for the keys that have no attribute.
        self.data: dict[str, Any] = data
        self.metric = metric
        self.where = list(where)
        self.ignore = list(ignore)
        self.node_tags: list[str] = data["node_tags"]
        self.damage = unreadable(data)
        self.warnings: list[str] = data["warnings"]
        self.naming = Naming(data["naming"])
        self.tables: list[dict[str, Any]] = data["tables"]
        self.scopes: dict[str, Any] = data["scopes"]
        self.scope: Scope = self.scopes["all"]
        self.runs: list[Row] = data["runs"]["rows"]
        self.configurations = with_details(data["summary"]["rows"])
        self.scored = [row for row in self.configurations if row["count"] > 0]
        self.series = grouped(with_details(data["scaling"]["rows"]), by("scaling", "baseline"))
        self._settings: list[str] = data["settings"]
        self._runs: dict[str, Row] = {run["id"]: run for run in self.runs}
        self._levels: dict[str, float] = {
            run: day["level"]
            for source in self.scopes["sources"]
            for scope in source["experiments"]
            for history in scope["histories"]
            if history["steps"]
            for day in history["days"]
            for run in day["runs"]
        }
        self._typical: dict[str, Any] = {}
        self._rows = {
            row["configuration"]: row for row in self.configurations + with_details(data["pools"])
        }

    def within(self, scope: Scope) -> "Results":
        """A view that has only the configurations of one scope."""
        members = set(scope["configurations"])

        def is_member(row: Row) -> bool:
            return row["configuration"] in members

        view = copy.copy(self)
        view.scope = scope
        view.series = [series for series in self.series if is_member(series[0])]
        view.configurations = list(filter(is_member, self.configurations))
        view.scored = list(filter(is_member, self.scored))
        view.runs = list(filter(is_member, self.runs))
        return view

    @property
    def detailed(self) -> list[Row]:
        """The scope's configurations for figures that have a row for each."""
        return self.rows(self.scope["detailed"])

    def is_only_experiment(self, benchmark: str) -> bool:
        """Whether no other experiment of the scope's study runs this benchmark."""
        return not any(
            row["benchmark"] == benchmark
            for source in self.scopes["sources"]
            if source["slugs"] == self.scope["slugs"][:1]
            for scope in source["experiments"]
            if scope is not self.scope
            for row in self.rows(scope["configurations"])
        )

    def spans_a_step(self, configuration: Row) -> bool:
        """Whether a configuration has runs at several levels of its history."""
        return len({self._levels.get(run) for run in configuration["counted_runs"]} - {None}) > 1

    def rows(self, ids: Iterable[str]) -> list[Row]:
        """The summary's rows for these ids of configurations or of pools."""
        return [self._rows[name] for name in ids]

    def settings(self, configuration: Row) -> Row:
        return {name: configuration[name] for name in self._settings if name in configuration}

    def runs_of(self, configuration: Row) -> list[Row]:
        return [self._runs[name] for name in configuration["runs"]]

    def trials(self, configuration: Row, column: str | None = None) -> list[float]:
        """A column's values in the runs that enter the statistics. The default is the metric."""
        column = column or configuration["metric"]
        runs = (self._runs[name] for name in configuration["counted_runs"])
        return [run[column] for run in runs if column in run]

    def score(self, configuration: Row) -> float:
        """The median score, even if the metric is another column."""
        return float(configuration["medians"]["score"])

    def typical_run(self, configuration: Row) -> Row:
        """The run with the median score, or the slower of the two middle runs."""
        return self._runs[configuration["typical_run"]]

    def typical(self, configuration: Row) -> Any:
        """The record of the typical run."""
        name = configuration["typical_run"]
        if name not in self._typical:
            self._typical[name] = self.record(self._runs[name])
        return self._typical[name]

    @staticmethod
    def record(run: Row) -> Any:
        name = (
            os.fsdecode(unquote_to_bytes(run["file_bytes"])) if "file_bytes" in run else run["file"]
        )
        return json.loads(Path(name).read_bytes())
