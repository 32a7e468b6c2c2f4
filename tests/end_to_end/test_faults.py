"""Signals, dead ranks and full disks must end a run promptly, and must not lose its record."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support import ASSAY, AssayTest, launcher, measures_memory

COMMON = ["--backend=cpu", "--output=out", "--no-telemetry", "--threads=1"]
SMALL = ["hpcg", *COMMON, "--nx=16"]
ENDLESS = [*SMALL, "--time=1000"]
LONG_RUNS = [
    (ENDLESS, "Timed sets"),
    (["hpl", *COMMON, "--n=9000"], "Solving"),
    (["hpl-mxp", *COMMON, "--n=12000"], "Solving"),
]


def launcher_is_hydra():
    """MPICH's launcher kills all ranks as soon as one fails, and may return their status."""
    return "HYDRA" in subprocess.check_output([os.environ["MPIEXEC"], "--version"], text=True)


def messages(errors):
    lines = [line for line in errors.splitlines() if line.startswith("assay:")]
    return [line for line in lines if not line.startswith("assay: warning")]


class Faults(AssayTest):
    def start(self, arguments, ranks=1, phase="Timed sets"):
        """Starts a run and waits for a phase. Each rank writes its process id to a file."""
        script = 'echo $$ > pid${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-0}}; exec "$@"'
        process = subprocess.Popen(
            [*launcher(ranks), "sh", "-c", script, "sh", ASSAY, *arguments],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.terminate)
        self.assertTrue(any(line.startswith(phase) for line in process.stdout))
        return process

    def pid(self, rank):
        return int((self.folder / f"pid{rank}").read_text())

    def wait_for_end(self, process):
        """Waits for a job to end, and returns its only error message and its only record."""
        _, errors = process.communicate(timeout=20)
        (message,) = messages(errors)
        (record,) = self.records()
        shutil.rmtree(self.out)
        return message, record

    def test_a_signal_leaves_a_record(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
            process = self.start(ENDLESS)
            process.send_signal(number)
            _, record = self.wait_for_end(process)
            self.assertEqual(process.returncode, 128 + number)
            self.assertEqual(record["status"], "interrupted")
            self.assertEqual(len(record["validation"]["reference_residuals"]), 50)

    def test_a_time_limits_signal_to_all_ranks_ends_each_benchmark(self):
        for arguments, phase in LONG_RUNS:
            for number in (signal.SIGTERM, signal.SIGUSR1):
                with self.subTest(arguments[0], signal=number):
                    process = self.start(arguments, 2, phase)
                    for rank in (1, 0):
                        os.kill(self.pid(rank), number)
                    message, record = self.wait_for_end(process)
                    self.assertIn(f"stopped by signal {number:d}", message)
                    self.assertEqual(process.returncode, 128 + number)
                    self.assertEqual(record["status"], "interrupted")
                    self.assertEqual(len(record["machine"]["ranks"]), 2)

    def test_a_signal_to_the_launcher_leaves_a_record(self):
        for number in (signal.SIGTERM, signal.SIGUSR1):
            process = self.start(ENDLESS, ranks=2)
            process.send_signal(number)
            self.assertEqual(self.wait_for_end(process)[1]["status"], "interrupted")

    def test_a_signal_to_one_rank_ends_them_all(self):
        process = self.start(ENDLESS, ranks=3)
        os.kill(self.pid(2), signal.SIGTERM)
        _, record = self.wait_for_end(process)
        self.assertEqual(record["status"], "interrupted")
        self.assertEqual(len(record["machine"]["ranks"]), 3)
        statuses = [128 + signal.SIGTERM, *([signal.SIGKILL] if launcher_is_hydra() else [])]
        self.assertIn(process.returncode, statuses)

    def test_a_dead_rank_ends_the_job_with_one_record(self):
        for (arguments, phase), victim in zip(LONG_RUNS, (0, 1, 1)):
            process = self.start(arguments, 2, phase)
            os.kill(self.pid(victim), signal.SIGKILL)
            if launcher_is_hydra():
                process.communicate(timeout=20)
                self.assertEqual([file.suffix for file in self.out.iterdir()], [".begun"])
                shutil.rmtree(self.out)
            else:
                self.assertIn(self.wait_for_end(process)[1]["status"], ("interrupted", "error"))
            self.assertNotEqual(process.returncode, 0)

    def test_a_frozen_rank_is_named_and_ends_the_job(self):
        for (arguments, phase), victim in zip(LONG_RUNS[:2], (0, 2)):
            process = self.start([*arguments, "--stall-timeout=2"], 3, phase)
            os.kill(self.pid(victim), signal.SIGSTOP)
            message, record = self.wait_for_end(process)
            self.assertNotEqual(process.returncode, 0)
            self.assertEqual(record["status"], "error")
            host = record["machine"]["hosts"][0]["name"]
            self.assertIn(
                f"1 rank did not respond through the output folder: rank {victim} on", message
            )
            reporter, silent = record["machine"]["troubles"]
            self.assertEqual((reporter["host"], reporter["state"]), (host, "waiting"))
            self.assertEqual(silent, {"rank": victim, "host": host, "state": "silent"})

    def test_neither_a_spare_rank_nor_a_suspended_job_has_stalled(self):
        arguments = ["hpl", *COMMON, "--n=6000", "--grid=1x1", "--stall-timeout=1"]
        self.assertEqual(self.assay(*arguments, ranks=2).returncode, 0)
        process = self.start([*SMALL, "--time=3", "--stall-timeout=1"], 2)
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for rank in (0, 1):
                os.kill(self.pid(rank), number)
            time.sleep(2 if number == signal.SIGSTOP else 0)
        process.communicate(timeout=20)
        self.assertEqual([record["status"] for record in self.records()], ["passed"] * 2)

    def test_a_killed_run_leaves_a_begun_file_that_readers_warn_of(self):
        process = self.start(ENDLESS)
        process.kill()
        process.communicate()
        (trace,) = self.out.iterdir()
        self.assertEqual(json.loads(trace.read_text())["problem"]["local"], [16, 16, 16])
        self.assertIn(trace.name, self.assay("export", "out", status=2).stderr)
        self.assay(*SMALL, "--time=0")
        for command in ("export", "validate"):
            self.assertIn("still running, or was killed", self.assay(command, "out").stderr)

    @measures_memory
    def test_an_allocation_that_fails_on_one_rank_ends_the_job(self):
        arguments = ["hpcg", *COMMON, "--nx=96", "--time=1000"]
        process = self.start(arguments, 2, "Reference solve")
        pages = int(Path(f"/proc/{self.pid(1)}/statm").read_text().split()[0])
        limit = pages * resource.getpagesize() + 16_000_000
        resource.prlimit(self.pid(1), resource.RLIMIT_AS, (limit, limit))
        message, record = self.wait_for_end(process)
        self.assertEqual(process.returncode, 3)
        self.assertRegex(message, "on rank 1: .*(allocate|memory)")
        self.assertEqual(record["status"], "error")

    def test_a_disk_that_fills_in_mid_run_costs_no_result(self):
        private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        if subprocess.run([*private, "true"], check=False).returncode != 0:
            self.skipTest("needs a mount namespace")
        self.out.mkdir()
        script = """mount -t tmpfs -o size=64k tmpfs out
            { "$@"; echo $? >status; } | tee log | {
              sed '/^Timed sets/q'; cat /dev/zero >out/ballast; cat; }
            ls -A out >left"""
        prefix = [*private, "sh", "-c", script, "sh"]
        done = self.assay(*SMALL, "--time=2", ranks=2, prefix=prefix)
        (message,) = messages(done.stderr)
        self.assertIn("No space left", message)
        self.assertEqual((self.folder / "status").read_text(), "3\n")
        self.assertEqual((self.folder / "left").read_text(), "ballast\n")
        log = (self.folder / "log").read_text()
        self.assertEqual(json.JSONDecoder().raw_decode(log, log.index("{"))[0]["status"], "passed")

    def test_the_folder_is_tested_first(self):
        self.out.write_text("not a folder")
        self.assertIn("cannot write to 'out'", self.refusal("--nx=16", "--time=1000", status=3))

    def test_a_record_that_cannot_be_saved_is_printed(self):
        done = self.assay(*SMALL, "--time=0", status=3, prefix=["prlimit", "--fsize=100"])
        self.assertEqual(json.loads(done.stdout[done.stdout.index("{") :])["status"], "passed")
        self.assertIn("the record is on standard output", done.stderr)
        self.assertEqual(list(self.out.iterdir()), [])

    def test_a_closed_output_pipe_loses_no_record(self):
        process = self.start([*SMALL, "--time=1"])
        process.stdout.close()
        process.stderr.close()
        self.assertEqual(process.wait(timeout=30), 0)
        self.assertEqual([record["status"] for record in self.records()], ["passed"])

    def test_what_libraries_print_does_not_spoil_the_json(self):
        # With these settings, Open MPI and MPICH's UCX write their logs on standard output.
        logs = {"OMPI_MCA_mca_base_verbose": "stdout", "OMPI_MCA_pml_base_verbose": "10"}
        env = {**os.environ, **logs, "UCX_LOG_LEVEL": "info"}
        mark = "UCX +INFO|pml components"
        if not re.search(mark, self.assay(*SMALL, "--dry-run", ranks=2, env=env).stdout):
            self.skipTest("this MPI library prints no log on standard output")
        for flag, kind in (("--dry-run", list), ("--time=0", dict)):
            done = self.assay(*SMALL, flag, "--json", ranks=2, env=env)
            self.assertIsInstance(json.loads(done.stdout), kind)
            self.assertRegex(done.stderr, mark)

    def test_simultaneous_runs_keep_all_their_records(self):
        command = [ASSAY, *SMALL, "--time=0"]
        runs = [
            subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) for _ in range(6)
        ]
        self.assertEqual([run.wait(timeout=60) for run in runs], [0] * 6)
        self.assertEqual(len({record["run"]["id"] for record in self.records()}), 6)

    def test_a_moved_tree_works_and_reads_nothing_from_the_working_folder(self):
        tree = Path(ASSAY).parents[1]
        moved = self.folder / "my programs"
        (moved / "bin").mkdir(parents=True)
        shutil.copy(ASSAY, moved / "bin")
        if (tree / "lib").is_dir():
            shutil.copytree(tree / "lib", moved / "lib")
        (self.folder / "hpcg.dat").write_text("a\nb\n4 4 4\n60\n")
        flags = ["hpcg", "--dry-run", "--memory=100MB"]
        there = subprocess.check_output([moved / "bin/assay", *flags], cwd=self.folder, text=True)
        self.assertEqual(there.replace(str(moved), str(tree)), self.assay(*flags).stdout)
