"""Studies and jobs on the four nodes that tests/cluster/run has started."""

import json
import subprocess

from slurm_support import SBATCH, SRUN, SlurmTest, slurm
from study_support import LIGHT, burn, stream
from support import ROOT

NODES = [f"node{number}" for number in range(1, 5)]


def hpcg(seconds, parameters=(), **keys):
    flags = {**LIGHT, "nx": 16, "time": seconds, **dict(parameters)}
    return {"benchmark": "hpcg", "parameters": flags, **keys}


def linpack(name, **keys):
    return {"benchmark": name, "parameters": {**LIGHT, "n": 300, "nb": 32}, **keys}


def hosts_of(record):
    return [host["name"] for host in record["machine"]["hosts"]]


def troubles_of(record):
    return {(found["host"], found["state"]) for found in record["machine"]["troubles"]}


def command(*words):
    subprocess.run(words, check=True)


def tc(node, words):
    command("ip", "netns", "exec", node, "tc", *words.split())


class Cluster(SlurmTest):
    def setUp(self):
        super().setUp()
        self.wait_until(lambda: slurm("sinfo", "--noheader", "--format=%T").split() == ["idle"])

    def wait_for_log(self, text):
        logs = self.out / "logs"
        self.wait_until(lambda: any(text in log.read_text() for log in logs.glob("*attempt*")))

    def test_a_study_spans_the_nodes(self):
        wide = {"nodes": 4, "ranks_per_node": 1}
        self.write(
            hpcg(0, nodes=[1, 2, 4]),
            linpack("hpl", **wide),
            linpack("hpl-mxp", **wide),
            stream(nodes=2, ranks_per_node=2),
            site=SBATCH,
        )
        self.run_study()
        self.wait_for_jobs()
        self.assert_each_passed_once(6)
        spans = sorted((len(set(hosts_of(r))), r["decomposition"]["ranks"]) for r in self.records())
        self.assertEqual(spans, [(1, 1), (2, 2), (2, 4), (4, 4), (4, 4), (4, 4)])

    def test_srun_alone_spans_them_too(self):
        self.write(hpcg(0, nodes=4), site=SRUN)
        self.run_study()
        self.assertEqual(hosts_of(self.records()[0]), NODES)

    def test_all_ranks_of_a_node_are_shown_all_its_gpus_and_fail_if_those_do_not_work(self):
        shim = self.folder / "srun"
        shim.write_text('#!/bin/sh\nsrun printenv CUDA_VISIBLE_DEVICES > seen\nexec srun "$@"\n')
        shim.chmod(0o755)
        site = {**SBATCH, "gpus_per_node": 2, "launcher_path": str(shim)}
        self.write(hpcg(0, {"backend": "auto"}, nodes=2, ranks_per_node="gpus"), site=site)
        self.run_study()
        self.wait_for_jobs()
        (record,) = self.records()
        self.assertRegex(record["run"]["message"], r"no usable GPU: .*\(host node\d\)")
        self.assertEqual((self.folder / "seen").read_text().split(), ["0,1"] * 4)

    def throttled(self, *addresses):
        """The findings of a test of all pairs, while node2 is slow towards these."""
        # Without a rate of its own, a healthy link is as fast as the share of a core that its ranks
        # happen to get, which varies by more than the tolerance.
        for node in NODES:
            tc(node, "qdisc add dev ib0 root handle 1: htb default 1")
            self.addCleanup(tc, node, "qdisc del dev ib0 root")
            tc(node, "class add dev ib0 parent 1: classid 1:1 htb rate 800mbit quantum 60000")
        tc("node2", "class add dev ib0 parent 1: classid 1:2 htb rate 200mbit quantum 60000")
        for address in addresses:
            tc("node2", f"filter add dev ib0 parent 1: u32 match ip dst {address} flowid 1:2")
        parameters = {**LIGHT, "tests": "pairs", "max-bytes": "1MiB"}
        self.write({"benchmark": "links", "nodes": 4, "parameters": parameters}, site=SRUN)
        self.run_study()
        (record,) = self.records()
        self.assertEqual(len(record["links"]), 6)
        return [(f["kind"], [end["host"] for end in f["ends"]]) for f in record["findings"]]

    def test_one_throttled_link_is_named_and_no_other(self):
        self.assertEqual(self.throttled("198.51.100.4"), [("slow_link", ["node2", "node4"])])

    def test_a_node_whose_links_are_all_slow_is_named_alone(self):
        self.assertEqual(self.throttled("198.51.100.0/24"), [("slow_node", ["node2"])])
        self.assertEqual(self.assay("check", self.out, "--drain", status=1).stdout, "node2\n")

    def test_a_node_that_slurm_refuses_does_not_stop_the_study(self):
        self.write(stream(on_each_host=True), site={**SBATCH, "hosts": ["node[0-2]"]})
        self.run_study(status=1)
        self.wait_for_jobs()
        self.assertEqual(
            self.assay("check", self.out, "--drain", "--limits", self.lenient(), status=1).stdout,
            "node0\n",
        )

    def lenient(self):
        (self.folder / "limits.json").write_text('{"outlier_tolerance": 0.99}')
        return "limits.json"

    def test_a_time_limit_leaves_a_record_of_a_job_and_a_study_resumes(self):
        # Both at once, as Slurm's shortest limit is a minute.
        small = ["--nodes=2", "--ntasks-per-node=2", "--gpus-per-node=2", "--time=1"]
        flags = ["--nx=16", "--threads=1", "--no-telemetry"]
        script = self.folder / "cpu.sbatch"
        sample = (ROOT / "configs/slurm/hpcg-gpu.sbatch").read_text()
        script.write_text(sample.replace("--backend cuda", "--backend cpu"))
        job = self.submit_script(script, small, flags)
        # Slurm looks at the time twice a minute.
        burns = burn(list(range(14, 20)), nodes=2)
        self.write(burns, site={**SBATCH, "slurm": {"time": "1"}})
        self.run_study()
        record = self.record_of(job)
        self.assertEqual((record["status"], len(hosts_of(record))), ("interrupted", 2))
        self.assertIn("DUE TO TIME LIMIT", (self.folder / f"slurm-{job}.out").read_text())
        done, waiting = self.counts("done", "waiting")
        self.assertEqual(done + waiting, 6)
        self.assertIn(done, range(3, 6), self.assay("study", "status", self.out).stdout)

        self.write(burns, site=SBATCH)
        self.run_study()
        self.wait_for_jobs()
        self.assert_each_passed_once(6)

    def lose(self, node):
        """A burn during which a node dies, and what is left of its study when that is back."""
        self.write(burn(20, nodes=4), stream(nodes=4), site=SBATCH)
        self.run_study()
        self.wait_until(lambda: len(self.processes("burn-worker")) == 4)
        command("power", "off", node)
        try:
            self.wait_for_jobs()
        finally:
            command("power", "on", node)
        self.run_study()
        self.wait_for_jobs()
        burned, streamed = self.records()
        self.assertEqual((burned["benchmark"], burned["status"]), ("burn", "error"))
        self.assertEqual((streamed["status"], hosts_of(streamed)), ("passed", NODES))
        self.run_study(status=1)
        return burned

    def test_a_node_that_dies_in_a_burn_is_named_and_does_not_pass_later(self):
        burned = self.lose("node3")
        self.assertIn("Slurm lost node3", burned["run"]["message"])
        self.assertIn(("node3", "down"), troubles_of(burned))

    def test_nor_does_the_node_that_runs_the_job_script(self):
        self.assertIn("as when a node dies", self.lose("node1")["run"]["message"])

    def test_a_link_that_goes_silent_ends_its_run_and_the_next_attempt_passes(self):
        self.write(hpcg(12, {"stall-timeout": 5}, nodes=4, retries=1), site=SBATCH)
        self.run_study()
        self.wait_for_log("Timed sets")
        command("ip", "link", "set", "node2-ib0", "nomaster")
        try:
            (fault,) = self.wait_until(lambda: list(self.out.glob("*_fault1.json")), 30)
        finally:
            command("ip", "link", "set", "node2-ib0", "master", "ib0")
        record = json.loads(fault.read_text())
        self.assertRegex(
            record["run"]["message"], r"rank \d on node\d has made no progress .* a link between"
        )
        self.assertEqual([state for _, state in troubles_of(record)], ["waiting"])
        self.wait_for_jobs()
        self.assertEqual([record["status"] for record in self.records()], ["error", "passed"])
