"""The ways in which Debezium is set up. Each mode occurs at least once for PostgreSQL, and once for MySQL."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stream:
    """`name` is that of its database, connector and subscription."""

    name: str
    server: str
    encoding: str
    decimal: str = "precise"
    time: str = "adaptive_time_microseconds"
    binary: str = "bytes"
    interval: str = "numeric"
    has_transaction_ids: bool = False

    def settings(self) -> dict[str, object]:
        own = {"interval.handling.mode": self.interval} if self.server == "postgres" else {
            # The default wraps values from 2^63.
            "bigint.unsigned.handling.mode": "precise"}
        return {"decimal.handling.mode": self.decimal, "time.precision.mode": self.time,
                "binary.handling.mode": self.binary, "provide.transaction.metadata": self.has_transaction_ids,
                # By default Debezium leaves truncates out.
                "skipped.operations": "none", **own}


STREAMS = [
    Stream("pg_json", "postgres", "json", time="adaptive", has_transaction_ids=True),
    Stream("pg_bare", "postgres", "bare json", time="adaptive"),
    Stream("pg_avro", "postgres", "avro"),
    Stream("pg_json_connect", "postgres", "json", "double", "connect", "base64"),
    Stream("pg_bare_iso", "postgres", "bare json", "string", "isostring", "hex", "string"),
    Stream("pg_bare_micros", "postgres", "bare json", "double", "microseconds", "base64-url-safe"),
    Stream("pg_avro_nanos", "postgres", "avro", "string", "nanoseconds", "hex", "string"),
    Stream("pg_json_structured", "postgres", "json", time="structured"),
    Stream("my_json", "mysql", "json", has_transaction_ids=True),
    Stream("my_bare", "mysql", "bare json"),
    Stream("my_avro", "mysql", "avro"),
    Stream("my_avro_connect", "mysql", "avro", "double", "connect", "base64"),
    Stream("my_bare_iso", "mysql", "bare json", "string", "isostring", "hex"),
    Stream("my_json_micros", "mysql", "json", "string", "microseconds", "base64-url-safe"),
    Stream("my_bare_nanos", "mysql", "bare json", "double", "nanoseconds"),
    Stream("my_json_structured", "mysql", "json", time="structured"),
    Stream("maria_json", "mariadb", "json"),
    Stream("maria_avro", "mariadb", "avro"),
]
