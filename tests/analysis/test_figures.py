"""Tests which figures a dataset gives, and the numbers that the figures draw."""

import math
import shutil

from assay_analysis import Results, plots
from dataset_support import bare, crashed, derived, real_record
from figure_support import FigureTest, bars, legend, lines, texts
from support import ROOT


def gpu_burn(rates, **changes):
    record = derived(rates, "burn", gpu="g", **changes)
    times = [1, 2, 3]
    for device in record["devices"]:
        rate = device["gflop_per_s"]
        device["samples"] = {"time_s": times, "gflop_per_s": [rate] * 3, "errors": [0] * 3}
    readings = {"time_s": times, "temperature_c": [40, None, 60]}
    record["telemetry"] = {
        "devices": [
            {"host": d["host"], "id": d["uuid"], "samples": readings} for d in record["devices"]
        ]
    }
    return record


class Figures(FigureTest):
    def test_portable_kernels_stand_beside_native_ones_under_the_best_triad(self):
        def run(score, backend, moved, triad, gpu="g"):
            record = derived(score, gpu=gpu)
            record["implementation"]["backend"] = record["parameters"]["backend"] = backend
            record["bandwidth"]["moved"].update(gbyte_per_s=moved, share_of_triad=moved / triad)
            return record

        native = run(600, "cuda", 2700, 3000)
        self.assertNotIn("portability", self.draw(native))
        self.draw(run(480, "opencl", 2100, 2800), run(10, "opencl", 40, 80, "radeon"))
        plot = self.plot("portability")
        self.assertEqual(
            bars(plot),
            {
                "g: CUDA": [90],
                "g: OpenCL": [70],
                "radeon: OpenCL": [50],
            },
        )
        self.assertEqual(set(texts(plot)), {"90%", "70%; 80% of native", "50%"})
        self.assertRegex(plot.title, r"portability: SymGS, \d+.* in all")
        backends = self.plot("cpu-gpu")
        self.assertEqual(backends.title, "HPCG on each backend")
        self.assertEqual({label.split(",")[0] for label in bars(backends)}, {"CUDA", "OpenCL"})

    def test_links_have_a_map_of_the_slowest_and_a_curve_for_each_operation(self):
        record = derived(1, "links", ranks=6, hosts=["n9", "n10", "n11"])
        record["links"] = [
            {
                "kind": "pair",
                "from": f"{a}:gpu{gpu}",
                "to": f"{b}:gpu{gpu}",
                "gbyte_per_s": rate + gpu,
            }
            for a, b, rate in (("n9", "n10", 25), ("n9", "n11", 3))
            for gpu in (1, 0)
        ]
        self.assertIn("all-to-all", self.draw(record))
        cells = self.plot("pair-map").figure.axes[0].images[0].get_array().tolist()
        self.assertEqual(cells, [[None, 25, 3], [25, None, None], [3, None, None]])
        sizes = [size for size in record["collectives"] if size["operation"] == "all_gather"]
        self.assertEqual(
            list(self.plot("all-gather").figure.axes[0].lines[0].get_ydata()),
            [size["bus_gbyte_per_s"] for size in sizes],
        )

    def test_labels_and_tables_choose_the_same_settings(self):
        self.save(bare(1, 1), bare(2, 2), derived(1, "hpl"), derived(2, "hpl", ranks=2, gpu="g"))
        results = Results(self.out, ROOT / "results", ROOT / "tests/released/3ef5c77/records")
        self.assertTrue(any(table["settings"] for table in results.tables))
        for table in results.tables:
            rows = [results.settings(row) for row in results.rows(table["configurations"])]
            self.assertCountEqual(results.naming.distinguishing(rows), table["settings"])

    def test_only_what_the_data_supports(self):
        self.assertEqual(self.draw(crashed(derived(1)), derived(1, status="failed")), [])
        self.assertEqual(self.draw(bare(1, 1)), ["scores"])
        self.assertEqual(
            self.draw(bare(2, 2)), ["strong-scaling", "strong-speedup", "strong-efficiency"]
        )
        self.assertEqual(self.draw(derived(1))[:3], ["scores", "kernel-times", "convergence"])

    def test_scaling_has_medians_the_ideal_and_every_trial(self):
        trials = {1: [9, 10, 14], 2: [16], 4: [20, 40]}
        records = [derived(score, ranks=ranks) for ranks in trials for score in trials[ranks]]
        records += [derived(99, ranks=2, status="failed"), derived(5, size=(64, 16, 16))]
        self.draw(*records)
        plot = self.plot("weak-scaling")
        self.assertEqual(lines(plot, legend(plot)[0]), [[(1, 10), (2, 16), (4, 30)]])
        self.assertEqual(lines(plot, "ideal"), [[(1, 10), (2, 20), (4, 40)]])
        self.assertEqual(lines(plot, "trial"), [[(x, y) for x in trials for y in trials[x]]])
        self.assertEqual(plot.figure.axes[0].get_ylabel(), "Rate (GFLOP/s)")
        self.assertEqual(lines(self.plot("strong-scaling"), "ideal"), [[(1, 5), (4, 20)]])
        for scaling in ("weak", "strong"):
            rows = [row for row in self.export("--scaling") if row["scaling"] == scaling]
            plot = self.plot(f"{scaling}-efficiency")
            expected = [(row["ranks"], round(100 * row["efficiency"], 6)) for row in rows]
            self.assertEqual(lines(plot, legend(plot)[0]), [expected])

    def test_ratios_have_the_intervals_of_the_export(self):
        self.draw(
            *(
                derived(score * ranks**0.8, ranks=ranks, size=(32 // ranks, 16, 16))
                for ranks in (1, 2)
                for score in (9.9, 10, 10.2)
            )
        )
        row = self.export("--scaling")[1]
        for column, factor in {"speedup": 1, "efficiency": 100}.items():
            ends = [(2, round(factor * row[f"{column}_{end}"], 6)) for end in ("low", "high")]
            self.assertEqual(lines(self.plot(f"strong-{column}"), "95% interval"), [ends])

    def test_an_experiment_stays_in_one_figure(self):
        source = {"run__study": "s", "run__experiment": "e", "run__scaling": "weak"}
        for ranks in (1, 2):
            self.save(derived(50 * ranks, ranks=ranks, gpu="g", **source))
            self.save(*(derived(n, ranks=ranks, size=(8 * n,) * 3, **source) for n in range(2, 8)))
        other = {"implementation__name": "other", **source}
        self.draw(derived(1, **other), derived(2, ranks=2, status="failed", **other))
        plot = self.plot("weak-scaling")
        self.assertEqual([axes.get_xlabel() for axes in plot.figure.axes], ["MPI ranks"] * 2)
        self.assertEqual(len({row["label"] for row in plot.data}), 8)
        self.assertEqual(len(legend(plot)), 8 + 2)
        self.assertRegex(plot.caption, "No run passed: other.* at 2 ranks")
        self.assertEqual(plot.names, ["hpcg-weak-scaling--s--e"])

    def test_a_name_never_passes_to_other_runs(self):
        shown = {}
        # Each new configuration sorts before the earlier ones.
        for size in (300, 200, 100):
            self.draw(gpu_burn([size], size=size))
            for plot in self.plots:
                if plot.kind == "time-series":
                    (name,) = plot.names
                    self.assertEqual(shown.setdefault(name, plot.data), plot.data)
        names = {f"burn-time-series-{row['configuration']}--no-study" for row in self.export()}
        self.assertEqual(set(shown), names | {"burn-time-series--no-study"})

    def test_each_split_has_its_place_and_label(self):
        splits = {(1, 1): 3, (1, 2): 5, (2, 1): 6}
        self.draw(
            *(
                derived(score, ranks=r, threads=t, size=(32 // r, 32, 32), run__scaling="matched")
                for (r, t), score in splits.items()
            )
        )
        plot = self.plot("matched-scaling")
        ticks = [tick.get_text() for tick in plot.figure.axes[0].get_xticklabels()]
        self.assertEqual(ticks, ["1×1", "1×2", "2×1"])
        self.assertEqual(lines(plot, legend(plot)[0]), [[(0, 3), (1, 5), (2, 6)]])

    def test_imports_share_a_figure_with_the_experiment_that_did_their_work(self):
        for ranks in (1, 2):
            self.save(derived(ranks, ranks=ranks, run__study="s", run__experiment="same"))
            self.save(derived(9, ranks=ranks, size=(24,) * 3, run__study="s", run__experiment="x"))
        self.draw(
            *(derived(r, ranks=r, implementation__name=name) for r in (1, 2) for name in "ab")
        )
        for kind in ("weak-scaling", "kernel-times", "communication"):
            for end, programs in {
                "same": ["assay"],
                "imported": "ab",
                "all": [*"ab", "assay"],
            }.items():
                rows = self.plot(kind, end).data
                found = {(row["label"], row["program"]) for row in rows if row["ranks"] == 2}
                self.assertCountEqual([program for _, program in found], programs)

    def test_the_residual_against_time(self):
        solution = {"tolerance": 0.1, "iterations": 2, "time_s": 3}
        solution.update(residuals=[0.5, 0.05], times_s=[1, 3])
        self.draw(derived(1, solution=solution, parameters__tolerance=0.1))
        plot = self.plot("time-to-solution")
        self.assertRegex(legend(plot)[0], "3.00 s, 2 iterations")
        self.assertEqual(lines(plot, legend(plot)[0]), [[(1, 0.5), (3, 0.05)]])

    def test_cpus_and_gpus_meet_by_nodes(self):
        for hosts in ("a", "ab"):
            nodes = len(hosts)
            self.save(derived(2 * nodes, ranks=4 * nodes, hosts=hosts))
            self.save(derived(50 * nodes, ranks=nodes, hosts=hosts, gpu="g", size=(64, 16, 16)))
        self.draw(derived(1, ranks=4, implementation__kernels="reference"))
        self.assertEqual(self.plot("weak-scaling").figure.axes[0].get_xlabel(), "Nodes")
        found = {label[:11]: width for label, width in bars(self.plot("cpu-gpu")).items()}
        expected = {
            "CPU, 1 node": [2],
            "GPU, 1 node": [50],
            "CPU, 2 node": [2],
            "GPU, 2 node": [50],
        }
        self.assertEqual(found, expected)
        self.assertEqual(
            self.plot("cpu-gpu").figure.axes[0].get_xlabel(), "Rate per node (GFLOP/s)"
        )

    def test_variants_stand_side_by_side_only_if_otherwise_alike(self):
        self.draw(
            derived(4),
            derived(1, implementation__kernels="reference"),
            derived(9, implementation__kernels="library", size=(32, 32, 32)),
            derived(3, problem__smoother="jacobi"),
        )
        self.assertEqual(
            bars(self.plot("kernels")), {"reference kernels": [1], "tuned kernels": [4]}
        )
        self.assertEqual(bars(self.plot("smoothers")), {"Jacobi": [3], "SymGS": [4]})
        self.assertEqual(list(bars(self.plot("scores")).values()), [[9]])

    def test_another_program_stands_beside_the_fastest_run_of_the_same_work(self):
        self.draw(
            bare(3, 2),
            derived(5, "hpl", ranks=2, size=1000),
            derived(4, "hpl", ranks=2, size=1000, problem__nb=7, parameters__nb=7),
            derived(8, "hpl", ranks=2, size=2000),
            derived(9, "hpl", ranks=4, size=1000),
        )
        found = {label.split(",")[0]: width for label, width in bars(self.plot("programs")).items()}
        self.assertEqual(found, {"Assay": [5], "other": [3]})
        self.assertEqual(self.plot("programs").names, ["hpl-programs--all"])

    def test_equal_configurations_are_pooled_and_further_shortcuts_do_not_compete(self):
        ours = [derived(score, run__study=f"study{score}") for score in (4, 5, 9)]
        further = derived(20, parameters__shortcuts="all")
        self.draw(derived(3, implementation__name="other"), further, *ours)
        self.assertEqual(list(bars(self.plot("programs")).values()), [[5], [3]])

    def test_another_program_alone_is_named_in_the_title(self):
        self.draw(derived(2, implementation__name="other"), derived(1, "hpl"))
        titles = [plot.title for plot in self.plots if plot.kind == "scores"]
        self.assertCountEqual(titles, ["HPCG scores (other)", "HPL scores"])

    def test_programs_meet_only_with_one_smoother_and_on_cpus_with_equal_threads(self):
        self.assertNotIn(
            "programs",
            self.draw(
                derived(1, implementation__name="other"),
                derived(2, problem__smoother="jacobi"),
                derived(3, threads=2),
            ),
        )
        self.draw(derived(6, gpu="g"), derived(4, gpu="g", threads=9, implementation__name="other"))
        expected = {"Assay, 1 thread": [6], "other, 9 threads": [4]}
        self.assertEqual(bars(self.plot("programs")), expected)
        self.draw(derived(2))
        self.assertCountEqual(
            [plot.names[0] for plot in self.plots if plot.kind == "programs"],
            ["hpcg-programs-cpu--all", "hpcg-programs-cuda--all"],
        )

    def test_a_real_runs_times_and_residuals(self):
        record = real_record("hpcg")
        self.draw(record)
        total_s, waits = record["timing"]["total_s"], record["communication"]
        kernels = record["kernels"]
        parts = [kernels["ddot"], kernels["waxpby"], kernels["spmv"], *kernels["mg"]["levels"]]
        expected = [round(100 * part["time_s"] / total_s, 6) for part in parts]
        self.assertEqual(list(bars(self.plot("kernel-times"), 1).values()), [expected])
        spreads = [waits["compute_s"], waits["halo"]["exposed_s"], waits["all_reduce"]["exposed_s"]]
        iterations = record["validation"]["sets"] * record["validation"]["optimized_iterations"]
        # Computation and communication share one axis.
        (axes,) = self.plot("communication").figure.axes
        ends = [end for end in axes.lines[0].get_xdata() if not math.isnan(end)]
        for index, spread in enumerate(spreads):
            drawn = (axes.patches[index].get_width(), *ends[2 * index : 2 * index + 2])
            for value, key in zip(drawn, ("mean", "min", "max"), strict=True):
                self.assertAlmostEqual(value, 1000 * spread[key] / iterations)
        (line,) = self.plot("convergence").figure.axes[0].lines
        self.assertEqual(list(line.get_ydata()), record["validation"]["optimized_residuals"])

    def test_hpcg_times_are_drawn_per_iteration_or_not_at_all(self):
        def run(program, sets):
            wait = {"exposed_s": {"mean": 10}}
            return derived(
                1,
                ranks=2,
                implementation__name=program,
                validation__sets=sets,
                validation__optimized_iterations=50,
                timing__total_s=60,
                kernels={"spmv": {"time_s": 20}, "mg": {"time_s": 40}},
                communication={"compute_s": {"mean": 50}, "halo": wait},
            )

        self.draw(run("fast", 4), run("slow", 1), run("silent", None))
        plot = self.plot("communication")
        self.assertEqual(bars(plot), {"fast": [250, 50], "slow": [1000, 200]})
        self.assertIn("iterations is unknown: silent.", plot.caption)
        plot = self.plot("kernel-times")
        self.assertEqual(bars(plot), {"fast": [100, 200], "silent": [], "slow": [400, 800]})
        self.assertEqual(plot.figure.axes[0].get_xlabel(), "Time per iteration (ms)")
        self.assertEqual(texts(plot), ["300", "unknown", "1200"])
        (plot,) = [p for p in plots(Results(self.out, metric="spmv_s")) if p.kind == "programs"]
        self.assertEqual(bars(plot), {"fast": [0.1], "slow": [0.4]})
        self.assertEqual(plot.figure.axes[0].get_xlabel(), "spmv_s_per_iteration (s)")

    def test_a_refinement_starts_at_the_first_solve(self):
        record = real_record("hpl-mxp")
        self.draw(record, derived(1, "hpl-mxp", validation__residuals=None))
        line, limit = self.plot("convergence").figure.axes[0].lines
        self.assertEqual(
            list(zip(*line.get_data())), list(enumerate(record["validation"]["residuals"]))
        )
        self.assertEqual(limit.get_ydata()[0], 16)
        self.assertIn("FP64 GEMV", legend(self.plot("kernel-times")))

    def test_bandwidth_against_size(self):
        record = real_record("stream")
        self.draw(record)
        expected = [
            (24 * step["n"], round(step["kernels"]["triad"]["gbyte_per_s"], 6))
            for step in record["sweep"]
        ]
        self.assertEqual(lines(self.plot("bandwidth"), "Triad"), [expected])
        self.draw(*(derived(s, "stream", size=n, sweep=None) for s, n in ((9, 100), (5, 1000))))
        plot = self.plot("bandwidth-by-run")
        self.assertEqual(lines(plot, legend(plot)[0])[0][:2], [(2400, 9), (24000, 5)])

    def test_a_roofline_has_ceilings_of_the_same_hardware_and_scale(self):
        in_cache = derived(99, "stream", problem__cache_bytes=1e9)
        elsewhere = derived(99, "stream", threads=2, problem__cache_bytes=1)
        self.assertNotIn("roofline", self.draw(derived(1), in_cache, elsewhere))
        gemm = derived(1, "hpl", rating__gemm={"gflop_per_s": 80})
        self.draw(derived(20, "stream", size=99, problem__cache_bytes=1), gemm)
        plot = self.plot("roofline")
        self.assertEqual(lines(plot, "memory, 20.0 GB/s")[0][-1], (4, 80))
        spmv = real_record("hpcg")["kernels"]["spmv"]
        expected = (round(spmv["flops"] / spmv["bytes"], 6), round(spmv["gflop_per_s"], 6))
        self.assertEqual(lines(plot, "HPCG SpMV"), [[expected]])

    def test_the_rooflines_of_one_gpus_backends_have_different_titles(self):
        native, portable = derived(2, gpu="g"), derived(1, gpu="g")
        portable["implementation"]["backend"] = portable["parameters"]["backend"] = "opencl"
        for record in (native, portable):
            record["bandwidth"]["triad_gbyte_per_s"] = 3000
        self.draw(native, portable)
        self.assertCountEqual(
            [plot.title for plot in self.plots if plot.kind == "roofline"],
            ["Roofline of g, 1 GPU", "Roofline of g, 1 GPU, through OpenCL"],
        )

    def test_a_parameter_without_a_column_is_named_in_words(self):
        self.draw(
            derived(1, "hpl", parameters__out_of_core=True),
            derived(2, "hpl", parameters__emulation_bits=55),
        )
        self.assertEqual(bars(self.plot("scores")), {"out of core": [1], "emulation bits 55": [2]})

    def test_a_single_bar_says_that_fp64_was_emulated(self):
        self.draw(derived(2, "hpl", parameters__emulation_bits=55))
        (label,) = bars(self.plot("scores"))
        self.assertIn("emulation bits 55", label)

    def test_the_axis_says_why_shares_add_up_to_over_100_percent(self):
        for total_s, ending in ((2, "(%)"), (1, "(%); phases overlap")):
            record = derived(1, "hpl", timing__total_s=total_s)
            for name, kernel in record["kernels"].items():
                kernel["time_s"] = float(name in ("update", "panel"))
            shutil.rmtree(self.out, ignore_errors=True)
            self.draw(record)
            label = self.plot("kernel-times").figure.axes[0].get_xlabel()
            self.assertEqual(" ".join(label.split()), f"Share of the timed part {ending}")

    def test_energy_is_drawn_where_it_was_measured(self):
        self.draw(derived(1), *(derived(9, gpu="g", telemetry={"gflop_per_j": x}) for x in (1, 2)))
        self.assertEqual(list(bars(self.plot("energy")).values()), [[1.5]])

    def test_a_burn_singles_out_its_faulty_and_slow_devices(self):
        record = gpu_burn([100, 101, 102, 103, 104, 105, 106, 50], status="failed")
        record["devices"][6]["verdict"] = "wrong"
        record["devices"][6]["samples"]["errors"] = [0, 0, 2]
        self.assertEqual(self.draw(record), ["time-series"])
        plot = self.plot("time-series")
        self.assertEqual(legend(plot)[:2], ["host a, GPU 6, wrong", "host a, GPU 7"])
        self.assertEqual(len(lines(plot, "others")), 2)
        self.assertEqual(lines(plot, "host a, GPU 7"), [[(1, 50), (2, 50), (3, 50)]])
        panels = [axes.get_ylabel() for axes in plot.figure.axes]
        self.assertEqual(panels, ["Rate (GFLOP/s)", "Temperature (°C)", "Errors so far"])
