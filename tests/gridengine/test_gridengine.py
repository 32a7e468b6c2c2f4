"""Studies on the real Grid Engine that tests/gridengine/run has started."""

import os
import subprocess
from pathlib import Path

from scheduler_promises import SchedulerPromises
from study_support import StudyTest, stream


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


class GridEngine(SchedulerPromises, StudyTest):
    SITE = {"scheduler": "sge", "cores_per_node": 2}

    def setUp(self):
        super().setUp()
        self.addCleanup(self.wait_for_jobs)
        self.addCleanup(subprocess.run, ["qdel", "-u", "root"], capture_output=True)

    def hold(self):
        output_of("qmod", "-d", "open")

    def release(self):
        output_of("qmod", "-e", "open")

    def queue(self):
        return [line.split()[0] for line in output_of("qstat").splitlines()[2:]]

    def wait_for_jobs(self):
        self.release()
        self.wait_until(lambda: not self.queue(), 180)

    def test_a_study_resumes_after_the_time_limit(self):
        self.write_a_study_that_hangs_once(batch={"time": "1:00:00"})
        # A short limit could end the job before its first run on a busy machine. That run is
        # therefore made by a job with the long limit, and the next job gets the short one.
        self.start_until_it_hangs()
        self.assay("study", "cancel", self.out)
        self.wait_for_jobs()
        self.write_a_study_that_hangs_once(batch={"time": "0:00:08"})
        self.run_study()
        self.wait_for_jobs()
        self.write_a_study_that_hangs_once(batch={"time": "1:00:00"})
        self.assert_it_resumes_without_repeating()

    def test_a_job_whose_cores_are_on_too_many_nodes_makes_no_run(self):
        self.write(stream(), site=self.site(environment={"NHOSTS": "2"}))
        self.run_study()
        self.wait_for_jobs()
        self.assertEqual(self.counts("done", "waiting"), [0, 1])
        (log,) = self.out.glob("logs/job-*.log")
        self.assertIn("has spread the job's cores over 2", log.read_text())

    def test_a_refused_host_fails_alone(self):
        self.assert_a_refused_host_fails_alone()

    def test_jobs_that_cannot_have_a_whole_node_take_turns(self):
        self.hold()
        self.write(stream(), trials=2, site={"scheduler": "sge"})
        self.assertIn("jobs share their nodes", self.run_study().stderr)
        first, second = self.queue()
        self.assertRegex(output_of("qstat", "-j", second), rf"jid_predecessor_list: +{first}\n")
        self.wait_for_jobs()
        self.assert_each_passed_once(2)
        self.assertFalse(self.records()[0]["run"]["site"]["exclusive"])

    def test_a_job_asks_for_its_gpus_and_is_found_despite_the_users_filter(self):
        self.hold()
        site = self.site(
            gpus_per_node=4,
            batch={"account": "physics"},
            scheduler_definition={"settings": {"pe": "mpi"}},
        )
        self.write(stream({"backend": "auto"}, ranks=2), site=site)
        self.run_study()
        job = output_of("qstat", "-j", *self.queue())
        for request in ("gpu=2", "account: +physics", "parallel environment: +mpi range: 2"):
            self.assertRegex(job, request)
        defaults = Path(os.environ["SGE_ROOT"]) / "default/common/sge_qstat"
        self.addCleanup(defaults.unlink)
        defaults.write_text("-s r -u nobody\n")
        self.assertEqual((self.queue(), self.counts("queued")), ([], [1]))
