"""Seeded random transactions on two tables: `things` of every type, and `entries`, which are summed."""

import random

from columns import POSTGRES_TYPES, Column, Values, encodings, mysql_columns, postgres_columns
from streams import Stream

ACCOUNTS = 5


class Work:
    def __init__(self, stream: Stream, seed: int) -> None:
        self._stream = stream
        self._chance = random.Random(f"{seed} {stream.name}")
        values = Values(stream, self._chance)
        is_postgres = stream.server == "postgres"
        # PostgreSQL stores this out of line, and leaves it out of an update that does not change it.
        notes = Column("notes", "text", lambda: f"repeat('{self._chance.getrandbits(32):08x}', 300)")
        self.tables = {
            "things": [*(postgres_columns if is_postgres else mysql_columns)(stream, values), notes],
            "entries": [Column("account", "integer NOT NULL", values.one_of(*range(ACCOUNTS)), "integer"),
                        Column("amount", "decimal(12,2) NOT NULL DEFAULT 1", values.decimal(8, 2), "decimal(12,2)",
                               encodings(stream)[0])]}
        self._keys: dict[str, list[int]] = {table: [] for table in self.tables}
        self._last_key = 0

    def schema(self) -> str:
        """For the source and the target alike."""
        script = "".join(
            f"CREATE TABLE {table} (id bigint PRIMARY KEY, {', '.join(f'{c.name} {c.type}' for c in columns)});"
            for table, columns in self.tables.items())
        if self._stream.server != "postgres":
            return script
        return (f"{POSTGRES_TYPES} {script} ALTER TABLE things ALTER notes SET STORAGE EXTERNAL;"
                "ALTER TABLE entries REPLICA IDENTITY FULL;")

    def definition(self, table: str) -> dict[str, object]:
        return {"key": ["id"],
                "columns": [{"name": "id", "type": "bigint"}, *(each.definition() for each in self.tables[table])]}

    def _value(self, column: Column) -> str:
        return "NULL" if "NOT NULL" not in column.type and self._chance.random() < 0.1 else str(column.value())

    def _new_key(self, table: str) -> int:
        self._last_key += 1
        self._keys[table].append(self._last_key)
        return self._last_key

    def _insert(self, table: str) -> str:
        values = ", ".join(map(self._value, self.tables[table]))
        return f"INSERT INTO {table} VALUES ({self._new_key(table)}, {values});"

    def _statement(self) -> str:
        table = self._chance.choice(list(self.tables))
        keys, columns = self._keys[table], self.tables[table]
        (kind,) = self._chance.choices(["insert", "update", "update many", "move", "delete"], [6, 6, 1, 1, 2])
        if kind == "insert" or not keys:
            return self._insert(table)
        key = self._chance.choice(keys)
        if kind in ("move", "delete"):
            keys.remove(key)
        if kind == "delete":
            return f"DELETE FROM {table} WHERE id = {key};"
        changed = self._chance.sample(columns, self._chance.randint(1, len(columns) // 2))
        if kind == "move":
            # An unchanged large value is carried over only within a partition.
            changed += [each for each in columns if each.name == "notes" and each not in changed]
        assignments = [f"{each.name} = {self._value(each)}" for each in changed]
        if kind == "move":
            assignments.append(f"id = {self._new_key(table)}")
        last = key + 8 if kind == "update many" else key
        return f"UPDATE {table} SET {', '.join(assignments)} WHERE id BETWEEN {key} AND {last};"

    def new_rows(self, count: int) -> str:
        return "BEGIN;" + "\n".join(self._insert(table) for table in self.tables for _ in range(count)) + "COMMIT;"

    def transactions(self, count: int) -> str:
        """One in ten is rolled back."""
        script = []
        for _ in range(count):
            before = {table: list(keys) for table, keys in self._keys.items()}
            script += ["BEGIN;", *(self._statement() for _ in range(self._chance.randint(1, 5)))]
            if self._chance.random() < 0.1:
                self._keys = before
                script.append("ROLLBACK;")
            else:
                script.append("COMMIT;")
        return "\n".join(script)
