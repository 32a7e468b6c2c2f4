"""scripts/bench-scale simulates one rank of a large job. Its network emulator takes at least the
modelled time, so these lower bounds hold on any machine."""

import json
import subprocess
import sys

from support import ASSAY, BACKEND, ROOT, AssayTest

sys.path.insert(0, str(ROOT / "scripts/lib"))
from scale_model import verdict

FREE = ["--network=mpi", "--near", "0", "1e6", "--far", "0", "1e6"]


class Predictions(AssayTest):
    def script(self, *arguments):
        command = [ROOT / "scripts/bench-scale", "--assay", ASSAY, "--backend", BACKEND, "--time=0"]
        return subprocess.run(
            [sys.executable, *command, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def ends(self, *arguments):
        done = self.script(*arguments, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])
        return json.loads(done.stdout)

    def predict(self, *arguments):
        (figures,) = self.ends(*arguments, "--end=high").values()
        return figures

    def test_hpcg_waits_for_two_all_reduces_up_and_down_a_tree_of_eight_nodes(self):
        figures = self.predict("hpcg", "--grid=4x4x4", "--n=16", *FREE, "--far", 300, 1e6)
        self.assertGreater(figures["all_reduce_s"], 2 * 2 * 3 * 300e-6 * 0.9)
        # An iteration also waits for seven halo exchanges.
        self.assertGreater(figures["iteration_s"], (2 * 2 * 3 + 7) * 300e-6)

    def test_800_gpus_pay_nccls_latencies_the_slowest_gpu_and_extra_iterations(self):
        ends = self.ends("hpcg", "--grid=8x10x10", "--n=64")
        # The LL protocol's tree has 7 hops in a node, and 6 levels for 100 nodes.
        tree_us = 6.8 + 2 * (7 * 0.6 + 6 * 5)
        # A face of 32 KiB takes the Simple protocol, on one channel.
        message_us = 8.4 + 14 + 32768 / 36.7e3
        high, low = ends["high"], ends["low"]
        self.assertAlmostEqual(1e6 * high["modelled_all_reduce_s"], 2 + tree_us, delta=0.01)
        self.assertAlmostEqual(1e6 * low["modelled_all_reduce_s"], 10 + tree_us, delta=0.01)
        self.assertGreaterEqual(1e6 * high["modelled_halo_s"], 2 + message_us)
        self.assertLess(1e6 * high["modelled_halo_s"], 2 + message_us + 4)
        # At the low end, the 26 neighbours queue for 8 channels.
        self.assertGreater(1e6 * low["modelled_halo_s"], 10 + message_us + 2 * 5)
        # The expected extreme of 800 normal values is 3.17 standard deviations.
        self.assertAlmostEqual(low["slowest_gpu"], 1 + 3.17 * 0.02, delta=1e-3)
        self.assertAlmostEqual(high["slowest_gpu"], 1 + 3.17 * 0.02 / 3, delta=1e-3)
        for end in (low, high):
            self.assertGreater(end["iterations"], 50)
            self.assertLess(end["simulated_gflop_per_s"], end["raw_gflop_per_s"])
            charged = end["simulated_gflop_per_s"] / end["slowest_gpu"] * 50 / end["iterations"]
            self.assertAlmostEqual(end["gflop_per_s"], charged)

    def test_a_prediction_is_a_range_and_is_ahead_only_as_a_whole(self):
        done = self.script("hpl", "--grid=2x2", "--n=256", "--nb=64")
        self.assertRegex(done.stdout, r"^Predicted for each rank: [0-9.]+ to [0-9.]+ GFLOP/s\n")
        self.assertEqual(
            [verdict(42, 46, baseline) for baseline in (41, 42, 43, 46, 47)],
            ["ahead", "comparable", "comparable", "comparable", "behind"],
        )

    def test_hpl_waits_for_each_pivot_and_for_its_panels_bytes(self):
        size = ["--n=1024", "--nb=64", "--node=1", *FREE]
        figures = self.predict("hpl", "--grid=4x1", *size, "--far", 200, 1e6)
        self.assertGreater(figures["pivot_s"], 1024 * 200e-6)
        figures = self.predict("hpl", "--grid=1x2", *size, "--far", 0, 0.01)
        # The simulated rank receives every other panel.
        self.assertGreater(figures["total_s"], 8 * 1024**2 / 4 / 0.01e9)

    def test_column_major_order_keeps_the_process_column_in_a_node(self):
        job = ["hpl", "--grid=4x2", "--n=256", "--nb=64", "--node=4", *FREE, "--near", 1000, 1e6]
        figures = self.predict(*job, "--rank-order=column")
        self.assertGreater(figures["pivot_s"], 128 * 1000e-6)

    def test_a_late_peer_delays_every_sub_panel(self):
        job = ["hpl", "--grid=2x1", "--n=256", "--nb=64", *FREE, "--late=20000"]
        # A sub-panel has at most 32 columns.
        self.assertGreater(self.predict(*job)["panel_s"], 256 / 32 * 20e-3)
        suspensions = self.predict(*job, "--impatient")["suspensions"]
        self.assertEqual(suspensions > 0, BACKEND == "cuda")

    def test_another_ranks_panel_takes_as_long_as_ones_own(self):
        # The pivot all-reduces dominate the time. The simulated rank factors only 4 of the 16
        # panels, but after its first it can model the time of the remaining 12.
        slow = ["--n=1024", "--nb=64", "--node=1", *FREE, "--far", 500, 1e6]
        figures = self.predict("hpl", "--grid=2x4", *slow)
        self.assertGreater(figures["total_s"], 13 * 64 * 500e-6)

    def test_samples_stand_for_all_steps(self):
        # Each of the 4096 pivots waits for at least one hop, though the samples have only 160.
        slow = ["--n=4096", "--nb=32", "--node=1", *FREE, "--far", 500, 1e6]
        figures = self.predict("hpl", "--grid=2x8", *slow)
        self.assertGreater(figures["panel_at_100_s"], 32 * 500e-6)
        self.assertGreater(figures["total_s"], 0.9 * 4096 * 500e-6)

    def test_hpl_mxp_waits_for_its_broadcasts(self):
        size = ["--n=1024", "--nb=128", "--node=1", *FREE]
        figures = self.predict("hpl-mxp", "--grid=2x4", *size, "--far", 2000, 1e6)
        self.assertGreater(figures["total_s"], 8 * 3 * 2000e-6)

    def test_hpl_mxp_pays_for_two_refinement_iterations(self):
        # Each of the three preconditioner calls has two triangular solves of eight blocks.
        job = ["hpl-mxp", "--grid=1x2", "--n=1024", "--nb=128", "--node=1", *FREE]
        figures = self.predict(*job, "--far", 5000, 1e6)
        self.assertGreater(figures["solve_s"], 3 * 2 * 8 * 5000e-6)

    def test_replayed_threads_wait_for_the_pivot_rows_and_have_the_given_peak(self):
        for look_ahead in ("--look-ahead", "--no-look-ahead"):
            flags = ["threads", "--n=320", "--nb=32", look_ahead]
            # Each of 320 pivot rows has 32 entries, and each entry takes 0.1 s here.
            self.assertGreaterEqual(self.predict(*flags, "--line=1e8")["total_s"], 1024)
            figures = self.predict(*flags, "--gemm=1e-3", "--threads=64")
            self.assertAlmostEqual(figures["share_of_gemm"] * figures["total_s"], 22.0, delta=0.1)

    def test_bad_input_is_refused(self):
        for arguments, cause in (
            (["hpl", "--n=100"], "needs --grid"),
            (["hpcg", "--grid=2x2x2"], "needs --n"),
            (["hpl", "--n=100", "--grid=2x2x2"], "not a process grid"),
            (["hpcg", "--n=20", "--grid=2x2x2"], "multiple of 8"),
            (["hpl", "--n=100", "--grid=2x2", "--far", 1, 0], "bandwidth above 0"),
            (["hpl", "--n=100", "--grid=2x2", "--spread=nan"], "--spread must be from 0"),
            (["hpl", "--n=100", "--grid=2x8", "--steps=sample"], "too small to sample"),
            (["hpl-mxp", "--grid=2x2", "--emulate-fp64"], "only for hpl"),
            (["gpu", "--emulate-fp64"], "has its own jobs"),
        ):
            done = self.script(*arguments)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(cause, done.stderr)
