"""Mock commands of PBS Pro, LSF, Flux and a made-up scheduler, and of three launchers.

The tests call this program by each command's name. A command takes only options that the real one
documents, and prints the real one's format. The formats are those of OpenPBS's and Flux's sources,
and of LSF's command reference. A job waits in $MOCK_SPOOL until a test starts it.
"""

import argparse
import contextlib
import fnmatch
import getopt
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

HOSTS = ["node1", "node2"]
QUEUES = [None, "open", "gpu"]


class Spool:
    def __init__(self, folder):
        self.folder = Path(folder)

    def jobs(self):
        """The jobs that have not ended."""
        jobs = []
        for path in sorted(self.folder.glob("*.job")):
            with contextlib.suppress(FileNotFoundError):
                jobs.append(json.loads(path.read_text()))
        return jobs

    def save(self, job):
        draft = self.folder / f"{os.getpid()}.draft"
        draft.write_text(json.dumps(job))
        draft.replace(self.folder / f"{job['number']}.job")

    def add(self, name, script, variables, **facts):
        """`variables` are those that the job gets, with {} for its number."""
        number = 101 + len(list(self.folder.glob("*.script")))
        (self.folder / f"{number}.script").write_text(script)
        environment = {**os.environ, **{k: v.format(number) for k, v in variables.items()}}
        job = {"number": number, "name": name, "state": "queued", "environment": environment}
        self.save({**job, **facts})
        return number

    def end(self, job):
        (self.folder / f"{job['number']}.job").unlink(missing_ok=True)

    def cancel(self, job, how=signal.SIGTERM):
        if job["state"] == "queued":
            return self.end(job)
        self.save({**job, "state": "ending"})
        os.killpg(job["pid"], how)

    def host_file(self):
        """The job's own hosts. The cluster's other host is always down."""
        (self.folder / "hosts").write_text("node1.example.org\n")
        return str(self.folder / "hosts")

    def is_down(self, host):
        return host == "node2" or (self.folder / "node1-is-down").exists()


def fail(message, status=1):
    print(message, file=sys.stderr)
    sys.exit(status)


def refuse_directives(script, prefix):
    """A text of the user's must never start a line that the scheduler reads."""
    if re.search(rf"^\W*{prefix}", script, re.MULTILINE):
        fail(f"the script has a directive {prefix}")


def qsub(spool, words):
    options, (path,) = getopt.getopt(words, "VS:r:j:o:l:A:q:N:m:h")
    given = dict(options)
    resources = dict(value.split("=", 1) for name, value in options if name == "-l")
    chunk = r"\d+(:[a-z]+=[\w.-]+)+"
    assert re.fullmatch(rf"{chunk}(\+{chunk})*", resources["select"])
    assert re.fullmatch(r"scatter(:exclhost)?", resources["place"])
    assert re.fullmatch(r"[\w.+-]{1,230}", given["-N"], re.ASCII)
    if not (given["-o"].isascii() and given["-o"].isprintable()):
        fail("qsub: illegal -o value", 2)
    queue, _, server = given.get("-q", "").partition("@")
    if (queue or None) not in QUEUES:
        fail("qsub: Unknown queue", 170)
    script = Path(path).read_text()
    refuse_directives(script, "PBS")
    hours, minutes, seconds = map(int, resources["walltime"].split(":"))
    server = server or "head.example.org"
    variables = {"PBS_JOBID": "{}." + server, "PBS_NODEFILE": spool.host_file()}
    limit_s = 3600 * hours + 60 * minutes + seconds
    print(f"{spool.add(given['-N'], script, variables, limit_s=limit_s, server=server)}.{server}")


def qstat(spool, words):
    assert words[0] == "-f"
    server = words[1].removeprefix("@") if words[1:] else "head.example.org"
    other = {"number": 7, "name": "STDIN", "state": "running", "server": server}
    for job in (other, *spool.jobs()):
        if job["server"] != server:
            continue
        state = {"queued": "Q", "running": "R", "ending": "E"}[job["state"]]
        print(f"Job Id: {job['number']}.{server}\n    Job_Name = {job['name']}")
        print(f"    Job_Owner = me@login1\n    job_state = {state}\n    queue = open")
        print("    Variable_List = PBS_O_HOME=/home/me,PBS_O_LANG=C,\n\tPBS_O_LOGNAME=me\n")


def qdel(spool, words):
    jobs = {f"{job['number']}.{job['server']}": job for job in spool.jobs()}
    for word in words:
        job = jobs.get(word.partition("@")[0])
        spool.cancel(job) if job else fail(f"qdel: Unknown Job Id {word}", 153)


def pbsnodes(spool, words):
    assert words == ["-l"]
    print(f"{'node9':<20} offline in repair")
    for host in filter(spool.is_down, HOSTS):
        print(f"{host:<20} state-unknown,down node down: communication closed")


def lsf_options(words, flags, valued):
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    for flag in flags.split():
        parser.add_argument(flag, action="store_true")
    for option in valued.split():
        parser.add_argument(option)
    return parser.parse_args(words)


def bsub(spool, words):
    given = lsf_options(words, "-rn -x", "-o -W -n -R -gpu -nnodes -m -P -q -J")
    assert not given.nnodes or not (given.n or given.R or given.x or given.gpu)
    assert "%" not in given.o
    if given.q not in QUEUES:
        fail(f"{given.q}: No such queue. Job not submitted.", 255)
    for host in (given.m or "").split():
        if host not in HOSTS:
            fail(f"{host}: Bad host name, host group name or cluster name. Job not submitted.", 255)
    script = sys.stdin.read()
    refuse_directives(script, "BSUB")
    variables = {"LSB_JOBID": "{}", "LSB_DJOB_HOSTFILE": spool.host_file()}
    number = spool.add(given.J, script, variables, limit_s=60 * int(given.W))
    print("A site's esub script says hello.")
    print(f"Job <{number}> is submitted to default queue <normal>.")


def named(spool, pattern):
    jobs = [job for job in spool.jobs() if fnmatch.fnmatchcase(job["name"], pattern)]
    return jobs or fail(f"Job <{pattern}> is not found", 255)


def bjobs(spool, words):
    jobs = named(spool, lsf_options(words, "-w", "-u -J").J)
    print("JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME")
    for job in jobs:
        state, host = {"queued": ("PEND", "-"), "running": ("RUN", "node1")}.get(
            job["state"], ("EXIT", "node1")
        )
        print(f"{job['number']:<7} me      {state:<5} normal     login1      {host:<11} ", end="")
        print(f"{job['name']} Jan  2 09:15")


def bkill(spool, words):
    assert (words[0], words[2:]) == ("-J", ["0"])
    for job in named(spool, words[1]):
        spool.cancel(job, signal.SIGINT)
        print(f"Job <{job['number']}> is being terminated")


def bhosts(spool, words):
    assert words == ["-w"]
    print("HOST_NAME          STATUS          JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV")
    for host in HOSTS:
        state = "unavail" if spool.is_down(host) else "closed_Excl"
        print(f"{host:<18} {state:<15} -       2      0      0      0      0      0")


def start_ranks(ranks, variables, command):
    """Starts the ranks with mpirun, unless a test wants processes that cannot find each other."""
    if os.environ.get("MOCK_WITHOUT_MPI"):
        environment = {**os.environ, **variables}
        sys.exit(max(subprocess.call(command, env=environment) for _ in range(ranks)))
    mpirun = os.environ["MPIEXEC"]
    os.execvp(mpirun, [mpirun, "-np", str(ranks), "--bind-to", "none", *command])


def flux_options(words, names):
    options, rest = getopt.getopt(words, "", names.split())
    return {name[2:]: value for name, value in options}, rest


def flux(spool, words):
    common = "nodes= exclusive requires= bank= queue= time-limit= job-name= "
    if words[0] == "batch":
        given, (path,) = flux_options(
            words[1:], common + "nslots= cores-per-slot= gpus-per-slot= output="
        )
        assert "{" not in given["output"]
        if given.get("queue") not in QUEUES:
            fail(f"flux-batch: ERROR: Invalid queue '{given['queue']}' specified")
        script = Path(path).read_text()
        refuse_directives(script, "flux:")
        variables = {"FLUX_ENCLOSING_ID": "ƒ{}Wx"}
        limit_s = int(given["time-limit"].removesuffix("s"))
        print(f"ƒ{spool.add(given['job-name'], script, variables, limit_s=limit_s)}Wx")
    elif words[0] == "run":
        given, command = flux_options(words[1:], common + "tasks-per-node= gpus-per-node= setopt=")
        ranks = int(given["nodes"]) * int(given["tasks-per-node"])
        command = [word.replace("{{id}}", "ƒ1") for word in command]
        start_ranks(ranks, {"FLUX_JOB_SIZE": str(ranks), "FLUX_TASK_LOCAL_ID": "0"}, command)
    elif words[0] == "jobs":
        given, _ = flux_options(words[1:], "user= count= no-header format=")
        for job in spool.jobs():
            state = {"queued": "SCHED", "running": "RUN", "ending": "CLEANUP"}[job["state"]]
            print(given["format"].format(name=job["name"], state=state))
    elif words[0] == "pkill":
        with (spool.folder / "pkills").open("a") as log:
            print(words[-1], file=log)
        for job in spool.jobs():
            if re.search(words[-1], job["name"]):
                spool.cancel(job)
    elif words[:2] == ["resource", "list"]:
        given, _ = flux_options(words[2:], "states= no-header format=")
        print(given["format"].format(nodelist="node1" if spool.is_down("node1") else ""))
    else:
        assert words == ["job", "timeleft"]
        print(0 if (spool.folder / "time-is-up").exists() else 3600)


def mpiexec(_, words):
    options, command = getopt.getopt(words, "n:", ["ppn=", "depth=", "cpu-bind=", "hosts="])
    given = dict(options)
    variables = {"PALS_RANKID": "0", "PALS_LOCAL_SIZE": given["--ppn"]}
    start_ranks(int(given["-n"]), variables, command)


def jsrun(_, words):
    names = "nrs= rs_per_host= tasks_per_rs= cpu_per_rs= gpu_per_rs= bind= launch_distribution="
    options, command = getopt.getopt(words, "X:", names.split())
    given = dict(options)
    ranks = int(given["--nrs"]) * int(given["--tasks_per_rs"])
    start_ranks(ranks, {"JSM_NAMESPACE_SIZE": str(ranks)}, command)


def ours(spool, words):
    """The made-up scheduler, which knows its jobs only by their ids."""
    options, rest = getopt.getopt(words[1:], "", ["nodes=", "queue=", "minutes=", "whole"])
    given = dict(options)
    if words[0] == "submit":
        if given.get("--queue") not in QUEUES:
            fail("no such queue")
        variables = {"OUR_JOB": "J{}", "OUR_HOSTS": "node[1]"}
        limit_s = 60 * int(given["--minutes"])
        print(f"queued as J{spool.add('', Path(rest[0]).read_text(), variables, limit_s=limit_s)}")
    elif words[0] == "list":
        for job in spool.jobs():
            print(f"  J{job['number']} {job['state']}")
    elif words[0] == "hosts":
        print(*filter(spool.is_down, HOSTS), sep=",")
    else:
        (job,) = (job for job in spool.jobs() if [f"J{job['number']}"] == rest)
        spool.cancel(job)


COMMANDS = {
    command.__name__: command
    for command in (qsub, qstat, qdel, pbsnodes, bsub, bjobs, bkill, bhosts)
    + (flux, mpiexec, jsrun, ours)
}

if __name__ == "__main__":
    spool = Spool(os.environ["MOCK_SPOOL"])
    if (spool.folder / "server-is-down").exists():
        fail("cannot connect to the server")
    COMMANDS[sys.argv[1]](spool, sys.argv[2:])
