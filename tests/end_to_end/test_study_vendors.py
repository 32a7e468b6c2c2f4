"""The shipped definitions of NVIDIA's and AMD's programs, with mocks in place of the programs."""

import json
import os
import shlex
import sys

import fake_gpus
from study_support import StudyTest

CLUSTER = {"scheduler": "sbatch", "launcher": "srun", "cores_per_node": 64, "gpus_per_node": 8}
# Notes its arguments and its place in the node. The first rank reports a result.
MOCK = """
import json, os, sys
from pathlib import Path
rank = int(os.environ["OMPI_COMM_WORLD_LOCAL_RANK"])
note = {"words": sys.argv[1:], "size": os.environ["OMPI_COMM_WORLD_LOCAL_SIZE"]}
Path(__file__).with_name(f"rank{rank}").write_text(json.dumps(note))
if rank == 0:
    result = json.dumps({"score": 5, "status": True})
    print(result)
    Path("HPL.out").write_text(result)
"""


class Definitions(StudyTest):
    def arguments_of(self, like, benchmark, parameters, **keys):
        """The arguments of the program at each point of an experiment on a cluster."""
        self.write(
            {"benchmark": benchmark, "program": "it", "parameters": parameters, **keys},
            programs={"it": {"like": like, "path": "/opt/vendor"}},
            site=CLUSTER,
        )
        self.runs = json.loads(self.run_study("--dry-run", "--json").stdout)
        commands = [run["command"] for run in self.runs]
        return [" ".join(words[words.index("/opt/vendor") + 1 :]) for words in commands]

    def test_rochpl_gets_a_part_of_the_grid_that_fills_a_node(self):
        parts = {"4x6": (4, 2), "3x8": (1, 8), "6x4": (2, 4), "8x3": (8, 1), "2x12": (2, 4)}
        for like, benchmark in (("rochpl", "hpl"), ("rochpl-mxp", "hpl-mxp")):
            parameters = {"n": 8192, "nb": 512, "grid": list(parts)}
            self.assertEqual(
                self.arguments_of(like, benchmark, parameters, nodes=3, ranks=24),
                [
                    f"-P {grid.replace('x', ' -Q ')} -p {p} -q {q} -N 8192 --NB 512"
                    for grid, (p, q) in parts.items()
                ],
            )

    def test_rochpl_is_not_repeated_for_a_rank_order_that_it_cannot_use(self):
        parameters = {"n": 8192, "rank-order": ["row", "column"]}
        self.assertEqual(len(self.arguments_of("rochpl", "hpl", parameters, ranks=4)), 1)

    def test_both_hpcgs_get_their_grid_and_a_short_time_by_name(self):
        parameters = {"nx": 32, "ny": 48, "nz": 64, "grid": "1x1x4", "time": [0.5, 5]}
        self.assertEqual(
            self.arguments_of("rochpcg", "hpcg", parameters, ranks=4),
            [f"--nx=32 --ny=48 --nz=64 --rt={time} --npx=1 --npy=1 --npz=4" for time in (1, 5)],
        )
        self.assertEqual(
            self.arguments_of("nvidia-hpcg", "hpcg", parameters, ranks=4),
            [f"--nx 32 --ny 48 --nz 64 --rt {time} --npx 1 --npy 1 --npz 4" for time in (1, 5)],
        )


class Ranks(StudyTest):
    def setUp(self):
        super().setUp()
        self.program = fake_gpus.install(self.folder / "node", fake_gpus.sound(3))
        self.mock = self.folder / "mock"
        self.mock.write_text(f"#!{sys.executable}{MOCK}")
        self.mock.chmod(0o755)

    def notes(self, program, benchmark, ranks, site=None, **variables):
        """What each rank of the mock was given."""
        self.out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        parameters = {"n": 1024, "nb": 128, "threads": 1, "no-telemetry": True}
        self.write(
            {"benchmark": benchmark, "program": "it", "ranks": ranks, "parameters": parameters},
            programs={"it": program},
            site={"cores_per_node": 4, **(site or {})},
        )
        kept = {name: text for name, text in os.environ.items() if "VISIBLE" not in name}
        self.run_study(env={**kept, **variables})
        return [json.loads((self.folder / f"rank{rank}").read_text()) for rank in range(ranks)]

    def test_a_script_learns_its_place_without_a_launcher(self):
        (note,) = self.notes({"like": "rochpl", "path": "./mock"}, "hpl", 1)
        self.assertEqual(note["size"], "1")
        self.assertEqual(self.records()[0]["parameters"]["rank_order"], "column")

    def test_a_script_learns_its_place_from_a_launcher_that_it_does_not_know(self):
        # Slurm's variable is the batch job's, and is the same for all ranks.
        start = 'for rank in 0 1; do SLURM_LOCALID=0 MPI_LOCALRANKID=$rank "$@" || exit; done'
        (self.folder / "hydra").write_text(f"#!/bin/sh\nshift 4\n{start}\n")
        (self.folder / "hydra").chmod(0o755)
        site = {"launcher": "mpirun", "mpi": "mpich", "launcher_path": str(self.folder / "hydra")}
        notes = self.notes({"like": "rochpl", "path": "./mock"}, "hpl", 2, site)
        self.assertEqual([note["size"] for note in notes], ["2", "2"])

    def test_gpu_affinity_names_only_the_gpus_that_a_rank_may_use(self):
        nvidia = {"like": "nvidia-hpl-mxp", "path": "./mock"}
        for variables, wanted in (({"CUDA_VISIBLE_DEVICES": "2,1"}, "2:1:2:1"), ({}, "0:1:2:0")):
            notes = self.notes(nvidia, "hpl-mxp", 4, **variables)
            self.assertEqual(
                [note["words"][-2:] for note in notes], [["--gpu-affinity", wanted]] * 4
            )
        line = shlex.quote(str(self.mock)) + " {n} 0 --gpus={gpu_affinity} 0"
        own = {"command": ["sh", "-c", line], "parameters": {"backend": "cuda"}}
        (note,) = self.notes(own, "hpl", 1, CUDA_VISIBLE_DEVICES="2")
        self.assertEqual(note["words"], ["1024", "0", "--gpus=2", "0"])
