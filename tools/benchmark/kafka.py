"""From Kafka to PostgreSQL, with upserts and a mask, against Debezium's JDBC sink."""

import functools
import re
import secrets
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from peers.broker import Broker
from peers.connect import Connect, Encoding, converters
from peers.databases import Postgres
from peers.registry import Registry

from .cluster import Cluster, Session, cluster, sql
from .process import Failure, wait_until
from .replication import TABLE, digest, insert, oltp_function, poll_for, target_at
from .rounds import Bench, Comparison, Measure, Sample
from .workloads import COLUMNS, Settings, Workload, definition, oltp, write_configuration

# The sink's UNNEST statements fail on a timestamp with no zone.
ZONED_TABLE = TABLE.replace(COLUMNS["placed"], "timestamptz")
ZONED_COLUMNS = COLUMNS | {"placed": "timestamptz"}
PARTITIONS = 4
MASK = "***"
ENCODINGS: dict[Encoding, str] = {"json": "JSON with schemas", "bare json": "JSON", "avro": "Avro"}
# As Kafka's own scripts start Connect.
KAFKA_JVM = ["-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35",
             "-XX:MaxInlineLevel=15", "-Xms256M", "-Xmx2G"]
# So many that each partition ends in some of them.
LAST_ROWS = 64
IS_DONE = f"(SELECT count(*) FROM orders WHERE id < 0) = {LAST_ROWS}"
HAS_BEGUN = "(SELECT max(id) FROM orders) IS NOT NULL"
TRIAL_SECONDS = 3


@dataclass(frozen=True)
class Tuning:
    """The sink needs the schemas, so it cannot read bare JSON."""

    encoding: Encoding = "avro"
    statements: str = "unnest"
    batch: int = 2000
    tasks: int = 2

    def __str__(self) -> str:
        return f"{ENCODINGS[self.encoding]}, {self.statements}, batch {self.batch}, tasks {self.tasks}"

    def settings(self, url: str) -> Settings:
        address = urlsplit(url)
        is_rewritten = str(self.statements == "rewritten").lower()
        return {"tasks.max": self.tasks, "batch.size": self.batch, "consumer.override.max.poll.records": self.batch,
                "consumer.override.max.partition.fetch.bytes": 16 << 20,
                # One statement cannot upsert a key twice.
                "use.reduction.buffer": self.statements != "single",
                "dialect.postgres.unnest.insert.enabled": self.statements == "unnest",
                "connection.url": f"jdbc:postgresql://127.0.0.1:{address.port}{address.path}"
                                  f"?sslmode=disable&reWriteBatchedInserts={is_rewritten}",
                "connection.username": address.username, "connection.password": address.password}


ALTERNATIVES: dict[str, list[Any]] = {
    "encoding": ["json"], "statements": ["single", "rewritten"], "batch": [500, 10_000], "tasks": [1, 4]}


def prefix(encoding: Encoding) -> str:
    return encoding.split()[0]


def topic(encoding: Encoding) -> str:
    return f"{prefix(encoding)}.public.orders"


@dataclass(frozen=True)
class Backlog:
    messages: int
    loaded: int
    digest: str

    def applied(self, url: str) -> int:
        """About how many messages a target has taken. After the loaded rows, every fourth is an insert."""
        rows = int(sql(url, "SELECT count(*) FROM orders"))
        return rows + 3 * max(0, rows - self.loaded)


def capture(bench: Bench, broker: Broker, registry: Registry, workload: Workload) -> Backlog:
    """Has Debezium put the workload into a topic for each encoding. The rows that it starts with come as inserts."""
    messages = workload.loaded + workload.changes + LAST_ROWS
    with cluster(bench.folder.parent, wal_level="logical") as server, Connect(broker.folder, broker) as connect:
        source = server.url()
        sql(source, "CREATE PUBLICATION bench FOR ALL TABLES",
            *(f"SELECT pg_create_logical_replication_slot('{prefix(each)}', 'pgoutput')" for each in ENCODINGS))
        sql(source, ZONED_TABLE, insert(1, workload.loaded), oltp_function(workload.loaded, workload.customers),
            "SET synchronous_commit = off", "SELECT setseed(0.5)",
            f"DO $$ BEGIN FOR i IN 1..{workload.changes // 4} LOOP PERFORM oltp(); COMMIT; END LOOP; END $$",
            "RESET synchronous_commit",
            f"INSERT INTO orders SELECT -n, 0, 'new', 0, '', '2024-03-01' FROM generate_series(1, {LAST_ROWS}) n")
        for encoding in ENCODINGS:
            broker.create(topic(encoding), PARTITIONS)
            connect.add(prefix(encoding), {
                **Postgres(server).connector("postgres"), **converters(encoding, registry.own_url),
                "topic.prefix": prefix(encoding), "slot.name": prefix(encoding), "publication.name": "bench",
                "snapshot.mode": "no_data", "producer.override.batch.size": 512 << 10,
                "producer.override.linger.ms": 100, "producer.override.compression.type": "lz4"})
        for encoding in ENCODINGS:
            connect.await_that(lambda: broker.count(topic(encoding)) >= messages, f"{topic(encoding)} to fill")
        return Backlog(messages, workload.loaded, digest(source, f"'{MASK}'::varchar"))


@dataclass(frozen=True)
class Contest:
    bench: Bench
    broker: Broker
    registry: Registry
    connect: Connect
    target: Cluster
    backlog: Backlog

    @contextmanager
    def empty_target(self) -> Iterator[str]:
        with self.target.database() as url:
            sql(url, ZONED_TABLE, "CHECKPOINT")
            yield url

    def check(self, url: str) -> None:
        if (found := digest(url)) != self.backlog.digest:
            raise Failure(f"wrong rows: the target has {found or 'none'}, not {self.backlog.digest}")

    def servers_cpu_seconds(self) -> float:
        return self.broker.cpu_seconds() + self.target.cpu_seconds()

    def rowhook(self, encoding: Encoding) -> Sample:
        """The whole process is timed, since its first burst can be a large part of the backlog."""
        source: dict[str, object] = {"type": "kafka", "brokers": [self.broker.address], "topics": [topic(encoding)]}
        if encoding == "avro":
            source["registry"] = {"url": self.registry.url}
        table: dict[str, object] = {"mapping": "adaptive",
                                    "exits": [{"stock": "mask", "params": {"columns": {"email": "redact"}}}]}
        if encoding == "bare json":
            table["schema"] = definition(has_base64=True, types=ZONED_COLUMNS)
        with self.empty_target() as url:
            configuration = write_configuration(self.bench.folder, {"source": source, "target": target_at(url)}, table)
            cpu_before = self.servers_cpu_seconds()
            usage = self.bench.build.measure([self.bench.build.rowhook, "run", configuration])
            cpu_seconds = self.servers_cpu_seconds() - cpu_before + usage.cpu_seconds
            self.check(url)
        return Sample(self.backlog.messages, usage.seconds, cpu_seconds, usage.peak_mib)

    def await_rows(self, session: Session, condition: str) -> None:
        def holds() -> bool:
            if session.holds(condition, after=poll_for(condition)):
                return True
            self.connect.check()
            return False
        wait_until(holds, "the sink's rows")

    @contextmanager
    def sinking(self, tuning: Tuning, url: str) -> Iterator[Session]:
        """Enters once the first row is visible. A new name makes a new consumer group, which reads from the start."""
        name = f"sink-{secrets.token_hex(4)}"
        self.connect.add(name, {
            "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector", "topics": topic(tuning.encoding),
            "insert.mode": "upsert", "primary.key.mode": "record_key", "collection.name.format": "orders",
            "transforms": "flat,mask", "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState",
            "transforms.mask.type": "org.apache.kafka.connect.transforms.MaskField$Value",
            "transforms.mask.fields": "email", "transforms.mask.replacement": MASK,
            **converters(tuning.encoding, self.registry.own_url), **tuning.settings(url)})
        with closing(Session(url)) as session:
            self.await_rows(session, HAS_BEGUN)
            yield session
            self.connect.remove(name)

    def sink(self, tuning: Tuning) -> Sample:
        with self.empty_target() as url:
            with self.sinking(tuning, url) as session:
                started, cpu_before = time.monotonic(), self.servers_cpu_seconds() + self.connect.cpu_seconds()
                self.await_rows(session, IS_DONE)
                seconds = time.monotonic() - started
                cpu_seconds = self.servers_cpu_seconds() + self.connect.cpu_seconds() - cpu_before
            self.check(url)
        (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.connect.pid}/status").read_text())
        return Sample(self.backlog.messages, seconds, cpu_seconds, int(peak_kib) / 1024)

    def trial(self, tuning: Tuning) -> float:
        """Changes a second, over the first seconds of the backlog."""
        with self.empty_target() as url, self.sinking(tuning, url) as session:
            started, before = time.monotonic(), self.backlog.applied(url)
            while time.monotonic() - started < TRIAL_SECONDS and not session.holds(IS_DONE):
                time.sleep(0.1)
            rate = (self.backlog.applied(url) - before) / (time.monotonic() - started)
        print(f"  the sink with {tuning}: {rate:,.0f} changes/s", file=sys.stderr)
        return rate

    def best_tuning(self) -> Tuning:
        """Tries one setting after another, each with the best of those before it."""
        best = Tuning()
        # The JVM compiles its hot code meanwhile.
        self.sink(best)
        self.trial(replace(best, encoding="json"))
        trial = functools.cache(self.trial)
        for setting, values in ALTERNATIVES.items():
            best = max([best, *(replace(best, **{setting: value}) for value in values)], key=trial)
        return best


def kafka(bench: Bench) -> Iterator[Comparison]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=bench.folder)))
        broker, registry = stack.enter_context(Broker(folder)), stack.enter_context(Registry(folder))
        workload = replace(oltp(bench, 40_000), loaded=max(200, bench.scaled(40_000)))
        backlog = capture(bench, broker, registry, workload)
        contest = Contest(bench, broker, registry, stack.enter_context(Connect(folder, broker, "sink", KAFKA_JVM)),
                          stack.enter_context(cluster(bench.folder.parent)), backlog)
        contenders = {f"rowhook, {name}": functools.partial(contest.rowhook, each) for each, name in ENCODINGS.items()}
        if bench.has_rivals:
            tuning = contest.best_tuning()
            contenders[f"JDBC sink: {tuning}"] = functools.partial(contest.sink, tuning)
        with_schemas, bare, avro, *rivals = bench.race(contenders, 3)
    for name, runs in zip(ENCODINGS.values(), (with_schemas, bare, avro)):
        for rival in rivals:
            yield Comparison(f"Kafka, {name}, against the JDBC sink", Measure.SPEED, runs, rival, at_least=3)
        yield Comparison(f"Kafka, {name}, memory", Measure.MEMORY, runs, at_most=200)
    for name, runs in ("JSON with schemas", with_schemas), ("JSON", bare):
        yield Comparison(f"Kafka, Avro against {name}", Measure.SPEED, avro, runs, at_least=1)
