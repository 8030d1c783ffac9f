"""Feeds pgbench through the daemon into a masked copy, with migrations, failovers, restarts and reloads.

The exit status is 1 unless the daemon gets over each by itself, memory and descriptors stay flat, and `rowhook verify`
is clean.
"""

import argparse
import json
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ..cluster import Cluster, cluster, free_port, program, sql
from ..process import PATIENCE_SECONDS, Failure, run, wait_until, words
from .daemon import Daemon, running
from .disturbances import DISTURBANCES, Site
from .source import Source

ALLOWED_GROWTH_MIB = 2
FIRST_WITH_FAILOVER = 17


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/soak", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[3] / "build/release",
                        metavar="FOLDER", help="a build or an installed prefix; default: build/release")
    parser.add_argument("--minutes", type=float, default=20, metavar="N", help="default: 20")
    parser.add_argument("--rate", type=int, default=10, metavar="N", help="transactions a second; default: 10")
    parser.add_argument("--rounds", type=int, default=4, metavar="N",
                        help="how often each disturbance comes; growth is judged from 3; default: 4")
    parser.add_argument("--without", action="append", default=[], choices=DISTURBANCES, metavar="KIND",
                        help=f"a disturbance to leave out: {', '.join(DISTURBANCES)}")
    arguments = parser.parse_args()
    if not arguments.minutes > 0 or arguments.rate < 1 or arguments.rounds < 1:
        parser.error("--minutes, --rate and --rounds must be above 0")
    if set(arguments.without) == set(DISTURBANCES):
        parser.error("--without leaves no disturbance")
    if not (arguments.build / "bin/rowhook").exists():
        parser.error(f"{arguments.build} has no bin/rowhook; run tools/build")
    return arguments


def require_failover() -> None:
    version = int(re.findall(r"\d+", run([program("postgres"), "--version"]))[0])
    if version < FIRST_WITH_FAILOVER:
        raise Failure(f"a promotion needs PostgreSQL {FIRST_WITH_FAILOVER}, and this is {version}; name the programs "
                      "of a newer one in ROWHOOK_TEST_POSTGRES_BIN, or pass --without promotion")


def configure(path: Path, source: Source, target: Cluster) -> Path:
    """A subscription that hides values takes no new table by itself, so the tables with no mask have their own."""
    mask = {"stock": "mask", "params": {"key": "soak", "columns": {"email": "hash"}}}
    tables = {"masked": {"source": "pgbench_accounts", "exits": [mask]},
              "plain": {"source": "*", "except": ["pgbench_accounts"]}}
    path.write_text(json.dumps({"version": 1, "subscriptions": [{
        "name": name,
        "source": {"type": "postgres", "url": source.url_of_both(), "publication": "soak"},
        "target": {"type": "postgres", "url": target.url()},
        "schema_changes": "follow",
        "tables": [entry]} for name, entry in tables.items()]}))
    return path


def disturb(site: Site, arguments: argparse.Namespace) -> list[slice]:
    """The rest after each disturbance is measured. Returns which of the measurements each round has."""
    kinds = [kind for kind in DISTURBANCES if kind not in arguments.without]
    seconds_each = arguments.minutes * 60 / (arguments.rounds * len(kinds))
    daemon, rounds, began = site.daemon, [], time.monotonic()
    for site.round in range(arguments.rounds):
        first = len(daemon.descriptors)
        for number, kind in enumerate(kinds, site.round * len(kinds) + 1):
            try:
                DISTURBANCES[kind](site)
                daemon.await_progress()
                daemon.watch_until(began + seconds_each * number)
            except Failure as failure:
                raise Failure(f"at {kind}: {failure}") from None
            print(f"{(time.monotonic() - began) / 60:5.1f} min  {kind:17} {sum(daemon.applied()):>10,} changes  "
                  f"{daemon.resident_mib[-1]:6.1f} MiB  {daemon.descriptors[-1]} descriptors", flush=True)
        rounds.append(slice(first, len(daemon.descriptors)))
    return rounds


def require_flat(name: str, values: list[float] | list[int], rounds: list[slice], allowed: float) -> None:
    """The first round is for warming up."""
    if len(rounds) < 3:
        print(f"{name}: at most {max(values):.1f}; too few rounds to judge growth")
        return
    early, late = statistics.median(values[rounds[1]]), statistics.median(values[rounds[-1]])
    print(f"{name}: {early:.1f} in the second round, {late:.1f} in the last, at most {max(values):.1f}")
    if late > early + allowed:
        raise Failure(f"{name} grew by more than {allowed}")


def soak(folder: Path, arguments: argparse.Namespace) -> None:
    rowhook = arguments.build.resolve() / "bin/rowhook"
    address, log = f"127.0.0.1:{free_port()}", folder / "daemon.log"
    fails_over = "promotion" not in arguments.without
    if fails_over:
        require_failover()
    with Source(folder, arguments.rate, fails_over) as source, cluster(folder.parent) as target:
        source.fill()
        configuration = configure(folder / "soak.yaml", source, target)
        with running([rowhook, "daemon", configuration, "--listen", address], log) as process:
            daemon = Daemon(process, address)
            wait_until(lambda: "listening on" in log.read_text(), "the daemon", lambda: process.poll() is not None)
            daemon.wait_for(lambda: sum(daemon.applied()) >= 100_011, "the first load")
            source.start_pgbench()
            rounds = disturb(Site(daemon, source, target), arguments)
            source.stop_pgbench()
            process.terminate()
            if process.wait(PATIENCE_SECONDS) != 0:
                raise Failure(f"the daemon ended with status {process.returncode}")
        sessions = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'"
        wait_until(lambda: source.sql(sessions) == "0", "pgbench to end")
        run([rowhook, "run", configuration])
        if subprocess.run(words([rowhook, "verify", configuration])).returncode != 0:
            raise Failure("verify is not clean")
        if sql(target.url(), "SELECT count(*) FROM pgbench_accounts WHERE email LIKE 'user%@example.com'") != "0":
            raise Failure("the target has addresses that are not masked")
    require_flat("resident MiB", daemon.resident_mib, rounds, ALLOWED_GROWTH_MIB)
    require_flat("descriptors", daemon.descriptors, rounds, 0)


def main() -> int:
    arguments = parse_arguments()
    # Leave by an exception, which stops the servers.
    signal.signal(signal.SIGTERM, lambda received, _: sys.exit(128 + received))
    with tempfile.TemporaryDirectory(prefix="rowhook-soak-") as name:
        folder = Path(name)
        try:
            soak(folder, arguments)
        except (Failure, OSError, subprocess.SubprocessError) as failure:
            log = folder / "daemon.log"
            last_lines = log.read_text(errors="replace").splitlines()[-20:] if log.exists() else []
            print(f"tools/soak: {failure}", *last_lines, sep="\n  ", file=sys.stderr)
            return 1
    print("passed")
    return 0


if __name__ == "__main__":
    sys.exit(main())
