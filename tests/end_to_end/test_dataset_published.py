"""The records in results/, which every version must read whole."""

import json
import subprocess

import jsonschema
from dataset_support import DatasetTest
from support import ROOT, SCHEMA

RESULTS = ROOT / "results"
FOLDERS = [path for path in RESULTS.iterdir() if path.is_dir()]
RECORDS = {path: json.loads(path.read_text()) for path in RESULTS.glob("*/records/*.json")}


class Published(DatasetTest):
    def test_they_are_valid(self):
        count = len(RECORDS)
        self.assertIn(f"{count} of {count} records valid", self.assay("validate", RESULTS).stdout)
        validator = jsonschema.Draft7Validator(SCHEMA)
        for record in RECORDS.values():
            validator.validate(record)

    def test_the_export_has_each_with_its_score(self):
        found = {row["id"]: row["score"] for row in self.rows("export", RESULTS)}
        self.assertEqual(len(found), len(RECORDS))
        self.assertEqual(found, {r["run"]["id"]: r["score"]["value"] for r in RECORDS.values()})

    def test_each_configuration_has_all_of_its_trials(self):
        rows = self.rows("export", RESULTS, "--summary")
        self.assertEqual({row["failed"] for row in rows}, {0})
        trials = {}
        for study in (json.loads((folder / "study.json").read_text()) for folder in FOLDERS):
            for experiment in study["experiments"]:
                name = experiment.get("name", experiment["benchmark"])
                trials[study["name"], name] = experiment.get("trials", study["trials"])
        for row in rows:
            self.assertEqual(row["count"], trials[row["study"], row["experiment"]], row)

    def test_a_study_file_still_plans_the_runs_that_its_records_are_of(self):
        for folder in FOLDERS:
            done = self.assay("study", "run", folder / "study.json", "--dry-run", "--json")
            self.assertEqual(
                sorted(run["point"] for run in json.loads(done.stdout)),
                sorted(row["point"] for row in self.rows("export", folder)),
            )

    def test_a_deposit_is_as_it_was_made(self):
        for folder in FOLDERS:
            subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=folder, check=True)

    def test_they_name_no_host_and_no_folder(self):
        for path, record in RECORDS.items():
            self.assertNotRegex(json.dumps(record), r'["\s=]~?/\w', path)
            for host in record.get("machine", {}).get("hosts", []):
                self.assertRegex(host.get("name", "host1"), r"^host\d+$", path)
