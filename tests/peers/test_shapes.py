"""Single things that Debezium does, each with a connector of its own."""

import rig
from capture import Capture
from streams import Stream

TABLE = "CREATE TABLE t (id integer PRIMARY KEY, n integer, notes text);"
FLATTEN = {"transforms": "flat", "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState"}


def insert(keys: range) -> str:
    return f"INSERT INTO t (id, n) VALUES {', '.join(f'({key}, 0)' for key in keys)};"


TRUNCATE_BETWEEN_INSERTS = f"{insert(range(8, 40))} TRUNCATE t; {insert(range(40, 60))}"


class Shapes(rig.Case):
    def capture(self, server: str, encoding: str, settings: dict[str, object] = {}, schema: str = TABLE,
                partitions: int = 4, **entry: object) -> Capture:
        """Starts with the rows 0 to 7, which the connector has sent when this returns."""
        name = f"{server}_{self._testMethodName.removeprefix('test_')[:30]}"
        capture = Capture(self, Stream(name, server, encoding), schema, ["t"], partitions)
        capture.source(insert(range(8)))
        capture.start(settings)
        self.configure(capture.subscription([{"source": "t", **entry}]))
        capture.await_messages(8)
        return capture

    def assert_copied(self, capture: Capture, messages: int) -> None:
        capture.await_messages(messages)
        self.rowhook("run")
        self.assertEqual(capture.target("SELECT * FROM t ORDER BY id"), capture.source("SELECT * FROM t ORDER BY id"))

    def test_truncate_in_one_partition_applies(self) -> None:
        for server in "postgres", "mysql":
            with self.subTest(server):
                capture = self.capture(server, "json", partitions=1)
                capture.source(TRUNCATE_BETWEEN_INSERTS)
                self.assert_copied(capture, 8 + 32 + 1 + 20)

    def test_truncate_among_partitions_stops(self) -> None:
        capture = self.capture("postgres", "json")
        self.assert_copied(capture, 8)
        capture.source(TRUNCATE_BETWEEN_INSERTS)
        capture.await_messages(8 + 32 + 1 + 20)
        self.assertRegex(self.rowhook("run", 12), "truncate|clear")
        self.assertEqual(capture.target("SELECT count(*) FROM t WHERE id < 8"), "8\n")

    def test_key_change_keeps_a_large_value(self) -> None:
        capture = self.capture("postgres", "json", schema=f"{TABLE} ALTER TABLE t ALTER notes SET STORAGE EXTERNAL",
                               partitions=1)
        capture.source("UPDATE t SET notes = repeat(id::text, 3000); UPDATE t SET n = 1; UPDATE t SET id = id + 100")
        self.assert_copied(capture, 8 * 6)

    def test_flat_events_with_tombstones(self) -> None:
        self.check_flat_events("json", {})

    def test_flat_avro_with_rewritten_deletes(self) -> None:
        self.check_flat_events("avro", {"transforms.flat.delete.tombstone.handling.mode": "rewrite",
                                        "transforms.flat.add.fields": "op,table"})

    def check_flat_events(self, encoding: str, settings: dict[str, object]) -> None:
        capture = self.capture("postgres", encoding, FLATTEN | settings)
        capture.source(f"UPDATE t SET n = 1 WHERE id < 4; DELETE FROM t WHERE id IN (3, 4); {insert(range(8, 10))}")
        self.assert_copied(capture, 8 + 4 + 2 + 2)

    def test_avro_schema_that_gains_a_column(self) -> None:
        capture = self.capture("postgres", "avro", new_columns="add")
        capture.source("ALTER TABLE t ADD price numeric(6,2); UPDATE t SET price = id - 3.25 WHERE id > 1")
        self.assert_copied(capture, 8 + 6)
