"""The group that makes each dimension of the input ten times as large, one at a time."""

import csv
import json
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from .process import Failure, Usage
from .rounds import Bench, Comparison, Contender, Measure, Sample
from .sqlite import settle

COMMANDS = "run", "refresh", "verify"


@dataclass(frozen=True)
class Size:
    rows: int  # In each table.
    columns: int
    tables: int
    value_bytes: int

    @property
    def names(self) -> list[str]:
        return [f"c{number}" for number in range(self.columns)]

    def values(self, row: int) -> list[str]:
        return [str(row).rjust(self.value_bytes, "x")] * self.columns


class Input:
    """The same rows as changes, which go to the tables in turn, and as CSV."""

    def __init__(self, bench: Bench, size: Size, folder: Path) -> None:
        self._bench = bench
        self._size = size
        self._folder = folder
        self._target = folder / "target.db"
        self._configuration = folder / "rowhook.yaml"
        folder.mkdir()
        self._write_rows()
        columns = [{"name": "id", "type": "bigint"}, *({"name": name, "type": "text"} for name in size.names)]
        tables = [{"source": f"t{table}", "schema": {"key": ["id"], "columns": columns}, "refresh": {"csv": "rows.csv"}}
                  for table in range(size.tables)]
        self._configuration.write_text(json.dumps({"version": 1, "subscriptions": [{
            "name": "bench", "source": {"type": "file", "path": "changes.jsonl"},
            "target": {"type": "sqlite", "path": self._target.name}, "tables": tables}]}, indent=1))

    def _write_rows(self) -> None:
        size = self._size
        names = size.names
        with open(self._folder / "changes.jsonl", "w") as changes, open(self._folder / "rows.csv", "w") as text:
            rows = csv.writer(text)
            rows.writerow(["id", *names])
            for row in range(size.rows):
                values = size.values(row)
                rows.writerow([row, *values])
                after = json.dumps({"id": row, **dict(zip(names, values))}, separators=(",", ":"))
                changes.writelines(
                    f'{{"before":null,"after":{after},"source":{{"connector":"postgresql","schema":"public",'
                    f'"table":"t{table}"}},"op":"c"}}\n' for table in range(size.tables))
        for name in "changes.jsonl", "rows.csv":
            settle(self._folder / name)

    def _checked(self, usage: Usage) -> Sample:
        size = self._size
        last_value = f"substr('{'x' * size.value_bytes}' || id, -{size.value_bytes})"
        with closing(sqlite3.connect(self._target)) as connection:
            for table in range(size.tables):
                counts = connection.execute(f"SELECT count(*), sum({size.names[-1]} = {last_value}) FROM t{table}")
                if counts.fetchone() != (size.rows, size.rows):
                    raise Failure(f"wrong rows in t{table}")
        return Sample(size.rows * size.tables, usage.seconds, usage.cpu_seconds, usage.peak_mib)

    def contender(self, command: str) -> Contender:
        """`verify` takes the target that the command before it has left."""
        def contend() -> Sample:
            if command != "verify":
                for path in self._folder.glob(f"{self._target.name}*"):
                    path.unlink()
            return self._checked(self._bench.build.measure([self._bench.build.rowhook, command, self._configuration]))
        return contend


def dimensions(bench: Bench) -> dict[str, tuple[Size, Size]]:
    rows = Size(bench.scaled(100_000), columns=5, tables=1, value_bytes=10)
    columns = Size(bench.scaled(10_000), columns=50, tables=1, value_bytes=10)
    tables = Size(bench.scaled(1_000), columns=5, tables=max(2, bench.scaled(100)), value_bytes=10)
    values = Size(bench.scaled(1_000), columns=1, tables=1, value_bytes=20_000)
    return {"rows": (rows, replace(rows, rows=10 * rows.rows)),
            "columns": (columns, replace(columns, columns=10 * columns.columns)),
            "tables": (tables, replace(tables, tables=10 * tables.tables)),
            "value size": (values, replace(values, value_bytes=10 * values.value_bytes))}


def scale(bench: Bench) -> Iterator[Comparison]:
    for dimension, sizes in dimensions(bench).items():
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            usual, tenfold = (Input(bench, size, Path(folder, str(number))) for number, size in enumerate(sizes))
            for command in COMMANDS:
                small, large = bench.race({f"{command}, usual {dimension}": usual.contender(command),
                                           f"{command}, ten times the {dimension}": tenfold.contender(command)}, 3)
                title = f"at ten times the {dimension}, {command}"
                most = 20 if dimension == "tables" else 12.5
                yield Comparison(f"Time {title}", Measure.COST, large, small, at_most=most)
                yield Comparison(f"Peak memory {title}", Measure.MEMORY, large, at_most=128)
