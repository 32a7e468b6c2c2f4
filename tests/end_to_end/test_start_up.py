"""A broken link or an absent rank must not hang the start-up or the tear-down of a job."""

import json
import os
import socket
import unittest
from pathlib import Path
from unittest import mock

import fake_gpus
from support import ASSAY, BACKEND, launcher, needs_gpu
from transport_support import OWN_HOSTS, UNBOUND, TransportTest, side_by_side

FAULTS = f"LD_PRELOAD={Path(ASSAY).parents[1]}/lib/assay/link_faults.so"
HOST = socket.gethostname()
STREAM = ["stream", "--backend=cpu", "--n=1000", "--rounds=2"]
LINKS = ["links", "--backend=cuda", "--tests=peer", "--max-bytes=8MiB"]
# What rank 0 has sent when the job reaches each stage. A test message has 4.2 MB.
BYTES_BEFORE = {"bootstrap": 0, "exchange": 1_000_000, "broadcast": 6_000_000, "run": 20_000_000}
# A healthy step takes a fraction of this time, even on a busy machine.
TIMEOUT = "--start-timeout=8"

on_cpus = unittest.skipUnless(BACKEND == "cpu", "needs no GPU")


def on_rank(rank, script):
    """A wrapper that first runs a script on one rank."""
    is_chosen = f'[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = {rank} ]'
    return ["sh", "-c", f'if {is_chosen}; then {script}; fi; exec "$@"', "sh"]


def broken_link(fault, stage, *variables):
    """A wrapper that breaks what rank 0 sends, or in the bootstrap what any rank sends."""
    common = ["env", FAULTS, f"LINK_FAULT_AFTER={BYTES_BEFORE[stage]}", *variables]
    if stage == "bootstrap":
        return [*common, f"LINK_FAULT={fault}"]
    return [*common, *on_rank(0, f"export LINK_FAULT={fault}")]


def errors_in(text):
    return [line for line in text.splitlines() if line.startswith("assay: error")]


class StartUpTest(TransportTest):
    def use_fake_gpus(self):
        self.program = fake_gpus.install(self.folder / "node", fake_gpus.sound(3))
        # A plan leaves 1 GB to NCCL.
        memory = mock.patch.dict(os.environ, FAKE_GPU_BYTES="2000000000")
        memory.start()
        self.addCleanup(memory.stop)

    def failure(self, ranks, words, wrapper):
        """The only message and the only record of a job that must end in an error."""
        errors, records = self.job(ranks, words, wrapper, status=3)
        self.assertEqual((len(errors_in(errors)), len(records)), (1, 1), errors)
        self.assertEqual(records[0]["status"], "error")
        self.assertIn(records[0]["run"]["message"], errors)
        return records[0]["run"]["message"], records[0]


@on_cpus
class Mpi(StartUpTest):
    def test_a_rank_that_never_starts_mpi_ends_the_job_with_a_record(self):
        jobs = [(2, [*STREAM, "--start-timeout=1"], on_rank(1, "exec sleep 200"))]
        has_job_name = "Open MPI" in self.assay("info").stdout
        if has_job_name:
            jobs.append((2, [*STREAM, "--start-timeout=1"], on_rank(0, "exec sleep 200")))
        for waiting, (message, record) in enumerate(side_by_side(self.failure, jobs)):
            self.assertIn(
                f"rank {waiting} on {HOST} has made no progress for 1.0 s in MPI_Init", message
            )
            if has_job_name:
                self.assertIn(f"respond through the output folder: rank {1 - waiting}", message)
            troubles = [{"rank": waiting, "host": HOST, "state": "waiting"}]
            self.assertEqual(record["machine"], {"troubles": troubles})

    def test_a_hang_in_mpi_finalize_costs_no_result(self):
        hanging = ["env", FAULTS, "MPI_HANGS_IN=MPI_Finalize"]
        errors, (record,) = self.job(2, [*STREAM, TIMEOUT], hanging, status=3)
        self.assertRegex(errors_in(errors)[0], r"in MPI_Finalize \(--start-timeout\)$")
        self.assertEqual(record["status"], "passed")


class NamedNccl(StartUpTest):
    """These tests use the real NCCL on a GPU, and otherwise tests/comm/fake_nccl."""

    def setUp(self):
        super().setUp()
        if BACKEND == "cpu":
            self.use_fake_gpus()
        else:
            self.require("nccl")

    def test_a_cut_link_is_reported_in_nccls_words(self):
        stages = ["exchange", "broadcast", "run"]
        words = [*LINKS, "--transport=nccl"]
        jobs = [(2, words, broken_link("cut", stage)) for stage in stages]
        for stage, (message, record) in zip(stages, side_by_side(self.failure, jobs)):
            with self.subTest(stage):
                self.assertRegex(message, rf"on rank \d: NCCL failed: .+ \(host {HOST}\)")
                self.assertEqual("nccl cannot be used" in message, stage != "run")
                self.assertEqual(record["implementation"]["transport"], "nccl")
                self.assertEqual(record["machine"]["troubles"][0]["state"], "failed")

    def test_a_link_that_drops_all_data_ends_at_the_timeout(self):
        actions = {"bootstrap": "create a communicator", "exchange": "deliver a test message"}
        words = [*LINKS, "--transport=nccl", TIMEOUT]
        jobs = [(2, words, broken_link("drop", stage)) for stage in actions]
        for action, (message, record) in zip(actions.values(), side_by_side(self.failure, jobs)):
            with self.subTest(action):
                self.assertIn("nccl cannot be used", message)
                self.assertIn(f"NCCL did not {action} within --start-timeout", message)
                self.assertEqual(record["machine"]["troubles"][0]["state"], "waiting")

    @needs_gpu
    def test_the_gpu_works_after_an_abort(self):
        self.program = ASSAY + "_tests"
        prefix = [*UNBOUND, *launcher(2), *OWN_HOSTS]
        # The test runs only where the variable exists, so rank 1 gets an empty value.
        prefix += broken_link("cut", "exchange", "LINK_FAULT=")
        done = self.assay("--gtest_filter=NcclOnABrokenLink.*", prefix=prefix)
        self.assertIn("[       OK ]", done.stdout)


@needs_gpu
class Nvshmem(StartUpTest):
    def test_a_hang_in_the_bootstrap_ends_the_job_with_a_record(self):
        self.require("nvshmem")
        words = [*LINKS, "--transport=nvshmem", "--start-timeout=4"]
        message, _ = self.failure(2, words, broken_link("drop", "bootstrap"))
        self.assertIn("in the start-up of the transport nvshmem", message)

    def test_an_exit_in_the_bootstrap_ends_the_job_with_a_record(self):
        self.require("nvshmem")
        message, _ = self.failure(
            2, [*LINKS, "--transport=nvshmem"], broken_link("exit", "bootstrap")
        )
        self.assertRegex(
            message, "a library ended rank .* in the start-up of the transport nvshmem"
        )


@on_cpus
class FakeNode(StartUpTest):
    def setUp(self):
        super().setUp()
        self.use_fake_gpus()

    def test_auto_takes_a_sound_nccl(self):
        _, (record,) = self.job(3, ["links", "--backend=cuda", "--max-bytes=4KiB"])
        self.assertEqual(record["status"], "passed")
        self.assertEqual(record["implementation"]["transport"], "nccl")

    def test_auto_falls_back_and_says_why(self):
        faults = [
            ("cut", "bootstrap", "NCCL failed: the fake NCCL lost a socket"),
            ("cut", "exchange", "NCCL failed: the fake NCCL lost a socket"),
            ("corrupt", "exchange", "a test message from rank 0 has wrong values"),
            ("drop", "exchange", "NCCL did not deliver a test message"),
        ]
        jobs = [
            (3, [*LINKS, TIMEOUT] if fault == "drop" else LINKS, broken_link(fault, stage))
            for fault, stage, _ in faults
        ]
        fallback = "cuda-mpi" if self.is_cuda_aware() else "mpi"
        for fault, (errors, (record,)) in zip(faults, side_by_side(self.job, jobs)):
            with self.subTest(fault):
                self.assertEqual(record["status"], "passed")
                self.assertEqual(record["implementation"]["transport"], fallback)
                (warning,) = [w for w in record["run"]["warnings"] if w.startswith("NCCL is not")]
                self.assertRegex(warning, rf"on rank \d: {fault[2]}.* \(host {HOST}\)")
                self.assertIn(warning, errors)

    def test_a_hang_in_nccls_abort_or_tear_down_ends_the_job_with_a_record(self):
        (in_abort, _), (in_tear_down, _) = side_by_side(
            self.failure,
            [
                (2, [*LINKS, TIMEOUT], broken_link("cut", "exchange", "FAKE_NCCL_HANGS_IN=abort")),
                (2, [*LINKS, TIMEOUT], ["env", "FAKE_NCCL_HANGS_IN=destroy"]),
            ],
        )
        self.assertIn("in the start-up of the transport nccl (--start-timeout)", in_abort)
        self.assertIn("had this error: NCCL failed: the fake NCCL lost a socket", in_abort)
        self.assertIn("in NCCL's tear-down (--start-timeout)", in_tear_down)

    def test_a_library_that_exits_with_status_0_leaves_an_error_record(self):
        places = {"exchange": " in the start-up of the transport nccl;", "run": ";"}
        jobs = [(2, LINKS, broken_link("exit", stage)) for stage in places]
        for place, (message, record) in zip(places.values(), side_by_side(self.failure, jobs)):
            self.assertIn(f"a library ended rank 0 on {HOST} with exit status 0{place}", message)
            troubles = [{"rank": 0, "host": HOST, "state": "failed"}]
            self.assertEqual(record["machine"]["troubles"], troubles)

    def test_a_study_skips_an_absent_transport_but_not_a_broken_one(self):
        flags = {"backend": "cuda", "tests": "peer", "max-bytes": "4KiB", "no-telemetry": True}
        flags["transport"] = ["mpi", "nccl", "nvshmem"]
        experiment = {"benchmark": "links", "ranks": 2, "optional": True, "parameters": flags}
        variables = dict(word.split("=") for word in [FAULTS, "LINK_FAULT=cut", "NVSHMEM_HOME=/"])
        study = {"name": "links", "experiments": [experiment]}
        (self.folder / "study.json").write_text(json.dumps(study))
        site = {"environment": variables, "cores_per_node": 2}
        (self.folder / "site.json").write_text(json.dumps(site))
        words = ["study", "run", "study.json", "--site=site.json", "--output=out"]
        self.assertRegex(self.assay(*words, status=1).stdout, "skipped: .*libnvshmem")
        self.assertNotIn("left]", self.assay(*words, status=1).stdout)
        self.assay("validate", "out")
        records = [json.loads(path.read_text()) for path in self.out.glob("*.json")]
        found = {r["implementation"]["transport"]: r for r in records}
        self.assertEqual(
            {name: r["status"] for name, r in found.items()}, {"mpi": "passed", "nccl": "error"}
        )
        self.assertEqual(found["nccl"]["decomposition"]["ranks"], 2)
        self.assertEqual(found["nccl"]["machine"]["troubles"][0]["host"], HOST)
        report = self.assay("check", "out", "--transports", status=1).stdout
        self.assertRegex(report, "FAILED .*nccl cannot be used.*lost a socket")
        self.assertRegex(report, "skipped .*libnvshmem")
        self.assay("deposit", "out", "--output=deposit", "--no-figures")
        self.assay("check", "deposit", "--transports", status=1)
