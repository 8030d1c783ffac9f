"""A server process that can be killed and started again."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from benchmark.process import Command, Failure, cpu_seconds_of, words

PATIENCE_SECONDS = 240


def await_that(holds: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds:g} s for {what}")
        time.sleep(0.2)


class Service:
    """Runs from entering its context until leaving it, and never outlives this process."""

    def __init__(self, name: str, folder: Path, command: Command) -> None:
        self.name = name
        self.folder = folder
        self._command = words(["setpriv", "--pdeathsig=KILL", *command])
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def is_ready(self) -> bool:
        return True

    def start(self) -> None:
        with open(self.folder / f"{self.name}.log", "a") as log:
            self._process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                             cwd=self.folder)
        self.await_that(self.is_ready, f"{self.name} to start")

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def stop(self) -> int:
        assert self._process
        self._process.terminate()
        return self._process.wait(PATIENCE_SECONDS)

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def log(self) -> str:
        return (self.folder / f"{self.name}.log").read_text(errors="replace")

    def cpu_seconds(self) -> float:
        return cpu_seconds_of(self.pid)

    def check(self) -> None:
        """Raises if it has stopped working."""
        if self._process and self._process.poll() is not None:
            raise Failure(f"{self.name} ended with status {self._process.returncode}:\n{self.log()[-3000:]}")

    def await_that(self, holds: Callable[[], object], what: str) -> None:
        def holds_while_working() -> object:
            self.check()
            return holds()
        await_that(holds_while_working, what)
