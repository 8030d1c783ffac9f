"""The groups that load a table from PostgreSQL into PostgreSQL."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .cluster import Session, sql
from .process import Command, Failure, Measured, wait_until
from .replication import MASKED, TABLE, TRIGGER, Servers, digest, insert, servers
from .rounds import Bench, Comparison, Contender, Measure, Sample
from .workloads import definition, write_configuration

BEATS = "CREATE TABLE beats (id int PRIMARY KEY)"
BETWEEN_BEATS = 0.05


def await_row(session: Session, table: str, key: int, program: Measured | None = None) -> None:
    """The server polls, since a query from outside every 5 ms would take an eighth of a core."""
    is_there = f"EXISTS (SELECT FROM {table} WHERE id = {key})"
    loop = (f"SET enable_seqscan = off; DO $$ BEGIN FOR i IN 1..200 LOOP EXIT WHEN {is_there}; "
            "PERFORM pg_sleep(0.005); COMMIT; END LOOP; END $$")
    wait_until(lambda: session.holds(is_there, after=loop), f"a row of {table}",
               lambda: program is not None and program.has_ended())


class Loads:
    """A source with a full table."""

    def __init__(self, bench: Bench, pair: Servers, source: str, rows: int) -> None:
        self._bench, self._pair, self._source, self._rows = bench, pair, source, rows
        sql(source, TABLE, insert(1, rows), "VACUUM (FREEZE, ANALYZE) orders", BEATS,
            "CREATE PUBLICATION bench FOR TABLE orders, beats", "CHECKPOINT")
        self._digest = digest(source, MASKED)

    @contextmanager
    def _target(self) -> Iterator[str]:
        with self._pair.target.database() as url:
            sql(url, TABLE, BEATS, "CHECKPOINT")
            yield url
            if (found := digest(url)) != self._digest:
                raise Failure(f"wrong rows: the target has {found or 'none'}, not {self._digest}")
        with closing(Session(self._source)) as session:
            wait_until(lambda: session.holds("NOT EXISTS (SELECT FROM pg_replication_slots WHERE active)"),
                       "the reader to leave")
        sql(self._source, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots", "TRUNCATE beats")

    def _configure(self, target: str, has_beats: bool) -> Path:
        return write_configuration(
            self._bench.folder,
            {"source": {"type": "postgres", "url": self._source, "publication": "bench"},
             "target": {"type": "postgres", "url": target}},
            {"schema": definition(has_base64=False), "exits": [self._bench.build.exit("mask")]},
            [{"source": "beats"}] if has_beats else [])

    def built_in(self) -> Sample:
        with self._target() as target, closing(Session(target)) as session:
            sql(target, TRIGGER)
            cpu_before, started = self._pair.cpu_seconds(), time.monotonic()
            sql(target, f"CREATE SUBSCRIPTION bench CONNECTION '{self._source}' PUBLICATION bench")
            await_row(session, "orders", self._rows)
            sample = Sample(self._rows, time.monotonic() - started, self._pair.cpu_seconds() - cpu_before, None)
            sql(target, "DROP SUBSCRIPTION bench")
        return sample

    def rowhook(self) -> Sample:
        build = self._bench.build
        with self._target() as target, closing(Session(target)) as session:
            command: Command = [build.rowhook, "run", self._configure(target, has_beats=False)]
            cpu_before, started = self._pair.cpu_seconds(), time.monotonic()
            with build.start(command) as program:
                await_row(session, "orders", self._rows, program)
                seconds, cpu_seconds = time.monotonic() - started, self._pair.cpu_seconds() - cpu_before
                usage = program.finish()
        return Sample(self._rows, seconds, cpu_seconds + usage.cpu_seconds, usage.peak_mib)

    def beside(self, refreshes: bool) -> Contender:
        """Times a beat through another table, again and again, for as long as the rows are loaded."""
        build = self._bench.build

        def contend() -> Sample:
            with self._target() as target, closing(Session(target)) as reader, closing(Session(self._source)) as writer:
                configuration = self._configure(target, has_beats=True)
                lags: list[float] = []

                def beat() -> None:
                    began = time.monotonic()
                    writer.holds("true", after=f"INSERT INTO beats VALUES ({len(lags)})")
                    await_row(reader, "beats", len(lags), daemon)
                    lags.append(1000 * (time.monotonic() - began))
                    time.sleep(BETWEEN_BEATS)

                with build.start([build.rowhook, "daemon", configuration]) as daemon:
                    started = time.monotonic()
                    if refreshes:
                        await_row(reader, "orders", self._rows, daemon)
                        started = time.monotonic()
                        with build.start([build.rowhook, "refresh", configuration, "--table", "orders"]) as refresh:
                            while not refresh.has_ended():
                                beat()
                            usage = refresh.finish()
                    while not reader.holds(f"EXISTS (SELECT FROM orders WHERE id = {self._rows})"):
                        beat()
                    seconds = time.monotonic() - started
                    # The stream may go back for the table once it is loaded.
                    while time.monotonic() - started < seconds + min(2, 2 * self._bench.scale) or not lags:
                        beat()
                    usage = max(daemon.stop(), usage, key=lambda each: each.peak_mib) if refreshes else daemon.stop()
            return Sample(self._rows, seconds, usage.cpu_seconds, usage.peak_mib, worst_ms=max(lags))
        return contend


def load(bench: Bench) -> Iterator[Comparison]:
    with servers(bench) as pair, pair.source.database() as source:
        loads = Loads(bench, pair, source, bench.scaled(2_000_000))
        theirs, ours = bench.race({"built-in, trigger": loads.built_in, "rowhook": loads.rowhook}, 3)
    yield Comparison("First load, against built-in with a trigger", Measure.SPEED, ours, theirs, at_least=1.5)


def beside(bench: Bench) -> Iterator[Comparison]:
    with servers(bench) as pair, pair.source.database() as source:
        loads = Loads(bench, pair, source, bench.scaled(5_000_000))
        everyone = bench.race({"a first load": loads.beside(False), "a refresh": loads.beside(True)}, 1)
    for runs in everyone:
        yield Comparison(f"Worst lag of another table beside {runs.name}", Measure.WORST_LAG, runs, at_most=2000)
        yield Comparison(f"Peak memory in {runs.name}", Measure.MEMORY, runs, at_most=200)
