"""A throwaway PostgreSQL cluster on loopback."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from .process import PATIENCE_SECONDS, Command, Failure, cpu_seconds_of, run, wait_until, words

# Durability is as PostgreSQL ships it.
SETTINGS = {
    "listen_addresses": "127.0.0.1", "unix_socket_directories": "",
    # Keeps checkpoints out of timed runs.
    "max_wal_size": "8GB", "checkpoint_timeout": "1h",
    # Else a subscription's worker can take five seconds to start.
    "wal_retrieve_retry_interval": "10ms"}


def program(name: str) -> Path:
    """Debian keeps the server's programs off the PATH."""
    if folder := os.environ.get("ROWHOOK_TEST_POSTGRES_BIN"):
        return Path(folder, name)
    if servers := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(servers, key=lambda path: float(path.parts[-3])).with_name(name)
    if path := shutil.which(name):
        return Path(path)
    raise Failure(f"PostgreSQL's {name} is not installed; run tools/install-packages bench")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def psql(url: str) -> list[str]:
    return words([program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", url])


def sql(url: str, *statements: str) -> str:
    """Runs each statement on its own, in one session."""
    return run(psql(url) + [word for statement in statements for word in ("-c", statement)]).strip()


class Session:
    """A connection that stays open, for queries that give one value and must be cheap."""

    def __init__(self, url: str) -> None:
        self._psql = subprocess.Popen(psql(url), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def holds(self, condition: str, after: str = "") -> bool:
        """`after` has statements that run first, and print nothing."""
        assert self._psql.stdin and self._psql.stdout
        print(f"{after}; SELECT {condition};", file=self._psql.stdin, flush=True)
        if answer := self._psql.stdout.readline():
            return answer == "t\n"
        raise Failure("lost the connection to PostgreSQL")

    def close(self) -> None:
        self._psql.communicate()


class Cluster:
    def __init__(self, command: Command, folder: Path, address: str) -> None:
        self._command = command
        self._folder = folder
        self._address = address
        self._server = self._launch()

    def _launch(self) -> "subprocess.Popen[bytes]":
        with open(self._folder / "log", "a") as log:
            return subprocess.Popen(words(self._command), stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                    cwd=self._folder)

    def await_start(self) -> None:
        wait_until(lambda: is_ready(self._folder / "data"), "PostgreSQL to start",
                   lambda: self._server.poll() is not None)

    def stop(self, is_clean: bool = False) -> None:
        self._server.send_signal(signal.SIGINT if is_clean else signal.SIGQUIT)
        self._server.wait(PATIENCE_SECONDS)

    def start_again(self) -> None:
        self._server = self._launch()
        self.await_start()

    def url(self, database: str = "postgres") -> str:
        return f"{self._address}/{database}?sslmode=disable"

    @contextmanager
    def database(self, name: str = "postgres") -> Iterator[str]:
        """Empties it after use, which is far quicker than making another."""
        yield self.url(name)
        sql(self.url(name), "DROP PUBLICATION IF EXISTS bench; DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    def cpu_seconds(self) -> float:
        return cpu_seconds_of(self._server.pid)


def as_owner(folder: Path) -> Command:
    """The start of a command that ends when this process does. PostgreSQL does not run as root."""
    prefix = ["setpriv", "--pdeathsig=QUIT"]
    if os.geteuid() != 0:
        return prefix
    nobody = pwd.getpwnam("nobody")
    for path in folder, *folder.iterdir():
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return [*prefix, f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]


@contextmanager
def cluster(parent: Path, **settings: str) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="rowhook-bench-", dir=parent) as name:
        folder, password = Path(name), secrets.token_hex(16)
        (folder / "password").write_text(password)
        run([*as_owner(folder), program("initdb"), "-D", folder / "data", "-U", "bench", "--pwfile",
             folder / "password", "-A", "password", "-E", "UTF8", "--locale=C", "--no-sync"])
        with serving(folder, free_port(), password, settings) as server:
            yield server


@contextmanager
def standby(primary: Cluster, parent: Path, port: int, slot: str, **settings: str) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="rowhook-bench-", dir=parent) as name:
        folder = Path(name)
        run([*as_owner(folder), program("pg_basebackup"), "-D", folder / "data", "-d", primary.url(), "--create-slot",
             f"--slot={slot}", "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"])
        with serving(folder, port, urlsplit(primary.url()).password or "", settings) as server:
            yield server


@contextmanager
def serving(folder: Path, port: int, password: str, settings: dict[str, str]) -> Iterator[Cluster]:
    options = [f"--{key}={value}" for key, value in (SETTINGS | settings).items()]
    server = Cluster([*as_owner(folder), program("postgres"), "-D", folder / "data", "-p", port, *options], folder,
                     f"postgresql://bench:{password}@127.0.0.1:{port}")
    try:
        server.await_start()
        yield server
    except Failure as failure:
        last_lines = (folder / "log").read_text(errors="replace").splitlines()[-3:]
        heading = f"{failure}\nThe log of the server on port {port} ends:"
        raise Failure("\n  ".join([heading, *last_lines])) from None
    finally:
        server.stop()


def is_ready(data: Path) -> bool:
    try:
        return "ready" in (data / "postmaster.pid").read_text().split()[-1:]
    except FileNotFoundError:
        return False
