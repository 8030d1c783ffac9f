"""The servers that the tests share, each started when it is first used, and rowhook's commands."""

import atexit
import functools
import json
import os
import signal
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmark.cluster import cluster
from benchmark.process import Failure
from peers.broker import Broker
from peers.connect import Connect
from peers.databases import Database, Mysql, Postgres
from peers.registry import Registry
from peers.service import PATIENCE_SECONDS, Service, await_that

ROWHOOK = Path(os.environ.get("ROWHOOK_BUILD", "build/release"), "bin/rowhook").resolve()
IS_QUICK = "ROWHOOK_TEST_QUICK" in os.environ

_servers = ExitStack()
atexit.register(_servers.close)
signal.signal(signal.SIGTERM, signal.default_int_handler)


@functools.cache
def folder() -> Path:
    return Path(_servers.enter_context(tempfile.TemporaryDirectory(prefix="rowhook-peers-")))


@functools.cache
def broker() -> Broker:
    return _servers.enter_context(Broker(folder()))


@functools.cache
def connect() -> Connect:
    return _servers.enter_context(Connect(folder(), broker()))


@functools.cache
def registry() -> Registry:
    return _servers.enter_context(Registry(folder()))


@functools.cache
def server(kind: str) -> Database:
    if kind != "postgres":
        return _servers.enter_context(Mysql(folder(), kind))
    # Beside the other servers' folder, which this server's user may not enter.
    return Postgres(_servers.enter_context(cluster(
        folder().parent, wal_level="logical", fsync="off", max_replication_slots="40", max_wal_senders="40",
        max_connections="200")))


def subscription(name: str, topics: list[str], target_url: str, tables: list[dict], **source: object) -> dict:
    kind = target_url.partition(":")[0].replace("postgresql", "postgres")
    return {"name": name, "target": {"type": kind, "url": target_url}, "tables": tables,
            "source": {"type": "kafka", "brokers": [broker().address], "topics": topics, **source}}


class Daemon(Service):
    def check(self) -> None:
        super().check()
        if "stopped" in self.log():
            raise Failure(f"a subscription of {self.name} has stopped:\n{self.log()[-3000:]}")


class Case(unittest.TestCase):
    maxDiff = 4000

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir=folder())))
        self.configuration = self.folder / "rowhook.yaml"

    def configure(self, *subscriptions: dict) -> None:
        self.configuration.write_text(json.dumps({"version": 1, "subscriptions": subscriptions}, indent=1))

    def rowhook(self, command: str, status: int = 0, environment: dict[str, str] = {}) -> str:
        done = subprocess.run([ROWHOOK, command, self.configuration], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, timeout=PATIENCE_SECONDS, env=os.environ | environment)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def daemon(self, name: str = "daemon") -> Daemon:
        return self.enterContext(Daemon(name, self.folder, [ROWHOOK, "daemon", self.configuration]))

    def assert_soon_equal(self, found: Callable[[], object], expected: object, *needed: Service) -> None:
        """Gives up at once if a service that is needed fails."""
        def is_equal() -> bool:
            for service in needed:
                service.check()
            return found() == expected
        try:
            await_that(is_equal, "the expected result", 90)
        except Failure as failure:
            if not str(failure).startswith("waited"):
                raise
            self.assertEqual(found(), expected, "".join(f"\n{each.name}: {each.log()[-1500:]}" for each in needed))
