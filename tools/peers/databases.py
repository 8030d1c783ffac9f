"""Database servers that Debezium can read, and its connectors' settings for them."""

import os
import secrets
import shutil
import subprocess
import zlib
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from benchmark.cluster import Cluster, free_port, psql
from benchmark.process import Command, Failure, run, words

from .connect import Settings
from .service import PATIENCE_SECONDS, Service


def feed(client: Command, script: str) -> str:
    done = subprocess.run(words(client), input=script.encode(), capture_output=True, timeout=PATIENCE_SECONDS)
    if done.returncode != 0:
        complaint = done.stderr.decode(errors="replace")[-1000:]
        raise Failure(f"{client[0]} ended with status {done.returncode}: {complaint}")
    return done.stdout.decode(errors="backslashreplace")


class Postgres:
    kind = "postgres"

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def url(self, database: str) -> str:
        return self._cluster.url(database)

    def create(self, database: str) -> None:
        self.sql("postgres", f"CREATE DATABASE {database}")

    def sql(self, database: str, script: str) -> str:
        return feed(psql(self.url(database)), f"SET client_encoding = UTF8; SET TIME ZONE 'UTC'; {script}")

    def topic(self, database: str, table: str) -> str:
        return f"{database}.public.{table}"

    def connector(self, database: str) -> Settings:
        address = urlsplit(self.url(database))
        return {"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "topic.prefix": database,
                "database.hostname": address.hostname, "database.port": address.port,
                "database.user": address.username, "database.password": address.password,
                "database.dbname": address.path[1:], "plugin.name": "pgoutput", "slot.name": database}


class Mysql(Service):
    """MySQL from the folder that ROWHOOK_TEST_MYSQL_BIN names, or Debian's MariaDB."""

    def __init__(self, folder: Path, kind: Literal["mysql", "mariadb"]) -> None:
        self.kind = kind
        self._port, self._password = free_port(), secrets.token_hex(16)
        options = ["--no-defaults", f"--datadir={folder}/{kind}", f"--tmpdir={folder}", "--skip-name-resolve",
                   "--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0",
                   "--character-set-server=utf8mb4", *(["--user=root"] if os.geteuid() == 0 else [])]
        if kind == "mysql":
            program = f"{os.environ['ROWHOOK_TEST_MYSQL_BIN']}/mysqld"
            options += ["--innodb-redo-log-capacity=32M", "--innodb-flush-method=nosync", "--skip-innodb-doublewrite"]
            run([program, *options, "--initialize-insecure"])
            # The X protocol would listen on every address.
            options += ["--skip-mysqlx", "--gtid-mode=ON", "--enforce-gtid-consistency"]
        else:
            program = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
            options += ["--innodb-log-file-size=16M", "--debug-no-sync"]
            run(["mariadb-install-db", *options, "--skip-test-db"])
            options += ["--binlog-format=ROW"]
        (folder / f"{kind}.sql").write_text(
            f"CREATE USER IF NOT EXISTS peer@'127.0.0.1' IDENTIFIED BY '{self._password}';\n"
            "GRANT ALL ON *.* TO peer@'127.0.0.1';\n")
        super().__init__(kind, folder, [
            program, *options, "--bind-address=127.0.0.1", f"--port={self._port}", f"--socket={folder}/{kind}.socket",
            f"--init-file={folder}/{kind}.sql", "--default-time-zone=+00:00", "--log-bin=binlog", "--server-id=1"])
        self._client = ["mariadb", "--no-defaults", "--host=127.0.0.1", f"--port={self._port}", "--user=peer",
                        f"--password={self._password}", "--default-character-set=utf8mb4", "--batch",
                        "--skip-column-names"]

    def is_ready(self) -> bool:
        return subprocess.run([*self._client, "--execute=SELECT 1"], capture_output=True).returncode == 0

    def url(self, database: str) -> str:
        return f"{self.kind}://peer:{self._password}@127.0.0.1:{self._port}/{database}"

    def create(self, database: str) -> None:
        self.sql("mysql", f"CREATE DATABASE {database}")

    def sql(self, database: str, script: str) -> str:
        return feed([*self._client, database], script).replace("\t", "|")

    def topic(self, database: str, table: str) -> str:
        return f"{database}.{database}.{table}"

    def connector(self, database: str) -> Settings:
        name = {"mysql": "mysql.MySqlConnector", "mariadb": "mariadb.MariaDbConnector"}[self.kind]
        return {"connector.class": f"io.debezium.connector.{name}", "topic.prefix": database,
                "database.hostname": "127.0.0.1", "database.port": self._port, "database.user": "peer",
                "database.password": self._password, "database.include.list": database,
                "database.server.id": zlib.crc32(database.encode()) // 2 + 2, "include.schema.changes": False,
                "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
                "schema.history.internal.file.filename": self.folder / f"{database}.history",
                "schema.history.internal.store.only.captured.databases.ddl": True}


Database = Postgres | Mysql
