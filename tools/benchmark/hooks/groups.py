"""The groups that race the hooks: against triggers, across a network, and into MariaDB and SQLite."""

import itertools
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace

from ..cluster import Session, cluster, sql
from ..postgres_groups import await_marker, own_usage
from ..process import Failure
from ..replication import History, built_in, rowhook
from ..rounds import Bench, Comparison, Contender, Measure, Runs, Sample
from ..workloads import Workload
from .catalog import NAMES, Catalog, Hook, Table
from .network import Route, delayed
from .targets import Mariadb, Postgres, Sqlite, Target, mariadb_server

ROUNDS = 3
MOST_MIB = 200
# Databases differ in how many zeros they print at the end of a fraction.
TRAILING_ZEROS = re.compile(r"\.0+\b|(\.\d*[1-9])0+\b")


def lines(rows: str) -> list[str]:
    return TRAILING_ZEROS.sub(r"\1", rows).splitlines()


class Backlog:
    """A source with a cluster to itself, so that no run reads past another backlog's log."""

    def __init__(self, bench: Bench, stack: ExitStack, workload: Workload, has_old_rows: bool) -> None:
        self.server = stack.enter_context(cluster(bench.folder.parent, wal_level="logical"))
        self.history = History(self.server.url(), workload)
        if has_old_rows:
            sql(self.history.url, "ALTER TABLE orders REPLICA IDENTITY FULL")
        self.history.build_backlog()
        self._expected: dict[str, list[str]] = {}

    def check(self, target: Target, tables: Sequence[Table]) -> None:
        """Every contender is held to the same rows, so a run without its rival is checked as well."""
        for table in tables:
            if table.expected not in self._expected:
                self._expected[table.expected] = lines(sql(self.history.url, table.expected))
            for found, wanted in itertools.zip_longest(lines(target.rows(table.query)), self._expected[table.expected]):
                if found != wanted:
                    raise Failure(f"wrong rows: {table.name} has {found or 'no row'} in place of {wanted or 'no row'}")


class Track:
    """One target, and the backlogs that all runs into it share. A backlog is built when it is first needed."""

    def __init__(self, bench: Bench, stack: ExitStack, target: Target) -> None:
        self._bench = bench
        self._stack = stack
        self._target = target
        self._workload = Workload("oltp", 4 * bench.scaled(100_000), loaded=max(200, bench.scaled(200_000)),
                                  customers=5_000)
        self._backlogs: dict[bool, Backlog] = {}
        self.hook = Catalog(bench.build, self._workload).hook

    def _backlog(self, has_old_rows: bool) -> Backlog:
        if has_old_rows not in self._backlogs:
            self._backlogs[has_old_rows] = Backlog(self._bench, self._stack, self._workload, has_old_rows)
        return self._backlogs[has_old_rows]

    def ours(self, hook: Hook, is_delayed: bool = False) -> Contender:
        backlog = self._backlog(hook.needs_old_rows)
        return lambda: self._run(hook, backlog, is_delayed, is_rival=False)

    def rival(self, hook: Hook, is_delayed: bool = False) -> Contender:
        """A trigger finds the old row in its own table, so it reads the smaller backlog."""
        backlog = self._backlog(has_old_rows=False)
        return lambda: self._run(hook, backlog, is_delayed, is_rival=True)

    def _run(self, hook: Hook, backlog: Backlog, is_delayed: bool, is_rival: bool) -> Sample:
        tables = hook.tables + hook.rival_tables if is_rival else hook.tables
        method = built_in(has_trigger=False) if is_rival else rowhook(self._bench, "run", hook.entry)
        source = backlog.history.url
        with self._target.filled(tables, source) as target, backlog.history.slot_copy() as slot:
            if is_rival:
                sql(target, hook.trigger)
            cpu_before = backlog.server.cpu_seconds() + self._target.cpu_seconds()
            # A subscription runs in the target server, so its network lies before the source.
            far = source if is_rival else target
            with delayed(self._bench.build, far) if is_delayed else nullcontext(Route(far)) as route:
                ends = (route.url, slot, target) if is_rival else (source, slot, route.url)
                if isinstance(self._target, Postgres):
                    with closing(Session(target)) as session, method.carry(*ends) as carrier:
                        await_marker(session, carrier, hook.has_marker)
                        seconds = time.monotonic() - carrier.started
                else:
                    with method.carry(*ends) as carrier:
                        pass
                    assert carrier.usage
                    seconds = carrier.usage.seconds
            cpu_seconds = backlog.server.cpu_seconds() + self._target.cpu_seconds() - cpu_before
            backlog.check(self._target, tables)
        own_cpu_seconds, peak_mib = own_usage(carrier)
        sample = Sample(self._workload.changes, seconds, cpu_seconds + own_cpu_seconds, peak_mib)
        if route.round_trips is None:
            return sample
        return replace(sample, round_trips_per_thousand=1000 * route.round_trips / sample.changes)


@contextmanager
def postgres_track(bench: Bench) -> Iterator[Track]:
    with ExitStack() as stack:
        yield Track(bench, stack, Postgres(stack.enter_context(cluster(bench.folder.parent))))


def chosen(bench: Bench) -> list[str]:
    return [name for name in NAMES if not bench.hooks or name in bench.hooks]


def memory(name: str, runs: Runs) -> Comparison:
    return Comparison(f"{name}, peak memory", Measure.MEMORY, runs, at_most=MOST_MIB)


def hooks(bench: Bench) -> Iterator[Comparison]:
    with postgres_track(bench) as track:
        for name in chosen(bench):
            hook = track.hook(name)
            contenders = {f"{name}: rowhook": track.ours(hook)}
            if bench.has_rivals:
                contenders[f"{name}: built-in, trigger"] = track.rival(hook)
            ours, *rivals = bench.race(contenders, ROUNDS)
            for rival in rivals:
                yield Comparison(f"PostgreSQL, {name}, against built-in with a trigger", Measure.SPEED, ours, rival,
                                 at_least=hook.goal, is_headline=True)
            yield memory(f"PostgreSQL, {name}", ours)


def network(bench: Bench) -> Iterator[Comparison]:
    with postgres_track(bench) as track:
        for name in chosen(bench):
            hook = track.hook(name)
            contenders = {f"{name}: rowhook across 1 ms": track.ours(hook, is_delayed=True)}
            if bench.has_rivals:
                contenders[f"{name}: rowhook on loopback"] = track.ours(hook)
                contenders[f"{name}: built-in, trigger, across 1 ms"] = track.rival(hook, is_delayed=True)
            far, *rivals = bench.race(contenders, ROUNDS)
            if rivals:
                yield Comparison(f"Across 1 ms, {name}, against itself on loopback", Measure.SPEED, far, rivals[0],
                                 at_least=0.6)
                yield Comparison(f"Across 1 ms, {name}, against built-in with a trigger", Measure.SPEED, far, rivals[1])
            yield memory(f"Across 1 ms, {name}", far)


def against_mask(bench: Bench, title: str, target: Mariadb | Sqlite) -> Iterator[Comparison]:
    names = list(dict.fromkeys(["mask", *chosen(bench)])) if bench.has_rivals else chosen(bench)
    with ExitStack() as stack:
        track = Track(bench, stack, target)
        everyone = bench.race({f"{name}: rowhook": track.ours(track.hook(name)) for name in names}, ROUNDS)
    for name, runs in zip(names, everyone, strict=True):
        if bench.has_rivals and name != "mask":
            yield Comparison(f"{title}, {name}, against the mask", Measure.SPEED, runs, everyone[0],
                             at_least=None if name == "sql" else 1 / 3)
        yield memory(f"{title}, {name}", runs)


def mariadb(bench: Bench) -> Iterator[Comparison]:
    with mariadb_server(bench.folder.parent) as target:
        yield from against_mask(bench, "MariaDB", target)


def sqlite(bench: Bench) -> Iterator[Comparison]:
    return against_mask(bench, "SQLite", Sqlite(bench.folder))
