"""Studies that run: their records, faults, interruptions and resumption."""

import json
import os
import signal

from study_support import AWKWARD, LIGHT, StudyTest, burn, stream


class Records(StudyTest):
    def test_all_benchmarks_run_with_trials_interleaved(self):
        hpcg = {"benchmark": "hpcg", "scaling": "strong", "size": "32x16x16", "ranks": [1, 2]}
        self.write(
            {**hpcg, "parameters": {"time": 0}},
            {"benchmark": "hpl", "name": "dense", "parameters": {"n": 50}},
            {"benchmark": "hpl-mxp", "parameters": {"n": 50}},
            stream(warmup=1),
            burn(0),
            trials=2,
            parameters=LIGHT,
        )
        done = self.run_study()
        self.assertRegex(done.stdout, r"\[11/12 done, about .* left\] burn .* trial 2")
        self.assert_each_passed_once(12)
        records = self.records()
        names = ["hpcg-strong", "hpcg-strong", "dense", "hpl-mxp", "stream", "burn"]
        self.assertEqual(
            [(r["run"]["study"], r["run"]["trial"], r["run"]["experiment"]) for r in records],
            [("test", trial, name) for trial in (1, 2) for name in names],
        )
        self.assertEqual([r["run"].get("scaling") for r in records[:3]], ["strong", "strong", None])
        self.assertEqual([r["decomposition"]["ranks"] for r in records[:2]], [1, 2])
        self.assertEqual(records[1]["problem"]["global"], [32, 16, 16])
        (warmup,) = self.out.glob("logs/*warmup.log")
        self.assertIn("Triad", warmup.read_text())

    def test_text_stays_text(self):
        self.out = self.folder / AWKWARD
        site = {
            "setup": ['module() { printf "%s\\n" "$@" >> loaded; }'],
            "modules": [AWKWARD],
            "environment": {"OMP_NUM_THREADS": "3", "NOTE": AWKWARD},
        }
        experiment = stream({"threads": None}, name="../" + AWKWARD, ranks=[1, 2])
        self.write(experiment, name=AWKWARD, tags={AWKWARD: "=\n" + AWKWARD}, site=site)
        self.run_study()
        self.assertEqual(len(self.files()), 2)
        for record in self.records():
            run = record["run"]
            self.assertEqual((run["study"], run["experiment"]), (AWKWARD, "../" + AWKWARD))
            self.assertEqual(run["tags"], {AWKWARD: "=\n" + AWKWARD})
            self.assertEqual(record["decomposition"]["threads_per_rank"], 3)
        self.assertEqual((self.folder / "loaded").read_text().split("\n")[:2], ["load", AWKWARD])
        self.assertEqual(list(self.folder.rglob("hacked")), [])


class Faults(StudyTest):
    def launcher(self, script):
        """A site whose launcher is this script, with the benchmark's command as its arguments."""
        path = self.folder / "launcher"
        path.write_text(f"#!/bin/bash\nuntil [[ $1 == */assay ]]; do shift; done\n{script}\n")
        path.chmod(0o755)
        return {"launcher": "mpirun", "launcher_path": str(path)}

    def test_a_timeout_and_a_wrong_answer_get_records_and_the_study_goes_on(self):
        self.write(
            burn(60, timeout=1.5, retries=0), stream({"inject-fault": True}), stream(), retries=2
        )
        self.assertIn("(1 passed, 1 failed, 1 timeout)", self.run_study(status=1).stdout)
        timeout, failed, passed = self.records()
        self.assertEqual(
            [r["status"] for r in (timeout, failed, passed)], ["timeout", "failed", "passed"]
        )
        self.assertIn("stopped by signal 15", timeout["run"]["log_tail"])
        logs = [log.read_text() for log in self.out.glob("logs/*.log")]
        self.assertEqual(len(logs), 3)
        self.assertNotIn(".study/work", "".join(logs), "a log names a file that no longer exists")
        self.assertEqual(self.processes(), [])
        before = self.files()
        self.run_study(status=1)
        self.assertEqual(self.files(), before)

    def test_a_killed_rank_gets_a_record_of_where_it_ran(self):
        self.write(burn(60), burn(61, ranks=2), stream())
        runner = self.start()
        for done in range(2):
            self.wait_until(lambda done=done: len(self.files()) == done)
            os.kill(min(self.wait_for_a_burn()), signal.SIGKILL)
        self.assertEqual(runner.wait(60), 1)
        alone, pair, after = self.records()
        self.assertEqual([r["status"] for r in (alone, pair, after)], ["error", "error", "passed"])
        self.assertIn("lack of memory", alone["run"]["message"])
        self.assertEqual(alone["machine"]["hosts"], after["machine"]["hosts"])
        self.assertIn("signal 9", pair["run"]["log_tail"])
        self.assertEqual((pair["parameters"]["time_s"], pair["decomposition"]["ranks"]), (61, 2))
        self.assertEqual(self.processes(), [])

    def test_a_launch_that_hangs_is_killed_with_all_that_it_started(self):
        script = "trap '' TERM; seq 5000; printf 'stuck \\377'; setsid sleep 100 & sleep 100"
        hpcg = {"benchmark": "hpcg", "ranks": 2, "parameters": {**LIGHT, "nx": 16}}
        self.write(hpcg, timeout=0.5, site=self.launcher(script))
        self.run_study(status=1)
        (record,) = self.records()
        self.assertEqual(record["status"], "timeout")
        self.assertTrue(record["run"]["log_tail"].endswith("5000\nstuck \ufffd"))
        self.assertLess(len(record["run"]["log_tail"]), 5000)
        self.assertEqual(record["problem"]["global"], [32, 16, 16])
        self.assertEqual((record["parameters"]["nx"], record["decomposition"]["ranks"]), (16, 2))
        self.assertEqual(self.processes(), [])

    def test_a_run_that_the_machine_refuses_says_why(self):
        self.write(
            stream({"n": 10**13}), stream({"transport": "nccl", "backend": "auto", "n": None})
        )
        no_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        self.assertIn("it needs 240 TB on each node", self.run_study(status=1, env=no_gpu).stderr)
        too_big, unplanned = self.records()
        self.assertRegex(too_big["run"]["message"], "need 240 TB of memory .* fits")
        self.assertEqual(unplanned["status"], "error")

    def test_the_cause_comes_from_the_run_and_not_from_its_output(self):
        script = '"$@" > /dev/null 2>&1; echo "assay: error: a decoy"; exit 3'
        self.write(stream({"n": 10**13}), site=self.launcher(script))
        self.run_study(status=1)
        self.assertIn("need 240 TB of memory", self.records()[0]["run"]["message"])

    def test_errors_are_tried_again_only_as_often_as_asked(self):
        script = 'echo >> starts; (($(wc -l < starts) > 3)) || kill -SEGV $$; exec "$@"'
        self.write(stream(), retries=1, site=self.launcher(script))
        for _ in range(2):
            self.assertIn("with --retries 2", self.run_study(status=1).stdout)
        self.assertIn("signal 11", self.records()[1]["run"]["message"])
        self.run_study("--retries=5")
        self.run_study()
        found = [(r["run"]["attempt"], r["status"]) for r in self.records()]
        self.assertEqual(found, [(1, "error"), (2, "error"), (3, "error"), (4, "passed")])

    def test_a_verdict_outlasts_a_crash_after_it(self):
        self.write(stream(), site=self.launcher('"$@"; exit 9'))
        self.run_study()
        self.assertIn("exit status 9", self.records()[0]["run"]["warnings"][-1])

    def test_a_verdict_outlasts_a_runner_that_never_saw_it(self):
        self.write(stream(), site=self.launcher('echo >> starts; "$@"; kill -KILL $PPID'))
        self.run_study(status=137)
        self.assertEqual(self.files(), {})
        self.run_study()
        self.assert_each_passed_once(1)
        self.assertEqual((self.folder / "starts").read_text(), "\n")

    def test_a_site_that_cannot_start_anything_leaves_no_records(self):
        for words, site in [
            ("'no-mpirun' is not found", {"launcher": "mpirun", "launcher_path": "no-mpirun"}),
            (
                "no such module",
                {"setup": ["module() { echo no such module >&2; false; }"], "modules": ["m"]},
            ),
        ]:
            self.write(stream(), site=site)
            self.assertIn(words, self.run_study(status=3).stderr)
            self.assertEqual(self.files(), {})


class Resuming(StudyTest):
    def test_however_the_runner_ends_nothing_is_lost_or_left_behind(self):
        def kill_worker(runner):
            (worker,) = set(self.processes("study")) - {runner.pid}
            os.kill(worker, signal.SIGKILL)

        def kill_both(runner):
            for pid in self.processes("study"):
                os.kill(pid, signal.SIGKILL)

        self.write(stream(), burn(60, ranks=2))
        first = None
        for end, status in [
            (lambda runner: runner.send_signal(signal.SIGINT), 130),
            (lambda runner: os.killpg(runner.pid, signal.SIGKILL), -9),
            (kill_worker, 137),
            (kill_both, -9),
        ]:
            runner = self.start()
            self.wait_for_a_burn()
            self.assertEqual([self.status()[key] for key in ("done", "running")], [1, 1])
            end(runner)
            self.assertEqual(runner.wait(20), status)
            self.wait_until(lambda: not self.processes(), 20)
            first = first or self.files()
            self.assertEqual(self.files(), first)
        self.assertEqual([self.status()[key] for key in ("done", "running", "waiting")], [1, 0, 1])

    def test_a_run_that_went_down_with_its_machine_is_not_tried_again_in_silence(self):
        self.write(burn(60), warmup=1)
        runner = self.start()
        self.wait_for_a_burn()
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in self.processes():
                os.kill(pid, number)
        runner.wait(20)
        (note,) = self.out.glob(".study/work/*/runner")
        note.write_text(json.dumps({**json.loads(note.read_text()), "boot": "before a restart"}))
        self.run_study(status=1)
        (record,) = self.records()
        self.assertEqual(record["status"], "error")
        self.assertIn("as when a node dies", record["run"]["message"])

    def test_jobs_on_another_cluster_are_found_there(self):
        tools = self.folder / "bin"
        tools.mkdir()
        for name, body in {
            "sbatch": 'for last; do :; done; echo "$last PENDING" >> queue; echo "7;far"',
            "squeue": 'case "$*" in *--clusters=far*) echo "CLUSTER: far"; cat queue; esac',
        }.items():
            (tools / name).write_text(f"#!/bin/sh\n{body}\n")
            (tools / name).chmod(0o755)
        usual = {**os.environ, "PATH": f"{tools}:{os.environ['PATH']}"}
        for n, (options, variables) in enumerate(
            [
                (["--clusters=far"], {}),
                (["-M", "far"], {}),
                (["--clusters", "near", "-Mfar"], {}),
                ([], {"SBATCH_CLUSTERS": "far"}),
            ]
        ):
            self.out = self.folder / f"out{n}"
            self.write(stream(), site={"scheduler": "sbatch", "slurm": {"options": options}})
            first = self.run_study(env={**usual, **variables}).stdout
            self.assertRegex(first, "(?s)Submitted job 7:.*scancel .* --clusters=far")
            self.assertNotIn("Submitted", self.run_study(env=usual).stdout)

    def test_killed_at_any_moment_it_ends_with_each_run_once(self):
        self.write(stream({"n": list(range(1, 9))}), trials=3)
        seen = {}
        for count in (0, 1, 5, 11, 17):
            runner = self.start()
            self.wait_until(lambda count=count: len(self.files()) >= count)
            runner.kill()
            seen = self.files() | seen
        self.run_study()
        self.assert_each_passed_once(24)
        self.assertLessEqual(seen.items(), self.files().items())

    def test_two_runners_take_turns(self):
        self.write(burn([0.3, 0.4]), trials=2)
        runners = [self.start(), self.start()]
        outputs = sorted(runner.stdout.read() for runner in runners)
        self.assertEqual([runner.wait() for runner in runners], [0, 0])
        self.assertEqual([output.count("  passed in") for output in outputs], [0, 4])
        self.assertIn("Waiting for another runner", outputs[0])
        self.assert_each_passed_once(4)

    def test_only_what_is_new_missing_or_damaged_runs(self):
        self.write(stream({"n": [1, 2, 3, 4]}))
        self.run_study()
        kept, removed, damaged, dropped = sorted(self.out.glob("*.json"))
        before = kept.read_text()
        removed.unlink()
        damaged.write_text(before[:100])
        self.write(stream({"n": [5, 3, 2, 1]}))
        done = self.run_study()
        self.assertEqual(done.stdout.count("  passed in"), 3)
        self.assertIn("keeps 1 record of points that are no longer in the study", done.stderr)
        self.assertEqual(kept.read_text(), before)
        self.assertTrue(dropped.exists())
        self.assert_each_passed_once(5)

    def test_a_folder_keeps_its_names_its_study_and_its_version(self):
        self.assay("study", "status", "out", status=2)
        self.write(stream())
        self.run_study()
        # With another name, a new release would run old studies all over again.
        name = "stream_1nodes-1ranks-backend-cpu-n-1000-no-telemetry-rounds-2-tests-T-threads-1"
        self.assertEqual(list(self.files()), [f"{name}_d9ee6629fc0d5285_trial1.json"])
        self.out = self.out.rename(self.folder / "moved")
        self.assertIn("1 of 1 run done (1 passed)", self.assay("study", "status", "moved").stdout)
        self.write(stream(), name="other")
        self.assertIn("holds the study 'test'", self.run_study(status=2).stderr)
        manifest = self.out / ".study/manifest"
        manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": 3}))
        self.assertIn("newer release", self.assay("study", "status", "moved", status=2).stderr)
