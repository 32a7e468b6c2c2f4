"""`assay tune` with real runs and made-up scores. The unit tests have the search's logic."""

import json
import signal
import subprocess

from study_support import AWKWARD
from tune_support import TuneTest

# The default NB is 96 at these sizes, and the only block sizes up to N = 100 are 32, 48 and 64.
SMALL = ("--n=100", "--ranks=1")
NB_64_WINS = "200 if nb == 64 else 100 if nb == 96 else 50"


class Tune(TuneTest):
    def test_the_winner_is_found_and_written(self):
        rate = "(200 if nb == 64 else 100 if nb == 96 else 50) * {1: 1, 2: 1.5}[grid[1]] / grid[0]"
        self.plan_search("hpl", "--n", "100", "--tag", f"note={AWKWARD}", rate=rate)
        text = self.run_study("--no-report").stdout
        self.assertIn(
            "The winner is 200.0% faster than the default: 2 ranks, grid 1x2, nb 64", text
        )
        for record in self.records():
            self.assertEqual(record["problem"]["n"], 100)
            self.assertEqual(record["run"]["tags"]["note"], AWKWARD)
            layout = record["decomposition"]
            self.assertEqual(layout["ranks"] * layout["threads_per_rank"], 2)
        status = self.status()
        self.assertEqual((status["done"], status["waiting"]), (len(self.files()), 0))

        plan = self.assay("hpl", "--dat", self.out / "HPL.dat", "--dry-run", "--json").stdout
        (settings,) = [one["parameters"] for one in json.loads(plan)]
        self.assertEqual([settings[key] for key in ("n", "nb", "grid")], [100, 64, [1, 2]])
        self.assertIn(text.split("\n\n")[-2].strip(), (self.out / "winner.sh").read_text())
        script = [self.out / "winner.sh", "--json", "--handover=again"]
        again = subprocess.run(script, cwd=self.folder, capture_output=True, check=True)
        record = json.loads(again.stdout)
        self.assertEqual((record["problem"]["nb"], record["decomposition"]["grid"]), (64, [1, 2]))
        self.assertEqual(record["run"]["tags"], {"note": AWKWARD})

    def test_it_says_that_nothing_beats_the_default(self):
        self.plan_search("hpl-mxp", *SMALL, "--precision=fp32", rate="100 if nb == 128 else 50")
        self.assertIn("Nothing beats the default", self.run_study("--no-report").stdout)
        self.assertEqual({record["problem"]["precision"] for record in self.records()}, {"fp32"})
        self.assertEqual(self.tune()["winner"]["flags"]["nb"], "128")
        self.assertEqual(list(self.out.glob("*.dat")), [])

    def test_hpcg_gets_its_ranks_and_grid_and_keeps_the_default_time(self):
        self.plan_search("hpcg", "--nx=16", rate="{1: 10, 2: 30}[grid[1]] + ranks")
        result = self.tune()
        self.assertEqual(result["winner"], {"ranks": 2, "flags": {"grid": "1x2x1", "threads": "1"}})
        lines = (self.out / "hpcg.dat").read_text().splitlines()
        self.assertEqual(lines[2:], ["16 16 16", "60", "1 2 1"])
        self.assertEqual([word for word in result["command"] if word.startswith("--time")], [])
        text = self.run_study("--no-report").stdout
        self.assertRegex(text, r"this command is unofficial: the problem fills [^;\n]*\n")

    def test_no_input_file_stands_for_a_run_that_it_cannot_describe(self):
        for benchmark, *flags in [
            ("hpl", *SMALL, "--kernels=library"),
            ("hpcg", "--nx=16", "--z-sizes=16,24", "--ranks=2", "--time=0"),
        ]:
            self.out = self.folder / benchmark
            self.plan_search(benchmark, *flags)
            self.assertIsNone(self.tune()["input_file"])
            self.assertEqual(list(self.out.glob("*.dat")), [])

    def test_a_free_size_is_searched_too(self):
        # The node seems to have 40 MB of memory.
        small_node = "record['machine']['hosts'][0]['memory_limit_bytes'] = 40_000_000"
        shrink = "command = [word for word in command if not word.startswith('--memory')]\n"
        shrink += "megabytes = 0.4 * float(flags.get('memory', '25%')[:-1])\n"
        shrink += "if 'n' not in flags: command.insert(-1, f'--memory={megabytes}MB')"
        self.plan_search(
            "hpl", "--ranks=1", "--nb=50", rate="n**3", before=shrink, after=small_node
        )
        result = self.tune()
        largest = max(record["problem"]["n"] for record in self.records())
        self.assertAlmostEqual(8 * largest**2, 32e6, delta=4e6)
        self.assertEqual((result["verdict"], result["is_size_reduced"]), ("improved", False))
        self.assertIn(f"--n={largest}", result["command"])
        self.assertRegex((self.out / "HPL.dat").read_text(), rf"\n{largest} +Ns")

    def test_a_search_resumes_without_repeating_a_run(self):
        hang = "while flags.get('nb') == '48' and not os.path.exists('go'):\n"
        hang += "    open('hung', 'w'); time.sleep(0.05)"
        self.plan_search("hpl", *SMALL, rate=NB_64_WINS, before=hang)
        runner = self.start()
        self.wait_until((self.folder / "hung").exists)
        runner.send_signal(signal.SIGINT)
        self.assertIn("the same command resumes", runner.stdout.read())
        self.assertEqual(runner.wait(), 130)
        before = self.files()
        self.assertEqual(len(before), 2)

        (self.folder / "go").touch()
        result = self.tune()
        self.assertEqual(result["winner"]["flags"]["nb"], "64")
        self.assertLess(before.items(), self.files().items())
        self.assert_each_passed_once(result["runs"])
        finished = self.files()
        self.assertEqual(self.tune(), result)
        self.assertEqual(self.files(), finished)

    def test_a_wrong_answer_never_wins_and_fails_the_command(self):
        fault = "if flags.get('nb') == '64': command.insert(-1, '--inject-fault')"
        self.plan_search("hpl", *SMALL, rate=NB_64_WINS, before=fault)
        result = self.tune(status=1)
        self.assertEqual(
            (result["verdict"], result["winner"]["flags"]["nb"]), ("default_stays", "96")
        )
        self.assertEqual([one["flags"]["nb"] for one in result["rejected"]], ["64"])

    def test_a_wrong_answer_in_a_longer_search_is_not_forgotten(self):
        self.plan_search("hpl", *SMALL, rate=NB_64_WINS)
        self.tune()
        (last,) = self.out.glob("hpl_confirmation*nb-64*trial3.json")
        wrong = {**json.loads(last.read_text()), "status": "failed"}
        last.with_name(last.name.replace("trial3", "trial4")).write_text(json.dumps(wrong))
        self.assertIn("trial4.json", self.run_study(status=1).stderr)
        self.assertFalse((self.out / "HPL.dat").exists())

    def test_a_crash_is_only_rejected(self):
        crash = "if flags.get('nb') == '64': sys.exit(9)"
        self.plan_search("hpl", *SMALL, rate=NB_64_WINS, before=crash)
        result = self.tune()
        self.assertEqual(result["winner"]["flags"]["nb"], "96")
        self.assertEqual(
            [one["reason"] for one in result["rejected"]], ["it ended with exit status 9"]
        )

    def test_a_default_that_does_not_run_is_tried_again(self):
        crash = "if not os.path.exists('repaired'): sys.exit(9)"
        self.plan_search("hpl", *SMALL, "--nb=32", before=crash)
        self.assertIn("the default (1 rank) does not run", self.run_study(status=3).stderr)
        (self.folder / "repaired").touch()
        self.assertEqual(self.tune()["verdict"], "no_rival")

    def test_the_budget_ends_a_run_and_a_larger_one_repeats_it(self):
        hang = "if not os.path.exists('go'): time.sleep(1000)"
        self.plan_search("hpl", *SMALL, "--nb=32", "--budget=0.5", before=hang)
        self.assertIn("the budget ended first", self.run_study(status=2).stderr)
        (self.folder / "go").touch()
        self.plan_search("hpl", *SMALL, "--nb=32", before=hang)
        self.assertEqual(self.tune()["runs"], 1)
        self.assertEqual([record["status"] for record in self.records()], ["timeout", "passed"])

    def test_no_earlier_result_passes_for_the_new_one(self):
        self.plan_search("hpl", *SMALL, rate=NB_64_WINS)
        self.assertEqual(self.tune()["winner"]["flags"]["nb"], "64")
        # The same candidates run again on another site.
        self.plan_search("hpl", *SMALL, rate="nb", environment={"OMP_WAIT_POLICY": "passive"})
        self.assertEqual(self.tune()["verdict"], "default_stays")
        self.assertRegex((self.out / "HPL.dat").read_text(), r"\n96 +NBs")
        self.run_study("--inject-fault", status=1)
        self.assertEqual([*self.out.glob("*.dat"), *self.out.glob("*.sh")], [])

    def test_an_excluded_run_does_not_count(self):
        self.plan_search("hpl", *SMALL, rate=NB_64_WINS)
        self.tune()
        (path,) = self.out.glob("hpl_search*nb-64*trial1.json")
        self.assay("study", "exclude", self.out, path, "--reason", "a backup ran")
        self.assertEqual(self.tune()["verdict"], "default_stays")
        self.assay("study", "rerun", self.out, path, "--reason", "a backup ran")
        self.assertEqual(self.tune()["winner"]["flags"]["nb"], "64")

    def test_the_users_own_input_file_is_not_overwritten(self):
        self.out.mkdir()
        (self.out / "HPL.dat").write_text("mine")
        self.plan_search("hpl", *SMALL)
        self.assertIn("would overwrite", self.run_study(status=2).stderr)
        self.assertEqual(((self.out / "HPL.dat").read_text(), self.files()), ("mine", {}))

    def test_a_dry_run_writes_nothing(self):
        self.plan_search("hpl", "--grid=2x3", "--nodes=2", "--dry-run", hosts=["a", "b"])
        self.assertIn("-np 6", self.run_study().stdout)
        self.assertFalse(self.out.exists())

    def test_the_man_page_keeps_the_shared_options_that_a_search_replaces(self):
        shared = self.assay("manual").stdout.split("OPTIONS OF ALL BENCHMARKS")[1]
        self.assertIn("The folder to write the record to", shared)

    def test_bad_input_is_refused_before_anything_runs(self):
        for words, message in [
            ("stream --budget 9", "subcommand is required"),
            ("hpl", "--budget is required"),
            ("hpl --budget 0", "--budget must be above 0"),
            ("hpl --budget nan", "--budget must be above 0"),
            ("hpl --budget 9 --nb 0", "--nb"),
            ("hpl --budget 9 --nx 32", "--nx"),
            ("hpl --budget 9 --grid 2x2 --ranks 2", "is for 4 ranks"),
            ("hpl --budget 9 --nodes 2 --ranks 3", "cannot be spread evenly"),
            ("hpl --budget 9 --dat HPL.dat", "--dat would fix"),
            ("hpl --budget 9 --site absent.json", "absent.json"),
            ("hpl --budget 9 --tag finalist=me", "sets the tag"),
            ("hpcg --budget 9 --nx 20", "nx = 20 is not legal"),
            ("hpcg --budget 900 --nx 16 --time 1800", "or leave out --time"),
        ]:
            with self.subTest(words):
                done = self.assay("tune", *words.split(), "--backend=cpu", "--output=out", status=2)
                self.assertIn(message, done.stderr)
                self.assertFalse(self.out.exists())
        launched = self.assay("tune", "hpl", "--budget=9", "--output=out", ranks=2, status=2)
        self.assertIn("without a launcher", launched.stderr)
