"""A point is its resolved settings, and a run is done only with a sound record."""

import csv
import json
import resource
import shutil

from study_support import LIGHT, StudyTest, stream
from support import ROOT


def hpcg(ranks=1, **parameters):
    return {"benchmark": "hpcg", "ranks": ranks, "parameters": {**LIGHT, "time": 0, **parameters}}


class Identity(StudyTest):
    def column(self, name):
        rows = csv.DictReader(self.assay("export", self.out).stdout.splitlines())
        return sorted(row[name] for row in rows)

    def test_a_default_that_is_spelt_out_is_the_same_point(self):
        self.write(hpcg([1, 2], nx=16))
        self.run_study()
        before = self.files()
        self.write(hpcg([1, 2], nx=16, ny=16, kernels="tuned", smoother=["symgs", "jacobi"]))
        self.assertEqual(self.run_study().stderr, "")
        self.assertEqual(self.column("smoother"), 2 * ["jacobi"] + 2 * ["symgs"])
        self.assertLessEqual(before.items(), self.files().items())
        before = self.files()
        for experiment in (hpcg(nx=16, smoother="jacobi", sweeps=1), hpcg([1, 2], nx=16, nz=16)):
            self.write(experiment)
            self.run_study()
        self.assertEqual(self.files(), before)

    def test_a_point_that_is_given_twice_runs_once(self):
        self.write(hpcg(nx=16, smoother=[None, "symgs"]))
        self.assertIn("and runs once", self.run_study().stderr)
        self.assert_each_passed_once(1)

    def test_a_changed_file_makes_another_point_and_a_changed_title_does_not(self):
        self.write(hpcg(dat="hpcg.dat"))
        for title, side, expected in [("a", 16, 1), ("b", 16, 1), ("b", 24, 2), ("c", 16, 2)]:
            (self.folder / "hpcg.dat").write_text(f"{title}\nx\n{side} {side} {side}\n0\n")
            self.run_study()
            self.assertEqual(self.column("local"), ["16x16x16", "24x24x24"][:expected])

    def test_a_folder_of_the_first_release_keeps_its_runs_under_a_new_axis(self):
        stored = ROOT / "tests/released/b3b4437"
        shutil.copytree(stored / "study", self.out)
        study = json.loads((stored / "study.json").read_text().split("\n", 1)[1])
        study.update(trials=1, experiments=study["experiments"][:1])
        study["experiments"][0].update(
            ranks=1, parameters={"time": 0, "shortcuts": ["vendor", "all"]}
        )
        site = json.loads((stored / "site.json").read_text())
        self.write(*study.pop("experiments"), site=site, **study)
        before = self.column("shortcuts")
        self.run_study()
        self.assertEqual(self.column("shortcuts"), [*before, "vendor"])


class Soundness(StudyTest):
    def check(self, status):
        limits = {"limits": [{"name": "any", "where": {"benchmark": "stream"}, "min": 0}]}
        (self.folder / "limits.json").write_text(json.dumps(limits))
        (self.folder / "all").mkdir(exist_ok=True)
        if not (self.folder / "all/linked").exists():
            (self.folder / "all/linked").symlink_to(self.out)
        return self.assay("check", "all", "--limits=limits.json", status=status).stdout

    def test_a_run_whose_record_is_damaged_or_absent_is_waiting(self):
        self.write(stream(), trials=2)
        self.run_study()
        self.check(0)
        path = max(self.out.glob("*.json"))
        path.write_text(json.dumps({**json.loads(path.read_text()), "score": None}))
        self.assertEqual(self.status()["waiting"], 1)
        path.unlink()
        self.assertIn("trial 2): it is waiting, with 1 of 2 runs done", self.check(1))
        self.run_study()
        self.check(0)

    def test_a_manifest_that_lacks_a_key_is_damaged(self):
        self.write(stream())
        self.run_study()
        path = self.out / ".study/manifest"
        text = path.read_text()
        for key in ("site", "timeout_s", "retries"):
            path.write_text(text.replace(f'"{key}"', '"other"'))
            self.assertIn("is damaged", self.assay("study", "status", self.out, status=2).stderr)

    def test_a_record_that_cannot_be_saved_stops_the_study_and_costs_no_run(self):
        self.write(hpcg(nx=16), trials=2)
        for size, ending in (8192, ". The run is still waiting"), (4096, ""):
            limit = (size, size)
            done = self.run_study(
                status=3,
                preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
            )
            self.assertIn("File too large" + ending, done.stderr)
            self.assertEqual((self.files(), done.stdout.count("trial 2")), ({}, 0))
        self.run_study()
        self.assert_each_passed_once(2)


class Mistakes(StudyTest):
    def refusal_of(self, text):
        (self.folder / "study.json").write_text(text)
        return self.assay("study", "run", "study.json", "--dry-run", status=2).stderr

    def test_a_huge_study_is_refused(self):
        tags = {f"k{i}": "" for i in range(250_000)}
        self.assertIn("more than 10000 keys", self.refusal_of(json.dumps({"tags": tags})))
        study = {"name": "a", "experiments": [{}] * 250_000}
        self.assertIn("/experiments/0/benchmark is missing", self.refusal_of(json.dumps(study)))

    def test_only_a_near_word_is_suggested(self):
        for word, hint in (("slurm", '"sge","custom"]\n'), ("SBATCH", "mean 'sbatch'?\n")):
            self.write(stream(), site={"scheduler": word})
            self.assertIn(hint, self.run_study(status=2).stderr)

    def test_any_of_unicodes_spaces_is_one(self):
        self.write(stream())
        path = self.folder / "study.json"
        path.write_text(path.read_text().replace(": ", ":\u202f\u2009\u3000"))
        self.run_study("--dry-run")
