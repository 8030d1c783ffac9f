"""Runs tools/bench at a tiny size. Nothing here depends on how fast anything is."""

import importlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["ROWHOOK_BUILD"]).resolve()
GROUPS = ["file", "memory", "exits", "errors", "formats", "csv", "postgres", "masks", "lag", "load", "beside",
          "metrics", "verify", "scale"]
HOOKS = ["mask", "adaptive", "lookup", "history", "summarize", "sql"]

sys.path.insert(0, str(ROOT / "tools"))
network = importlib.import_module("benchmark.hooks.network")
process = importlib.import_module("benchmark.process")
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

    def test_every_hook_leaves_the_rows_of_its_trigger(self):
        done = bench("hooks", "--json", self.folder / "all.json")
        self.assertEqual(done.returncode, 0, done.stderr)
        runs = json.loads((self.folder / "all.json").read_text())["groups"]["hooks"]["runs"]
        self.assertEqual(list(runs), [f"{hook}: {who}" for hook in HOOKS for who in ("rowhook", "built-in, trigger")])

    def test_one_hook_runs_alone_across_the_network_and_into_other_targets(self):
        done = bench("network", "mariadb", "sqlite", "--hook", "history", "--no-rival", "--json", self.folder / "j")
        self.assertEqual(done.returncode, 0, done.stderr)
        runs = [group["runs"] for group in json.loads((self.folder / "j").read_text())["groups"].values()]
        self.assertEqual([list(each) for each in runs], [["history: rowhook across 1 ms"], *[["history: rowhook"]] * 2])
        self.assertGreater(runs[0]["history: rowhook across 1 ms"][0]["round_trips_per_thousand"], 0)

    def test_the_proxy_counts_waits_and_not_packets(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        url = f"any://127.0.0.1:{listener.getsockname()[1]}/"
        with network.delayed(process.Build(BUILD), url) as route:
            client = self.enterContext(socket.create_connection(("127.0.0.1", urlsplit(route.url).port)))
            server = self.enterContext(listener.accept()[0])
            for _ in range(4):
                for number in range(200):
                    client.sendall(bytes([number]))
                self.assertEqual(server.recv(200, socket.MSG_WAITALL), bytes(range(200)))
                server.sendall(b"done")
                self.assertEqual(client.recv(4, socket.MSG_WAITALL), b"done")
            client.shutdown(socket.SHUT_WR)
            self.assertEqual(server.recv(1), b"")
        self.assertEqual(route.round_trips, 3)

    def test_a_hook_that_does_not_mask_fails_its_round(self):
        (self.folder / "bin").symlink_to(BUILD / "bin")
        (self.folder / "bench").mkdir()
        for part in (BUILD / "bench").iterdir():
            (self.folder / "bench" / part.name).symlink_to(part.with_stem("empty") if part.stem == "mask" else part)
        done = bench("file", "postgres", "sqlite", "--hook", "mask", build=self.folder)
        self.assertEqual(done.returncode, 1)
        for group in "file", "postgres":
            self.assertIn(f"the group {group} failed: bulk: rowhook, round 1: wrong rows", done.stderr)
        self.assertIn("the group sqlite failed: mask: rowhook, round 1: wrong rows: orders has 0|", done.stderr)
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
