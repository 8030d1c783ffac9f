"""Measures rowhook against its rivals in alternating rounds, and checks the rows of every run.

The exit status is 1 if a run failed or left wrong rows. A missed target is reported, and is no failure.
"""

import argparse
import json
import math
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import chart, file_groups, hardware, kafka, loads, masks, metrics, postgres_groups, report, scale, verify
from .hooks import catalog, groups as hook_groups
from .process import Build, Failure
from .rounds import Bench, Comparison

ROOT = Path(__file__).resolve().parents[2]

GROUPS: dict[str, Callable[[Bench], Iterator[Comparison]]] = {
    "file": file_groups.file, "memory": file_groups.memory, "exits": file_groups.exits, "errors": file_groups.errors,
    "formats": file_groups.formats, "csv": file_groups.csv, "postgres": postgres_groups.postgres,
    "masks": masks.masks, "lag": postgres_groups.lag, "load": loads.load, "beside": loads.beside,
    "metrics": metrics.metrics, "verify": verify.verify, "scale": scale.scale, "hooks": hook_groups.hooks,
    "network": hook_groups.network, "mariadb": hook_groups.mariadb, "sqlite": hook_groups.sqlite,
    "kafka": kafka.kafka}

FAILURES = (Failure, OSError, sqlite3.Error, subprocess.SubprocessError)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; default: all")
    parser.add_argument("--build", type=Path, metavar="FOLDER", help="use this build as it is, and build nothing")
    parser.add_argument("--against", type=Path, metavar="PROGRAM", help="also race each run with another rowhook")
    parser.add_argument("--rounds", type=int, metavar="N", help="default: 3 to 7, by group")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiply the size of each workload")
    parser.add_argument("--hook", action="append", default=[], choices=catalog.NAMES,
                        help="in hooks, network, mariadb and sqlite, run only this hook; may be repeated")
    parser.add_argument("--no-rival", action="store_true", help="in those and kafka, run nothing to compare with")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every round to this file")
    parser.add_argument("--markdown", action="store_true", help="print the tables as Markdown")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the headline ratios")
    arguments = parser.parse_args()
    for group in arguments.groups:
        if group not in GROUPS:
            parser.error(f"there is no group {group}; choose from {', '.join(GROUPS)}")
    if not 0 < arguments.scale < math.inf or (arguments.rounds is not None and arguments.rounds < 1):
        parser.error("--scale and --rounds must be above 0")
    for path in arguments.json, arguments.chart:
        if path and not path.parent.is_dir():
            parser.error(f"cannot write {path}: its folder does not exist")
    if arguments.against and not os.access(arguments.against, os.X_OK):
        parser.error(f"{arguments.against} is not a program; name the bin/rowhook of another build")
    if arguments.build and not Build(arguments.build).part("measure").exists():
        parser.error(f"{arguments.build} lacks the benchmark; run: cmake --build {arguments.build} -t rowhook_bench")
    return arguments


def build_release() -> Path:
    for command in (["tools/install-packages", "build", "test", "bench", "peers"],
                    ["cmake", "--preset", "release", "-DBUILD_TESTING=ON", "--log-level=WARNING"],
                    ["cmake", "--build", "--preset", "release", "--target", "rowhook_bench",
                     "--parallel", str(len(os.sched_getaffinity(0)))]):
        if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode != 0:
            sys.exit(f"tools/bench: the build failed at: {' '.join(command)}")
    return ROOT / "build/release"


def run_groups(bench: Bench, arguments: argparse.Namespace) -> int:
    machine = hardware.describe(bench.build, bench.folder) + (f"; scale {bench.scale:g}" if bench.scale != 1 else "")
    print(machine, flush=True)
    results: dict[str, list[Comparison]] = {}
    failures: dict[str, str] = {}
    for group in arguments.groups or GROUPS:
        try:
            bench.against_other.clear()
            results[group] = list(GROUPS[group](bench)) + bench.against_other
        except FAILURES as failure:
            failures[group] = str(failure)
            print(f"tools/bench: the group {group} failed: {failure}", file=sys.stderr)
        else:
            print("\n" + report.section(group, results[group], arguments.markdown), flush=True)

    if arguments.json:
        groups = {group: report.as_json(comparisons) for group, comparisons in results.items()}
        whole = {"hardware": machine, "scale": bench.scale, "groups": groups, "failures": failures}
        arguments.json.write_text(json.dumps(whole, indent=1) + "\n")
    headlines = [each for comparisons in results.values() for each in comparisons if each.is_headline]
    if arguments.chart and headlines:
        arguments.chart.write_text(chart.draw(headlines, machine), encoding="utf-8")
    elif arguments.chart:
        print("tools/bench: no chart was drawn; it needs the group file, csv, postgres or hooks", file=sys.stderr)
    return 1 if failures else 0


def main() -> int:
    arguments = parse_arguments()
    build = Build((arguments.build or build_release()).resolve())
    # Leave by an exception, which stops the servers and deletes the inputs.
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    # /tmp is often in memory, where a durable commit costs nothing.
    with tempfile.TemporaryDirectory(prefix="rowhook-bench-", dir=os.environ.get("TMPDIR", "/var/tmp")) as folder:
        other = arguments.against and arguments.against.resolve()
        bench = Bench(build, Path(folder).resolve(), arguments.scale, arguments.rounds, other, arguments.hook,
                      not arguments.no_rival)
        return run_groups(bench, arguments)


if __name__ == "__main__":
    sys.exit(main())
