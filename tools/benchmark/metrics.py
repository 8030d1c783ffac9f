"""The group that shows what serving /metrics costs the daemon."""

import http.client
import math
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from .cluster import free_port
from .process import Failure, wait_until
from .rounds import Bench, Comparison, Contender, Sample, cost
from .sqlite import Course, course, number
from .workloads import bulk


class Scraper:
    def __init__(self) -> None:
        self.address = f"127.0.0.1:{free_port()}"
        self._last = -math.inf

    def scrape_if_due(self) -> bool:
        """False until the daemon has answered once."""
        if time.monotonic() - self._last < 1:
            return True
        try:
            with closing(http.client.HTTPConnection(self.address, timeout=30)) as connection:
                connection.request("GET", "/metrics")
                response = connection.getresponse()
                if response.status != 200 or not response.read():
                    raise Failure(f"/metrics gave no metrics; its status was {response.status}")
        except ConnectionRefusedError:
            if math.isfinite(self._last):
                raise
            return False
        except http.client.HTTPException as error:
            raise Failure(f"/metrics gave a broken answer: {error!r}") from error
        self._last = time.monotonic()
        return True


def daemon(bench: Bench, track: Course, is_scraped: bool) -> Contender:
    def contend() -> Sample:
        scraper = Scraper() if is_scraped else None
        command = [str(bench.build.rowhook), "daemon", str(track.configure())]
        track.reset()

        def is_done() -> bool:
            return ((scraper is None or scraper.scrape_if_due())
                    and number(track.target, "SELECT max(id) FROM orders") == track.workload.changes)

        started = time.monotonic()
        with bench.build.start(command + (["--listen", scraper.address] if scraper else [])) as program:
            wait_until(is_done, "the last row", program.has_ended)
            seconds = time.monotonic() - started
            usage = program.stop()
        return track.checked(replace(usage, seconds=seconds))
    return contend


def metrics(bench: Bench) -> Iterator[Comparison]:
    with course(bench, bulk(bench, 2_000_000)) as track:
        scraped, quiet = bench.race({"daemon, scraped": daemon(bench, track, is_scraped=True),
                                     "daemon, not listening": daemon(bench, track, is_scraped=False)}, 7)
    yield from cost("/metrics once a second", scraped, quiet, 1.02)
