"""The source: a primary under pgbench, whose place a standby can take."""

from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from ..cluster import cluster, free_port, program, sql, standby
from ..process import Command, run
from .daemon import Daemon, running

# Only a standby heeds the last two, and only PostgreSQL 17 and later know the last.
FAILOVER_SETTINGS = {"wal_level": "logical", "hot_standby_feedback": "on", "sync_replication_slots": "on"}


class Source(ExitStack):
    def __init__(self, folder: Path, rate: int, can_fail_over: bool) -> None:
        super().__init__()
        self._folder = folder
        self._rate = rate
        self._server = self.enter_context(ExitStack())
        self._pgbench = self.enter_context(ExitStack())
        settings = FAILOVER_SETTINGS if can_fail_over else {"wal_level": "logical"}
        self.primary = self._server.enter_context(cluster(folder.parent, **settings))
        self._spare_port = free_port()

    def url_of_both(self) -> str:
        return self.primary.url().replace("@", f"@127.0.0.1:{self._spare_port},")

    def sql(self, *statements: str) -> str:
        return sql(self.primary.url(), *statements)

    def fill(self) -> None:
        run([program("pgbench"), "-iq", self.primary.url()])
        self.sql("ALTER TABLE pgbench_accounts ADD email text",
                 "UPDATE pgbench_accounts SET email = 'user' || aid || '@example.com'",
                 "ALTER TABLE pgbench_history ADD id bigserial PRIMARY KEY", "CREATE PUBLICATION soak FOR ALL TABLES")

    def start_pgbench(self) -> None:
        """In the place of one that has lost its server."""
        self.stop_pgbench()
        command: Command = [program("pgbench"), "-n", "-R", self._rate, "-T", 10**8, self.primary.url()]
        self._pgbench.enter_context(running(command, self._folder / "pgbench.log"))

    def stop_pgbench(self) -> None:
        self._pgbench.close()

    def end_primary(self, daemon: Daemon, is_clean: bool) -> None:
        """Makes a standby with the settings of the manual, and ends the primary once the standby has the slots."""
        with ExitStack() as successor:
            heir = successor.enter_context(
                standby(self.primary, self._folder.parent, self._spare_port, "standby", **FAILOVER_SETTINGS))
            self.sql("ALTER SYSTEM SET synchronized_standby_slots = 'standby'", "SELECT pg_reload_conf()")

            slots = self.sql("SELECT count(*) FROM pg_replication_slots WHERE failover")

            def has_slots() -> bool:
                # The standby keeps a slot once it is past a snapshot record, and a reload wakes the worker that looks.
                self.sql("SELECT pg_log_standby_snapshot()")
                return sql(heir.url(), "SELECT pg_reload_conf()", "SELECT count(*) FROM pg_replication_slots "
                           "WHERE synced AND NOT temporary").split()[-1] == slots

            daemon.wait_for(has_slots, "the standby to have the slots")
            self._spare_port = int(urlsplit(self.primary.url()).port or 0)
            self.primary.stop(is_clean)
            self._server.close()
            self._server.enter_context(successor.pop_all())
        self.primary = heir

    def promote(self) -> None:
        self.sql("SELECT pg_promote()")
        self.start_pgbench()
