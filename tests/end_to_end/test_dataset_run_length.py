"""Sums over a run, whose length follows a time limit, never pass for speeds."""

import json

from dataset_support import DatasetTest, derived
from support import ROOT

SUMS = [
    "total_s",
    "ddot_s",
    "waxpby_s",
    "spmv_s",
    "mg_s",
    "compute_s",
    "halo_s",
    "all_reduce_s",
    "halo_hidden_s",
]


def hpcg(sets, seconds, **changes):
    """A run of 50 iterations in a set, in which each of the sums is `seconds`."""
    spread = {"mean": seconds}
    wait = {"exposed_s": spread, "hidden_s": spread}
    fields = {
        "validation__sets": sets,
        "validation__optimized_iterations": 50,
        "timing__total_s": seconds,
        "kernels": {name: {"time_s": seconds} for name in ("ddot", "waxpby", "spmv", "mg")},
        "communication": {"compute_s": spread, "halo": wait, "all_reduce": wait},
        "telemetry": {"energy_j": seconds},
    }
    return derived(1, **fields | changes)


def rochpcg_log(sets, iterations, progress=True):
    """The standard output of a run of 60 s on 128^3 points, with HPCG's operation count."""
    rows, nonzeros = 128**3, [(3 * (128 >> level) - 2) ** 3 for level in range(4)]
    cycle = 10 * sum(nonzeros[:3]) + 4 * nonzeros[3]
    flops = sets * (iterations * (12 * rows + 2 * nonzeros[0] + cycle) + 4 * rows + 2 * nonzeros[0])
    lines = ["rocHPCG version: 0.8.5 (based on hpcg-3.1)"]
    if progress:
        lines += [f"Performing (at least) {sets - 1} CG sets in 60.0 seconds ..."]
        lines += [f"CG set {n + 1} / {sets - 1}    1.0000 GFlop/s" for n in range(sets)]
    lines += ["Local domain: 128 x 128 x 128", "Global domain: 128 x 128 x 128"]
    lines += ["Process domain: 1 x 1 x 1", "Total Time: 60.00 sec"]
    lines += [f"Total  = {flops / 60e9:7.1f} GFlop/s ( 1.0 GB/s)"]
    lines += [f"Final  = {flops / 70e9:7.1f} GFlop/s ( 1.0 GB/s)"]
    return "\n".join(lines) + "\n"


class PerIteration(DatasetTest):
    def test_more_sets_in_a_longer_time_can_be_faster(self):
        self.save(hpcg(10, 60), hpcg(10, 60.06), to="a")
        self.save(hpcg(22, 66), hpcg(22, 66.066), to="b")
        for metric, verdict in {**dict.fromkeys(SUMS, "faster"), "energy_j": "lower"}.items():
            self.assert_columns(
                self.rows("compare", "a", "b", f"--metric={metric}"),
                "metric ratio verdict",
                [(f"{metric}_per_iteration", 0.5, verdict)],
            )
            self.assay("compare", "b", "a", f"--metric={metric}", "--fail-if-slower=5%", status=1)

    def test_runs_keep_their_sums_and_a_summary_divides_them(self):
        self.save(hpcg(1, 5), hpcg(2, 10), derived(1, "hpl", timing__total_s=7))
        self.assert_columns(
            self.export(),
            "total_s timed_iterations total_s_per_iteration",
            [(5, 50, 0.1), (10, 100, 0.1), (7, None, None)],
        )
        self.assert_columns(
            self.export("--summary", "--metric=total_s"),
            "metric min max unit",
            [("total_s_per_iteration", 0.1, 0.1, "s"), ("total_s", 7, 7, "s")],
        )

    def test_without_the_iterations_the_time_is_unknown(self):
        # No whole number of sets gives these operations.
        self.save(hpcg(None, 5), hpcg(None, 5, kernels={"spmv": {"time_s": 1, "flops": 1234567}}))
        done = self.assay("export", "out", "--summary", "--metric=spmv_s", status=2)
        self.assertIn("validation.sets", done.stderr)
        self.save(hpcg(1, 5))
        rows = self.export("--summary", "--metric=spmv_s")
        self.assert_columns(rows, "count failures median", [(1, "2 unmeasured", 0.1)])

    def test_stored_imports_give_the_verdict_of_their_rates(self):
        flags = ["--where=experiment=peers", "--where=local=256x256x256", "--by=program=assay"]

        def compare(metric):
            (row,) = self.rows("compare", ROOT / "results/h100", *flags, f"--metric={metric}")
            return row

        for time, rate in {
            "spmv_s": "spmv_gflop_per_s",
            "mg_s": "mg_gflop_per_s",
            "total_s": "raw_gflop_per_s",
        }.items():
            self.assertEqual(compare(time)["verdict"], compare(rate)["verdict"])
            # The programs' sets differ in length, and each set has one more SpMV than iterations.
            self.assertAlmostEqual(compare(time)["ratio"] * compare(rate)["ratio"], 1, delta=0.002)

    def imported(self, text, *flags):
        (self.folder / "log").write_text(text)
        self.assay("import", "log", "--output=out", *flags)
        return self.export()

    def test_a_report_gives_its_sets(self):
        lines = [
            "HPCG-Benchmark",
            "Machine Summary::Distributed Processes=1",
            "Iteration Count Information::Optimized CG iterations per set=52",
            "Iteration Count Information::Total number of optimized iterations=208",
            "Benchmark Time Summary::SpMV=10.4",
            "Final Summary::HPCG result is VALID with a GFLOP/s rating of=3",
        ]
        rows = self.imported("\n".join(lines) + "\n")
        self.assert_columns(rows, "sets timed_iterations spmv_s_per_iteration", [(4, 208, 0.05)])
        # An earlier release's import of the same report is the same run.
        (record,) = self.records()
        del record["validation"]["sets"]
        self.save(record, to="earlier")
        self.assertEqual(len(self.rows("export", "out", "earlier")), 1)

    def test_rochpcgs_output_gives_its_iterations(self):
        rows = self.imported(rochpcg_log(300, 53))
        self.assert_columns(rows, "sets cg_iterations timed_iterations", [(300, 53, 15900)])

    def test_rochpcgs_summary_alone_does_not(self):
        rows = self.imported(rochpcg_log(300, 53, progress=False))
        self.assert_columns(rows, "total_s total_s_per_iteration", [(60, None)])

    def test_a_users_json_gives_them(self):
        result = {"benchmark": "hpcg", "score": 1, "status": True, "timing": {"total_s": 30}}
        result["validation"] = {"sets": 3, "optimized_iterations": 50}
        rows = self.imported(json.dumps(result), "--program=mine")
        self.assert_columns(rows, "total_s_per_iteration", [(0.2,)])


class OtherSums(DatasetTest):
    def refusal(self, metric):
        return self.assay("compare", "a", "b", f"--metric={metric}", status=2).stderr

    def test_a_time_limit_gives_no_verdict(self):
        for side in "ab":
            self.save(hpcg(1, 5), derived(1, "burn", telemetry={"energy_j": 9}), to=side)
        self.assertEqual(self.refusal("wall_time_s").count("time limit"), 4)
        for metric in ("total_s", "energy_j"):
            rows = self.rows("compare", "a", "b", f"--metric={metric}")
            found = [row["benchmark"] for row in rows if row["verdict"] == "unpaired"]
            self.assertEqual(found, ["burn", "burn"])

    def test_stream_needs_equal_rounds(self):
        def save(side, rounds, seconds):
            changes = {"parameters__rounds": rounds, "timing__total_s": seconds}
            self.save(*(derived(1, "stream", **changes) for _ in range(2)), to=side)

        save("a", 10, 1)
        save("b", 40, 2)
        save("c", 10, 2)
        self.assertIn("sum over rounds", self.refusal("total_s"))
        rows = self.rows("compare", "a", "c", "--metric=total_s")
        self.assert_columns(rows, "ratio verdict", [(2, "slower")])

    def test_a_larger_problem_is_not_called_slower(self):
        for side, n, seconds in (("a", 1000, 1), ("b", 4000, 2)):
            self.save(*(derived(1, "hpl", size=n, timing__total_s=seconds) for _ in "12"), to=side)
        rows = self.rows("compare", "a", "b", "--metric=total_s")
        self.assert_columns(rows, "ratio verdict", [(2, "higher")])

    def test_a_whole_runs_energy_does_not_stand_beside_that_of_a_timed_part(self):
        self.save(hpcg(1, 5, implementation__name="other"))
        self.assert_columns(self.export(), "energy_j energy_j_per_iteration", [(5, None)])
        for side, program in {"a": "assay", "b": "other"}.items():
            energy = {"energy_j": 9}
            self.save(derived(1, "hpl", implementation__name=program, telemetry=energy), to=side)
        self.assertIn("whole run", self.refusal("energy_j"))
