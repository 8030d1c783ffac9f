"""A database that a real connector captures, and its copy."""

import rig
from peers.connect import converters
from streams import Stream


class Capture:
    """`schema` makes the tables, in the source and in the target."""

    def __init__(self, case: rig.Case, stream: Stream, schema: str, tables: list[str], partitions: int = 4) -> None:
        self._case = case
        self.stream = stream
        self.name = stream.name
        self._server = rig.server(stream.server)
        self._copy = f"{self.name}_copy"
        self.topics = [self._server.topic(self.name, table) for table in tables]
        for database in self.name, self._copy:
            self._server.create(database)
            self._server.sql(database, schema)
        for topic in self.topics:
            rig.broker().create(topic, partitions)

    def start(self, settings: dict[str, object] = {}) -> None:
        registry_url = rig.registry().own_url if self.stream.encoding == "avro" else ""
        rig.connect().add(self.name, {**self._server.connector(self.name), **self.stream.settings(),
                                      **converters(self.stream.encoding, registry_url), **settings})
        self._case.addCleanup(rig.connect().remove, self.name)

    def await_messages(self, count: int) -> None:
        rig.connect().await_that(lambda: sum(map(rig.broker().count, self.topics)) >= count, f"{count} messages")

    def source(self, script: str) -> str:
        return self._server.sql(self.name, script)

    def target(self, script: str) -> str:
        return self._server.sql(self._copy, script)

    def subscription(self, tables: list[dict], **source: object) -> dict:
        if self.stream.encoding == "avro":
            source["registry"] = {"url": rig.registry().url}
        return rig.subscription(self.name, self.topics, self._server.url(self._copy), tables, **source)
