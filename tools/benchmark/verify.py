"""The group that compares `verify --repair` with a refresh of the same masked copy."""

import json
from collections.abc import Iterator

from .process import Failure
from .rounds import Bench, Comparison, Contender, Measure, Sample
from .sqlite import Course, course, execute, settle
from .workloads import bulk, definition, write_configuration

STATUS_DIFFERENT = 4


def contenders(bench: Bench, track: Course) -> dict[str, Contender]:
    configuration = write_configuration(
        track.folder,
        {"source": {"type": "file", "path": "changes.jsonl"}, "target": {"type": "sqlite", "path": str(track.target)}},
        {"schema": definition(has_base64=False), "exits": [bench.build.exit("mask")],
         "refresh": {"csv": str(track.input("csv"))}})
    (track.folder / "changes.jsonl").touch()
    refresh = track.program([str(bench.build.rowhook), "refresh", str(configuration)])
    refresh()
    copy = track.target.rename(track.folder / "copy.db")
    changed, removed, added = 1, track.workload.changes, track.workload.changes + 1

    def verify(*flags: str, damage: str, expected: dict[str, int]) -> Sample:
        track.reset(copy)
        execute(track.target, damage)
        settle(track.target)
        usage = bench.build.measure([bench.build.rowhook, "verify", "--json", *flags, configuration],
                                    STATUS_DIFFERENT if expected else 0)
        (table,) = json.loads(usage.output)["subscriptions"][0]["tables"]
        found = [(row["kind"], row["key"]["id"]) for row in table["examples"]]
        if sorted(found) != sorted(expected.items()) or table["target_rows"] != track.workload.changes:
            raise Failure(f"wrong rows: verify lists {found} among {table['target_rows']:,}")
        return track.checked(usage)

    return {
        "refresh": refresh,
        "verify": lambda: verify(damage="", expected={}),
        "verify --repair": lambda: verify(
            "--repair", expected={"differing": changed, "missing": removed, "extra": added},
            damage=f"UPDATE orders SET status = 'changed' WHERE id = {changed}; "
                   f"DELETE FROM orders WHERE id = {removed}; INSERT INTO orders (id) VALUES ({added})")}


def verify(bench: Bench) -> Iterator[Comparison]:
    with course(bench, bulk(bench, 1_000_000)) as track:
        refresh, clean, repair = bench.race(contenders(bench, track), 5)
    yield Comparison("Verify of a masked copy, against a refresh", Measure.SPEED, clean, refresh, at_least=1)
    yield Comparison("Verify and repair of 3 rows, against a refresh", Measure.SPEED, repair, refresh, at_least=1)
    yield Comparison("Peak memory of the repair", Measure.MEMORY, repair, at_most=128)
