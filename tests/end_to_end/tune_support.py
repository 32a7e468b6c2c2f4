"""What the tests of `assay tune` share."""

import json
import os
import sys

from study_support import StudyTest

# Starts the real run, and then replaces its score with a made-up one, so that the course of the
# search does not depend on this machine. `rate` is an expression of the record's parameters.
LAUNCHER = """#!{python}
import json, os, subprocess, sys, time
words = sys.argv[1:]
flags = dict(word[2:].split("=", 1) for word in words if word.startswith("--") and "=" in word)
if words[1] == "1":
    command = words[[os.path.basename(word) for word in words].index("assay") :]
else:
    command = [{mpiexec!r}, *words]
{before}
status = subprocess.run(command).returncode
path = flags["handover"] + ".ended"
record = json.load(open(path))
ranks = record["decomposition"]["ranks"]
record["score"] = {{"unit": "GFLOP/s", **(record["score"] or {{}})}}
record["score"]["value"] = eval({rate!r}, {{"ranks": ranks, **record["parameters"]}})
{after}
json.dump(record, open(path, "w"))
sys.exit(status)
"""


class TuneTest(StudyTest):
    def plan_search(self, benchmark, *flags, rate="100", before="", after="", **site):
        """The search has a machine of two cores, and a budget that never ends it."""
        path = self.folder / "launcher"
        parts = {"before": before, "after": after, "rate": rate}
        path.write_text(
            LAUNCHER.format(python=sys.executable, mpiexec=os.environ["MPIEXEC"], **parts)
        )
        path.chmod(0o755)
        site = {"launcher": "mpirun", "launcher_path": str(path), "cores_per_node": 2, **site}
        (self.folder / "site.json").write_text(json.dumps(site))
        self.arguments = ["tune", benchmark, "--backend=cpu", "--site=site.json", *flags]
        self.arguments += ["--output", str(self.out)]
        if not any(flag.startswith("--budget") for flag in flags):
            self.arguments.append("--budget=100000")

    def tune(self, *flags, **options):
        return json.loads(self.run_study("--json", "--no-report", *flags, **options).stdout)
