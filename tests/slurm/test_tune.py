"""`assay tune` on the real Slurm that tests/slurm/run has started."""

from slurm_support import SlurmTest, queue
from tune_support import TuneTest


class Tune(SlurmTest, TuneTest):
    def plan_jobs(self, **options):
        rate = "200 if nb == 64 else 100 if nb == 96 else 50"
        self.plan_search("hpl", "--n=100", "--ranks=1", rate=rate, scheduler="sbatch", **options)

    def test_a_search_goes_through_the_queue_with_or_without_waiting(self):
        self.plan_jobs()
        self.assertEqual(self.tune("--no-wait"), {"verdict": "queued"})
        self.assertFalse((self.out / "HPL.dat").exists())
        result = self.tune()
        self.assertEqual(result["winner"]["flags"]["nb"], "64")
        self.assert_each_passed_once(result["runs"])
        self.assertTrue(all(record["run"]["job_id"] for record in self.records()))
        self.wait_for_jobs()
        self.assertEqual((self.tune("--no-wait"), queue()), (result, []))

    def test_an_error_in_a_job_is_reported_before_it_is_tried_again(self):
        self.plan_jobs(before="sys.exit(9)")
        self.tune("--no-wait")
        self.wait_for_jobs()
        self.assertIn("does not run", self.run_study("--no-wait", status=3).stderr)
        self.assertEqual(queue(), [])

    def test_it_does_not_wait_for_jobs_that_are_gone(self):
        self.plan_jobs(setup=["exit 1"])
        self.assertIn("have ended without making 1 run", self.run_study(status=3).stderr)
