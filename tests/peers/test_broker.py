"""What only a real broker has. Kafka's Java producer sends events that are made here."""

import ctypes
import json
import os

import rig
from peers.broker import make_certificate

DEFINITION = {"key": ["id"], "columns": [{"name": "id", "type": "integer"}, {"name": "n", "type": "integer"}]}


def is_scram_broken() -> bool:
    """Kafka 4 refuses the SCRAM of librdkafka before 2.6.1."""
    return ctypes.CDLL("librdkafka.so.1").rd_kafka_version() < 0x02060100


class Broker(rig.Case):
    def setUp(self) -> None:
        super().setUp()
        self.name = self._testMethodName.removeprefix("test_")[:40]
        self.broker, self.target = rig.broker(), rig.server("postgres")
        self.target.create(self.name)
        self.position = 0
        self.subscribe()

    def subscribe(self, mapping: str = "standard", **source: object) -> None:
        """Under `standard`, a change that is applied twice or out of order stops the run."""
        self.configure(rig.subscription(self.name, [self.name], self.target.url(self.name),
                                        [{"source": "t", "schema": DEFINITION, "mapping": mapping}], **source))

    def event(self, operation: str, key: int, n: int = 0) -> tuple[str, str]:
        self.position += 1
        row = {"id": key, "n": n}
        source = {"connector": "mysql", "db": "public", "table": "t", "server_id": 1, "file": "binlog.000001",
                  "pos": self.position, "row": 0, "ts_ms": 1_700_000_000_000 + self.position}
        return json.dumps({"id": key}), json.dumps({
            "op": operation, "source": source, "before": row if operation == "d" else None,
            "after": None if operation == "d" else row})

    def insert(self, keys: range, transaction: str = "") -> None:
        self.broker.send(self.name, [self.event("c", key) for key in keys], transaction)

    def rows(self) -> dict[int, int]:
        if self.target.sql(self.name, "SELECT to_regclass('t') IS NULL") == "t\n":
            return {}
        return dict(map(int, line.split("|")) for line in self.target.sql(self.name, "SELECT id, n FROM t").split())

    def test_tls_with_a_client_certificate(self) -> None:
        self.broker.create(self.name)
        self.insert(range(10))
        options = {"security.protocol": "ssl", "ssl.certificate.location": str(self.broker.client_certificate),
                   "ssl.key.location": str(self.broker.client_certificate.with_suffix(".key"))}
        for authority, status in (make_certificate(self.folder, "stranger"), 12), (self.broker.certificate, 0):
            self.assertEqual(self.rows(), {})
            self.subscribe(brokers=[self.broker.tls_address], options=options | {"ssl.ca.location": str(authority)})
            self.assertEqual("certificate verify failed" in self.rowhook("run", status), status != 0)
        self.assertEqual(self.rows(), dict.fromkeys(range(10), 0))

    def log_in(self, mechanism: str, password: str) -> None:
        self.subscribe(brokers=[self.broker.sasl_address], options={
            "security.protocol": "sasl_ssl", "ssl.ca.location": str(self.broker.certificate),
            "sasl.mechanism": mechanism, "sasl.username": self.broker.USER, "sasl.password": password})

    def test_sasl(self) -> None:
        self.broker.create(self.name)
        newer = {"LD_LIBRARY_PATH": os.environ["ROWHOOK_TEST_LIBRDKAFKA"]} if is_scram_broken() else {}
        for count, (mechanism, environment) in enumerate(
                [("PLAIN", {}), ("SCRAM-SHA-256", newer), ("SCRAM-SHA-512", newer)]):
            self.insert(range(count, count + 1))
            self.log_in(mechanism, "not-the-password")
            output = self.rowhook("run", 12, environment)
            self.assertIn("check the `sasl.*` settings", output)
            self.assertNotIn("not-the-password", output)
            self.log_in(mechanism, self.broker.password)
            self.rowhook("run", 0, environment)
            self.assertEqual(self.rows(), dict.fromkeys(range(count + 1), 0))

    def test_scram_with_an_old_librdkafka_names_it(self) -> None:
        if not is_scram_broken():
            self.skipTest("this system's librdkafka is new enough")
        self.broker.create(self.name)
        self.log_in("SCRAM-SHA-512", self.broker.password)
        self.assertIn("needs librdkafka 2.6.1", self.rowhook("run", 12))

    def test_aborted_transactions(self) -> None:
        self.broker.create(self.name)
        for keys, end in (range(20), self.broker.commit), (range(20, 40), self.broker.abort), (
                range(40, 60), self.broker.commit), (range(60, 80), self.broker.abort):
            self.insert(keys, "writer")
            end("writer")
        self.insert(range(80, 100), "writer")
        self.assertEqual(len(self.broker.read(self.name)), 100)

        # Each partition ends in an abort and an open transaction, and the run must not wait for either.
        committed = dict.fromkeys([*range(20), *range(40, 60)], 0)
        self.rowhook("run")
        self.assertEqual(self.rows(), committed)
        self.broker.commit("writer")
        self.assert_soon_equal(self.rows, committed | dict.fromkeys(range(80, 100), 0), self.daemon())

    def test_markers_are_not_taken_for_compaction(self) -> None:
        self.broker.create(self.name)
        self.subscribe("audit")
        for keys in range(3), range(3, 5):
            self.insert(keys, "auditor")
            self.broker.commit("auditor")
        self.rowhook("run")
        self.assertEqual(self.rows(), dict.fromkeys(range(5), 0))

    def test_compaction(self) -> None:
        self.broker.create(self.name, 1, {"cleanup.policy": "compact", "segment.ms": 100,
                                          "min.cleanable.dirty.ratio": 0})
        self.subscribe()
        self.insert(range(10))
        self.rowhook("run")

        # The cleaner takes the last message that was applied, the first updates, and the deletes.
        self.broker.send(self.name, [self.event("c", 10)])
        self.broker.send(self.name, [self.event("u", key, n) for n in (1, 2) for key in range(11)])
        self.broker.send(self.name, [each for key in (3, 4) for each in (self.event("d", key),
                                                                         (json.dumps({"id": key}), None))])

        def is_compacted() -> bool:
            # It leaves the newest segment alone, and only a new message ends one.
            self.broker.send(self.name, [self.event("u", 0, 2)])
            messages = [each for each in self.broker.read(self.name) if json.loads(each.key)["id"] != 0]
            return len(messages) == 10 and sum(each.value is None for each in messages) == 2

        self.broker.await_that(is_compacted, "the compaction")
        self.rowhook("run")
        self.assertEqual(self.rows(), dict.fromkeys([0, 1, 2, 5, 6, 7, 8, 9, 10], 2))

    def test_restart(self) -> None:
        self.broker.create(self.name)
        daemon = self.daemon()
        self.insert(range(500))
        self.assert_soon_equal(self.rows, dict.fromkeys(range(500), 0), daemon)
        self.insert(range(500, 1000))
        self.broker.stop()
        self.broker.start()
        self.insert(range(1000, 1500))
        self.assert_soon_equal(self.rows, dict.fromkeys(range(1500), 0), daemon)

    def test_rebalance(self) -> None:
        self.broker.create(self.name)
        self.subscribe(group=self.name, options={"session.timeout.ms": "3000", "heartbeat.interval.ms": "300"})
        sent = 0

        def write_until(shares: list[int], *daemons: rig.Daemon) -> None:
            def write() -> list[int]:
                nonlocal sent
                self.insert(range(sent, sent + 50))
                sent += 50
                return self.broker.shares(self.name)
            self.assert_soon_equal(write, shares, *daemons)
            write()
            self.assert_soon_equal(self.rows, dict.fromkeys(range(sent), 0), *daemons)

        first = self.daemon("first")
        write_until([4], first)
        second = self.daemon("second")
        write_until([2, 2], first, second)
        first.kill()
        write_until([4], second)
        first.start()
        write_until([2, 2], first, second)
        self.assertEqual(second.stop(), 0)
        write_until([4], first)
