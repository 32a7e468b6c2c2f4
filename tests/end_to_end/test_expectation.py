"""Every run compares its score with the hardware's. No test here depends on a speed."""

import json
import os
import platform
import re
import subprocess
import unittest

import jsonschema
from support import ROOT, AssayTest

RUNS = {
    "hpcg": ["--nx=16", "--time=0"],
    "hpl": ["--n=50"],
    "hpl-mxp": ["--n=50"],
    "stream": ["--n=100", "--rounds=2", "--tests=T"],
    "burn": ["--memory=1MB", "--time=0"],
    "links": ["--max-bytes=64KiB", "--threads=1"],
    "memtest": ["--memory=1MB", "--retention=0"],
}
# A made-up CPU, so that the tests expect the same of any machine.
ANY_CPU = {"name": "made-up", "models": ["*"], "fp64_per_cycle": 4, "clock_mhz": 20000}


def causes(record):
    return {cause["kind"]: cause for cause in record["expectation"]["causes"]}


class Runs(AssayTest):
    benchmark = "hpl"

    def site(self, table):
        text = table if isinstance(table, str) else json.dumps(table, indent=1)
        (self.folder / "site.json").write_text(text, encoding="utf-8")
        return {"env": {**os.environ, "ASSAY_HARDWARE": "site.json"}}

    def test_every_summary_has_the_line_and_every_record_the_key(self):
        for benchmark, flags in RUNS.items():
            ranks = 2 if benchmark == "links" else 1
            common = ["--backend=cpu", "--no-telemetry", "--json"]
            done = self.assay(benchmark, *flags, *common, ranks=ranks)
            self.assertRegex(done.stderr, r"\n  expected  (the score is \d+% of|unknown: \w)")
            self.assertIsNone(json.loads(done.stdout)["expectation"]["floor"], benchmark)

    def test_a_wrong_answer_is_compared_with_nothing(self):
        self.assertNotIn("expectation", self.record("--n=50", "--inject-fault", status=1))

    def test_a_busy_loop_on_the_runs_core_is_named(self):
        pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        # The burn lasts a fixed time, and the scheduler gives it at most about half of the core.
        with subprocess.Popen([*pin, "timeout", "120", "sh", "-c", "while :; do :; done"]) as rival:
            try:
                flags = ["--backend=cpu", "--time=1", "--memory=1MB", "--threads=1", "--json"]
                done = self.assay("burn", *flags, prefix=pin)
            finally:
                rival.terminate()
        self.assertRegex(done.stderr, r"\n  cause     other load took .*\n  remedy    end the")
        record = json.loads(done.stdout)
        self.assertIn("other_load", causes(record))
        self.assertEqual(record["conditions"]["cores"], 1)

    def test_a_sites_cpu_sets_the_expected_rate_and_the_peak(self):
        site = self.site({"cpus": [ANY_CPU]})
        self.benchmark = "burn"
        record = self.record(*RUNS["burn"], "--precision=fp64", "--threads=1", **site)
        self.assertAlmostEqual(record["expectation"]["rate"], 0.85 * 80)
        self.assertAlmostEqual(record["expectation"]["share"], record["score"]["value"] / 68)
        self.assertIn("with 4 FLOP/cycle at 20 GHz", self.assay("info", **site).stdout)

    def test_a_score_below_a_sites_floor_is_reported_and_the_run_still_passes(self):
        rates = {"benchmark": "hpl", "cores": 1, "rates": [[50, 1e9]]}
        site = self.site({"cpus": [{**ANY_CPU, "measured": [rates]}]})
        done = self.assay("hpl", "--backend=cpu", "--n=50", "--threads=1", "--output=out", **site)
        self.assertIn("measured on such a node; that is BELOW the floor of 800000000", done.stdout)
        self.assertIn("800000000", self.assay("check", "out", status=1, **site).stdout)
        self.assay("check", "out")

    def test_the_stored_measurements_are_above_their_floors(self):
        for folder in ("h100", "h200"):
            records = ROOT / "results" / folder / "records"
            done = self.assay("check", records, "--format=jsonl", status=None)
            rows = map(json.loads, done.stdout.splitlines())
            verdicts = [row for row in rows if row["rule"] == "expected"]
            self.assertEqual({row["status"] for row in verdicts}, {"passed"}, folder)

    def test_a_bad_table_is_refused_before_the_run_and_by_check(self):
        self.record("--n=50")
        for table, message in (
            ({"gpus": [{"name": "H100 SMX", "power_w": 500}]}, "line 4: .*did you mean 'H100 SXM'"),
            ({"gpus": [{"name": "H100 SXM", "power": 500}]}, "line 5: .*power"),
            ({"cpus": [{"name": "mine", "clock_mhz": 2.4, "ids": ["*"]}]}, "line 5: .*clock_mhz"),
            ({"cpus": [{"name": "mine"}]}, "line 3: .*needs `models` or `ids`"),
            ('{"gpus": [', "line 1.*not JSON"),
        ):
            for command in (["hpl", "--n=50", "--output=out"], ["check", "out"]):
                done = self.assay(*command, status=2, **self.site(table))
                self.assertRegex(done.stderr, "ASSAY_HARDWARE: site.json, " + message)
        self.assertEqual(len(self.records()), 1)

    @unittest.skipUnless(platform.machine() == "x86_64", "names a kernel of OpenBLAS for x86")
    def test_a_blas_kernel_below_the_instruction_set_is_named(self):
        self.benchmark = "burn"
        env = {**os.environ, "OPENBLAS_CORETYPE": "Nehalem"}
        record = self.record(*RUNS["burn"], "--precision=fp64", env=env)
        if record["implementation"]["libraries"].get("blas_kernel") != "Nehalem":
            self.skipTest("the BLAS does not read OPENBLAS_CORETYPE")
        self.assertEqual(causes(record)["blas_kernel"]["remedy"], "unset OPENBLAS_CORETYPE")


class BuiltInTable(unittest.TestCase):
    def setUp(self):
        text = (ROOT / "configs/hardware.json").read_text()
        self.table = json.loads(re.sub(r"(?m)^//.*", "", text))

    def test_the_table_obeys_its_schema(self):
        schema = json.loads((ROOT / "schemas/hardware.schema.json").read_text())
        jsonschema.Draft7Validator.check_schema(schema)
        jsonschema.validate(self.table, schema)

    def test_every_entry_has_a_source_and_every_source_is_used(self):
        entries = self.table["gpus"] + self.table["cpus"]
        used = {source for entry in entries for source in entry["sources"]}
        self.assertEqual(used, set(self.table["sources"]))

    def test_the_manual_lists_every_gpu_with_its_figures(self):
        rows = (ROOT / "docs/hardware.md").read_text().splitlines()
        for gpu in self.table["gpus"]:
            (row,) = (row for row in rows if row.startswith(f"| {gpu['name']} |"))
            cells = [cell.strip() for cell in row.split("|")]
            self.assertEqual(float(cells[3] or 0), gpu["peak_tflop_per_s"].get("fp64", 0))
            self.assertEqual(float(cells[6]), gpu["memory_gbyte_per_s"])
