"""Every transport gives the same results as MPI through the host, or is refused with a reason."""

import contextlib
import os
import signal
import subprocess
import threading

from support import ASSAY, BACKEND, launcher, needs_gpu
from transport_support import OWN_HOSTS, TransportTest, side_by_side

CASES = [
    (2, "hpcg --nx=16 --time=0"),
    (4, "hpcg --nx=16 --time=0 --smoother=jacobi"),
    (2, "hpl --n=517 --nb=50 --grid=1x2"),
    (4, "hpl --n=100 --nb=24 --grid=2x2"),
    # From three process rows on, a row swap is an all-gather, which NCCL 2.29 gives its own kernel.
    (3, "hpl --n=100 --nb=24 --grid=3x1"),
    # A GPU factors a panel of more than 1024 columns in strips.
    (2, "hpl --n=1500 --nb=1100 --grid=2x1"),
    (2, "hpl-mxp --n=1003 --nb=200 --grid=2x1"),
    (4, "hpl-mxp --n=1003 --nb=200 --grid=2x2"),
]
# If ranks share a GPU, NVSHMEM uses a shared memory file whose name is the same in every job.
NVSHMEM_TURN = threading.Lock()


def answers(record):
    found = record["validation"]
    if record["benchmark"] == "hpcg":
        return [value for value in found["reference_residuals"] if value > 1e-10]
    return [found[name] for name in ("norm_a", "norm_x", "norm_b")]


class Transports(TransportTest):
    over_mpi = None  # The records of CASES, which all tests share.

    def over(self, transport, ranks, command, variables=(), status=0):
        words = [*command.split(), f"--transport={transport}"]
        with NVSHMEM_TURN if transport == "nvshmem" else contextlib.nullcontext():
            _, (record,) = self.job(ranks, words, ["env", *variables], status)
        self.assertEqual(record["implementation"]["transport"], transport)
        return record

    def assert_same_as_mpi(self, transport, variables=()):
        jobs = [(transport, *case, variables) for case in CASES]
        if not Transports.over_mpi:
            jobs += [("mpi", *case) for case in CASES]
        records = side_by_side(self.over, jobs)
        Transports.over_mpi = Transports.over_mpi or records[len(CASES) :]
        for case, record, expected in zip(CASES, records, Transports.over_mpi):
            with self.subTest(case):
                self.assertEqual(record["status"], "passed")
                for found, wanted in zip(answers(record), answers(expected), strict=True):
                    self.assertAlmostEqual(found / wanted, 1, delta=1e-6)
                self.assertGreaterEqual(record["communication"]["compute_s"]["min"], 0)
                if record["benchmark"] == "hpcg":
                    self.assert_same_traffic(record, expected)
                    is_captured = "cuda_graph" in record["implementation"]["optimizations"]
                    self.assertEqual(is_captured, transport != "cuda-mpi")

    def assert_same_traffic(self, *records):
        found, wanted = (
            (sent["halo"]["messages"], sent["halo"]["bytes"], sent["all_reduce"]["calls"])
            for sent in (record["communication"] for record in records)
        )
        self.assertEqual(found, wanted)

    def assert_links_are_checked(self, transport, variables=()):
        faulty = "links --tests=peer,collectives --max-bytes=128 --inject-fault"
        sound, record = side_by_side(
            self.over,
            [(transport, 2, "links --tests=peer", variables), (transport, 3, faulty, variables, 1)],
        )
        self.assertEqual([link["kind"] for link in sound["links"]], ["peer"])
        self.assertEqual((len(record["links"]), len(record["collectives"])), (3, 8))
        wrong = {name: check["value"] for name, check in record["validation"]["checks"].items()}
        self.assertEqual(wrong, {"peer": 1, "collectives": 1})

    def test_a_gpus_transport_is_refused_on_a_cpu(self):
        for transport in ("nccl", "cuda-mpi", "nvshmem"):
            message = self.refusal("--backend=cpu", f"--transport={transport}", ranks=2)
            self.assertIn(f"{transport} cannot be used: it needs a GPU", message)

    def test_auto_names_what_it_picked(self):
        record = self.hpcg("--nx=16", "--no-telemetry", ranks=2)
        picked = record["implementation"]["transport"]
        self.assertEqual(record["parameters"]["transport"], picked)
        if BACKEND == "cpu" or record["decomposition"]["ranks_per_gpu"] > 1:
            is_aware = BACKEND == "cuda" and self.is_cuda_aware()
            self.assertEqual(picked, "cuda-mpi" if is_aware else "mpi")

    @needs_gpu
    def test_nccl(self):
        self.require("nccl")
        # A site may have set these variables, so Assay must work with them.
        self.assert_same_as_mpi("nccl", ["NCCL_LAUNCH_ORDER_IMPLICIT=1", "NCCL_COMM_BLOCKING=0"])

    @needs_gpu
    def test_links_over_nccl_may_take_the_whole_gpu(self):
        self.require("nccl")
        logs = ["NCCL_DEBUG=INFO", "NCCL_DEBUG_SUBSYS=ENV", "NCCL_DEBUG_FILE=nccl.%p"]
        self.assert_links_are_checked("nccl", logs)
        # Only the two NCCL communicators of each rank's test messages may have a limit on their
        # SMs.
        held = [path.read_text().count("Max CTAs set to") for path in self.folder.glob("nccl.*")]
        self.assertEqual(held, [2] * 5)

    @needs_gpu
    def test_a_rank_that_nccl_loses_ends_the_job_with_a_record(self):
        self.require("nccl")
        flags = ["--nx=16", "--time=1000", "--transport=nccl", "--stall-timeout=5", "--output=out"]
        last = ["sh", "-c", 'echo $$ > pid$OMPI_COMM_WORLD_RANK$PMI_RANK; exec "$@"', "sh"]
        with subprocess.Popen(
            [*launcher(2), *last, *OWN_HOSTS, ASSAY, "hpcg", "--no-telemetry", *flags],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            text=True,
        ) as job:
            self.assertTrue(any(line.startswith("Reference solve") for line in job.stdout))
            os.kill(int((self.folder / "pid1").read_text()), signal.SIGSTOP)
            try:
                job.communicate(timeout=40)
            finally:
                job.terminate()
        (record,) = self.records()
        troubles = [(found["rank"], found["state"]) for found in record["machine"]["troubles"]]
        self.assertEqual(troubles, [(0, "waiting"), (1, "silent")])

    @needs_gpu
    def test_nvshmem(self):
        self.require("nvshmem")
        self.assert_same_as_mpi("nvshmem")

    @needs_gpu
    def test_links_over_nvshmem(self):
        self.require("nvshmem")
        self.assert_links_are_checked("nvshmem")

    @needs_gpu
    def test_a_missing_nvshmem_is_refused_with_the_remedy(self):
        nowhere = {**os.environ, "NVSHMEM_HOME": str(self.folder)}
        message = self.refusal("--transport=nvshmem", ranks=2, status=3, env=nowhere)
        self.assertIn("NVSHMEM_HOME should name", message)

    @needs_gpu
    def test_nccl_refuses_a_shared_gpu_with_one_message(self):
        one_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": "0"}
        self.require("nccl")
        flags = ["hpcg", "--nx=16", "--transport=nccl", "--output=out"]
        errors = self.assay(*flags, ranks=2, status=3, env=one_gpu).stderr.splitlines()
        (message,) = [line for line in errors if line.startswith("assay:")]
        self.assertIn("--transport mpi", message)
        self.assertEqual([record["status"] for record in self.records()], ["error"])

    @needs_gpu
    def test_cuda_aware_mpi(self):
        if self.is_cuda_aware():
            self.assert_same_as_mpi("cuda-mpi")
            self.assert_links_are_checked("cuda-mpi")
            return
        self.assertIn("not CUDA-aware", self.refusal("--transport=cuda-mpi", ranks=2, status=3))
        self.skipTest("this MPI is not CUDA-aware, and was refused")
