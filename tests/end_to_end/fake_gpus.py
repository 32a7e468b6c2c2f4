"""An installation of Assay on a made-up GPU node: see tests/machine/fake_cuda.cpp."""

import shlex
import shutil
from pathlib import Path

from support import ASSAY


def install(root, gpus):
    """Returns the path of `assay`, which needs no environment. Call set_gpus() to change them."""
    modules = Path(ASSAY).parents[1] / "lib/assay"
    for name in ("bin", "libexec", "lib/assay", "gpus"):
        (root / name).mkdir(parents=True)
    shutil.copy(ASSAY, root / "libexec/assay")
    for name, module in (
        ("assay/blas.so", "blas.so"),
        ("assay/cuda.so", "fake_cuda.so"),
        ("assay/cuda_math.so", "fake_cuda.so"),
        ("assay/nccl.so", "fake_nccl.so"),
        ("libnvidia-ml.so.1", "fake_nvml.so"),
    ):
        (root / "lib" / name).symlink_to(modules / module)
    set_gpus(root, gpus)
    return root / "bin/assay"


def set_gpus(root, gpus):
    (root / "gpus/log").write_text("")
    home = shlex.quote(str(root))
    (root / "bin/assay").write_text(
        f"#!/bin/sh\nexport FAKE_GPUS={','.join(gpus)} FAKE_GPU_FOLDER={home}/gpus\n"
        f"export LD_LIBRARY_PATH={home}/lib:{shlex.quote(str(Path(ASSAY).parents[1]))}/lib\n"
        f'exec {home}/libexec/assay "$@"\n'
    )
    (root / "bin/assay").chmod(0o755)


def events(root):
    """Each is a list of "open" or "close", the command, the GPU's UUID, and the CPU in use."""
    return [line.split() for line in (root / "gpus/log").read_text().splitlines()]


def loaded(root):
    return {event[2] for event in events(root)}


def sound(count):
    return [f"GPU-sound{number}" for number in range(count)]
