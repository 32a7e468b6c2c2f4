"""The promises of a study, as tests that every scheduler must pass.

A test class mixes this in. It gives the scheduler's SITE and these methods:

    hold()           Keeps jobs from starting.
    release()        Lets jobs start.
    wait_for_jobs()  Lets jobs start, and returns when the queue is empty.
    queue()          The ids of the jobs in the queue.
"""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

from study_support import AWKWARD, burn, stream
from support import ASSAY

DIRECTIVES = "\n#PBS -h\n#BSUB -H\n#$ -h\n# flux: --urgency=0\r#flux: -x\n"


class SchedulerPromises:
    def site(self, **keys):
        return {**self.SITE, **keys}

    def counts(self, *keys):
        status = self.status()
        return [status[key] for key in keys]

    def write_a_study_that_hangs_once(self, **site):
        """Its second run stays until the file `go` exists."""
        script = """touch "$0/began"; until [ -e "$0/go" ]; do sleep 0.1; done
            echo '{"score": 1, "status": true}'"""
        self.write(
            stream(),
            stream(program="slow"),
            stream({"n": 2000}),
            programs={"slow": {"command": ["bash", "-c", script, str(self.folder)]}},
            site=self.site(**site),
        )

    def start_until_it_hangs(self):
        submitted = self.run_study().stdout
        self.release()
        self.wait_until((self.folder / "began").exists, 180)
        return submitted

    def signal_the_job(self, *signals):
        processes = self.processes("study", "work")
        self.assertTrue(processes)
        for number in signals:
            for process in processes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, number)

    def assert_it_resumes_without_repeating(self):
        self.wait_for_jobs()
        self.assertEqual(self.counts("done", "running", "queued", "waiting"), [1, 0, 0, 2])
        self.wait_until(lambda: not self.processes())
        before = self.files()
        (self.folder / "go").touch()
        self.run_study()
        self.wait_for_jobs()
        self.assert_each_passed_once(3)
        self.assertLess(before.items(), self.files().items())

    def test_each_run_is_submitted_once_and_made_once(self):
        self.hold()
        self.write(stream(), trials=2, site=self.SITE)
        self.assertEqual([runner.wait() for runner in (self.start(), self.start())], [0, 0])
        self.assertEqual(len(self.queue()), 2)
        self.write(stream(ranks=[1, 2]), trials=2, site=self.SITE)
        self.assertIn("Already in the queue: 2 runs", self.run_study().stdout)
        self.assertEqual(self.counts("queued", "jobs"), [4, 4])
        ids = self.queue()

        self.wait_for_jobs()
        self.assert_each_passed_once(4)
        records = self.records()
        self.assertEqual(sorted(r["decomposition"]["ranks"] for r in records), [1, 1, 2, 2])
        self.assertCountEqual([r["run"]["job_id"] for r in records], ids)
        self.assertEqual({r["run"]["site"]["scheduler"] for r in records}, {self.SITE["scheduler"]})
        self.assertIn("1 of 1 run done", (self.out / f"logs/job-{ids[0]}.log").read_text())
        self.assertNotIn("Submitted", self.run_study().stdout)

    def test_a_study_that_is_stopped_as_it_says_resumes(self):
        self.write_a_study_that_hangs_once()
        stop = re.search("To stop it: (.*)", self.start_until_it_hangs())[1]
        self.assertEqual(self.counts("done", "running", "queued"), [1, 1, 1])
        path = f"{Path(ASSAY).parent}:{os.environ['PATH']}"
        subprocess.run(
            ["bash", "-c", stop], check=True, capture_output=True, env={**os.environ, "PATH": path}
        )
        self.assert_it_resumes_without_repeating()

    def test_cancel_ends_only_the_jobs_of_its_folder(self):
        self.hold()
        for name in ("out", "out-2"):
            self.out = self.folder / name
            self.write(stream(), trials=2, site=self.SITE)
            self.run_study()
        self.assertIn("Cancelled 2 jobs", self.assay("study", "cancel", "out").stdout)
        self.assertEqual((len(self.queue()), self.counts("queued")), (2, [2]))
        self.assertIn("no jobs", self.assay("study", "cancel", "out").stdout)

    def test_a_job_that_is_killed_outright_leaves_an_error_and_the_rest_resumes(self):
        self.write_a_study_that_hangs_once()
        self.start_until_it_hangs()
        (job,) = self.queue()
        # All are stopped first, so that none of them can react to the death of another.
        self.signal_the_job(signal.SIGSTOP, signal.SIGKILL)
        (self.folder / "go").touch()
        self.wait_for_jobs()
        self.run_study()
        self.wait_for_jobs()
        records = self.records()
        self.assertEqual([r["status"] for r in records], ["passed", "error", "passed"])
        self.assertIn("vanished", records[1]["run"]["message"])
        self.assertEqual(records[1]["run"]["job_id"], job)

    def test_a_job_goes_on_after_a_timeout(self):
        self.write(burn(600, timeout=1), stream(), site=self.SITE)
        self.run_study()
        self.wait_for_jobs()
        self.assertEqual([r["status"] for r in self.records()], ["timeout", "passed"])
        self.run_study(status=1)

    def test_text_stays_text(self):
        text = AWKWARD + " $JOB_ID %J {{id}} {nodes} <a|b> :"
        self.out = self.folder / text
        (self.folder / "site.sh").write_text('module() { echo "loaded $2"; }')
        site = self.site(
            setup=["source site.sh"],
            modules=[text],
            environment={"NOTE": DIRECTIVES + text},
            public_variables=["NOTE"],
        )
        script = """printf %s "$NOTE" >"$0/note"; echo '{"score": 1, "status": true}'"""
        self.write(
            stream(ranks=2),
            stream(program="mine"),
            programs={"mine": {"command": ["bash", "-c", script, str(self.folder)]}},
            name=text,
            tags={"a": text},
            site=site,
        )
        self.hold()
        self.run_study()
        self.assertIn("Already in the queue: 2 runs", self.run_study().stdout)
        self.wait_for_jobs()
        self.assert_each_passed_once(2)
        for record in self.records():
            self.assertEqual((record["run"]["study"], record["run"]["tags"]), (text, {"a": text}))
            log = self.out / f"logs/job-{record['run']['job_id']}.log"
            self.assertIn(f"loaded {text}\n", log.read_text())
        self.assertEqual((self.folder / "note").read_bytes().decode(), DIRECTIVES + text)
        self.assertEqual(list(self.folder.rglob("hacked")), [])

    def test_a_refused_job_is_reported_and_can_be_submitted_later(self):
        self.hold()
        self.write(stream(), site=self.site(batch={"partition": "nowhere"}))
        self.assertRegex(self.run_study(status=3).stderr, "ended with exit status .*: .*queue")
        self.assertEqual(self.counts("queued", "waiting"), [0, 1])
        self.write(stream(), site=self.site(batch={"partition": "open"}))
        self.run_study()
        self.assertEqual(self.counts("queued", "waiting"), [1, 0])

    def assert_a_refused_host_fails_alone(self):
        self.hold()
        self.write(stream(on_each_host=True), site=self.site(hosts=["node0", "node1"]))
        self.assertIn("refuses node0", self.run_study(status=1).stderr)
        self.assertEqual(len(self.queue()), 1)
        (record,) = map(json.loads, self.files().values())
        self.assertEqual((record["status"], record["run"]["planned_hosts"]), ("error", ["node0"]))
