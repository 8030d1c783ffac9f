"""Feeds pgbench through the daemon into a masked copy, with reloads and restarts of both servers.

The exit status is 1 unless memory and descriptors stay flat, no subscription stops, and `rowhook verify` is clean.
"""

import argparse
import itertools
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .cluster import Cluster, cluster, free_port, program, sql
from .process import PATIENCE_SECONDS, Command, Failure, run, wait_until, words

DISTURBANCES = 20
OUTAGE_SECONDS = 2
ALLOWED_GROWTH_MIB = 2


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/soak", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build/release",
                        metavar="FOLDER", help="a build or an installed prefix; default: build/release")
    parser.add_argument("--minutes", type=float, default=20, metavar="N", help="default: 20")
    parser.add_argument("--rate", type=int, default=50, metavar="N", help="transactions a second; default: 50")
    arguments = parser.parse_args()
    if not arguments.minutes > 0 or arguments.rate < 1:
        parser.error("--minutes and --rate must be above 0")
    if not (arguments.build / "bin/rowhook").exists():
        parser.error(f"{arguments.build} has no bin/rowhook; run tools/build")
    return arguments


@contextmanager
def running(command: Command, log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    with open(log, "a") as file:
        process = subprocess.Popen(words(command), stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def fill(source: Cluster) -> None:
    run([program("pgbench"), "-iq", source.url()])
    sql(source.url(), "ALTER TABLE pgbench_accounts ADD email text",
        "UPDATE pgbench_accounts SET email = 'user' || aid || '@example.com'",
        "ALTER TABLE pgbench_history ADD id bigserial PRIMARY KEY", "CREATE PUBLICATION soak FOR ALL TABLES")


def configure(path: Path, source: Cluster, target: Cluster) -> Path:
    mask = {"stock": "mask", "params": {"key": "soak", "columns": {"email": "hash"}}}
    path.write_text(json.dumps({"version": 1, "subscriptions": [{
        "name": "soak",
        "source": {"type": "postgres", "url": source.url(), "publication": "soak"},
        "target": {"type": "postgres", "url": target.url()},
        "tables": [{"source": "pgbench_accounts", "exits": [mask]},
                   *({"source": f"pgbench_{name}"} for name in ("branches", "tellers", "history"))]}]}))
    return path


class Daemon:
    def __init__(self, process: "subprocess.Popen[bytes]", address: str) -> None:
        self.process = process
        self.resident_mib: list[float] = []
        self.descriptors: list[int] = []
        self._address = address

    def _get(self, route: str) -> bytes:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self._address}{route}", timeout=60) as response:
            return bytes(response.read())

    def applied(self) -> int:
        """Raises where it has stopped or refused a reload."""
        status = json.loads(self._get("/status"))
        if not status["healthy"] or status["reloads"]["refused"]:
            raise Failure("the subscription has stopped, or a reload was refused")
        return int(status["subscriptions"][0]["applied"])

    def await_progress(self) -> None:
        before = self.applied()
        wait_until(lambda: self.applied() > before, "changes to flow again", pause=0.2)

    def watch_until(self, deadline: float) -> None:
        """Scrapes and measures it once a second, and at least once."""
        while True:
            self.applied()
            self._get("/metrics")
            folder = Path(f"/proc/{self.process.pid}")
            self.resident_mib.append(int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20)
            self.descriptors.append(len(os.listdir(folder / "fd")))
            if time.monotonic() >= deadline:
                return
            time.sleep(1)


def disturb(daemon: Daemon, source: Cluster, target: Cluster, folder: Path, arguments: argparse.Namespace) -> None:
    """The rest after each disturbance is measured, so every quarter of the run has one of each kind."""
    kinds = itertools.cycle([("the source restarts", source, True), ("the target restarts", target, True),
                             ("the source crashes", source, False), ("the target crashes", target, False),
                             ("a reload", None, True)])
    pgbench: Command = [program("pgbench"), "-n", "-R", arguments.rate, "-T", 10**8, source.url()]
    began = time.monotonic()
    with ExitStack() as load:
        load.enter_context(running(pgbench, folder / "pgbench.log"))
        for number, (name, server, is_clean) in enumerate(itertools.islice(kinds, DISTURBANCES), 1):
            if server is None:
                daemon.process.send_signal(signal.SIGHUP)
            else:
                server.stop(is_clean)
                time.sleep(OUTAGE_SECONDS)
                server.start_again()
            if server is source:
                load.close()
                load.enter_context(running(pgbench, folder / "pgbench.log"))
            daemon.await_progress()
            daemon.watch_until(began + arguments.minutes * 60 * number / DISTURBANCES)
            print(f"{(time.monotonic() - began) / 60:5.1f} min  {name:20} {daemon.applied():>10,} changes  "
                  f"{daemon.resident_mib[-1]:6.1f} MiB  {daemon.descriptors[-1]} descriptors", flush=True)


def require_flat(name: str, values: list[float] | list[int], allowed: float) -> None:
    """The first quarter is for warming up."""
    quarter = len(values) // 4
    early, late = statistics.median(values[quarter:2 * quarter]), statistics.median(values[-quarter:])
    print(f"{name}: {early:.1f} in the second quarter, {late:.1f} in the last, at most {max(values):.1f}")
    if late > early + allowed:
        raise Failure(f"{name} grew by more than {allowed}")


def soak(folder: Path, arguments: argparse.Namespace) -> None:
    rowhook = arguments.build.resolve() / "bin/rowhook"
    address, log = f"127.0.0.1:{free_port()}", folder / "daemon.log"
    with cluster(folder.parent, wal_level="logical") as source, cluster(folder.parent) as target:
        fill(source)
        configuration = configure(folder / "soak.yaml", source, target)
        with running([rowhook, "daemon", configuration, "--listen", address], log) as process:
            daemon = Daemon(process, address)
            wait_until(lambda: "listening on" in log.read_text(), "the daemon", lambda: process.poll() is not None)
            wait_until(lambda: daemon.applied() >= 100_000, "the first load", pause=0.2)
            disturb(daemon, source, target, folder, arguments)
            process.terminate()
            if process.wait(PATIENCE_SECONDS) != 0:
                raise Failure(f"the daemon ended with status {process.returncode}")
        wait_until(lambda: sql(source.url(), "SELECT count(*) FROM pg_stat_activity "
                                             "WHERE application_name = 'pgbench'") == "0", "pgbench to end")
        run([rowhook, "run", configuration])
        if subprocess.run(words([rowhook, "verify", configuration])).returncode != 0:
            raise Failure("verify is not clean")
        if sql(target.url(), "SELECT count(*) FROM pgbench_accounts WHERE email LIKE 'user%@example.com'") != "0":
            raise Failure("the target has addresses that are not masked")
    require_flat("resident MiB", daemon.resident_mib, ALLOWED_GROWTH_MIB)
    require_flat("descriptors", daemon.descriptors, 0)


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
