"""The figures of the made-up thesis and of the project's own dataset, taken as a whole."""

import itertools
import json
import tempfile
import unittest

import made_up_study
from assay_analysis import Layout, Results, plots
from assay_analysis.figures.canvas import house_style
from assay_analysis.hover import hotspots
from figure_support import legend, lines, texts
from matplotlib.colors import to_hex
from support import ROOT


def shown_texts(figure):
    """The texts that a figure shows. An axis also holds ticks that lie outside it."""
    found = [*figure.texts, *(text for legend in figure.legends for text in legend.texts)]
    for axes in figure.axes:
        found += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = axis.get_major_ticks(len(axis.get_majorticklocs()))
            for place, tick in zip(axis.get_majorticklocs(), ticks):
                found += [tick.label1, tick.label2] * bool(low <= place <= high)
    return [text for text in found if text.get_visible() and text.get_text()]


def text_faults(plot):
    """The texts that overlap one another or the figure's edge."""
    with house_style():
        plot.figure.draw_without_rendering()
    boxes = [(t.get_text(), t.get_window_extent().padded(-1)) for t in shown_texts(plot.figure)]
    page = plot.figure.bbox
    faults = [
        text for text, box in boxes if not (page.contains(*box.p0) and page.contains(*box.p1))
    ]
    return faults + [(a, b) for (a, x), (b, y) in itertools.combinations(boxes, 2) if x.overlaps(y)]


class WholeReport(unittest.TestCase):
    def assert_no_copies(self, found):
        self.assertEqual([plot.names for plot in found if len(plot.names) != 1], [])
        self.assertEqual(len({plot.names[0] for plot in found}), len(found))
        self.assertEqual(len({(plot.kind, plot.configurations) for plot in found}), len(found))
        self.assertEqual(len({str(plot.data) for plot in found}), len(found))


class OwnDataset(WholeReport):
    def test_it_needs_at_most_three_figures_an_experiment_and_no_commit_in_a_label(self):
        found = list(plots(Results(ROOT / "results/h100")))
        study = json.loads((ROOT / "results/h100/study.json").read_text())
        experiments = {(one["benchmark"], one.get("name")) for one in study["experiments"]}
        self.assertLessEqual(len(found), 3 * len(experiments))
        self.assert_no_copies(found)
        self.assertFalse([row for plot in found for row in plot.data if "commit" in row["label"]])


class MadeUpThesis(WholeReport):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            results = Results(made_up_study.write(folder))
            cls.plots = {plot.names[0]: plot for plot in plots(results)}
            cls.narrow = list(plots(results, layout=Layout(8.5 / 2.54)))

    def plot(self, stem, *experiment):
        return self.plots["--".join((stem, made_up_study.STUDY, *experiment))]

    def test_each_experiment_opens_with_the_figure_of_its_question(self):
        first = {plot.scope[-1]: plot.kind for plot in reversed(self.plots.values())}
        expected = {
            "gpu-sizes": "size",
            "bandwidth": "bandwidth-by-run",
            "unroll": "parameter",
            "jacobi-sweeps": "heat-map",
            "hpl-blocks": "heat-map",
            "weekly": "history",
            "cpu-weak": "matched-scaling",
            "gpu-strong": "strong-scaling",
            made_up_study.STUDY: "gpu-speedup",
        }
        self.assertEqual({name: first[name] for name in expected}, expected)
        self.assert_no_copies(list(self.plots.values()))

    def test_the_programs_are_compared_although_none_is_assay(self):
        for stem in ("hpcg-programs", "hpcg-kernel-times", "hpcg-communication-share"):
            programs = {row["program"] for row in self.plot(stem, "cpu-strong").data}
            self.assertEqual(programs, set(made_up_study.PROGRAMS), stem)
        roofline = self.plot("machine-roofline-cuda-made-up-gpu-made-up-cpu-3d1327")
        self.assertLessEqual({"julia, HPCG SpMV", "kokkos, HPCG multigrid"}, set(legend(roofline)))

    def test_the_speedup_is_the_quotient_of_the_models_rates(self):
        points = [p for p in made_up_study.points() if p.program == "kokkos"]
        rates = {
            (p.experiment, p.nodes): made_up_study.hpcg_result(p, 1)["score"]["value"]
            for p in points
            if p.experiment.endswith("-strong")
        }
        plot = self.plot("hpcg-gpu-speedup")
        (label,) = [text for text in legend(plot) if "kokkos" in text and "strong" in text]
        (line,) = lines(plot, label)
        self.assertEqual([nodes for nodes, _ in line], list(made_up_study.NODES))
        for nodes, speedup in line:
            expected = rates["gpu-strong", nodes] / rates["cpu-strong", nodes]
            self.assertAlmostEqual(speedup / expected, 1, delta=0.05)

    def test_the_history_names_the_new_version(self):
        (text,) = texts(self.plot("hpcg-history", "weekly"))
        self.assertRegex(text, r"^−(19|20)\.\d% on 2026-04-20\nversion 1.4.0 → 1.5.0$")

    def test_a_program_has_one_colour_and_every_figure_is_marked_as_made_up(self):
        colours = set()
        for plot in self.plots.values():
            self.assertIn("Made-up data", plot.caption)
            self.assertIn("Made-up data", plot.figure.texts[-1].get_text())
            self.assertEqual({row["made_up"] for row in plot.data}, {"true"})
            for axes in plot.figure.axes:
                drawn = [(line.get_label(), line.get_color()) for line in axes.lines]
                if plot.kind == "programs":
                    labels = (label.get_text() for label in axes.get_yticklabels())
                    drawn = zip(labels, (bar.get_facecolor() for bar in axes.patches))
                colours |= {(label.split(",")[0].split()[0], to_hex(c)) for label, c in drawn}
        of_programs = [pair for pair in colours if pair[0] in made_up_study.PROGRAMS]
        self.assertEqual([len(set(column)) for column in zip(*of_programs)], [3, 3])
        self.assertEqual(len(of_programs), 3)

    def test_each_kind_has_hover_texts_and_no_text_overlaps(self):
        for family in (self.plots.values(), self.narrow):
            for plot in {plot.kind: plot for plot in family}.values():
                with self.subTest(name=plot.names[0], width=plot.layout.width_in):
                    self.assertEqual(text_faults(plot), [])
                    self.assertTrue(hotspots(plot.figure))
