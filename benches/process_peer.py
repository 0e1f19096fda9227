"""Checks the variants, waits and working times of `eventcloud flow` against PM4Py.

    python benches/process_peer.py target/release/eventcloud LOG...

A log is an XES file, or a CSV file with the columns of Disco's call centre example. The exit status is 1 if any
figure differs by more than a millisecond.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas
import pm4py
from pm4py.algo.discovery.dfg.adapters.pandas.df_statistics import get_dfg_graph
from pm4py.objects.log.util.interval_lifecycle import to_interval
from pm4py.statistics.service_time.pandas.get import apply as service_times

CASE, STEP, START, END = "case:concept:name", "concept:name", "start_timestamp", "time:timestamp"
TRANSITION = "lifecycle:transition"
FIGURES = {"median": "median", "mean": "mean", "total": "sum"}
TOLERANCE = 0.001
HOUR = 3600
MODEL = """
[[correlation]]
name = "case"
keys = { "*" = "case" }

[[calendar]]
name = "Office"
hours = { mon-fri = "08:00-17:00" }
"""
OFFICE_HOURS = [((day * 24 + 8) * HOUR, (day * 24 + 17) * HOUR) for day in range(5)]

Comparison = tuple[str, float | None, float]


def flow(program: str, events: pandas.DataFrame, options: list[str]) -> Any:
    """Imports the events, and gives what `flow` answers."""
    with tempfile.TemporaryDirectory() as folder:
        log, model, archive = (Path(folder, name) for name in ["log.csv", "model.toml", "a.ecloud"])
        events.to_csv(log, index=False, date_format="%Y-%m-%dT%H:%M:%S.%f%z")
        model.write_text(MODEL)
        subprocess.run([program, "import", archive, log, "--model", model], check=True, capture_output=True)
        asked = subprocess.run([program, "flow", archive, "--json", *options], check=True, capture_output=True)
        return json.loads(asked.stdout)


def comparisons(ours: Any, steps: pandas.DataFrame, in_office_hours: bool) -> Iterator[Comparison]:
    """Each figure of PM4Py's beside ours. The steps are in the order of their starts."""
    counts, waits = get_dfg_graph(
        steps.copy(),
        measure="both",
        perf_aggregation_key="all",
        start_timestamp_key=START,
        sort_caseid_required=False,
        business_hours=in_office_hours,
        business_hours_slot=OFFICE_HOURS,
    )
    edges = {(edge["from"], edge["to"]): edge for edge in ours["edges"]}
    yield "paths", len(edges), len(counts)
    for pair, count in counts.items():
        edge = edges.get(pair, {})
        yield f"count of {pair}", edge.get("count"), count
        for name, theirs in FIGURES.items():
            yield f"{name} wait of {pair}", edge.get(f"wait_{name}_seconds"), waits[pair][theirs]
    if in_office_hours:
        return
    nodes = {node["name"]: node for node in ours["nodes"]}
    for name, theirs in FIGURES.items():
        parameters = {"pm4py:param:start_timestamp_key": START, "aggregationMeasure": theirs}
        for step, seconds in service_times(steps.copy(), parameters=parameters).items():
            yield f"{name} work of {step}", nodes[step][f"work_{name}_seconds"], seconds
    variants = Counter({tuple(variant["types"]): variant["count"] for variant in ours["variants"]})
    their_variants = pm4py.get_variants(steps, timestamp_key=START)
    yield "variants", len(variants), len(their_variants)
    for variant, count in their_variants.items():
        yield f"count of {variant}", variants[variant], count


def agrees(title: str, ours: Any, steps: pandas.DataFrame, in_office_hours: bool = False) -> bool:
    compared = list(comparisons(ours, steps, in_office_hours))
    wrong = [(name, own, theirs) for name, own, theirs in compared if own is None or abs(own - theirs) > TOLERANCE]
    sizes = f"{ours['instances']} cases, {len(ours['variants'])} variants, {len(ours['edges'])} paths"
    print(f"{title}: {sizes}; {len(wrong)} of {len(compared)} figures differ")
    for name, own, theirs in wrong[:5]:
        print(f"  {name}: {own}, and {theirs} in PM4Py")
    return not wrong


def paired(events: pandas.DataFrame) -> tuple[pandas.DataFrame, pandas.DataFrame]:
    """The events of the cases in which every start is completed, and their steps. PM4Py drops other starts."""
    numbered = events.assign(position=range(len(events)))
    steps = pm4py.convert_to_dataframe(to_interval(pm4py.convert_to_event_log(numbered)))
    completed = steps["@@startevent_position"]
    starts = numbered[numbered[TRANSITION].str.lower() == "start"]
    unfinished = starts[~starts["position"].isin(completed)][CASE]
    steps = steps.assign(position=completed.fillna(steps["position"])).sort_values("position")
    return events[~events[CASE].isin(unfinished)], steps[~steps[CASE].isin(unfinished)][[CASE, STEP, START, END]]


def check_xes(program: str, path: Path) -> Iterator[bool]:
    events = pm4py.read_xes(str(path))[[CASE, STEP, TRANSITION, END]]
    names = {CASE: "case", STEP: "type", END: "time"}
    instants = events.assign(**{START: events[END]})
    yield agrees(f"{path.name}, every event", flow(program, events.rename(columns=names), []), instants)
    in_office = flow(program, events.rename(columns=names), ["--calendar", "Office"])
    yield agrees(f"{path.name}, office hours", in_office, instants, in_office_hours=True)
    if (events[TRANSITION].str.lower() == "start").any():
        events, steps = paired(events)
        yield agrees(
            f"{path.name}, paired", flow(program, events.rename(columns=names), ["--lifecycle", "pair"]), steps
        )


def check_csv(program: str, path: Path) -> Iterator[bool]:
    names = {"Service ID": CASE, "Operation": STEP, "Start Date": START, "End Date": END}
    steps = pandas.read_csv(path, dtype=str).rename(columns=names)[list(names.values())]
    for column in [START, END]:
        steps[column] = pandas.to_datetime(steps[column], format="%d.%m.%y %H:%M", utc=True)
    steps = steps.sort_values([CASE, START], kind="stable")
    ours = flow(program, steps.rename(columns={CASE: "case", STEP: "type", START: "start", END: "end"}), [])
    yield agrees(f"{path.name}, with end times", ours, steps)


def main() -> int:
    program, *logs = sys.argv[1:]
    verdicts = [own for log in logs for own in (check_csv if log.endswith(".csv") else check_xes)(program, Path(log))]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
