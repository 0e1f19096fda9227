"""The peers' side of the benchmarks `peers`, `scale` and `temporal`. Prints their times and answers as JSON."""

import json
import re
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import chdb.session
import duckdb

QUERY_RUNS = 21
XES_RUNS = 3
SLOW_RUNS = 3
NUMBERS = ["DemandId", "OrderId", "ShipmentId", "TransportId", "DataLoggerId", "Amount", "Costs", "PlannedCosts"]
TEXTS = ["type", "Product", "Location", "FromLocation", "ToLocation", "Carrier", "Contact", "Acceptor", "Status"]
TIMES = ["PlannedTransportStart", "LatestDelivery"]
SET_KEYS = [
    "DemandId",
    "coalesce(OrderId, ShipmentId)",
    "TransportId",
    "DataLoggerId",
    "if(type = 'TransportStart', Carrier, NULL)",
]

# The joins know the shape of an order, which spares DuckDB a search for connected components.
BRIDGE = """
    CREATE TABLE linked AS
    WITH orders AS (SELECT OrderId AS id, DemandId AS instance FROM events WHERE type = 'ShipmentCreated'),
    transports AS (SELECT TransportId AS id, instance FROM events JOIN orders ON id = ShipmentId)
    SELECT events.*, coalesce(DemandId, orders.instance, transports.instance) AS instance FROM events
    LEFT JOIN orders ON orders.id = OrderId LEFT JOIN transports ON transports.id = TransportId
"""
METRICS = """
    CREATE TABLE instances AS
    SELECT *, delay = 0 AND loss = 0 AND violations = 0 AS ok FROM (
        SELECT instance, max(Carrier) AS carrier, max(Costs) AS costs, epoch(max(time) - min(time)) AS seconds,
            max(time) FILTER (type = 'ShipmentReceived') - max(time) FILTER (type = 'Demand') AS duration,
            greatest(0, epoch(max(time) FILTER (type = 'ShipmentReceived') - max(LatestDelivery))) AS delay,
            max(Amount) FILTER (type = 'ShipmentCreated') - max(Amount) FILTER (type = 'ShipmentReceived') AS loss,
            sum(len([t FOR t IN Temps IF t < -5 OR t > 10])) AS violations,
            max(greatest(0, list_max(Temps) - 10, -5 - list_min(Temps))) AS worst
        FROM linked GROUP BY instance);
    CREATE TABLE transports AS
    SELECT TransportId, max(time) FILTER (type = 'TransportEnd') - min(time) AS hours, avg(list_avg(Temps)) AS mean
    FROM events WHERE TransportId IS NOT NULL GROUP BY TransportId;
    CREATE TABLE loggers AS
    SELECT DataLoggerId, max(list_max(Temps)) AS most, sum(len([t FOR t IN Temps IF t < -5 OR t > 10])) AS bad
    FROM events WHERE DataLoggerId IS NOT NULL GROUP BY DataLoggerId
"""
TABLE = "SELECT carrier, count(*), avg(costs), avg(seconds) FROM {} GROUP BY carrier"
INSTANCES_OF_EVENTS = """(
    SELECT max(Carrier) AS carrier, max(Costs) AS costs, epoch(max(time) - min(time)) AS seconds
    FROM linked GROUP BY instance)"""
FILTER = "SELECT count(*) FROM events WHERE Location = 'Vienna' AND Amount > 300"
GROUP = "SELECT Product, count(*), avg(Amount) FROM events WHERE type = 'Demand' GROUP BY Product ORDER BY Product"
TUMBLING = """
    SELECT time_bucket(INTERVAL 60 SECOND, time), Store, count(*) AS first, avg(Amount) AS second
    FROM events GROUP BY ALL"""
# A plain join, which is enough where each order has one delivery, and quicker than an ASOF join.
LATENCY = """
    SELECT time_bucket(INTERVAL 60 SECOND, done), Store, avg(latency) AS first, max(latency) AS second
    FROM (
        SELECT b.time AS done, a.Store, epoch(b.time - a.time) AS latency FROM events a JOIN events b USING (OrderId)
        WHERE a.type = 'Ordered' AND b.type = 'Delivered' AND b.time >= a.time)
    GROUP BY ALL"""

Timed = dict[str, Any]


def timed(job: Callable[[], object], runs: int = 1) -> Timed:
    """The median time of a job, and its answer."""
    millis, answer = [], None
    for _ in range(runs):
        start = time.perf_counter()
        answer = job()
        millis.append((time.perf_counter() - start) * 1000)
    return {"millis": statistics.median(millis), "answer": answer}


def count(duck: duckdb.DuckDBPyConnection, source: str) -> int:
    return int(duck.sql(f"SELECT count(*) FROM {source}").fetchall()[0][0])


def load(duck: duckdb.DuckDBPyConnection, file: Path) -> int:
    kinds = {"BIGINT": NUMBERS, "VARCHAR": TEXTS, "TIMESTAMP": ["time", *TIMES], "INTEGER[]": ["Temps"]}
    columns = {name: kind for kind, names in kinds.items() for name in names}
    duck.execute(
        f"CREATE TABLE events AS FROM read_json(?, format = 'newline_delimited', columns = {columns})", [str(file)]
    )
    return count(duck, "events")


def ask_clickhouse(session: chdb.session.Session, query: str) -> list[list[Any]]:
    answer = session.query(f"{query} SETTINGS output_format_json_quote_64bit_integers = 0", "JSONCompactEachRow")
    return [json.loads(line) for line in answer.bytes().splitlines()]


def load_clickhouse(session: chdb.session.Session, file: Path) -> int:
    kinds = {"Nullable(Int64)": NUMBERS, "LowCardinality(String)": TEXTS, "Nullable(DateTime)": ["time", *TIMES]}
    columns = ", ".join([*(f"{name} {kind}" for kind, names in kinds.items() for name in names), "Temps Array(Int32)"])
    session.query(f"CREATE TABLE events ({columns}) ENGINE = MergeTree ORDER BY ()")
    session.query(
        f"INSERT INTO events SELECT * FROM file('{file.resolve()}', JSONEachRow, '{columns}')"
        " SETTINGS date_time_input_format = 'best_effort'"
    )
    return int(ask_clickhouse(session, "SELECT count() FROM events")[0][0])


def on_loads(folder: Path) -> list[tuple[str, Timed]]:
    with duckdb.connect(folder / "peer.duckdb") as duck:
        duck.execute("SET enable_progress_bar = false")
        loads = [("DuckDB", timed(partial(load, duck, folder / "events.jsonl")))]
    with chdb.session.Session(str(folder / "peer.clickhouse")) as session:
        return [*loads, ("ClickHouse", timed(partial(load_clickhouse, session, folder / "events.jsonl")))]


def on_columns(folder: Path) -> dict[str, dict[str, Timed]]:
    """Loading, filtering and grouping single events, which is what these two are made for."""

    def work(loading: Timed, ask: Callable[[str], object]) -> dict[str, Timed]:
        queries = {"filter": FILTER, "group": GROUP}
        return {"load": loading} | {name: timed(partial(ask, query), QUERY_RUNS) for name, query in queries.items()}

    file = folder / "events.jsonl"
    with duckdb.connect(folder / "columns.duckdb") as duck:
        duck.execute("SET enable_progress_bar = false")
        of_duckdb = work(timed(partial(load, duck, file)), lambda query: duck.sql(query).fetchall())
    with chdb.session.Session(str(folder / "columns.clickhouse")) as session:
        of_clickhouse = work(timed(partial(load_clickhouse, session, file)), partial(ask_clickhouse, session))
    return {"DuckDB": of_duckdb, "ClickHouse": of_clickhouse}


def link_and_index(duck: duckdb.DuckDBPyConnection, fts: sqlite3.Connection) -> int:
    """Bridges and measures in DuckDB, then one bulk load of each rank's documents into FTS5."""
    duck.execute(f"{BRIDGE}; {METRICS}; CHECKPOINT")
    words = ", ".join([*TEXTS, *NUMBERS, *TIMES, "array_to_string(Temps, ' ')"])
    duck.execute(f"CREATE TEMP TABLE texts AS SELECT *, concat_ws(' ', {words}) AS text FROM linked")
    joined = "SELECT string_agg(text, ' ') FROM texts WHERE {0} IS NOT NULL GROUP BY {0}".format
    documents = {
        "rank1": "SELECT text FROM texts",
        "rank2": " UNION ALL ".join(joined(key) for key in SET_KEYS),
        "rank3": joined("instance"),
    }
    for rank, query in documents.items():
        fts.execute(f"CREATE VIRTUAL TABLE {rank} USING fts5(text, content = '')")
        fts.execute(f"INSERT INTO {rank}({rank}, rank) VALUES ('hashsize', {64 << 20})")
        cursor = duck.execute(query)
        while rows := cursor.fetchmany(100_000):
            fts.executemany(f"INSERT INTO {rank} VALUES (?)", rows)
    fts.commit()
    return count(duck, "instances")


def match(fts: sqlite3.Connection, query: str) -> int:
    fts.execute("SELECT rowid FROM rank3 WHERE rank3 MATCH ? ORDER BY bm25(rank3) LIMIT 20", [query]).fetchall()
    return int(fts.execute("SELECT count(*) FROM rank3 WHERE rank3 MATCH ?", [query]).fetchone()[0])


def scan(duck: duckdb.DuckDBPyConnection, query: str) -> int:
    """Only counts, and so is spared the ranking."""
    terms = re.findall(r'(NOT )?(?:"([^"]+)"|(\w+))', query)
    tests = [f"{negation}contains(text, ' {(phrase or word).lower()} ')" for negation, phrase, word in terms]
    return count(duck, f"documents WHERE {' AND '.join(tests)}")


def on_events(folder: Path, queries: list[str]) -> dict[str, object]:
    duck, fts = duckdb.connect(folder / "peer.duckdb"), sqlite3.connect(folder / "peer.sqlite")
    duck.execute("SET enable_progress_bar = false")
    fts.execute("PRAGMA cache_size = -500000")
    loading = timed(partial(load, duck, folder / "events.jsonl"))
    importing = timed(partial(link_and_index, duck, fts))
    importing["millis"] += loading["millis"]

    # Made ready for the searches, outside any timing.
    fts.execute("INSERT INTO rank3(rank3) VALUES ('optimize')")
    fts.commit()
    duck.execute(
        "CREATE TEMP TABLE documents AS SELECT ' ' || lower(string_agg(text, ' ')) || ' ' AS text"
        " FROM texts GROUP BY instance"
    )
    return {
        "import": importing,
        "fts5": [timed(partial(match, fts, query), QUERY_RUNS) for query in queries],
        "scan": [timed(partial(scan, duck, query), QUERY_RUNS) for query in queries],
        "table": timed(lambda: duck.sql(TABLE.format(INSTANCES_OF_EVENTS)).fetchall(), QUERY_RUNS),
        "table_of_instances": timed(lambda: duck.sql(TABLE.format("instances")).fetchall(), QUERY_RUNS),
    }


def on_xes(file: Path) -> dict[str, object]:
    # Imported here, since they take seconds to load.
    import rustxes
    from pm4py.objects.log.importer.xes import importer

    def with_pm4py() -> list[int]:
        log = importer.apply(str(file), variant=importer.Variants.ITERPARSE, parameters={"show_progress_bar": False})
        return [sum(map(len, log)), len(log)]

    def with_rustxes() -> list[int]:
        events, _ = rustxes.import_xes(str(file))
        return [events.height, events["case:concept:name"].n_unique()]

    return {"rustxes": timed(with_rustxes, XES_RUNS), "pm4py": timed(with_pm4py)}


def on_orders(folder: Path) -> dict[str, object]:
    """Each query's result is made in full, as a table inside DuckDB."""
    duck = duckdb.connect(folder / "peer.duckdb")
    duck.execute("SET enable_progress_bar = false")
    if not duck.sql("SHOW TABLES").fetchall():
        duck.execute("CREATE TABLE events AS FROM read_json(?)", [str(folder / "events.jsonl")])
        duck.execute("CHECKPOINT")

    def answer(query: str) -> Timed:
        make = partial(duck.execute, f"CREATE OR REPLACE TEMP TABLE result AS {query} ORDER BY 1, 2")
        make()
        run = timed(make, SLOW_RUNS)
        return {**run, "answer": duck.sql("SELECT count(*), sum(first), sum(second) FROM result").fetchall()[0]}

    return {"tumbling": answer(TUMBLING), "latency": answer(LATENCY)}


if __name__ == "__main__":
    work, path, *queries = sys.argv[1:]
    # PM4Py greets on standard output.
    out, sys.stdout = sys.stdout, sys.stderr
    works: dict[str, Callable[[Path], object]] = {
        "xes": on_xes,
        "orders": on_orders,
        "load": on_loads,
        "columns": on_columns,
        "events": partial(on_events, queries=queries),
    }
    json.dump(works[work](Path(path)), out)
