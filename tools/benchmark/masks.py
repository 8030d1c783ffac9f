"""The stock mask on five columns, against the plain hook."""

from collections.abc import Iterator
from dataclasses import replace

from .cluster import sql
from .postgres_groups import catch_up
from .process import Failure
from .replication import History, rowhook, servers
from .rounds import Bench, Comparison, Measure
from .workloads import bulk, oltp

METHODS = {"email": "email", "status": "name", "customer_id": "digits", "amount": "digits",
           "placed": {"date_shift": {"subject": "customer_id"}}}
# What the methods keep: the key, the time of day, the number of digits, and which rows share a customer or an address.
KEPT = ("SELECT count(*), sum(hash_record_extended((id, placed::time, length(amount::text)), 0)), "
        "count(DISTINCT customer_id), count(DISTINCT email) FROM orders WHERE {}")
# What they change.
CHANGED = "SELECT sum(customer_id * 1.0 * id), sum(amount * id), sum(extract(epoch FROM placed)) FROM orders WHERE {}"


def check_masked(history: History, target: str) -> None:
    touched = f"NOT ({history.is_untouched})"
    masked = "email ~ '^[0-9a-f]{20}@example.com$' AND status ~ '^[A-Z][a-z]+$'"
    if (found := sql(target, KEPT.format(masked))) != (expected := sql(history.url, KEPT.format(touched))):
        raise Failure(f"wrong rows: the masked ones give {found}, not {expected}")
    sums = zip(sql(target, CHANGED.format(masked)).split("|"), sql(history.url, CHANGED.format(touched)).split("|"),
               strict=True)
    if any(ours == theirs for ours, theirs in sums):
        raise Failure("wrong rows: a column is not masked")


def masks(bench: Bench) -> Iterator[Comparison]:
    mask = {"stock": "mask", "params": {"key": "benchmark", "columns": METHODS}}
    methods = {"rowhook, five masks": replace(rowhook(bench, "run", {"exits": [mask]}), check=check_masked),
               "rowhook, the hook": rowhook(bench, "run")}
    with servers(bench) as pair:
        for workload in bulk(bench), oltp(bench):
            with pair.history(workload) as history:
                history.build_backlog()
                five, plain = bench.race({f"{workload.shape}: {name}": catch_up(pair, history, method)
                                          for name, method in methods.items()}, 3)
            yield Comparison(f"PostgreSQL, {workload.shape}, five masked columns against the hook", Measure.SPEED,
                             five, plain, at_least=0.7)
