"""Each hook three times over: as rowhook does it, as a trigger does it, and as the rows that both must leave."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..process import Build
from ..replication import HAS_MARKER, MARKER_CUSTOMER, MASKED, TRIGGER, first_amount, new_rows
from ..workloads import COLUMNS, Settings, Workload

NAMES = ["mask", "adaptive", "lookup", "history", "summarize", "sql"]


@dataclass(frozen=True)
class Table:
    """A target table. `start` and `expected` are PostgreSQL queries, and `expected` reads the source's `orders`."""

    name: str
    columns: Mapping[str, str]
    key: str
    start: str
    expected: str
    # What is compared, in SQL that every target takes.
    compared: str = "*"

    @property
    def query(self) -> str:
        return f"SELECT {self.compared} FROM {self.name} ORDER BY {self.key}"


@dataclass(frozen=True)
class Hook:
    """`goal` is the speed that rowhook must reach against the trigger."""

    goal: float
    entry: Settings
    trigger: str
    tables: list[Table]
    # Built-in replication can only fire a trigger on a copy of the table.
    rival_tables: list[Table] = field(default_factory=list)
    needs_old_rows: bool = False
    has_marker: str = HAS_MARKER


def trigger(timing: str, body: str, variables: str = "") -> str:
    """A subscription's worker has an empty search path, so a body names each table's schema."""
    return f"""CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS $$
            DECLARE {variables} BEGIN {body} RETURN NEW; END $$;
        CREATE TRIGGER hook {timing} INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION hook();
        ALTER TABLE orders ENABLE ALWAYS TRIGGER hook"""


class Catalog:
    def __init__(self, build: Build, workload: Workload) -> None:
        self._build = build
        self._loaded = f"({new_rows(1, workload.loaded, workload.customers)}) loaded ({', '.join(COLUMNS)})"
        self._customers = f"generate_series(0, {workload.customers - 1}) id"
        # Every update adds 1.25, so the source's last rows tell all that happened to them.
        self._updates = f"CASE WHEN id = 0 THEN 0 ELSE ((amount - {first_amount('id')}) / 1.25)::integer END"
        self._changes = f"({self._updates} + (id NOT BETWEEN 1 AND {workload.loaded})::integer)"
        self._orders = Table("orders", COLUMNS, "id", f"SELECT * FROM {self._loaded}",
                             "SELECT * FROM orders ORDER BY id")

    def hook(self, name: str) -> Hook:
        return {"mask": self._mask, "adaptive": self._adaptive, "lookup": self._lookup, "history": self._history,
                "summarize": self._summarize, "sql": self._sql}[name]()

    def _mask(self) -> Hook:
        email = f"CASE WHEN {self._changes} > 0 THEN {MASKED} ELSE email END"
        row = ", ".join(email if name == "email" else name for name in COLUMNS)
        return Hook(3, {"exits": [self._build.exit("mask")]}, TRIGGER,
                    [replace(self._orders, expected=f"SELECT {row} FROM orders ORDER BY id")])

    def _adaptive(self) -> Hook:
        mask = self._mask()
        return replace(mask, goal=2.5, entry={**mask.entry, "mapping": "adaptive"})

    def _lookup(self) -> Hook:
        names = f"SELECT id, 'Customer ' || id FROM {self._customers} ORDER BY id"
        # The loaded rows start with no name, so that the check sees whether an update fills it.
        orders = Table("orders", {**COLUMNS, "customer_name": "text"}, "id", f"SELECT *, NULL FROM {self._loaded}",
                       f"SELECT *, CASE WHEN {self._changes} > 0 AND id <> 0 THEN 'Customer ' || customer_id END "
                       "FROM orders ORDER BY id")
        params = {"table": "customers", "on": {"id": "customer_id"}, "columns": {"customer_name": "name"}}
        return Hook(3, {"exits": [{"stock": "lookup", "params": params}]},
                    trigger("BEFORE", "SELECT name INTO NEW.customer_name FROM public.customers "
                                      "WHERE id = NEW.customer_id;"),
                    [orders, Table("customers", {"id": "integer", "name": "text"}, "id", names, names)])

    def _history(self) -> Hook:
        # A trigger cannot know the source's times, so it is only checked that each version ends as the next starts.
        versions = Table(
            "orders_history",
            {"id": "bigint", "status": COLUMNS["status"], "amount": COLUMNS["amount"], "revision": "bigint",
             "valid_from": "timestamptz", "valid_to": "timestamptz"}, "id, revision",
            f"SELECT id, status, amount, 1, placed, NULL::timestamp FROM {self._loaded}",
            f"""SELECT id, step + 1, CASE WHEN step = 0 THEN 'new' ELSE 'paid' END, amount - 1.25 * (updates - step),
                       CASE WHEN step = updates THEN 'open' ELSE 'closed' END
                FROM (SELECT *, {self._updates} AS updates FROM orders) last, generate_series(0, updates) step
                ORDER BY id, step""",
            """id, revision, status, amount, CASE WHEN valid_to IS NULL THEN 'open' WHEN valid_to >= valid_from AND
               valid_to = lead(valid_from) OVER (PARTITION BY id ORDER BY revision) THEN 'closed' END""")
        # The key's index gives the last revision at once, however many a hot row has.
        body = """
            IF TG_OP = 'UPDATE' AND (OLD.status, OLD.amount) IS NOT DISTINCT FROM (NEW.status, NEW.amount) THEN
                RETURN NEW;
            END IF;
            SELECT revision INTO present FROM public.orders_history WHERE id = NEW.id ORDER BY revision DESC LIMIT 1;
            IF FOUND THEN
                UPDATE public.orders_history SET valid_to = now() WHERE id = NEW.id AND revision = present;
            END IF;
            INSERT INTO public.orders_history
                VALUES (NEW.id, NEW.status, NEW.amount, coalesce(present, 0) + 1, now(), NULL);"""
        return Hook(2, {"exits": [{"stock": "history", "params": {"columns": ["status", "amount"]}}]},
                    trigger("AFTER", body, "present bigint;"), [self._orders, versions])

    def _summarize(self) -> Hook:
        summed = "SELECT customer_id, sum(amount::numeric(12,2)) FROM {} GROUP BY customer_id ORDER BY customer_id"
        sums = Table("sums", {"customer_id": "integer", "total": "numeric(18,2)"}, "customer_id",
                     summed.format(self._loaded), summed.format("orders"))
        body = """
            IF OLD.customer_id <> NEW.customer_id THEN
                UPDATE public.sums SET total = total - OLD.amount WHERE customer_id = OLD.customer_id;
            END IF;
            INSERT INTO public.sums AS sums
                VALUES (NEW.customer_id,
                        NEW.amount - CASE WHEN OLD.customer_id = NEW.customer_id THEN OLD.amount ELSE 0 END)
                ON CONFLICT (customer_id) DO UPDATE SET total = sums.total + excluded.total;"""
        entry = {"target": "sums", "mapping": "summarize", "key": ["customer_id"], "accumulate": {"total": "amount"},
                 "exits": []}
        return Hook(2.5, entry, trigger("AFTER", body), [sums], rival_tables=[self._orders], needs_old_rows=True,
                    has_marker=f"EXISTS (SELECT FROM sums WHERE customer_id = {MARKER_CUSTOMER})")

    def _sql(self) -> Hook:
        totals = Table("totals", {"id": "integer", "n": "bigint"}, "id", f"SELECT id, 0 FROM {self._customers}",
                       f"""SELECT id, coalesce(n, 0) FROM {self._customers} LEFT JOIN
                               (SELECT customer_id, sum({self._changes}) FROM orders GROUP BY 1) counted (id, n)
                           USING (id) ORDER BY id""")
        return Hook(0.7, {"exits": [self._build.exit("tally")]},
                    trigger("AFTER", "UPDATE public.totals SET n = n + 1 WHERE id = NEW.customer_id;"),
                    [self._orders, totals])
