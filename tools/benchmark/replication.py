"""Histories in a source cluster, and the two ways to carry them to a target cluster."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass

from .cluster import Cluster, Session, cluster, sql
from .process import Failure, Usage, wait_until
from .rounds import Bench
from .workloads import COLUMNS, CUSTOMERS, Settings, Workload, definition, write_configuration

TABLE = (f"CREATE TABLE orders ({', '.join(f'{name} {type_}' for name, type_ in COLUMNS.items())}, PRIMARY KEY (id)) "
         "WITH (autovacuum_enabled = off)")
MASKED = "overlay(email PLACING '****' FROM 1)"
TRIGGER = """
    CREATE FUNCTION mask() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN NEW.email := overlay(NEW.email PLACING '****' FROM 1); RETURN NEW; END $$;
    CREATE TRIGGER mask BEFORE INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION mask();
    ALTER TABLE orders ENABLE ALWAYS TRIGGER mask"""
HAS_MARKER = "EXISTS (SELECT FROM orders WHERE id = 0)"
# No other row has this customer, so a table of sums shows the marker too.
MARKER_CUSTOMER = 99_999
MARKER = f"INSERT INTO orders VALUES (0, {MARKER_CUSTOMER}, 'new', 0, 'marker@example.com', '2024-03-01')"


def poll_for(condition: str) -> str:
    """The server polls, for up to a second: a query from outside every 5 ms would take an eighth of a core from the
    contenders. Each commit lets go of a snapshot that would keep dead rows from being pruned."""
    return f"""SET enable_seqscan = off;
        DO $$ BEGIN FOR i IN 1..200 LOOP EXIT WHEN {condition}; PERFORM pg_sleep(0.005); COMMIT; END LOOP; END $$"""


def first_amount(key: str) -> str:
    return f"{key} * 104729 % 500000 / 100.0"


def new_rows(first: int | str, last: int | str, customers: int) -> str:
    return f"""SELECT n, n * 7919 % {customers}, 'new', ({first_amount('n')})::numeric(12,2),
               'customer' || n * 7919 % {customers} || '@example.com',
               timestamp '2024-03-01' + n * interval '123457 microseconds'
        FROM generate_series(({first})::bigint, {last}) n"""


def insert(first: int | str, last: int | str, customers: int = CUSTOMERS) -> str:
    return f"INSERT INTO orders {new_rows(first, last, customers)}"


def oltp_function(loaded: int, customers: int) -> str:
    """Each update has a range of ids to itself, so that concurrent transactions cannot deadlock."""
    hot, middle = 100, (100 + loaded) // 2
    updates = "".join(f"""
        chosen := {low} + floor(random() * {high - low + 1});
        UPDATE orders SET status = 'paid', amount = amount + 1.25 WHERE id = chosen;"""
                      for low, high in ((hot + 1, middle), (middle + 1, loaded), (1, hot)))
    return f"""CREATE SEQUENCE ids START {loaded + 1};
        CREATE FUNCTION oltp() RETURNS void LANGUAGE plpgsql AS $$
        DECLARE chosen bigint := nextval('ids');
        BEGIN {insert('chosen', 'chosen', customers)}; {updates} END $$"""


def digest(url: str, email: str = "email") -> str:
    row = ", ".join(email if name == "email" else name for name in COLUMNS)
    return sql(url, f"SELECT count(*) || ' rows that hash to ' || sum(hash_record_extended(({row}), 0)) FROM orders")


def load(url: str, workload: Workload) -> None:
    sql(url, TABLE, insert(1, workload.loaded, workload.customers),
        *(["VACUUM (FREEZE, ANALYZE) orders"] if workload.loaded else []))


class History:
    """A source database. Its own slot stays at the start, and each run reads a copy."""

    def __init__(self, url: str, workload: Workload) -> None:
        self.url = url
        self.workload = workload
        self.is_untouched = f"id BETWEEN 1 AND {workload.loaded} AND status = 'new'"
        self._digests: dict[bool, str] = {}
        load(url, workload)
        self._slot = sql(url, oltp_function(workload.loaded, workload.customers),
                         "CREATE PUBLICATION bench FOR TABLE orders",
                         "SELECT slot_name FROM pg_create_logical_replication_slot(current_database(), 'pgoutput')")

    def build_backlog(self) -> None:
        changes = self.workload.changes
        if self.workload.shape == "bulk":
            loop = f"FOR i IN 1..{changes} BY 1000 LOOP {insert('i', f'least(i + 999, {changes})')}"
        else:
            loop = f"FOR i IN 1..{changes // 4} LOOP PERFORM oltp()"
        # Nothing is timed yet, and the marker's commit flushes it all.
        sql(self.url, "SET synchronous_commit = off", "SELECT setseed(0.5)",
            f"DO $$ BEGIN {loop}; COMMIT; END LOOP; END $$", "RESET synchronous_commit", MARKER, "CHECKPOINT")

    @contextmanager
    def slot_copy(self) -> Iterator[str]:
        yield sql(self.url, f"SELECT slot_name FROM pg_copy_logical_replication_slot('{self._slot}', 'reader')")
        with closing(Session(self.url)) as session:
            wait_until(lambda: session.holds("NOT bool_or(active) FROM pg_replication_slots"), "the reader to leave")
        sql(self.url, "SELECT pg_drop_replication_slot('reader')")

    def check(self, target_url: str, is_masked: bool) -> None:
        """Every contender is held to the source's rows, with the hook on each row that a change has touched."""
        if is_masked not in self._digests:
            email = f"CASE WHEN {self.is_untouched} THEN email ELSE {MASKED} END" if is_masked else "email"
            self._digests[is_masked] = digest(self.url, email)
        if (found := digest(target_url)) != self._digests[is_masked]:
            raise Failure(f"wrong rows: the target has {found or 'none'}, not {self._digests[is_masked]}")


@dataclass
class Carrier:
    """A replication that is under way. `usage` is that of rowhook's own process, once it has ended."""

    started: float
    has_ended: Callable[[], bool]
    usage: Usage | None = None


@dataclass(frozen=True)
class Method:
    """`carry` takes the source's URL, the slot and the target's URL. `check` replaces the history's own."""

    carry: Callable[[str, str, str], AbstractContextManager[Carrier]]
    is_masked: bool
    check: Callable[[History, str], None] | None = None


def built_in(has_trigger: bool) -> Method:
    @contextmanager
    def carry(source: str, slot: str, target: str) -> Iterator[Carrier]:
        sql(target, *([TRIGGER] if has_trigger else []),
            f"CREATE SUBSCRIPTION bench CONNECTION '{source}' PUBLICATION bench "
            f"WITH (enabled = false, create_slot = false, copy_data = false, slot_name = {slot})")
        sql(target, "ALTER SUBSCRIPTION bench ENABLE")
        yield Carrier(time.monotonic(), has_ended=lambda: False)
        sql(target, "ALTER SUBSCRIPTION bench DISABLE", "ALTER SUBSCRIPTION bench SET (slot_name = NONE)",
            "DROP SUBSCRIPTION bench")
    return Method(carry, has_trigger)


def target_at(url: str) -> Settings:
    scheme, _, path = url.partition(":")
    if scheme == "sqlite":
        return {"type": scheme, "path": path}
    return {"type": "postgres" if scheme == "postgresql" else scheme, "url": url}


def rowhook(bench: Bench, command: str, table: Settings = {}) -> Method:
    @contextmanager
    def carry(source: str, slot: str, target: str) -> Iterator[Carrier]:
        configuration = write_configuration(
            bench.folder,
            {"source": {"type": "postgres", "url": source, "publication": "bench", "slot": slot,
                        "initial_refresh": False},
             "target": target_at(target)},
            {"schema": definition(has_base64=False), "exits": [bench.build.exit("mask")], **table})
        started = time.monotonic()
        with bench.build.start([bench.build.rowhook, command, configuration]) as program:
            carrier = Carrier(started, program.has_ended)
            yield carrier
            carrier.usage = program.stop() if command == "daemon" else program.finish()
    return Method(carry, is_masked=True)


@dataclass(frozen=True)
class Servers:
    source: Cluster
    target: Cluster

    def cpu_seconds(self) -> float:
        return self.source.cpu_seconds() + self.target.cpu_seconds()

    @contextmanager
    def history(self, workload: Workload, database: str = "postgres") -> Iterator[History]:
        with self.source.database(database) as url:
            yield History(url, workload)
            sql(url, "SELECT pg_drop_replication_slot(current_database())")

    @contextmanager
    def checked_target(self, history: History, method: Method) -> Iterator[str]:
        with self.target.database() as url:
            load(url, history.workload)
            sql(url, "CHECKPOINT")
            yield url
            if method.check:
                method.check(history, url)
            else:
                history.check(url, method.is_masked)


@contextmanager
def servers(bench: Bench, **source_settings: str) -> Iterator[Servers]:
    # Beside the benchmark's own folder, which the servers' user may not enter.
    with ExitStack() as stack:
        yield Servers(stack.enter_context(cluster(bench.folder.parent, wal_level="logical", **source_settings)),
                      stack.enter_context(cluster(bench.folder.parent)))
