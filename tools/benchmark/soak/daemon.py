"""The daemon under test, as its status page and /proc show it."""

import json
import os
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..process import Command, Failure, words

RECOVERY_SECONDS = 90


@contextmanager
def running(command: Command, log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    with open(log, "a") as file:
        process = subprocess.Popen(words(command), stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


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

    def applied(self) -> list[int]:
        """For each subscription. Raises where one has stopped or is stuck, or a reload was refused."""
        status = json.loads(self._get("/status"))
        if not status["healthy"] or status["reloads"]["refused"]:
            states = ", ".join(f"{each['name']} is {each['state']}" for each in status["subscriptions"])
            raise Failure(f"the daemon is not healthy, or has refused a reload: {states}")
        return [int(each["applied"]) for each in status["subscriptions"]]

    def wait_for(self, holds: Callable[[], bool], what: str) -> None:
        """It must get there by itself, and stay healthy on the way."""
        deadline = time.monotonic() + RECOVERY_SECONDS
        while not holds():
            self.applied()
            if time.monotonic() > deadline:
                raise Failure(f"waited {RECOVERY_SECONDS} s for {what}")
            time.sleep(0.5)

    def await_progress(self) -> None:
        before = self.applied()
        self.wait_for(lambda: all(now > then for now, then in zip(self.applied(), before)), "changes to flow again")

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
