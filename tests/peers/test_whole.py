"""Random work goes through Debezium in each of its modes, while the connectors, the broker and two daemons are killed.

ROWHOOK_TEST_SEED chooses other work, and ROWHOOK_TEST_STREAMS is a regular expression for the streams to run.
"""

import functools
import json
import os
import re

import rig
from capture import Capture
from streams import STREAMS, Stream
from work import Work

SEED = int(os.environ.get("ROWHOOK_TEST_SEED", 1))
CHOSEN = os.environ.get("ROWHOOK_TEST_STREAMS", "^(pg|my)_(json|bare|avro)$" if rig.IS_QUICK else "")

FIRST_ROWS = 20
SUMS = "CREATE TABLE sums (account integer PRIMARY KEY, total decimal(20,2), entries bigint);"
SUMMARY = {"source": "entries", "target": "sums", "mapping": "summarize", "key": ["account"],
           "accumulate": {"total": "amount"}, "count": "entries"}


class Replica(Capture):
    def __init__(self, case: rig.Case, stream: Stream) -> None:
        self.work = Work(stream, SEED)
        super().__init__(case, stream, self.work.schema(), list(self.work.tables))
        self.target(SUMS)
        self.source(self.work.new_rows(FIRST_ROWS))

    def entries(self) -> list[dict]:
        """Where the stream does not say how to read a value, the manual asks for a definition."""
        is_defined = self.stream.encoding == "bare json" or self.stream.binary != "bytes"
        whole = {"before_images": "whole"} if self.stream.server == "postgres" else {}
        return [entry | ({"schema": self.work.definition(entry["source"])} if is_defined else {})
                for entry in ({"source": "things"}, {"source": "entries"} | whole, SUMMARY | whole)]

    def _cells(self, ask) -> dict[str, str]:
        """Each value as its own server spells it, so that rowhook has no part in the comparison."""
        spelling = ("encode(convert_to({}::text, 'UTF8'), 'hex')" if self.stream.server == "postgres"
                    else "hex(concat({}))")
        cells = {}
        for table, columns in self.work.tables.items():
            values = ", ".join(f"coalesce({spelling.format(each.compared.format(each.name))}, 'NULL')"
                               for each in columns)
            for line in ask(f"SELECT id, {values} FROM {table}").splitlines():
                key, *row = line.split("|")
                cells.update({f"{table} {key} {column.name}": cell if cell == "NULL" else repr(bytes.fromhex(cell))
                              for column, cell in zip(columns, row, strict=True)})
        return cells

    def differences(self) -> list[str]:
        expected, found = self._cells(self.source), self._cells(self.target)
        expected["sums"] = self.source("SELECT account, sum(amount), count(*) FROM entries GROUP BY 1 ORDER BY 1")
        found["sums"] = self.target("SELECT * FROM sums WHERE entries <> 0 OR total <> 0 ORDER BY 1")
        return [f"{place}: {found.get(place, 'nothing'):.80}, not {expected.get(place, 'nothing'):.80}"
                for place in sorted(expected.keys() | found.keys()) if expected.get(place) != found.get(place)]

    def resends(self) -> int:
        """How many messages of the summed table repeat an earlier one. Only JSON is looked into."""
        if self.stream.encoding == "avro":
            return 0
        events = [json.loads(each.value) for each in rig.broker().read(self.topics[1]) if each.value]
        changes = [json.dumps([event["op"], event["before"], event["after"],
                               *map(event["source"].get, ("lsn", "file", "pos", "row"))])
                   for event in (each.get("payload", each) for each in events)]
        return len(changes) - len(set(changes))


class Whole(rig.Case):
    def test_targets_equal_their_sources_after_kills(self) -> None:
        replicas = [Replica(self, stream) for stream in STREAMS if re.search(CHOSEN, stream.name)]
        self.assertTrue(replicas, f"no stream matches {CHOSEN}")
        for replica in replicas:
            replica.start()
        self.configure(*(each.subscription(each.entries(), options={"session.timeout.ms": "6000"})
                         for each in replicas))
        broker, connect = rig.broker(), rig.connect()
        daemons = first, second = self.daemon("first"), self.daemon("second")
        for replica in replicas:
            replica.await_messages(FIRST_ROWS * len(replica.topics))

        def write() -> None:
            for replica in replicas:
                replica.source(replica.work.transactions(10) + replica.work.new_rows(1))

        def await_newest_rows() -> None:
            newest = "SELECT max(id) FROM things"
            for replica in replicas:
                self.assert_soon_equal(functools.partial(replica.target, newest), replica.source(newest), connect,
                                       *daemons)

        for _ in range(1 if rig.IS_QUICK else 2):
            write()
            for replica in replicas:
                connect.restart(replica.name)
            for victim in connect, first, broker, second:
                write()
                await_newest_rows()
                # The kill meets these changes on their way, and more wait for the restart.
                write()
                victim.kill()
                write()
                victim.start()
        write()

        for replica in replicas:
            with self.subTest(replica.name):
                self.assert_soon_equal(replica.differences, [], connect, *daemons)
        # Nothing that is still in the topics may undo that.
        for daemon in daemons:
            self.assertEqual(daemon.stop(), 0)
        self.rowhook("run")
        self.assertEqual([line for each in replicas for line in each.differences()], [])
        if any(each.stream.encoding != "avro" for each in replicas):
            self.assertGreater(sum(each.resends() for each in replicas), 0, "killing Connect made it resend nothing")
