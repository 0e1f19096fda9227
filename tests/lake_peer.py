"""Answers SQL on an exported lake, as JSON: lake_peer.py duckdb|spark LAKE CORRELATION SQL...

The views `events` and `cases` are made as docs/lakes.md shows.
"""

import json
import sys


def with_duckdb(tables: dict[str, str], questions: list[str]) -> list[object]:
    import duckdb

    database = duckdb.connect()
    for name, folder in tables.items():
        database.read_parquet(f"{folder}/*/*.parquet", hive_partitioning=True).create_view(name)
    return [database.execute(sql).fetchall() for sql in questions]


def with_spark(tables: dict[str, str], questions: list[str]) -> list[object]:
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
    for name, folder in tables.items():
        spark.read.parquet(folder).createTempView(name)
    return [[list(row) for row in spark.sql(sql).collect()] for sql in questions]


def main() -> None:
    engine, lake, correlation, *questions = sys.argv[1:]
    tables = {"events": f"{lake}/events", "cases": f"{lake}/instances/{correlation}"}
    answer = {"duckdb": with_duckdb, "spark": with_spark}[engine]
    json.dump(answer(tables, questions), sys.stdout)


if __name__ == "__main__":
    main()
