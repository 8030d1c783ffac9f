"""A network with a round trip of one millisecond, made of a proxy on loopback."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..process import Build, Failure, words

MICROSECONDS_EACH_WAY = 500


@dataclass
class Route:
    """The way to a server. `round_trips` is known once a delayed route has closed."""

    url: str
    round_trips: int | None = None


@contextmanager
def delayed(build: Build, url: str) -> Iterator[Route]:
    port = urlsplit(url).port or 0
    with subprocess.Popen(words([build.part("delay"), port, MICROSECONDS_EACH_WAY]), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as proxy:
        assert proxy.stdout
        route = Route(url.replace(f":{port}/", f":{proxy.stdout.readline().strip()}/"))
        yield route
        count, _ = proxy.communicate()
        if proxy.returncode != 0:
            raise Failure(f"the delaying proxy ended with status {proxy.returncode}")
        route.round_trips = int(count)
