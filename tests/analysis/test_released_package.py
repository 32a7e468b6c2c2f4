"""Scripts that use a release's Python package still work."""

import json
import runpy
import tempfile
import unittest
from pathlib import Path

import assay_analysis
import pandas as pd
from support import ROOT

RELEASED = ROOT / "tests/released"
STORED = RELEASED / "b3b4437"
PATHS = STORED / "records", STORED / "study"
# The kinds of figure that the stored release drew for its study, by benchmark.
FIGURES = {
    "burn": "scores",
    "hpcg": "communication convergence kernel-times weak-efficiency weak-scaling",
    "hpl": "communication kernel-times weak-efficiency weak-scaling",
    "hpl-mxp": "convergence kernel-times scores",
    "stream": "strong-efficiency strong-scaling",
}


class Release(unittest.TestCase):
    def test_functions_take_what_they_took(self):
        now = runpy.run_path(RELEASED / "interface.py")["signatures"](assay_analysis)
        stored = json.loads((STORED / "python.json").read_text())
        # No manual has shown this method, and it was removed on purpose.
        del stored["Results.alike_but_for"]
        for name, then in stored.items():
            with self.subTest(name=name):
                self.assertEqual(now[name][: len(then)], then)
                self.assertTrue(all(has_default for *_, has_default in now[name][len(then) :]))

    def test_frames_have_their_columns_and_figures(self):
        for function, name, column in [
            (assay_analysis.load, "runs", "score"),
            (assay_analysis.summarize, "summary", "median"),
            (assay_analysis.scaling, "scaling", "efficiency"),
        ]:
            then, now = pd.read_csv(STORED / f"{name}.csv"), function(*PATHS)
            # The column `strict` was removed on purpose; `shortcuts` replaces it.
            self.assertEqual(set(then.columns) - set(now.columns), {"strict"})
            # Rows are sorted by their columns, whose order has changed.
            keys = ["benchmark", "ranks", column]
            now, then = (frame[keys].sort_values(keys, ignore_index=True) for frame in (now, then))
            pd.testing.assert_frame_equal(now, then)

    def test_the_study_gets_a_report(self):
        results = assay_analysis.Results(STORED / "study")
        with tempfile.TemporaryDirectory() as folder:
            self.assertIn("<img", assay_analysis.write_report(results, folder).read_text())
            names = {path.stem.split("--")[0] for path in Path(folder).glob("figures/*.pdf")}
        self.assertEqual(results.damage, [])
        self.assertLessEqual({f"{b}-{kind}" for b in FIGURES for kind in FIGURES[b].split()}, names)
