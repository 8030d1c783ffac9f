"""Apicurio Registry, with its schemas in memory."""

from pathlib import Path

from benchmark.cluster import free_port

from .connect import call
from .java import HERE, jvm, maven
from .service import Service


class Registry(Service):
    """`url` has Confluent's API, for rowhook. `own_url` has Apicurio's, for its converter."""

    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/apis/ccompat/v6"
        self.own_url = f"http://127.0.0.1:{self.port}/apis/registry/v2"
        program = maven("registry", HERE / "registry.pom.xml", "package") / "registry-1-runner.jar"
        super().__init__("registry", folder, [
            *jvm(folder), "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self.port}",
            "-Dquarkus.oidc.tenant-enabled=false",
            # Its database fails when two schemas are registered at once.
            "-Dquarkus.thread-pool.max-threads=1", "-jar", program])

    def is_ready(self) -> bool:
        return call(self.port, "GET", "/apis/ccompat/v6/subjects")[0] == 200
