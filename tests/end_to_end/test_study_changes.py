"""A run counts for a point only while its program, its site and its hardware stay the same."""

import json
import os
import shutil
import signal

from study_support import LIGHT, StudyTest, stream


class ChangeTest(StudyTest):
    def script(self, score, name="mine.sh", before=""):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            f'#!/bin/sh\n{before}\necho "{{\\"score\\": {score}, \\"status\\": true}}"\n'
        )
        path.chmod(0o755)

    def study(self, *command, program=(), **keys):
        programs = {"mine": {"command": command or ["sh", "mine.sh"], **dict(program)}}
        self.write(stream(program="mine"), programs=programs, **{"trials": 2, **keys})
        return self.run_study()

    def configurations(self, *flags):
        text = self.assay("export", self.out, "--summary", "--format=jsonl", *flags).stdout
        return sorted((row["median"], row["count"]) for row in map(json.loads, text.splitlines()))


class Programs(ChangeTest):
    def test_other_arguments_are_another_configuration(self):
        self.script("$1")
        self.study("sh", "mine.sh", "100")
        self.study("sh", "mine.sh", "115")
        self.assertEqual(self.configurations(), [(100, 2), (115, 2)])

    def test_an_edited_script_runs_again_and_the_first_is_remembered(self):
        self.script(100)
        self.study()
        self.script(115)
        self.assertIn("the program of 1 point changed", self.study(trials=4).stderr)
        self.assertEqual(self.configurations(), [(100, 2), (115, 4)])
        self.script(100)
        self.study()
        self.assertEqual(self.configurations(), [(100, 2), (115, 4)])
        pooled = self.configurations("--ignore=program_hash")
        self.assertEqual(pooled, [(115, 6)])

    def test_a_file_counts_wherever_the_command_names_it(self):
        path = self.folder / "bin/my tool"
        on_path = {"setup": [f"PATH={self.folder}/bin:$PATH"]}
        cases = [
            ("bin/my tool", ["./bin/my tool"], {}),
            ("bin/my tool", ["sh", "-c", '"${1#*=}"', "-", f"--kernel={path}"], {}),
            ("bin/tool", ["sh", "-c", f"true && {self.folder}/bin/tool 5"], {}),
            ("bin/tool", ["tool"], {"site": on_path}),
            ("bin/tool", ["env", "A=1", "tool"], {"site": on_path}),
            ("bin/tool", ["sh", "wrapper.sh"], {"program": {"files": ["bin"]}}),
        ]
        (self.folder / "wrapper.sh").write_text('exec "$(dirname "$0")/bin/tool"')
        for number, (name, command, keys) in enumerate(cases):
            with self.subTest(command):
                self.out = self.folder / f"out{number}"
                for score in (100, 100, 115):
                    self.script(score, name)
                    self.study(*command, trials=1, **keys)
                self.assertEqual(self.configurations(), [(100, 1), (115, 1)])

    def test_an_edit_during_the_study_never_pools(self):
        self.script(115, "next.sh")
        self.script(100, before=f"mv {self.folder}/next.sh {self.folder}/mine.sh")
        self.study(trials=3)
        self.assertEqual(self.configurations(), [(100, 1), (115, 2)])

    def test_a_file_that_the_program_writes_is_no_part_of_it(self):
        self.script(100, before='date +%N >> "$1"')
        for trials in (2, 2, 3):
            self.study("sh", "mine.sh", str(self.folder / "progress.log"), trials=trials)
        self.assertEqual(self.configurations(), [(100, 3)])

    def test_another_way_to_read_the_result_runs_again(self):
        self.script(100)
        for scale in (1, 2):
            self.study(program={"keys": {"score.value": {"pointer": "/score", "scale": scale}}})
        self.assertEqual(self.configurations(), [(100, 2), (200, 2)])

    def test_a_study_that_has_moved_is_done(self):
        self.script(100)
        self.study()
        (self.folder / "elsewhere").mkdir()
        for name in ("study.json", "mine.sh"):
            shutil.move(self.folder / name, self.folder / "elsewhere")
        self.assay("study", "run", "elsewhere/study.json", "--output", self.out)
        self.assertEqual(self.configurations(), [(100, 2)])

    def test_a_script_that_signals_its_process_group_does_not_stop_the_study(self):
        self.script(100, before="trap 'kill 0' EXIT")
        programs = {"mine": {"command": ["./mine.sh"]}}
        self.write(stream(program=["mine", "assay"]), programs=programs)
        self.assertIn("2 of 2 runs done", self.run_study(status=1).stdout)
        self.assertEqual([record["status"] for record in self.records()], ["error", "passed"])


class Sites(ChangeTest):
    def test_each_setting_that_can_change_a_score_is_another_configuration(self):
        self.script(100)
        sites = [
            {},
            {"environment": {"OMP_PROC_BIND": "close"}},
            {"environment": {"OMP_PROC_BIND": "spread"}},
            {"environment": {"CLUSTER": "birch"}},
            {"environment": {"CLUSTER": "maple"}},
            {"setup": ["export CLUSTER=birch"]},
            {"setup": ["export CLUSTER=maple"]},
            {"setup": ["module() { :; }"], "modules": ["openmpi/4"]},
            {"setup": ["module() { :; }"], "modules": ["openmpi/5"]},
            {"launcher": "mpirun"},
            {"launcher": "mpirun", "bind": True},
            {"launcher": "mpirun", "launcher_options": ["-wdir", "."]},
            {"cores_per_node": 2},
            {"slurm": {"partition": "old"}},
            {"slurm": {"partition": "new"}},
            {"slurm": {"partition": "new", "options": ["--constraint=fast"]}},
        ]
        for site in [*sites, *sites]:
            self.study(site=site, trials=1)
        self.assertEqual(self.configurations(), [(100, 1)] * len(sites))

    def test_settings_that_cannot_change_a_score_leave_the_runs_done(self):
        self.script(100)
        self.study(site={"slurm": {"account": "a", "gpu_partition": "g"}})
        options = ["--qos=long", "--mail-type", "END"]
        slurm = {"account": "b", "time": "10", "gpu_partition": "h", "options": options}
        self.assertNotIn("changed", self.study(site={"description": "new", "slurm": slurm}).stderr)
        self.assertEqual(self.configurations(), [(100, 2)])

    def test_other_hosts_are_not_done(self):
        self.script(100, "launch")
        self.script(100)
        for hosts, expected in (["a"], 1), (["a", "b"], 1), (["b", "a"], 2):
            site = {"hosts": hosts, "launcher_path": str(self.folder / "launch")}
            self.study(site=site, trials=1)
            self.assertEqual(len(self.files()), expected)

    def test_a_folder_from_another_machine_is_not_done(self):
        self.script(100)
        self.study()
        path = self.out / ".study/manifest"
        manifest = json.loads(path.read_text())
        manifest["study"]["points"][0]["identity"]["conditions"]["hardware"]["cpu"] = "Another CPU"
        path.write_text(json.dumps(manifest))
        self.assertIn("the hardware of 1 point changed", self.study().stderr)
        self.assertEqual(len(self.files()), 4)


class Threads(StudyTest):
    def threads(self, site, **keys):
        experiment = {"benchmark": "hpcg", "size": 64, "parameters": {"backend": "cpu"}, **keys}
        self.write(experiment, site=site)
        runs = json.loads(self.run_study("--dry-run", "--json").stdout)
        return [run["decomposition"].get("threads_per_rank") for run in runs]

    def test_a_rank_keeps_its_threads_along_a_series_over_ranks(self):
        cluster = {"scheduler": "sbatch", "cores_per_node": 64}
        for scaling in ("weak", "strong"):
            self.assertEqual(self.threads(cluster, scaling=scaling, ranks=[1, 2, 8]), [8, 8, 8])
        self.assertEqual(self.threads(cluster, scaling="matched", ranks=[1, 2, 8]), [64, 32, 8])
        self.assertEqual(self.threads(cluster, scaling="weak", nodes=[1, 2]), [64, 64])
        unknown = {"scheduler": "sbatch"}
        self.assertEqual(self.threads(unknown, scaling="weak", ranks=[1, 2]), [1, 1])
        first, second = self.threads({}, scaling="strong", ranks=[1, 2])
        self.assertEqual(first, second)
        self.assertLessEqual(first, max(1, os.cpu_count() // 2))

    def test_a_longer_series_runs_again_with_fewer_threads(self):
        parameters = {"backend": "cpu", "no-telemetry": True, "rounds": 2, "tests": "T"}
        experiment = {"benchmark": "stream", "scaling": "weak", "size": 1000}
        for ranks in ([1], [1, 2]):
            self.write(
                {**experiment, "ranks": ranks, "parameters": parameters}, site={"cores_per_node": 2}
            )
            self.run_study()
        layouts = [record["decomposition"] for record in self.records()]
        found = [(layout["ranks"], layout["threads_per_rank"]) for layout in layouts]
        self.assertEqual(found, [(1, 2), (1, 1), (2, 1)])


class LargeSites(StudyTest):
    def acceptance(self, hosts, trials):
        site = {"scheduler": "sbatch", "hosts": f"oak[0001-{hosts:04}]", "cores_per_node": 64}
        experiment = {"benchmark": "stream", "on_each_host": True, "parameters": LIGHT}
        self.write(experiment, site=site, trials=trials)

    def test_thousands_of_hosts_are_planned(self):
        self.acceptance(6400, trials=3)
        self.assertIn("19200 to do", self.run_study("--dry-run").stdout[-200:])

    def test_a_signal_ends_the_planning(self):
        self.acceptance(6400, trials=1000)
        self.arguments.append("--dry-run")
        for number in (signal.SIGTERM, signal.SIGINT):
            runner = self.start()
            self.wait_until(lambda: len(self.processes("study", "run")) == 2)
            runner.send_signal(number)
            self.assertEqual(runner.wait(), 128 + number)
            self.assertEqual(self.processes("study", "run"), [])

    def test_a_job_stores_only_its_own_hosts(self):
        self.acceptance(3, trials=1)
        (self.folder / "sbatch").write_text("#!/bin/sh\necho 7\n")
        (self.folder / "sbatch").chmod(0o755)
        self.run_study(env={**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"})
        jobs = [json.loads(path.read_text()) for path in self.out.glob(".study/jobs/*.manifest")]
        hosts = sorted(job["study"]["site"]["hosts"] for job in jobs)
        self.assertEqual(hosts, [["oak0001"], ["oak0002"], ["oak0003"]])
