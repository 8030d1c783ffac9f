"""What happens to the daemon and its servers. Only the reload sends it a signal."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..cluster import Cluster, sql
from ..process import Failure
from .daemon import Daemon
from .source import Source

OUTAGE_SECONDS = 4


@dataclass
class Site:
    daemon: Daemon
    source: Source
    target: Cluster
    round: int = 0

    def await_same(self, query: str) -> None:
        """For a query whose answer pgbench does not change."""
        expected = self.source.sql(query)

        def has_followed() -> bool:
            try:
                return sql(self.target.url(), query) == expected
            except Failure:
                # It does not have the table or the column yet.
                return False

        self.daemon.wait_for(has_followed, f"the target to give {expected} for `{query}`")


def take_down(server: Cluster, is_clean: bool) -> None:
    server.stop(is_clean)
    time.sleep(OUTAGE_SECONDS)
    server.start_again()


def take_source_down(site: Site, is_clean: bool) -> None:
    take_down(site.source.primary, is_clean)
    site.source.start_pgbench()


def make_target_read_only(site: Site) -> None:
    setting = "default_transaction_read_only"
    sql(site.target.url(), f"ALTER SYSTEM SET {setting} = on", "SELECT pg_reload_conf()")
    time.sleep(OUTAGE_SECONDS)
    sql(site.target.url(), f"SET {setting} = off", f"ALTER SYSTEM RESET {setting}", "SELECT pg_reload_conf()")


def promote_standby(site: Site) -> None:
    site.source.end_primary(site.daemon, is_clean=site.round % 2 == 0)
    time.sleep(OUTAGE_SECONDS)
    site.source.promote()


def add_and_rename_column(site: Site) -> None:
    first, second = f"added_{site.round}", f"renamed_{site.round}"
    site.source.sql(f"ALTER TABLE pgbench_tellers ADD {first} integer DEFAULT 7",
                    f"UPDATE pgbench_tellers SET {first} = tid WHERE tid > 5")
    site.await_same(f"SELECT sum({first}) FROM pgbench_tellers")
    site.source.sql(f"ALTER TABLE pgbench_tellers RENAME {first} TO {second}",
                    f"UPDATE pgbench_tellers SET {second} = 100 WHERE tid = 1")
    site.await_same(f"SELECT sum({second}) FROM pgbench_tellers")


def widen_column(site: Site) -> None:
    name = f"widened_{site.round}"
    site.source.sql(f"ALTER TABLE pgbench_branches ADD {name} integer DEFAULT 1")
    site.await_same(f"SELECT sum({name}) FROM pgbench_branches")
    site.source.sql(f"ALTER TABLE pgbench_branches ALTER {name} TYPE bigint",
                    f"UPDATE pgbench_branches SET {name} = 5000000000")
    site.await_same(f"SELECT sum({name}) FROM pgbench_branches")


def add_table(site: Site) -> None:
    name = f"added_{site.round}"
    site.source.sql(f"CREATE TABLE {name} (id integer PRIMARY KEY, n integer); "
                    f"INSERT INTO {name} SELECT id, id FROM generate_series(1, 1000) id",
                    f"UPDATE {name} SET n = 0 WHERE id % 10 = 0")
    site.await_same(f"SELECT sum(n) FROM {name}")


DISTURBANCES: dict[str, Callable[[Site], None]] = {
    "source-restart": lambda site: take_source_down(site, is_clean=True),
    "new-column": add_and_rename_column,
    "target-restart": lambda site: take_down(site.target, is_clean=True),
    "wider-column": widen_column,
    "promotion": promote_standby,
    "new-table": add_table,
    "source-crash": lambda site: take_source_down(site, is_clean=False),
    "target-crash": lambda site: take_down(site.target, is_clean=False),
    "read-only-target": make_target_read_only,
    "reload": lambda site: site.daemon.process.send_signal(signal.SIGHUP),
}
