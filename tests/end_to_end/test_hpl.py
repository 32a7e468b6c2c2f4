"""HPL on the backend under test."""

import json
import re
import signal
import subprocess

from support import ASSAY, BACKEND, ROOT, AssayTest, needs_gpu

NORMS = {c["n"]: c for c in json.loads((ROOT / "tests/golden/hpl_norms.json").read_text())["cases"]}


class Hpl(AssayTest):
    benchmark = "hpl"

    def on_grid(self, p, q, *flags, **options):
        return self.record(f"--grid={p}x{q}", "--no-telemetry", *flags, ranks=p * q, **options)

    def assert_netlibs_norms(self, record):
        found = record["validation"]
        self.assertEqual(record["status"], "passed")
        self.assertLess(found["scaled_residual"], 0.05)
        for name in ("norm_a", "norm_x", "norm_b"):
            self.assertAlmostEqual(found[name], NORMS[record["problem"]["n"]][name], delta=1e-6)

    def test_every_grid_gives_netlibs_norms(self):
        cases = [(1, 1, 2003, 96), (1, 2, 2003, 250), (2, 1, 1000, 64), (2, 2, 517, 33)]
        cases += [(2, 3, 517, 50), (3, 2, 100, 7), (2, 3, 100, 128), (1, 1, 100, 1)]
        for index, (p, q, n, nb) in enumerate(cases):
            with self.subTest(grid=(p, q), n=n, nb=nb):
                order = "--rank-order=" + ("row", "column")[index % 2]
                record = self.on_grid(p, q, f"--n={n}", f"--nb={nb}", order)
                self.assertEqual(record["problem"], {"n": n, "nb": nb})
                self.assertEqual(record["decomposition"]["grid"], [p, q])
                self.assert_netlibs_norms(record)

    def test_out_of_core_gives_netlibs_norms_within_its_cap(self):
        for p, q, cap in ((1, 1, 12e6), (1, 2, 8e6), (2, 1, 8e6), (2, 2, 5e6)):
            with self.subTest(grid=(p, q)):
                n = 2003 if p == 1 or BACKEND == "cpu" else 517
                megabytes = cap * p * q * (n / 2003) ** 2 / 1e6
                record = self.on_grid(p, q, f"--n={n}", f"--device-memory={megabytes}MB")
                self.assert_netlibs_norms(record)
                self.assertTrue(record["parameters"]["out_of_core"])
                self.assertTrue(record["validation"]["official"]["eligible"])
                memory = record["memory"]
                self.assertGreater(
                    record["kernels"]["paging"]["bytes"], 0.2 * memory["model_bytes"]
                )
                self.assertLess(memory["device_bytes"] or 0, 1e6 * megabytes + 2e5 * p * q)
        for fault in ("factor", "nan", "singular"):
            self.record("--n=517", "--device-memory=0.7MB", f"--inject-fault={fault}", status=1)

    def test_out_of_core_says_what_it_cannot_or_need_not_do(self):
        flags = ["--backend", BACKEND, "--n=2003"]
        self.assertIn("needs at least", self.refusal(*flags, "--device-memory=1MB", "--nb=200"))
        self.assertIn("in core", self.refusal(*flags, "--out-of-core", "--kernels=library"))
        beyond = self.refusal("--backend", BACKEND, "--n=600000", "--out-of-core", status=3)
        self.assertIn("of host memory", beyond)
        record = self.record("--n=100", "--out-of-core")
        self.assertIn("none of it is out of core", record["run"]["warnings"][-1])
        self.assertNotIn("paging", record["kernels"])

    def test_a_plan_without_its_gpu_does_not_say_that_the_matrix_fits(self):
        flags = ["hpl", "--backend=cuda", "--n=120832", "--dry-run"]
        hidden = {"CUDA_VISIBLE_DEVICES": ""}
        warnings = self.assay(*flags, "--out-of-core", env=hidden).stderr
        self.assertIn("no GPU to fit the matrix to", warnings)
        self.assertNotIn("fits the device", warnings)
        self.assertNotIn("core", self.assay(*flags, "--device-memory=110GB", env=hidden).stderr)

    def test_emulation_is_named_and_never_official(self):
        self.assertIn("NVIDIA GPU", self.refusal("--backend=cpu", "--emulate-fp64"))
        self.assertIn("127", self.refusal("--emulate-fp64=0"))
        self.assertIn("needs --emulate-fp64", self.refusal("--emulation=cublas"))
        self.assertIn("at most 55", self.refusal("--emulate-fp64=56", "--emulation=ozaki2"))
        if BACKEND != "cuda":
            return
        for method in ("ozaki2", "cublas"):
            flags = ["--n=2003", f"--emulation={method}"]
            record = self.record(*flags, "--emulate-fp64")
            self.assert_netlibs_norms(record)
            self.assertEqual(record["parameters"]["emulation_bits"], 55)
            self.assertEqual(record["validation"]["official"]["reasons"], ["FP64 was emulated"])
            self.assertGreater(record["rating"]["emulated_flops"], 0.6 * record["rating"]["flops"])
            for wrong in (["--emulate-fp64=23"], ["--emulate-fp64", "--inject-fault"]):
                checks = self.record(*flags, *wrong, status=1)["validation"]["checks"]
                self.assertEqual(checks["residual"]["status"], "failed")

    def test_bits_choose_the_method_and_the_moduli_of_emulation(self):
        for flag, method, moduli in (
            ("--emulate-fp64", "ozaki2", 14),
            ("--emulate-fp64=43", "ozaki2", 11),
            ("--emulate-fp64=56", "cublas", None),
        ):
            done = self.assay("hpl", "--backend=cuda", "--n=9000", "--dry-run", "--json", flag)
            parameters = json.loads(done.stdout)[0]["parameters"]
            self.assertEqual(parameters["emulation"], method)
            self.assertEqual(parameters.get("emulation_moduli"), moduli)

    @needs_gpu
    def test_emulation_is_as_accurate_as_native_fp64_in_core_and_out_of_core(self):
        # With this NB, the GEMMs in the panel and in the triangular solve are emulated too.
        size = ["--n=16411", "--nb=4100"]
        native = self.record(*size)["validation"]["scaled_residual"]
        for flags in (size, ["--n=16411", "--nb=512", "--device-memory=1.9GB"]):
            record = self.record(*flags, "--emulate-fp64")
            self.assertLess(record["validation"]["scaled_residual"], 3 * native)
        self.assertIn("paging", record["kernels"])

    def test_threads_and_the_library_give_netlibs_norms(self):
        self.assert_netlibs_norms(self.record("--n=2003", "--threads=3"))
        self.assert_netlibs_norms(self.record("--n=2003", "--kernels=library"))

    def test_one_equation_on_ranks_that_own_nothing(self):
        found = self.on_grid(3, 2, "--n=1")["validation"]
        self.assertEqual(found["norm_a"], 5.159944193766641e-05)
        self.assertAlmostEqual(found["norm_x"] * found["norm_a"], 0.38413122531282284, delta=1e-15)

    def test_the_score_and_the_phases_follow_the_formulas(self):
        n = 1500
        record = self.record(f"--n={n}", "--nb=100", ranks=2)
        flops = 2 / 3 * n**3 + 3 / 2 * n**2
        score, total_s = record["score"]["value"], record["timing"]["total_s"]
        self.assertAlmostEqual(score * 1e9 * total_s / flops, 1, delta=1e-12)
        phases = record["kernels"].values()
        self.assertAlmostEqual(sum(phase["flops"] for phase in phases) / flops, 1, delta=0.01)
        self.assertGreater(min(phase["time_s"] for phase in phases), 0)
        self.assertLessEqual(max(phase["max_time_s"] for phase in phases), total_s)
        rating = record["rating"]
        self.assertAlmostEqual(rating["share_of_gemm"] * rating["gemm"]["gflop_per_s"], score)
        communication = record["communication"]
        self.assertEqual(communication["broadcast"]["messages"], 15)
        self.assertEqual(communication["pivot"]["messages"], 0)
        self.assertEqual(communication["pivot_suspensions"], 0)
        self.assertLess(communication["exposed_s"]["max"], total_s)
        spent = communication["compute_s"]["mean"] + communication["exposed_s"]["mean"]
        self.assertAlmostEqual(spent, total_s)
        self.assertTrue(record["validation"]["official"]["eligible"])

    def test_every_injected_fault_fails(self):
        for fault, bad_pivots in (("factor", False), ("nan", True), ("singular", True)):
            for p, q, kernels in ((1, 1, "tuned"), (2, 2, "tuned"), (1, 1, "library")):
                with self.subTest(fault=fault, grid=(p, q), kernels=kernels):
                    flags = [
                        "--n=150",
                        "--nb=20",
                        f"--kernels={kernels}",
                        f"--inject-fault={fault}",
                    ]
                    record = self.on_grid(p, q, *flags, status=1)
                    checks = record["validation"]["checks"]
                    self.assertEqual(record["status"], "failed")
                    self.assertIsNone(record["score"]["value"])
                    self.assertEqual(checks["residual"]["status"], "failed")
                    if (fault, kernels, BACKEND) == ("nan", "library", "cuda"):
                        continue  # cuSOLVER leaves no NaN on U's diagonal.
                    self.assertEqual(checks["pivots"]["status"] == "failed", bad_pivots)

    def test_spare_ranks_sit_idle_with_a_notice(self):
        record = self.record("--n=100", "--nb=16", "--grid=2x1", ranks=3)
        self.assert_netlibs_norms(record)
        self.assertIn("the 2x1 grid leaves 1 rank idle", record["run"]["warnings"])
        self.assertEqual([rank["rank"] for rank in record["machine"]["ranks"]], [0, 1])
        self.assertEqual(record["decomposition"]["ranks"], 2)

    def test_a_size_that_does_not_fit_is_refused_with_one_that_does(self):
        message = self.refusal("--backend", BACKEND, "--n=3452256", status=3)
        self.assertIn("N = 3452256 needs 95.", message)
        self.assertLess(int(re.search(r"--n (\d+) fits", message)[1]), 3452256)

    def test_bad_input_is_refused(self):
        self.assertIn("--grid 1x2 would do", self.refusal("--grid=2x2", ranks=2))
        self.assertIn("one rank", self.refusal("--kernels=library", ranks=2))
        for flag in ("--n=0", "--n=1.5", "--nb=-1", "--nb=x", "--grid=2", "--grid=1x1x1"):
            self.assertIn(f"'{flag.split('=')[1]}'", self.refusal(flag))

    def test_a_plan_for_a_larger_machine_has_right_counts(self):
        plan = self.plan("--n=3452256", "--grid=64x128")
        self.assertEqual(plan["memory"]["model_bytes"], 8 * 3452256 * 3452257)
        self.assertEqual(plan["decomposition"]["ranks"], 8192)
        share = plan["memory"]["host_need_bytes_per_rank"] / (8 * 3452256**2 / 8192)
        self.assertTrue(1 < share < 1.2, share)

    def test_memory_sets_the_size(self):
        record = self.record("--memory=30MB", "--no-telemetry")
        self.assertTrue(20e6 < record["memory"]["model_bytes"] < 30e6, record["memory"])

    def test_a_signal_leaves_a_record(self):
        size = "--memory=50%" if BACKEND == "cuda" else "--n=9000"
        command = [ASSAY, "hpl", "--backend", BACKEND, size, "--threads=1", "--output=out"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as run:
            next(line for line in run.stdout if line.startswith("Solving"))
            run.terminate()
            self.assertEqual(run.wait(timeout=30), 128 + signal.SIGTERM)
        self.assertEqual([record["status"] for record in self.records()], ["interrupted"])

    @needs_gpu
    def test_the_published_large_case(self):
        plan = self.assay("hpl", "--backend=cuda", "--n=92160", "--dry-run")
        if "cannot run here" in plan.stderr:
            self.skipTest("needs a GPU with 80 GB")
        self.assert_netlibs_norms(self.record("--n=92160", "--no-telemetry"))
