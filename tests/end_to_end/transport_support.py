"""What the tests of transports share."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import ASSAY, BACKEND, AssayTest, launcher

# NCCL accepts ranks that share a GPU only if each rank appears to be on a different host.
OWN_HOSTS = [
    "sh",
    "-c",
    "NCCL_HOSTID=$$ NCCL_SOCKET_IFNAME=lo NCCL_NET=Socket NCCL_IB_DISABLE=1 "
    'NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME=lo exec "$@"',
    "sh",
]
# Open MPI would bind the ranks of simultaneous jobs to the same cores, and let them spin there.
UNBOUND = [
    "env",
    "OMPI_MCA_mpi_yield_when_idle=1",
    "OMPI_MCA_hwloc_base_binding_policy=none",
    "PRTE_MCA_hwloc_default_binding_policy=none",
]


def side_by_side(function, cases):
    """Applies a function to each case. A small GPU job spends most of its time starting up, and
    simultaneous jobs overlap that time."""
    with ThreadPoolExecutor(max(2, len(os.sched_getaffinity(0)) // 2)) as pool:
        return list(pool.map(lambda case: function(*case), cases))


class TransportTest(AssayTest):
    def job(self, ranks, words, wrapper=(), status=0):
        """Runs a job in a folder of its own, and returns its standard error and its records."""
        out = Path(tempfile.mkdtemp(dir=self.folder))
        common = ["--no-telemetry", "--threads=1", f"--output={out}"]
        if not any(word.startswith("--backend") for word in words):
            common.append(f"--backend={BACKEND}")
        # Simultaneous launchers race to create and remove a common session folder.
        own_files = f"TMPDIR={tempfile.mkdtemp(dir=self.folder)}"
        prefix = [*UNBOUND, own_files, *launcher(ranks), *OWN_HOSTS, *wrapper]
        done = self.assay(*words, *common, prefix=prefix, status=status)
        files = list(out.iterdir())
        if files:
            self.assay("validate", out)
        return done.stderr, [json.loads(path.read_text()) for path in files]

    def is_cuda_aware(self):
        flags = ["hpl", "--n=9", "--dry-run", "--transport=cuda-mpi"]
        return "not CUDA-aware" not in self.assay(*flags, ranks=2).stderr

    def require(self, transport):
        missing = json.loads(subprocess.check_output([ASSAY, "info", "--json"]))["unavailable"]
        if transport in missing:
            self.skipTest(missing[transport])
