"""The databases that the hooks write to. Each makes a hook's tables, and reads them back as text."""

import secrets
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol

from ..cluster import Cluster, as_owner, free_port, sql
from ..process import Failure, cpu_seconds_of, run, wait_until, words
from ..sqlite import PRAGMAS, settle
from .catalog import Table


class Target(Protocol):
    def filled(self, tables: Sequence[Table], source: str) -> AbstractContextManager[str]:
        """Gives the URL of a database with the tables' first rows on disk. The source can compute those."""

    def rows(self, query: str) -> str:
        """As psql prints them."""

    def cpu_seconds(self) -> float:
        """Of its server."""


def create(table: Table, types: Mapping[str, str] = {}) -> str:
    columns = ", ".join(f"{name} {types.get(type_, type_)}" for name, type_ in table.columns.items())
    return f"CREATE TABLE {table.name} ({columns}, PRIMARY KEY ({table.key}))"


class Postgres:
    def __init__(self, server: Cluster) -> None:
        self._server = server

    @contextmanager
    def filled(self, tables: Sequence[Table], source: str) -> Iterator[str]:
        with self._server.database() as url:
            for table in tables:
                sql(url, f"{create(table)} WITH (autovacuum_enabled = off)", f"INSERT INTO {table.name} {table.start}",
                    f"VACUUM (FREEZE, ANALYZE) {table.name}")
            sql(url, "CHECKPOINT")
            yield url

    def rows(self, query: str) -> str:
        return sql(self._server.url(), query)

    def cpu_seconds(self) -> float:
        return self._server.cpu_seconds()


def first_rows(table: Table, source: str) -> str:
    """Separated by tabs, with \\N for NULL."""
    return sql(source, f"COPY ({table.start}) TO STDOUT")


class Sqlite:
    # Those of the tables that rowhook creates. INTEGER makes a key of one column the rowid.
    TYPES = {"bigint": "INTEGER", "numeric(12,2)": "DECIMAL_TEXT(12,2)", "numeric(18,2)": "DECIMAL_TEXT(18,2)",
             "timestamp(6)": "TIMESTAMP_TEXT", "timestamptz": "TIMESTAMPTZ_TEXT"}

    def __init__(self, folder: Path) -> None:
        self._path = folder / "hooks.db"

    @contextmanager
    def filled(self, tables: Sequence[Table], source: str) -> Iterator[str]:
        with closing(sqlite3.connect(self._path)) as connection:
            connection.executescript(PRAGMAS)
            for table in tables:
                connection.execute(create(table, self.TYPES))
                values = ", ".join([r"nullif(?, '\N')"] * len(table.columns))
                connection.executemany(f"INSERT INTO {table.name} VALUES ({values})",
                                       (line.split("\t") for line in first_rows(table, source).splitlines()))
            connection.commit()
        settle(self._path)
        try:
            yield f"sqlite:{self._path}"
        finally:
            for path in self._path.parent.glob(f"{self._path.name}*"):
                path.unlink()

    def rows(self, query: str) -> str:
        return run(["sqlite3", "-batch", "-init", "/dev/null", self._path, query])

    def cpu_seconds(self) -> float:
        return 0


class Mariadb:
    TYPES = {"text": "LONGTEXT", "timestamp(6)": "DATETIME(6)",
             "timestamptz": "DATETIME(6) COMMENT 'rowhook:timestamptz'"}

    def __init__(self, process: int, folder: Path, port: int, password: str) -> None:
        self._process = process
        self._folder = folder
        self._url = f"mariadb://bench:{password}@127.0.0.1:{port}/bench?ssl-mode=disabled"
        self._client = ["mariadb", "--no-defaults", "--host=127.0.0.1", f"--port={port}", "--user=bench",
                        f"--password={password}", "--batch", "--skip-column-names", "--local-infile", "--execute"]

    def answers(self) -> bool:
        return subprocess.run([*self._client, "SELECT 1"], capture_output=True).returncode == 0

    @contextmanager
    def filled(self, tables: Sequence[Table], source: str) -> Iterator[str]:
        run([*self._client, "CREATE DATABASE bench CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin"])
        for table in tables:
            (self._folder / "rows").write_text(first_rows(table, source) + "\n")
            # FOR EXPORT writes the table's pages out, as a checkpoint does.
            self.rows(f"{create(table, self.TYPES)}; LOAD DATA LOCAL INFILE '{self._folder}/rows' INTO TABLE "
                      f"{table.name}; ANALYZE TABLE {table.name}; FLUSH TABLES {table.name} FOR EXPORT; UNLOCK TABLES")
        yield self._url
        run([*self._client, "DROP DATABASE bench"])

    def rows(self, query: str) -> str:
        return run([*self._client, f"USE bench; {query}"]).replace("\tNULL", "\t").replace("\t", "|")

    def cpu_seconds(self) -> float:
        return cpu_seconds_of(self._process)


@contextmanager
def mariadb_server(parent: Path) -> Iterator[Mariadb]:
    """A throwaway server on loopback, with MariaDB's defaults for memory and durability."""
    program = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    if not program:
        raise Failure("MariaDB is not installed; run tools/install-packages bench")
    with tempfile.TemporaryDirectory(prefix="rowhook-bench-", dir=parent) as name:
        folder, port, password = Path(name), free_port(), secrets.token_hex(16)
        (folder / "init.sql").write_text(f"GRANT ALL ON *.* TO bench@'127.0.0.1' IDENTIFIED BY '{password}';\n")
        owner = as_owner(folder)
        options = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--skip-name-resolve"]
        run([*owner, "mariadb-install-db", *options, "--skip-test-db", "--debug-no-sync"])
        command = [*owner, program, *options, "--bind-address=127.0.0.1", f"--port={port}",
                   f"--socket={folder}/socket", f"--init-file={folder}/init.sql"]
        with open(folder / "log", "w") as log:
            server = subprocess.Popen(words(command), stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=folder)
        try:
            target = Mariadb(server.pid, folder, port, password)
            try:
                wait_until(target.answers, "MariaDB to start", lambda: server.poll() is not None, pause=0.1)
            except Failure as failure:
                last_lines = (folder / "log").read_text(errors="replace").splitlines()[-3:]
                raise Failure("\n  ".join([f"{failure}. Its log ends:", *last_lines])) from None
            yield target
        finally:
            server.kill()
            server.wait()
