"""`assay health`, on the suite's backend."""

import json
import os
import re
import unittest

import fake_gpus
from support import BACKEND, AssayTest

GPUS = 0 if BACKEND == "cpu" else 1


class HealthTest(AssayTest):
    def health(self, *flags, limit_s=280, **options):
        flags = (f"--backend={BACKEND}", f"--timeout={limit_s}", *flags)
        done = self.assay("health", *flags, **options)
        self.assertEqual((done.stdout.count("\n"), done.stderr), (1, ""))
        return done.stdout

    def metrics(self):
        lines = (self.folder / "node.prom").read_text().splitlines()
        samples = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        names = {re.fullmatch(r'(\w+)({\w+="[^"]*"(,\w+="[^"]*")*})?', key)[1] for key in samples}
        self.assertEqual(names, {line.split()[2] for line in lines if line.startswith("# TYPE")})
        return {
            key.split("{")[0].removeprefix("assay_health_"): float(v) for key, v in samples.items()
        }


class Health(HealthTest):
    def test_a_healthy_node_gets_one_line_and_its_figures_without_an_environment(self):
        # The GPU driver may be installed where only these variables can find it.
        needed = ("LD_", "OCL_", "PATH", "OTHER_DEVICE", "ASAN_")
        kept = {k: v for k, v in os.environ.items() if GPUS and k.startswith(needed)}
        variables = {**kept, "SLURM_STEP_NUM_TASKS": "4", "TMPDIR": str(self.folder)}
        line = self.health("--prometheus=node.prom", env=variables)
        self.assertRegex(line, r"^\S+ healthy: .* GFLOP/s, .* GB/s in memory")
        metrics = self.metrics()
        self.assertEqual((metrics["ok"], metrics["gpus"]), (1, GPUS))
        self.assertGreater(metrics["memory_bytes_per_second"], 1e8)
        self.assertEqual("to_host_bytes_per_second" in metrics, GPUS > 0)
        self.assertEqual(
            [file.name for file in self.folder.glob("[!.]*") if "pocl" not in file.name],
            ["node.prom"],
        )

    def test_a_wrong_count_and_a_broken_limit_are_named(self):
        limits = [
            {"name": "Triad", "where": {"benchmark": "stream"}, "min": 1e9},
            {"name": "Linpack", "where": {"benchmark": "hpl"}, "min": 1},
        ]
        (self.folder / "limits.json").write_text(json.dumps({"limits": limits, "hosts": "n[1-4]"}))
        line = self.health("--gpus=9", "--limits=limits.json", "--prometheus=node.prom", status=1)
        reasons = f"found {GPUS} GPUs?, but expected 9; [^;]*Triad[^;]*"
        self.assertRegex(line, f"UNHEALTHY: {reasons}(; GPU . has no sensor)*$")
        self.assertEqual(self.metrics()["ok"], 0)

    def test_a_node_that_hangs_is_unhealthy(self):
        self.assertIn("timed out after", self.health(limit_s=0.1, status=1))

    def test_a_misspelt_limit_is_refused(self):
        for where in (
            {"benchmark": "STREAM"},
            {"benchmark": ["burn", "steam"]},
            {"backend": "CPU"},
        ):
            limit = {"name": "Triad", "where": where, "min": 1e9}
            (self.folder / "limits.json").write_text(json.dumps({"limits": [limit]}))
            done = self.assay("health", "--limits=limits.json", status=2)
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, "limit 'Triad': '(STREAM|steam|CPU)' is not a")

    def test_neither_a_lost_metrics_file_nor_a_limit_for_other_nodes_drains(self):
        limit = {"name": "Triad", "where": {"benchmark": "stream", "gpu": "Other"}, "min": 1e9}
        (self.folder / "limits.json").write_text(json.dumps({"limits": [limit]}))
        flags = ["--limits=limits.json", "--prometheus=absent/node.prom", "--timeout=280"]
        done = self.assay("health", f"--backend={BACKEND}", *flags)
        self.assertRegex(done.stdout, "healthy: .*warning: .*Triad: no run")
        self.assertRegex(done.stderr, "warning: the metrics were not saved: .*absent")

    @unittest.skipIf(GPUS, "needs no GPU")
    def test_a_node_that_has_lost_its_gpus_does_not_pass_on_its_cpus(self):
        hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": "/nowhere"}
        done = self.assay("health", "--gpus=4", status=1, env=hidden)
        self.assertIn("UNHEALTHY: burn: no usable GPU", done.stdout)


@unittest.skipIf(GPUS, "has GPUs of its own")
class SeveralGpus(HealthTest):
    """The made-up GPUs share the cores with other tests, so their rates are not compared."""

    def setUp(self):
        super().setUp()
        self.node = self.folder / "node"
        self.program = fake_gpus.install(self.node, fake_gpus.sound(4))

    def check(self, *flags, limits=(), status=0, limit_s=280, **variables):
        file = {"outlier_tolerance": 0.99, **({"limits": limits} if limits else {})}
        (self.folder / "limits.json").write_text(json.dumps(file))
        flags = (f"--timeout={limit_s}", "--limits=limits.json", *flags)
        environment = {"OMP_NUM_THREADS": "1", **variables}
        return self.assay("health", *flags, status=status, env=environment).stdout

    def test_only_the_jobs_gpus_are_loaded_and_their_links_in_turn_and_from_nearby(self):
        cpus = sorted(os.sched_getaffinity(0))
        near = {"GPU-sound1": cpus[-1], "GPU-sound3": cpus[0]}
        for uuid, cpu in near.items():
            (self.node / "gpus" / uuid.lower()).mkdir()
            (self.node / "gpus" / uuid.lower() / "local_cpulist").write_text(f"{cpu}\n")
        slow = {"name": "Link", "where": {"benchmark": "links"}, "min": 1e9}
        flags = ("--gpus=4", "--prometheus=node.prom")
        line = self.check(*flags, limits=[slow], CUDA_VISIBLE_DEVICES="1,3", SLURM_LOCALID="5")
        # Other jobs may be using the host links, so a slow link is only a warning.
        self.assertRegex(line, "healthy: 2 of 4 GPUs tested, .*warning: .*Link: .* below")
        self.assertEqual((self.metrics()["gpus"], self.metrics()["gpus_present"]), (2, 4))
        self.assertEqual(fake_gpus.loaded(self.node), set(near))
        self.assertEqual(
            [event for event in fake_gpus.events(self.node) if event[1] == "links"],
            [
                [act, "links", gpu, str(cpu)]
                for gpu, cpu in near.items()
                for act in ("open", "close")
            ],
        )

    def test_a_job_without_gpus_loads_none_and_still_counts_them(self):
        for job in (
            {"SLURM_SCRIPT_CONTEXT": "prolog_slurmd"},
            {"CUDA_VISIBLE_DEVICES": "NoDevFiles"},
        ):
            self.assertIn("healthy: 0 of 4 GPUs tested", self.check("--gpus=4", **job))
            self.assertIn("found 4 GPUs, but expected 8", self.check("--gpus=8", status=1, **job))
        self.assertEqual(fake_gpus.loaded(self.node), set())

    def test_a_whole_node_is_held_to_its_link_limit(self):
        fake_gpus.set_gpus(self.node, fake_gpus.sound(1))
        slow = {"name": "Link", "where": {"benchmark": "links"}, "min": 1e9}
        line = self.check("--all-gpus", limits=[slow], status=1, CUDA_VISIBLE_DEVICES="")
        self.assertRegex(line, "UNHEALTHY: .*Link: .* below")

    def test_a_gpu_of_the_job_that_cannot_be_used_is_not_overlooked(self):
        line = self.check("--gpus=4", status=1, CUDA_VISIBLE_DEVICES="0,7")
        self.assertIn("UNHEALTHY: only 1 of 2 GPUs can be used", line)

    def test_a_driver_that_hangs_is_unhealthy(self):
        fake_gpus.set_gpus(self.node, ["GPU-hung"])
        self.assertIn("counting the GPUs timed out", self.check(limit_s=0.2, status=1))
