"""Study and site files: what they expand to, and what is refused. Nothing runs."""

import json
import math
import re
import shlex

import jsonschema
from study_support import AWKWARD, StudyTest, burn, stream
from support import ASSAY, ROOT


def hpcg(parameters=(), **keys):
    return {"benchmark": "hpcg", "parameters": {"backend": "cpu", **dict(parameters)}, **keys}


class DryRunTest(StudyTest):
    def runs(self, *experiments, **keys):
        self.write(*experiments, **keys)
        runs = json.loads(self.run_study("--dry-run", "--json").stdout)
        self.assertFalse(self.out.exists())
        return runs

    def sizes(self, key, *experiments):
        return [run["problem"][key] for run in self.runs(*experiments)]

    def assert_refused(self, words, *experiments, **keys):
        self.write(*experiments, **keys)
        self.assertIn(words, self.run_study(status=2).stderr)
        self.assertFalse(self.out.exists())


class Axes(DryRunTest):
    def test_axes_multiply_and_trials_interleave(self):
        runs = self.runs(stream({"n": [10, 20]}, ranks=[1, 2]), stream(trials=1), trials=2)
        found = [(r["trial"], r["decomposition"]["ranks"], r["problem"]["n"]) for r in runs]
        points = [(1, 10), (1, 20), (2, 10), (2, 20)]
        expected = [(1, *p) for p in points] + [(1, 1, 1000)] + [(2, *p) for p in points]
        self.assertEqual(found, expected)

    def test_axes_run_in_step_and_null_leaves_a_flag_out(self):
        flags = {"nx": [16, 24], "smoother": ["symgs", "jacobi"], "sweeps": [None, 3]}
        runs = self.runs(hpcg(flags, in_step=[["smoother", "sweeps"]]))
        found = [[run["parameters"][key] for key in flags] for run in runs]
        self.assertEqual(
            found, [[16, "symgs", 1], [16, "jacobi", 3], [24, "symgs", 1], [24, "jacobi", 3]]
        )

    def test_a_point_is_the_same_however_it_is_written(self):
        self.assertEqual(len(self.runs(stream({"n": [1000, 1e3, "1000"]}), stream(ranks=1.0))), 1)

    def test_the_study_gives_defaults(self):
        shared = {"parameters": {"precision": "fp32", "rounds": 7}, "timeout": 5}
        (run,) = self.runs(stream(), **shared)
        self.assertEqual((run["parameters"]["precision"], run["parameters"]["rounds"]), ("fp32", 2))
        self.assertEqual(run["timeout_s"], 5)

    def test_a_file_is_found_beside_the_study(self):
        self.write(hpcg({"dat": "hpcg.dat"}))
        (self.folder / "inner").mkdir()
        (self.folder / "inner/hpcg.dat").write_text("a\nb\n24 16 32\n7\n")
        (self.folder / "study.json").rename(self.folder / "inner/study.json")
        done = self.assay("study", "run", "inner/study.json", "--dry-run", "--json")
        self.assertEqual(json.loads(done.stdout)[0]["problem"]["local"], [24, 16, 32])

    def test_optional_points_are_left_out_and_others_get_a_warning(self):
        site = {"scheduler": "sbatch", "cores_per_node": 4, "memory_per_node": "1GB"}
        axes = {"n": [10, 10**8], "backend": ["cpu", "cuda"]}
        (run,) = self.runs(stream(axes, ranks=[4, 5], optional=True), site=site)
        self.assertEqual((run["problem"]["n"], run["decomposition"]["ranks"]), (10, 4))
        self.write(stream({"n": 10**8}, ranks=2), site=site)
        self.assertIn(
            "needs 4.83 GB on each node, which has 1 GB", self.run_study("--dry-run").stderr
        )

    def test_a_library_that_only_the_nodes_may_have_gets_a_warning(self):
        flags = {"backend": "cpu", "kernels": "library", "nx": 16}
        self.write({"benchmark": "hpcg", "parameters": flags}, environment={"MKLROOT": "nowhere"})
        self.assertRegex(self.run_study("--dry-run").stderr, "warning: .*MKL cannot be loaded")

    def test_a_run_longer_than_a_job_gets_a_warning(self):
        for time, read in [
            ("90", "1 h 30"),
            ("2:30", "2 min 30"),
            ("1:05:00", "1 h 05"),
            ("1-2", "26 h 00"),
        ]:
            self.write(burn(10**5), site={"scheduler": "sbatch", "slurm": {"time": time}})
            self.assertIn(f"a job gets {read}", self.run_study("--dry-run").stderr)


class Scaling(DryRunTest):
    def test_weak_fixes_a_rank_s_size(self):
        experiment = hpcg(scaling="weak", size="16x24x32", ranks=[1, 2, 12])
        self.assertEqual(self.sizes("local", experiment), [[16, 24, 32]] * 3)
        experiment = {"benchmark": "hpl", "scaling": "weak", "size": 1000, "ranks": [1, 2, 4]}
        self.assertEqual(self.sizes("n", experiment), [1000, 1414, 2000])

    def test_strong_finds_legal_boxes(self):
        experiment = hpcg(scaling="strong", size=96, ranks=[1, 2, 3, 4, 6, 8, 27, 32])
        self.assertEqual(self.sizes("global", experiment), [[96] * 3] * 8)
        self.assertEqual(self.sizes("local", experiment)[5:7], [[48] * 3, [32] * 3])
        # The usual grid, 2x2x2, would give a side of 12.
        experiment = hpcg(scaling="strong", size="64x64x24", ranks=8)
        self.assertEqual(self.sizes("local", experiment), [[16, 32, 24]])
        experiment = stream({"n": None}, scaling="strong", size=1.2e6, ranks=[1, 3])
        self.assertEqual(self.sizes("n", experiment), [1200000, 400000])

    def test_matched_fixes_a_node_s_size(self):
        runs = self.runs(
            hpcg(scaling="matched", size=64, nodes=[1, 4], split=["1x8", "2x4", "8x1"])
        )
        self.assertEqual(
            [r["problem"]["global"] for r in runs], [[64] * 3] * 3 + [[128, 128, 64]] * 3
        )
        found = [(r["decomposition"]["ranks"], r["parameters"]["threads"]) for r in runs]
        self.assertEqual(found, [(1, 8), (2, 4), (8, 1), (4, 8), (8, 4), (32, 1)])
        experiment = {"benchmark": "hpl", "scaling": "matched", "size": 500, "nodes": [1, 4]}
        self.assertEqual(self.sizes("n", {**experiment, "ranks": [4, 8]}), [500, 500, 1000, 1000])

    def test_an_impossible_size_is_refused_with_one_that_works(self):
        self.write(hpcg(scaling="strong", size=64, ranks=[1, 3]))
        nearest = re.search(r"nearest size that can is (\S+)", self.run_study(status=2).stderr)[1]
        self.assertEqual(nearest, "72x64x64")
        (local,) = self.sizes("local", hpcg(scaling="strong", size=nearest, ranks=3))
        self.assertEqual(3 * math.prod(local), 72 * 64 * 64)


class Mistakes(DryRunTest):
    def test_a_misspelt_word_is_named_with_the_nearest(self):
        for words, experiment, keys in [
            ("/trails is not a known field; did you mean 'trials'?", stream(), {"trails": 2}),
            ("/0/rank is not a known field; did you mean 'ranks'?", stream(rank=2), {}),
            ("did you mean 'benchmark'?", {"benchmrk": "hpl"}, {}),
            ("did you mean 'hpcg'?", {"benchmark": "hpcgg"}, {}),
            ("did you mean 'strong'?", hpcg(scaling="strnog", size=32), {}),
            (
                "'smother' is not a parameter of hpcg; did you mean 'smoother'?",
                hpcg({"smother": 1}),
                {},
            ),
            (
                "did you mean 'ranks'?",
                stream({"n": [1, 2]}, ranks=[1, 2], in_step=[["n", "rank"]]),
                {},
            ),
            ("did you mean 'partition'?", stream(), {"site": {"slurm": {"partiton": "a"}}}),
        ]:
            with self.subTest(words):
                self.assert_refused(words, experiment, **keys)

    def test_a_bad_last_point_keeps_the_first_from_running(self):
        self.assert_refused("the nearest is 424 or 432", stream(), hpcg({"nx": [16, 430]}))

    def test_what_cannot_be_meant_is_refused(self):
        for words, experiment in [
            ("'output' is not a parameter", stream({"output": "elsewhere"})),
            ("'ranks' goes beside 'parameters'", stream({"ranks": 2})),
            ("'sweep' takes true or false", stream({"sweep": "no"})),
            ("'n' takes a value", stream({"n": True})),
            ("fp8 not in", stream({"precision": "fp8"})),
            ("threads must be a whole number", stream({"threads": "all"})),
            ("minItems", stream({"n": []})),
            ("cannot run in step", stream({"n": [1, 2]}, ranks=[1], in_step=[["n", "ranks"]])),
            ("3 ranks cannot be spread evenly over 2 nodes", stream(nodes=2, ranks=3)),
            ("only one of", hpcg(ranks=2, split="2x1")),
            ("split must be 2 positive integers", hpcg(split="2*4")),
            ("the grid 2x1x1 is for 2 ranks, not 1", hpcg({"grid": "2x1x1"})),
            ("give both or neither", hpcg(scaling="weak")),
            ("'nx' cannot be given too", hpcg({"nx": 16}, scaling="weak", size=16)),
            ("use weak scaling", hpcg({"backend": "cuda+cpu"}, scaling="strong", size=32, ranks=2)),
            ("cannot name a tag", stream(tags={"a=b": "c"})),
            ("over 100000 points", stream({"n": [1] * 400, "rounds": [2] * 400})),
            (
                "runs on one rank",
                {"benchmark": "hpl", "ranks": 2, "parameters": {"kernels": "library"}},
            ),
        ]:
            with self.subTest(words):
                self.assert_refused(words, experiment)
        self.assert_refused("/version", stream(), version=2)

    def test_what_the_site_cannot_do_is_refused(self):
        for words, experiment, site in [
            ("cannot start 2 ranks", stream(ranks=2), {"launcher": "direct"}),
            ("the site lists 1 host", stream(nodes=2), {"hosts": ["a"]}),
            ("needs the nodes' names", stream(on_each_host=True), {"scheduler": "sbatch"}),
            ("'A;B' is not a variable's name", stream(), {"environment": {"A;B": "c"}}),
        ]:
            with self.subTest(words):
                self.assert_refused(words, experiment, site=site)

    def test_files_as_people_save_them(self):
        clean = self.runs(stream())
        study = self.folder / "study.json"
        text = json.dumps(json.loads(study.read_text()), indent="\t")
        study.write_text(f"\ufeff// A note\n{text} /* é */", encoding="utf-8", newline="\r\n")
        self.assertEqual(json.loads(self.run_study("--dry-run", "--json").stdout), clean)
        for words, broken in [
            ('the key "n" is given twice', text.replace('"rounds"', '"n"')),
            ("line 2", text.replace('"test"', "test")),
            ("has a NUL", text.replace('"test"', '"test\\u0000"')),
            ("not JSON", ""),
        ]:
            study.write_text(broken)
            self.assertIn(words, self.run_study(status=2).stderr)


class Commands(DryRunTest):
    def launcher(self, site, experiment):
        (run,) = self.runs(experiment, site=site)
        words = run["command"][: run["command"].index("stream") - 1]
        return " ".join(word for word in words if word != "--allow-run-as-root")

    def test_each_launcher_gets_the_layout(self):
        wide = stream({"threads": None}, nodes=2, split="3x4")
        hosts = {"hosts": ["a", "b", "c"], "bind": True}
        for site, experiment, expected in [
            ({}, stream(), ""),
            (
                {"mpi": "openmpi", "environment": {"A": "1"}, **hosts},
                wide,
                "mpirun -np 6 --map-by ppr:3:node:PE=4 --bind-to core --host a:3,b:3 -x A",
            ),
            (
                {"mpi": "mpich", "launcher_path": "mpiexec", "launcher_options": ["-l"], **hosts},
                wide,
                "mpiexec -np 6 -ppn 3 -bind-to core:4 -hosts a,b -l",
            ),
            (
                {"scheduler": "sbatch", "cores_per_node": 64},
                stream({"threads": None}, nodes=2, ranks=8),
                "srun --nodes=2 --ntasks=8 --ntasks-per-node=4 --cpus-per-task=16 "
                "--kill-on-bad-exit=1",
            ),
        ]:
            self.assertEqual(self.launcher(site, experiment), expected)

    def test_jobs_are_by_allocation_and_trial(self):
        slurm = {"account": AWKWARD, "partition": "c", "gpu_partition": "g", "gpu_type": "h100"}
        site = {"scheduler": "sbatch", "gpus_per_node": 4, "hosts": ["a", "b"], "slurm": slurm}
        on_gpus = stream({"backend": "auto", "n": [1, 2]}, ranks_per_node="gpus", on_each_host=True)
        self.write(on_gpus, burn(7200), trials=2, site=site)
        text = self.run_study("--dry-run").stdout
        jobs = [shlex.split(line) for line in text.splitlines() if line.startswith("sbatch")]
        self.assertIn("5 points, 10 runs; 10 to do, about 4 h 00 min in 6 jobs", text)
        gpu_job = {"--nodelist=b", "--ntasks=4", "--partition=g", "--gres=gpu:h100:4", "--mem=0"}
        self.assertLess(gpu_job | {f"--account={AWKWARD}"}, set(jobs[1]))
        self.assertLess({"--partition=c", "--time=373", "--exclusive"}, set(jobs[2]))
        self.assertNotIn("--gres", " ".join(jobs[2]))

    def test_a_dry_run_shows_command_time_and_memory(self):
        self.write(burn(90, tags={"note": AWKWARD}), trials=3)
        lines = self.run_study("--dry-run").stdout.split("\n\n")[1].splitlines()
        self.assertRegex(lines[1], r"3 trials of about 1 min 3\d s; 1 MB of memory on each node")
        self.assertEqual(shlex.split(lines[2])[:2], [ASSAY, "burn"])
        self.assertIn(f"--tag=note={AWKWARD}", shlex.split(lines[2]))

    def test_hpl_gets_the_default_grid_of_its_backend(self):
        def grid(benchmark, backend, **site):
            parameters = {"backend": backend, "n": 1000}
            experiment = {"benchmark": benchmark, "ranks": 16, "parameters": parameters}
            (run,) = self.runs(experiment, site={"scheduler": "sbatch", **site})
            return run["decomposition"]["grid"]

        self.assertEqual(grid("hpl", "cpu", gpus_per_node=16), [2, 8])
        self.assertEqual(grid("hpl", "auto"), [2, 8])
        self.assertEqual(grid("hpl", "auto", gpus_per_node=16), [4, 4])
        self.assertEqual(grid("hpl-mxp", "cpu"), [4, 4])

    def test_an_estimate_allows_for_tensor_cores(self):
        parameters = {"backend": "cuda", "n": 131072, "precision": ["fp16", "fp32"]}
        site = {"scheduler": "sbatch", "gpus_per_node": 1}
        self.write({"benchmark": "hpl-mxp", "parameters": parameters}, site=site)
        text = self.run_study("--dry-run").stdout
        self.assertRegex(text, r"(?s)fp16.*about [56]\.\d s.*fp32.*about 3\d\.\d s")


class Shipped(DryRunTest):
    def test_all_follow_their_schemas(self):
        for kind, folder in ("study", "studies"), ("site", "sites"):
            schema = json.loads((ROOT / f"schemas/{kind}.schema.json").read_text())
            jsonschema.Draft7Validator.check_schema(schema)
            paths = list((ROOT / "configs" / folder).iterdir())
            self.assertGreater(len(paths), 3)
            for path in paths:
                text = re.sub(r"^ *//.*", "", path.read_text(), flags=re.MULTILINE)
                jsonschema.validate(json.loads(text), schema)

    def shipped(self, study, site):
        files = [
            ROOT / f"configs/studies/{study}.json",
            "--site",
            ROOT / f"configs/sites/{site}.json",
        ]
        done = self.assay("study", "run", *files, "--dry-run", "--json")
        return json.loads(done.stdout), done.stderr

    def test_every_point_is_legal(self):
        runs, warnings = self.shipped("thesis", "slurm")
        self.assertAlmostEqual(len(runs), 500, delta=30)
        self.assertEqual(warnings, "")
        for study, site in [
            ("quick", "slurm-mpirun"),
            ("acceptance", "slurm-acceptance"),
            ("acceptance", "hosts"),
            ("thesis-one-machine", "workstation"),
        ]:
            runs, _ = self.shipped(study, site)
            self.assertGreaterEqual(len({run["benchmark"] for run in runs}), 4)
