"""What a dry run says that a study will cost, and what `study status` says that it has cost."""

import json
import re
import shlex

import fake_gpus
from study_support import StudyTest, burn, stream
from support import ROOT

NODE = {"cores_per_node": 64, "gpus_per_node": 4}
PARTITIONS = {"partition": "cpu", "gpu_partition": "gpu"}


def cluster(**batch):
    return {"scheduler": "sbatch", "launcher": "srun", **NODE, "slurm": {**PARTITIONS, **batch}}


def table_in(text):
    """The figures of each row, by its experiment and its partition."""
    rows = re.findall(r"^(?:# )?(\S+) +(\S+)((?: +(?:>=)?[\d.]+){3,5})$", text, re.MULTILINE)
    return {(name, partition): figures.split() for name, partition, figures in rows}


class CostTest(StudyTest):
    def assert_figures(self, printed, *wanted):
        self.assertEqual(len(printed), len(wanted))
        for text, value in zip(printed, wanted):
            self.assertAlmostEqual(float(text), value, delta=0.006 * value)

    def planned(self):
        return json.loads(self.run_study("--dry-run", "--json").stdout)

    def table(self):
        return table_in(self.run_study("--dry-run").stdout)


class DryRun(CostTest):
    def two_experiments(self, site):
        """Returns the estimated hours of one run on CPUs and of one run on a GPU."""
        on_gpu = burn(1800, name="card")
        on_gpu["benchmark"] = "hpcg"
        on_gpu["parameters"] = {"backend": "cuda", "threads": 8, "nx": 16, "time": 1800}
        self.write(burn(3600, name="host", nodes=2, ranks=4), on_gpu, trials=3, site=site)
        return [run["estimate_s"] / 3600 for run in self.planned()[:2]]

    def test_an_exclusive_job_costs_its_whole_nodes(self):
        host_h, card_h = self.two_experiments(cluster(time="5:00:00"))
        table = self.table()
        self.assert_figures(table["host", "cpu"], 3, 3 * 128 * host_h, 3 * 128 * 5, 0, 0)
        self.assert_figures(table["card", "gpu"], 3, 3 * 64 * card_h, 3 * 64 * 5, 12 * card_h, 60)
        self.assertEqual(table["Total", "gpu"], table["card", "gpu"])
        cores = 384 * host_h + 192 * card_h
        self.assert_figures(table["Total", "all"], 6, cores, 2880, 12 * card_h, 60)

    def test_a_shared_job_costs_what_it_asks_for(self):
        host_h, card_h = self.two_experiments(cluster(time="5:00:00", exclusive=False))
        table = self.table()
        self.assert_figures(table["host", "cpu"], 3, 12 * host_h, 60, 0, 0)
        self.assert_figures(table["card", "gpu"], 3, 24 * card_h, 120, 3 * card_h, 15)

    def test_experiments_that_share_a_job_divide_its_limit(self):
        self.write(burn(3000, name="long"), burn(1000, name="short", warmup=2), site=cluster())
        text = self.run_study("--dry-run").stdout
        (minutes,) = re.findall(r"^sbatch .*--time=(\d+) ", text, re.MULTILINE)
        table = table_in(text)
        self.assert_figures(table["Total", "-"][2:3], 64 * int(minutes) / 60)
        # The short run starts three times, and so takes about as long as the long run.
        self.assertAlmostEqual(float(table["short", "cpu"][2]) / (64 * int(minutes) / 60), 0.5, 1)

    def test_a_launcher_that_asks_for_nodes_requests_them_at_every_start(self):
        site = {**cluster(time="2:00:00"), "scheduler": "none"}
        self.write(burn(60, name="b", warmup=1), trials=2, site=site)
        hours = self.planned()[0]["estimate_s"] / 3600
        self.assert_figures(self.table()["b", "cpu"], 2, 3 * 64 * hours, 3 * 64 * 2, 0, 0)

    def test_an_exclusive_job_on_named_gpu_nodes_holds_their_gpus(self):
        site = {**cluster(time="2:00:00"), "hosts": ["a"]}
        del site["slurm"]["gpu_partition"]
        self.write(burn(60, name="b"), site=site)
        self.assertEqual(self.table()["b", "cpu"][-1], "8.00")

    def test_runs_on_this_machine_hold_the_gpus_that_they_find(self):
        self.program = fake_gpus.install(self.folder / "node", fake_gpus.sound(3))
        hpcg = {"benchmark": "hpcg", "ranks": [1, 4], "parameters": {"nx": 16, "threads": 1}}
        self.write({"benchmark": "burn", "parameters": {"time": 60}}, hpcg, burn(60, name="host"))
        held = [run["expected"]["gpu_hours"] * 3600 / run["estimate_s"] for run in self.planned()]
        self.assert_figures(held, 3, 1, 3, 0)

    def test_a_name_stays_inside_its_comments(self):
        self.write(stream(name="a\ntouch hacked"))
        lines = self.run_study("--dry-run").stdout.splitlines()
        self.assertEqual([line for line in lines if line.startswith("touch")], [])

    def test_unknown_cores_give_a_lower_bound(self):
        self.write(burn(3600, name="b", ranks=2), site={"scheduler": "sbatch"})
        self.assertRegex(self.table()["b", "-"][1], r"^>=2\.0\d$")
        self.assertIsNone(self.planned()[0]["expected"]["core_hours"])

    def test_a_time_of_zero_lifts_slurms_limit_and_the_table_says_so(self):
        self.write(burn(60, name="b"), site=cluster(time="0"))
        text = self.run_study("--dry-run").stdout
        self.assertRegex(text, r"(?m)^sbatch .*--time=0 ")
        self.assertIn("have no limit, and may cost more", text)

    def test_what_the_figures_leave_out_is_said(self):
        until = {"within": "1%", "max_trials": 9}
        site = cluster(time="1:00:00")
        self.write(burn(3000, name="a"), burn(3001, name="b", until=until), trials=3, site=site)
        text = self.run_study("--dry-run").stdout
        self.assertIn("'until' may add to 1 point", text)
        self.assertIn("need further jobs", text)

    def test_a_large_study_lists_its_commands_on_request_and_they_request_as_much(self):
        site = ROOT / "configs/sites/slurm.json"
        self.arguments = ["study", "run", ROOT / "configs/studies/thesis.json", "--site", site]
        short = self.run_study("--dry-run").stdout
        self.assertLess(len(short.splitlines()), 30)
        self.assertNotIn("sbatch", short)
        hours = {"cpu": 0, "gpu": 0}
        for line in self.run_study("--dry-run", "--commands").stdout.splitlines():
            if line.startswith("sbatch"):
                job = dict(word.split("=", 1) for word in shlex.split(line) if "=" in word)
                hours[job["--partition"]] += int(job["--nodes"]) * int(job["--time"]) / 60
        table = table_in(short)
        self.assert_figures(table["Total", "cpu"][2::2], 64 * hours["cpu"], 0)
        self.assert_figures(table["Total", "gpu"][2::2], 64 * hours["gpu"], 4 * hours["gpu"])
        self.assert_figures([short.split()[-2]], hours["cpu"] + hours["gpu"])


class Spent(CostTest):
    def set_wall_times(self, seconds):
        for path in self.out.glob("*.json"):
            record = json.loads(path.read_text())
            record["run"]["wall_time_s"] = seconds
            path.write_text(json.dumps(record))

    def test_only_missing_runs_are_planned_and_every_record_is_spent(self):
        self.write(stream(name="old", ranks=2), trials=2)
        self.run_study()
        self.set_wall_times(1800)
        self.write(stream(name="old", ranks=2), trials=3)
        # The finished trials predict the third, up to its timeout. Nothing is requested here.
        hours = min(1800, self.planned()[0]["timeout_s"]) / 3600
        self.assert_figures(self.table()["old", "-"], 1, 2 * hours, 0)

        self.write(stream(name="new"))
        self.run_study()
        (record,) = self.out.glob("*new*.json")
        self.assay("study", "rerun", self.out, record, "--reason=a test")
        self.set_wall_times(1800)
        (self.out / "damaged_trial1.json").write_text("{")
        text = self.assay("study", "status", self.out).stdout
        self.assertEqual(
            table_in(text),
            {
                ("new", "-"): ["2", "1.00", "0"],
                ("old", "-"): ["2", "2.00", "0"],
                ("Total", "-"): ["4", "3.00", "0"],
            },
        )
        self.assertIn("The time of 1 run is unknown", text)
        spent = self.status()["spent"]
        self.assertEqual([spent[key] for key in ("core_hours", "untimed_runs")], [3, 1])

    def test_a_run_that_failed_in_an_exclusive_job_has_cost_its_whole_node(self):
        (self.folder / "srun").write_text("#!/bin/sh\nexit 1\n")
        (self.folder / "srun").chmod(0o755)
        site = {**cluster(), "scheduler": "none", "launcher_path": str(self.folder / "srun")}
        self.write(stream({"backend": "cuda"}, name="card", nodes=2, ranks=2), retries=1, site=site)
        self.run_study(status=1)
        self.set_wall_times(900)
        (row,) = self.status()["spent"]["experiments"]
        wanted = {"runs": 2, "node_hours": 1, "core_hours": 64, "gpu_hours": 4}
        self.assertEqual(row, {"experiment": "card", "partition": "gpu", **wanted})
        # The earlier runs keep the cost that they had on the earlier site.
        site.update(cores_per_node=8, slurm={"partition": "new", "exclusive": False})
        self.write(stream({"backend": "cuda"}, name="card", nodes=2, ranks=2), site=site)
        self.run_study(status=1)
        self.set_wall_times(900)
        shared = {"runs": 1, "node_hours": 0.5, "core_hours": 0.5, "gpu_hours": 0.5}
        self.assertEqual(
            self.status()["spent"]["experiments"],
            [row, {"experiment": "card", "partition": "new", **shared}],
        )
