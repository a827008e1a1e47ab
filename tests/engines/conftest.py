"""Starts each engine once, when a test first asks for it."""

import databases
import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with databases.spark_session(tmp_path_factory.mktemp("warehouse")) as session:
        yield session


@pytest.fixture(scope="session")
def postgres():
    with databases.postgres_connection() as connection:
        yield connection


@pytest.fixture(params=["duckdb", "sqlite", "postgres", "spark-ansi", "spark-lenient"])
def engine(request, tmp_path):
    match request.param:
        case "duckdb":
            return databases.DuckDb()
        case "sqlite":
            return databases.Sqlite()
        case "postgres":
            return databases.Postgres(request.getfixturevalue("postgres"))
        case mode:
            return databases.Spark(request.getfixturevalue("spark"), tmp_path, ansi=mode == "spark-ansi")
