"""Alternating rounds, and the comparisons that are drawn from them."""

import dataclasses
import functools
import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .process import Build, Failure


@dataclass(frozen=True)
class Sample:
    """One run whose rows were right."""

    changes: int
    seconds: float
    cpu_seconds: float
    peak_mib: float | None
    p50_ms: float | None = None
    p99_ms: float | None = None
    worst_ms: float | None = None
    round_trips_per_thousand: float | None = None

    @property
    def rate(self) -> float:
        return self.changes / self.seconds


Contender = Callable[[], Sample]


@dataclass(frozen=True)
class Runs:
    name: str
    samples: list[Sample]

    def values(self, field: str) -> list[float]:
        return [value for sample in self.samples if (value := getattr(sample, field)) is not None]

    def median(self, field: str) -> float | None:
        values = self.values(field)
        return statistics.median(values) if values else None


@dataclass(frozen=True)
class Bench:
    """What a group is given."""

    build: Build
    folder: Path
    scale: float
    rounds: int | None
    other: Path | None = None
    hooks: Sequence[str] = ()
    has_rivals: bool = True
    against_other: list["Comparison"] = dataclasses.field(default_factory=list)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def race(self, contenders: Mapping[str, Contender], usual_rounds: int) -> list[Runs]:
        """Runs each contender once a round. Every other round goes backwards, so that drift favours nobody."""
        entrants: list[tuple[Runs, Contender]] = []
        everyone = [Runs(name, []) for name in contenders]
        for runs in everyone:
            entrants.append((runs, contenders[runs.name]))
            if self.other and "rowhook" in runs.name:
                twin = Runs(f"{runs.name}, the other program", [])
                entrants.append((twin, functools.partial(self.with_other, self.other, contenders[runs.name])))
                self.against_other.append(
                    Comparison(f"{runs.name}, against the other program", Measure.SPEED, runs, twin))
        rounds = self.rounds or usual_rounds
        for number in range(1, rounds + 1):
            for runs, contend in entrants if number % 2 else reversed(entrants):
                try:
                    runs.samples.append(contend())
                except Failure as failure:
                    raise Failure(f"{runs.name}, round {number}: {failure}") from failure
                if sys.stderr.isatty():
                    print(f"  {number}/{rounds} {runs.name}: {runs.samples[-1].seconds:.2f} s", file=sys.stderr)
        return everyone

    def with_other(self, program: Path, contend: Contender) -> Sample:
        with self.build.running(program):
            return contend()


class Measure(Enum):
    """The field of a sample that a comparison is about."""

    SPEED = "rate"
    COST = "seconds"
    CPU_COST = "cpu_seconds"
    MEMORY = "peak_mib"
    P50 = "p50_ms"
    P99 = "p99_ms"
    WORST_LAG = "worst_ms"


@dataclass(frozen=True)
class Comparison:
    """A ratio to a rival in each round; with no rival, the subject's own figure."""

    title: str
    measure: Measure
    subject: Runs
    rival: Runs | None = None
    at_least: float | None = None
    at_most: float | None = None
    is_headline: bool = False

    @property
    def by_round(self) -> list[float]:
        own = self.subject.values(self.measure.value)
        if self.rival is None:
            return own
        return [ours / theirs for ours, theirs in zip(own, self.rival.values(self.measure.value), strict=True)]

    @property
    def figure(self) -> float:
        """A limit on memory or lag has to hold in every round."""
        return statistics.median(self.by_round) if self.rival else max(self.by_round)

    @property
    def is_met(self) -> bool | None:
        if self.at_least is not None:
            return self.figure >= self.at_least
        return None if self.at_most is None else self.figure <= self.at_most


def cost(title: str, subject: Runs, baseline: Runs, at_most: float) -> list[Comparison]:
    """The target is for wall time. CPU time shows what a second core hides."""
    return [Comparison(f"{title}, wall time", Measure.COST, subject, baseline, at_most=at_most),
            Comparison(f"{title}, CPU time", Measure.CPU_COST, subject, baseline)]
