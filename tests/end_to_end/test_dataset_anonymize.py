"""`assay anonymize` leaves the figures, and nothing that names a host or a folder."""

import json
import shutil
import socket

from support import ROOT, AssayTest


class Anonymize(AssayTest):
    def published(self, *paths):
        self.assay("anonymize", *paths, "--output=public")
        self.assay("validate", "public")
        files = sorted((self.folder / "public").iterdir())
        return [json.loads(path.read_text()) for path in files]

    def test_every_benchmark_keeps_its_figures_and_loses_its_host_and_paths(self):
        runs = {
            "hpcg": ["--nx=16", "--time=0"],
            "hpl": ["--n=100"],
            "stream": ["--n=1000", "--rounds=2"],
            "burn": ["--time=0", "--memory=100MB"],
        }
        private = self.folder / "secret place"
        for name, flags in runs.items():
            flags += ["--backend=cpu", "--no-telemetry", f"--tag=from={private}"]
            self.assay(name, *flags, "--output", private, ranks=2)
        shutil.copy(ROOT / "tests/end_to_end/logs/hpl.txt", private)
        self.assay("import", private / "hpl.txt", "--output", private)
        before = [json.loads(path.read_text()) for path in sorted(private.glob("*.json"))]
        after = self.published(private)
        text = json.dumps(after)
        for secret in ("secret", "place", str(self.folder), f'"{socket.gethostname()}"'):
            self.assertNotIn(secret, text.replace("in_place", ""))
        self.assertEqual(after[0]["run"]["command"][0], "assay")
        self.assertEqual(after[0]["devices"][1]["host"], "host1")
        for old, new in zip(before, after, strict=True):
            for key in ("score", "kernels", "validation", "timing"):
                self.assertEqual(old.get(key), new.get(key))

    def test_a_host_has_one_alias_in_all_records_and_in_free_text(self):
        text = json.dumps(self.hpcg("--nx=16", "--no-telemetry"))
        shutil.rmtree(self.out)
        self.out.mkdir()
        for file, host in (("a", "n1.lab.example"), ("b", "n10"), ("c", "n1.lab.example")):
            record = json.loads(text.replace(f'"{socket.gethostname()}"', f'"{host}"'))
            record["run"]["warnings"] = ["n10, n1 and n1.lab.example, not n100: see ~ann/a b/c"]
            record["run"]["log_tail"] = "anything"
            (self.out / f"{file}.json").write_text(json.dumps(record))
        records = self.published("out")
        hosts = [record["machine"]["hosts"][0]["name"] for record in records]
        self.assertEqual(hosts, ["host1", "host2", "host1"])
        run = records[0]["run"]
        self.assertEqual(run["warnings"], ["host2, host1 and host1, not n100: see ..."])
        self.assertNotIn("log_tail", run)

    def test_nothing_is_written_over_or_from_a_damaged_record(self):
        record = self.hpcg("--nx=16", "--no-telemetry")
        done = self.assay("anonymize", "out", "--output=out", status=2)
        self.assertIn("has records already", done.stderr)
        self.assertEqual(self.records(), [record])
        (self.out / "odd.json").write_text(json.dumps({**record, "owner": "ann"}))
        self.assertIn("odd.json", self.assay("anonymize", "out", "--output=p", status=2).stderr)
        self.assertFalse((self.folder / "p").exists())
