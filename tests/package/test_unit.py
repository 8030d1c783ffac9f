"""Rates the systemd unit, and runs a daemon under the unit's filters of system calls and sockets."""
import ctypes
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

BUILD = Path(os.environ["ROWHOOK_BUILD"])
UNIT = Path(__file__).parents[2] / "packaging/rowhook.service"
SETTINGS = dict(line.split("=", 1) for line in UNIT.read_text().splitlines() if "=" in line and line[0] != "#")

CONFIGURATION = """
version: 1
subscriptions:
  - name: shop
    source: {type: spool, path: inbox, on_success: move, to: done}
    target: {type: sqlite, path: shop.db}
    tables:
      - source: t
        schema: {key: [id], columns: [{name: id, type: bigint}, {name: a, type: text}, {name: b, type: text}]}
        exits:
          - {stock: mask, params: {columns: {a: "null"}}}
          - {stock: mask, name: isolated, params: {columns: {b: "null"}}, isolation: process, memory: 1GiB}
"""


class Comparison(ctypes.Structure):
    """libseccomp's `scmp_arg_cmp`."""
    _fields_ = [("argument", ctypes.c_uint), ("operator", ctypes.c_int), ("value", ctypes.c_uint64),
                ("unused", ctypes.c_uint64)]


def calls_in(name: str) -> set[str]:
    if not name.startswith("@"):
        return {name}
    lines = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True).splitlines()[1:]
    return {call for line in map(str.strip, lines) if line and line[0] != "#" for call in calls_in(line)}


def confinement() -> Callable[[], None]:
    """What a child calls to have the unit's filters. Like them, it forbids new privileges."""
    allow, refuse, equal = ctypes.c_uint32(0x7FFF0000), ctypes.c_uint32(0x50001), 4
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(refuse))

    def permit(call: str, *comparisons: Comparison) -> None:
        number = seccomp.seccomp_syscall_resolve_name(call.encode())
        seccomp.seccomp_rule_add_array(rules, allow, number, len(comparisons),
                                       (Comparison * len(comparisons))(*comparisons))

    for group in SETTINGS["SystemCallFilter"].split():
        for call in calls_in(group) - {"socket", "unshare", "setns"}:
            permit(call)
    for family in SETTINGS["RestrictAddressFamilies"].split():
        permit("socket", Comparison(0, equal, getattr(socket, family)))

    def enter() -> None:
        if seccomp.seccomp_load(rules) != 0:
            raise OSError("the filter cannot be loaded")
    return enter


class Unit(unittest.TestCase):
    def test_it_is_rated_4_or_less(self) -> None:
        rated = subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=40", UNIT],
                               text=True, capture_output=True)
        self.assertEqual(rated.returncode, 0, rated.stdout + rated.stderr)

    def test_the_filters_act(self) -> None:
        script = "import socket; socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)"
        ended = subprocess.run([sys.executable, "-c", script], preexec_fn=confinement(), text=True, capture_output=True)
        self.assertIn("PermissionError", ended.stderr)

    def test_a_daemon_works_under_its_filters(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "rowhook.yaml").write_text(CONFIGURATION)
        (folder / "inbox").mkdir()
        log = folder / "log"
        daemon = subprocess.Popen([BUILD / "bin/rowhook", "daemon", "rowhook.yaml", "--listen", "127.0.0.1:0"],
                                  cwd=folder, stderr=self.enterContext(log.open("w")), preexec_fn=confinement())
        self.addCleanup(daemon.kill)

        def wait_for(condition: Callable[[], bool]) -> None:
            deadline = time.monotonic() + 60
            while not condition():
                self.assertTrue(daemon.poll() is None and time.monotonic() < deadline, log.read_text())
                time.sleep(0.05)

        def deliver(number: int) -> None:
            row = {"id": number, "a": "secret", "b": "secret"}
            (folder / "new").write_text(json.dumps({"op": "c", "source": {"table": "t"}, "after": row}))
            (folder / "new").rename(folder / f"inbox/{number}")
            wait_for((folder / f"done/{number}").exists)

        deliver(1)
        wait_for(lambda: "listening on" in log.read_text())
        (folder / "rowhook.yaml").write_text(CONFIGURATION + "    error_limit: 5\n")
        daemon.send_signal(signal.SIGHUP)
        wait_for(lambda: "has taken over" in log.read_text())
        deliver(2)
        url = log.read_text().split("listening on ")[1].split()[0]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + "healthz", timeout=60) as answer:
            self.assertEqual(answer.status, 200)
        daemon.terminate()
        self.assertEqual(daemon.wait(60), 0, log.read_text())
        with closing(sqlite3.connect(folder / "shop.db")) as database:
            self.assertEqual(database.execute("SELECT * FROM t").fetchall(), [(1, None, None), (2, None, None)])


if __name__ == "__main__":
    if not shutil.which("systemd-analyze"):
        print("skipped: the unit is checked with systemd")
        sys.exit(77)
    unittest.main()
