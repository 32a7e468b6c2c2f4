"""HPL-MxP on the backend under test."""

import itertools
import json
import os
import re
import shutil
import unittest
from pathlib import Path

from support import ASSAY, BACKEND, AssayTest, measures_memory, needs_gpu

MATRICES = ("scaled", "fasi-higham", "dominant")


class HplMxp(AssayTest):
    benchmark = "hpl-mxp"

    def on_grid(self, p, q, *flags, **options):
        return self.record(f"--grid={p}x{q}", "--no-telemetry", *flags, ranks=p * q, **options)

    def assert_same_solution(self, record, expected):
        self.assertEqual(record["status"], "passed")
        for name in ("norm_a", "norm_x", "norm_b"):
            ratio = record["validation"][name] / expected["validation"][name]
            self.assertAlmostEqual(ratio, 1, delta=1e-8, msg=name)

    def test_idle_ranks_do_not_narrow_a_single_gpus_blocks(self):
        for grid, nb in ("1x1", 4096), ("1x2", 2048):
            flags = ["--backend=cuda", "--n=30000", f"--grid={grid}", "--dry-run", "--json"]
            (plan,) = json.loads(self.assay("hpl-mxp", *flags, ranks=2).stdout)
            self.assertEqual(plan["parameters"]["nb"], nb)

    def test_every_grid_gives_the_librarys_solution_in_few_iterations(self):
        cases = [(1, 1, 300), (1, 2, 64), (2, 1, 2000), (2, 3, 50), (3, 2, 333), (2, 2, 7)]
        for index, matrix in enumerate(MATRICES):
            flags = ["--n=1003", f"--matrix={matrix}", "--precision=fp32"]
            expected = self.on_grid(1, 1, *flags, "--kernels=library")
            self.assertIsNone(expected["validation"]["residuals"])
            for p, q, nb in cases[index::3]:
                with self.subTest(matrix=matrix, grid=(p, q), nb=nb):
                    record = self.on_grid(p, q, *flags, f"--nb={nb}")
                    self.assert_same_solution(record, expected)
                    self.assertLessEqual(record["validation"]["iterations"], 4)
                    official = record["validation"]["official"]
                    self.assertEqual(official["eligible"], matrix != "dominant")

    def test_one_equation_on_ranks_that_own_nothing(self):
        found = self.on_grid(3, 2, "--n=1")["validation"]
        self.assertAlmostEqual(found["norm_x"] * found["norm_a"], found["norm_b"], delta=1e-14)

    def test_the_score_counts_every_phase(self):
        n = 1500
        record = self.record(f"--n={n}", "--nb=100", "--threads=3")
        precision = record["parameters"]["precision"]
        self.assertIn(precision, ["bf16", "fp16"] if BACKEND == "cuda" else ["bf16", "fp32"])
        problem = {"n": n, "nb": 100, "precision": precision, "matrix": "scaled"}
        self.assertEqual(record["problem"], problem)
        gflop = (2 / 3 * n**3 + 3 / 2 * n**2) / 1e9
        score, timing, rating = record["score"]["value"], record["timing"], record["rating"]
        self.assertAlmostEqual(score * timing["total_s"], gflop)
        self.assertAlmostEqual(rating["lu_gflop_per_s"] * timing["factor_s"], gflop)
        self.assertAlmostEqual(rating["share_of_gemm"] * rating["gemm"]["gflop_per_s"], score)
        parts = [timing[name] for name in ("convert_s", "factor_s", "refine_s")]
        self.assertGreater(min(parts), 0)
        self.assertLessEqual(sum(parts), timing["total_s"])
        found = record["validation"]
        self.assertEqual(len(found["residuals"]), found["iterations"] + 1)
        self.assertGreater(min(found["residuals"][:-1]), 16)
        self.assertAlmostEqual(found["residuals"][-1], found["scaled_residual"], delta=0.01)

    def test_a_run_that_does_not_converge_fails_with_its_history(self):
        for p, q, kernels in ((1, 1, "tuned"), (2, 2, "tuned"), (1, 1, "library")):
            with self.subTest(grid=(p, q), kernels=kernels):
                flags = ["--n=150", "--nb=20", f"--kernels={kernels}", "--inject-fault"]
                record = self.on_grid(p, q, *flags, status=1)
                found = record["validation"]
                self.assertEqual(record["status"], "failed")
                self.assertIsNone(record["score"]["value"])
                self.assertEqual(found["checks"]["residual"]["status"], "failed")
                if kernels == "tuned":
                    self.assertEqual(found["checks"]["convergence"]["status"], "failed")
                    self.assertEqual(found["residuals"], [None])

    def test_wrong_factors_fail_although_gmres_converges(self):
        precisions = ["bf16", "fp32", *(("fp16", "tf32", "fp8") if BACKEND == "cuda" else ())]
        cases = [(precision, "scaled", 1, 1) for precision in precisions]
        cases += [("fp32", "fasi-higham", 2, 1), ("fp32", "dominant", 1, 2)]
        for (precision, matrix, p, q), fault in itertools.product(cases, ("factor", "skip-update")):
            with self.subTest(precision=precision, matrix=matrix, fault=fault):
                flags = ["--n=1500", f"--precision={precision}", f"--matrix={matrix}"]
                record = self.on_grid(p, q, *flags, f"--inject-fault={fault}", status=1)
                self.assertEqual(record["parameters"]["fault"], fault)
                self.assertIsNone(record["score"]["value"])
                checks = record["validation"]["checks"]
                self.assertEqual(
                    {name: check["status"] for name, check in checks.items()},
                    {"residual": "passed", "convergence": "passed", "factors": "failed"},
                )

    def test_faults_at_the_smallest_sizes_and_in_a_library(self):
        for n, fault in ((1, "factor"), (5, "factor"), (2, "skip-update"), (50, "skip-update")):
            flags = [f"--n={n}", "--matrix=fasi-higham", f"--inject-fault={fault}"]
            found = self.on_grid(1, 1, *flags, status=1)["validation"]["checks"]["factors"]
            self.assertEqual(found["status"], "failed")
        flags = ["--n=50", "--kernels=library"]
        found = self.on_grid(1, 1, *flags)["validation"]["checks"]["factors"]
        self.assertEqual(found["status"], "not_applicable")
        for more in (["--kernels=library"], ["--nb=50"]):
            self.assay("hpl-mxp", "--n=50", *more, "--inject-fault=skip-update", status=2)

    def test_the_iteration_limit_holds(self):
        flags = ["--n=500", "--nb=50", "--max-iterations=0"]
        found = self.on_grid(1, 2, *flags, status=1)["validation"]
        self.assertEqual((found["iterations"], len(found["residuals"])), (0, 1))
        self.assertGreater(found["residuals"][0], 16)

    def test_bad_input_is_refused(self):
        self.assertIn("needs a GPU", self.refusal("--backend=cpu", "--precision=fp16"))
        self.assertIn("fp64", self.refusal("--precision=fp64"))
        self.assertIn("fp4", self.refusal("--precision=fp4"))
        fp8 = ["--backend=cuda", "--dry-run", "--precision=fp8", "--n=900"]
        self.assertIn("multiple of 16", self.refusal(*fp8, "--nb=100"))
        self.assertIn("no FP8", self.refusal(*fp8, "--kernels=library"))
        lapack = ["--backend=cpu", "--kernels=library", "--precision=bf16"]
        self.assertIn("no BF16", self.refusal(*lapack))
        unseen = ["--n=1001", "--precision=bf16", "--matrix=dominant", "--inject-fault=skip-update"]
        self.assertIn("no check can see", self.refusal(*unseen))
        self.assertIn("hilbert", self.refusal("--matrix=hilbert"))
        self.assertIn("51", self.refusal("--max-iterations=51"))
        self.assertIn("at most 46000", self.refusal("--kernels=library", "--n=50000"))
        message = self.refusal("--backend", BACKEND, "--n=3452256", status=3)
        self.assertLess(int(re.search(r"--n (\d+) fits", message)[1]), 3452256)

    @measures_memory
    def test_no_copy_in_fp64_is_planned_or_kept(self):
        plan = self.plan("--n=3452256", "--grid=64x128", "--threads=1")["memory"]
        self.assertEqual(plan["model_bytes"], 4 * 3452256**2)
        self.assertLess(plan["host_need_bytes_per_rank"] * 8192, 1.2 * plan["model_bytes"])
        memory = self.record("--n=5000", "--no-telemetry")["memory"]
        if memory["device_bytes"]:
            self.assertLess(memory["device_bytes"], 2 * memory["model_bytes"])
            return
        # A host's figure includes the libraries, whose size differs from build to build.
        libraries = self.record("--n=200", "--no-telemetry")["memory"]["host_bytes"]
        self.assertLess(memory["host_bytes"] - libraries, 1.6 * memory["model_bytes"])

    @needs_gpu
    def test_every_precision_gives_the_same_solution_on_shared_ranks(self):
        expected = {m: self.on_grid(1, 1, "--n=3001", f"--matrix={m}") for m in MATRICES}
        matrices = itertools.cycle(MATRICES)
        for precision in ("fp16", "bf16", "tf32", "fp32"):
            for p, q in ((1, 1), (2, 1), (2, 3)):
                matrix = next(matrices)
                with self.subTest(precision=precision, grid=(p, q), matrix=matrix):
                    flags = ["--n=3001", f"--matrix={matrix}", f"--precision={precision}"]
                    self.assert_same_solution(self.on_grid(p, q, *flags), expected[matrix])
            next(matrices)

    @needs_gpu
    def test_fp8_gives_the_same_solution_and_is_never_official(self):
        for matrix, (p, q) in zip(MATRICES, ((2, 2), (1, 1), (1, 2))):
            flags = ["--n=3001", f"--matrix={matrix}"]
            record = self.on_grid(p, q, *flags, "--precision=fp8")
            self.assert_same_solution(record, self.on_grid(1, 1, *flags))
            self.assertIn("16 bits", record["validation"]["official"]["reasons"][-1])

    def assert_passes_if_it_fits(self, *flags):
        plan = self.assay("hpl-mxp", "--backend=cuda", *flags, "--dry-run")
        if "cannot run here" in plan.stderr:
            self.skipTest("needs a GPU with more memory")
        self.assertEqual(self.record(*flags, "--no-telemetry")["status"], "passed")

    @needs_gpu
    def test_the_largest_case(self):
        self.assert_passes_if_it_fits("--n=135168")

    @needs_gpu
    def test_a_gemm_of_one_column_in_a_matrix_of_more_than_2_to_the_31_entries(self):
        # The GEMM of a 257-column panel runs in bands of 128, 128 and 1 columns.
        for precision in ("fp16", "tf32"):
            self.assert_passes_if_it_fits("--n=50001", "--nb=257", f"--precision={precision}")


@unittest.skipUnless(BACKEND == "cpu", "tests the CPU's kernels")
class Bf16OnCpus(AssayTest):
    benchmark = "hpl-mxp"

    def run_on(self, p, q, *flags, **options):
        return self.record(f"--grid={p}x{q}", "--no-telemetry", *flags, ranks=p * q, **options)

    def remove_onednn(self):
        """Makes this test run a copy of Assay that lacks the oneDNN module."""
        tree = Path(ASSAY).parents[1]
        (self.folder / "lib/assay").mkdir(parents=True)
        (self.folder / "bin").mkdir()
        for library in [*tree.glob("lib/*.so*"), tree / "lib/assay/blas.so"]:
            (self.folder / library.relative_to(tree)).symlink_to(library)
        self.program = shutil.copy(ASSAY, self.folder / "bin")

    def test_any_shape_gives_the_solution_of_fp32_and_fails_with_a_fault(self):
        cases = [
            (1, 1, 3, 701, 1, "scaled"),
            (2, 1, 1, 1003, 333, "fasi-higham"),
            (2, 3, 1, 257, 7, "dominant"),
            (1, 2, 2, 1300, 1100, "scaled"),
        ]
        for p, q, threads, n, nb, matrix in cases:
            with self.subTest(grid=(p, q), n=n, nb=nb):
                flags = [f"--n={n}", f"--matrix={matrix}"]
                expected = self.run_on(1, 1, *flags, "--precision=fp32")["validation"]
                flags += ["--precision=bf16", f"--nb={nb}", f"--threads={threads}"]
                found = self.run_on(p, q, *flags)["validation"]
                self.assertAlmostEqual(found["norm_x"] / expected["norm_x"], 1, delta=1e-8)
                # The operands were really rounded to 8 bits.
                self.assertGreater(found["residuals"][0], 10 * expected["residuals"][0])
                for fault in ("factor", "skip-update")[: 1 if matrix == "fasi-higham" else 2]:
                    record = self.run_on(p, q, *flags, f"--inject-fault={fault}", status=1)
                    self.assertEqual(record["validation"]["checks"]["factors"]["status"], "failed")

    def test_it_is_the_default_unless_it_is_emulated(self):
        for variables in ({}, {"ONEDNN_MAX_CPU_ISA": "AVX2"}):
            options = {"env": {**os.environ, **variables}}
            record = self.run_on(1, 1, "--n=50", "--precision=bf16", **options)
            is_emulated = record["implementation"]["libraries"]["bf16_kernel"] == "emulated"
            if variables and os.uname().machine == "x86_64":
                self.assertTrue(is_emulated)
            default = self.plan("--n=50", **options)["parameters"]["precision"]
            self.assertEqual(default, "fp32" if is_emulated else "bf16")
        self.assertEqual(self.plan("--kernels=library")["parameters"]["precision"], "fp32")

    def test_without_onednn_it_is_emulated_and_says_so(self):
        self.remove_onednn()
        self.assertEqual(self.plan("--n=50")["parameters"]["precision"], "fp32")
        for words in (["hpl-mxp", "--n=300"], ["burn", "--time=0", "--memory=1MB"]):
            done = self.assay(*words, "--backend=cpu", "--precision=bf16", "--output=out")
            self.assertRegex(done.stdout, r"\n  BF16 +only emulated")
            self.assertIn("only emulated in FP32, because", done.stderr)

    @unittest.skipUnless(os.uname().machine == "x86_64", "limits oneDNN to AVX2")
    def test_one_rank_without_bf16_instructions_decides_for_all(self):
        rank = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"
        self.program = self.folder / "mixed"
        self.program.write_text(
            f'#!/bin/sh\n[ "{rank}" = 1 ] && export ONEDNN_MAX_CPU_ISA=AVX2\nexec "{ASSAY}" "$@"\n'
        )
        self.program.chmod(0o755)
        self.assertEqual(self.run_on(1, 2, "--n=300")["problem"]["precision"], "fp32")
        record = self.run_on(1, 2, "--n=300", "--precision=bf16")
        self.assertEqual(record["implementation"]["libraries"]["bf16_kernel"], "emulated")

    def test_a_resumed_study_keeps_the_precision_and_nb_of_its_finished_trials(self):
        def run_study(trials, **variables):
            parameters = {"n": 2000, "backend": "cpu", "threads": 1, "no-telemetry": True}
            experiments = [{"benchmark": "hpl-mxp", "parameters": parameters}]
            study = {"name": "s", "trials": trials, "experiments": experiments}
            (self.folder / "s.json").write_text(json.dumps(study))
            self.assay("study", "run", "s.json", "--output=s", env={**os.environ, **variables})

        run_study(1, ONEDNN_MAX_CPU_ISA="AVX2")
        run_study(2)
        run_study(3)
        records = [json.loads(path.read_text()) for path in self.folder.glob("s/*.json")]
        self.assertEqual(len(records), 3)
        self.assertEqual([record["problem"] for record in records], [records[0]["problem"]] * 3)

    def test_the_two_precisions_are_separate_configurations(self):
        for precision in ("fp32", "bf16"):
            self.run_on(1, 1, "--n=50", f"--precision={precision}")
        summary = self.assay("export", "out", "--summary").stdout
        self.assertEqual(len(summary.splitlines()), 3)
