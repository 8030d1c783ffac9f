"""Prints comparisons as text or Markdown, and gives them as JSON."""

from dataclasses import asdict

from .rounds import Comparison, Measure, Runs

RUN_COLUMNS = {"rate": ("Changes/s", ",.0f"), "seconds": ("Seconds", ".2f"), "cpu_seconds": ("CPU seconds", ".2f"),
               "peak_mib": ("Peak MiB", ".0f"), "p50_ms": ("p50 ms", ".2f"), "p99_ms": ("p99 ms", ".2f"),
               "round_trips_per_thousand": ("Round trips/1,000", ",.1f")}


def spell(comparison: Comparison, value: float) -> str:
    if comparison.rival is None:
        return f"{value:.0f} {'MiB' if comparison.measure == Measure.MEMORY else 'ms'}"
    if comparison.measure in (Measure.COST, Measure.CPU_COST) and value < 2:
        return f"{value - 1:+.1%}"
    return f"{value:.2f}×"


def target(comparison: Comparison) -> str:
    if comparison.at_least is not None:
        return f"≥ {spell(comparison, comparison.at_least)}"
    return "" if comparison.at_most is None else f"≤ {spell(comparison, comparison.at_most)}"


def table(rows: list[list[str]], as_markdown: bool) -> str:
    if as_markdown:
        ruled = [rows[0], ["---"] + ["---:"] * (len(rows[0]) - 1), *rows[1:]]
        return "\n".join(f"| {' | '.join(row)} |" for row in ruled)
    first, *others = (max(map(len, column)) for column in zip(*rows))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]).rstrip() for row in rows)


def runs_of(comparisons: list[Comparison]) -> list[Runs]:
    return list({runs.name: runs for each in comparisons for runs in (each.subject, each.rival) if runs}.values())


def run_rows(everyone: list[Runs]) -> list[list[str]]:
    columns = {field: style for field, style in RUN_COLUMNS.items() if any(runs.values(field) for runs in everyone)}
    rows = [["Run", "Rounds", *(heading for heading, _ in columns.values())]]
    for runs in everyone:
        cells = ["–" if (median := runs.median(field)) is None else format(median, style)
                 for field, (_, style) in columns.items()]
        rows.append([runs.name, str(len(runs.samples)), *cells])
    return rows


def comparison_rows(comparisons: list[Comparison]) -> list[list[str]]:
    verdicts = {True: "yes", False: "NO", None: ""}
    return [["Comparison", "Result", "Spread", "Target", "Met"]] + [
        [each.title, spell(each, each.figure),
         f"{spell(each, min(each.by_round))} to {spell(each, max(each.by_round))}",
         target(each), verdicts[each.is_met]] for each in comparisons]


def section(group: str, comparisons: list[Comparison], as_markdown: bool) -> str:
    tables = (table(rows, as_markdown) for rows in (comparison_rows(comparisons), run_rows(runs_of(comparisons))))
    return "\n\n".join([f"### {group}" if as_markdown else f"== {group} ==", *tables])


def as_json(comparisons: list[Comparison]) -> dict[str, object]:
    return {
        "comparisons": [
            {"title": each.title, "measure": each.measure.value, "subject": each.subject.name,
             "rival": each.rival.name if each.rival else None, "figure": each.figure, "by_round": each.by_round,
             "at_least": each.at_least, "at_most": each.at_most, "met": each.is_met} for each in comparisons],
        "runs": {runs.name: [asdict(sample) for sample in runs.samples] for runs in runs_of(comparisons)}}
