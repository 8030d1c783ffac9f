"""The contenders that write to SQLite, and the check of their rows."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .process import Failure, Usage, run, words
from .rounds import Bench, Contender, Sample
from .workloads import COLUMNS, Settings, Workload, definition, write_configuration

# Those of rowhook's SQLite target. tests/targets/sqlite_test.cpp compares their effects.
PRAGMAS = " ".join(Path(__file__).with_name("pragmas.sql").read_text().split())

STATUS_HELD = 4


def execute(database: Path, script: str) -> None:
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


def number(database: Path, query: str) -> int:
    with closing(sqlite3.connect(database)) as connection:
        return int(connection.execute(query).fetchone()[0] or 0)


def settle(path: Path) -> None:
    """Puts a file on disk, so that no timed commit waits for it."""
    with open(path, "rb") as file:
        os.fsync(file.fileno())


class Course:
    """One workload: its inputs, the target at the start, and the rows that the floor leaves."""

    def __init__(self, bench: Bench, workload: Workload, folder: Path, is_masked: bool, constraint: str) -> None:
        self.workload = workload
        self.folder = folder
        self.target = folder / "target.db"
        self.start = folder / "start.db"
        self._build = bench.build
        self._records = "masked-records" if is_masked else "records"
        self._exits = [bench.build.exit("mask")] if is_masked else []
        self._expected = folder / "expected.db"

        execute(self.start, f"{PRAGMAS} CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, "
                            f"status TEXT {constraint}, amount TEXT, email TEXT, placed TEXT)")
        if workload.loaded:
            self._fill(self.start, "records", Workload("bulk", workload.loaded))
        shutil.copyfile(self.start, self._expected)
        self._fill(self._expected, self._records, Workload(workload.shape, workload.changes, workload.loaded))
        if workload.bad_every:
            execute(self._expected, f"DELETE FROM orders WHERE id % {workload.bad_every} = 0")

    def _fill(self, database: Path, kind: str, workload: Workload) -> None:
        records = self.generate(kind, workload, self.folder / "fill")
        run([self._build.part("floor"), database, "PRAGMA journal_mode = OFF", records, 1])
        execute(database, PRAGMAS)
        records.unlink()

    def generate(self, kind: str, workload: Workload, path: Path) -> Path:
        with open(path, "wb") as file:
            subprocess.run(words([self._build.part("generate"), kind, workload.shape, workload.loaded,
                                  workload.changes, workload.bad_every]), stdout=file, check=True)
        return path

    def input(self, kind: str) -> Path:
        path = self.folder / f"input.{kind}"
        if not path.exists():
            settle(self.generate(kind, self.workload, path))
        return path

    def reset(self, start: Path | None = None) -> None:
        for path in self.folder.glob(f"{self.target.name}*"):
            path.unlink()
        shutil.copyfile(start or self.start, self.target)
        settle(self.target)

    def checked(self, usage: Usage) -> Sample:
        same = " AND ".join(f"ours.{name} IS theirs.{name}" for name in COLUMNS)
        with closing(sqlite3.connect(self.target)) as connection:
            connection.execute("ATTACH ? AS expected", [str(self._expected)])
            found, wanted, equal = connection.execute(
                "SELECT (SELECT count(*) FROM main.orders), (SELECT count(*) FROM expected.orders), count(*) "
                f"FROM main.orders ours JOIN expected.orders theirs USING (id) WHERE {same}").fetchone()
        if not found == wanted == equal:
            raise Failure(f"wrong rows: the target has {found:,}, of which {equal:,} are among the {wanted:,} expected")
        return Sample(self.workload.changes, usage.seconds, usage.cpu_seconds, usage.peak_mib)

    def configure(self, kind: str = "debezium", subscription: Settings = {}, table: Settings = {}) -> Path:
        return write_configuration(
            self.folder,
            {"source": {"type": "file", "path": str(self.input(kind))},
             "target": {"type": "sqlite", "path": str(self.target)}, **subscription},
            {"schema": definition(kind.startswith("debezium")), "exits": self._exits, **table})

    def rowhook(self, kind: str = "debezium", subscription: Settings = {}, table: Settings = {},
                start: Path | None = None, held: int = 0) -> Contender:
        """`held` is the number of changes that the error table must have at the end."""
        def contend() -> Sample:
            configuration = self.configure(kind, subscription, table)
            self.reset(start)
            usage = self._build.measure([self._build.rowhook, "run", configuration],
                                        STATUS_HELD if held and self.workload.bad_every else 0)
            if held and (found := number(self.target, "SELECT count(*) FROM rowhook_errors")) != held:
                raise Failure(f"wrong rows: the error table has {found:,} changes, not {held:,}")
            return self.checked(usage)
        return contend

    def floor(self) -> Contender:
        """It commits as often as rowhook does in a run that is not timed."""
        self.reset()
        summary = json.loads(run([self._build.rowhook, "run", "--json", self.configure()]))
        commits = int(summary["subscriptions"][0]["bursts"])
        command = words([self._build.part("floor"), self.target, PRAGMAS, self.input(self._records), commits])
        return self.program(command)

    def refresh(self) -> Contender:
        configuration = write_configuration(
            self.folder,
            {"source": {"type": "file", "path": "unused.jsonl"},
             "target": {"type": "sqlite", "path": str(self.target)}},
            {"schema": definition(has_base64=False), "refresh": {"csv": str(self.input("csv"))}})
        return self.program(words([self._build.rowhook, "refresh", configuration]))

    def shell_import(self) -> Contender:
        return self.program(["sqlite3", "-bail", "-init", os.devnull, str(self.target), PRAGMAS,
                             f".import --csv --skip 1 '{self.input('csv')}' orders"])

    def program(self, command: list[str]) -> Contender:
        def contend() -> Sample:
            self.reset()
            return self.checked(self._build.measure(command))
        return contend


@contextmanager
def course(bench: Bench, workload: Workload, is_masked: bool = True, constraint: str = "") -> Iterator[Course]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        yield Course(bench, workload, Path(folder), is_masked, constraint)
