"""One Kafka broker in KRaft mode, and Kafka's own clients to fill and inspect it."""

import base64
import json
import secrets
import socket
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.cluster import free_port
from benchmark.process import Failure, run

from .java import FRUGAL, HERE, java, write_properties
from .service import Service

SCRAM = ("SCRAM-SHA-256", "SCRAM-SHA-512")
SETTINGS = {
    "process.roles": "broker,controller", "node.id": 1, "controller.listener.names": "CONTROLLER",
    "offsets.topic.replication.factor": 1, "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1, "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1, "num.partitions": 4, "num.network.threads": 2, "num.io.threads": 2,
    # What follows only shortens waits. A broker that was killed cannot register again until its session has run out.
    "broker.session.timeout.ms": 4000, "broker.heartbeat.interval.ms": 500, "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000, "log.cleaner.backoff.ms": 200, "log.cleaner.dedupe.buffer.size": 4 << 20}


@dataclass(frozen=True)
class Message:
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    headers: dict[str, bytes | None]


def decoded(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)


def make_certificate(folder: Path, name: str) -> Path:
    """A certificate for 127.0.0.1 that is its own authority, as NAME.crt. NAME.pem has its key too."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", 2,
         "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate])
    (folder / f"{name}.pem").write_text(key.read_text() + certificate.read_text())
    return certificate


class Broker(Service):
    """`address` takes plain text, `tls_address` a client certificate, and `sasl_address` a password inside TLS."""

    USER = "rowhook"

    def __init__(self, folder: Path, options: list[str] = FRUGAL) -> None:
        self._port = free_port()
        self.address = f"127.0.0.1:{self._port}"
        self.tls_address, self.sasl_address, controller = (f"127.0.0.1:{free_port()}" for _ in range(3))
        self.password = secrets.token_hex(16)
        self.certificate = make_certificate(folder, "broker")
        self.client_certificate = make_certificate(folder, "client")
        listeners = f"PLAINTEXT://{self.address},SSL://{self.tls_address},SASL_SSL://{self.sasl_address}"
        settings = write_properties(folder / "broker.properties", {
            **SETTINGS, "log.dirs": folder / "topics", "controller.quorum.voters": f"1@{controller}",
            "listeners": f"{listeners},CONTROLLER://{controller}", "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "ssl.keystore.type": "PEM", "ssl.keystore.location": folder / "broker.pem",
            "ssl.truststore.type": "PEM", "ssl.truststore.location": self.client_certificate,
            "listener.name.ssl.ssl.client.auth": "required", "sasl.enabled.mechanisms": ",".join(["PLAIN", *SCRAM]),
            "listener.name.sasl_ssl.plain.sasl.jaas.config":
                f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{self.USER}="{self.password}";',
            **{f"listener.name.sasl_ssl.{mechanism.lower()}.sasl.jaas.config":
               "org.apache.kafka.common.security.scram.ScramLoginModule required;" for mechanism in SCRAM}})
        run([*java(folder), "kafka.tools.StorageTool", "format", "--config", settings,
             "--cluster-id", "rowhookrowhookrowhookA",
             *(f"--add-scram={mechanism}=[name={self.USER},password={self.password}]" for mechanism in SCRAM)])
        super().__init__("broker", folder, [*java(folder, options=options), "kafka.Kafka", settings])
        self._client: subprocess.Popen[str] | None = None

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._client.kill()
            self._client.communicate()
        self.kill()

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def _ask(self, do: str, **request: object) -> Any:
        if not self._client:
            with open(self.folder / "client.log", "w") as log:
                self._client = subprocess.Popen([*java(self.folder), str(HERE / "Client.java"), self.address],
                                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True)
        assert self._client.stdin and self._client.stdout
        print(json.dumps({"do": do, **request}), file=self._client.stdin, flush=True)
        if answer := self._client.stdout.readline():
            return json.loads(answer)
        self._client.communicate()
        self._client = None
        raise Failure(f"Kafka's client could not {do}:\n{(self.folder / 'client.log').read_text()[-3000:]}")

    def create(self, topic: str, partitions: int = 4, settings: Mapping[str, object] = {}) -> None:
        self._ask("create", topic=topic, partitions=partitions, settings=settings)

    def send(self, topic: str, messages: Iterable[tuple[str, str | None]], transaction: str = "") -> None:
        """Sends keys and values. A transaction of that name stays open until `commit` or `abort`."""
        self._ask("send", topic=topic, messages=list(messages), transaction=transaction)

    def commit(self, transaction: str) -> None:
        self._ask("commit", transaction=transaction)

    def abort(self, transaction: str) -> None:
        self._ask("abort", transaction=transaction)

    def count(self, topic: str) -> int:
        """The sum of the end offsets."""
        return int(self._ask("count", topic=topic))

    def read(self, topic: str) -> list[Message]:
        return [Message(each["partition"], each["offset"], decoded(each["key"]), decoded(each["value"]),
                        {name: decoded(value) for name, value in each["headers"].items()})
                for each in self._ask("read", topic=topic)]

    def shares(self, group: str) -> list[int]:
        """How many partitions each member of a consumer group has, in ascending order."""
        return list(self._ask("shares", group=group))
