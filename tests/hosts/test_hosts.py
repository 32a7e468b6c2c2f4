"""Jobs across three hosts, which tests/hosts/run makes. The launcher is on a fourth."""

import json
import os

from support import AssayTest

HOSTS = ["ash", "birch", "cedar"]
OF_RANK = ["ash", "ash", "birch", "cedar"]


class Hosts(AssayTest):
    def across(self, benchmark, *flags):
        self.benchmark = benchmark
        launcher = [os.environ["MPIEXEC"], "-host", "ash:2,birch:1,cedar:1", "-np", "4"]
        record = self.record(*flags, "--threads=1", "--no-telemetry", prefix=launcher)
        self.assertEqual(record["status"], "passed")
        self.assertEqual(record["decomposition"]["nodes"], 3)
        self.assertEqual([host["name"] for host in record["machine"]["hosts"]], HOSTS)
        self.assertEqual([rank["host"] for rank in record["machine"]["ranks"]], OF_RANK)
        return record

    def assert_names_the_slowest(self, record):
        slowest = record["communication"]["slowest"]
        self.assertEqual(slowest["host"], OF_RANK[slowest["rank"]])

    def test_hpcg_has_the_residuals_of_one_host(self):
        flags = ["--nx=16", "--time=0"]
        record = self.across("hpcg", *flags)
        self.assert_names_the_slowest(record)
        here = self.record(*flags, "--no-telemetry", ranks=4)
        self.assertEqual(here["decomposition"]["nodes"], 1)
        pairs = zip(*(r["validation"]["reference_residuals"][:20] for r in (record, here)))
        for found, expected in pairs:
            self.assertAlmostEqual(found / expected, 1, delta=1e-6)

    def test_hpl_and_hpl_mxp_have_the_norms_of_one_rank(self):
        for benchmark in ("hpl", "hpl-mxp"):
            record = self.across(benchmark, "--n=517", "--nb=50", "--grid=2x2")
            self.assert_names_the_slowest(record)
            alone = self.record("--n=517", "--no-telemetry")
            for norm in ("norm_a", "norm_x", "norm_b"):
                ratio = record["validation"][norm] / alone["validation"][norm]
                self.assertAlmostEqual(ratio, 1, delta=1e-6)

    def test_local_ranks_take_their_items_of_an_affinity_list(self):
        cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))]
        record = self.across("stream", "--n=10000", f"--cpu-affinity={cpus[-1]}:{cpus[0]}")
        bound = [rank["cpus"] for rank in record["machine"]["ranks"]]
        self.assertEqual(bound, [cpus[-1], cpus[0], cpus[-1], cpus[-1]])

    def test_streams_rates_are_by_host_and_its_memory_by_the_fullest_one(self):
        record = self.across("stream", "--memory=4.8MB")
        self.assertEqual(record["problem"]["n"], 100000)
        self.assertEqual([rank["host"] for rank in record["ranks"]], OF_RANK)
        rates = [rank["gbyte_per_s"]["triad"] for rank in record["ranks"]]
        spread = record["rank_gbyte_per_s"]["triad"]
        self.assertEqual((spread["min"], spread["max"]), (min(rates), max(rates)))

    def test_a_burn_has_a_verdict_for_each_rank_and_host(self):
        record = self.across("burn", "--time=0", "--memory=200MB")
        self.assertEqual([device["host"] for device in record["devices"]], OF_RANK)
        self.assertEqual(record["device_totals"]["ok"], 4)

    def test_a_study_scales_over_the_hosts_of_a_site(self):
        site = {"launcher": "mpirun", "hosts": HOSTS, "cores_per_node": 2}
        experiment = {"benchmark": "hpl", "nodes": [1, 3], "parameters": {"n": 200, "threads": 1}}
        study = {"name": "hosts", "parameters": {"backend": "cpu"}, "experiments": [experiment]}
        (self.folder / "site.json").write_text(json.dumps(site))
        (self.folder / "study.json").write_text(json.dumps(study))
        self.assay("study", "run", "study.json", "--site=site.json", "--output=out")
        rows = self.assay("export", "out", "--format=jsonl").stdout.splitlines()
        hosts = sorted(json.loads(row)["hosts"] for row in rows)
        self.assertEqual(hosts, ["ash", "ash; birch; cedar"])
