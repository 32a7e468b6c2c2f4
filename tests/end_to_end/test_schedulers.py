"""Studies on mock commands of PBS Pro, LSF, Flux and a site's own scheduler."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import mock_schedulers
from scheduler_promises import SchedulerPromises
from study_support import AWKWARD, StudyTest, burn, stream
from support import ROOT

OURS = {
    "scheduler": "custom",
    "scheduler_definition": {
        "title": "Ours",
        "directives": ["--nodes={nodes}", "--queue={partition}", "--whole{?exclusive}"],
        "submit": ["ours", "submit", "--minutes={minutes}", "{directive}", "{script}"],
        "submitted": r"queued as (\S+)",
        "query": ["ours", "list"],
        "ended": " ending$",
        "cancel": ["ours", "cancel", "{id}"],
        "id_variable": "OUR_JOB",
        "hosts_variable": "OUR_HOSTS",
        "list_hosts": ["ours", "hosts"],
        "down": ".+",
    },
}


def ours_with(**keys):
    return {**OURS, "scheduler_definition": {**OURS["scheduler_definition"], **keys}}


class MockedTest(StudyTest):
    """Has the mock commands on its PATH, and plays the part of the scheduler's daemons."""

    def setUp(self):
        super().setUp()
        self.spool = mock_schedulers.Spool(self.folder / "spool")
        self.spool.folder.mkdir()
        program = shlex.join([sys.executable, "-S", mock_schedulers.__file__])
        for name in mock_schedulers.COMMANDS:
            (self.spool.folder / name).write_text(f'#!/bin/sh\nexec {program} {name} "$@"\n')
            (self.spool.folder / name).chmod(0o755)
        path = f"{self.spool.folder}:{os.environ['PATH']}"
        variables = mock.patch.dict(os.environ, PATH=path, MOCK_SPOOL=str(self.spool.folder))
        variables.start()
        self.addCleanup(variables.stop)
        self.daemon = None
        self.addCleanup(self.cancel_all)

    def wrap(self, name, script):
        """Replaces a command with a site's wrapper, in which `real` calls the mock."""
        program = shlex.join([sys.executable, "-S", mock_schedulers.__file__, name])
        (self.spool.folder / name).write_text(
            f'#!/bin/sh\nreal() {{ {program} "$@"; }}\n{script}\n'
        )

    def cancel_all(self):
        for job in self.spool.jobs():
            with contextlib.suppress(ProcessLookupError):
                self.spool.cancel(job)
        self.wait_for_jobs()

    def run_jobs(self):
        """Like PBS and Grid Engine, this starts a job in another folder, and with another PATH."""
        while jobs := self.spool.jobs():
            job = jobs[0]
            script = self.spool.folder / f"{job['number']}.script"
            environment = {**job["environment"], "PATH": os.defpath}
            with subprocess.Popen(
                ["bash", script], cwd="/", env=environment, start_new_session=True
            ) as process:
                self.spool.save({**job, "state": "running", "pid": process.pid})
            self.wait_until(lambda: not self.processes("study", "work"))
            self.spool.end(job)

    def hold(self):
        self.assertIsNone(self.daemon)

    def release(self):
        if not self.daemon:
            self.daemon = threading.Thread(target=self.run_jobs)
            self.daemon.start()

    def wait_for_jobs(self):
        self.release()
        self.daemon.join()
        self.daemon = None

    def queue(self):
        return [job["environment"][self.ID] for job in self.spool.jobs()]


class MockedPromises(SchedulerPromises):
    def test_a_study_resumes_after_the_time_limit(self):
        self.write_a_study_that_hangs_once(batch={"time": "1-1:02:00"})
        self.start_until_it_hangs()
        (job,) = self.spool.jobs()
        self.assertEqual(job["limit_s"], 25 * 3600 + 120)
        self.signal_the_job(self.AT_THE_LIMIT)
        self.assert_it_resumes_without_repeating()

    def test_a_lost_node_is_named_in_an_error_record(self):
        self.write_a_study_that_hangs_once()
        self.start_until_it_hangs()
        (self.spool.folder / "node1-is-down").touch()
        self.spool.cancel(*self.spool.jobs())
        self.wait_for_jobs()
        _, lost = self.records()
        self.assertEqual(lost["status"], "error")
        self.assertRegex(lost["run"]["message"], r"^\w+ lost node1$")

    def test_a_job_that_is_ending_holds_no_runs(self):
        self.write(stream(), site=self.SITE)
        self.run_study()
        (job,) = self.spool.jobs()
        self.spool.save({**job, "state": "ending"})
        self.assertEqual(self.counts("queued", "waiting"), [0, 1])
        self.spool.end(job)

    def test_nothing_is_submitted_while_the_queue_cannot_be_read(self):
        self.write(stream(), site=self.SITE)
        self.run_study()
        (self.spool.folder / "server-is-down").touch()
        self.assertIn("cannot connect", self.run_study(status=3).stderr)
        self.assertEqual(self.counts("queued", "waiting", "jobs"), [None, None, None])
        self.assertIn("1 queued or waiting", self.assay("study", "status", self.out).stdout)
        self.wrap(self.QUERY, 'real "$@"; exit 0')
        self.assertIn("cannot connect", self.run_study(status=3).stderr)
        self.assay("study", "cancel", self.out, status=3)
        (self.spool.folder / "server-is-down").unlink()
        self.assertEqual((len(self.queue()), self.counts("queued")), (1, [1]))

    def test_other_lines_around_the_id_and_the_list_change_nothing(self):
        noise = 'echo "Budget left:"; echo 100; echo "warning: old client" >&2'
        for name in (self.SUBMIT, self.QUERY):
            self.wrap(name, f'{noise}; real "$@"; status=$?; {noise}; exit $status')
        self.write(stream(), site=self.SITE)
        submitted = self.run_study().stdout
        self.assertIn(f"Submitted job {self.queue()[0]}:", submitted)
        self.assertIn("Already in the queue", self.run_study().stdout)
        self.assay("study", "cancel", self.out)
        self.assertEqual(self.queue(), [])

    def test_a_submit_command_that_queues_nothing_is_an_error_whatever_its_status(self):
        self.wrap(self.SUBMIT, "echo Rejected by the filter")
        self.write(stream(), site=self.SITE)
        self.assertIn("this: Rejected by the filter", self.run_study(status=3).stderr)

    def test_a_job_that_was_queued_by_a_command_that_failed_is_found_and_cancelled(self):
        self.wrap(self.SUBMIT, 'real "$@"; exit 1')
        self.write(stream(), site=self.SITE)
        self.run_study(status=3)
        self.wrap(self.SUBMIT, 'real "$@"')
        self.assertIn("Already in the queue", self.run_study().stdout)
        self.assay("study", "cancel", self.out)
        self.assertEqual(self.queue(), [])


class Pbs(MockedPromises, MockedTest):
    SITE = {"scheduler": "pbs", "launcher": "pals"}
    SUBMIT, QUERY = "qsub", "qstat"
    ID, AT_THE_LIMIT = "PBS_JOBID", signal.SIGTERM

    def test_a_job_on_another_server_is_found_even_without_its_id(self):
        self.wrap("qsub", 'real "$@" >/dev/null')
        site = self.site(batch={"partition": "open@far"})
        self.write(stream(), site=site)
        self.run_study()
        self.write(stream(), site={**site, "scheduler_definition": {"listed_id": ""}})
        self.assertIn("Already in the queue", self.run_study().stdout)
        self.assertIn("is not known", self.assay("study", "cancel", self.out, status=3).stderr)
        self.write(stream(), site=site)
        self.run_study()
        self.assay("study", "cancel", self.out)
        self.assertEqual(self.queue(), [])

    def test_a_job_at_work_is_not_submitted_again_if_the_list_lacks_it(self):
        self.write_a_study_that_hangs_once()
        self.start_until_it_hangs()
        self.wrap("qstat", "true")
        self.assertIn("Already in the queue: 2 runs", self.run_study().stdout)
        self.assertIn("Cancelled 1 job", self.assay("study", "cancel", self.out).stdout)

    def test_the_jobs_of_points_that_were_edited_are_pointed_out(self):
        self.write(stream({"n": [1000, 2000]}), site=self.SITE)
        self.run_study()
        self.assertNotIn("no longer", self.run_study().stderr)
        self.write(stream({"n": [1000, 3000]}), site=self.SITE)
        for done in (self.run_study(), self.assay("study", "status", self.out)):
            self.assertIn("still has 1 run of points that are no longer", done.stderr)

    def test_a_deposit_names_neither_the_server_nor_the_sites_settings(self):
        site = self.site(
            batch={"account": "secretaccount", "partition": "open"},
            scheduler_definition={"settings": {"chunk": "model=secretmodel"}},
            launcher_definition={"command": ["mpiexec", "-n", "1", "--ppn=1", "--hosts=secret7"]},
        )
        self.write(stream(), site=site)
        self.run_study()
        self.wait_for_jobs()
        self.assertEqual(self.records()[0]["run"]["job_id"], "101.head.example.org")
        self.assay("anonymize", self.out, "--output", "public")
        (public,) = (self.folder / "public").glob("*.json")
        self.assertEqual(json.loads(public.read_text())["run"]["job_id"], "101")
        self.assertNotRegex(public.read_text(), "secret|example")


class Lsf(MockedPromises, MockedTest):
    SITE = {"scheduler": "lsf", "launcher": "jsrun"}
    SUBMIT, QUERY = "bsub", "bjobs"
    ID, AT_THE_LIMIT = "LSB_JOBID", signal.SIGUSR2

    def test_a_refused_host_fails_alone(self):
        self.assert_a_refused_host_fails_alone()

    def test_jobs_are_still_found_after_the_site_has_changed_its_scheduler(self):
        self.write(stream(), site=self.SITE)
        self.run_study()
        self.write(stream(), site={})
        self.run_study()
        self.assertIn("Cancelled 1 job", self.assay("study", "cancel", self.out).stdout)


class Flux(MockedPromises, MockedTest):
    SITE = {"scheduler": "flux"}
    SUBMIT = QUERY = "flux"
    ID, AT_THE_LIMIT = "FLUX_ENCLOSING_ID", signal.SIGALRM

    def test_the_ranks_of_a_run_that_has_timed_out_are_cancelled(self):
        self.write(burn(600, timeout=1), site={"launcher": "flux"})
        self.run_study(status=1)
        (record,) = self.records()
        pkills = (self.spool.folder / "pkills").read_text()
        self.assertEqual(pkills, f"^assay-{record['run']['point']}$\n")

    def test_a_run_that_fails_past_the_time_limit_stays_waiting(self):
        (self.spool.folder / "time-is-up").touch()
        self.write(stream(), site=self.site(launcher_path="false"))
        self.run_study()
        self.wait_for_jobs()
        self.assertEqual(self.counts("done", "waiting"), [0, 1])


class OwnScheduler(MockedPromises, MockedTest):
    SITE = OURS
    SUBMIT = QUERY = "ours"
    ID, AT_THE_LIMIT = "OUR_JOB", signal.SIGTERM

    def test_a_job_is_found_whichever_command_adds_a_suffix_to_its_id(self):
        for n, (submit, query) in enumerate([("", ".head"), (".head.org", ".he*"), ("@far", "")]):
            suffix = f'[ $1 = submit ] && s="{submit}" || s="{query}"'
            self.wrap("ours", f'{suffix}; real "$@" | sed "s/J[0-9]*/&$s/"')
            self.write(stream({"n": 1000 + n}), site=OURS)
            self.assertIn("Submitted", self.run_study().stdout)
            self.assertNotIn("Submitted", self.run_study().stdout)

    def test_a_job_that_could_never_be_found_stops_the_submission(self):
        self.write(stream(), trials=3, site=ours_with(submitted=r"Job (\d+)"))
        self.assertIn("correct 'submitted'", self.run_study(status=3).stderr)
        self.assertEqual(len(self.queue()), 1)

    def test_a_mistake_in_the_query_can_be_corrected_while_jobs_are_queued(self):
        self.write(stream(), site=ours_with(query=["uors", "list"], cancel=["false"]))
        self.run_study()
        self.run_study(status=3)
        self.write(stream(), site=OURS)
        self.assertIn("Already in the queue", self.run_study().stdout)
        self.assay("study", "cancel", self.out)
        self.assertEqual(self.queue(), [])


class Launchers(MockedTest):
    def test_ranks_that_cannot_find_each_other_do_not_pass(self):
        own = {"launcher": "custom", "launcher_definition": {"command": ["env"]}}
        alone = {**os.environ, "MOCK_WITHOUT_MPI": "1"}
        for name, site in {n: {"launcher": n} for n in ("pals", "jsrun", "flux")}.items():
            self.out = self.folder / name
            self.write(stream(ranks=2), site=site)
            self.assertIn("but MPI sees one", self.run_study(status=1, env=alone).stdout)
        self.out = self.folder / "own"
        self.write(stream(ranks=2), site=own)
        self.assertIn("ran as 1 rank on 1 node, and not as 2", self.run_study(status=1).stdout)
        self.assertEqual([(r["status"], r["score"]) for r in self.records()], [("error", None)])

    def test_a_job_whose_ranks_all_land_on_one_node_does_not_pass(self):
        self.write(stream(nodes=2), site={"scheduler": "pbs", "launcher": "pals"})
        self.run_study()
        self.wait_for_jobs()
        self.assertIn("and not as 2 ranks on 2 nodes", self.run_study(status=1).stdout)
        self.out = self.folder / "interactive"
        self.write(stream(nodes=2), site={"launcher": "pals"})
        done = self.run_study(status=1, env={**os.environ, "PBS_JOBID": "1.head"})
        self.assertIn("and not as 2 ranks on 2 nodes", done.stdout)

    def test_a_study_in_an_interactive_job_records_the_jobs_id(self):
        for n, (variables, expected) in enumerate(
            [
                ({"LSB_JOBID": "12"}, "12"),
                ({"JOB_ID": "13", "SGE_JOB_SPOOL_DIR": "/spool"}, "13"),
                ({"JOB_ID": "of a CI server"}, None),
            ]
        ):
            self.out = self.folder / f"out{n}"
            self.write(stream())
            self.run_study(env={**os.environ, **variables})
            self.assertEqual(self.records()[0]["run"].get("job_id"), expected)


class Definitions(StudyTest):
    def commands(self, **site):
        """The launcher's words and the job's, for 2 nodes of 2 GPU ranks with 8 threads each."""
        batch = {"account": "a", "gpu_partition": "g", "time": "1:30:00", "options": ["-X"]}
        site = {"cores_per_node": 32, "gpus_per_node": 4, "bind": True, "batch": batch, **site}
        self.write(stream({"backend": "auto", "threads": 8}, nodes=2, ranks=4), site=site)
        lines = self.run_study("--dry-run").stdout.splitlines()
        (job,) = (line for line in lines if line.endswith("SCRIPT"))
        (run,) = json.loads(self.run_study("--dry-run", "--json").stdout)
        return " ".join(run["command"][: run["command"].index("stream") - 1]), job

    def test_pbs_with_pals(self):
        launcher, job = self.commands(scheduler="pbs", launcher="pals")
        self.assertEqual(launcher, "mpiexec -n 4 --ppn 2 --depth 8 --cpu-bind depth")
        self.assertIn(
            "-l walltime=01:30:00 -l select=2:ncpus=32:mpiprocs=2:ompthreads=8:ngpus=2 "
            "-l place=scatter:exclhost -A a -q g -X -N assay-",
            job,
        )
        chunk = {"settings": {"chunk": "mem=9gb"}}
        _, job = self.commands(scheduler="pbs", hosts="n[1-3]", scheduler_definition=chunk)
        rest = "ncpus=32:mpiprocs=2:ompthreads=8:ngpus=2:mem=9gb"
        self.assertIn(f"00 -l select=1:host=n1:{rest}+1:host=n2:{rest} -l place", job)

    def test_lsf_with_mpirun_and_with_jsrun(self):
        launcher, job = self.commands(scheduler="lsf", hosts="n[1-3]", mpi="mpich")
        self.assertEqual(launcher, "mpirun -np 4 -ppn 2 -bind-to core:8 -hosts n1,n2")
        self.assertIn("-W 90 -n 64 -R 'span[ptile=32]' -x -gpu num=2 -m 'n1 n2' -P a -q g -X", job)
        self.assertTrue(job.endswith(" < SCRIPT"))
        launcher, job = self.commands(scheduler="lsf", launcher="jsrun")
        self.assertIn("-W 90 -nnodes 2 -P a -q g -X", job)
        self.assertIn("--nrs 2 --rs_per_host 1 --tasks_per_rs 2 --cpu_per_rs ALL_CPUS", launcher)
        self.assertIn("--gpu_per_rs 2 --bind packed:8", launcher)

    def test_flux(self):
        launcher, job = self.commands(scheduler="flux")
        self.assertRegex(
            launcher,
            "^flux run --nodes=2 --tasks-per-node=2 --gpus-per-node=2 --exclusive "
            r"--setopt=cpu-affinity=per-task --job-name=assay-\w+$",
        )
        self.assertIn(
            "--time-limit=5400s --nodes=2 --nslots=2 --cores-per-slot=32 --gpus-per-slot=2 "
            "--exclusive --bank=a --queue=g -X",
            job,
        )

    def test_grid_engine_asks_for_all_slots_of_its_hosts(self):
        _, job = self.commands(scheduler="sge", hosts="n[1-3]")
        self.assertIn(
            "-l h_rt=5400,s_rt=5370 -w e -pe '*' 64 -l gpu=2 -l 'hostname=n1|n2' -A a -q g -X", job
        )

    def test_a_value_is_one_word_and_no_template(self):
        text = AWKWARD + " {nodes} <a|b>"
        _, job = self.commands(scheduler="lsf", batch={"account": text})
        words = shlex.split(job)
        self.assertEqual(words[words.index("-P") + 1], text)

    def test_the_shipped_definitions_are_valid_as_a_sites_own(self):
        text = (ROOT / "configs/schedulers.json").read_text()
        shipped = json.loads("".join(x for x in text.splitlines() if x.strip()[:2] != "//"))
        for name, definition in shipped["schedulers"].items():
            own = self.commands(scheduler="custom", scheduler_definition=definition)
            self.assertEqual(own[1], self.commands(scheduler=name)[1])
        for definition in shipped["launchers"].values():
            self.commands(scheduler="lsf", launcher="custom", launcher_definition=definition)

    def test_the_example_sites_and_those_of_the_manual_plan_a_study(self):
        page = (ROOT / "docs/schedulers.md").read_text()
        examples = [ROOT / f"configs/sites/{name}.json" for name in ("pbs", "lsf", "flux", "sge")]
        self.write(stream(nodes=2), site={})
        for text in [*re.findall(r"(?s)```json\n(.*?)```", page), *map(Path.read_text, examples)]:
            (self.folder / "site.json").write_text(text)
            self.assertIn("SCRIPT", self.run_study("--dry-run").stdout)

    def test_a_mistake_is_refused_with_its_line(self):
        for message, site in [
            ("needs the key 'submit'", {"scheduler": "custom"}),
            ("needs the key 'command'", {"launcher": "custom"}),
            ("must name the scheduler", {"scheduler_definition": {}}),
            ("must name the launcher", {"launcher_definition": {}}),
            ("has no placeholder {node}", ours_with(directives=["-n{node}"])),
            ("has no placeholder {token}", ours_with(query=["ours", "{token}"])),
            ("'<' that is not closed", ours_with(directives=["mem<5"])),
            ("'{' that is not closed", ours_with(directives=["{nodes"])),
            ("needs the word {directive}", ours_with(submit=["ours"])),
            ("is no regular expression", ours_with(ended="(")),
            ("needs the key 'down'", ours_with(down="")),
            ("has the placeholder {PE}", ours_with(settings={"PE": "mpi"})),
            ("'account' would be ignored", {**OURS, "batch": {"account": "a"}}),
            ("'hosts' would be ignored", {**OURS, "hosts": ["a"]}),
            ("'gpu_type' would be ignored", {"scheduler": "pbs", "batch": {"gpu_type": "h100"}}),
            ("cannot choose hosts", {"launcher": "jsrun", "hosts": ["a"]}),
            ("write it as H:MM:SS", {"scheduler": "lsf", "batch": {"time": "2:00"}}),
            ("needs 'cores_per_node'", {"scheduler": "sge", "batch": {"exclusive": True}}),
            ("give only one", {"slurm": {}, "batch": {}}),
        ]:
            self.write(stream(), site=site)
            error = self.run_study("--dry-run", status=2).stderr
            self.assertIn(message, error)
            self.assertIn("site.json, line 1", error)

    def test_only_a_change_to_how_runs_start_makes_a_point_new(self):
        def point(**site):
            self.write(stream(), site={"scheduler": "pbs", **site})
            (run,) = json.loads(self.run_study("--dry-run", "--json").stdout)
            return run["point"]

        for name, script in (("qsub", "echo 1.head"), ("qstat", "true")):
            (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / name).chmod(0o755)
        first = point()
        self.run_study(env={**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"})
        self.assertEqual(point(batch={"account": "b", "options": ["-m", "abe"]}), first)
        self.assertEqual(point(scheduler_definition={"query": ["qstat", "-fx"]}), first)
        self.assertNotEqual(point(scheduler_definition={"settings": {"chunk": "a=b"}}), first)
        self.assertNotEqual(point(launcher="pals", launcher_definition={"command": ["a"]}), first)
