"""The rules by which `assay check` passes a node: evidence, the best group, retests and logs."""

import json
import shutil

from dataset_support import DatasetTest
from fleet_generator import ACME, H100, MadeUpFleet, Noise, in_run, slow_down, wrong_answer
from support import ROOT

QUIET = Noise(0.001, 0.001, 0.001)
RETEST = {"hours": 30, "tags": {"retest": "1"}}


def fleet_of(nodes, model=ACME, gpus=4):
    fleet = MadeUpFleet(1, nodes, [model], gpus, QUIET)
    fleet.trial_hours = 2
    return fleet


def change(path, value):
    def edit(record):
        *parents, key = path.split(".")
        for parent in parents:
            record = record[int(parent) if parent.isdigit() else parent]
        record[key] = value

    return edit


class VerdictTest(DatasetTest):
    def judge(self, records=None, *flags, status, **limits):
        """Returns one letter for each node's verdict, such as "pwf", and keeps the rows."""
        if records is not None:
            shutil.rmtree(self.out, ignore_errors=True)
            self.save(*records)
        (self.folder / "limits.json").write_text(json.dumps(limits))
        flags = ("out", "--limits=limits.json", *flags)
        self.nodes = self.rows("check", *flags, "--nodes", status=status)
        self.text = self.assay("check", *flags, status=status).stdout
        return "".join(row["verdict"][0] for row in self.nodes)

    def assert_reason(self, index, pattern):
        self.assertRegex(self.nodes[index]["reasons"], pattern)


class Evidence(VerdictTest):
    def test_a_first_node_is_judged_by_the_hardware_table(self):
        fleet = fleet_of(1, H100)
        self.assertEqual(self.judge(fleet.records(), "--strict", status=0), "p")
        self.assertEqual(self.nodes[0]["evidence"], "right answers, hardware table, sensors")
        slow_down(fleet.nodes, 0.7)
        self.assertEqual(self.judge(fleet.records(), status=1), "f")
        self.assert_reason(0, r"burn: expected: .* of the expected \d+ \(measured")
        self.assertEqual(self.judge(status=0, hardware_floors=False), "w")

    def test_an_unknown_model_is_said_to_be_unknown(self):
        self.assertEqual(self.judge(fleet_of(1).records(), status=0), "w")
        self.assert_reason(0, f"compared with nothing.* unknown because .*{ACME.name}")
        self.assertEqual(self.nodes[0]["test_hpl"], "uncompared")
        self.assertEqual(self.judge(None, "--strict", status=1), "m")
        self.assertEqual(self.judge(fleet_of(2).records(), status=0), "pp")
        self.assertRegex(self.nodes[0]["notes"], f"unknown.*{ACME.name}")
        self.assertRegex(
            self.assay("check", "out", "--nodes").stdout, r"\nnote: gpu\[0001-0002\]: .*unknown"
        )

    def test_only_a_minimum_on_a_rate_is_evidence(self):
        hpl = {"name": "L", "where": {"benchmark": "hpl"}}
        records = fleet_of(1).records()
        self.assertEqual(self.judge(records, status=0, limits=[{**hpl, "min": 100}]), "p")
        for limit in ({"min": 0}, {"max": 1e9}, {"metric": "trial", "min": 1}):
            self.assertEqual(self.judge(status=0, limits=[hpl | limit]), "w")

    def test_a_node_of_another_model_is_no_bare_pass(self):
        fleet = fleet_of(8, H100)
        fleet.nodes[0].cpu = "Acme Z10"
        self.assertEqual(self.judge(fleet.records(), status=0), "w" + 7 * "p")
        self.assert_reason(0, "unlike all others, with cpu=Acme Z10")

    def test_sensors_must_have_been_read(self):
        fleet = fleet_of(6)
        fleet.nodes[0].edits.append(change("telemetry", None))
        fleet.nodes[1].edits.append(lambda record: record["telemetry"]["devices"].pop())
        fleet.nodes[2].edits.append(in_run("burn", 1, change("telemetry.devices", [])))
        self.assertEqual(self.judge(fleet.records(tests=["hpl", "burn"]), status=0), "wwwppp")
        self.assert_reason(0, "^evidence: no sensor was read")
        self.assert_reason(1, "^GPU 3 [^;]*no sensor was read[^;]*$")
        for node in fleet.nodes:
            node.edits = [change("telemetry", None)]
        self.assertEqual(self.judge(fleet.records(), status=0), 6 * "w")
        self.assertEqual(
            {g["verdict"] for g in self.rows("check", "out", "--devices")}, {"warning"}
        )

    def test_the_stored_h100_fails_only_for_its_thermal_throttling(self):
        done = self.assay("check", ROOT / "results/h100", "--nodes", status=1)
        *reasons, total = done.stdout.splitlines()
        self.assertRegex(reasons[0], "^host1  failed ")
        for reason in reasons:
            self.assertRegex(reason, "burn: sensors: throttled by [hs]w_thermal_slowdown$")
        self.assertIn("1 failed", total)

    def test_the_site_file_says_what_a_first_node_must_have(self):
        fleet = fleet_of(1, H100, gpus=3)
        site = {"gpus_per_node": 4, "memory_per_node": "2TB"}
        fleet.nodes[0].edits += [change("run.site", site), change("decomposition.ranks", 4)]
        self.assertEqual(self.judge(fleet.records(), status=1), "f")
        self.assert_reason(0, "GPU count is 3, but the site file says 4")
        self.assert_reason(0, "memory is 1.0. TB, but the site file says 2 TB")


class Memtest(VerdictTest):
    def test_a_wrong_word_fails_and_a_small_share_warns(self):
        flags = ("memtest", "--backend=cpu", "--threads=1", "--memory=2MB", "--retention=0")
        self.assay(*flags, "--output=out")
        limits = [{"name": "L", "where": {"benchmark": "memtest"}, "min": 1e-9}]
        self.assertEqual(self.judge(status=0, limits=limits), "p")
        (record,) = (json.loads(path.read_text()) for path in self.out.glob("*.json"))
        record["parameters"]["memory"] = "free"
        self.assertEqual(self.judge([record], status=0, limits=limits), "w")
        self.assay(*flags, "--output=out", "--inject-fault", status=1)
        self.assertEqual(self.judge(status=1, limits=limits), "f")
        self.assert_reason(0, "^memtest on cpu: the memtest's verdict is 'wrong'")


class BestGroup(VerdictTest):
    def test_the_slow_nodes_fail_however_many_they_are(self):
        for nodes, slow, speed in ((2, 1, 0.85), (8, 5, 0.5), (16, 9, 0.92), (16, 14, 0.85)):
            fleet = fleet_of(nodes)
            slow_down(fleet.nodes[:slow], speed)
            expected = slow * "f" + (nodes - slow) * "p"
            self.assertEqual(self.judge(fleet.records(), status=1), expected)

    def test_one_fast_node_fails_nobody(self):
        for speed, others in ((1.12, "p"), (2, "w")):
            fleet = fleet_of(8)
            slow_down(fleet.nodes[:1], speed)
            self.assertEqual(self.judge(fleet.records(), status=0), "p" + 7 * others)

    def test_the_nodes_that_lack_hardware_are_named_in_any_split(self):
        for nodes, lacking, verdict in ((2, 1, "w"), (16, 8, "w"), (16, 9, "w"), (16, 7, "f")):
            for lose in (lambda n: setattr(n, "memory_bytes", 5e11), lambda n: n.speeds.pop()):
                fleet = fleet_of(nodes)
                for node in fleet.nodes[:lacking]:
                    lose(node)
                found = self.judge(fleet.records(tests=["hpl"]), status=int(verdict == "f"))
                self.assertEqual(found[:lacking], lacking * verdict)
                self.assertEqual(
                    found[lacking:],
                    "w" if nodes == 2 and len(node.speeds) == 3 else (nodes - lacking) * "p",
                )

    def test_the_sites_groups_may_differ(self):
        groups = {"air": "gpu[0001-0004]", "water": "gpu[0005-0008]"}
        fleet = fleet_of(8)
        slow_down(fleet.nodes[:4], 0.9)
        self.assertEqual(self.judge(fleet.records(), status=1), "ffffpppp")
        self.assertEqual(self.judge(status=0, groups=groups), "wwwwpppp")
        self.assertEqual(self.judge(status=0, groups=groups, compare_groups=False), 8 * "p")
        slow_down(fleet.nodes[:1], 0.75)
        self.assertEqual(self.judge(fleet.records(), status=1, groups=groups), "fwwwpppp")
        slow_down(fleet.nodes[:4], 0.7)
        self.assertEqual(self.judge(fleet.records(), status=1, groups=groups), "ffffpppp")

    def test_a_group_with_less_memory_is_not_drained(self):
        fleet = fleet_of(8)
        for node in fleet.nodes[:3]:
            node.memory_bytes //= 2
        groups = {"thin": "gpu[0001-0003]", "fat": "gpu[0004-0008]"}
        self.assertEqual(self.judge(fleet.records(), status=0, groups=groups), "wwwppppp")
        self.assertEqual(self.judge(status=0, groups=groups, compare_groups=False), 8 * "p")


class FalseAlarms(VerdictTest):
    def test_each_sensor_event_has_its_grade(self):
        for key, value, verdict in (
            ("xid_events", [13, 31, 43, 45, 68, 109], "p"),
            ("xid_events", [31, 48], "f"),
            ("throttled_s", {"hw_slowdown": 0.4}, "p"),
            ("throttled_s", {"hw_slowdown": 30}, "f"),
            ("throttled_s", {"hw_slowdown": 0.2, "hw_power_brake_slowdown": 0.2}, "f"),
            ("throttled_s", {"sw_thermal_slowdown": 2}, "w"),
            ("throttled_s", {"sw_thermal_slowdown": 60}, "f"),
            ("pcie_load_width", 8, "w"),
            ("nvlink_errors", 3, "p"),
            ("nvlink_errors", 3000, "w"),
        ):
            with self.subTest(value):
                fleet = fleet_of(2)
                fleet.nodes[0].edits.append(change(f"telemetry.devices.1.{key}", value))
                found = self.judge(fleet.records(tests=["burn"]), status=int(verdict == "f"))
                self.assertEqual(found, verdict + "p")

    def test_an_error_in_main_memory_counts_against_its_host(self):
        fleet = fleet_of(2)
        edac = {"host": "gpu0001", "kind": "edac", "id": "edac", "ecc_uncorrected": 1}
        fleet.nodes[0].edits.append(lambda record: record["telemetry"]["devices"].append(edac))
        self.assertEqual(self.judge(fleet.records(), status=1), "fp")

    def test_a_slot_that_is_warm_and_slow_in_every_node_is_the_design(self):
        fleet = fleet_of(6)
        for node in fleet.nodes:
            node.heat_c, node.speeds = [50, 50, 50, 76], [1, 1, 1, 0.93]
        self.assertEqual(self.judge(fleet.records(), status=0), 6 * "p")
        fleet.nodes[0].heat_c = [76, 50, 50, 76]
        fleet.nodes[1].speeds = [1, 1, 1, 0.84]
        self.assertEqual(self.judge(fleet.records(), status=1), "ffpppp")

    def test_a_first_node_may_have_a_warm_row(self):
        for heat_c, verdict in (
            ([50, 50, 75, 75], "p"),
            ([50, 50, 50, 75], "w"),
            ([60, 60, 90, 90], "f"),
        ):
            fleet = fleet_of(1, H100)
            fleet.nodes[0].heat_c = heat_c
            self.assertEqual(self.judge(fleet.records(), status=int(verdict == "f")), verdict)

    def test_a_port_that_is_down_in_every_node_is_unused(self):
        for nodes, expected in ((3, "ppp"), (1, "w")):
            fleet = fleet_of(nodes, H100)
            for node in fleet.nodes:
                node.port_facts = {"state": "DOWN", "rate_gbit_per_s": None}
            self.assertEqual(self.judge(fleet.records(), status=0), expected)
            self.assertIn("port mlx5_1:1 is in the state DOWN", self.text)


class Retests(VerdictTest):
    def setUp(self):
        super().setUp()
        self.fleet = fleet_of(4)
        self.bad = wrong_answer(self.fleet, self.fleet.nodes[0])[0]
        self.first = self.fleet.records()
        self.bad.edits.clear()

    def with_retest(self, *edits, **keywords):
        self.bad.edits = edits
        return self.first + self.fleet.records([self.bad], **keywords)

    def test_later_trials_of_a_study_are_no_retest(self):
        self.assertEqual(self.judge(self.first, status=1), "fppp")
        self.assertEqual(self.assay("check", "out", "--drain", status=1).stdout, "gpu0001\n")
        late = self.fleet.record(self.bad, "hpl", 4, hours=300)
        self.assertEqual(self.judge([*self.first, late], status=1), "fppp")

    def test_a_retest_is_tagged_or_starts_the_study_again_hours_later(self):
        self.fleet.trial_hours = 0.01
        self.assertEqual(self.judge(self.with_retest(hours=5), "--strict", status=0), "wppp")
        self.assert_reason(0, r"^hpl: the answer failed [^;]* \(a later run passed\)$")
        self.first = [record for record in self.first if record["run"]["trial"] == 1]
        self.assertEqual(self.judge(self.with_retest(hours=1), status=1), "fppp")
        self.assertEqual(self.judge(self.with_retest(**RETEST | {"hours": 1}), status=0), "wppp")

    def test_an_easier_test_is_no_retest(self):
        by_hand = change("run.point", None)
        for edit in (
            change("problem.n", 1000),
            change("telemetry", None),
            change("machine.gpus", self.fleet.gpus_of(self.bad)[:1]),
        ):
            self.first[4]["telemetry"]["ecc_uncorrected"] = 0
            found = self.judge(self.with_retest(by_hand, edit, **RETEST), status=1)
            self.assertEqual(found, "fppp")

    def test_a_faster_replacement_fails_nobody(self):
        for nodes in (2, 3):
            fleet = fleet_of(nodes)
            slow_down(fleet.nodes[:1], 0.5)
            records = fleet.records()
            new = slow_down([fleet.replace(fleet.nodes[0])], 1.15)
            new[0].memory_bytes *= 2
            found = self.judge(records + fleet.records(new, **RETEST), status=0)
            self.assertEqual(found[1:], (nodes - 1) * "p")
            self.assertEqual(len(self.rows("check", "out", "--devices")), 4 * nodes)

    def test_the_blame_for_a_run_on_all_nodes_stays_with_the_repaired_node(self):
        shared = self.fleet.record(self.bad, "hpl", 1, hours=5)
        shared["run"].update(id="all", experiment="all-hpl", point="all")
        shared.update(status="failed", score=None, telemetry=None)
        shared["decomposition"]["nodes"] = 4
        shared["machine"] = {"hosts": [{"name": node.name} for node in self.fleet.nodes]}
        self.first.append(shared)
        self.assertEqual(self.judge(self.first, status=1), "fppp")
        self.assertEqual(self.judge(self.with_retest(**RETEST), status=1), "wppp")
        self.assert_reason(0, "all-hpl: .* has not been repeated")


class Logs(VerdictTest):
    def imported(self, *logs, flags=()):
        for number, log in enumerate(logs):
            (self.folder / f"{number}.log").write_text(log)
        self.assay("import", *(f"{n}.log" for n in range(len(logs))), "--output=out", *flags)

    @staticmethod
    def burn(gpus, prefix=""):
        lines = [f"GPU {i}: {name} (UUID: GPU-{prefix[:2]}{i})" for i, (name, _) in enumerate(gpus)]
        rates = " - ".join(f"9 ({rate} Gflop/s)" for _, rate in gpus)
        lines += ["Burning for 60 seconds.", f"100.0%  proc'd: {rates}  errors: 0 - 0  temps: 60 C"]
        lines += [f"Tested {len(gpus)} GPUs:", *(f"\tGPU {i}: OK" for i in range(len(gpus)))]
        return "".join(f"{prefix}{line}\n" for line in lines)

    @staticmethod
    def nccl(hosts, rate, wrong=0):
        lines = ["# Collective test starting: all_reduce_perf"]
        lines += ["# nThread 1 nGpus 1 minBytes 8 maxBytes 8 step: 2(factor) iters: 20"]
        for rank, host in enumerate(hosts):
            lines.append(f"#  Rank {rank} Group 0 Pid 1 on {host} device 0 [0000:1b:00] Acme Big")
        lines += ["#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong"]
        half = f"{1e6 / rate:.1f} {rate:.2f} {rate:.2f} {wrong}"
        lines += [f"1000000000 250000000 float sum -1 {half} {half}"]
        lines += [f"# Out of bounds values : {wrong} {'FAILED' if wrong else 'OK'}"]
        return "\n".join([*lines, "# Avg bus bandwidth    : 1", ""])

    def test_a_slow_gpu_in_a_burn_counts_against_its_host(self):
        self.imported(
            self.burn([("A", 900)] * 2, "n1: ") + self.burn([("A", 900), ("A", 500)], "n2: ")
        )
        self.assertEqual(self.judge(status=1), "pf")
        self.assert_reason(1, r"^GPU 1 \(GPU-n21\): burn")
        self.assertIn("no sensor readings", self.nodes[0]["notes"])
        self.imported(self.burn([("A", 400)] * 2), flags=["--tag=host=n3"])
        self.assertEqual(self.judge(status=1), "pff")

    def test_a_log_without_a_host_says_so(self):
        self.imported(self.burn([("A", 900)] * 2))
        self.assertIn("--tag host=NAME", self.assay("check", "out", "--nodes").stdout)
        self.assertEqual(self.judge(None, "--strict", status=1), "")

    def test_different_models_in_one_burn_are_not_compared(self):
        self.imported(self.burn([("Big", 18000), ("Small", 4000)], "n1: "))
        self.assertEqual(self.judge(status=0), "w")

    def test_a_run_without_a_verdict_drains_nobody_and_can_meet_a_limit(self):
        fleet = fleet_of(4)
        slow_down(fleet.nodes[:1], 0.5)
        records = [record | {"status": "unverified"} for record in fleet.records(tests=["hpl"])]
        limit = {"name": "L", "where": {"benchmark": "hpl"}}
        self.assertEqual(self.judge(records, status=0, limits=[limit | {"min": 1}]), "wwww")
        self.assert_reason(0, "outliers")
        self.assert_reason(1, "^evidence: no run has checked its answer$")
        self.assertEqual(self.judge(status=1, limits=[limit | {"min": 50000}]), "fwww")

    def test_nccl_tests_name_the_host_that_is_in_every_bad_pair(self):
        hosts = [f"n{number}" for number in range(1, 7)]
        pairs = [(a, b) for a in hosts for b in hosts if a < b]
        for bad, log_of in (
            ({"n2"}, lambda pair, is_bad: self.nccl(pair, 20 if is_bad else 45)),
            ({"n2", "n3", "n6"}, lambda pair, is_bad: self.nccl(pair, 20 if is_bad else 45)),
            ({"n5"}, lambda pair, is_bad: self.nccl(pair, 45, wrong=int(is_bad))),
        ):
            shutil.rmtree(self.out, ignore_errors=True)
            self.imported(*(log_of(pair, bool(bad & set(pair))) for pair in pairs))
            expected = "".join("f" if host in bad else "p" for host in hosts)
            self.assertEqual(self.judge(status=1), expected)

    def test_one_slow_pair_drains_neither_host(self):
        rates = {("n1", "n2"): 20, ("n3", "n4"): 45, ("n5", "n6"): 45}
        self.imported(*(self.nccl(pair, rate) for pair, rate in rates.items()))
        self.assertEqual(self.judge(status=1), "wwpppp")
