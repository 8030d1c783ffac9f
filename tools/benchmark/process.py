"""Runs programs, and measures them."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path | int]

PATIENCE_SECONDS = 900


class Failure(Exception):
    """A run failed or left wrong rows, so its group has no figures."""


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def run(command: Command) -> str:
    """Runs a step of the set-up, and returns its output."""
    done = subprocess.run(words(command), capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    if done.returncode != 0:
        raise Failure(f"{command[0]} ended with status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def wait_until(holds: Callable[[], bool], what: str, has_ended: Callable[[], bool] = lambda: False,
               pause: float = 0.005) -> None:
    """Polls for something that a program brings about, and gives up once that program has ended."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        is_last_look = has_ended() or time.monotonic() > deadline
        if holds():
            return
        if is_last_look:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(pause)


def cpu_seconds_of(server: int) -> float:
    """Of a process and its children, living and ended."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text(errors="replace").rpartition(")")[2].split()
        except OSError:
            continue
        if server in (int(path.parent.name), int(fields[1])):
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


class Measured:
    """A running program, whose streams and usage go to files in a folder."""

    def __init__(self, measure: Path, command: Command, folder: Path) -> None:
        self._name = Path(str(command[0])).name
        self._folder = folder
        with open(folder / "out", "w") as out, open(folder / "err", "w") as err:
            self._process = subprocess.Popen(
                words([measure, folder / "usage", *command]), stdin=subprocess.DEVNULL, stdout=out, stderr=err)

    def has_ended(self) -> bool:
        """Raises if it has ended badly."""
        if self._process.poll() is None:
            return False
        self.finish()
        return True

    def finish(self, status: int = 0) -> Usage:
        if self._process.wait(PATIENCE_SECONDS) != status:
            complaint = (self._folder / "err").read_text(errors="replace").strip()[-2000:]
            raise Failure(f"{self._name} ended with status {self._process.returncode}, not {status}: {complaint}")
        seconds, cpu_seconds, peak_kib = map(float, (self._folder / "usage").read_text().split())
        return Usage(seconds, cpu_seconds, peak_kib / 1024, (self._folder / "out").read_text())

    def stop(self) -> Usage:
        self._process.terminate()
        return self.finish()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


@dataclass
class Build:
    """A build folder that has the target rowhook_bench."""

    folder: Path
    stand_in: Path | None = None

    @property
    def rowhook(self) -> Path:
        return self.stand_in or self.folder / "bin/rowhook"

    @contextmanager
    def running(self, program: Path) -> Iterator[None]:
        """Has another rowhook stand in for this build's."""
        self.stand_in = program
        try:
            yield
        finally:
            self.stand_in = None

    def part(self, name: str) -> Path:
        return self.folder / "bench" / name

    def exit(self, name: str, **settings: object) -> dict[str, object]:
        """An entry for a table's `exits`."""
        return {"library": str(self.part(f"{name}.so")), **settings}

    @contextmanager
    def start(self, command: Command) -> Iterator[Measured]:
        with tempfile.TemporaryDirectory() as folder:
            program = Measured(self.part("measure"), command, Path(folder))
            try:
                yield program
            finally:
                program.kill()

    def measure(self, command: Command, status: int = 0) -> Usage:
        with self.start(command) as program:
            return program.finish(status)
