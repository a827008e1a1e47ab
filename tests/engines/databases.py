"""The four SQL engines behind one interface: `load` an Arrow table under a name, and `run` a query."""

import contextlib
import datetime
import decimal
import os
import shutil
import sqlite3
import subprocess
import tempfile
import uuid
from pathlib import Path

import duckdb
import psycopg
import pyarrow as pa
import pyarrow.parquet
import pyspark.sql


def quoted(name, quote='"'):
    return quote + name.replace(quote, 2 * quote) + quote


def rows(table):
    return zip(*table.to_pydict().values(), strict=True)


def result(cursor):
    return [column[0] for column in cursor.description], cursor.fetchall()


class DuckDb:
    dialect = "duckdb"
    error = duckdb.Error

    def __init__(self):
        self.connection = duckdb.connect()

    def load(self, name, table):
        self.connection.register("arriving", table)
        self.connection.execute(f"CREATE OR REPLACE TABLE {quoted(name)} AS FROM arriving")

    def run(self, query):
        return result(self.connection.execute(query))


class Sqlite:
    dialect = "sqlite"
    error = sqlite3.Error

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")
        for kind in (decimal.Decimal, datetime.date, datetime.datetime):
            sqlite3.register_adapter(kind, str)

    def load(self, name, table):
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({', '.join(map(quoted, table.column_names))})")
        places = ", ".join("?" * table.num_columns)
        self.connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({places})", rows(table))

    def run(self, query):
        return result(self.connection.execute(query))


class Postgres:
    dialect = "postgres"
    error = psycopg.Error
    types = {"double": "float8", "float": "float4", "int64": "int8", "int32": "int4", "int16": "int2", "bool": "bool"}
    types |= {"date32[day]": "date", "timestamp[us]": "timestamp"}

    def __init__(self, connection):
        self.connection = connection

    def type_of(self, field):
        return "numeric" if pa.types.is_decimal(field.type) else self.types.get(str(field.type), "text")

    def load(self, name, table):
        columns = ", ".join(f"{quoted(field.name)} {self.type_of(field)}" for field in table.schema)
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}; CREATE TABLE {quoted(name)} ({columns})")
        with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
            for row in rows(table):
                copy.write_row(row)
        self.connection.execute(f"ANALYZE {quoted(name)}")

    def run(self, query):
        return result(self.connection.execute(query))


class Spark:
    dialect = "spark"
    error = pyspark.errors.PySparkException

    def __init__(self, session, folder, ansi):
        self.session, self.folder, self.ansi = session.newSession(), folder, ansi
        self.session.conf.set("spark.sql.ansi.enabled", ansi)

    def load(self, name, table):
        path = self.folder / f"{uuid.uuid4()}.parquet"
        pyarrow.parquet.write_table(table, path)
        self.session.read.parquet(str(path)).createOrReplaceTempView(quoted(name, "`"))

    def run(self, query):
        frame = self.session.sql(query)
        return frame.columns, [tuple(row) for row in frame.collect()]


@contextlib.contextmanager
def postgres_connection():
    """A server of its own, which listens only on a socket in its folder. It refuses to run as root."""
    programs = Path(shutil.which("initdb")).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=kbann", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", f"--log={folder}/log", f"--options=-c listen_addresses= -k {folder} -c fsync=off")
        try:
            with psycopg.connect(host=folder, user="kbann", dbname="postgres", autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextlib.contextmanager
def spark_session(folder):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder),
        # Short runs are quicker without the optimising compiler.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with pyspark.sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        session.sparkContext.setLogLevel("OFF")
        yield session
