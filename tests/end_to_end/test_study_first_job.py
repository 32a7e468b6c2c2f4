"""The study configs/studies/first-job.json, and `assay check --transports`."""

import copy
import csv
import json
import os

from study_support import StudyTest
from support import ROOT

STUDY = ROOT / "configs/studies/first-job.json"
TRANSPORTS = {"mpi", "nccl", "cuda-mpi", "nvshmem"}


class FirstJob(StudyTest):
    def check(self, folder, *flags, status=0):
        """The table's rows, and the verdicts as text."""
        done = self.assay("check", folder, "--transports", "--format=csv", *flags, status=status)
        return list(csv.DictReader(done.stdout.splitlines())), done.stderr

    def save(self, *records):
        folder = self.folder / f"records{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        for number, record in enumerate(records):
            record["run"]["id"] = f"{number:012x}"
            (folder / f"{number}.json").write_text(json.dumps(record))
        return folder

    def over(self, transport, record):
        """A copy of a real record, with a made-up transport."""
        record = copy.deepcopy(record)
        record["implementation"]["transport"] = record["parameters"]["transport"] = transport
        return record

    def test_it_runs_on_cpus_and_its_deposit_gives_the_same_table(self):
        (self.folder / "site.json").write_text('{"cores_per_node": 2}')
        no_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": str(self.folder)}
        self.assay("study", "run", STUDY, "--site=site.json", "--output=out", env=no_gpu)
        rows, _ = self.check("out")
        self.assertEqual(
            sorted((row["benchmark"], row["ranks"], row["answer"]) for row in rows),
            [
                ("burn", "1", ""),
                ("hpcg", "2", "uncompared"),
                ("hpl", "1", "reference"),
                ("hpl", "2", "equal"),
                ("hpl-mxp", "1", "reference"),
                ("hpl-mxp", "2", "equal"),
                ("links", "2", ""),
                ("memtest", "1", ""),
                ("stream", "1", ""),
            ],
        )
        self.assertIn("no other transport", self.check("out", "--strict", status=1)[1])
        self.assay("deposit", "out", "--output=deposit", "--no-figures")
        self.assertCountEqual(self.check("deposit")[0], rows)
        next(self.out.glob("*hpcg*.json")).unlink()
        self.assertIn("it is waiting", self.check("out", status=1)[1])

    def test_a_gpu_site_gets_every_transport_on_one_node_and_on_two(self):
        site = {"scheduler": "sbatch", "gpus_per_node": 8, "cores_per_node": 96}
        (self.folder / "site.json").write_text(json.dumps(site))
        done = self.assay("study", "run", STUDY, "--site=site.json", "--dry-run", "--json")
        found = {}
        for run in json.loads(done.stdout):
            for word in run["command"]:
                if word.startswith("--transport="):
                    key = (run["benchmark"], run["decomposition"]["ranks"])
                    found.setdefault(key, set()).add(word.removeprefix("--transport="))
        benchmarks = ("links", "hpcg", "hpl", "hpl-mxp")
        self.assertEqual(found, {(name, n): TRANSPORTS for name in benchmarks for n in (8, 16)})

    def test_answers_must_be_equal_even_if_each_run_has_passed(self):
        hpcg = self.hpcg("--nx=16", "--no-telemetry", "--threads=1", ranks=2)
        self.benchmark = "hpl"
        hpl = self.record("--n=200", "--no-telemetry", "--threads=1", ranks=2)
        for record, key, spoil in [
            (hpl, "norm_x", lambda value: value * (1 + 1e-5)),
            (hpl, "norm_a", lambda value: None),
            (hpcg, "optimized_residuals", lambda values: [values[0] * 1.001, *values[1:]]),
            (hpcg, "reference_residuals", lambda values: values[:10]),
        ]:
            with self.subTest(key):
                sound, wrong = self.over("nvshmem", record), self.over("nccl", record)
                wrong["validation"][key] = spoil(wrong["validation"][key])
                rows, verdicts = self.check(self.save(wrong, sound, record), status=1)
                self.assertEqual(
                    {row["transport"]: row["answer"] for row in rows},
                    {"mpi": "reference", "nccl": "DIFFERENT", "nvshmem": "equal"},
                )
                self.assertRegex(verdicts, f"FAILED .*validation/{key} with nccl on 2 ranks")
        rounded = self.over("nccl", hpl)
        rounded["validation"]["norm_x"] *= 1 + 1e-9
        self.check(self.save(hpl, rounded), "--strict")
        # The runs on CPUs say nothing about the GPUs that the site file promises.
        rounded["run"]["site"] = {"gpus_per_node": 8}
        self.assertIn("transports: GPUs", self.check(self.save(hpl, rounded), status=1)[1])
        # A second run over the same transport confirms nothing.
        rows, _ = self.check(self.save(hpl, self.over("mpi", hpl)), "--strict", status=1)
        self.assertEqual({row["answer"] for row in rows}, {"uncompared"})

    def test_single_ranks_test_no_transport_but_show_their_predictions(self):
        runs = [json.loads(path.read_text()) for path in ROOT.glob("results/h100/*/hpl-mxp_*.json")]
        record = next(run for run in runs if run["implementation"].get("kernels") == "tuned")
        (row,), verdicts = self.check(self.save(record), status=1)
        self.assertIn("a site file with gpus_per_node", verdicts)
        self.assertEqual(float(row["measured"]), record["score"]["value"])
        self.assertAlmostEqual(
            float(row["share"]), float(row["measured"]) / float(row["predicted"])
        )
