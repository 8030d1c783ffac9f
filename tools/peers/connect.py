"""A standalone worker of Kafka Connect."""

import http.client
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from benchmark.cluster import free_port
from benchmark.process import Failure

from .broker import Broker
from .java import FRUGAL, java, write_properties
from .service import Service

Settings = Mapping[str, object]
Encoding = Literal["json", "bare json", "avro"]


def converters(encoding: Encoding, registry_url: str = "") -> Settings:
    """For keys and values. Bare JSON has no schema part, and Avro has Confluent's framing."""
    settings: Settings = {"": "org.apache.kafka.connect.json.JsonConverter", ".schemas.enable": encoding == "json",
                          # Else a NULL is sent as its column's default.
                          ".replace.null.with.default": False}
    if encoding == "avro":
        settings = {"": "io.apicurio.registry.utils.converter.AvroConverter",
                    ".apicurio.registry.url": registry_url, ".apicurio.registry.auto-register": True,
                    ".apicurio.registry.as-confluent": True, ".apicurio.registry.use-id": "contentId",
                    ".apicurio.registry.headers.enabled": False, ".apicurio.registry.dereference-schema": True}
    return {f"{part}.converter{key}": value for part in ("key", "value") for key, value in settings.items()}


def call(port: int, method: str, path: str, body: object = None) -> tuple[int, Any]:
    """The status and the JSON of a server on loopback. The status is 0 if it does not answer."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path, None if body is None else json.dumps(body),
                           {"Content-Type": "application/json"})
        response = connection.getresponse()
        content = response.read()
        return response.status, json.loads(content) if content.startswith((b"{", b"[")) else None
    except OSError:
        return 0, None
    finally:
        connection.close()


class Connect(Service):
    """It gets its connectors again when it is restarted. They resume from where `restart` last stopped them, so that
    a kill surely has them send changes again."""

    def __init__(self, folder: Path, broker: Broker, profile: str = "sources", options: list[str] = FRUGAL) -> None:
        self._port = free_port()
        self._connectors: dict[str, Settings] = {}
        path = write_properties(folder / f"connect-{profile}.properties", {
            "bootstrap.servers": broker.address, "listeners": f"http://127.0.0.1:{self._port}",
            "offset.storage.file.filename": folder / f"connect-{profile}.offsets",
            "offset.flush.interval.ms": 3_600_000,
            # The other ways scan every class of every jar.
            "plugin.discovery": "service_load", **converters("json")})
        super().__init__(f"connect-{profile}", folder,
                         [*java(folder, profile, options), "org.apache.kafka.connect.cli.ConnectStandalone", path])

    def is_ready(self) -> bool:
        return call(self._port, "GET", "/health")[0] == 200

    def start(self) -> None:
        super().start()
        for name, settings in self._connectors.items():
            self.add(name, settings)

    def _ask(self, method: str, path: str, body: object = None) -> Any:
        status, answer = call(self._port, method, path, body)
        if not 200 <= status < 300:
            raise Failure(f"Kafka Connect answered {method} {path} with {status}: {answer}")
        return answer

    def add(self, name: str, settings: Settings) -> None:
        self._ask("PUT", f"/connectors/{name}/config", {key: str(value) for key, value in settings.items()})
        self._connectors[name] = settings

    def remove(self, name: str) -> None:
        self._ask("DELETE", f"/connectors/{name}")
        del self._connectors[name]

    def restart(self, name: str) -> None:
        """Stops a source connector's task in good order, which stores its offsets, and starts it again."""
        self._ask("POST", f"/connectors/{name}/tasks/0/restart")

    def check(self) -> None:
        super().check()
        for name, entry in (call(self._port, "GET", "/connectors?expand=status")[1] or {}).items():
            for part in (entry["status"]["connector"], *entry["status"]["tasks"]) if isinstance(entry, dict) else ():
                if part["state"] == "FAILED":
                    causes = [line for line in part["trace"].splitlines() if not line.startswith("\t")]
                    raise Failure("\n  ".join([f"the connector {name} failed:", *causes]))
