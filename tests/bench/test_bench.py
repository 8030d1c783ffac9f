"""Runs tools/bench at a tiny size. Nothing here depends on how fast anything is."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["ROWHOOK_BUILD"]).resolve()
GROUPS = ["file", "memory", "exits", "errors", "formats", "csv", "postgres", "masks", "lag", "load", "beside",
          "metrics", "verify", "scale"]

sys.path.insert(0, str(ROOT / "tools"))
rounds = importlib.import_module("benchmark.rounds")


def bench(*arguments, build=BUILD):
    return subprocess.run([ROOT / "tools/bench", "--build", build, "--scale", "0.002", "--rounds", "1", *arguments],
                          capture_output=True, encoding="utf-8")


class Bench(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_the_groups_report(self):
        done = bench(*GROUPS, "--markdown", "--json", self.folder / "all.json", "--chart", self.folder / "chart.svg")
        self.assertEqual(done.returncode, 0, done.stderr)
        groups = json.loads((self.folder / "all.json").read_text())["groups"]
        self.assertEqual(list(groups), GROUPS)
        for group in groups.values():
            for comparison in group["comparisons"]:
                self.assertIn(f"| {comparison['title']} |", done.stdout)

        comparison = groups["file"]["comparisons"][0]
        (ours,), (floor,) = (groups["file"]["runs"][comparison[side]] for side in ("subject", "rival"))
        self.assertEqual(ours["changes"], 1000)
        self.assertAlmostEqual(comparison["figure"], floor["seconds"] / ours["seconds"])
        self.assertEqual(comparison["met"], ours["seconds"] <= floor["seconds"])
        self.assertIn(comparison["title"], ElementTree.parse(self.folder / "chart.svg").getroot().itertext())

    def test_a_hook_that_does_not_mask_fails_its_round(self):
        (self.folder / "bin").symlink_to(BUILD / "bin")
        (self.folder / "bench").mkdir()
        for part in (BUILD / "bench").iterdir():
            (self.folder / "bench" / part.name).symlink_to(part.with_stem("empty") if part.stem == "mask" else part)
        done = bench("file", "postgres", build=self.folder)
        self.assertEqual(done.returncode, 1)
        for group in "file", "postgres":
            self.assertIn(f"the group {group} failed: bulk: rowhook, round 1: wrong rows", done.stderr)
        self.assertNotIn("×", done.stdout)

    def test_a_figure_is_the_median_of_the_rounds_ratios(self):
        def runs(*seconds):
            return rounds.Runs("any", [rounds.Sample(1000, each, each, 10 * each) for each in seconds])

        ours, theirs = runs(1, 2, 8), runs(4, 1, 16)
        speed = rounds.Comparison("", rounds.Measure.SPEED, ours, theirs, at_least=2)
        self.assertEqual((speed.by_round, speed.figure, speed.is_met), ([4, 0.5, 2], 2, True))
        cost = rounds.Comparison("", rounds.Measure.COST, theirs, ours, at_most=1.25)
        self.assertEqual((cost.figure, cost.is_met), (2, False))
        memory = rounds.Comparison("", rounds.Measure.MEMORY, ours, at_most=50)
        self.assertEqual((memory.figure, memory.is_met), (80, False))

    def test_wrong_calls_are_refused(self):
        for arguments, cause in [(["files"], "no group files"), (["--rounds", "0"], "above 0"),
                                 (["--json", self.folder / "no/x.json"], "folder does not exist"),
                                 (["--build", self.folder], "rowhook_bench")]:
            done = bench(*arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    unittest.main()
