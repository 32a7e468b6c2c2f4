"""`assay memtest`, on the suite's backend and on made-up GPUs."""

import json
import unittest

import fake_gpus
from support import BACKEND, AssayTest, measures_memory, needs_gpu

TESTS = ["own_address", "moving_inversions", "random", "retention"]
QUICK = ["--memory=8MiB", "--retention=0"]


class Memtest(AssayTest):
    benchmark = "memtest"

    def test_sound_memory_passes_and_the_record_accounts_for_it(self):
        record = self.record("--memory=8MiB", "--passes=2", "--retention=0.05")
        (device,) = record["devices"]
        self.assertEqual((device["verdict"], device["memory_bytes"]), ("ok", 8 << 20))
        checks = record["validation"]["checks"]
        self.assertEqual([checks[name]["value"] for name in TESTS], [0] * 4)
        moved = 2 * device["memory_bytes"] * record["problem"]["sweeps"]
        sweeps_s = moved / record["score"]["value"] / 1e9
        self.assertLessEqual(sweeps_s + 4 * 0.05, record["timing"]["total_s"])

    def test_each_test_finds_an_injected_fault_and_names_its_address_and_bit(self):
        record = self.record(*QUICK, "--inject-fault", status=1)
        self.assertIsNone(record["score"]["value"])
        (device,) = record["devices"]
        failures = device["failures"]
        self.assertEqual([failure["test"] for failure in failures], TESTS)
        self.assertEqual([failure["bits"] for failure in failures], [[5], [21], [37], [53]])
        self.assertEqual(int(failures[0]["expected"], 16), failures[0]["offset_bytes"])
        self.assertEqual((device["wrong_words"], device["wrong_bits"]), (4, "0x0020002000200020"))
        for failure in failures:
            flipped = int(failure["expected"], 16) ^ int(failure["actual"], 16)
            self.assertEqual(flipped, 1 << failure["bits"][0])
        verdict = self.assay("check", "out", "--nodes", status=1).stdout
        self.assertRegex(verdict, r"failed .*memtest.*offset 0x[0-9a-f]+.*bit 5")
        self.assay("anonymize", "out", "--output=public")
        (public,) = (json.loads(path.read_text()) for path in self.folder.glob("public/*.json"))
        self.assertEqual([f["bits"] for f in public["devices"][0]["failures"]][-1], [53])

    def test_bad_flags_are_refused(self):
        for flag in ("--memory=8", "--memory=1kB", "--retention=-1", "--retention=nan"):
            self.assertIn("memory" if "memory" in flag else "retention", self.refusal(flag))
        self.assay("memtest", "--passes=0", status=2)
        self.assertIn("fits", self.refusal(f"--backend={BACKEND}", "--memory=9999TB", status=3))

    @needs_gpu
    def test_all_free_memory_of_a_gpu_is_tested(self):
        self.assertGreater(self.record()["device_totals"]["share_of_memory"], 0.9)


@unittest.skipUnless(BACKEND == "cpu", "needs no GPU")
class Host(AssayTest):
    benchmark = "memtest"

    def test_ranks_share_the_node_and_only_the_faulty_one_is_named(self):
        record = self.record(*QUICK, "--threads=1", "--inject-fault", ranks=2, status=1)
        self.assertEqual(
            [(device["verdict"], device["memory_bytes"]) for device in record["devices"]],
            [("wrong", 4 << 20), ("ok", 4 << 20)],
        )
        plan = self.plan("--threads=1", ranks=2)
        installed = record["machine"]["hosts"][0]["memory_limit_bytes"]
        self.assertLess(2 * plan["parameters"]["memory_bytes"], 0.95 * installed)

    @measures_memory
    def test_all_free_memory_means_all_that_ulimit_leaves(self):
        limited = ["sh", "-c", 'ulimit -d 200000; exec "$@"', "sh"]
        flags = ["--backend=cpu", "--threads=1", "--retention=0", "--output=out"]
        done = self.assay("memtest", *flags, prefix=limited)
        self.assertIn("a fault there is not found", done.stdout)
        (record,) = self.records()
        self.assertTrue(20e6 < record["device_totals"]["memory_bytes"] < 200e6)


@unittest.skipUnless(BACKEND == "cpu", "has GPUs of its own")
class SeveralGpus(AssayTest):
    benchmark = "memtest"

    def on(self, gpus, *flags, **options):
        self.program = fake_gpus.install(self.folder / "node", gpus)
        return self.record("--retention=0", "--threads=1", *flags, backend="auto", **options)

    def test_one_rank_tests_all_gpus_and_a_fault_stays_with_its_gpu(self):
        record = self.on(fake_gpus.sound(3), "--memory=1%", "--inject-fault", status=1)
        self.assertEqual(
            [(device["uuid"], device["verdict"]) for device in record["devices"]],
            list(zip(fake_gpus.sound(3), ("wrong", "ok", "ok"))),
        )
        self.assertIsNone(record["devices"][0]["failures"][0]["physical_address"])
        self.assertEqual(record["telemetry"]["devices"][-1]["nvlink_errors"], 0)

    def test_a_gpu_that_cannot_be_opened_does_not_pass_and_the_others_are_tested(self):
        record = self.on(["GPU-busy", "GPU-sound0"], "--memory=8MiB", status=3)
        self.assertEqual([device["verdict"] for device in record["devices"]], ["unusable", "ok"])
        self.assertIn("GPU-busy", record["run"]["message"])

    def test_a_rank_without_a_gpu_waits_and_the_gpu_is_filled_but_for_a_margin(self):
        record = self.on(fake_gpus.sound(1), ranks=2)
        (device,) = record["devices"]
        self.assertAlmostEqual(device["memory_bytes"], 640e6 - 2**28, delta=4096)

    def test_a_size_that_is_not_free_is_not_quietly_reduced(self):
        record = self.on(fake_gpus.sound(1), "--memory=400MB", status=3)
        self.assertIn("400 MB should be tested", record["run"]["message"])
