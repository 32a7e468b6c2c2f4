"""Tests the drop-in replacements for xhpl, xhpcg, NVIDIA's scripts and gpu_burn."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from support import ASSAY, BACKEND, AssayTest, launcher, needs_gpu

# The patterns that other projects' log scrapers match.
REFRAME_ROW = r"^W[R|C]\S+\s+\d+\s+\d+\s+\d+\s+\d+\s+\d[\d.]+\s+(\d[\d.eE+]+)"
CSCS_ROW = r"^\S+\s+\d+\s+\d+\s+\d+\s+\d+\s+\d+\.\d+\s+(\d+\.\d+e\+\d+)$"
RAMBLE_ROW = r"\s+\d+\s+\d+\s+\d+\s+\d+\s+\d+\.\d+\s+(\S+)"
RAMBLE_MXP = r"\s+GFLOPS = (\S+), per GPU =\s+(\S+)"


def hpl_dat(ns="900", nbs="64", grids=((1, 1),), device=6, threshold=16.0, pmap=0):
    def counted(values):
        return [len(values.split()), values]

    lines = ["title", "title", "HPL.out", device, *counted(ns), *counted(nbs), pmap, len(grids)]
    lines += [" ".join(str(grid[axis]) for grid in grids) for axis in (0, 1)]
    lines += [threshold, 2, "2 0", 1, 4, 1, 2, 1, 2, 1, 1, 1, 0, 2, 64, 0, 0, 1, 8]
    return "".join(f"{line}   a remark\n" for line in lines)


class DropIn(AssayTest):
    def front(self, name, *arguments, ranks=1, status=0, backend=BACKEND, **options):
        shutil.rmtree(self.out, ignore_errors=True)
        own = ["--output", "out", "--no-telemetry", *([f"--backend={backend}"] if backend else [])]
        command = [*launcher(ranks), Path(ASSAY).with_name(name), *own, *arguments]
        done = subprocess.run(
            command,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
            **options,
        )
        self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr)
        return done

    def test_intels_flags_and_those_of_nvidias_old_scripts(self):
        self.front("xhpl", "-n", "700", "-b", "96", "-p", "1", "-q1")
        self.assertEqual(self.records()[0]["problem"], {"n": 700, "nb": 96})
        self.front("xhpcg", "-n16", "-t", "0")
        self.assertEqual(self.records()[0]["problem"]["local"], [16, 16, 16])
        self.write_dat(ns="300")
        old = ["--dat", "HPL.dat", "--cpu-affinity", "7", "--cpu-cores-per-rank", "1"]
        done = self.front("hpl.sh", *old, "--config", "dgx-a100")
        self.assertIn("no effect in Assay: --config, --cpu-affinity", done.stderr)
        self.assertEqual(self.records()[0]["parameters"]["threads"], 1)
        for switch, words in (("--xhpl-ai", "hpl-mxp.sh"), ("--odd", "--odd is not a known flag")):
            self.assertIn(words, self.front("hpl.sh", switch, *old, status=2).stderr)

    def write_dat(self, **values):
        (self.folder / "HPL.dat").write_text(hpl_dat(**values))

    def assert_imports_back(self, report, digits):
        """Returns the records that the run itself wrote."""
        shutil.rmtree(self.folder / "back", ignore_errors=True)
        (self.folder / "report").write_text(report)
        self.assay("import", "report", "--output=back")
        back = [json.loads(path.read_text()) for path in (self.folder / "back").iterdir()]

        def order(record):
            return (
                record["problem"].get("n"),
                record["problem"].get("nb"),
                record.get("decomposition", {}).get("grid"),
            )

        own = sorted(self.records(), key=order)
        for found, record in zip(sorted(back, key=order), own, strict=True):
            self.assertIn("Assay", found["implementation"]["name"])
            for key in ("benchmark", "status"):
                self.assertEqual(found[key], record[key])
            for part in ("problem", "decomposition"):
                self.assertEqual(record[part] | found.get(part, {}), record[part])
            self.assertEqual(
                found["implementation"]["backend"], record["implementation"]["backend"]
            )
            score = record["score"]["value"]
            self.assertAlmostEqual(found["score"]["value"], score, delta=(score or 0) * 10**-digits)
        return own

    def test_xhpl_runs_all_its_lists_and_scrapers_match(self):
        self.write_dat(ns="900 1000", nbs="32 64", grids=((1, 2), (2, 1), (1, 1)))
        done = self.front("xhpl", ranks=2)
        rows = [line.split()[:5] for line in done.stdout.splitlines() if line.startswith("W")]
        self.assertEqual(rows[:2], [["WR01R2R4", "900", nb, "1", "2"] for nb in ("32", "64")])
        self.assertEqual(len(self.assert_imports_back(done.stdout, digits=4)), 12)
        self.assertEqual(len(re.findall(RAMBLE_ROW, done.stdout + done.stderr)), 12)
        if BACKEND == "cpu":  # A GPU that ranks share may stay below 1 GFLOP/s, and e+00.
            self.assertTrue(re.findall(CSCS_ROW, done.stdout, re.M))
        self.assertEqual(len(re.findall(REFRAME_ROW, done.stdout, re.M)), 12)
        for text in (
            "12 tests completed and passed residual checks",
            " 0 tests completed and failed residual checks",
            " 0 tests skipped because of illegal input values.",
            "End of Tests.",
        ):
            self.assertIn(text, done.stdout)
        self.assertEqual(done.stderr.count("have no effect"), 1)

    def test_hpl_sh_prints_nvidias_row(self):
        self.write_dat(pmap=1, grids=((2, 1),))
        done = self.front("hpl.sh", "--dat", "HPL.dat", "--no-multinode", ranks=2)
        (row,) = [line for line in done.stdout.splitlines() if "WC0" in line]
        total, each = re.search(RAMBLE_ROW + r"\s+\(\s+(\S+)\)", row).groups()
        self.assertAlmostEqual(float(total) / float(each), 2, delta=0.01)
        self.assertEqual(row.split()[8][:-1], each)
        self.assertEqual(done.stderr.count("no effect in Assay: --no-multinode"), 1)
        self.assertEqual(
            self.assert_imports_back(done.stdout, 3)[0]["parameters"]["rank_order"], "column"
        )

    def test_the_output_device_and_the_threshold_hold(self):
        self.write_dat(device=7, threshold=1e-9)
        done = self.front("xhpl", status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("1 tests completed and failed residual checks", done.stderr)
        self.assertEqual(self.assert_imports_back(done.stderr, 4)[0]["status"], "failed")

        self.write_dat(device="file", threshold=-16)
        self.assertEqual(self.front("xhpl").stdout, "")
        report = (self.folder / "HPL.out").read_text()
        self.assertIn("1 tests completed without checking", report)
        self.assertEqual(self.assert_imports_back(report, 4)[0]["status"], "unverified")

    def test_a_size_that_does_not_fit_is_skipped(self):
        self.write_dat(ns="3452256 100")
        self.assertIn(" 1 tests skipped", self.front("xhpl", status=3).stdout)
        self.assertEqual([record["status"] for record in self.records()], ["passed"])

    def test_a_flag_beats_the_file(self):
        self.benchmark = "hpl"
        self.write_dat(ns="900 1000", pmap=1)
        found = self.plan("--dat=HPL.dat", "--n=50", "--rank-order=row")["parameters"]
        self.assertEqual((found["n"], found["nb"], found["rank_order"]), (50, 64, "row"))

    def test_hpl_mxp_sh(self):
        flags = (
            "--n 900 --nb 100 --nprow 2 --npcol 1 --nporder column --skip-tests 1 --tolerance 1e-12"
        )
        report = self.front("hpl-mxp.sh", *flags.split(), ranks=2).stdout
        (record,) = self.assert_imports_back(report, digits=4)
        self.assertEqual(record["decomposition"]["grid"], [2, 1])
        rates = [float(total) for total, _ in re.findall(RAMBLE_MXP, report)]
        self.assertAlmostEqual(rates[1] / record["rating"]["lu_gflop_per_s"], 1, delta=1e-4)
        self.assert_imports_back(
            self.front("hpl-mxp.sh", "--n=90", "--inject-fault", status=1).stdout, 4
        )

    def test_the_scripts_for_grace_run_on_the_cpus(self):
        (self.folder / "HPL.dat").write_text(hpl_dat(ns="90"))
        cpu = str(min(os.sched_getaffinity(0)))
        common = ["--cpu-affinity", cpu, "--ucx-affinity", "mlx5_0", "--ucx-tls", "all"]
        mxp = "--n 300 --nb 50 --nprow 1 --npcol 1 --nporder row --u-panel-chunk-nbs 4"
        for script, flags, shown in (
            ("hpl-aarch64.sh", ["--dat", "HPL.dat"], r"\nWC?R?\S* +90 +64 "),
            ("hpl-mxp-aarch64.sh", [*mxp.split(), "--tolerance", "1e-12"], RAMBLE_MXP),
        ):
            with self.subTest(script=script):
                self.program = Path(ASSAY).with_name(script)
                self.assertRegex(self.assay(*flags, *common).stdout, shown)
                (plan,) = json.loads(self.assay(*flags, "--dry-run", "--json").stdout)
                self.assertEqual(plan["parameters"]["backend"], "cpu")
                self.assay(*flags, "--exec-name", "xhpl", status=2)

    def test_xhpcg_writes_its_report(self):
        (self.folder / "hpcg.dat").write_text("title\ntitle\n16 24 16\n0\n")
        done = self.front("xhpcg", ranks=2)
        (file,) = self.folder.glob("HPCG-Benchmark_3.1_*.txt")
        self.assertEqual(file.read_text(), done.stdout)
        self.assertTrue(done.stdout.startswith("HPCG-Benchmark\nversion=3.1\n"))
        self.assertEqual(done.stdout.count("PASSED"), 4)
        self.assertEqual(
            self.assert_imports_back(done.stdout, 5)[0]["problem"]["local"], [16, 24, 16]
        )

        flags = "--nx 16 --ny 16 --nz 16 --rt 0 --p2p 4 --smoother jacobi"
        self.assert_imports_back(self.front("hpcg.sh", *flags.split()).stdout, 5)
        failed = self.front("xhpcg", "--nx=16", "--inject-fault", status=1).stdout
        self.assertIn("HPCG result is=INVALID.", failed)
        self.assert_imports_back(failed, 5)
        self.assertEqual(len(list(self.folder.glob("HPCG-Benchmark_3.1_*.txt"))), 3)

    def test_flags_mean_what_they_do_in_the_originals(self):
        (self.folder / "hpcg.dat").write_text("title\ntitle\n16 24 32\n77\n")
        cases = {
            "xhpcg 32 24 16 90": {"nx": 32, "ny": 24, "nz": 16, "time_s": 90},
            "xhpcg --nx=32 --npx=1 --npy=2 --npz=1": {"nz": 32, "time_s": 0, "grid": [1, 2, 1]},
            "xhpcg --rt=5": {"ny": 24, "time_s": 5},
            "hpcg.sh --dat hpcg.dat --exm 1": {"time_s": 77, "backend": "cpu"},
            "stream-gpu-test.sh --d 0 --n 1000 --dt fp32 --t CT": {
                "n": 1000,
                "precision": "fp32",
                "tests": "CT",
                "backend": "cuda",
            },
            "hpl-mxp.sh --n 900 --sloppy-type FP8 --backend cuda": {"precision": "fp8"},
            "stream-test-gpu.sh --n 1000": {"tests": "CSAT", "precision": "fp64"},
            "stream_test -d0 -n 1000 -t SA": {"n": 1000, "tests": "SA"},
            "stream_test_fp32 -n1000": {"n": 1000, "precision": "fp32"},
            "stream-cpu-test.sh --n 1000 --t 3": {"threads": 3, "backend": "cpu"},
            "stream-test-cpu.sh --n 1000": {"n": 1000, "tests": "CSAT"},
            "gpu_burn -m 100": {"time_s": 10, "precision": "fp32", "memory_bytes": 100 * 2**20},
            "gpu_burn -m100 -d -i 0 -stts 5 30": {"time_s": 30, "precision": "fp64"},
            "gpu_burn -tc -m 100": {"precision": "tf32", "backend": "cuda"},
        }
        for command, expected in cases.items():
            with self.subTest(command):
                (plan,) = json.loads(
                    self.front(*command.split(), "--dry-run", "--json", backend=None).stdout
                )
                self.assertEqual(plan["parameters"] | expected, plan["parameters"])
        self.assertIn("-tc", self.front("gpu_burn", "-h").stdout)

    def test_xhpcg_takes_the_references_unequal_subdomains(self):
        flags = [
            "--nx=16",
            "--ny=16",
            "--npx=1",
            "--npy=1",
            "--npz=2",
            "--pz=1",
            "--zl=16",
            "--zu=24",
        ]
        program = [Path(ASSAY).with_name("xhpcg"), "--output=out", f"--backend={BACKEND}", *flags]
        start = [os.environ["MPIEXEC"], "-np", "1", *program, "--nz=16", ":", "-np", "1"]
        self.program = program[0]
        report = self.assay(*program[1:], "--nz=24", prefix=start).stdout
        other = self.assay(*program[1:-1], "--zu=32", prefix=start, status=2)
        self.assertIn("different sizes", other.stderr)
        self.program = ASSAY
        self.assertEqual(" ".join(re.findall(r"(?:ipz|::nz)=(\d+)", report)), "0 0 16 1 1 24")
        self.assertEqual(self.assert_imports_back(report, 5)[0]["parameters"]["z_sizes"], [16, 24])

    def test_nvidias_flags_for_cpus_beside_gpus(self):
        size = "--nx 32 --ny 128 --nz 64 --rt 0 --exm 2"
        (self.folder / "hpcg.dat").write_text("title\ntitle\n32 128 64\n0\n")
        for flags, ny, z_sizes in (
            (f"{size} --g2c 4", 128, [64, 16]),
            (f"{size} --ddm 2 --lpm 1 --g2c 24", 64, [128, 24]),
            (f"{size} --lpm 2 --g2c 8 --npx 1 --npy 2 --npz 1", 64, [112, 16]),
            ("--dat hpcg.dat --exm 2 --ddm 3 --lpm 3 --g2c 24", 128, [40, 24]),
        ):
            with self.subTest(flags):
                words = [*flags.split(), "--dry-run", "--json", "--device=0"]
                gpu = "cuda+cpu" if BACKEND == "cuda" else "opencl+cpu"
                done = self.front("hpcg-aarch64.sh", *words, ranks=2, backend=gpu)
                if "no usable GPU" in done.stderr:
                    self.skipTest("needs a GPU, or an OpenCL device")
                found = json.loads(done.stdout)[0]["parameters"]
                self.assertEqual((found["nx"], found["ny"], found["z_sizes"]), (32, ny, z_sizes))
                self.assertEqual("are exchanged" in done.stderr, ny == 64)

    def test_nvidias_variables_are_honoured_or_named(self):
        self.write_dat()
        variables = {"HPL_OOC_MODE": "1", "HPL_OOC_MAX_GPU_MEM": "0.004", "HPL_OOC_TILE_M": "2048"}
        done = self.front(
            "hpl.sh", "--dat", "HPL.dat", env=os.environ | variables | {"TEST_LOOPS": "3"}
        )
        self.assertIn("no effect in Assay: HPL_OOC_TILE_M, TEST_LOOPS\n", done.stderr)
        self.assertIn("paging", self.records()[0]["kernels"])
        env = os.environ | {"HPL_EMULATE_DOUBLE_PRECISION": "1"}
        done = self.front("xhpl", "--dry-run", "--json", backend="cuda", env=env)
        self.assertEqual(json.loads(done.stdout)[0]["parameters"]["emulation_bits"], 53)
        if BACKEND == "cuda":
            report = self.front("xhpl", env=env).stdout
            self.assertIn("FP64 emulated with 53 bits", report)
            self.assert_imports_back(report, 4)
            (back,) = (self.folder / "back").iterdir()
            parameters = json.loads(back.read_text())["parameters"]
            self.assertEqual(
                (parameters["emulation"], parameters["emulation_bits"]), ("ozaki2", 53)
            )
        self.assertIn(
            "'yes'", self.front("xhpl", status=2, env=os.environ | {"HPL_OOC_MODE": "yes"}).stderr
        )
        done = self.front("gpu_burn", "-d", "-tc", "-m", "100", "--dry-run")
        self.assertIn("-tc has no effect beside -d", done.stderr)

    def test_what_would_change_the_result_is_refused_once(self):
        for command, word in {
            "hpl-mxp.sh --n 90 --sloppy-type FP4": "FP4",
            "hpl-mxp.sh --n 90 --tolerance 1e-6": "--tolerance",
            "xhpcg --nx=16 --pz=1 --zl=16 --zu=32": "--pz",
            "hpcg.sh --nx 16 --exm 3": "--exm",
            "hpcg.sh --nx 16 --frobnicate 1": "--frobnicate",
            "gpu_burn -x": "-x",
            "xhpcg": "hpcg.dat",
            "xhpl": "HPL.dat",
        }.items():
            with self.subTest(command):
                stderr = self.front(*command.split(), status=2, ranks=1 + ("FP4" in command)).stderr
                (message,) = [line for line in stderr.splitlines() if line.startswith("assay:")]
                self.assertIn(word, message)

    def test_stream_layouts(self):
        for name in ("stream-gpu-test.sh", *(["stream-cpu-test.sh"] if BACKEND == "cpu" else [])):
            report = self.front(name, "--n", "200000").stdout
            (record,) = self.assert_imports_back(report, digits=3)
            for pattern, kernel in (
                (r"^Copy: *([0-9\.]*) ", "copy"),
                (r"Triad:\s+(\S+)\s+\S+", "triad"),
            ):
                rate = float(re.search(pattern, report, re.M)[1])
                self.assertAlmostEqual(
                    rate, 1e3 * record["kernels"][kernel]["gbyte_per_s"], delta=0.06
                )
            self.assertIn("Solution Validates:", report)
        self.assert_imports_back(
            self.front(name, "--n", "999", "--inject-fault", status=1).stdout, 3
        )

    def test_gpu_burn_ends_with_its_verdicts(self):
        memory = ["-m", "20" if BACKEND == "cpu" else "10%"]
        report = self.front("gpu_burn", *memory, "1").stdout
        self.assertRegex(report, r"\nTested \d+ GPUs:\n\tGPU 0: OK\n")
        self.assert_imports_back(report, digits=1)
        report = self.front("gpu_burn", *memory, "--inject-fault", "1", status=1).stdout
        self.assertIn("\tGPU 0: FAULTY\n", report)
        self.assert_imports_back(report, digits=1)

    def test_gpu_programs_never_fall_back_on_the_cpu(self):
        hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        for command in (
            "gpu_burn 1",
            "gpu_burn -l",
            "stream_test",
            "hpcg.sh --nx 16 --gpu-affinity 999",
        ):
            self.assertEqual(
                self.front(*command.split(), backend=None, status=3, env=hidden).stdout, ""
            )

    @needs_gpu
    def test_gpus_are_listed_and_chosen(self):
        self.assertRegex(self.front("gpu_burn", "-l").stdout, r"^ID 0: .+, \d+MB\n")
        self.front("hpcg.sh", "--nx", "16", "--gpu-affinity", "0:0", ranks=2, backend=None)
        self.assertEqual(self.records()[0]["decomposition"]["ranks_per_gpu"], 2)


class Affinity(AssayTest):
    benchmark = "stream"

    def test_each_rank_gets_its_own_cpus(self):
        cpus = sorted(os.sched_getaffinity(0))
        wanted = [str(cpus[-1]), str(cpus[0])]
        for variables in ({}, {"OMP_PLACES": "cores"}):
            flags = ["--n=999", "--cpu-affinity", ":".join(wanted)]
            record = self.record(*flags, ranks=2, env=os.environ | variables)
            self.assertEqual([rank["cpus"] for rank in record["machine"]["ranks"]], wanted)

    def test_openmp_learns_of_a_wider_binding(self):
        cpus = sorted(os.sched_getaffinity(0))[:2]
        if len(cpus) < 2:
            self.skipTest("there is only one CPU")
        # The runtime counts its CPUs when it is loaded, and more threads than that sleep at every
        # barrier. So Assay must load it again, which makes it print its settings again.
        variables = {k: v for k, v in os.environ.items() if not k.startswith("OMP_")}
        flags = ["--backend=cpu", "--n=999", "--dry-run", f"--cpu-affinity={cpus[0]},{cpus[1]}"]
        for bound, loads in (cpus[:1], 2), (cpus, 1):
            done = subprocess.run(
                ["taskset", "-c", ",".join(map(str, bound)), ASSAY, "stream", *flags],
                env=variables | {"OMP_DISPLAY_ENV": "true", "KMP_VERSION": "true"},
                capture_output=True,
                text=True,
                check=True,
            )
            # LLVM's runtime always makes a place of its first binding, so it is always reloaded.
            wanted = 2 if "LLVM OMP version" in done.stderr else loads
            self.assertEqual(done.stderr.count("OPENMP DISPLAY ENVIRONMENT BEGIN"), wanted)

    def test_memory_and_variables_reach_the_processes(self):
        flags = "--backend=cpu --memory=20MB --time=60 --mem-affinity=7:0"
        flags += " --ucx-affinity=a:mlx5_1 --ucx-tls=tcp,sm"
        command = [ASSAY, "burn", *flags.split()]
        second_rank = os.environ | {"SLURM_LOCALID": "1"}
        with subprocess.Popen(
            command,
            cwd=self.folder,
            env=second_rank,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as run:
            try:
                next(line for line in run.stdout if line.startswith("Burning"))
                (worker,) = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
                variables = Path(f"/proc/{worker}/environ").read_text().split("\0")
                self.assertIn(" bind:0 ", Path(f"/proc/{worker}/numa_maps").read_text())
            finally:
                run.terminate()
        self.assertLessEqual({"UCX_NET_DEVICES=mlx5_1:1", "UCX_TLS=tcp,sm"}, set(variables))

    def test_a_bad_list_is_refused(self):
        self.assertIn("no item for rank 1", self.refusal("--cpu-affinity=0", ranks=2))
        second_rank = os.environ | {"SLURM_LOCALID": "1"}
        self.assertIn("no item for rank 1", self.refusal("--ucx-affinity=mlx5_0", env=second_rank))
        self.assertIn("not a list", self.refusal("--cpu-affinity=0-"))
        self.assertIn("has only", self.refusal("--cpu-affinity=9999", status=3))
        self.assertIn("has only", self.refusal("--mem-affinity=999", status=3))
