"""The sizes of the workloads, and rowhook's configuration for them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from .rounds import Bench

Settings = Mapping[str, object]

COLUMNS = {"id": "bigint", "customer_id": "integer", "status": "varchar(12)", "amount": "numeric(12,2)",
           "email": "varchar(60)", "placed": "timestamp(6)"}
CUSTOMERS = 50_000


@dataclass(frozen=True)
class Workload:
    shape: Literal["bulk", "oltp"]
    changes: int
    loaded: int = 0
    bad_every: int = 0
    customers: int = CUSTOMERS

    def times(self, factor: int) -> "Workload":
        return replace(self, changes=self.changes * factor)


def bulk(bench: Bench, changes: int = 500_000) -> Workload:
    return Workload("bulk", bench.scaled(changes))


def oltp(bench: Bench, transactions: int = 100_000) -> Workload:
    return Workload("oltp", 4 * bench.scaled(transactions), loaded=max(200, bench.scaled(200_000)))


def definition(has_base64: bool, types: Mapping[str, str] = COLUMNS) -> Settings:
    columns = [{"name": name, "type": type_} | ({"encoding": "base64"} if has_base64 and name == "amount" else {})
               for name, type_ in types.items()]
    return {"key": ["id"], "columns": columns}


def write_configuration(folder: Path, subscription: Settings, table: Settings, others: Sequence[Settings] = ()) -> Path:
    path = folder / "rowhook.yaml"
    whole = dict(subscription, name="bench", tables=[dict(table, source="orders"), *others])
    path.write_text(json.dumps({"version": 1, "subscriptions": [whole]}, indent=1))
    return path
