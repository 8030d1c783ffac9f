"""The groups that go from PostgreSQL to PostgreSQL."""

import math
import time
from collections.abc import Iterator
from contextlib import closing

from .cluster import Session, program, sql
from .process import run, wait_until
from .replication import HAS_MARKER, MARKER, Carrier, History, Method, Servers, built_in, poll_for, rowhook, servers
from .rounds import Bench, Comparison, Contender, Measure, Sample
from .workloads import bulk, oltp

STEADY_RATE = 1_000
STEADY_SECONDS = 5
STEADY_CLIENTS = 4


def await_marker(target: Session, carrier: Carrier, has_marker: str = HAS_MARKER) -> None:
    wait_until(lambda: target.holds(has_marker, after=poll_for(has_marker)), "the marker row", carrier.has_ended)


def own_usage(carrier: Carrier) -> tuple[float, float | None]:
    return (carrier.usage.cpu_seconds, carrier.usage.peak_mib) if carrier.usage else (0, None)


def catch_up(pair: Servers, history: History, method: Method) -> Contender:
    def contend() -> Sample:
        with pair.checked_target(history, method) as target, history.slot_copy() as slot:
            cpu_before = pair.cpu_seconds()
            with closing(Session(target)) as session, method.carry(history.url, slot, target) as carrier:
                await_marker(session, carrier)
                seconds = time.monotonic() - carrier.started
            cpu_seconds = pair.cpu_seconds() - cpu_before
        own_cpu_seconds, peak_mib = own_usage(carrier)
        return Sample(history.workload.changes, seconds, cpu_seconds + own_cpu_seconds, peak_mib)
    return contend


def postgres(bench: Bench) -> Iterator[Comparison]:
    ours = rowhook(bench, "run")
    with servers(bench) as pair:
        for workload, goal in (bulk(bench), 1.75), (oltp(bench), 3):
            shape = workload.shape
            methods = {"built-in, trigger": built_in(True), "rowhook": ours, "built-in, no hook": built_in(False)}
            if shape == "oltp":
                methods["rowhook, row mode"] = rowhook(bench, "run", {"apply": "row"})
            with pair.history(workload) as history:
                history.build_backlog()
                trigger, hooked, bare, *by_row = bench.race(
                    {f"{shape}: {name}": catch_up(pair, history, method) for name, method in methods.items()}, 3)
            yield Comparison(f"PostgreSQL, {shape}, against built-in with a trigger", Measure.SPEED, hooked, trigger,
                             at_least=goal, is_headline=True)
            yield Comparison(f"PostgreSQL, {shape}, against built-in with no hook", Measure.SPEED, hooked, bare,
                             at_least=1.5, is_headline=True)
            for runs in by_row:
                yield Comparison("PostgreSQL, oltp in row mode, against the trigger", Measure.SPEED, runs, trigger,
                                 at_least=0.5)
        yield from longer_backlog(bench, pair, ours)


def longer_backlog(bench: Bench, pair: Servers, method: Method) -> Iterator[Comparison]:
    sql(pair.source.url(), "CREATE DATABASE long")
    # The long one comes first in the log, so that the short one's slot starts after it.
    with pair.history(bulk(bench).times(10), "long") as long:
        long.build_backlog()
        with pair.history(bulk(bench)) as short:
            short.build_backlog()
            small, large = bench.race({f"rowhook, {history.workload.changes:,} inserts": catch_up(pair, history, method)
                                       for history in (short, long)}, 3)
    yield Comparison("Speed at ten times the backlog", Measure.SPEED, large, small, at_least=0.8)
    yield Comparison("Peak memory at ten times the backlog", Measure.MEMORY, large, at_most=200)


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def drive(bench: Bench, history: History, target: str, transactions: int) -> tuple[float, list[float]]:
    """Runs pgbench. Gives its seconds, and for each transaction the milliseconds from commit to visibility."""
    script = bench.folder / "steady.sql"
    script.write_text("SELECT oltp();\n")
    first = history.workload.loaded + 1
    with bench.build.start([bench.build.part("watch"), target, first, transactions]) as watch:
        with closing(Session(target)) as session:
            is_polling = "EXISTS (SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT id FROM orders%')"
            wait_until(lambda: session.holds(is_polling), "the watcher to start", watch.has_ended)
        started = time.monotonic()
        run([program("pgbench"), "--no-vacuum", "--protocol=prepared", f"--rate={STEADY_RATE}", "--random-seed=1",
             f"--client={STEADY_CLIENTS}", f"--transactions={transactions // STEADY_CLIENTS}", "--file", script,
             history.url])
        seconds = time.monotonic() - started
        visible = watch.finish().output.split()
    committed = sql(history.url, "SELECT extract(epoch FROM pg_xact_commit_timestamp(xmin)) FROM orders "
                                 f"WHERE id >= {first} ORDER BY id").split()
    return seconds, [1000 * (float(end) - float(start)) for start, end in zip(committed, visible, strict=True)]


def keep_up(bench: Bench, pair: Servers, method: Method) -> Contender:
    transactions = STEADY_CLIENTS * bench.scaled(STEADY_RATE * STEADY_SECONDS // STEADY_CLIENTS)

    def contend() -> Sample:
        with (pair.history(oltp(bench)) as history, pair.checked_target(history, method) as target,
              history.slot_copy() as slot, method.carry(history.url, slot, target) as carrier):
            sql(history.url, "CHECKPOINT", MARKER)
            with closing(Session(target)) as session:
                await_marker(session, carrier)
            cpu_before = pair.cpu_seconds()
            seconds, lags = drive(bench, history, target, transactions)
            cpu_seconds = pair.cpu_seconds() - cpu_before
        own_cpu_seconds, peak_mib = own_usage(carrier)
        return Sample(4 * transactions, seconds, cpu_seconds + own_cpu_seconds, peak_mib,
                      percentile(lags, 0.5), percentile(lags, 0.99))
    return contend


def lag(bench: Bench) -> Iterator[Comparison]:
    with servers(bench, track_commit_timestamp="on") as pair:
        ours, theirs = bench.race({"rowhook daemon": keep_up(bench, pair, rowhook(bench, "daemon")),
                                   "built-in, trigger": keep_up(bench, pair, built_in(True))}, 3)
    yield Comparison("Lag against built-in, p50", Measure.P50, ours, theirs)
    yield Comparison("Lag against built-in, p99", Measure.P99, ours, theirs, at_most=5)
