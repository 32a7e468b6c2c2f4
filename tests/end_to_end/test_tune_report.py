"""The report that `assay tune` writes, from real runs with made-up scores."""

from tune_support import TuneTest


class TuneReport(TuneTest):
    def test_it_has_the_gain_and_the_heat_map(self):
        rate = "(200 if nb == 64 else 100 if nb == 96 else 50) * {1: 1, 2: 1.5}[grid[1]] / grid[0]"
        self.plan_search("hpl", "--n", "100", rate=rate)
        self.run_study()
        page = (self.out / "report/index.html").read_text()
        self.assertIn("beats the default", page)
        self.assertIn("+200.0%", page)
        figures = [path.name for path in (self.out / "report/figures").glob("*.png")]
        self.assertIn("hpl-heat-map--tune-hpl--search.png", figures)
        self.assertEqual([name for name in figures if "scaling" in name], [])
